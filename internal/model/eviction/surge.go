package eviction

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// endpointsWait lets kube-proxy and ingress controllers learn of a replacement before the old pod goes.
const endpointsWait = 3 * time.Second

// Surges reports whether the pod may have to wait for a replacement: this drain surges, or another has surged it.
func (in Input) Surges(pod *corev1.Pod) bool {
	_, by := surge.StartedBy(pod)
	return in.Surge != function.SurgeOff || (pods.Surged(pod) && by != in.Name)
}

// ReadReplicas adds what a drain that surges needs to know. The PDBs must have been read. A Deployment that has
// not been read is taken to have no replica elsewhere, so a decision shows which ones matter. Most do not.
func (in *Input) ReadReplicas(ctx context.Context, r client.Reader, now time.Time) error {
	in.Replicas = map[string]surge.Replicas{}
	for {
		var unknown []*corev1.Pod
		for _, v := range Decide(*in, now).Verdicts {
			_, known := in.Replicas[surge.Key(v.Pod)]
			surged := pods.Surged(v.Pod) && v.Remains() && v.Outcome != Leaving
			if !known && surge.Key(v.Pod) != "" && (surged || v.Outcome == Surge || v.NotSurged != "") {
				unknown = append(unknown, v.Pod)
			}
		}
		if len(unknown) == 0 {
			return nil
		}
		found, err := surge.Read(ctx, r, unknown, func(pod *corev1.Pod) bool {
			b, _ := pdbOf(pod, in.PDBs)
			return in.Surge == function.SurgeOn && needsAll(b)
		})
		if err != nil {
			return err
		}
		maps.Copy(in.Replicas, found)
	}
}

// AwaitsReplacement reports whether the pod is blocked until its Deployment has another Ready pod.
func (v Verdict) AwaitsReplacement() bool {
	return v.Blocker != nil && slices.Contains([]string{ReasonRollout, ReasonReplacementNotReady, ReasonReplacementReady}, v.Blocker.Reason)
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
	if pods.Surged(v.Pod) {
		return d.in.Surges(v.Pod) && needsAll(v.PDB)
	}
	return d.in.Surge == function.SurgeOn && needsAll(v.PDB) && d.whyNotSurged(v) == ""
}

// whyNotSurged gives a reason that cannot pass. Only a drain that was told to surge waits for its rights.
func (d *decider) whyNotSurged(v *Verdict) string {
	workload, refusal := d.in.Replicas[surge.Key(v.Pod)], d.in.Refusal(v.Pod)
	why := cmp.Or(RulesOutSurge(v.Pod, v.PDB), workload.Declined)
	switch {
	case why != "" || d.in.Surge == function.SurgeOn:
		return why
	case workload.Unreadable:
		return NoRights
	case refusal != nil && refusal.SurgeDenied:
		return "the API server refuses it: " + refusal.Cause
	}
	return ""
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

// outOfTime reports whether the drain can wait no longer for a pod's replacement. An urgent one's machine is
// about to go, and a surge that nobody has asked for should not make a drain time out.
func (d *decider) outOfTime(pod *corev1.Pod) bool {
	last := d.lastMoment(pod)
	// Few pods use all of a long grace period, so unless it would be cut short, a replacement gets half of the time.
	if !d.in.Spec.Urgent && d.in.Spec.OnTimeout != v1alpha1.OnTimeoutForce {
		last = later(last, d.in.Deadline.Add(-drains.Timeout(d.in.Spec)/2))
	}
	return (d.in.Spec.Urgent || d.in.Surge == function.SurgeAuto) && d.reached(last)
}

// givesWayAt returns when a pod that has waited since then for a replacement goes without one, and how long a wait that is.
// The time is zero if it never does.
func (d *decider) givesWayAt(w surge.Workload, since time.Time) (time.Time, time.Duration) {
	patience := min(w.ProgressDeadline, drains.Timeout(d.in.Spec)/2)
	if patience <= 0 || (d.in.Surge != function.SurgeAuto && !w.MayBeUnavailable) {
		return time.Time{}, 0
	}
	return later(since, d.in.CalmSince).Add(patience), patience
}

// startsSurge surges a pod that is about to be evicted, if that would leave no Ready replica or can never be allowed.
// It also reports true of one that must wait to be surged.
func (d *decider) startsSurge(v *Verdict) bool {
	stuck := v.Blocker != nil && v.Blocker.Reason != ReasonOverlap && needsAll(v.PDB) && d.in.Surge == function.SurgeOn
	if d.in.Surge == function.SurgeOff || d.in.Forced || pods.Surged(v.Pod) || (v.Blocker != nil && !stuck) {
		return false
	}
	key, last := surge.Key(v.Pod), false
	workload := d.in.Replicas[key]
	if key != "" && pods.Serving(v.Pod) {
		d.ready[key]--
		last = d.ready[key] == 0 && !workload.Serving
	}
	if !stuck && !last {
		return false
	}
	v.NotSurged = d.whyNotSurged(v)
	if v.NotSurged == "" && !stuck && d.outOfTime(v.Pod) {
		v.NotSurged = "its grace period takes all the time that the drain has left"
	}
	switch {
	case v.NotSurged != "":
		return false
	case workload.Unreadable:
		v.Outcome, v.Blocker = Blocked, cannotSurge(v.Pod, NoRights)
	case workload.Waiting != "":
		at, patience := d.givesWayAt(workload.Workload, d.Progress.ChangedAt.Time)
		if !at.IsZero() && d.reached(at) && !stuck {
			v.NotSurged = workload.Waiting + ", and it has waited for " + text.Duration(patience)
			return false
		}
		v.Outcome, v.Blocker = Blocked, blocker(ReasonRollout, v.Pod, "keeps serving, and cannot be surged yet, because "+workload.Waiting, "finish or undo the rollout; "+acceptOutage)
	default:
		v.Outcome, v.Blocker, d.surging[key] = Surge, nil, true
	}
	return true
}

// NoRights is why a pod is not surged by an account whose roles are not those that ship.
const NoRights = "nodekeeper lacks the rights"

const acceptOutage = "or accept the outage, with --surge=false or spec.surge: false"

func cannotSurge(pod *corev1.Pod, cause string) *v1alpha1.Blocker {
	return blocker(ReasonCannotSurge, pod, "keeps serving, because it cannot be surged: "+cause,
		"let nodekeeper patch pods, and read ReplicaSets, Deployments and Services, as installing it again would; "+acceptOutage)
}

// waitsForSurge blocks a surged pod until its replacement serves. It also blocks the other replicas
// under a PDB, which would use up the eviction that the replacement allows.
func (d *decider) waitsForSurge(v *Verdict) bool {
	key := surge.Key(v.Pod)
	rs := d.in.Replicas[key]
	switch {
	case !d.surging[key] || key == "" || d.in.Forced || rs.Gone:
		return false
	case d.outOfTime(v.Pod):
		if pods.Surged(v.Pod) && !rs.Serving {
			v.NotSurged = "its replacement was not Ready while the drain had time for its grace period"
		}
		return false
	case !pods.Surged(v.Pod):
		if v.PDB != nil {
			v.Outcome, v.Blocker = Waits, nil
		}
		return v.PDB != nil
	case v.Blocker != nil && v.Blocker.Reason == ReasonOverlap:
		return false
	case v.Blocker != nil, v.PDB != nil && v.PDB.Status.DisruptionsAllowed == 0:
		v.Outcome, v.Blocker = Blocked, replacementNotReady(v, rs)
		return true
	case !rs.Serving:
		// A replacement may be waiting for the old pod to go, as for its leader lock.
		at, patience := d.givesWayAt(rs.Workload, later(surge.StartedAt(v.Pod), d.in.StartedAt))
		if !at.IsZero() && d.reached(at) {
			v.NotSurged = "its replacement was not Ready within " + text.Duration(patience)
			return false
		}
		v.Outcome, v.Blocker = Blocked, replacementNotReady(v, rs)
		if !at.IsZero() {
			v.Blocker.Message += "; it is evicted without one by " + text.Time(at)
		}
		if !at.IsZero() && !rs.MayBeUnavailable {
			v.Blocker.Fix = "let the replacement start; or keep the pod serving until it has, with --surge or spec.surge: true"
		}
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

func replacementNotReady(v *Verdict, rs surge.Replicas) *v1alpha1.Blocker {
	cause := "none is Ready on another node"
	switch {
	case rs.CannotCreate != "":
		cause = "it cannot be created: " + rs.CannotCreate
	case rs.Starting != "":
		cause = rs.Starting
	case rs.Serving:
		cause = "PDB " + v.PDB.Name + " allows no eviction yet"
	}
	return blocker(ReasonReplacementNotReady, v.Pod, "keeps serving until its replacement is Ready: "+cause, "let the replacement start; "+acceptOutage)
}
