package drains

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// State is where a NodeDrain is in its life. It is the phase, split where the rest of the object changes what the phase means.
type State string

// The states. [LifeCycle] says what each means.
const (
	Scheduled   State = "Scheduled"
	Queued      State = "Queued"
	Draining    State = "Draining"
	ActionDue   State = "ActionDue"
	Finishing   State = "Finishing"
	Cancelled   State = "Cancelled"
	Drained     State = "Drained"
	TimedOut    State = "TimedOut"
	Failed      State = "Failed"
	Undecodable State = "Undecodable"
	Released    State = "Released"
	Rejected    State = "Rejected"
	NodeMissing State = "NodeMissing"
	Completed   State = "Completed"
	Deleted     State = "Deleted"
)

// Holding says when a drain keeps the cordon and the slot of the node budget that it has been given.
type Holding string

// The values of Holding.
const (
	Always        Holding = "yes"
	WhileCordoned Holding = "until someone uncordons it"
	Never         Holding = "no"
)

// Row describes one state.
type Row struct {
	State State
	// Finished means that nodekeeper does nothing more unless someone edits the NodeDrain.
	Finished  bool
	HoldsNode Holding
	Meaning   string
}

// LifeCycle has a row for each state. docs/reference/life-cycle.md is generated from it.
var LifeCycle = []Row{
	{Scheduled, false, Never, "The phase is `Queued`, and `spec.notBefore` has yet to come. The drain takes no slot."},
	{Queued, false, Always, "The phase is `Queued` or empty. The node has not been cordoned yet, and takes a slot once there is one."},
	{Draining, false, Always, "The phase is `Draining`. Pods are being evicted."},
	{ActionDue, false, Always, "The phase is `Drained`, and the post-drain action has yet to start."},
	{Finishing, false, Always, "The phase is `Finishing`. The post-drain action is in flight, and deleting the NodeDrain does not stop it."},
	{Cancelled, false, Never, "The NodeDrain is being deleted, before any post-drain action has started."},
	{Drained, true, WhileCordoned, "The phase is `Drained`, with `then: Hold`."},
	{TimedOut, true, WhileCordoned, "The phase is `TimedOut`. A longer `timeout`, `onTimeout: Force` or a retry queues it again."},
	{Failed, true, WhileCordoned, "The phase is `Failed`, after the node was cordoned."},
	{Undecodable, true, WhileCordoned, "A field cannot be decoded, and the phase is not `Finishing` or `Completed`."},
	{Released, true, Never, "The phase is `TimedOut`, with `onTimeout: Release`."},
	{Rejected, true, Never, "The phase is `Failed`, and the node was never cordoned, because the request cannot be carried out."},
	{NodeMissing, true, Never, "The phase is `Drained` or `Failed`, and the Node did not exist or was deleted during the drain."},
	{Completed, true, Never, "The phase is `Completed`. The post-drain action is proven done, or was not needed."},
	{Deleted, true, Never, "The NodeDrain had finished, and is being deleted."},
}

func (s State) row() Row {
	return LifeCycle[slices.IndexFunc(LifeCycle, func(r Row) bool { return r.State == s })]
}

// Seen reports whether nodekeeper has given the drain a status. A dry run gives none.
func Seen(d *v1alpha1.NodeDrain) bool { return d.Status.Phase != "" }

// Phase returns the drain's phase. One that nothing has looked at yet is Queued.
func Phase(d *v1alpha1.NodeDrain) v1alpha1.Phase { return cmp.Or(d.Status.Phase, v1alpha1.PhaseQueued) }

// StateOf returns the drain's state.
func StateOf(d *v1alpha1.NodeDrain) State {
	switch state := Reached(d); {
	case d.DeletionTimestamp == nil, state == Finishing:
		return state
	case state.row().Finished:
		return Deleted
	}
	return Cancelled
}

func drainedReason(d *v1alpha1.NodeDrain) string {
	if drained := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionDrained); drained != nil {
		return drained.Reason
	}
	return ""
}

// Misnamed reports whether no Node ever had the drain's nodeName, and its maker did not expect that. A request with a UID once saw its Node.
func Misnamed(d *v1alpha1.NodeDrain) bool {
	return drainedReason(d) == ReasonNodeNotFound && About(d).NodeUID == "" && !d.Spec.IgnoreNotFound
}

// Reached is [StateOf] for a caller to whom it makes no difference that the drain is being deleted.
func Reached(d *v1alpha1.NodeDrain) State {
	switch phase, reason := Phase(d), drainedReason(d); {
	case kube.DecodeError(d) != nil && phase != v1alpha1.PhaseFinishing && phase != v1alpha1.PhaseCompleted:
		return Undecodable
	case d.Status.WaitingFor == v1alpha1.WaitingForNotBefore, !Seen(d) && d.Spec.NotBefore != nil:
		return Scheduled
	case phase == v1alpha1.PhaseQueued:
		return Queued
	case phase == v1alpha1.PhaseDraining:
		return Draining
	case phase == v1alpha1.PhaseFinishing:
		return Finishing
	case phase == v1alpha1.PhaseCompleted:
		return Completed
	case phase == v1alpha1.PhaseDrained && ActionOf(d.Spec.Then).Acts() && reason != "" && reason != ReasonNodeNotFound:
		return ActionDue
	case reason == ReasonNodeNotFound, reason == ReasonNodeGone:
		return NodeMissing
	case phase == v1alpha1.PhaseTimedOut && d.Spec.OnTimeout == v1alpha1.OnTimeoutRelease:
		return Released
	case phase == v1alpha1.PhaseTimedOut:
		return TimedOut
	case phase == v1alpha1.PhaseFailed && d.Status.StartedAt == nil:
		return Rejected
	case phase == v1alpha1.PhaseFailed:
		return Failed
	}
	return Drained
}

// Finished reads the column of that name in [LifeCycle].
func Finished(d *v1alpha1.NodeDrain) bool { return StateOf(d).row().Finished }

// Started reports whether the drain has left the queue. That is known even of one that cannot be decoded.
func Started(d *v1alpha1.NodeDrain) bool { return Phase(d) != v1alpha1.PhaseQueued }

// Succeeded reports whether the drain has done all that it was asked to.
func Succeeded(d *v1alpha1.NodeDrain) bool {
	return Finished(d) && !WentWrong(d) && !Misnamed(d) && Reached(d) != Undecodable
}

// In reports whether the state is one of those.
func (s State) In(states ...State) bool { return slices.Contains(states, s) }

// WentWrong reports whether the drain has failed or timed out.
func WentWrong(d *v1alpha1.NodeDrain) bool {
	return d.Status.Phase == v1alpha1.PhaseFailed || d.Status.Phase == v1alpha1.PhaseTimedOut
}

// HoldsNode reads the column of that name in [LifeCycle], for a node that is cordoned or is not.
func HoldsNode(d *v1alpha1.NodeDrain, cordoned bool) bool {
	holding := StateOf(d).row().HoldsNode
	released := WentWrong(d) && d.Annotations[v1alpha1.AnnotationReleased] == text.Time(StartedAt(d))
	return holding == Always || (holding == WhileCordoned && cordoned && !released)
}
