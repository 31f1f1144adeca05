package nodes

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
)

// Brake says why the storm brake is on, and is empty while it is off. It holds no count, so that
// each further node that fails does not change the reason written on all the others.
type Brake string

// The reasons for the storm brake.
const (
	Storm     Brake = "the storm brake is on: more than half of the nodes are not Ready"
	Uncounted Brake = "the storm brake is on: the nodes cannot be counted"
)

// RecentStates counts all nodes. In a storm hundreds of steps ask at once, so they share an answer for a second.
func RecentStates(ctx context.Context, r client.Reader) (kube.NodeStates, error) {
	return kube.ReadNodeStates(ctx, r, labels.Everything(), time.Second)
}

// ReadBrake returns the state of the storm brake.
func ReadBrake(ctx context.Context, r client.Reader) Brake {
	states, err := RecentStates(ctx, r)
	if err != nil {
		return Uncounted
	}
	return BrakeOf(states)
}

// BrakeOf applies the rule: when most nodes fail together, the fault is more likely in the network or the control plane.
func BrakeOf(states kube.NodeStates) Brake {
	ready := 0
	for _, n := range states {
		if n.Ready {
			ready++
		}
		if ready*2 >= len(states) {
			return ""
		}
	}
	if len(states)-ready > 1 {
		return Storm
	}
	return ""
}
