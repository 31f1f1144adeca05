package nodes

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// BrakeReason says why the storm brake is on, and is empty while it is off. It has no count, so that
// each further node that fails does not change the reason written on all the others.
type BrakeReason string

// The reasons for the storm brake.
const (
	Storm      BrakeReason = "the storm brake is on: more than half of the nodes are not Ready"
	Gathering  BrakeReason = "the storm brake is on: more than half of the kubelets have stopped renewing their Leases"
	Uncounted  BrakeReason = "the storm brake is on: the nodes cannot be counted"
	Unrecorded BrakeReason = "the storm brake is on: the ConfigMap " + InterruptionLedger + " cannot be read"
	Lifting    BrakeReason = "the storm brake is on: the function brake has yet to record the end of the storm"
)

const (
	// comeBack is how long a kubelet may take to reconnect: 45 s to give up on a dead connection, and one more heartbeat.
	comeBack = time.Minute
	// RideOut is how long Kubernetes leaves pods on a node that is not Ready, by default.
	RideOut = 5 * time.Minute
)

// Brake is the state of the storm brake, and what it remembers.
type Brake struct {
	Reason BrakeReason
	Interruptions
}

// RecentStates counts all nodes. In a storm hundreds of steps ask at once, so they share an answer for a second.
func RecentStates(ctx context.Context, r client.Reader) (States, error) {
	return ReadStates(ctx, r, labels.Everything(), kube.MaxAge)
}

// ReadBrake returns the storm brake. It is on if either the nodes or the record of storms cannot be read.
func ReadBrake(ctx context.Context, r client.Reader, settings function.Settings) Brake {
	states, err := RecentStates(ctx, r)
	if err != nil {
		return Brake{Reason: Uncounted}
	}
	interruptions, err := RecentInterruptions(ctx, r, settings)
	brake := Brake{BrakeOf(states), interruptions}
	switch {
	case brake.Reason != "":
	case err != nil:
		brake.Reason = Unrecorded
	case interruptions.InStorm():
		brake.Reason = Lifting
	}
	return brake
}

// BrakeOf applies the rule: when most machines fail together, the fault is more likely in the network or the control plane.
func BrakeOf(states States) BrakeReason {
	if mostMachines(states, func(_ string, n State) bool { return !n.Ready }) {
		return Storm
	}
	return ""
}

func mostMachines(states States, failed func(string, State) bool) bool {
	down, up := 0, 0
	for name, n := range states {
		switch {
		case n.Virtual:
		case failed(name, n):
			down++
		default:
			up++
		}
		if 2*up >= len(states) {
			return false
		}
	}
	return down > 1 && down > up
}

// Blocks says why nothing may be done to a node that may be running, or is "". The time is when that ends by itself.
// Nodes do not all come back from a storm in the same second, so the brake stays on a little longer for the last ones.
func (b Brake) Blocks(e Evidence, now time.Time) (why string, until time.Time) {
	if b.Reason != "" {
		return string(b.Reason), time.Time{}
	}
	until = b.CalmSince().Add(comeBack)
	// A kubelet that comes back often says at first that it is not Ready, which is no new failure.
	failedSince := Unreachable(e.Node) && !e.DownSince(now).Before(b.CalmSince())
	if Ready(e.Node) || !now.Before(until) || failedSince {
		return "", time.Time{}
	}
	return "a storm or nodekeeper's own downtime has just ended, and the node has until " + text.Time(until) + " to come back", until
}

// InGatheringStorm reports whether most kubelets are silent, although Kubernetes has yet to mark most of their nodes. It marks
// the nodes of one outage over ten seconds or more, so the first of them looks like a failure of its own.
func InGatheringStorm(ctx context.Context, r client.Reader, node *corev1.Node, now time.Time) (bool, error) {
	states, err := RecentStates(ctx, r)
	// Listing the Leases is worth it only once Kubernetes has marked a node.
	if err != nil || (Ready(node) && !slices.ContainsFunc(slices.Collect(maps.Values(states)), func(n State) bool { return !n.Ready })) {
		return false, err
	}
	leases, err := recentLeases(ctx, r)
	if err != nil {
		return false, err
	}
	own, marked := leases[node.Name], NotReadySince(node)
	justMarked := Unreachable(node) && now.Sub(marked) <= RideOut && own.Renewal != "" && !own.RenewedAfter(marked)
	return mostMachines(states, func(name string, n State) bool {
		renewed := leases[name].renewedAt
		// A node that reads Ready although its Lease is much older than this one's does not send its heartbeats that way.
		silentSince := justMarked && renewed.Before(own.LateAt(0)) && renewed.After(own.renewedAt.Add(-maxLease))
		return !n.Ready || silentSince || leases[name].JustStopped(now)
	}), nil
}
