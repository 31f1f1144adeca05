// Package eviction decides what happens to each pod on a node that is being drained. The drain acts on its verdicts, and
// `nodekeeper plan` forecasts with them.
package eviction

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Outcome is what a drain does about a pod now.
type Outcome string

const (
	// Stays is for a pod that the drain does not have to move.
	Stays Outcome = "stays"
	// Evict is for a pod to evict now, or to delete if the drain is forced.
	Evict Outcome = "goes"
	// Waits is for a pod whose wave has not come.
	Waits Outcome = "waits"
	// Blocked is for a pod that something holds.
	Blocked Outcome = "blocked"
	// Leaving is for a pod that is shutting down.
	Leaving Outcome = "leaving"
	// LeftBehind is for a pod that the drain has stopped waiting for.
	LeftBehind Outcome = "left behind"
)

// Wave orders evictions: what other pods need in order to shut down goes after them.
type Wave int

// The waves, in order.
const (
	Workloads Wave = iota + 1
	System
	Nodekeeper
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
}

// Remains reports whether the drain still waits for the pod to go.
func (v Verdict) Remains() bool { return v.Outcome != Stays && v.Outcome != LeftBehind }

// Input is the state of one node.
type Input struct {
	Spec v1alpha1.NodeDrainSpec
	Node *corev1.Node
	Pods []*corev1.Pod
	PDBs []policyv1.PodDisruptionBudget
	// Snapshot records which pods were on the node at the last round of evictions. It is nil before the first.
	Snapshot *v1alpha1.Roll
	// OwnNamespace is nodekeeper's. It is empty on a remote cluster.
	OwnNamespace string
	// Forced is set once onTimeout: Force applies.
	Forced bool
	// Refused lists the pods whose last eviction was refused.
	Refused []v1alpha1.RefusedEviction
}

// Decision holds a verdict for each pod, in the order of their waves.
type Decision struct {
	Verdicts []Verdict
	// Snapshot must be stored before any pod is evicted.
	Snapshot *v1alpha1.Roll
	// Again is when the verdicts change with time alone.
	Again time.Time
}

// Decide gives each pod its verdict.
func Decide(in Input, now time.Time) Decision {
	d := Decision{Snapshot: in.snapshot()}
	for _, pod := range in.Pods {
		d.Verdicts = append(d.Verdicts, d.judge(in, pod, now))
	}
	slices.SortStableFunc(d.Verdicts, func(a, b Verdict) int { return cmp.Compare(a.Wave, b.Wave) })

	current, allowance := d.currentWave(in.Forced), allowances{}
	for i := range d.Verdicts {
		v := &d.Verdicts[i]
		switch _, refused := in.Refusal(v.Pod); {
		case v.Outcome != Evict:
		case v.Wave > current:
			v.Outcome = Waits
		case v.PDB != nil && v.PDB.Status.DisruptionsAllowed > 0 && refused:
			// It will probably be refused again, so it must not use up what the PDB allows for the other pods.
		case v.PDB != nil:
			if v.Blocker = allowance.spend(v.PDB, v.Pod); v.Blocker != nil {
				v.Outcome = Blocked
			}
		}
	}
	return d
}

// currentWave is the first that has a pod left. A forced drain does not wait for a wave to shut down.
func (d *Decision) currentWave(forced bool) Wave {
	for _, v := range d.Verdicts {
		if v.Outcome == Evict || (v.Remains() && !forced) {
			return v.Wave
		}
	}
	return Nodekeeper
}

func (d *Decision) judge(in Input, pod *corev1.Pod, now time.Time) Verdict {
	v := Verdict{Pod: pod, Outcome: Evict, Wave: in.wave(pod), Why: in.Stays(pod)}
	switch cameBack := !pods.InSnapshot(d.Snapshot, pod); {
	case v.Why != "":
		v.Outcome = Stays
	case pod.DeletionTimestamp != nil:
		d.judgeLeaving(&v, in.Node, now)
	case cameBack && in.Forced:
		v.Outcome, v.Why = LeftBehind, "it comes back each time"
	case cameBack:
		v.Blocker = returning(pod)
	case in.Forced:
	default:
		var until time.Time
		if v.Blocker, until = blockerInPod(in.Spec, pod, now); v.Blocker == nil {
			v.PDB, v.Blocker = pdbOf(pod, in.PDBs)
		}
		d.lookAgain(until)
	}
	if v.Outcome == Evict && v.Blocker != nil {
		v.Outcome = Blocked
	}
	return v
}

// judgeLeaving judges a pod that is terminating. Only a kubelet finishes a pod's deletion, so without one there is nothing to wait for.
func (d *Decision) judgeLeaving(v *Verdict, node *corev1.Node, now time.Time) {
	stuckAt := v.Pod.DeletionTimestamp.Add(stuckAfter)
	stuck := !now.Before(stuckAt)
	if nodes.Unreachable(node) || (stuck && !nodes.Ready(node)) {
		v.Outcome, v.Why = LeftBehind, "it cannot shut down on a node that is not Ready"
		return
	}
	v.Outcome, v.Blocker = Leaving, terminating(v.Pod, stuck)
	if !stuck {
		d.lookAgain(stuckAt)
	}
}

func (d *Decision) lookAgain(t time.Time) {
	if !t.IsZero() && (d.Again.IsZero() || t.Before(d.Again)) {
		d.Again = t
	}
}

// Stays says why the drain leaves the pod where it is, or is "" if it has to move it.
func (in Input) Stays(pod *corev1.Pod) string {
	switch {
	case !pods.Movable(pod):
		return pods.WhyStays(pod)
	case pod.Namespace == in.OwnNamespace && metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelOneShot):
		return "it reboots or updates the node"
	}
	return in.skips(pod)
}

func (in Input) skips(pod *corev1.Pod) string {
	switch {
	case pod.Labels[labelClusterAPI] == "skip":
		return "it is labelled " + labelClusterAPI + "=skip"
	case pods.Selects(in.Spec.SkipPods, pod), in.Spec.OnlyPods != nil && !pods.Selects(in.Spec.OnlyPods, pod):
		return "the request skips it"
	}
	return ""
}

// Moving returns the pods that the drain has to move.
func (in Input) Moving() []*corev1.Pod {
	return pods.Filter(in.Pods, func(p *corev1.Pod) bool { return in.Stays(p) == "" })
}

// Refusal returns why the pod's last eviction was refused, if it was.
func (in Input) Refusal(pod *corev1.Pod) (cause string, refused bool) {
	for _, r := range in.Refused {
		if r.Pod == pods.Name(pod) {
			return r.Cause, true
		}
	}
	return "", false
}

func (in Input) wave(pod *corev1.Pod) Wave {
	const systemCritical = 2_000_000_000
	switch {
	case pod.Namespace == in.OwnNamespace:
		return Nodekeeper
	case pod.Namespace == metav1.NamespaceSystem, pod.Spec.Priority != nil && *pod.Spec.Priority >= systemCritical:
		return System
	}
	return Workloads
}

// snapshot takes a new snapshot if a pod that arrived after the last one gets another round of evictions.
func (in Input) snapshot() *v1alpha1.Roll {
	moving := in.Moving()
	getsAnotherRound := func(p *corev1.Pod) bool {
		rounds := int32(maxRounds)
		if ToleratesCordon(p) {
			rounds = tolerantRounds
		}
		return p.DeletionTimestamp == nil && !pods.InSnapshot(in.Snapshot, p) && in.Snapshot.Round < rounds
	}
	if in.Snapshot == nil || slices.ContainsFunc(moving, getsAnotherRound) {
		return pods.TakeSnapshot(in.Snapshot, moving)
	}
	return in.Snapshot
}

// ToleratesCordon reports whether the scheduler may put the pod on a cordoned node.
func ToleratesCordon(pod *corev1.Pod) bool {
	return pods.Tolerates(pod, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
}

// GracePeriod returns the grace period to ask for, or nil for the pod's own. It is never zero on a
// node that is not Ready, where that would be a force delete.
func GracePeriod(spec v1alpha1.NodeDrainSpec, node *corev1.Node, pod *corev1.Pod) *int64 {
	own := *cmp.Or(pod.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	switch {
	case own <= 0 && !nodes.Ready(node):
		return new(int64(1))
	case spec.MaxGracePeriodSeconds != nil && *spec.MaxGracePeriodSeconds < own:
		return spec.MaxGracePeriodSeconds
	}
	return nil
}

// Validate rejects selectors that the CRD's schema lets through. Taken as matching nothing, they would evict the wrong pods.
func Validate(spec v1alpha1.NodeDrainSpec) error {
	if _, err := metav1.LabelSelectorAsSelector(spec.SkipPods); err != nil {
		return fmt.Errorf("spec.skipPods: %w", err)
	}
	if skip := spec.SkipPods; skip != nil && len(skip.MatchLabels)+len(skip.MatchExpressions) == 0 {
		return errors.New("spec.skipPods is empty, which would skip every pod: leave it out")
	}
	if _, err := metav1.LabelSelectorAsSelector(spec.OnlyPods); err != nil {
		return fmt.Errorf("spec.onlyPods: %w", err)
	}
	return nil
}
