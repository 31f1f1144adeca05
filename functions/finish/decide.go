package finish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// decision has the state that was read, and the status that will be written.
type decision struct {
	finisher
	state
	now    time.Time
	status *v1alpha1.NodeDrainStatus
	writer *drains.Writer
}

func (f finisher) decide(s state, now time.Time) function.Plan {
	if s.drain == nil {
		return function.Idle("this instance has no such NodeDrain")
	}
	if err := kube.DecodeError(s.drain); err != nil && (s.drain.DeletionTimestamp == nil || hasAction(s.drain)) {
		return function.Wait(time.Time{}, "%v: fix the NodeDrain", err)
	}
	if kube.JustRestored(s.drain) && s.drain.DeletionTimestamp == nil {
		return function.Wait(time.Time{}, "the NodeDrain has come from a backup, and the function drain has yet to restore its status")
	}
	d := &decision{finisher: f, state: s, now: now, status: &drains.Resumed(s.drain, s.interruptions, now).Status, writer: drains.NewWriter(s.drain, now)}
	d.status.WaitingFor = ""
	var plan function.Plan
	switch {
	case !hasAction(s.drain):
		plan = d.cleanUp()
	case s.node == nil:
		plan = d.nodeGone()
	case s.drain.Status.Finish == nil:
		plan = d.begin()
	default:
		plan = d.follow()
	}
	plan.Object, plan.About = s.drain, drains.About(s.drain)
	return plan
}

func (d *decision) complete(reason, proof string) function.Plan {
	drains.Complete(d.status, reason, proof, d.now)
	return function.Plan{Actions: d.writer.Set(d.status, proof)}
}

func (d *decision) fail(reason, cause string) function.Plan {
	drains.Fail(d.status, reason, cause, d.now)
	return function.Plan{Actions: d.writer.Set(d.status, cause)}
}

func (d *decision) waitForMarks(damage error) function.Plan {
	return d.writer.Wait(d.status, drains.MarksDamaged(d.node, damage))
}

func (d *decision) wait(reason, message, fix string) function.Plan {
	return d.writer.Wait(d.status, v1alpha1.Blocker{Reason: reason, Object: text.Object(d.node), Message: message, Fix: fix})
}

func (d *decision) nodeGone() function.Plan {
	then, finish := d.drain.Spec.Then, d.status.Finish
	switch asked := d.action().Destroys() && finish != nil && finish.AttemptedAt != nil; {
	case asked && !finish.Accepted && finish.LastError != "":
		return d.fail("NodeGone", "the Node was deleted, but its machine may still exist, because the provider failed: "+finish.LastError)
	case asked, d.action().Removes() && !d.action().OnMachine:
		plan := d.complete("NodeGone", "the Node is gone")
		if finish != nil {
			plan.Actions = append(d.members.Forget(d.drain.Spec.NodeName, "NodeDrain "+d.drain.Name+" has removed it"), plan.Actions...)
		}
		return plan
	}
	return d.fail("NodeGone", fmt.Sprintf("the Node was deleted before the %s was done; nothing more was done to its machine", then))
}

// begin adds the finalizer, marks the node so that other tools leave it alone, and only then sets the phase to Finishing.
func (d *decision) begin() function.Plan {
	feasibility := d.prerequisites.Feasibility(d.drain, d.node)
	switch {
	case feasibility.Settle(d.status, d.now):
		return function.Plan{Actions: d.writer.Set(d.status, feasibility.Done+feasibility.Refused)}
	case feasibility.Unknown != "":
		return d.writer.Wait(d.status, feasibility.Blocker(d.node))
	case !d.node.Spec.Unschedulable:
		return d.uncordoned()
	case d.objection != nil:
		return d.blocked()
	}
	deadline := metav1.NewTime(d.now.Add(d.FinishTimeout)).Rfc3339Copy()
	marks := []nodes.Mark{nodes.NoRemediation}
	if d.action().Restarts() {
		marks = append(marks, nodes.NoScaleDown)
	}
	marked, err := nodes.AddMarks(d.node, drains.MarkOwner(d.drain), deadline.Time, marks...)
	if err != nil {
		return d.waitForMarks(err)
	}
	controllerutil.AddFinalizer(d.writer.Drain, v1alpha1.FinalizerFinishing)
	d.status.Phase, d.status.Blockers = v1alpha1.PhaseFinishing, nil
	d.status.Finish = &v1alpha1.Finish{Deadline: deadline, BootID: d.node.Status.NodeInfo.BootID}
	d.takeWay(feasibility.Way)
	d.noteReports()
	if d.action().Destroys() {
		d.status.Finish.MachineID = d.machineID()
	}
	if d.prerequisites.Group != nil {
		d.status.Finish.RebootRequest = new(groups.ConditionRequest(d.prerequisites.Group, d.node))
		if d.action().Reboots {
			groups.NoteReboot(d.prerequisites.Group, marked)
		}
	}
	return function.Plan{Actions: slices.Concat(
		function.Patch("add a finalizer to", d.drain, d.writer.Drain, "its node must stay out while the action is in flight"),
		function.Patch("mark", d.node, marked, "other tools must leave it alone"),
		d.writer.Set(d.status, "the node is drained, and "+string(d.drain.Spec.Then)+" is next"),
	)}
}

func (d *decision) takeWay(way drains.Way) {
	d.status.Finish.ByPod, d.status.Finish.HardReset = way == drains.ByPod, way == drains.ByReset
}

// chooseAgain returns the plan of a reboot whose way no longer suits its node, as when that has just come back.
// It goes back to Drained, where the way is chosen.
func (d *decision) chooseAgain() function.Plan {
	d.status.Phase, d.status.Finish = v1alpha1.PhaseDrained, nil
	return function.Plan{Actions: d.writer.Set(d.status, "its node has changed, so the way to reboot it is chosen again")}
}

// wayHasChanged reports whether a reboot would now go another way than it was begun for.
func (d *decision) wayHasChanged() bool {
	way := d.prerequisites.Feasibility(d.drain, d.node).Way
	return d.action().Reboots && way != drains.WayOf(d.status.Finish) && (way != "" || d.status.Finish.HardReset)
}

// blocked waits on the safety check. If nothing has been sent, the drain goes back to Drained, where it can still be
// withdrawn, queued again or made to evict a late pod. Of two drains that are in each other's way, the older one stays.
func (d *decision) blocked() function.Plan {
	switch sent := drains.Sent(d.drain); {
	case sent && slices.Contains([]string{safety.ReasonFrozen, safety.ReasonUnanswered, safety.ReasonStorm, safety.ReasonClosed}, d.objection.Reason):
		return d.writer.Pause(d.status, d.objection.Blocker, d.objection.Again)
	case sent:
		// It cannot make way for the drains that it waits for, so its deadline keeps running.
		plan := d.writer.Wait(d.status, d.objection.Blocker)
		plan.Again = d.objection.Again
		return plan
	}
	conflict := d.objection.Conflict
	if goesFirst := conflict != nil && !drains.Sent(conflict) && drains.ByAge(d.drain, conflict) < 0; !goesFirst {
		d.status.Phase, d.status.Finish = v1alpha1.PhaseDrained, nil
	}
	return d.writer.Pause(d.status, d.objection.Blocker, d.objection.Again)
}

// announceOutage returns the action that starts the planned outage. It goes just before a reboot or update is sent.
func (d *decision) announceOutage() ([]function.Action, error) {
	marked, err := nodes.AddMarks(d.node, drains.MarkOwner(d.drain), d.status.Finish.Deadline.Time, nodes.Outage)
	if err != nil || d.action().Destroys() {
		return nil, err
	}
	return function.Patch("mark", d.node, marked, "it is about to go down as planned"), nil
}

func (d *decision) uncordoned() function.Plan {
	return d.fail("Uncordoned", "someone uncordoned the node after it was drained, so it may have pods again")
}

// follow checks on an action that has begun. It looks for proof first, so that one which ends just at its deadline still counts.
func (d *decision) follow() function.Plan {
	finish := d.status.Finish
	code, known := actions[d.drain.Spec.Then]
	if !known {
		return d.fail("CannotBeDone", d.prerequisites.Feasibility(d.drain, d.node).Refused)
	}
	started := drains.Sent(d.drain) || d.underWay()
	happened, lacking := code.proof(d), d.lacking()
	if happened == "" {
		d.noteReports()
	}
	isBack := happened != "" && len(lacking) == 0
	// A node that is being mended may not be Ready for a moment, and by then the deadline can be long past.
	checking := !d.hooks.Passed() && (isBack || (happened != "" && d.drain.Status.WaitingFor == v1alpha1.WaitingForHook))
	switch {
	// Whoever uncordons a node by hand overrules its hooks.
	case isBack && (d.hooks.Passed() || !d.node.Spec.Unschedulable):
		return d.complete("Proven", happened+", and the node is Ready")
	case fact.Requests(d.drain.Annotations, v1alpha1.AnnotationAbandon):
		return d.fail("Abandoned", "someone gave up waiting for the "+string(d.drain.Spec.Then))
	case checking && d.hooks.Failure != "":
		return d.fail(hooks.ReasonFailed, happened+", but "+d.hooks.Failure)
	case checking:
		// Each hook has a time-out of its own.
		d.status.WaitingFor = v1alpha1.WaitingForHook
		return d.writer.Wait(d.status, d.hooks.Blockers...)
	case !d.now.Before(finish.Deadline.Time) && d.interruptions.InStorm():
		return d.writer.Pause(d.status, v1alpha1.Blocker{
			Reason: safety.ReasonStorm, Object: text.Object(d.node), Fix: "check the network and the control plane",
			Message: safety.Cite(11, "it is not known how the "+string(d.drain.Spec.Then)+" has gone, and "+string(nodes.Storm)),
		}, time.Time{})
	case !d.now.Before(finish.Deadline.Time):
		return d.overdue()
	case !started && d.drain.DeletionTimestamp != nil:
		return d.fail("Cancelled", "the NodeDrain was deleted before anything was done")
	case !started && !d.node.Spec.Unschedulable:
		return d.uncordoned()
	case !started && d.objection != nil:
		return d.blocked()
	case !started && d.wayHasChanged():
		return d.chooseAgain()
	}
	var plan function.Plan
	if happened != "" {
		plan = d.wait("NotInService", happened+", but "+strings.Join(lacking, "; "), "")
	} else {
		plan = code.carryOut(d)
	}
	if d.status.HeldSince == nil {
		plan.LookAgain(finish.Deadline.Time)
	}
	return plan
}

func (d *decision) machineID() string {
	return cmp.Or(d.prerequisites.Record, &v1alpha1.NodeMachine{}).Status.MachineID
}

func (d *decision) overdue() function.Plan {
	cause := fmt.Sprintf("the %s was not proven done by %s", d.drain.Spec.Then, text.Time(d.status.Finish.Deadline.Time))
	if len(d.status.Blockers) > 0 {
		cause += ": " + d.status.Blockers[0].Message
	}
	return d.fail("DeadlineExceeded", cause)
}

// cleanUp removes the one-shot pod and the finalizer of a drain that has no action in flight, and completes its lifecycle hook.
func (d *decision) cleanUp() function.Plan {
	plan := function.Idle("the drain is %s, with nothing to finish", drains.Phase(d.drain))
	// A pod that has failed is kept for its log, and goes with the NodeDrain. Any other could still act.
	if pod := d.oneShot; pod != nil && pod.DeletionTimestamp == nil && (drains.Reached(d.drain) == drains.Completed || pod.Status.Phase != corev1.PodFailed) {
		plan.Actions = append(plan.Actions, function.Delete("remove", pod, "its NodeDrain is "+string(d.status.Phase)))
	}
	after := d.writer.Drain
	controllerutil.RemoveFinalizer(after, v1alpha1.FinalizerFinishing)
	if metav1.HasAnnotation(after.ObjectMeta, v1alpha1.AnnotationHook) && drains.Finished(d.drain) && d.HasProvider() {
		plan.Actions = append(plan.Actions, d.completeHook()...)
		delete(after.Annotations, v1alpha1.AnnotationHook)
	}
	plan.Actions = append(plan.Actions, function.Patch("let go of", d.drain, after, "nothing is in flight")...)
	return plan
}
