package guard

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// providerLimit leaves the guard time to answer within its webhook's timeoutSeconds of 10.
const providerLimit = 6 * time.Second

// nodeFacts is what is known about a Node that someone wants to delete.
type nodeFacts struct {
	Ready bool
	// Pods names the pods that a drain would have to move, and StatefulPods those that must not run twice.
	Pods, StatefulPods []string
	PodsError          error
	// Leftovers names the pods that a drain has left on a Ready node, or that came back after it. Pods leaves them out.
	Leftovers []string
	// Orphan means that the Node is Ready, yet the provider says that it has no machine.
	Orphan        bool
	ProviderError error
	// Running is found out only for a Node that is not Ready, and has stateful pods or attached volumes.
	// Yes means that a provider other than static says so.
	Running fact.Answer
}

// inspect gathers the facts, and stops once those that it has settle the verdict. The provider may be nil.
func inspect(ctx context.Context, r client.Reader, p provider.Provider, node *corev1.Node) nodeFacts {
	f := nodeFacts{Ready: nodes.Ready(node)}
	if f.Ready {
		f.Orphan, f.ProviderError = isOrphan(ctx, p, node)
		if f.Orphan || f.ProviderError != nil {
			return f
		}
	}
	onNode, err := pods.OnNode(ctx, r, node.Name)
	moving := pods.Filter(onNode, mustMove)
	if f.Ready && node.Spec.Unschedulable && len(moving) > 0 {
		isLeftover := leftovers(ctx, r, node)
		f.Leftovers, moving = pods.Names(pods.Filter(moving, isLeftover)), slices.DeleteFunc(moving, isLeftover)
	}
	f.Pods, f.StatefulPods, f.PodsError = pods.Names(moving), pods.Names(pods.AtRisk(onNode)), err
	if !f.Ready && err == nil && len(f.StatefulPods)+len(node.Status.VolumesAttached) > 0 {
		f.Running = running(ctx, r, p, node)
	}
	return f
}

// mustMove leaves out the pods that Cluster API's drain skips, because Cluster API deletes the Node next.
func mustMove(pod *corev1.Pod) bool {
	return pods.Movable(pod) && !pods.AsksToBeSkipped(pod)
}

// isOrphan needs no cross-check, because a wrong answer only denies a deletion.
func isOrphan(ctx context.Context, p provider.Provider, node *corev1.Node) (bool, error) {
	if p == nil || nodes.IsVirtual(node) {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, providerLimit)
	defer cancel()
	machine, err := machines.Ask(ctx, p, node)
	if errors.Is(err, provider.ErrNotMine) {
		return false, nil
	}
	return err == nil && machine.State == provider.Gone, err
}

// running asks the provider now, so it needs no NodeMachine. A Lease that cannot be read cancels no proof.
func running(ctx context.Context, r client.Reader, p provider.Provider, node *corev1.Node) fact.Answer {
	evidence := nodes.Evidence{Node: node}
	evidence.AliveUntil, _ = nodes.AliveUntil(ctx, r, node)
	proof := evidence.Proof(time.Now())
	if proof == nodes.ManuallyConfirmed {
		return fact.No
	}
	state := machineState(ctx, r, p, node)
	_, listedByHand := p.(*static.Provider)
	switch {
	case state == provider.Running && !listedByHand:
		return fact.Yes
	case time.Now().Before(evidence.AliveUntil), state == provider.Changing:
		return fact.Unknown
	case proof != "":
		return fact.No
	case state != provider.Stopped && state != provider.Gone:
		return fact.Unknown
	}
	if record, _ := nodes.Record(ctx, r, node); record != nil && record.Status.Disputed {
		return fact.Unknown
	}
	return fact.No
}

// machineState asks a second time if the provider says that the machine is off, since it may err for a moment.
// A node that is fenced has had its two answers.
func machineState(ctx context.Context, r client.Reader, p provider.Provider, node *corev1.Node) provider.State {
	ctx, cancel := context.WithTimeout(ctx, providerLimit)
	defer cancel()
	machine, _ := machines.Lookup(ctx, r, p, node)
	if (machine.State != provider.Stopped && machine.State != provider.Gone) || nodes.HasTaint(node, v1alpha1.TaintOutOfService) {
		return machine.State
	}
	select {
	case <-ctx.Done():
		return ""
	case <-time.After(nodes.ProofTakes):
	}
	machine, _ = machines.Lookup(ctx, r, p, node)
	return machine.State
}

// isGraceful reports whether the Node is already being deleted, or Karpenter will drain it first.
func isGraceful(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.Contains(node.Finalizers, nodes.KarpenterFinalizer)
}

// awaitDetach returns once fencing has freed the node's volumes, or ctx ends. Kubernetes honours the
// out-of-service taint only on a Node that exists, and a cloud controller deletes one within seconds of its failure.
func awaitDetach(ctx context.Context, r client.Reader, node string) {
	_ = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		latest, err := kube.Find[corev1.Node](ctx, r, "", node)
		return latest == nil || len(latest.Status.VolumesAttached) == 0, err
	})
}
