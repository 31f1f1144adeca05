package drains

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Timeout returns how long a request's evictions may take.
func Timeout(spec v1alpha1.NodeDrainSpec) time.Duration {
	return cmp.Or(spec.Timeout, &metav1.Duration{Duration: time.Hour}).Duration
}

// StartedAt returns when the drain's time began to run.
func StartedAt(d *v1alpha1.NodeDrain) time.Time {
	return cmp.Or(d.Status.StartedAt, &d.CreationTimestamp).Time
}

// Deadline returns when a drain that has started times out.
// A delay does not move the deadline of an urgent drain, whose machine may be about to go.
func Deadline(d *v1alpha1.NodeDrain) time.Time {
	deadline := StartedAt(d).Add(Timeout(d.Spec) + cmp.Or(d.Status.HeldFor, &metav1.Duration{}).Duration)
	if d.Spec.Urgent {
		return deadline
	}
	return deadline.Add(Delay(d.Spec))
}

// Delay returns how long after status.startedAt the first eviction is asked for. That time is rounded down, so this is a second longer.
func Delay(spec v1alpha1.NodeDrainSpec) time.Duration {
	if spec.Delay == nil || spec.Delay.Duration <= 0 {
		return 0
	}
	return spec.Delay.Duration + time.Second
}

// Resumed returns a copy of the drain whose deadlines are later by the time for which the safety check has held it.
// [Writer.Hold] takes that back if it is still held.
func Resumed(d *v1alpha1.NodeDrain, now time.Time) *v1alpha1.NodeDrain {
	d = d.DeepCopy()
	s := &d.Status
	if s.HeldSince == nil {
		return d
	}
	held := max(now.Sub(s.HeldSince.Time), 0).Truncate(time.Second)
	s.HeldSince, s.HeldFor = nil, &metav1.Duration{Duration: held + cmp.Or(s.HeldFor, &metav1.Duration{}).Duration}
	if s.ForcedUntil != nil {
		s.ForcedUntil.Time = s.ForcedUntil.Add(held)
	}
	if s.Finish != nil {
		s.Finish.Deadline.Time = s.Finish.Deadline.Add(held)
	}
	return d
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
