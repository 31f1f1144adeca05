// Package eviction decides what happens to each pod on a node that is being drained. The drain acts on its verdicts, and
// `nodekeeper plan` forecasts with them.
package eviction

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Outcome is what a drain does about a pod now.
type Outcome string

const (
	// Stays is for a pod that the drain does not have to move.
	Stays Outcome = "stays"
	// Evict is for a pod to evict now, or to delete if the drain is forced.
	Evict Outcome = "goes"
	// Surge is for a pod to take out of its ReplicaSet now.
	Surge Outcome = "is surged"
	// Waits is for a pod whose turn has not come.
	Waits Outcome = "waits"
	// Blocked is for a pod that something keeps from being evicted.
	Blocked Outcome = "blocked"
	// Leaving is for a pod that is shutting down.
	Leaving Outcome = "leaving"
	// LeftBehind is for a pod that the drain has stopped waiting for.
	LeftBehind Outcome = "left behind"
)

const (
	// stuckAfter is how long past its grace period a pod may take to go before it counts as stuck.
	stuckAfter = 30 * time.Second
	// A pod that tolerates the cordon gets a second chance to land elsewhere. Any other newcomer
	// was probably being scheduled as the cordon went on, so it gets a few more.
	tolerantRounds, maxRounds = 2, 5
)

// Verdict is what happens to one pod, and why.
type Verdict struct {
	Pod     *corev1.Pod
	Outcome Outcome
	Wave    Wave
	// Why is set for a pod that Stays or is LeftBehind.
	Why string
	// Blocker is set for a pod that is Blocked or Leaving.
	Blocker *v1alpha1.Blocker
	// PDB is the pod's one PDB, if evicting it would consult that.
	PDB *policyv1.PodDisruptionBudget
	// Attempt says to send the eviction of a Blocked pod all the same.
	Attempt bool
	// NotSurged says why a pod that needs a replacement goes without one.
	NotSurged string
}

// Remains reports whether the drain still waits for the pod to go.
func (v Verdict) Remains() bool { return v.Outcome != Stays && v.Outcome != LeftBehind }

// Decision has a verdict for each pod, in the order of their waves.
type Decision struct {
	Verdicts []Verdict
	// Left counts the pods that the drain still waits for.
	Left int32
	// Snapshot must be stored before any pod is evicted.
	Snapshot *v1alpha1.Roll
	// Progress is what the next decision needs to know of this one.
	Progress *v1alpha1.Progress
	// Delay is set while spec.delay lasts.
	Delay *v1alpha1.Blocker
	// Again is when the verdicts change with time alone, and NextAttempt when an attempt is to be repeated.
	Again, NextAttempt time.Time
}

// decider is one decision while it is being made.
type decider struct {
	Decision
	in  Input
	now time.Time
	// spent counts the evictions planned under each PDB.
	spent map[*policyv1.PodDisruptionBudget]int32
	// ready counts the pods of each ReplicaSet that will still be Ready here, and surging says which have one surged.
	ready   map[string]int
	surging map[string]bool
}

// Decide gives each pod its verdict.
func Decide(in Input, now time.Time) Decision {
	d := &decider{Decision: Decision{Snapshot: in.snapshot()}, in: in, now: now, spent: map[*policyv1.PodDisruptionBudget]int32{}}
	for _, pod := range in.Pods {
		v := d.judge(pod)
		d.Verdicts = append(d.Verdicts, v)
		if v.Remains() {
			d.Left++
		}
	}
	slices.SortStableFunc(d.Verdicts, func(a, b Verdict) int { return cmp.Compare(a.Wave, b.Wave) })
	d.countReplicas()
	d.pace()
	return d.Decision
}

// judge gives the verdict that follows from the pod alone, whatever its wave.
func (d *decider) judge(pod *corev1.Pod) Verdict {
	v := Verdict{Pod: pod, Outcome: Evict, Wave: d.in.wave(pod), Why: d.in.Stays(pod)}
	switch cameBack := !pods.InSnapshot(d.Snapshot, pod); {
	case v.Why != "":
		v.Outcome = Stays
	case pod.DeletionTimestamp != nil:
		d.judgeLeaving(&v)
	case cameBack && d.in.Forced:
		v.Outcome, v.Why = LeftBehind, "it comes back each time"
	case cameBack:
		v.Blocker = returning(pod)
	case d.in.Forced:
	default:
		var until time.Time
		v.Blocker, until = d.in.blockerInPod(pod, d.now)
		if v.Blocker == nil {
			v.PDB, v.Blocker = pdbOf(pod, d.in.PDBs)
		}
		d.lookAgain(until)
	}
	if v.Outcome == Evict && v.Blocker != nil {
		v.Outcome = Blocked
	}
	return v
}

// judgeLeaving judges a pod that is terminating. Only a kubelet finishes a pod's deletion, so without one there is nothing to wait for.
func (d *decider) judgeLeaving(v *Verdict) {
	stuck, skipAfter := d.reached(v.Pod.DeletionTimestamp.Add(stuckAfter)), d.in.Spec.SkipWaitForDeleteTimeoutSeconds
	switch {
	case nodes.Unreachable(d.in.Node) || (stuck && !nodes.Ready(d.in.Node)):
		v.Outcome, v.Why = LeftBehind, "it cannot shut down on a node that is not Ready"
	case skipAfter != nil && d.reached(v.Pod.DeletionTimestamp.Add(time.Duration(*skipAfter)*time.Second)):
		v.Outcome, v.Why = LeftBehind, "it is past skipWaitForDeleteTimeoutSeconds"
	default:
		v.Outcome, v.Blocker = Leaving, terminating(v.Pod, stuck)
	}
}

// takeTurn decides for a pod whose wave has come, and that nothing but a PDB might block.
func (d *decider) takeTurn(v *Verdict) {
	if d.waitsForSurge(v) {
		return
	}
	// An eviction that will probably be refused again must not use up what the PDB allows for the other pods.
	refused := d.in.Refusal(v.Pod) != nil
	counts := v.Blocker == nil && v.PDB != nil && (!refused || v.PDB.Status.DisruptionsAllowed == 0)
	if counts && d.spent[v.PDB] >= v.PDB.Status.DisruptionsAllowed {
		v.Outcome, v.Blocker = Blocked, AllowsNoMore(v.PDB, v.Pod)
	}
	switch {
	case v.Blocker != nil && !d.staysClosed(v), d.startsSurge(v):
	case v.Blocker != nil:
		d.attempt(v)
	case counts:
		d.spent[v.PDB]++
	}
}

// reached reports whether a time has come. If not, the verdicts may change when it does.
func (d *decider) reached(t time.Time) bool {
	if d.now.Before(t) {
		d.lookAgain(t)
	}
	return !d.now.Before(t)
}

func (d *decider) lookAgain(t time.Time) {
	if !t.IsZero() && (d.Again.IsZero() || t.Before(d.Again)) {
		d.Again = t
	}
}

// stamp is the present as a status stores it.
func (d *decider) stamp() metav1.Time { return metav1.NewTime(d.now).Rfc3339Copy() }

// GracePeriod returns the grace period to ask for, or nil for the pod's own. It is never zero on a
// node that is not Ready, where that would be a force delete.
func GracePeriod(spec v1alpha1.NodeDrainSpec, node *corev1.Node, pod *corev1.Pod) *int64 {
	switch own := *ownGracePeriod(pod); {
	case own <= 0 && !nodes.Ready(node):
		return new(int64(1))
	case spec.MaxGracePeriodSeconds != nil && *spec.MaxGracePeriodSeconds < own:
		return spec.MaxGracePeriodSeconds
	}
	return nil
}

func ownGracePeriod(pod *corev1.Pod) *int64 {
	return cmp.Or(pod.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
}
