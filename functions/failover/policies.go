package failover

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/pods"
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

// candidate is a pod and the policies that select it.
type candidate struct {
	pod      *corev1.Pod
	policies []*v1alpha1.FailoverPolicy
}

// readCandidates reads only the policies of the pods' own namespaces, so that another tenant's cost nothing.
// A namespace that cannot be read fails the step only once the others have no candidate left.
func (s *state) readCandidates(ctx context.Context, r client.Reader) (failure error) {
	for _, namespace := range pods.Namespaces(s.pods) {
		switch policies, complete, err := readPolicies(ctx, r, namespace); {
		case err != nil:
			failure = err
			s.unread = append(s.unread, "the FailoverPolicies of namespace "+namespace+" cannot be read: "+text.Cause(err))
		case !complete:
			s.unread = append(s.unread, "the FailoverPolicies of namespace "+namespace+" take more than 1 MiB, so only the first by name are used")
			fallthrough
		default:
			s.candidates = append(s.candidates, match(policies, pods.Filter(s.pods, func(p *corev1.Pod) bool { return p.Namespace == namespace }))...)
		}
	}
	if len(s.candidates) > 0 {
		return nil
	}
	return failure
}

// readPolicies may stop early. That is safe, because a policy can only allow a deletion.
func readPolicies(ctx context.Context, r client.Reader, namespace string) (policies []v1alpha1.FailoverPolicy, complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, policyTimeout)
	defer cancel()
	for size, next := 0, ""; !complete; {
		var page v1alpha1.FailoverPolicyList
		if err := kube.List(ctx, r, &page, client.InNamespace(namespace), client.Limit(policyPage), client.Continue(next)); err != nil {
			return nil, false, err
		}
		// A cache answers with one page, in no order.
		slices.SortFunc(page.Items, func(a, b v1alpha1.FailoverPolicy) int { return strings.Compare(a.Name, b.Name) })
		for _, p := range page.Items {
			if size += p.ObjectMeta.Size() + p.Spec.Selector.Size(); size > maxPolicyBytes {
				return policies, false, nil
			}
			policies = append(policies, p)
		}
		next, complete = page.Continue, page.Continue == ""
	}
	return policies, true, nil
}

// match leaves out a policy that is not valid. `nodekeeper status` reports those.
func match(policies []v1alpha1.FailoverPolicy, inNamespace []*corev1.Pod) []candidate {
	candidates := make([]candidate, len(inNamespace))
	for i := range policies {
		p := &policies[i]
		selector, err := metav1.LabelSelectorAsSelector(&p.Spec.Selector)
		if err != nil || kube.DecodeError(p) != nil || p.DeletionTimestamp != nil {
			continue
		}
		for j, pod := range inNamespace {
			if selector.Matches(labels.Set(pod.Labels)) {
				candidates[j] = candidate{pod, append(candidates[j].policies, p)}
			}
		}
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.pod == nil })
}
