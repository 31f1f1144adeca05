package eviction

import (
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Some operators keep a PDB closed, and move the pod themselves when their webhook sees an attempt to evict it.
// So an eviction is sent even where it is expected to fail.

const (
	// attemptAfter is how long a PDB must have been closed, and the first gap between attempts.
	attemptAfter = 5 * time.Second
	longestGap   = time.Minute
)

func (v Verdict) blockedByPDB() bool {
	return v.Blocker != nil && slices.Contains([]string{ReasonOverlap, ReasonNeverAllows, ReasonBudget, ReasonStale}, v.Blocker.Reason)
}

// staysClosed reports whether the PDB that blocks a pod can never open, or has been closed for long enough.
func (d *decider) staysClosed(v *Verdict) bool {
	switch {
	case v.Blocker.Reason == ReasonOverlap, v.Blocker.Reason == ReasonNeverAllows:
		return true
	case d.spent[v.PDB] > 0:
		return false
	}
	since := d.in.StartedAt
	if c := meta.FindStatusCondition(v.PDB.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Status == metav1.ConditionFalse {
		since = c.LastTransitionTime.Time
	}
	return d.reached(since.Add(attemptAfter))
}

// attempt waits between attempts for as long as the drain had been without progress at the last one, which doubles the gap each time.
func (d *decider) attempt(v *Verdict) {
	if last := d.in.Progress; last != nil && last.AttemptedAt != nil {
		gap := min(max(last.AttemptedAt.Sub(d.Progress.ChangedAt.Time), attemptAfter), longestGap)
		if next := last.AttemptedAt.Add(gap); d.now.Before(next) {
			d.NextAttempt = next
			return
		}
	}
	v.Attempt, d.Progress.AttemptedAt = true, new(d.stamp())
}
