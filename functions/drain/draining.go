package drain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// peerWait bounds the wait for drains that start together to cordon their nodes.
	peerWait = 5 * time.Second
	// forceLimit is how long a forced drain waits, past its pods' grace periods, before it times out after all.
	forceLimit = 2 * time.Minute
	// maxClaims is more volumes than a node can attach.
	maxClaims = 512
)

// draining decides for a drain that has its slot.
func (d *decision) draining() function.Plan {
	marks, marksBlocker := d.cordon()
	pastDeadline := !d.now.Before(drains.Deadline(d.drain))
	switch {
	case marksBlocker != nil && pastDeadline:
		return d.timeOut("time ran out", []v1alpha1.Blocker{*marksBlocker})
	case len(marks) > 0 && pastDeadline && d.drain.Status.WaitingFor == v1alpha1.WaitingForNodeWrite:
		return d.timeOut("time ran out", d.status.Blockers)
	case marksBlocker != nil:
		plan := d.waitFor(v1alpha1.WaitingForMarksAnnotation, *marksBlocker)
		plan.LookAgain(drains.Deadline(d.drain))
		return plan
	case !d.node.Spec.Unschedulable:
		// Someone has uncordoned the node, so it may have more pods than were read. They are read again after the cordon.
		return function.Plan{Actions: marks}
	}
	d.pods.Forced = isForced(d.drain, d.now)
	evictions := eviction.Decide(d.pods, d.now)
	toEvict, blockers := d.countVerdicts(evictions)
	if d.objection != nil {
		d.status.Progress = nil
		plan := d.writer.Pause(d.status, d.objection.Blocker, d.objection.Again)
		plan.Actions = slices.Concat(marks, plan.Actions)
		return plan
	}

	var plan function.Plan
	d.status.Progress = evictions.Progress
	switch limit, peersUntil := d.limit(evictions), drains.StartedAt(d.drain).Add(min(peerWait, drains.Timeout(d.drain.Spec)/2)); {
	case evictions.Left == 0 && len(blockers) == 0:
		plan = d.emptied()
	case !d.now.Before(limit):
		left := text.Count(int(*d.status.PodsLeft), "pod")
		plan = d.timeOut("time ran out with "+left+" left", append(blockers, d.refusals(toEvict)...))
	case len(toEvict) == 0:
		plan = d.writer.Wait(d.status, eviction.Sort(blockers)...)
		plan.LookAgain(limit)
	case d.now.Before(peersUntil) && d.peersStarting:
		plan = function.Wait(peersUntil, "other drains are about to cordon their nodes, and no pod should move onto one of those")
	default:
		plan = d.evict(toEvict, blockers, evictions.Snapshot)
		plan.LookAgain(limit)
	}
	plan.LookAgain(evictions.Again)
	plan.LookAgain(evictions.NextAttempt)
	if len(d.pods.Replicas) > 0 {
		plan.LookAgain(d.now.Add(surge.Recheck))
	}
	plan.Actions = slices.Concat(marks, plan.Actions)
	return plan
}

func isForced(d *v1alpha1.NodeDrain, now time.Time) bool {
	return d.Spec.OnTimeout == v1alpha1.OnTimeoutForce && !now.Before(drains.Deadline(d))
}

// countVerdicts counts the verdicts into the status, and returns the pods to evict or surge now and what blocks the others.
func (d *decision) countVerdicts(evictions eviction.Decision) (toEvict []eviction.Verdict, blockers []v1alpha1.Blocker) {
	var behind []string
	for _, v := range evictions.Verdicts {
		d.remember(v)
		if v.Outcome == eviction.Evict || v.Outcome == eviction.Surge || v.Attempt {
			toEvict = append(toEvict, v)
		}
		if v.Outcome == eviction.LeftBehind {
			behind = append(behind, pods.Name(v.Pod))
		}
		if v.Blocker != nil {
			blockers = append(blockers, *v.Blocker)
		}
	}
	if evictions.Delay != nil {
		blockers = append(blockers, *evictions.Delay)
	}
	for _, volume := range d.attached {
		blockers = append(blockers, v1alpha1.Blocker{
			Reason: "VolumeAttached", Object: "PersistentVolume " + volume, Message: "volume " + volume + " is still attached to the node",
			Fix: "if this lasts, see its VolumeAttachment and its CSI driver",
		})
	}
	d.status.PodsLeft, d.status.PodsTotal = &evictions.Left, max(d.status.PodsTotal, evictions.Left)
	d.status.LeftBehind = text.Cap(behind, eviction.MaxListed)
	return toEvict, blockers
}

// remember keeps in the status what cannot be read once the pod has gone.
func (d *decision) remember(v eviction.Verdict) {
	add := func(list *[]string, item string, limit int) {
		if len(*list) < limit && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	if v.NotSurged != "" {
		add(&d.status.NotSurged, pods.Name(v.Pod)+": "+v.NotSurged, eviction.MaxListed)
	}
	for _, claim := range pods.Claims(v.Pod) {
		// A tenant can write a name that no claim could have.
		if v.Remains() && len(validation.IsDNS1123Subdomain(claim)) == 0 {
			add(&d.status.Claims, v.Pod.Namespace+"/"+claim, maxClaims)
		}
	}
}

// limit returns when the drain times out. A forced drain's limit is stored, because the pods that set it
// leave before their volumes do.
func (d *decision) limit(evictions eviction.Decision) time.Time {
	if !d.pods.Forced {
		d.status.ForcedAt, d.status.ForcedUntil = nil, nil
		return drains.Deadline(d.drain)
	}
	d.status.ForcedAt = cmp.Or(d.status.ForcedAt, new(metav1.NewTime(d.now).Rfc3339Copy()))
	extend := func(from *metav1.Time) {
		if until := new(metav1.NewTime(from.Add(forceLimit))); d.status.ForcedUntil == nil || d.status.ForcedUntil.Before(until) {
			d.status.ForcedUntil = until
		}
	}
	extend(d.status.ForcedAt)
	for _, v := range evictions.Verdicts {
		if v.Outcome == eviction.Leaving {
			extend(v.Pod.DeletionTimestamp)
		}
	}
	return d.status.ForcedUntil.Time
}

func (d *decision) emptied() function.Plan {
	if !d.hooks.Passed() {
		d.status.Progress = nil
		return d.awaitHooks()
	}
	if len(d.status.LeftBehind) > 0 {
		return d.drained("PodsLeftBehind", "no pod is left that can be moved; still on the node: "+text.List(d.status.LeftBehind))
	}
	return d.drained("Empty", "no pod is left that has to move")
}

// refusals returns each pod's last eviction error, for the status of a drain that has timed out.
func (d *decision) refusals(toEvict []eviction.Verdict) (blockers []v1alpha1.Blocker) {
	for _, v := range toEvict {
		if refusal := d.pods.Refusal(v.Pod); refusal != nil && !v.Attempt {
			blockers = append(blockers, eviction.Refused(v.Pod, *refusal))
		}
	}
	return blockers
}

func (d *decision) timeOut(message string, blockers []v1alpha1.Blocker) function.Plan {
	d.status.Phase, d.status.Blockers, d.status.Progress = v1alpha1.PhaseTimedOut, eviction.Sort(blockers), nil
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, "TimedOut", message, d.now)
	return function.Plan{Actions: d.writer.Set(d.status, message)}
}
