package providertest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func (s *suite) checkStates(ctx context.Context) {
	for _, state := range s.States {
		what := fmt.Sprintf("Lookup of a %s machine", state)
		m, err := s.Provider.Lookup(ctx, s.NewMachine(state))
		switch {
		case !s.succeeds(what, err):
		case m.State != state:
			s.errorf("%s: got %q", what, m.State)
		case m.ID == "" && state != provider.Gone:
			s.errorf("%s: no ID", what)
		}
	}
}

func (s *suite) checkStrangers(ctx context.Context) {
	pool := s.somePool()
	for _, node := range s.Foreign {
		for _, c := range nodeCalls(s.Provider, node, pool) {
			s.expectNotMine(fmt.Sprintf("%s of foreign node {%s %s}", c.name, node.Name, node.ProviderID), c.do(ctx))
		}
	}
	for _, node := range s.OutOfReach {
		for _, c := range nodeCalls(s.Provider, node, pool) {
			s.expectUnknown(fmt.Sprintf("%s of out-of-reach node {%s %s}", c.name, node.Name, node.ProviderID), c.do(ctx))
		}
	}
}

func (s *suite) expectNotMine(what string, err error) {
	if !errors.Is(err, provider.ErrNotMine) {
		s.errorf("%s: got %q, want ErrNotMine", what, fmt.Sprint(err))
	}
}

// try runs op on a new machine, if the harness can make one in that state, and reports whether op went ahead.
// An operation that Lookup lists in Cannot must be refused instead.
func (s *suite) try(ctx context.Context, op provider.Operation, from provider.State, method func(context.Context, provider.Node) error) (provider.Node, bool) {
	if !slices.Contains(s.States, from) {
		return provider.Node{}, false
	}
	what := fmt.Sprintf("%s of a %s machine", op, from)
	node := s.NewMachine(from)
	m, err := s.Provider.Lookup(ctx, node)
	if !s.succeeds("Lookup before "+what, err) {
		return node, false
	}
	err = method(ctx, node)
	if from == provider.Gone || !slices.Contains(m.Cannot, op) {
		return node, s.succeeds(what, err)
	}
	if !errors.Is(err, provider.ErrRefused) {
		s.errorf("%s that lists it in Cannot: got %q, want ErrRefused", what, fmt.Sprint(err))
	}
	return node, false
}

func (s *suite) checkReapply(ctx context.Context) {
	p, ok := s.Provider.(provider.Reapplier)
	if !ok {
		return
	}
	if node, ok := s.try(ctx, provider.Reapply, provider.Failed, p.Reapply); ok {
		s.expectState(ctx, "Lookup after Reapply", node, provider.Running)
	}
}

func (s *suite) checkReboots(ctx context.Context) {
	for _, r := range reboots(s.Provider) {
		node, ok := s.try(ctx, r.op, provider.Running, r.do)
		if !ok {
			continue
		}
		s.expectState(ctx, "Lookup after "+string(r.op), node, provider.Running)
		n := s.Restarts(node)
		if n != 1 {
			s.errorf("%s: the machine restarted %d times, want 1", r.op, n)
		}
	}
}

func (s *suite) checkPowerOff(ctx context.Context) {
	p, ok := s.Provider.(provider.Stopper)
	if !ok {
		return
	}
	for _, from := range []provider.State{provider.Running, provider.Failed, provider.Stopped} {
		if node, ok := s.try(ctx, provider.PowerOff, from, p.PowerOff); ok {
			s.expectState(ctx, fmt.Sprintf("Lookup after PowerOff of a %s machine", from), node, provider.Stopped)
		}
	}
}

func (s *suite) checkDelete(ctx context.Context) {
	p, ok := s.Provider.(provider.Deleter)
	if !ok {
		return
	}
	bystander := s.NewMachine(provider.Running)
	for _, from := range []provider.State{provider.Running, provider.Stopped, provider.Gone} {
		if node, ok := s.try(ctx, provider.Delete, from, p.Delete); ok {
			s.expectState(ctx, fmt.Sprintf("Lookup after Delete of a %s machine", from), node, provider.Gone)
			s.succeeds("a second Delete", p.Delete(ctx, node))
		}
	}
	s.expectState(ctx, "Lookup after Delete of other machines", bystander, provider.Running)
}

func (s *suite) checkHooks(ctx context.Context) {
	p, ok := s.Provider.(provider.HookCompleter)
	if !ok {
		return
	}
	node, hook := s.NewHook()
	if keeper, ok := p.(provider.HookKeeper); ok {
		s.checkPausedHook(ctx, keeper, node, hook)
		defer func() { s.succeeds("ExtendHook of a hook that has ended", keeper.ExtendHook(ctx, node, hook)) }()
	}
	if s.succeeds("CompleteHook", p.CompleteHook(ctx, node, hook)) {
		s.expectState(ctx, "Lookup after CompleteHook", node, provider.Gone)
		s.succeeds("CompleteHook of a hook that has ended", p.CompleteHook(ctx, node, hook))
	}
}

func (s *suite) checkPausedHook(ctx context.Context, p provider.HookKeeper, node provider.Node, hook provider.Hook) {
	s.succeeds("ExtendHook", p.ExtendHook(ctx, node, hook))
	hook.Token = ""
	if pending, err := p.PendingHooks(ctx, node); s.succeeds("PendingHooks", err) && !slices.Contains(pending, hook) {
		s.errorf("PendingHooks after ExtendHook: got %v, want %v among them", pending, hook)
	}
	if pending, err := p.PendingHooks(ctx, s.NewMachine(provider.Running)); s.succeeds("PendingHooks", err) && len(pending) > 0 {
		s.errorf("PendingHooks of a machine that is not being terminated: got %v", pending)
	}
}
