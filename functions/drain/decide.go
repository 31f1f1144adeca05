package drain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// decision holds the state that was read, and the status that will be written.
type decision struct {
	state
	now    time.Time
	status *v1alpha1.NodeDrainStatus
	writer *drains.Writer
}

func (f drainer) decide(s state, now time.Time) function.Plan {
	if s.drain == nil || s.drain.DeletionTimestamp != nil {
		return function.Idle("this instance has no such NodeDrain")
	}
	if err := kube.DecodeError(s.drain); err != nil {
		return function.Wait(time.Time{}, "%v: fix or delete the NodeDrain", err)
	}
	p := &decision{state: s, now: now, writer: drains.NewWriter(s.drain)}
	p.drain = drains.Resumed(s.drain, now)
	p.status = p.drain.Status.DeepCopy()
	p.status.Phase, p.status.WaitingFor, p.status.RefusedEvictions = drains.Phase(s.drain), "", nil
	plan := p.byPhase()
	if s.rechecked.Entries != nil {
		plan.Actions = append(plan.Actions, s.budget.Ledger.Swap(s.rechecked.Entries, "there is room for "+s.node.Name+", now that it is Ready"))
	}
	plan.Object, plan.About = s.drain, drains.About(s.drain)
	return plan
}

func (p *decision) byPhase() function.Plan {
	switch phase := p.status.Phase; {
	case drains.Extended(p.drain, p.now):
		p.status.Phase, p.status.Blockers, p.status.Roll = v1alpha1.PhaseQueued, nil, nil
		return function.Plan{Actions: p.writer.Set(p.status, "its timeout or onTimeout has changed")}
	case p.rechecked.Displaced:
		return p.requeue()
	case p.node != nil && drains.StateOf(p.drain) == drains.ActionDue && p.node.Spec.Unschedulable && len(p.pods.Late(p.now)) > 0:
		p.status.Blockers = nil
		p.setDraining()
		return function.Plan{Actions: p.writer.Set(p.status, "the node has pods again")}
	case phase != v1alpha1.PhaseQueued && phase != v1alpha1.PhaseDraining:
		return function.Idle("the drain is %s", phase)
	case p.unreachable != nil:
		return p.waitFor(v1alpha1.WaitingForCluster, unreachable(p.drain.Spec.Cluster, p.unreachable))
	case p.node == nil:
		return p.nodeGone()
	case phase == v1alpha1.PhaseQueued:
		return p.start()
	}
	return p.draining()
}

func (p *decision) waitFor(what v1alpha1.WaitingFor, blocker v1alpha1.Blocker) function.Plan {
	p.status.WaitingFor = what
	return p.writer.Wait(p.status, blocker)
}

func (p *decision) nodeGone() function.Plan {
	if p.status.StartedAt != nil {
		return p.drained(drains.ReasonNodeGone, "the Node has been deleted")
	}
	message := "there is no Node " + p.drain.Spec.NodeName
	if uid := drains.About(p.drain).NodeUID; uid != "" {
		message += " with the UID " + string(uid)
	}
	if p.drain.Spec.NodeUID == "" || p.drain.Spec.Then == v1alpha1.ThenHold {
		return p.drained(drains.ReasonNodeNotFound, message)
	}
	// The request has been made again, as by a GitOps tool, after its Node went.
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, true, drains.ReasonNodeNotFound, message, p.now)
	drains.Complete(p.status, "NothingToDo", message, p.now)
	return function.Plan{Actions: p.writer.Set(p.status, message)}
}

func (p *decision) drained(reason, message string) function.Plan {
	p.status.Phase, p.status.Blockers, p.status.PodsLeft = v1alpha1.PhaseDrained, nil, new(int32(0))
	// Before a post-drain action, the snapshot in status.roll tells a late pod from one that keeps coming back.
	if p.drain.Spec.Then == v1alpha1.ThenHold {
		p.status.Roll = nil
	}
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, true, reason, message, p.now)
	return function.Plan{Actions: p.writer.Set(p.status, message)}
}

// start records the UID of the Node, takes a slot in the ledger, cordons the node and sets the phase to Draining. After a
// crash at any point in that order, the same decision continues from there.
func (p *decision) start() function.Plan {
	feasibility := p.prerequisites.Feasibility(p.drain, p.node)
	if err := eviction.Validate(p.drain.Spec); err != nil {
		feasibility.Refused = text.Cause(err)
	}
	p.status.NodeUID, p.status.KubeletVersion = p.node.UID, feasibility.Version
	if feasibility.Settle(p.status, p.now) {
		return function.Plan{Actions: p.writer.Set(p.status, feasibility.Done+feasibility.Refused)}
	}
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, false, "Queued", "the drain has not started", p.now)
	if feasibility.Unknown != "" {
		return p.waitFor(v1alpha1.WaitingForProvider, feasibility.Blocker(p.node))
	}
	cordon, marksBlocker := p.cordon()
	if marksBlocker != nil {
		return p.waitFor(v1alpha1.WaitingForMarksAnnotation, *marksBlocker)
	}
	admission := p.budget.Admit(p.drain, p.now)
	if admission.Blocker != nil {
		plan := p.waitFor(v1alpha1.WaitingForSlot, *admission.Blocker)
		plan.Actions, plan.Again = append(plan.Actions, p.uncordon()...), admission.Again
		return plan
	}

	var recordUID, takeSlot []function.Action
	if p.drain.Status.NodeUID == "" {
		recordUID = p.writer.Set(p.status, "it is for the Node with the UID "+string(p.node.UID))
	}
	if admission.Entries != nil {
		takeSlot = p.reportRefusal(v1alpha1.WaitingForLedgerWrite, p.budget.Ledger.Swap(admission.Entries, "there is a slot for "+p.node.Name))
	}
	p.status.Blockers = nil
	p.status.StartedAt = cmp.Or(p.status.StartedAt, new(metav1.NewTime(p.now).Rfc3339Copy()))
	p.setDraining()
	return function.Plan{Actions: slices.Concat(recordUID, takeSlot, cordon, p.writer.Set(p.status, "the node is cordoned"))}
}

func (p *decision) setDraining() {
	p.status.Phase = v1alpha1.PhaseDraining
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, false, "Draining", "pods are being evicted", p.now)
}

// requeue puts the drain back in the queue. If the step ends after the status is written, the next one uncordons the node.
func (p *decision) requeue() function.Plan {
	*p.status = v1alpha1.NodeDrainStatus{
		Phase: v1alpha1.PhaseQueued, NodeUID: p.status.NodeUID, KubeletVersion: p.status.KubeletVersion, Conditions: p.status.Conditions,
	}
	why := safety.Cite(1, "the node is Ready, and older drains fill the node budget")
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, false, "Queued", why, p.now)
	actions := p.writer.Set(p.status, why)
	actions[0].Report, actions[0].Verb, actions[0].Warning = false, "requeue", "Requeued"
	return function.Plan{Actions: append(actions, p.uncordon()...)}
}

// uncordon returns the action, if one is needed, that takes the marks of a drain with no slot off its node.
func (p *decision) uncordon() []function.Action {
	after, _, err := nodes.Release(p.node, func(h nodes.Holder) bool { return h == drains.Holder(p.drain) })
	if err != nil || p.status.StartedAt != nil {
		return nil
	}
	return function.Patch("uncordon", p.node, after, "NodeDrain "+p.drain.Name+" waits for a slot")
}

// cordon returns the action, if one is needed, that takes the node out of scheduling and load balancing.
func (p *decision) cordon() ([]function.Action, *v1alpha1.Blocker) {
	after, err := nodes.Hold(p.node, drains.Holder(p.drain), p.now, nodes.Cordon, nodes.ExcludeFromLoadBalancers)
	if err != nil {
		return nil, &v1alpha1.Blocker{Reason: "MarksDamaged", Object: "Node " + p.node.Name, Message: text.Cut(err.Error(), 600)}
	}
	return p.reportRefusal(v1alpha1.WaitingForNodeWrite, function.Patch("cordon", p.node, after, "NodeDrain "+p.drain.Name+" asks for it")...), nil
}
