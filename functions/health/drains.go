package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const cause = "health"

// obstacle says why no drain may be made for the node now, or is "". Little stands in the way of an urgent one.
func (n nodeDecision) obstacle(urgent bool) string {
	request := safety.Request{Operation: safety.Ask, Node: n.node, Now: n.now, Drain: &v1alpha1.NodeDrain{Spec: v1alpha1.NodeDrainSpec{Urgent: urgent}}}
	frozen, held := request.Frozen(n.freezes), drains.HeldByPerson(n.node, n.drainsOf[n.node.Name])
	switch tool := nodes.OtherTool(n.node); {
	case frozen != nil:
		n.timer.LookAgain(frozen.Again)
		return frozen.String()
	case urgent:
	case n.brake.Reason != "":
		return string(n.brake.Reason)
	case tool != "":
		return "another tool is working on the node (" + tool + ")"
	case held != nil:
		return n.waitForPerson(held.Message + ": " + held.Fix)
	case nodes.Joining(n.node), n.node.DeletionTimestamp != nil:
		return "the node is still joining, or is being deleted"
	}
	return ""
}

// waitForPerson returns the obstacle. A person is told of it with the status write that makes it the node's message.
func (n nodeDecision) waitForPerson(obstacle string) string {
	message := "NodeHealthPolicy " + n.NodeHealthPolicy.Name + " finds a fault, but " + obstacle
	call := history.Call{About: n.node, What: "Drain", Occasion: message + n.node.Status.NodeInfo.BootID, Message: message}
	n.needPerson(call, strings.HasSuffix(n.storedMessage, obstacle))
	return obstacle
}

// isUrgent reports whether an urgent rule has matched for long enough.
func (n nodeDecision) isUrgent() bool {
	return slices.ContainsFunc(n.Faults, func(f v1alpha1.Fault) bool {
		rule := n.Rule(f.Rule)
		return rule != nil && rule.Urgent && f.Since != nil && f.UnknownSince == nil && !n.before(f.Since.Add(rule.For.Duration))
	})
}

// isNearDeadline reports whether the rule's drain would be urgent as soon as it was made.
func (n nodeDecision) isNearDeadline(name string) bool {
	rule := n.Rule(name)
	if rule == nil || rule.Deadline(n.node) == nil {
		return false
	}
	return !n.before(drains.UrgentAt(drains.WithTemplate(v1alpha1.NodeDrainSpec{Deadline: rule.Deadline(n.node)}, n.Spec.Drain)))
}

// hurry makes the drain that holds the node urgent, if its machine has since been found to be about to go.
func (n nodeDecision) hurry(hold *v1alpha1.NodeDrain) {
	if drains.Finished(hold) || !n.isUrgent() {
		return
	}
	after := hold.DeepCopy()
	after.Spec.Urgent = true
	n.actions = append(n.actions, function.Patch("make urgent", hold, after, "an urgent rule matches its node")...)
}

func (n nodeDecision) create(wanted *v1alpha1.HealthDrain) {
	isHold := wanted == n.Hold
	spec := v1alpha1.NodeDrainSpec{Then: wanted.Then, Reason: "rule " + wanted.Rule + " matches", Urgent: isHold && n.isUrgent()}

	if rule := n.Rule(wanted.Rule); rule != nil {
		spec.Reason = text.Cut("rule "+rule.Name+": "+rule.Evidence(n.node), 256)
		if isHold {
			spec.Deadline = rule.Deadline(n.node)
		}
	}

	if obstacle := cmp.Or(n.suspect[wanted.Rule], n.obstacle(spec.Urgent || (isHold && n.isNearDeadline(wanted.Rule)))); obstacle != "" {
		n.Message = obstacle
		return
	}
	if drains.ActionOf(wanted.Then).Reboots {
		spec.BootID = n.node.Status.NodeInfo.BootID
	}
	drain := drains.New(n.node, cause, "", drains.WithTemplate(spec, n.Spec.Drain))
	// The node would only be taken out again, without end.
	if drain.Spec.OnTimeout == v1alpha1.OnTimeoutRelease {
		drain.Spec.OnTimeout = v1alpha1.OnTimeoutStay
	}
	drain.Name, drain.Labels[v1alpha1.LabelHealthPolicy] = wanted.Name, n.NodeHealthPolicy.Name
	n.actions = append(n.actions, drains.Create(drain, n.NodeHealthPolicy, "rule "+wanted.Rule+" matches "+n.node.Name))
}
