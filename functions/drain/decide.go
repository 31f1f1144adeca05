package drain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// pass is one decision in the making: the state, and the status that will be written.
type pass struct {
	state
	now    time.Time
	status *v1alpha1.NodeDrainStatus
	writer *drains.Writer
}

func (f drainer) decide(s state, now time.Time) function.Plan {
	if s.drain == nil || s.drain.DeletionTimestamp != nil {
		return function.Idle("this instance has no such NodeDrain")
	}
	p := &pass{state: s, now: now, writer: drains.NewWriter(s.drain)}
	p.drain = drains.Resumed(s.drain, now)
	p.status = p.drain.Status.DeepCopy()
	p.status.Phase = drains.Phase(s.drain)
	plan := p.byPhase()
	if s.standing.Entries != nil {
		plan.Actions = append(plan.Actions, s.budget.Ledger.Swap(s.standing.Entries, "there is room for "+s.node.Name+", now that it is Ready"))
	}
	plan.Object, plan.About = s.drain, drains.About(s.drain)
	return plan
}

func (p *pass) byPhase() function.Plan {
	switch phase := p.status.Phase; {
	case drains.Reprieved(p.drain, p.now):
		p.status.Phase, p.status.Blockers, p.status.Roll = v1alpha1.PhaseQueued, nil, nil
		return function.Plan{Actions: p.writer.Set(p.status, "its timeout or onTimeout has changed")}
	case p.standing.Displaced:
		return p.requeue()
	case p.node != nil && drains.ThenIsDue(p.drain) && p.node.Spec.Unschedulable && len(p.pods.Late(p.now)) > 0:
		p.status.Blockers = nil
		p.setDraining()
		return function.Plan{Actions: p.writer.Set(p.status, "the node has pods again")}
	case phase != v1alpha1.PhaseQueued && phase != v1alpha1.PhaseDraining:
		return function.Idle("the drain is %s", phase)
	case p.unreachable != nil:
		return p.writer.Wait(p.status, unreachable(p.drain.Spec.Cluster, p.unreachable))
	case p.node == nil:
		return p.nodeGone()
	case phase == v1alpha1.PhaseQueued:
		return p.start()
	}
	return p.empty()
}

func (p *pass) nodeGone() function.Plan {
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

func (p *pass) drained(reason, message string) function.Plan {
	p.status.Phase, p.status.Blockers, p.status.PodsLeft = v1alpha1.PhaseDrained, nil, new(int32(0))
	// Before a post-drain action, the roll tells a late pod from one that keeps coming back.
	if p.drain.Spec.Then == v1alpha1.ThenHold {
		p.status.Roll = nil
	}
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, true, reason, message, p.now)
	return function.Plan{Actions: p.writer.Set(p.status, message)}
}

// start pins the Node, enters the ledger, cordons and says Draining, in that order: a crash
// after any of them leaves a state from which the same decision goes on.
func (p *pass) start() function.Plan {
	outlook := p.means.Outlook(p.drain, p.node)
	if err := eviction.Validate(p.drain.Spec); err != nil {
		outlook.Refused = text.Cause(err)
	}
	p.status.NodeUID, p.status.KubeletVersion = p.node.UID, outlook.Version
	if outlook.Settle(p.status, p.now) {
		return function.Plan{Actions: p.writer.Set(p.status, outlook.Done+outlook.Refused)}
	}
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, false, "Queued", "the drain has not started", p.now)
	if outlook.Unknown != "" {
		return p.writer.Wait(p.status, outlook.Blocker(p.node))
	}
	cordon, blocker := p.cordon()
	admission := p.budget.Admit(p.drain, p.now)
	if blocker = cmp.Or(blocker, admission.Blocker); blocker != nil {
		plan := p.writer.Wait(p.status, *blocker)
		plan.Actions, plan.Again = append(plan.Actions, p.uncordon()...), admission.Again
		return plan
	}

	var pin, enter []function.Action
	if p.drain.Status.NodeUID == "" {
		pin = p.writer.Set(p.status, "it is for the Node with the UID "+string(p.node.UID))
	}
	if admission.Entries != nil {
		enter = p.explained(p.budget.Ledger.Swap(admission.Entries, "there is a slot for "+p.node.Name))
	}
	p.status.Blockers = nil
	p.status.StartedAt = cmp.Or(p.status.StartedAt, new(metav1.NewTime(p.now).Rfc3339Copy()))
	p.setDraining()
	return function.Plan{Actions: slices.Concat(pin, enter, cordon, p.writer.Set(p.status, "the node is cordoned"))}
}

func (p *pass) setDraining() {
	p.status.Phase = v1alpha1.PhaseDraining
	drains.SetCondition(p.status, v1alpha1.ConditionDrained, false, "Draining", "pods are being evicted", p.now)
}

// requeue starts the drain afresh. If the step is cut short after the status, start does the uncordoning.
func (p *pass) requeue() function.Plan {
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
func (p *pass) uncordon() []function.Action {
	after, _, err := nodes.Release(p.node, func(h nodes.Holder) bool { return h == drains.Holder(p.drain) })
	if err != nil || p.status.StartedAt != nil {
		return nil
	}
	return step.Patch("uncordon", p.node, after, "NodeDrain "+p.drain.Name+" waits for a slot")
}

// cordon returns the action, if one is needed, that takes the node out of scheduling and load balancing.
func (p *pass) cordon() ([]function.Action, *v1alpha1.Blocker) {
	after, err := nodes.Hold(p.node, drains.Holder(p.drain), p.now, nodes.Cordon, nodes.NoTraffic)
	if err != nil {
		return nil, &v1alpha1.Blocker{Reason: reasonMarksDamaged, Object: "Node " + p.node.Name, Message: text.Cut(err.Error(), 600)}
	}
	return p.explained(step.Patch("cordon", p.node, after, "NodeDrain "+p.drain.Name+" asks for it")...), nil
}
