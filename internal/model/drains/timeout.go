package drains

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Timeout returns how long a request's evictions may take.
func Timeout(spec v1alpha1.NodeDrainSpec) time.Duration {
	return cmp.Or(spec.Timeout, &metav1.Duration{Duration: time.Hour}).Duration
}

// StartedAt returns when the drain's time began to run.
func StartedAt(d *v1alpha1.NodeDrain) time.Time {
	return cmp.Or(d.Status.StartedAt, &d.CreationTimestamp).Time
}

// leastTime lets a drain that starts late still evict once.
const leastTime = 10 * time.Second

// Deadline returns when a drain that has started times out. One that starts too late for its spec.deadline has its
// timeout, since the machine is still there. A delay does not move the deadline of an urgent drain, whose machine may be about to go.
func Deadline(d *v1alpha1.NodeDrain) time.Time {
	if d.Spec.Deadline != nil && d.Spec.Deadline.After(StartedAt(d).Add(leastTime)) {
		return d.Spec.Deadline.Time
	}
	deadline := StartedAt(d).Add(Timeout(d.Spec) + heldFor(&d.Status))
	if Urgent(d) {
		return deadline
	}
	return deadline.Add(Delay(d.Spec))
}

// Urgent reports whether the drain was asked to be urgent, or has become so as its deadline has come near.
func Urgent(d *v1alpha1.NodeDrain) bool { return d.Spec.Urgent || d.Status.Urgent }

// UrgentAt returns when a request with a deadline becomes urgent, or zero for any other.
func UrgentAt(spec v1alpha1.NodeDrainSpec) time.Time {
	if spec.Deadline == nil {
		return time.Time{}
	}
	return spec.Deadline.Add(-Timeout(spec))
}

// ByTurn orders the queue: urgent drains first, then those with the earliest deadline, and then the oldest.
func ByTurn(a, b *v1alpha1.NodeDrain) int {
	return cmp.Or(
		fact.FalseFirst(!Urgent(a), !Urgent(b)), fact.FalseFirst(a.Spec.Deadline == nil, b.Spec.Deadline == nil),
		ptr.Deref(a.Spec.Deadline, metav1.Time{}).Compare(ptr.Deref(b.Spec.Deadline, metav1.Time{}).Time), ByAge(a, b),
	)
}

// Prolong gives a drain its whole timeout again once half of that has passed, and returns when to do so next.
func Prolong(d *v1alpha1.NodeDrain, now time.Time) time.Time {
	half := Timeout(d.Spec) / 2
	if left := Deadline(d).Sub(now); left <= half {
		d.Status.HeldFor = &metav1.Duration{Duration: (heldFor(&d.Status) + Timeout(d.Spec) - left + time.Second).Truncate(time.Second)}
	}
	return Deadline(d).Add(-half)
}

// Delay returns how long after status.startedAt the first eviction is asked for. That time is rounded down, so this is a second longer.
func Delay(spec v1alpha1.NodeDrainSpec) time.Duration {
	if spec.Delay == nil || spec.Delay.Duration <= 0 {
		return 0
	}
	return spec.Delay.Duration + time.Second
}

// ReadInterruptions returns those that [Resumed] must allow for. None counts for an urgent drain.
func ReadInterruptions(ctx context.Context, r client.Reader, settings function.Settings, d *v1alpha1.NodeDrain) (nodes.Interruptions, error) {
	if Urgent(d) {
		return nodes.Interruptions{}, nil
	}
	return nodes.RecentInterruptions(ctx, r, settings)
}

// Resumed returns a copy of the drain whose deadlines are later by the time for which the safety check has blocked it, and
// for which nodekeeper was down. After a storm its timeout starts again. [Writer.Pause] takes all that back if it is still blocked.
func Resumed(d *v1alpha1.NodeDrain, interruptions nodes.Interruptions, now time.Time) *v1alpha1.NodeDrain {
	d = d.DeepCopy()
	s := &d.Status
	heldSince := now
	if s.HeldSince != nil {
		heldSince, s.HeldSince = s.HeldSince.Time, nil
	}
	if s.StartedAt == nil {
		return d
	}
	putOff(s, now.Sub(heldSince))
	// The machine of an urgent drain is going anyway.
	if Urgent(d) || Finished(d) {
		return d
	}
	counted := slices.MaxFunc([]time.Time{s.StartedAt.Time, cmp.Or(s.InterruptedUntil, s.StartedAt).Time}, time.Time.Compare)
	for _, i := range interruptions.Entries {
		if !i.Until.After(counted) {
			continue
		}
		s.InterruptedUntil = i.Until.DeepCopy()
		if i.Cause == nodes.CauseStorm {
			s.HeldFor = &metav1.Duration{Duration: max(heldFor(s), i.Until.Sub(s.StartedAt.Time))}
			// The node could not report on its action meanwhile.
			if reported := i.Until.Add(nodes.RideOut); s.Finish != nil && s.Finish.Deadline.Time.Before(reported) {
				s.Finish.Deadline.Time = reported
			}
			continue
		}
		// The time since heldSince has been allowed for already.
		from := slices.MaxFunc([]time.Time{i.From.Time, counted}, time.Time.Compare)
		putOff(s, min(i.Until.Sub(from), heldSince.Sub(from)))
	}
	return d
}

func heldFor(s *v1alpha1.NodeDrainStatus) time.Duration {
	return cmp.Or(s.HeldFor, &metav1.Duration{}).Duration
}

// putOff makes each of a drain's timers end later.
func putOff(s *v1alpha1.NodeDrainStatus, by time.Duration) {
	by = by.Truncate(time.Second)
	if by <= 0 {
		return
	}
	s.HeldFor = &metav1.Duration{Duration: heldFor(s) + by}
	if s.ForcedUntil != nil {
		s.ForcedUntil.Time = s.ForcedUntil.Add(by)
	}
	if s.Finish != nil {
		s.Finish.Deadline.Time = s.Finish.Deadline.Add(by)
	}
	if s.Progress != nil {
		s.Progress.ChangedAt.Time = s.Progress.ChangedAt.Add(by)
	}
}

// Extended reports whether a person has given a drain that timed out more time, or told it to force or to try again.
func Extended(d *v1alpha1.NodeDrain, now time.Time) bool {
	toForce := d.Spec.OnTimeout == v1alpha1.OnTimeoutForce && d.Status.ForcedAt == nil
	return StateOf(d) == TimedOut && (toForce || Retried(d) || now.Before(Deadline(d)))
}

// Retried reports whether a person has asked for the drain's time to start again.
func Retried(d *v1alpha1.NodeDrain) bool {
	return d.Annotations[v1alpha1.AnnotationRetry] == text.Time(StartedAt(d))
}
