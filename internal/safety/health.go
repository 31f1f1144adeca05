package safety

import (
	"context"
	"slices"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// policyStillWantsIt keeps promise 6 for a drain that a NodeHealthPolicy made.
func (c *check) policyStillWantsIt(ctx context.Context) (*Objection, error) {
	name := c.Drain.Labels[v1alpha1.LabelHealthPolicy]
	if name == "" {
		return nil, nil
	}
	withdrawn := func(why, fix string) *Objection {
		return c.objection(6, ReasonWithdrawn, "NodeHealthPolicy "+name+" "+why, fix)
	}
	stored, err := kube.Find[v1alpha1.NodeHealthPolicy](ctx, c.reader, "", name)
	if stored == nil {
		return withdrawn("has been deleted", "delete this NodeDrain"), err
	}
	policy, invalid := health.Parse(stored)
	if invalid != nil {
		return withdrawn("is not valid: "+text.Cause(invalid), "fix it"), nil
	}
	isThis := func(d *v1alpha1.HealthDrain) bool { return d != nil && d.Name == c.Drain.Name }
	i := slices.IndexFunc(stored.Status.Nodes, func(n v1alpha1.NodeHealth) bool { return n.Hold != nil && (isThis(n.Hold) || isThis(n.Step)) })
	if i < 0 {
		return withdrawn("no longer wants this", ""), nil
	}
	entry := stored.Status.Nodes[i]
	rule := policy.Rule(entry.Hold.Rule)
	if isThis(entry.Step) {
		rule = policy.Rule(entry.Step.Rule)
		if why := policy.Withdrawn(entry, c.Node); why != "" {
			return withdrawn("has changed: "+why, ""), nil
		}
		if c.removes() && rule.Fault(c.Node) == fact.No {
			return withdrawn("finds no fault on the node now", "it goes ahead if the fault comes back within healthyFor"), nil
		}
	}
	if rule != nil && c.Operation != Evict && rule.Fault(c.Node) == fact.Unknown {
		why := "cannot tell whether the node has its fault, because the node is unreachable, or " + rule.Sign() + " is Unknown or has gone"
		return withdrawn(why, "check the node and its detector"), nil
	}
	if err := policy.ReadNodes(ctx, c.reader); err != nil || rule == nil {
		return nil, err
	}
	if why := policy.Suspect(*rule); why != "" {
		return withdrawn("waits, because "+why, "check the detector"), nil
	}
	return nil, nil
}
