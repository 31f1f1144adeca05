package safety

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// provenOff keeps promise 5.
func (c *check) provenOff(ctx context.Context) (*Objection, error) {
	evidence, err := nodes.ReadEvidence(ctx, c.reader, c.Env, c.Node)
	// An early proof must pass the fence's further checks before any other operation can rest on it.
	if c.proves(evidence) && (c.Operation == Fence || evidence.Running(c.Now) == fact.No) {
		return nil, err
	}
	objection := c.objection(5, ReasonStateful, "there is no proof of power-off", nodes.FenceAdvice(c.Node))
	if c.Now.Before(evidence.AliveUntil) {
		objection.Again = evidence.AliveUntil
	}
	return objection, err
}

// earlyProofIsOfThisNode keeps promise 5 for a node that reads Ready. If two Nodes name one machine, the answer may be about the other.
// It lists the NodeMachines, because a rack can fail at once and they are a tenth the size of the Nodes.
func (c *check) earlyProofIsOfThisNode(ctx context.Context) (*Objection, error) {
	if !nodes.Ready(c.Node) || c.Node.Spec.ProviderID == "" {
		return nil, nil
	}
	var records v1alpha1.NodeMachineList
	err := kube.List(ctx, c.reader, &records)
	for _, other := range records.Items {
		if other.Name != c.Node.Name && strings.EqualFold(other.Spec.ProviderID, c.Node.Spec.ProviderID) {
			return c.objection(5, ReasonDuplicate, "the node "+other.Name+" has the same providerID", "it is fenced once Kubernetes marks it not Ready"), nil
		}
	}
	return nil, err
}

// proves takes no answer that a dry run has stored, because that may have been trying out another provider.
func (c *check) proves(e nodes.Evidence) bool {
	proof := e.Proof(c.Now)
	return proof != "" && (!proof.IsProviders() || !e.Record.Status.DryRun)
}

// noStatefulPodIsAtRisk keeps promise 5 when a Node is deleted, since Kubernetes then force-deletes its pods.
func (c *check) noStatefulPodIsAtRisk(ctx context.Context) (*Objection, error) {
	if c.Drain != nil && drains.ActionOf(c.Drain.Spec.Then).OnMachine {
		return nil, nil
	}
	onNode, err := pods.OnNode(ctx, c.reader, c.Node.Name)
	stateful := pods.AtRisk(onNode)
	if len(stateful) == 0 {
		return nil, err
	}
	objection, err := c.provenOff(ctx)
	if objection != nil {
		objection.Message = Cite(5, text.List(pods.Names(stateful))+" could run twice if the Node were deleted")
	}
	return objection, err
}

// deletedAndProvenOff keeps promise 5 after the Node has gone. A new Node of the same name ends the matter.
func (c *check) deletedAndProvenOff(ctx context.Context) (*Objection, error) {
	record, err := nodes.Record(ctx, c.reader, c.Node)
	if record != nil && c.proves(nodes.Evidence{Node: c.Node, Record: record}) {
		var successor *corev1.Node
		successor, err = kube.Find[corev1.Node](ctx, c.reader, "", c.Node.Name)
		if successor == nil {
			return nil, err
		}
	}
	return c.objection(5, ReasonStateful, "the proof of power-off has expired, or a Node has the name again", "it goes ahead if the name is free, and the provider confirms that the machine is off"), err
}

// stillDown keeps promise 6 for a Node that is about to be reaped.
func (c *check) stillDown(ctx context.Context) (*Objection, error) {
	aliveUntil, err := nodes.AliveUntil(ctx, c.reader, c.Node)
	if nodes.Ready(c.Node) || c.Now.Before(aliveUntil) {
		return c.objection(6, ReasonWithdrawn, "the kubelet is alive", "fix the provider's inventory, or power the machine off"), err
	}
	return nil, err
}
