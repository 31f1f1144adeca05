package finish

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// decision holds the state that was read, and the status that will be written.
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
	p := &decision{finisher: f, state: s, now: now, status: &drains.Resumed(s.drain, now).Status, writer: drains.NewWriter(s.drain)}
	var plan function.Plan
	switch {
	case !hasAction(s.drain):
		plan = p.cleanUp()
	case s.node == nil:
		plan = p.nodeGone()
	case s.drain.Status.Finish == nil:
		plan = p.begin()
	default:
		plan = p.follow()
	}
	plan.Object, plan.About = s.drain, drains.About(s.drain)
	return plan
}

func (p *decision) complete(reason, proof string) function.Plan {
	drains.Complete(p.status, reason, proof, p.now)
	return function.Plan{Actions: p.writer.Set(p.status, proof)}
}

func (p *decision) fail(reason, cause string) function.Plan {
	drains.Fail(p.status, reason, cause, p.now)
	return function.Plan{Actions: p.writer.Set(p.status, cause)}
}

func (p *decision) wait(reason, message, fix string) function.Plan {
	return p.writer.Wait(p.status, v1alpha1.Blocker{Reason: reason, Object: text.Object(p.node), Message: message, Fix: fix})
}

func (p *decision) nodeGone() function.Plan {
	then, finish := p.drain.Spec.Then, p.status.Finish
	switch asked := then == v1alpha1.ThenDestroy && finish != nil && finish.AttemptedAt != nil; {
	case asked && !finish.Accepted && finish.LastError != "":
		return p.fail("NodeGone", "the Node was deleted, but its machine may still exist, because the provider failed: "+finish.LastError)
	case asked, then == v1alpha1.ThenDeleteNode:
		plan := p.complete("NodeGone", "the Node is gone")
		if finish != nil {
			plan.Actions = append(p.members.Forget(p.drain.Spec.NodeName, "NodeDrain "+p.drain.Name+" has removed it"), plan.Actions...)
		}
		return plan
	}
	return p.fail("NodeGone", fmt.Sprintf("the Node was deleted before the %s was done; nothing more was done to its machine", then))
}

// begin adds the finalizer, marks the node so that other tools leave it alone, and only then sets the phase to Finishing.
func (p *decision) begin() function.Plan {
	feasibility := p.prerequisites.Feasibility(p.drain, p.node)
	switch {
	case feasibility.Settle(p.status, p.now):
		return function.Plan{Actions: p.writer.Set(p.status, feasibility.Done+feasibility.Refused)}
	case feasibility.Unknown != "":
		return p.writer.Wait(p.status, feasibility.Blocker(p.node))
	case !p.node.Spec.Unschedulable:
		return p.uncordoned()
	case p.hold != nil:
		return p.held()
	}
	deadline := metav1.NewTime(p.now.Add(p.FinishTimeout)).Rfc3339Copy()
	marks := []nodes.Mark{nodes.NoRemediation}
	if then := p.drain.Spec.Then; then == v1alpha1.ThenReboot || then == v1alpha1.ThenUpdate {
		marks = append(marks, nodes.NoScaleDown)
	}
	marked, err := nodes.Hold(p.node, drains.Holder(p.drain), deadline.Time, marks...)
	if err != nil {
		return p.wait("MarksDamaged", text.Cause(err), "")
	}
	controllerutil.AddFinalizer(p.writer.Drain, v1alpha1.FinalizerFinishing)
	p.status.Phase, p.status.Blockers = v1alpha1.PhaseFinishing, nil
	p.status.Finish = &v1alpha1.Finish{Deadline: deadline, BootID: p.node.Status.NodeInfo.BootID, ByPod: feasibility.ByPod}
	if p.prerequisites.Group != nil {
		p.status.Finish.RebootRequest = new(groups.ConditionRequest(p.prerequisites.Group, p.node))
	}
	return function.Plan{Actions: slices.Concat(
		function.Patch("hold", p.drain, p.writer.Drain, "its node must stay out while the action is in flight"),
		function.Patch("mark", p.node, marked, "other tools must leave it alone"),
		p.writer.Set(p.status, "the node is drained, and "+string(p.drain.Spec.Then)+" is next"),
	)}
}

// held waits on the safety check. If nothing has been sent, the drain goes back to Drained, where it can still be
// withdrawn, queued again or made to evict a late pod. Of two drains that are in each other's way, the older one stays.
func (p *decision) held() function.Plan {
	conflict := p.hold.Conflict
	if goesFirst := conflict != nil && !drains.Sent(conflict) && drains.ByAge(p.drain, conflict) < 0; !drains.Sent(p.drain) && !goesFirst {
		p.status.Phase, p.status.Finish = v1alpha1.PhaseDrained, nil
	}
	plan := p.writer.Hold(p.status, p.hold.Blocker, p.now)
	plan.Again = p.hold.Again
	return plan
}

// announceOutage returns the action that starts the planned outage. It goes just before a reboot or update is sent.
func (p *decision) announceOutage() ([]function.Action, error) {
	marked, err := nodes.Hold(p.node, drains.Holder(p.drain), p.status.Finish.Deadline.Time, nodes.Outage)
	if err != nil || p.drain.Spec.Then == v1alpha1.ThenDestroy {
		return nil, err
	}
	return function.Patch("mark", p.node, marked, "it is about to go down as planned"), nil
}

func (p *decision) uncordoned() function.Plan {
	return p.fail("Uncordoned", "someone uncordoned the node after it was drained, so it may have pods again")
}

// follow checks on an action that has begun. It looks for proof first, so that one which ends just at its deadline still counts.
func (p *decision) follow() function.Plan {
	finish := p.status.Finish
	started := drains.Sent(p.drain) || p.underWay()
	happened, lacking := p.happened(), groups.MissingConditions(p.prerequisites.Group, p.node)
	switch {
	case happened != "" && len(lacking) == 0:
		return p.complete("Proven", happened+", and the node is Ready")
	case p.drain.Annotations[v1alpha1.AnnotationAbandon] == "true":
		return p.fail("Abandoned", "someone gave up waiting for the "+string(p.drain.Spec.Then))
	case !p.now.Before(finish.Deadline.Time):
		return p.overdue()
	case !started && p.drain.DeletionTimestamp != nil:
		return p.fail("Cancelled", "the NodeDrain was deleted before anything was done")
	case !started && !p.node.Spec.Unschedulable:
		return p.uncordoned()
	case !started && p.hold != nil:
		return p.held()
	}
	var plan function.Plan
	switch {
	case happened != "":
		plan = p.wait("NotInService", happened+", but these conditions are not yet True: "+text.List(lacking), "")
	case p.drain.Spec.Then == v1alpha1.ThenDeleteNode:
		plan = p.deleteNode()
	case finish.ByPod:
		plan = p.byPod()
	default:
		plan = p.byProvider()
	}
	if p.status.HeldSince == nil {
		plan.LookAgain(finish.Deadline.Time)
	}
	return plan
}

// happened returns the proof of a reboot or an update, or "".
func (p *decision) happened() string {
	switch info := p.node.Status.NodeInfo; {
	case p.drain.Spec.Then == v1alpha1.ThenReboot && info.BootID != "" && info.BootID != p.status.Finish.BootID:
		return "the boot ID has changed"
	case p.drain.Spec.Then == v1alpha1.ThenUpdate && nodes.SameVersion(info.KubeletVersion, p.status.KubeletVersion):
		return "the kubelet reports " + info.KubeletVersion
	}
	return ""
}

func (p *decision) overdue() function.Plan {
	cause := fmt.Sprintf("the %s was not proven done by %s", p.drain.Spec.Then, text.Time(p.status.Finish.Deadline.Time))
	if len(p.status.Blockers) > 0 {
		cause += ": " + p.status.Blockers[0].Message
	}
	return p.fail("DeadlineExceeded", cause)
}

func (p *decision) deleteNode() function.Plan {
	if p.deleting() {
		return p.wait("NodeTerminating", "the Node is being deleted", "check its finalizers: "+text.List(p.node.Finalizers))
	}
	allowed, err := nodes.Hold(p.node, drains.Holder(p.drain), p.now, nodes.AllowDelete)
	if err != nil {
		return p.wait("MarksDamaged", text.Cause(err), "")
	}
	remove := step.DeleteUnchanged("delete", allowed, "it is drained")
	return function.Plan{Actions: append(function.Patch("exempt", p.node, allowed, "the guard must let it be deleted"), p.check.Guard(p.failIfForbidden(remove), nil))}
}

// cleanUp removes the one-shot pod and the finalizer of a drain that has no action in flight, and completes its lifecycle hook.
func (p *decision) cleanUp() function.Plan {
	plan := function.Idle("the drain is %s, with nothing to finish", drains.Phase(p.drain))
	// A pod that has failed is kept for its log, and goes with the NodeDrain. Any other could still act.
	if pod := p.oneShot; pod != nil && pod.DeletionTimestamp == nil && (p.status.Phase == v1alpha1.PhaseCompleted || pod.Status.Phase != corev1.PodFailed) {
		plan.Actions = append(plan.Actions, function.Delete("remove", pod, "its NodeDrain is "+string(p.status.Phase)))
	}
	after := p.writer.Drain
	controllerutil.RemoveFinalizer(after, v1alpha1.FinalizerFinishing)
	if metav1.HasAnnotation(after.ObjectMeta, v1alpha1.AnnotationHook) && drains.Finished(p.drain) && p.HasProvider() {
		plan.Actions = append(plan.Actions, p.completeHook()...)
		delete(after.Annotations, v1alpha1.AnnotationHook)
	}
	plan.Actions = append(plan.Actions, function.Patch("let go of", p.drain, after, "nothing is in flight")...)
	return plan
}
