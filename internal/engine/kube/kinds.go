// Package kube connects nodekeeper to Kubernetes, without API discovery.
package kube

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Kind describes a kind of object that nodekeeper uses.
type Kind struct {
	schema.GroupVersionKind
	Resource   string
	Namespaced bool
	// Home kinds stay in the cluster where nodekeeper runs, even when it looks after another.
	Home bool
	// OnNode kinds can be listed by NodeNameField.
	OnNode bool
}

// Watch is a kind to keep in a cache. Namespace is set if it is read nowhere else.
type Watch struct {
	Kind
	Namespace string
}

const (
	namespaced = 1 << iota
	home
	onNode
)

func kind(gv schema.GroupVersion, name string, traits int) Kind {
	resource, _ := meta.UnsafeGuessKindToResource(gv.WithKind(name))
	return Kind{gv.WithKind(name), resource.Resource, traits&namespaced != 0, traits&home != 0, traits&onNode != 0}
}

// Kinds is every kind that nodekeeper reads or writes. Knowing them saves discovery at each cold start.
var Kinds = []Kind{
	kind(corev1.SchemeGroupVersion, "Node", 0),
	kind(corev1.SchemeGroupVersion, "Pod", namespaced|onNode),
	kind(corev1.SchemeGroupVersion, "PersistentVolume", 0),
	kind(corev1.SchemeGroupVersion, "PersistentVolumeClaim", namespaced),
	kind(corev1.SchemeGroupVersion, "ConfigMap", namespaced|home),
	kind(corev1.SchemeGroupVersion, "Secret", namespaced|home),
	kind(corev1.SchemeGroupVersion, "Event", namespaced|home),
	kind(corev1.SchemeGroupVersion, "PodTemplate", namespaced|home),
	kind(corev1.SchemeGroupVersion, "Namespace", 0),
	kind(corev1.SchemeGroupVersion, "ResourceQuota", namespaced),
	kind(corev1.SchemeGroupVersion, "Service", namespaced),
	kind(appsv1.SchemeGroupVersion, "DaemonSet", namespaced),
	kind(appsv1.SchemeGroupVersion, "Deployment", namespaced),
	kind(appsv1.SchemeGroupVersion, "ReplicaSet", namespaced),
	kind(batchv1.SchemeGroupVersion, "Job", namespaced),
	kind(rbacv1.SchemeGroupVersion, "ClusterRole", home),
	kind(rbacv1.SchemeGroupVersion, "ClusterRoleBinding", home),
	kind(policyv1.SchemeGroupVersion, "PodDisruptionBudget", namespaced),
	kind(storagev1.SchemeGroupVersion, "VolumeAttachment", 0),
	kind(coordinationv1.SchemeGroupVersion, "Lease", namespaced),
	kind(authenticationv1.SchemeGroupVersion, "TokenReview", home),
	kind(authenticationv1.SchemeGroupVersion, "SelfSubjectReview", home),
	kind(authorizationv1.SchemeGroupVersion, "SubjectAccessReview", home),
	kind(admissionregistrationv1.SchemeGroupVersion, "ValidatingWebhookConfiguration", home),
	kind(v1alpha1.GroupVersion, "NodeDrain", home|onNode),
	kind(v1alpha1.GroupVersion, "NodeMachine", home),
	kind(v1alpha1.GroupVersion, "NodeGroup", home),
	kind(v1alpha1.GroupVersion, "FailoverPolicy", namespaced|home),
	kind(v1alpha1.GroupVersion, "ClusterFailoverPolicy", home),
	kind(v1alpha1.GroupVersion, "NodeHealthPolicy", home),
	kind(v1alpha1.GroupVersion, "Freeze", home),
	kind(v1alpha1.GroupVersion, "DrainHook", home),
	kind(v1alpha1.GroupVersion, "NodeDisruption", home|onNode),
}

// Scheme knows the Go types of Kinds.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme, policyv1.AddToScheme, storagev1.AddToScheme, coordinationv1.AddToScheme,
		authenticationv1.AddToScheme, authorizationv1.AddToScheme, admissionregistrationv1.AddToScheme,
		appsv1.AddToScheme, batchv1.AddToScheme, rbacv1.AddToScheme, v1alpha1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

// Mapper maps Kinds to their resources.
func Mapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, k := range Kinds {
		scope := meta.RESTScopeRoot
		if k.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		mapper.Add(k.GroupVersionKind, scope)
		// controller-runtime's cache of one namespace asks for the scope of a list under the list's own kind.
		mapper.Add(k.GroupVersion().WithKind(k.Kind+"List"), scope)
	}
	return mapper
}

// KindOf returns the kind of an object, or of a list's items.
func KindOf(obj runtime.Object) Kind {
	name := strings.TrimSuffix(reflect.TypeOf(obj).Elem().Name(), "List")
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Kind == name }); i >= 0 {
		return Kinds[i]
	}
	return Kind{GroupVersionKind: schema.GroupVersionKind{Kind: name}}
}

// New returns an empty object of the kind.
func (k Kind) New() client.Object { return empty[client.Object](k.GroupVersionKind) }

// NewList returns an empty list of the kind.
func (k Kind) NewList() client.ObjectList {
	return empty[client.ObjectList](k.GroupVersion().WithKind(k.Kind + "List"))
}

func empty[T runtime.Object](gvk schema.GroupVersionKind) T {
	obj, err := Scheme().New(gvk)
	utilruntime.Must(err)
	return obj.(T)
}

// Allow returns an RBAC rule, as in Allow("get list", "pods"). It panics on a resource that is not in Kinds.
func Allow(verbs, resource string, names ...string) rbacv1.PolicyRule {
	base, _, _ := strings.Cut(resource, "/")
	k := Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return k.Resource == base })]
	return rbacv1.PolicyRule{
		APIGroups: []string{k.Group}, Resources: []string{resource}, ResourceNames: names, Verbs: strings.Fields(verbs),
	}
}
