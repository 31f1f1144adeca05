package eviction

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// ReadPDBs returns the PDBs of the namespaces in which pods have yet to be evicted.
func ReadPDBs(ctx context.Context, r client.Reader, moving []*corev1.Pod) ([]policyv1.PodDisruptionBudget, error) {
	var pdbs []policyv1.PodDisruptionBudget
	running := pods.Filter(moving, func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil })
	for _, namespace := range pods.Namespaces(running) {
		var list policyv1.PodDisruptionBudgetList
		if err := kube.List(ctx, r, &list, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		pdbs = append(pdbs, list.Items...)
	}
	return pdbs, nil
}

// The rest of this file predicts the Eviction API's answer, so that an event is due as soon as a PDB allows an eviction. The
// API server still decides.

// pdbOf returns the PDB that evicting the pod would count against, and what makes the eviction impossible, if anything.
func pdbOf(pod *corev1.Pod, pdbs []policyv1.PodDisruptionBudget) (*policyv1.PodDisruptionBudget, *v1alpha1.Blocker) {
	var names []string
	var b *policyv1.PodDisruptionBudget
	for i := range pdbs {
		if pdbs[i].Namespace == pod.Namespace && pods.Selects(pdbs[i].Spec.Selector, pod) {
			b, names = &pdbs[i], append(names, pdbs[i].Name)
		}
	}
	switch {
	case b == nil, pod.Status.Phase == corev1.PodPending:
		return nil, nil
	case len(names) > 1:
		return nil, blocker(ReasonOverlap, pod, "is in more than one PDB ("+text.List(names)+"), so Kubernetes will not evict it",
			"change their selectors so that only one matches")
	case !pods.Has(pod, corev1.PodReady) && sparesUnhealthy(b):
		return nil, nil
	case isStale(b):
		return b, pdbBlocker(ReasonStale, b, pod, "has a status that is out of date", "if this lasts, see kube-controller-manager")
	case b.Status.DisruptionsAllowed > 0:
		return b, nil
	}
	return b, neverAllows(b, pod)
}

func isStale(b *policyv1.PodDisruptionBudget) bool { return b.Status.ObservedGeneration < b.Generation }

func sparesUnhealthy(b *policyv1.PodDisruptionBudget) bool {
	if policy := b.Spec.UnhealthyPodEvictionPolicy; policy != nil && *policy == policyv1.AlwaysAllow {
		return true
	}
	return b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}

func neverAllows(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) *v1alpha1.Blocker {
	if c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return pdbBlocker(ReasonNeverAllows, b, pod, "cannot be computed: "+text.Cut(c.Message, 200), "give it a whole number as minAvailable")
	}
	if b.Status.ExpectedPods == 0 {
		return pdbBlocker(ReasonNeverAllows, b, pod, "counts none of its pods, as when they have no controller", "give it a whole number as minAvailable")
	}
	if b.Status.DesiredHealthy < b.Status.ExpectedPods {
		return nil
	}
	return pdbBlocker(ReasonNeverAllows, b, pod,
		fmt.Sprintf("can never allow an eviction: it needs %d of %s", b.Status.DesiredHealthy, text.Count(int(b.Status.ExpectedPods), "pod")),
		"add a replica, or loosen the PDB")
}

// allowances counts the evictions planned under each PDB.
type allowances map[*policyv1.PodDisruptionBudget]int32

// spend takes one disruption from the PDB, or returns the blocker of a pod that has to wait for one.
func (a allowances) spend(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) *v1alpha1.Blocker {
	if a[b] < b.Status.DisruptionsAllowed {
		a[b]++
		return nil
	}
	fix := "its other pods must become Ready"
	if !pods.Has(pod, corev1.PodReady) {
		fix += ", or set its unhealthyPodEvictionPolicy to AlwaysAllow"
	}
	return pdbBlocker(ReasonBudget, b, pod,
		fmt.Sprintf("allows no more evictions now: it needs %d of %s Ready", b.Status.DesiredHealthy, text.Count(int(b.Status.ExpectedPods), "pod")), fix)
}

func pdbBlocker(reason string, b *policyv1.PodDisruptionBudget, pod *corev1.Pod, what, fix string) *v1alpha1.Blocker {
	return &v1alpha1.Blocker{
		Reason: reason, Object: text.Object(b), Owner: pods.Owner(pod),
		Message: fmt.Sprintf("PDB %s/%s %s", b.Namespace, b.Name, what), Fix: fix,
	}
}
