package guard

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// answerLimit is how long the guard may take over a Node that is not Ready, within the configuration's timeoutSeconds of 10.
const answerLimit = 8 * time.Second

// judgeNotReady keeps a Node that may only be cut off. Deleting it would start its stateful pods
// elsewhere, while the old ones still write.
func (g Guard) judgeNotReady(ctx context.Context, node *corev1.Node, dryRun bool) verdict {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	onNode, err := pods.OnNode(ctx, g.Reader, node.Name)
	if err != nil {
		return verdict{rule: "may-be-running", onlyWarn: true, objection: fmt.Sprintf("Node %s is not Ready, and its pods cannot be listed (%s).", node.Name, text.Cause(err))}
	}
	stateful := pods.AtRisk(onNode)
	if len(stateful)+len(node.Status.VolumesAttached) == 0 {
		return verdict{rule: "not-ready"}
	}

	// The provider is asked now, so the NodeMachine's older answer is not needed. An unreadable Lease voids no proof.
	evidence := nodes.Evidence{Node: node}
	evidence.AliveUntil, _ = nodes.AliveUntil(ctx, g.Reader, node)
	proof := evidence.Proof(time.Now())
	machine, _ := g.lookUp(ctx, node)
	_, listedByHand := g.Provider.(*static.Provider)
	running := machine.State == provider.Running && !listedByHand
	risk := fmt.Sprintf("Node %s is not Ready, but %s may still be running there, and deleting the Node would start a second copy: ",
		node.Name, text.List(pods.Names(stateful)))

	switch {
	case proof == nodes.ByPerson, proof != "" && !running, machine.State == provider.Stopped, machine.State == provider.Gone:
		if !dryRun {
			g.awaitDetach(ctx, node)
		}
		return verdict{rule: "not-ready"}
	case len(stateful) == 0:
		return verdict{rule: "not-ready"}
	case running:
		return verdict{rule: "running", onlyWarn: g.OrphansOnly, objection: risk +
			"the provider says that the machine is running. Power the machine off; " + nodes.FenceAdvice(node) + ". " + override(node)}
	}
	return verdict{rule: "may-be-running", onlyWarn: true, objection: risk + "it is not known whether the machine is off."}
}

// awaitDetach delays the deletion until fencing has freed the node's volumes, or ctx ends. Kubernetes honours the
// out-of-service taint only on a Node that exists, and a cloud controller deletes one within seconds of its failure.
func (g Guard) awaitDetach(ctx context.Context, node *corev1.Node) {
	_ = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		latest, err := kube.Find[corev1.Node](ctx, g.Reader, "", node.Name)
		return latest == nil || len(latest.Status.VolumesAttached) == 0, err
	})
}
