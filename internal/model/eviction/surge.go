package eviction

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// endpointsWait lets kube-proxy and ingress controllers learn of a replacement before the old pod goes.
const endpointsWait = 3 * time.Second

// Surges reports whether the pod may have to wait for a replacement: this drain surges, or another has surged it.
func (in Input) Surges(pod *corev1.Pod) bool {
	_, by := surge.StartedBy(pod)
	return in.Surge || (pods.Surged(pod) && by != in.Name)
}

// ReadReplicaSets adds what a drain that surges needs to know. The PDBs must have been read.
func (in *Input) ReadReplicaSets(ctx context.Context, r client.Reader) (err error) {
	in.ReplicaSets, err = surge.Read(ctx, r, pods.Filter(in.Moving(), in.Surges), func(pod *corev1.Pod) bool {
		b, _ := pdbOf(pod, in.PDBs)
		return needsAll(b)
	})
	return err
}

func (d *decider) countReplicas() {
	d.ready, d.surging = map[string]int{}, map[string]bool{}
	for _, v := range d.Verdicts {
		if key := surge.Key(v.Pod); d.in.Surges(v.Pod) && v.Remains() && v.Outcome != Leaving {
			d.surging[key] = d.surging[key] || pods.Surged(v.Pod)
			if pods.Serving(v.Pod) {
				d.ready[key]++
			}
		}
	}
}

// surgeFrees reports whether a surge would get a pod past its PDB.
func (d *decider) surgeFrees(v *Verdict) bool {
	return d.in.Surges(v.Pod) && needsAll(v.PDB) && (pods.Surged(v.Pod) || d.whyNotSurged(v) == "")
}

func (d *decider) whyNotSurged(v *Verdict) string {
	return cmp.Or(RulesOutSurge(v.Pod, v.PDB), d.in.ReplicaSets[surge.Key(v.Pod)].Declined)
}

// RulesOutSurge says what in a pod, or in its PDB if it has one, keeps it from being surged.
func RulesOutSurge(pod *corev1.Pod, b *policyv1.PodDisruptionBudget) string {
	var selector *metav1.LabelSelector
	if b != nil {
		selector = b.Spec.Selector
	}
	why := surge.DeclinedByPod(pod, selector)
	if why == "" && b != nil && b.Status.DesiredHealthy > b.Status.ExpectedPods {
		return "its PDB needs more pods than there are, so one more would not open it"
	}
	return why
}

// outOfTime reports whether an urgent drain can wait no longer for a pod's replacement.
func (d *decider) outOfTime(pod *corev1.Pod) bool {
	return d.in.Spec.Urgent && d.reached(d.lastMoment(pod))
}

// startsSurge surges a pod that is about to be evicted, if that would leave no Ready replica or can never be allowed.
func (d *decider) startsSurge(v *Verdict) bool {
	if !d.in.Surge || d.in.Forced || pods.Surged(v.Pod) || (v.Blocker != nil && v.Blocker.Reason == ReasonOverlap) {
		return false
	}
	key, stuck, last := surge.Key(v.Pod), v.Blocker != nil && needsAll(v.PDB), false
	if key != "" && pods.Serving(v.Pod) {
		d.ready[key]--
		last = d.ready[key]+d.in.ReplicaSets[key].Serving == 0
	}
	if !stuck && !last {
		return false
	}
	v.NotSurged = d.whyNotSurged(v)
	if v.NotSurged == "" && !stuck && d.outOfTime(v.Pod) {
		v.NotSurged = "the drain is urgent, and its grace period takes all the time that is left"
	}
	if v.NotSurged != "" {
		return false
	}
	v.Outcome, v.Blocker, d.surging[key] = Surge, nil, true
	return true
}

// waitsForSurge blocks a surged pod until its replacement serves. It also blocks the other replicas
// under a PDB, which would use up the eviction that the replacement allows.
func (d *decider) waitsForSurge(v *Verdict) bool {
	key := surge.Key(v.Pod)
	rs := d.in.ReplicaSets[key]
	switch {
	case !d.surging[key] || key == "" || d.in.Forced || rs.Gone || d.outOfTime(v.Pod):
		return false
	case !pods.Surged(v.Pod):
		if v.PDB != nil {
			v.Outcome, v.Blocker = Waits, nil
		}
		return v.PDB != nil
	case v.Blocker != nil && v.Blocker.Reason == ReasonOverlap:
		return false
	case rs.Serving == 0, v.Blocker != nil, v.PDB != nil && v.PDB.Status.DisruptionsAllowed == 0:
		v.Outcome, v.Blocker = Blocked, replacementNotReady(v, rs)
		return true
	}
	replacement := v1alpha1.Replacement{Pod: pods.Name(v.Pod), ReadyAt: d.stamp()}
	if last := d.in.Progress; last != nil {
		if i := slices.IndexFunc(last.Replacements, func(r v1alpha1.Replacement) bool { return r.Pod == replacement.Pod }); i >= 0 {
			replacement = last.Replacements[i]
		}
	}
	d.Progress.Replacements = append(d.Progress.Replacements, replacement)
	if d.reached(replacement.ReadyAt.Add(max(endpointsWait, rs.MinReady))) {
		return false
	}
	v.Outcome, v.Blocker = Blocked, blocker(ReasonReplacementReady, v.Pod, "keeps serving until traffic reaches its replacement", "")
	return true
}

func replacementNotReady(v *Verdict, rs surge.ReplicaSet) *v1alpha1.Blocker {
	cause := "none is Ready on another node"
	switch {
	case rs.CannotCreate != "":
		cause = "it cannot be created: " + rs.CannotCreate
	case rs.Starting != "":
		cause = rs.Starting
	case rs.Serving > 0:
		cause = "PDB " + v.PDB.Name + " allows no eviction yet"
	}
	return blocker(ReasonReplacementNotReady, v.Pod, "keeps serving until its replacement is Ready: "+cause,
		"let the replacement start; or accept the outage, with --surge=false or spec.surge: false")
}
