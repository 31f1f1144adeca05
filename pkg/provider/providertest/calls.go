package providertest

import (
	"context"
	"errors"
	"strings"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// call is one method of a provider, with its arguments bound.
type call struct {
	name string
	// reads is set if the method changes nothing, and so cannot succeed without a proper answer.
	reads bool
	do    func(context.Context) error
}

// errGone stands for a Lookup that said Gone, with or without an error beside it.
var errGone = errors.New("reported Gone")

// nodeCalls returns each method of p that is about a node.
func nodeCalls(p provider.Provider, node provider.Node, pool string) []call {
	calls := []call{{name: "Lookup", reads: true, do: func(ctx context.Context) error {
		m, err := p.Lookup(ctx, node)
		if m.State == provider.Gone {
			return errGone
		}
		return err
	}}}
	add := func(name string, method func(context.Context, provider.Node) error) {
		calls = append(calls, call{name: name, do: func(ctx context.Context) error { return method(ctx, node) }})
	}
	if p, ok := p.(provider.Reapplier); ok {
		add("Reapply", p.Reapply)
	}
	for _, r := range reboots(p) {
		add(string(r.op), r.do)
	}
	if p, ok := p.(provider.Stopper); ok {
		add("PowerOff", p.PowerOff)
	}
	if p, ok := p.(provider.Deleter); ok {
		add("Delete", p.Delete)
	}
	if p, ok := p.(provider.Scaler); ok {
		add("Remove", func(ctx context.Context, node provider.Node) error { return p.Remove(ctx, pool, node) })
	}
	if p, ok := p.(provider.HookCompleter); ok {
		hook := provider.Hook{Pool: pool, Name: "drain"}
		add("CompleteHook", func(ctx context.Context, node provider.Node) error { return p.CompleteHook(ctx, node, hook) })
	}
	if p, ok := p.(provider.HookKeeper); ok {
		hook := provider.Hook{Pool: pool, Name: "drain"}
		add("ExtendHook", func(ctx context.Context, node provider.Node) error { return p.ExtendHook(ctx, node, hook) })
		add("PendingHooks", func(ctx context.Context, node provider.Node) error {
			_, err := p.PendingHooks(ctx, node)
			return err
		})
	}
	return calls
}

// reboot is a method that must take effect exactly once.
type reboot struct {
	op provider.Operation
	do func(context.Context, provider.Node) error
}

// reboots returns each way that p has to reboot a machine.
func reboots(p provider.Provider) (ways []reboot) {
	if p, ok := p.(provider.Restarter); ok {
		ways = append(ways, reboot{provider.Restart, p.Restart})
	}
	if p, ok := p.(provider.Resetter); ok {
		ways = append(ways, reboot{provider.Reset, p.Reset})
	}
	return ways
}

// poolCalls returns each method of p that is about a pool alone.
func poolCalls(p provider.Provider, pool string) []call {
	scaler, ok := p.(provider.Scaler)
	if !ok {
		return nil
	}
	return []call{
		{name: "Pool", reads: true, do: func(ctx context.Context) error {
			_, err := scaler.Pool(ctx, pool)
			return err
		}},
		{name: "Grow", do: func(ctx context.Context) error { return scaler.Grow(ctx, pool, 1) }},
	}
}

// somePool names a pool that exists, if the provider has pools.
func (s *suite) somePool() string {
	if s.NewPool == nil {
		return "pool"
	}
	return s.NewPool()
}

// expectUnknown records a breach unless err says that the machine's state is unknown, in text that suits a status field.
func (s *suite) expectUnknown(what string, err error) {
	switch {
	case err == nil:
		s.errorf("%s: succeeded, want an error", what)
	case errors.Is(err, errGone), errors.Is(err, provider.ErrNotMine):
		s.errorf("%s: %w, want a plain error", what, err)
	case strings.Contains(err.Error(), "\n"):
		s.errorf("%s: the error is more than one line: %q", what, err)
	}
}
