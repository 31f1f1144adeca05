// Package machines makes the calls to the provider, and cross-checks an answer that a machine is gone.
package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// callLimit leaves a step the time to record that the provider did not answer.
	callLimit = 8 * time.Second
	// maxCrossChecks bounds the further look-ups that one Gone can cause.
	maxCrossChecks = 5
	// maxCandidates bounds the search for them, in a cluster where most nodes are not the provider's.
	maxCandidates = 25
)

// ErrWrongAccount means that the provider knows none of the cluster's machines.
var ErrWrongAccount = errors.New("the provider says that this machine is gone, but so it says of every other node checked, " +
	"so it is not believed: check its credentials, account and region, or the inventory")

// Ref returns what a provider is told about the node.
func Ref(node *corev1.Node) provider.Node {
	return provider.Node{Name: node.Name, ProviderID: node.Spec.ProviderID}
}

// Call makes one call to the provider, within its time limit, and counts it.
func Call(ctx context.Context, name string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	err := call(ctx)
	metrics.ProviderCall(name, err != nil && !errors.Is(err, provider.ErrNotMine))
	return err
}

// Ask returns the provider's answer about the node's machine, just as it gave it.
func Ask(ctx context.Context, p provider.Provider, node *corev1.Node) (machine provider.Machine, err error) {
	err = Call(ctx, "Lookup", func(ctx context.Context) error {
		machine, err = p.Lookup(ctx, Ref(node))
		return err
	})
	return machine, err
}

// Lookup asks about the node's machine. With credentials for the wrong account every machine looks
// gone, so Gone is passed on only if the provider can see another node's machine, or has no other.
func Lookup(ctx context.Context, r client.Reader, p provider.Provider, node *corev1.Node) (provider.Machine, error) {
	if p == nil {
		return provider.Machine{}, errors.New("this process has no provider: set NODEKEEPER_PROVIDER")
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	machine, err := Ask(ctx, p, node)
	switch {
	case err != nil:
		return provider.Machine{}, err
	case machine.State == provider.Gone:
		if err := crossCheck(ctx, r, p, node.Name); err != nil {
			return provider.Machine{}, err
		}
	case !slices.Contains([]provider.State{provider.Running, provider.Stopped, provider.Failed, provider.Changing}, machine.State):
		return provider.Machine{}, fmt.Errorf("the provider answered with the unknown state %q", machine.State)
	}
	return machine, nil
}

func crossCheck(ctx context.Context, r client.Reader, p provider.Provider, gone string) error {
	states, err := nodes.RecentStates(ctx, r)
	if err != nil {
		return err
	}
	var failure error
	answered := 0
	for _, name := range otherNodes(states, gone) {
		node, err := kube.Find[corev1.Node](ctx, r, "", name)
		if node == nil {
			failure = cmp.Or(failure, err)
			continue
		}
		switch machine, err := Ask(ctx, p, node); {
		case errors.Is(err, provider.ErrNotMine):
			continue
		case err != nil:
			failure = cmp.Or(failure, fmt.Errorf("checking that the provider can see other machines: %w", err))
		case machine.State == provider.Gone:
			failure = ErrWrongAccount
		default:
			return nil
		}
		if answered++; answered == maxCrossChecks {
			break
		}
	}
	return failure
}

// otherNodes picks other nodes, Ready ones first, spread over the names so that one pool does not supply them all.
func otherNodes(states kube.NodeStates, gone string) []string {
	var ready, rest []string
	for _, name := range slices.Sorted(maps.Keys(states)) {
		switch {
		case name == gone:
		case states[name].Ready:
			ready = append(ready, name)
		default:
			rest = append(rest, name)
		}
	}
	var picked []string
	for _, name := range slices.Concat(spread(ready, maxCrossChecks), spread(ready, maxCandidates), spread(rest, maxCrossChecks)) {
		if !slices.Contains(picked, name) {
			picked = append(picked, name)
		}
	}
	return picked
}

func spread(names []string, n int) []string {
	n = min(n, len(names))
	picked := make([]string, n)
	for i := range picked {
		picked[i] = names[i*(len(names)-1)/max(1, n-1)]
	}
	return picked
}

// operation returns the provider's method for op, or nil if it has none.
func operation(p provider.Provider, op provider.Operation) func(context.Context, provider.Node) error {
	if p, ok := p.(provider.Reapplier); ok && op == provider.Reapply {
		return p.Reapply
	}
	if p, ok := p.(provider.Restarter); ok && op == provider.Restart {
		return p.Restart
	}
	if p, ok := p.(provider.Stopper); ok && op == provider.PowerOff {
		return p.PowerOff
	}
	if p, ok := p.(provider.Deleter); ok && op == provider.Delete {
		return p.Delete
	}
	return nil
}

// Operations lists what the provider can do to a machine, for its NodeMachine.
func Operations(p provider.Provider, machine provider.Machine) []string {
	var ops []string
	for _, op := range []provider.Operation{provider.Delete, provider.PowerOff, provider.Reapply, provider.Restart} {
		if operation(p, op) != nil && !slices.Contains(machine.Cannot, op) {
			ops = append(ops, string(op))
		}
	}
	return ops
}

// Do starts an operation on the node's machine.
func Do(ctx context.Context, p provider.Provider, op provider.Operation, node *corev1.Node) error {
	do := operation(p, op)
	if do == nil {
		return fmt.Errorf("%w: the provider has no operation %s", provider.ErrRefused, op)
	}
	return Call(ctx, string(op), func(ctx context.Context) error { return do(ctx, Ref(node)) })
}

// Confirm makes a plan that was decided from a NodeMachine go ahead only if the provider still gives one of the expected answers.
func Confirm(plan function.Plan, p provider.Provider, node *corev1.Node, expected ...provider.State) function.Plan {
	confirmed := plan
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		machine, err := Lookup(ctx, r, p, node)
		if err != nil {
			return function.Plan{}, fmt.Errorf("confirming with the provider: %w", err)
		}
		if !slices.Contains(expected, machine.State) {
			return function.Wait(time.Time{}, "the provider now says that the machine is %s", machine.State), nil
		}
		return confirmed, nil
	}
	return plan
}
