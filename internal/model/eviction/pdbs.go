package eviction

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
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
	var matching []*policyv1.PodDisruptionBudget
	for i := range pdbs {
		if pdbs[i].Namespace == pod.Namespace && pods.Selects(pdbs[i].Spec.Selector, pod) {
			b, names, matching = &pdbs[i], append(names, pdbs[i].Name), append(matching, &pdbs[i])
		}
	}
	switch {
	case b == nil, pod.Status.Phase == corev1.PodPending:
		return nil, nil
	case len(names) > 1:
		return nil, blocker(ReasonOverlap, pod, "is in more than one PDB ("+text.List(names)+"), so Kubernetes will not evict it",
			overlapAdvice(pod, matching))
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

// needsAll reports whether a PDB, which may be nil, can spare none of its pods even when all are Ready.
func needsAll(b *policyv1.PodDisruptionBudget) bool {
	return b != nil && b.Status.ExpectedPods > 0 && b.Status.DesiredHealthy >= b.Status.ExpectedPods
}

func neverAllows(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) *v1alpha1.Blocker {
	what, fix := "", "give it a whole number as minAvailable"
	switch c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition); {
	case c != nil && c.Reason == policyv1.SyncFailedReason:
		what = "cannot be computed: " + text.Cut(c.Message, 200)
	case b.Status.ExpectedPods == 0:
		what = "counts none of its pods, as when they have no controller"
	case !needsAll(b):
		return nil
	default:
		what, fix = "can never allow an eviction: it needs "+needs(b), "add a replica, or loosen the PDB"
		if pods.Stateful(pod) {
			fix = pods.AdviceForStateful + ", and loosen the PDB"
		}
		if RulesOutSurge(pod, b) == "" {
			fix = "surge it (--surge, or spec.surge: true), " + fix
		}
	}
	if manager := Manager(b, pod); manager != "" {
		fix = manager + " manages the PDB, so do not edit it: its operator may move the pod when it sees the drain's attempts; " +
			"if not, add an instance or turn on maintenance through the operator"
	}
	return pdbBlocker(ReasonNeverAllows, b, pod, what, fix)
}

// AllowsNoMore is the blocker of a pod whose PDB has no disruption left.
func AllowsNoMore(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) *v1alpha1.Blocker {
	fix := "its other pods must become Ready"
	if !pods.Has(pod, corev1.PodReady) && Manager(b, pod) == "" {
		fix += ", or set its unhealthyPodEvictionPolicy to AlwaysAllow"
	}
	return pdbBlocker(ReasonBudget, b, pod, "allows no more evictions now: it needs "+needs(b)+" Ready", fix)
}

func needs(b *policyv1.PodDisruptionBudget) string {
	return fmt.Sprintf("%d of %s", b.Status.DesiredHealthy, text.Count(int(b.Status.ExpectedPods), "pod"))
}

// Manager names what would undo a person's edit of a PDB, or is "" if nothing is known to.
func Manager(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) string {
	if len(b.OwnerReferences) > 0 {
		return text.Cut(b.OwnerReferences[0].Kind+" "+b.Namespace+"/"+b.OwnerReferences[0].Name, 400)
	}
	return pods.Operator(pod)
}

// overlapAdvice keeps a person away from a PDB that has an owner. Its operator would undo their edit.
func overlapAdvice(pod *corev1.Pod, matching []*policyv1.PodDisruptionBudget) string {
	var unowned []string
	for _, b := range matching {
		if len(b.OwnerReferences) == 0 {
			unowned = append(unowned, b.Name)
		}
	}
	switch len(unowned) {
	case len(matching):
		return "change their selectors so that only one matches"
	case 0:
		return Manager(matching[0], pod) + " manages them: if this lasts, see its operator"
	}
	return "change the selector of " + text.List(unowned) + ", because an operator manages the rest"
}

func pdbBlocker(reason string, b *policyv1.PodDisruptionBudget, pod *corev1.Pod, what, fix string) *v1alpha1.Blocker {
	return &v1alpha1.Blocker{
		Reason: reason, Object: text.Object(b), Owner: pods.Owner(pod),
		Message: fmt.Sprintf("PDB %s/%s %s", b.Namespace, b.Name, what), Fix: fix, NeedsPerson: slices.Contains(needPerson, reason),
	}
}
