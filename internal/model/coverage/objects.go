// Package coverage finds what an installation leaves uncovered, although every object in it is valid.
package coverage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/internal/model/failovers"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Finding has the warnings about one object, which may be none.
type Finding struct {
	Object   client.Object
	Warnings []string
	// Stored is what the object's status says.
	Stored []string
}

// Rules returns the access that it takes to look at the objects, but for reading hooks' PodTemplates.
func Rules() (rules []rbacv1.PolicyRule) {
	for _, resource := range strings.Fields("nodes pods namespaces nodegroups nodehealthpolicies drainhooks failoverpolicies clusterfailoverpolicies") {
		rules = append(rules, kube.Allow("list", resource))
	}
	return rules
}

// Objects lists the objects that select nodes or pods. Those that cannot be used at all are left to the package invalid.
func Objects(ctx context.Context, r client.Reader) (all []Finding, _ error) {
	add := func(obj client.Object, stored v1alpha1.Audit) {
		if kube.DecodeError(obj) == nil && obj.GetDeletionTimestamp() == nil && !kube.JustRestored(obj) {
			all = append(all, Finding{Object: obj, Stored: stored.Warnings})
		}
	}
	allGroups, groupsErr := groups.List(ctx, r)
	for _, g := range allGroups {
		add(g, g.Status.Audit)
	}
	healthPolicies, healthErr := health.List(ctx, r)
	for _, p := range healthPolicies {
		add(&p, p.Status.Audit)
	}
	allHooks, hooksErr := hooks.List(ctx, r)
	for _, h := range allHooks {
		add(h, h.Status.Audit)
	}
	var clusterWide v1alpha1.ClusterFailoverPolicyList
	clusterErr := kube.List(ctx, r, &clusterWide)
	for _, p := range clusterWide.Items {
		add(&p, p.Status)
	}
	policies, err := listPolicies(ctx, r)
	for _, p := range policies {
		add(p, p.Status)
	}
	slices.SortFunc(all, func(a, b Finding) int { return cmp.Compare(text.Object(a.Object), text.Object(b.Object)) })
	return all, errors.Join(groupsErr, healthErr, hooksErr, clusterErr, err)
}

// Any tenant can make FailoverPolicies, so only the first by name are read. A usual one takes under 1 KiB.
const maxPolicies, maxPolicyBytes = 500, 4 << 20

func listPolicies(ctx context.Context, r client.Reader) (all []*v1alpha1.FailoverPolicy, _ error) {
	size := 0
	for p, err := range failovers.Policies(ctx, r, metav1.NamespaceAll) {
		if err != nil {
			return all, err
		}
		size += cached.MetadataSize(p.ObjectMeta)
		if size > maxPolicyBytes || len(all) == maxPolicies {
			break
		}
		all = append(all, p)
	}
	return all, nil
}

// Auditor works out warnings. It lists the nodes at most once.
type Auditor struct {
	Reader   client.Reader
	Settings function.Settings

	nodes *corev1.NodeList
	// samples has the labels of some pods of each namespace.
	samples map[string][]labels.Set
}

// Examine fills in the finding's warnings.
func (a *Auditor) Examine(ctx context.Context, f *Finding) (err error) {
	if a.nodes == nil && !strings.HasSuffix(kube.KindOf(f.Object).Kind, "FailoverPolicy") {
		var list corev1.NodeList
		if err := kube.List(ctx, a.Reader, &list); err != nil {
			return err
		}
		a.nodes = &list
	}
	switch obj := f.Object.(type) {
	case *v1alpha1.NodeGroup:
		f.Warnings = a.ofGroup(obj)
	case *v1alpha1.NodeHealthPolicy:
		f.Warnings = a.ofHealthPolicy(obj)
	case *v1alpha1.DrainHook:
		f.Warnings, err = a.ofHook(ctx, obj)
	case *v1alpha1.FailoverPolicy:
		f.Warnings, err = a.ofPolicy(ctx, &obj.Spec.Selector, []string{obj.Namespace})
	case *v1alpha1.ClusterFailoverPolicy:
		f.Warnings, err = a.ofClusterPolicy(ctx, obj)
	}
	return err
}

func (a *Auditor) ofPolicy(ctx context.Context, selector *metav1.LabelSelector, namespaces []string) ([]string, error) {
	parsed, invalid := metav1.LabelSelectorAsSelector(selector)
	var near []labels.Set
	for _, namespace := range namespaces {
		var selected corev1.PodList
		if invalid == nil {
			err := kube.List(ctx, a.Reader, &selected, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed}, client.Limit(1))
			if err != nil || len(selected.Items) > 0 {
				return nil, err
			}
		}
		if len(near) < sampleSize {
			near = append(near, a.sample(ctx, namespace)...)
		}
	}
	return []string{"it selects no pod" + suggestLabel(selector, near)}, nil
}

// sampleSize is how many pods are searched for the label that was meant.
const sampleSize = 20

// sample serves only a suggestion, so it does without pods that it cannot read.
func (a *Auditor) sample(ctx context.Context, namespace string) []labels.Set {
	if a.samples == nil {
		a.samples = map[string][]labels.Set{}
	}
	if _, read := a.samples[namespace]; !read {
		var list corev1.PodList
		_ = kube.List(ctx, a.Reader, &list, client.InNamespace(namespace), client.Limit(sampleSize))
		a.samples[namespace] = nil
		for _, pod := range list.Items {
			a.samples[namespace] = append(a.samples[namespace], pod.Labels)
		}
	}
	return a.samples[namespace]
}

func (a *Auditor) ofClusterPolicy(ctx context.Context, p *v1alpha1.ClusterFailoverPolicy) ([]string, error) {
	var all corev1.NamespaceList
	if err := kube.List(ctx, a.Reader, &all); err != nil {
		return nil, err
	}
	selector, invalid := metav1.LabelSelectorAsSelector(&p.Spec.NamespaceSelector)
	var selected []string
	var near []labels.Set
	for _, namespace := range all.Items {
		near = append(near, namespace.Labels)
		if invalid == nil && selector.Matches(labels.Set(namespace.Labels)) {
			selected = append(selected, namespace.Name)
		}
	}
	if len(selected) == 0 {
		return []string{"it selects no namespace" + suggestLabel(&p.Spec.NamespaceSelector, near)}, nil
	}
	return a.ofPolicy(ctx, &p.Spec.Selector, selected)
}

// suggestLabel offers the label that is nearest to one which the selector asks for, and which nothing has.
func suggestLabel(selector *metav1.LabelSelector, all []labels.Set) string {
	found := sets.New[string]()
	for _, set := range all {
		for key, value := range set {
			found.Insert(key + "=" + value)
		}
	}
	wanted := cmp.Or(selector, &metav1.LabelSelector{}).MatchLabels
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if label := key + "=" + wanted[key]; !found.Has(label) {
			return text.Suggest(label, found.UnsortedList())
		}
	}
	return ""
}
