package drain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// peerWait bounds the wait for drains that start together to cordon their nodes.
	peerWait = 5 * time.Second
	// forceLimit is how long a forced drain waits, past its pods' grace periods, before it times out after all.
	forceLimit = 2 * time.Minute
)

// draining decides for a drain that has its slot.
func (p *decision) draining() function.Plan {
	marks, marksBlocker := p.cordon()
	pastDeadline := !p.now.Before(drains.Deadline(p.drain))
	switch {
	case marksBlocker != nil && pastDeadline:
		return p.timeOut("time ran out", []v1alpha1.Blocker{*marksBlocker})
	case len(marks) > 0 && pastDeadline && p.drain.Status.WaitingFor == v1alpha1.WaitingForNodeWrite:
		return p.timeOut("time ran out", p.status.Blockers)
	case marksBlocker != nil:
		plan := p.waitFor(v1alpha1.WaitingForMarksAnnotation, *marksBlocker)
		plan.LookAgain(drains.Deadline(p.drain))
		return plan
	case !p.node.Spec.Unschedulable:
		// Someone has uncordoned the node, so it may have more pods than were read. They are read again after the cordon.
		return function.Plan{Actions: marks}
	}
	p.pods.Forced = pastDeadline && p.drain.Spec.OnTimeout == v1alpha1.OnTimeoutForce
	evictions := eviction.Decide(p.pods, p.now)
	toEvict, blockers := p.countVerdicts(evictions)
	if p.hold != nil {
		plan := p.writer.Hold(p.status, p.hold.Blocker, p.now)
		plan.Actions = slices.Concat(marks, plan.Actions)
		return plan
	}

	var plan function.Plan
	switch limit, peersUntil := p.limit(evictions), drains.StartedAt(p.drain).Add(min(peerWait, drains.Timeout(p.drain.Spec)/2)); {
	case *p.status.PodsLeft == 0 && len(p.attached) == 0:
		plan = p.emptied()
	case !p.now.Before(limit):
		left := text.Count(int(*p.status.PodsLeft), "pod")
		plan = p.timeOut("time ran out with "+left+" left", append(blockers, p.refusals(toEvict)...))
	case len(toEvict) == 0:
		plan = p.writer.Wait(p.status, eviction.Sort(blockers)...)
		plan.LookAgain(limit)
	case p.now.Before(peersUntil) && slices.ContainsFunc(p.peers, isAboutToCordon):
		plan = function.Wait(peersUntil, "other drains are about to cordon their nodes, and no pod should move onto one of those")
	default:
		plan = p.evict(toEvict, blockers, evictions.Snapshot)
		plan.LookAgain(limit)
	}
	plan.LookAgain(evictions.Again)
	plan.Actions = slices.Concat(marks, plan.Actions)
	return plan
}

// countVerdicts counts the verdicts into the status, and returns the pods to evict now and what holds the others.
func (p *decision) countVerdicts(evictions eviction.Decision) (toEvict []eviction.Verdict, blockers []v1alpha1.Blocker) {
	var left int32
	var behind []string
	for _, v := range evictions.Verdicts {
		if v.Remains() {
			left++
		}
		switch {
		case v.Outcome == eviction.Evict:
			toEvict = append(toEvict, v)
		case v.Outcome == eviction.LeftBehind:
			behind = append(behind, pods.Name(v.Pod))
		case v.Blocker != nil:
			blockers = append(blockers, *v.Blocker)
		}
	}
	for _, volume := range p.attached {
		blockers = append(blockers, v1alpha1.Blocker{
			Reason: "VolumeAttached", Object: "PersistentVolume " + volume, Message: "volume " + volume + " is still attached to the node",
			Fix: "if this lasts, see its VolumeAttachment and its CSI driver",
		})
	}
	p.status.PodsLeft, p.status.PodsTotal = &left, max(p.status.PodsTotal, left)
	p.status.LeftBehind = text.Cap(behind, eviction.MaxListed)
	return toEvict, blockers
}

func isAboutToCordon(d *v1alpha1.NodeDrain) bool {
	waitingFor := d.Status.WaitingFor
	return drains.StateOf(d) == drains.Queued && (waitingFor == "" || (d.Spec.Urgent && waitingFor == v1alpha1.WaitingForSlot))
}

// limit returns when the drain times out. A forced drain's limit is stored, because the pods that set it
// leave before their volumes do.
func (p *decision) limit(evictions eviction.Decision) time.Time {
	if !p.pods.Forced {
		p.status.ForcedAt, p.status.ForcedUntil = nil, nil
		return drains.Deadline(p.drain)
	}
	p.status.ForcedAt = cmp.Or(p.status.ForcedAt, new(metav1.NewTime(p.now).Rfc3339Copy()))
	extend := func(from *metav1.Time) {
		if until := new(metav1.NewTime(from.Add(forceLimit))); p.status.ForcedUntil == nil || p.status.ForcedUntil.Before(until) {
			p.status.ForcedUntil = until
		}
	}
	extend(p.status.ForcedAt)
	for _, v := range evictions.Verdicts {
		if v.Outcome == eviction.Leaving {
			extend(v.Pod.DeletionTimestamp)
		}
	}
	return p.status.ForcedUntil.Time
}

func (p *decision) emptied() function.Plan {
	if len(p.status.LeftBehind) > 0 {
		return p.drained("PodsLeftBehind", "no pod is left that can be moved; still on the node: "+text.List(p.status.LeftBehind))
	}
	return p.drained("Empty", "no pod is left that has to move")
}

// refusals returns each pod's last eviction error, for the status of a drain that has timed out.
func (p *decision) refusals(toEvict []eviction.Verdict) (blockers []v1alpha1.Blocker) {
	for _, v := range toEvict {
		if cause, refused := p.pods.Refusal(v.Pod); refused {
			blockers = append(blockers, eviction.Refused(v.Pod, cause))
		}
	}
	return blockers
}

func (p *decision) timeOut(message string, blockers []v1alpha1.Blocker) function.Plan {
	p.status.Phase, p.status.Blockers = v1alpha1.PhaseTimedOut, eviction.Sort(blockers)
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, false, "TimedOut", message, p.now)
	return function.Plan{Actions: p.writer.Set(p.status, message)}
}
