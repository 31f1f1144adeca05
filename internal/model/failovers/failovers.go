// Package failovers says which FailoverPolicies and ClusterFailoverPolicies select a pod.
package failovers

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const (
	// maxPolicyBytes bounds how much of one namespace's FailoverPolicies is read. A usual policy takes under 1 KiB.
	maxPolicyBytes = 1 << 20
	policyPage     = 20
	// policyTimeout bounds how long one namespace can delay the others.
	policyTimeout = 3 * time.Second
)

// Policy is a FailoverPolicy, or a ClusterFailoverPolicy that covers the namespace.
type Policy struct {
	v1alpha1.FailoverPolicySpec
	// Name has the kind before it.
	Name string
	// usable is false if the policy is being deleted, or part of it cannot be decoded or is not valid.
	usable bool
}

func newPolicy(kind string, obj client.Object, spec v1alpha1.FailoverPolicySpec) *Policy {
	return &Policy{spec, kind + " " + obj.GetName(), kube.DecodeError(obj) == nil && obj.GetDeletionTimestamp() == nil}
}

// NeedsProof reports whether the policy lets the pod go only once its machine is proven off.
func (p *Policy) NeedsProof(pod *corev1.Pod) bool {
	rule := p.RequirePowerOff
	return rule == v1alpha1.PowerOffAlways || (rule != v1alpha1.PowerOffNever && pods.Stateful(pod))
}

// Candidate is a pod and the policies that select it.
type Candidate struct {
	Pod      *corev1.Pod
	Policies []*Policy
}

// Read reads only the policies of the pods' own namespaces, so that another tenant's cost nothing.
// What cannot be read is named in unread, and is an error only if there is no candidate.
func Read(ctx context.Context, r client.Reader, all []*corev1.Pod) (candidates []Candidate, unread []string, _ error) {
	var clusterWide v1alpha1.ClusterFailoverPolicyList
	failure := kube.List(ctx, r, &clusterWide)
	slices.SortFunc(clusterWide.Items, func(a, b v1alpha1.ClusterFailoverPolicy) int { return strings.Compare(a.Name, b.Name) })
	for _, namespace := range pods.Namespaces(all) {
		own, complete, err := readPolicies(ctx, r, namespace)
		// A policy that was not read could be stricter than the cluster's.
		var inherited []*Policy
		if complete {
			inherited, err = covering(ctx, r, clusterWide.Items, namespace)
		}
		if err != nil {
			failure = err
			unread = append(unread, "the FailoverPolicies of namespace "+namespace+" cannot be read: "+text.Cause(err))
		} else if !complete {
			unread = append(unread, "the FailoverPolicies of namespace "+namespace+" take more than 1 MiB, so only the first by name are used")
		}
		candidates = append(candidates, match(own, inherited, pods.Filter(all, func(p *corev1.Pod) bool { return p.Namespace == namespace }))...)
	}
	if len(candidates) > 0 {
		failure = nil
	}
	return candidates, unread, failure
}

// covering returns the ClusterFailoverPolicies that select a namespace.
func covering(ctx context.Context, r client.Reader, all []v1alpha1.ClusterFailoverPolicy, name string) (policies []*Policy, err error) {
	if len(all) == 0 {
		return nil, nil
	}
	namespace, err := kube.Find[corev1.Namespace](ctx, r, "", name)
	for i, p := range all {
		if selector, invalid := metav1.LabelSelectorAsSelector(&p.Spec.NamespaceSelector); namespace != nil && invalid == nil && selector.Matches(labels.Set(namespace.Labels)) {
			policies = append(policies, newPolicy("ClusterFailoverPolicy", &all[i], p.Spec.FailoverPolicySpec))
		}
	}
	return policies, err
}

// readPolicies may stop early. That is safe, because a policy can only allow a deletion.
func readPolicies(ctx context.Context, r client.Reader, namespace string) (policies []*Policy, complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, policyTimeout)
	defer cancel()
	size := 0
	for p, err := range Policies(ctx, r, namespace) {
		if err != nil {
			return nil, false, err
		}
		size += min(cached.MetadataSize(p.ObjectMeta), maxPolicyBytes) + p.Spec.Selector.Size()
		if size > maxPolicyBytes {
			return policies, false, nil
		}
		policies = append(policies, newPolicy("FailoverPolicy", p, p.Spec))
	}
	return policies, true, nil
}

// Policies yields the FailoverPolicies of a namespace, or of all for "", by name. Any tenant can make them, so the pages are small.
func Policies(ctx context.Context, r client.Reader, namespace string) iter.Seq2[*v1alpha1.FailoverPolicy, error] {
	return func(yield func(*v1alpha1.FailoverPolicy, error) bool) {
		for page, err := range kube.Pages[v1alpha1.FailoverPolicyList](ctx, r, policyPage, client.InNamespace(namespace)) {
			if err != nil {
				yield(nil, err)
				return
			}
			slices.SortFunc(page.Items, func(a, b v1alpha1.FailoverPolicy) int {
				return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
			})
			for _, p := range page.Items {
				if !yield(&p, nil) {
					return
				}
			}
		}
	}
}

// match gives a pod the cluster's policies only if none of its namespace's own selects it, not even one that cannot be used.
func match(own, inherited []*Policy, inNamespace []*corev1.Pod) (candidates []Candidate) {
	byOwn, byInherited := selecting(own, inNamespace), selecting(inherited, inNamespace)
	for _, pod := range inNamespace {
		policies := byOwn[pod]
		if policies == nil {
			policies = byInherited[pod]
		}
		policies = slices.DeleteFunc(policies, func(p *Policy) bool { return !p.usable })
		if len(policies) > 0 {
			candidates = append(candidates, Candidate{pod, policies})
		}
	}
	return candidates
}

// selecting takes a selector that is not valid to mean any pod, and marks its policy as not usable. `nodekeeper status` shows those.
func selecting(policies []*Policy, inNamespace []*corev1.Pod) map[*corev1.Pod][]*Policy {
	byPod := map[*corev1.Pod][]*Policy{}
	for _, p := range policies {
		selector, err := metav1.LabelSelectorAsSelector(&p.Selector)
		p.usable = p.usable && err == nil
		for _, pod := range inNamespace {
			if err != nil || selector.Matches(labels.Set(pod.Labels)) {
				byPod[pod] = append(byPod[pod], p)
			}
		}
	}
	return byPod
}
