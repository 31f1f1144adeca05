package drains

import (
	"cmp"
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Writer makes one step's status writes. Each uses the resourceVersion that the one before it got.
type Writer struct {
	// Drain is the step's own copy, kept up to date by its writes.
	Drain   *v1alpha1.NodeDrain
	planned v1alpha1.NodeDrainStatus
	now     time.Time
}

// NewWriter returns a writer for the drain as it was read.
func NewWriter(d *v1alpha1.NodeDrain, now time.Time) *Writer {
	return &Writer{Drain: d.DeepCopy(), planned: d.Status, now: now}
}

// Set returns the action that writes status, or none if an earlier one will have left it so.
func (w *Writer) Set(status *v1alpha1.NodeDrainStatus, evidence string) []function.Action {
	if equality.Semantic.DeepEqual(&w.planned, status) {
		return nil
	}
	next := *status.DeepCopy()
	action := function.NewAction("report on", w.Drain, evidence, func(ctx context.Context, c client.Client) error {
		return w.Write(ctx, c, &next)
	})
	action.Basis += w.Drain.ResourceVersion
	newPhase := next.Phase != w.planned.Phase && next.Phase != v1alpha1.PhaseQueued
	callsHooks := next.WaitingFor == v1alpha1.WaitingForHook && w.planned.WaitingFor != next.WaitingFor
	action.Quiet = !newPhase && !callsHooks && sameTimers(w.planned, next)
	if newPhase {
		action.Verb = "set " + string(next.Phase) + " on"
	}
	if newPhase && (next.Phase == v1alpha1.PhaseTimedOut || next.Phase == v1alpha1.PhaseFailed) {
		action.Warning = string(next.Phase)
	}
	w.planned = next
	return []function.Action{action}
}

// sameTimers compares what a drain must store at once. Otherwise it could force, time out, evict a surged pod or start its next wave too soon.
func sameTimers(a, b v1alpha1.NodeDrainStatus) bool {
	none := &v1alpha1.Progress{}
	x, y := cmp.Or(a.Progress, none), cmp.Or(b.Progress, none)
	return a.Urgent == b.Urgent && a.HeldSince.Equal(b.HeldSince) && a.ForcedAt.Equal(b.ForcedAt) && a.ForcedUntil.Equal(b.ForcedUntil) &&
		x.StalledWave == y.StalledWave && equality.Semantic.DeepEqual(x.Replacements, y.Replacements)
}

// Write writes status now, unless the drain already has it.
func (w *Writer) Write(ctx context.Context, c client.Client, status *v1alpha1.NodeDrainStatus) error {
	if equality.Semantic.DeepEqual(&w.Drain.Status, status) {
		return function.DeclinedError("")
	}
	was := Entry(w.Drain, w.now)
	status.DeepCopyInto(&w.Drain.Status)
	if err := c.Status().Update(ctx, w.Drain); err != nil {
		return err
	}
	// The drain may be deleted at any moment from now on. If it is not, the function history makes up for a write that fails.
	if entry := Entry(w.Drain, w.now); entry != nil && (was == nil || was.Spec.Outcome != entry.Spec.Outcome) {
		_ = history.Write(ctx, c, entry)
	}
	// The function drain makes up for this one. A drain that is about to start gets its checkpoint when it has.
	if starting := status.Phase == v1alpha1.PhaseQueued && len(status.Blockers) == 0; !starting {
		for _, checkpoint := range Checkpoint(w.Drain) {
			_ = checkpoint.Do(ctx, c)
		}
	}
	return nil
}

// Wait returns the plan of a drain that can only say what is in its way.
func (w *Writer) Wait(status *v1alpha1.NodeDrainStatus, blockers ...v1alpha1.Blocker) function.Plan {
	status.Blockers = blockers
	reasons := Reasons(blockers)
	return function.Plan{Waiting: reasons, Actions: w.Set(status, strings.Join(reasons[:min(1, len(reasons))], ""))}
}

// Pause is Wait for a drain that the safety check blocks. It stops the drain's deadlines. Again is when time alone ends the wait.
func (w *Writer) Pause(status *v1alpha1.NodeDrainStatus, blocker v1alpha1.Blocker, again time.Time) function.Plan {
	stored := w.Drain.Status.DeepCopy()
	status.HeldSince, status.HeldFor = cmp.Or(stored.HeldSince, new(metav1.NewTime(w.now).Rfc3339Copy())), stored.HeldFor
	status.ForcedUntil, status.InterruptedUntil = stored.ForcedUntil, stored.InterruptedUntil
	if status.Finish != nil {
		status.Finish.Deadline = stored.Finish.Deadline
	}
	plan := w.Wait(status, blocker)
	plan.Again = again
	return plan
}
