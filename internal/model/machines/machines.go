// Package machines makes the calls to the provider, and cross-checks an answer that a machine is gone.
package machines

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// callLimit bounds one call. A look-up and its cross-check then still leave a step the time to record that there was no answer.
const callLimit = 8 * time.Second

// Ref returns what a provider is told about the node.
func Ref(node *corev1.Node) provider.Node {
	return provider.Node{Name: node.Name, ProviderID: node.Spec.ProviderID, SystemUUID: node.Status.NodeInfo.SystemUUID}
}

// Call makes one call to the provider, within its time limit, and counts it.
func Call(ctx context.Context, name string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	err := call(ctx)
	// Answers about Nodes that are not the provider's, such as Fargate's, would hide an outage in the ratio of errors.
	if !errors.Is(err, provider.ErrNotMine) {
		metrics.ProviderCall(name, err != nil && !errors.Is(err, context.Canceled))
	}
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

// operation returns the provider's method for op, or nil if it has none.
func operation(p provider.Provider, op provider.Operation) func(context.Context, provider.Node) error {
	if p, ok := p.(provider.Reapplier); ok && op == provider.Reapply {
		return p.Reapply
	}
	if p, ok := p.(provider.Restarter); ok && op == provider.Restart {
		return p.Restart
	}
	if p, ok := p.(provider.Resetter); ok && op == provider.Reset {
		return p.Reset
	}
	if p, ok := p.(provider.Stopper); ok && op == provider.PowerOff {
		return p.PowerOff
	}
	if p, ok := p.(provider.Deleter); ok && op == provider.Delete {
		return p.Delete
	}
	return nil
}

// CompleteHook is among the [Operations] of a provider whose cloud can pause a termination.
const CompleteHook = "CompleteHook"

// Operations lists what the provider can do to a machine, for its NodeMachine.
func Operations(p provider.Provider, machine provider.Machine) []string {
	var ops []string
	if _, ok := p.(provider.HookKeeper); ok {
		ops = append(ops, CompleteHook)
	}
	for _, op := range []provider.Operation{provider.Delete, provider.PowerOff, provider.Reapply, provider.Reset, provider.Restart} {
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
func (l *Limiter) Confirm(plan function.Plan, p provider.Provider, node *corev1.Node, expected ...provider.State) function.Plan {
	confirmed := plan
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		machine, err := l.Lookup(ctx, r, p, node)
		// Sending the event again would change neither.
		if errors.Is(err, ErrRateLimited) || errors.Is(err, ErrWrongAccount) {
			return function.Wait(time.Time{}, "%v", err), nil
		}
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
