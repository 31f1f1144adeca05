package safety

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// withinBudget keeps promise 1. A silent node's pods may be serving, so it needs a slot like any other until it is proven
// off, or Kubernetes would evict them itself. The queue is what admits the drain of a Ready node.
func (c *check) withinBudget(ctx context.Context) (*Objection, error) {
	if drains.Urgent(c.Drain) || (c.Operation == Start && nodes.Ready(c.Node)) {
		return nil, nil
	}
	evidence, running, err := c.readRunning(ctx)
	if running == fact.No || err != nil {
		return nil, err
	}
	var givenUp time.Time
	if running == fact.Unknown {
		interruptions, err := nodes.RecentInterruptions(ctx, c.reader, c.Env.Settings)
		givenUp = interruptions.Restarted(evidence.DownSince(c.Now)).Add(nodes.RideOut)
		if err != nil || !c.Now.Before(givenUp) {
			return nil, err
		}
	}
	state, err := budget.Read(ctx, c.reader, c.Env.Settings)
	if err != nil {
		return nil, err
	}
	exceeded := state.Recheck(c.Drain).Exceeded
	if c.Operation == Start {
		exceeded = state.NoRoomFor(c.Node.Name)
	}
	if exceeded == nil {
		return nil, nil
	}
	objection := c.objection(1, ReasonOverBudget, exceeded.Message, exceeded.Fix)
	if running == fact.Unknown {
		objection.Again = givenUp
		objection.Fix = "its own node may still be running, so it goes ahead once that has been not Ready for " + text.Duration(nodes.RideOut) + "; " + nodes.FenceAdvice(c.Node)
	}
	return objection, nil
}

// notFromDryRun keeps promise 6 for a request whose maker may have counted on nothing coming of it.
func (c *check) notFromDryRun(context.Context) (*Objection, error) {
	if c.Env.DryRun || !fact.Protects(c.Drain.Annotations, v1alpha1.AnnotationDryRun) {
		return nil, nil
	}
	return c.objection(6, ReasonDryRun, "the NodeDrain was made during a dry run",
		fmt.Sprintf("delete it, or ask for it again with `kubectl annotate nodedrain %s %s-`", c.Drain.Name, v1alpha1.AnnotationDryRun)), nil
}

// nobodyHoldsNode keeps promise 6 for the drains of groups and policies. Someone may have taken the node since they were made.
// A machine that is about to go is emptied whoever holds it.
func (c *check) nobodyHoldsNode(ctx context.Context) (*Objection, error) {
	if !drains.Automatic(c.Drain) || (drains.Urgent(c.Drain) && !drains.ActionOf(c.Drain.Spec.Then).Acts()) {
		return nil, nil
	}
	if tool := nodes.OtherTool(c.Node); tool != "" {
		return c.objection(6, ReasonHeld, "another tool is working on the node ("+tool+")", "wait for that tool, or remove its mark"), nil
	}
	others, err := drains.OfNode(ctx, c.reader, "", c.Node.Name)
	if held := drains.HeldByPerson(c.Node, others); held != nil {
		return c.objection(6, ReasonHeld, held.Message, held.Fix), err
	}
	return nil, err
}

// onlyActionOnNode keeps the first half of promise 4.
func (c *check) onlyActionOnNode(ctx context.Context) (*Objection, error) {
	conflict, err := c.inFlightOn(ctx, c.Node)
	if conflict == nil {
		return nil, err
	}
	objection := c.objection(4, ReasonInFlight, fmt.Sprintf("the %s of NodeDrain %s is in flight on the node", conflict.Spec.Then, conflict.Name), "wait for that to end")
	objection.Conflict = conflict
	return objection, nil
}

// notHandedOverInMidAction keeps promise 4 for a person who waits for Drained. Their node must not go down a moment later.
func (c *check) notHandedOverInMidAction(ctx context.Context) (*Objection, error) {
	// A node with an action in flight is cordoned, so any other costs no read.
	if drains.ActionOf(c.Drain.Spec.Then).Acts() || drains.Urgent(c.Drain) || !c.Node.Spec.Unschedulable {
		return nil, nil
	}
	return c.onlyActionOnNode(ctx)
}

// inFlightOn returns the oldest other drain that is acting on a node. A drain says Finishing before it
// checks for the last time, so of two that start together, at least one sees the other.
func (c *check) inFlightOn(ctx context.Context, node *corev1.Node) (*v1alpha1.NodeDrain, error) {
	all, err := drains.OfNode(ctx, c.reader, "", node.Name)
	all = slices.DeleteFunc(all, func(d *v1alpha1.NodeDrain) bool {
		return drains.StateOf(d) != drains.Finishing || d.Status.NodeUID != node.UID || (c.Drain != nil && d.UID == c.Drain.UID)
	})
	if len(all) == 0 {
		return nil, err
	}
	return slices.MinFunc(all, drains.ByAge), nil
}

// noLatePods keeps promise 4 for a pod that was bound to the node after it was drained.
func (c *check) noLatePods(ctx context.Context) (*Objection, error) {
	in, err := eviction.Read(ctx, c.reader, c.Env.Settings, c.Drain, c.Node)
	if late := in.Late(c.Now); len(late) > 0 {
		fix := "they are evicted first"
		if drains.Sent(c.Drain) {
			fix = "delete them; the drain evicts no more once the " + string(c.Drain.Spec.Then) + " has been tried"
		}
		return c.objection(4, ReasonLatePods, "the node has pods again: "+text.List(pods.Names(late)), fix), nil
	}
	return nil, err
}

// noSkippedPods keeps promise 4 for pods that would survive a reboot, but not the removal of their node.
func (c *check) noSkippedPods(ctx context.Context) (*Objection, error) {
	if !c.removes() || c.Drain.Spec.AllowBarePods || nodes.Unreachable(c.Node) {
		return nil, nil
	}
	in, err := eviction.Read(ctx, c.reader, c.Env.Settings, c.Drain, c.Node)
	if skipped := in.Skipped(); len(skipped) > 0 {
		return c.objection(4, ReasonSkipped, fmt.Sprintf("%s would take down the skipped pods %s", c.Drain.Spec.Then, text.List(pods.Names(skipped))),
			"move or delete them, or make the request again with spec.allowBarePods"), nil
	}
	return nil, err
}

// removes reports whether the operation takes the node away for good.
func (c *check) removes() bool {
	return c.Drain != nil && drains.ActionOf(c.Drain.Spec.Then).Removes()
}

// groupStillWantsIt keeps promise 6 for a drain that a group made.
func (c *check) groupStillWantsIt(ctx context.Context) (*Objection, error) {
	name := drains.GroupOf(c.Drain)
	if name == "" {
		return nil, nil
	}
	all, err := groups.List(ctx, c.reader)
	i := slices.IndexFunc(all, func(g *v1alpha1.NodeGroup) bool { return g.Name == name })
	if i < 0 {
		return c.objection(6, ReasonWithdrawn, "group "+name+", which asked for this, has been deleted", "delete this NodeDrain"), err
	}
	group, see := all[i], "see `nodekeeper status "+name+"`"
	if invalid := groups.Validate(group); invalid != nil {
		return c.objection(6, ReasonWithdrawn, "group "+name+" is not valid: "+text.Cause(invalid), see), nil
	}
	input := drains.GroupInput{Group: group, Members: []*corev1.Node{c.Node}, OutsidePool: group.Status.OutsidePool}
	switch {
	case groups.Owner(all, c.Node) != group:
		input.Members = nil
	case c.removes() && group.Status.PoolError != "":
		return c.objection(6, ReasonWithdrawn, "it is not known whether group "+name+" can spare the machine, because its pool cannot be counted", see), nil
	case c.removes():
		input.Drains, err = drains.List(ctx, c.reader, "")
		if err == nil {
			input.Members, _, err = groups.Members(ctx, c.reader, all, group)
		}
	}
	if why := input.Withdrawn(c.Drain); why != "" {
		return c.objection(6, ReasonWithdrawn, why, see), err
	}
	return nil, err
}

// groupIsOpen keeps promise 6 for a drain that has outlasted its group's window, or whose group has been paused.
func (c *check) groupIsOpen(ctx context.Context) (*Objection, error) {
	reason, until, err := drains.GroupClosed(ctx, c.reader, c.Drain, c.Now)
	if reason == "" {
		return nil, err
	}
	objection := c.objection(6, ReasonClosed, reason, "")
	objection.Again = until
	return objection, nil
}

// rolloutNotStopped keeps promise 7 for the drains that a group had already made when a node broke.
func (c *check) rolloutNotStopped(ctx context.Context) (*Objection, error) {
	name := drains.GroupOf(c.Drain)
	if name == "" {
		return nil, nil
	}
	siblings, err := drains.List(ctx, c.reader, "", client.MatchingLabels{v1alpha1.LabelGroup: name})
	slices.SortFunc(siblings, drains.ByAge)
	for _, d := range siblings {
		if d.UID == c.Drain.UID || !drains.Sent(d) {
			continue
		}
		node, err := nodes.Find(ctx, c.reader, drains.About(d))
		if err != nil || drains.BrokeNode(d, node != nil) {
			return c.objection(7, ReasonStopped, drains.RolloutStopped(d), "see why, then delete that NodeDrain"), err
		}
	}
	return nil, err
}
