package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/app/access"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/app/uninstall"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/evictions"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	namespace = "nodekeeper"
	// deadLetterAccount has no role.
	deadLetterAccount = "nodekeeper-deadletter"
)

func roles() ([]byte, error) {
	all := functions.All(function.Env{})
	objects := []runtime.Object{account(access.Run), account(deadLetterAccount)}
	for _, a := range access.Accounts(all) {
		if a.Name == access.Guard {
			objects = append(objects, grant(a.Name, a.Cluster, a.Namespace)...)
		} else {
			objects = append(objects, grant(a.Name, a.Cluster, a.Namespace, access.Run)...)
		}
	}

	// The commands find nodekeeper's namespace in this binding.
	find := kube.Allow("get", "clusterrolebindings", access.Source)
	// Nobody is bound to these. They are for the people and the programs that watch, and that ask for drains and freezes, or approve them.
	return manifest(append(objects,
		clusterRole("nodekeeper-requester", kube.Allow("get list watch create patch delete", "nodedrains"), kube.Allow("get list", "nodes"),
			kube.Allow("list", "nodedisruptions"), kube.Allow("list", "freezes"), kube.Allow("list", "drainhooks"), find,
			// This tells the command whether nodekeeper may surge.
			rbacv1.PolicyRule{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"clusterroles"}, ResourceNames: []string{"nodekeeper-drain"}, Verbs: []string{"get"}},
		),
		clusterRole("nodekeeper-viewer", append(viewerRules(all), find)...),
		clusterRole("nodekeeper-freezer", kube.Allow("get list create delete", "freezes"), kube.Allow("list", "nodes")),
		clusterRole("nodekeeper-approver", kube.Allow("list", "drainhooks"), kube.Allow("patch", "drainhooks/status")),
		clusterRole("nodekeeper-intake-caller", rbacv1.PolicyRule{
			APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{drains.RequestResource}, Verbs: []string{"create"},
		}),
	)...)
}

// viewerRules allow all that the functions read, because `nodekeeper why` runs their plans.
func viewerRules(all []function.Function) []rbacv1.PolicyRule {
	rules, _ := cached.Rules(all)
	configMaps := sets.New(settings.ConfigMap)
	for _, f := range all {
		for _, rule := range f.NamespaceRules {
			if slices.Contains(rule.Resources, "configmaps") {
				configMaps.Insert(rule.ResourceNames...)
			}
		}
	}
	return slices.Concat(rules, []rbacv1.PolicyRule{
		kube.Allow("get", "configmaps", sets.List(configMaps)...), drains.TemplateRule(), kube.Allow("list", "events"),
		// These are for the forecast.
		kube.Allow("list", "persistentvolumes"), kube.Allow("list", "resourcequotas"), kube.Allow("list", "jobs"),
	})
}

// preDeleteRoles are for the chart's hook.
func preDeleteRoles() ([]byte, error) {
	const name = "nodekeeper-pre-delete"
	return manifest(grant(name, uninstall.Rules(), nil)...)
}

// maintenanceRoles lets finish run one-shot pods.
func maintenanceRoles() ([]byte, error) {
	const name = "nodekeeper-maintenance"
	return manifest(role(name, kube.Allow("create delete", "pods")), binding(name, name, "nodekeeper-finish", access.Run))
}

// hookRoles lets hook run its pods.
func hookRoles() ([]byte, error) {
	const name = "nodekeeper-hook-pods"
	return manifest(role(name, kube.Allow("create delete", "pods")), binding(name, name, "nodekeeper-hook", access.Run))
}

// assistRoles lets the guard's process judge evictions.
func assistRoles() ([]byte, error) {
	const name = "nodekeeper-eviction-webhook"
	return manifest(clusterRole(name, evictions.Rules()...), clusterBinding(name, name, access.Guard))
}

func clusterRole(name string, rules ...rbacv1.PolicyRule) runtime.Object {
	return &rbacv1.ClusterRole{TypeMeta: rbacType("ClusterRole"), ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
}

func role(name string, rules ...rbacv1.PolicyRule) runtime.Object {
	return &rbacv1.Role{TypeMeta: rbacType("Role"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Rules: rules}
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

func account(name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
}

// fallbackRoles lends the source the roles of the functions that a failover needs, and of those that end it and tell of it.
func fallbackRoles() ([]byte, error) {
	var objects []runtime.Object
	for _, f := range functions.All(function.Env{}) {
		if !slices.Contains([]string{"record", "remedy", "fence", "failover", "cleanup", "release", "brake", "outage", "notify"}, f.Name) {
			continue
		}
		name, role := access.Source+"-"+f.Name, "nodekeeper-"+f.Name
		objects = append(objects, clusterBinding(name, role, access.Source))
		if len(f.NamespaceRules) > 0 {
			objects = append(objects, binding(name, role, access.Source))
		}
	}
	return manifest(objects...)
}

// grant returns an account, its roles and their bindings, which also take in any further accounts.
func grant(name string, cluster, own []rbacv1.PolicyRule, further ...string) []runtime.Object {
	accounts := append([]string{name}, further...)
	objects := []runtime.Object{
		account(name),
		clusterRole(name, cluster...),
		clusterBinding(name, name, accounts...),
	}
	if len(own) == 0 {
		return objects
	}
	return append(objects, role(name, own...), binding(name, name, accounts...))
}

func clusterBinding(name, role string, accounts ...string) runtime.Object {
	return &rbacv1.ClusterRoleBinding{
		TypeMeta: rbacType("ClusterRoleBinding"), ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role}, Subjects: subjects(accounts),
	}
}

func binding(name, role string, accounts ...string) runtime.Object {
	return &rbacv1.RoleBinding{
		TypeMeta: rbacType("RoleBinding"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role}, Subjects: subjects(accounts),
	}
}

func subjects(accounts []string) []rbacv1.Subject {
	var all []rbacv1.Subject
	for _, name := range accounts {
		all = append(all, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name})
	}
	return all
}
