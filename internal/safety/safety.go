// Package safety is the one check that every irreversible operation passes. A permission given earlier may have gone
// stale, so the check reads the cluster again. docs/safety.md lists the promises that it keeps, by number.
package safety

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Operation is something that cannot be undone.
type Operation int

const (
	// Start cordons the node of a drain that is queued.
	Start Operation = iota
	// Evict also covers the deletions of onTimeout: Force.
	Evict
	// PostDrain is a NodeDrain's reboot, update, Node deletion or destruction.
	PostDrain
	// Forecast is the part of PostDrain that can be known before the drain has started, for `nodekeeper plan`.
	Forecast
	// Fence adds the out-of-service taint.
	Fence
	// ForceDelete deletes a pod that must not run twice.
	ForceDelete
	// Free deletes a pod or a VolumeAttachment of a Node that has been deleted.
	Free
	// Reap deletes the Node of a machine that is gone.
	Reap
	// Restart restarts an undrained machine, as a repair.
	Restart
	// PowerOff ends a repair that has not helped.
	PowerOff
	// Reapply retries a machine's provisioning.
	Reapply
	// Ask makes a NodeDrain for a group or a policy.
	Ask
	// Other is any other disruption, such as a group's NoExecute taint, or one by a function that a program has added.
	Other
)

// rule returns nil if the operation may go ahead as far as it is concerned.
type rule func(*check, context.Context) (*Objection, error)

// operations has, for each, the kind of work that it is to a Freeze, and the further rules that it must pass. The cheap reads come first.
var operations = map[Operation]struct {
	work  freezes.Work
	rules []rule
}{
	Start: {freezes.Start, []rule{
		(*check).notFromDryRun, (*check).noStorm, (*check).policyStillWantsIt, (*check).nobodyHoldsNode, (*check).notHandedOverInMidAction, (*check).withinBudget,
	}},
	Evict: {freezes.Planned, []rule{
		(*check).noStorm, (*check).rolloutNotStopped, (*check).groupStillWantsIt, (*check).groupIsOpen, (*check).policyStillWantsIt, (*check).withinBudget,
	}},
	PostDrain: {freezes.Planned, []rule{
		(*check).noStorm, (*check).rolloutNotStopped, (*check).groupStillWantsIt, (*check).groupIsOpen, (*check).policyStillWantsIt, (*check).nobodyHoldsNode,
		(*check).onlyActionOnNode, (*check).noStatefulPodIsAtRisk, (*check).noLatePods, (*check).noSkippedPods, (*check).noLocalVolumeIsLost,
		(*check).withinBudget, (*check).machineIsNotShared, (*check).majoritySurvives,
	}},
	Forecast:    {freezes.Start, []rule{(*check).noSkippedPods, (*check).noLocalVolumeIsLost, (*check).machineIsNotShared, (*check).majoritySurvives}},
	Fence:       {freezes.Urgent, []rule{(*check).provenOff, (*check).earlyProofIsOfThisNode}},
	ForceDelete: {freezes.Urgent, []rule{(*check).provenOff}},
	Free:        {freezes.Urgent, []rule{(*check).deletedAndProvenOff}},
	Reap:        {freezes.Urgent, []rule{(*check).stillDown, (*check).noStorm, (*check).noStatefulPodIsAtRisk}},
	Restart:     {freezes.Planned, repairRules},
	PowerOff:    {freezes.Planned, append(repairRules, (*check).noLocalVolumeIsLost)},
	Reapply:     {freezes.Planned, repairRules},
	Ask:         {work: freezes.Start},
	Other:       {work: freezes.Planned},
}

var repairRules = []rule{(*check).noStorm, (*check).mayBeRepaired, (*check).machineIsNotShared, (*check).majoritySurvives}

// Request asks whether an operation may go ahead on a node.
type Request struct {
	Env       function.Env
	Operation Operation
	Node      *corev1.Node
	// Drain is set for Start, Evict and PostDrain.
	Drain *v1alpha1.NodeDrain
	Now   time.Time
}

// Objection is a reason to wait. Its message names the promise, and its fix says what would unblock the operation.
type Objection struct {
	v1alpha1.Blocker
	// Again is when time alone ends the wait, if it does.
	Again time.Time
	// Conflict is the drain whose post-drain action is in the way, if one is.
	Conflict *v1alpha1.NodeDrain
}

func (o *Objection) String() string { return drains.Explain(o.Blocker) }

// Cite adds a promise's number to a reason to wait.
func Cite(promise int, reason string) string {
	return fmt.Sprintf("%s (safety promise %d)", reason, promise)
}

// check is one run of the rules.
type check struct {
	Request
	reader client.Reader
	// all is every Node, once a rule has needed that.
	all []corev1.Node
}

// needPerson lists the reasons that waiting does not remove.
var needPerson = []string{ReasonMajority, ReasonDuplicate, ReasonLocalVolumes, ReasonSkipped}

func (c *check) objection(promise int, reason, message, fix string) *Objection {
	return &Objection{Blocker: v1alpha1.Blocker{
		Reason: reason, Object: text.Object(c.Node), Message: Cite(promise, message), Fix: fix, NeedsPerson: slices.Contains(needPerson, reason),
	}}
}

// Check returns nil if the operation may go ahead, going by a Node and a NodeDrain that have just been read.
// An error means that the answer is unknown, and the operation must not go ahead.
func (req Request) Check(ctx context.Context, r client.Reader) (*Objection, error) {
	c := &check{Request: req, reader: r}
	for _, passes := range append([]rule{(*check).notFrozen}, operations[req.Operation].rules...) {
		if objection, err := passes(c, ctx); objection != nil || err != nil {
			return objection, err
		}
	}
	return nil, nil
}

// Recheck is Check on a fresh read of the Node and the NodeDrain too.
func (req Request) Recheck(ctx context.Context, r client.Reader) (*Objection, error) {
	c := &check{Request: req}
	if req.Operation != Free {
		node, err := nodes.Find(ctx, r, nodes.About(req.Node))
		if node == nil {
			return c.objection(6, ReasonWithdrawn, "the Node has been deleted", ""), err
		}
		req.Node = node
	}
	if req.Drain != nil {
		d, err := kube.Find[v1alpha1.NodeDrain](ctx, r, "", req.Drain.Name)
		if d == nil || d.UID != req.Drain.UID || d.DeletionTimestamp != nil || !req.Node.Spec.Unschedulable {
			return c.objection(6, ReasonWithdrawn, "the NodeDrain has been deleted, or its node uncordoned", ""), err
		}
		req.Drain = d
	}
	return req.Check(ctx, r)
}

// Guard makes an action recheck just before its write, and decline if it is blocked. If the step has already
// recorded an attempt, undo takes that back, since it is then certain that nothing was sent.
func (req Request) Guard(action function.Action, undo func(context.Context, client.Client) error) function.Action {
	do := action.Do
	action.Do = func(ctx context.Context, c client.Client) error {
		objection, err := req.Recheck(ctx, c)
		if objection == nil && err == nil {
			return do(ctx, c)
		}
		if undo != nil {
			err = errors.Join(err, undo(ctx, c))
		}
		if err != nil {
			return err
		}
		return function.DeclinedError(objection.String())
	}
	return action
}

// The reasons of objections, as a NodeDrain's blockers show them.
const (
	ReasonFrozen       = "Frozen"
	ReasonUnanswered   = "FreezeUnanswered"
	ReasonStorm        = "StormBrake"
	ReasonDryRun       = "MadeInDryRun"
	ReasonHeld         = "NodeHeld"
	ReasonLocalVolumes = "LocalVolumes"
	ReasonOverBudget   = "OverBudget"
	ReasonMajority     = "ControlPlaneMajority"
	ReasonDuplicate    = "DuplicateProviderID"
	ReasonInFlight     = "ActionInFlight"
	ReasonLatePods     = "LatePods"
	ReasonSkipped      = "SkippedPods"
	ReasonStateful     = "StatefulPods"
	ReasonWithdrawn    = "Withdrawn"
	ReasonStopped      = "RolloutStopped"
	ReasonClosed       = "GroupClosed"
)
