package drain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// decision has the state that was read, and the status that will be written.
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
	if kube.JustRestored(s.drain) {
		return function.Plan{Object: s.drain, About: drains.About(s.drain), Actions: drains.Restore(s.drain, s.node, f.Settings, now)}
	}
	d := &decision{state: s, now: now, writer: drains.NewWriter(s.drain, now)}
	d.drain = s.resumed
	d.status = d.drain.Status.DeepCopy()
	d.status.Phase, d.status.WaitingFor, d.status.RefusedEvictions = drains.Phase(s.drain), "", nil
	plan := d.byState()
	plan.LookAgain(s.again.Again)
	if !drains.Finished(s.drain) && !isDue(s.drain, now) {
		plan.LookAgain(drains.UrgentAt(s.drain.Spec))
	}
	if s.rechecked.Entries != nil {
		plan.Actions = append(plan.Actions, s.budget.Ledger.Swap(s.rechecked.Entries, "there is room for "+s.node.Name+", now that it is Ready"))
	}
	switch {
	case f.DryRun:
		plan.Actions = append(noteDryRun(s.drain), plan.Actions...)
	case len(plan.Actions) == 0:
		plan.Actions = drains.Checkpoint(d.writer.Drain)
	}
	// Each pod that leaves changes the status, which is not worth a step of its own.
	if !slices.ContainsFunc(plan.Actions, func(a function.Action) bool { return !a.Quiet }) {
		plan.Urgency = function.Soon
	}
	plan.Object, plan.About = s.drain, drains.About(s.drain)
	return plan
}

// noteDryRun marks a drain that only a dry run has seen, so that it is not carried out when that is switched off.
func noteDryRun(drain *v1alpha1.NodeDrain) []function.Action {
	if drains.Seen(drain) {
		return nil
	}
	after := drain.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationDryRun, "true")
	actions := function.Patch("report on", drain, after, "it was made during a dry run")
	for i := range actions {
		actions[i].InDryRun = true
	}
	return actions
}

func (d *decision) byState() function.Plan {
	switch state := drains.StateOf(d.drain); {
	case drains.Extended(d.drain, d.now):
		return d.extend()
	case state.In(drains.Queued, drains.Draining, drains.ActionDue) && d.status.Urgent != isDue(d.drain, d.now):
		return d.setUrgent()
	case d.rechecked.Displaced:
		return d.requeue(safety.Cite(1, "the node is Ready, and older drains fill the node budget"))
	case d.closed != "":
		return d.requeue(safety.Cite(6, d.closed))
	case d.node != nil && state == drains.ActionDue && d.node.Spec.Unschedulable && len(d.pods.Late(d.now)) > 0:
		d.status.Blockers = nil
		d.setDraining()
		return function.Plan{Actions: d.writer.Set(d.status, "the node has pods again")}
	case !state.In(drains.Scheduled, drains.Queued, drains.Draining):
		return function.Idle("the drain is %s", d.status.Phase)
	case d.unreachable != nil:
		return d.waitFor(v1alpha1.WaitingForCluster, unreachable(d.drain.Spec.Cluster, d.unreachable))
	case d.node == nil:
		return d.nodeGone()
	case isEarly(d.drain, d.now):
		return d.awaitNotBefore()
	case state == drains.Scheduled:
		return d.joinQueue()
	case state == drains.Queued:
		return d.start()
	}
	return d.draining()
}

// extend queues a drain that had timed out. It keeps its node meanwhile.
func (d *decision) extend() function.Plan {
	why := "its timeout or onTimeout has changed"
	d.status.Phase, d.status.Blockers, d.status.Roll = v1alpha1.PhaseQueued, nil, nil
	if drains.Retried(d.drain) {
		// The new start must differ from the old, or the annotation would ask for yet another try.
		start := slices.MaxFunc([]time.Time{d.now, drains.StartedAt(d.drain).Add(time.Second)}, time.Time.Compare)
		why, d.status.StartedAt = "it was asked to try again", new(metav1.NewTime(start).Rfc3339Copy())
		d.status.HeldFor, d.status.ForcedAt, d.status.ForcedUntil = nil, nil, nil
	}
	return function.Plan{Actions: d.writer.Set(d.status, why)}
}

func (d *decision) waitFor(what v1alpha1.WaitingFor, blocker v1alpha1.Blocker) function.Plan {
	d.status.WaitingFor = what
	return d.writer.Wait(d.status, blocker)
}

func (d *decision) nodeGone() function.Plan {
	if d.status.StartedAt != nil {
		return d.drained(drains.ReasonNodeGone, "the Node has been deleted")
	}
	message, uid := "there is no Node "+d.drain.Spec.NodeName, drains.About(d.drain).NodeUID
	switch {
	case uid == "" && d.drain.Spec.IgnoreNotFound:
		return d.drained(drains.ReasonNodeNotFound, message)
	case uid == "":
		return d.misnamed(message)
	}
	message += " with the UID " + string(uid)
	if d.drain.Spec.NodeUID == "" || !drains.ActionOf(d.drain.Spec.Then).Acts() {
		return d.drained(drains.ReasonNodeNotFound, message)
	}
	// The request has been made again, as by a GitOps tool, after its Node went.
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, true, drains.ReasonNodeNotFound, message, d.now)
	drains.Complete(d.status, "NothingToDo", message, d.now)
	return function.Plan{Actions: d.writer.Set(d.status, message)}
}

// misnamed fails the drain, because a script that waits for Drained would go on to work on the node that it meant.
func (d *decision) misnamed(message string) function.Plan {
	mistake := "nothing was drained, because " + message + text.Suggest(d.drain.Spec.NodeName, d.nodeNames)
	drains.Fail(d.status, drains.ReasonNodeNotFound, mistake, d.now)
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, drains.ReasonNodeNotFound, message, d.now)
	d.status.Blockers[0].Fix = "delete this NodeDrain and make another, with spec.ignoreNotFound if the Node may have gone already"
	return function.Plan{Actions: d.writer.Set(d.status, mistake)}
}

func (d *decision) drained(reason, message string) function.Plan {
	d.setDrained(reason, message)
	return function.Plan{Actions: d.writer.Set(d.status, message)}
}

func (d *decision) setDrained(reason, message string) {
	d.status.Phase, d.status.Blockers, d.status.PodsLeft = v1alpha1.PhaseDrained, nil, new(int32(0))
	d.status.Progress, d.status.Claims = nil, nil
	// Before a post-drain action, the snapshot in status.roll tells a late pod from one that keeps coming back.
	if !drains.ActionOf(d.drain.Spec.Then).Acts() {
		d.status.Roll = nil
	}
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, true, reason, message, d.now)
}

// start records the UID of the Node, takes a slot in the ledger, cordons the node and sets the phase to Draining. After a
// crash at any point in that order, the same decision continues from there.
func (d *decision) start() function.Plan {
	feasibility := d.prerequisites.Feasibility(d.drain, d.node)
	if err := pods.ValidateSelectors("spec", d.drain.Spec.SkipPods, d.drain.Spec.OnlyPods, d.drain.Spec.WaitForPods); err != nil {
		feasibility.Refused = text.Cause(err)
	}
	d.status.NodeUID, d.status.KubeletVersion = d.node.UID, feasibility.Version
	if drains.ActionOf(d.drain.Spec.Then).Reboots {
		d.status.BootID = d.node.Status.NodeInfo.BootID
	}
	if feasibility.Settle(d.status, d.now) {
		return function.Plan{Actions: d.writer.Set(d.status, feasibility.Done+feasibility.Refused)}
	}
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, "Queued", "the drain has not started", d.now)
	if feasibility.Unknown != "" {
		return d.waitFor(v1alpha1.WaitingForProvider, feasibility.Blocker(d.node))
	}
	cordon, marksBlocker := d.cordon()
	if marksBlocker != nil {
		return d.waitFor(v1alpha1.WaitingForMarksAnnotation, *marksBlocker)
	}
	if d.objection != nil {
		d.status.WaitingFor = v1alpha1.WaitingForSafetyCheck
		return d.stayQueued(d.writer.Pause(d.status, d.objection.Blocker, d.objection.Again))
	}
	admission := d.admission
	if admission.Blocker != nil {
		plan := d.waitFor(v1alpha1.WaitingForSlot, *admission.Blocker)
		plan.Again = admission.Again
		if admission.Entries != nil {
			plan.Actions = slices.Insert(plan.Actions, 0, d.budget.Ledger.Swap(admission.Entries, admission.Blocker.Message))
		}
		return d.stayQueued(plan)
	}

	var recordUID, takeSlot []function.Action
	// Other drains count no slot for one that says that it waits for the safety check.
	if d.drain.Status.NodeUID == "" || d.drain.Status.WaitingFor == v1alpha1.WaitingForSafetyCheck {
		recordUID = d.writer.Set(d.status, "it is for the Node with the UID "+string(d.node.UID))
	}
	if admission.Entries != nil {
		takeSlot = d.reportRefusal(v1alpha1.WaitingForLedgerWrite, d.budget.Ledger.Swap(admission.Entries, "there is a slot for "+d.node.Name))
	}
	if !d.hooks.Passed() {
		plan := d.awaitHooks()
		plan.Actions = slices.Concat(recordUID, takeSlot, plan.Actions)
		return plan
	}
	d.status.Blockers = nil
	d.status.StartedAt = cmp.Or(d.status.StartedAt, new(metav1.NewTime(d.now).Rfc3339Copy()))
	d.setDraining()
	return function.Plan{Actions: slices.Concat(recordUID, takeSlot, cordon, d.writer.Set(d.status, "the node is cordoned"))}
}

// awaitHooks is for a drain that waits for nothing else. If it has not cordoned its node, its failure gives up its slot.
func (d *decision) awaitHooks() function.Plan {
	if d.hooks.Failure != "" {
		drains.Fail(d.status, hooks.ReasonFailed, d.hooks.Failure, d.now)
		drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, hooks.ReasonFailed, d.hooks.Failure, d.now)
		return function.Plan{Actions: d.writer.Set(d.status, d.hooks.Failure)}
	}
	d.status.WaitingFor = v1alpha1.WaitingForHook
	return d.writer.Wait(d.status, d.hooks.Blockers...)
}

func (d *decision) stayQueued(plan function.Plan) function.Plan {
	plan.Actions = append(plan.Actions, d.uncordon()...)
	return plan
}

func (d *decision) setDraining() {
	d.status.Phase = v1alpha1.PhaseDraining
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, "Draining", "pods are being evicted", d.now)
}

// requeue puts the drain back in the queue. If the step ends after the status is written, the next one uncordons the node.
func (d *decision) requeue(why string) function.Plan {
	*d.status = v1alpha1.NodeDrainStatus{
		Phase: v1alpha1.PhaseQueued, NodeUID: d.status.NodeUID, BootID: d.status.BootID, KubeletVersion: d.status.KubeletVersion, Conditions: d.status.Conditions,
	}
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, "Queued", why, d.now)
	actions := d.writer.Set(d.status, why)
	actions[0].Quiet, actions[0].Verb, actions[0].Warning = false, "requeue", "Requeued"
	return function.Plan{Actions: append(actions, d.uncordon()...)}
}

// uncordon returns the action, if one is needed, that takes the marks of a drain with no slot off its node.
func (d *decision) uncordon() []function.Action {
	if d.released == nil {
		return nil
	}
	return function.Patch("uncordon", d.node, d.released, "NodeDrain "+d.drain.Name+" waits for a slot")
}

// cordon returns the action, if one is needed, that takes the node out of scheduling and load balancing.
func (d *decision) cordon() ([]function.Action, *v1alpha1.Blocker) {
	after, err := nodes.AddMarks(d.node, drains.MarkOwner(d.drain), d.now, nodes.Cordon, nodes.ExcludeFromLoadBalancers)
	if err != nil {
		return nil, new(drains.MarksDamaged(d.node, err))
	}
	cordon := function.Patch("cordon", d.node, after, "NodeDrain "+d.drain.Name+" asks for it")
	for i := range cordon {
		cordon[i].Disruption = drains.ActionOf(d.drain.Spec.Then).Disruption
	}
	return d.reportRefusal(v1alpha1.WaitingForNodeWrite, cordon...), nil
}
