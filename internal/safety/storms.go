package safety

import (
	"context"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
)

// gatherRecheck is how soon an operation that waits on late Leases looks again. The source may not be watching those.
const gatherRecheck = 2 * time.Second

// noStorm keeps promise 11: a silent node may be running, and when most are silent that is the likelier case.
func (c *check) noStorm(ctx context.Context) (*Objection, error) {
	if c.Drain != nil && drains.Urgent(c.Drain) {
		return nil, nil
	}
	evidence, running, err := c.readRunning(ctx)
	// A repair could switch a machine on again, so for that a proof changes nothing.
	if err != nil || (running == fact.No && (c.Drain != nil || c.Operation == Reap)) {
		return nil, err
	}
	why, until := nodes.ReadBrake(ctx, c.reader, c.Env.Settings).Blocks(evidence, c.Now)
	if why == "" {
		gathering, err := nodes.InGatheringStorm(ctx, c.reader, c.Node, c.Now)
		if !gathering {
			return nil, err
		}
		why, until = string(nodes.Gathering), c.Now.Add(gatherRecheck)
	}
	objection := c.objection(11, ReasonStorm, why, "check the network and the control plane")
	if c.Drain != nil {
		objection.Fix += ", or set spec.urgent"
	}
	objection.Again = until
	return objection, nil
}

// readRunning says whether the node's machine is running. A node that is Ready costs no read.
func (c *check) readRunning(ctx context.Context) (nodes.Evidence, fact.Answer, error) {
	if nodes.Ready(c.Node) {
		return nodes.Evidence{Node: c.Node}, fact.Yes, nil
	}
	evidence, err := nodes.ReadEvidence(ctx, c.reader, c.Env, c.Node)
	if !c.proves(evidence) {
		return evidence, fact.Unknown, err
	}
	return evidence, evidence.Running(c.Now), err
}
