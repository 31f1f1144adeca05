// Package providertest checks that an implementation of [provider.Provider] keeps the contract.
package providertest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Harness is a provider and the means to arrange the backend that it talks to. The backend must
// finish each change before it answers. A function that cannot do its job should fail the test.
//
// Provider, States and NewMachine are always required.
type Harness struct {
	Provider provider.Provider

	// States lists what NewMachine can make. It must include Running, and Gone unless the provider can never say that.
	States []provider.State
	// NewMachine makes a machine in the given state, in no pool, and returns its Node.
	NewMachine func(provider.State) provider.Node

	// Foreign lists Nodes that the provider must disown with [provider.ErrNotMine].
	Foreign []provider.Node
	// OutOfReach lists Nodes whose machines the provider cannot see, such as those in another
	// region or subscription. Every call about them must fail.
	OutOfReach []provider.Node

	// Restarts counts the restarts and resets of a machine. It is required of a [provider.Restarter] and of a [provider.Resetter].
	Restarts func(provider.Node) int
	// NewPool makes an empty pool with room for three machines, and returns its name.
	// It is required of a [provider.Scaler], as is NodeOf.
	NewPool func() string
	// NodeOf returns the Node of a pool's machine.
	NodeOf func(providerID string) provider.Node
	// NewHook makes a machine whose termination waits on the returned hook.
	// It is required of a [provider.HookCompleter].
	NewHook func() (provider.Node, provider.Hook)

	// WithAPI returns a provider like Provider, but with api in place of its backend.
	// If it is nil, as for a provider that does not speak HTTP, faults are not checked.
	WithAPI func(api http.Handler) provider.Provider
}

// TestProvider checks look-ups, each optional interface that the provider implements, and that
// no fault in the API is mistaken for an answer. It returns every breach that it finds, one a line.
//
//	if err := providertest.TestProvider(t.Context(), harness); err != nil {
//		t.Fatal(err)
//	}
func TestProvider(ctx context.Context, h Harness) error {
	if err := h.validate(); err != nil {
		return fmt.Errorf("incomplete harness: %w", err)
	}
	s := &suite{Harness: h}
	s.checkStates(ctx)
	s.checkStrangers(ctx)
	s.checkReapply(ctx)
	s.checkReboots(ctx)
	s.checkPowerOff(ctx)
	s.checkDelete(ctx)
	s.checkScaler(ctx)
	s.checkHooks(ctx)
	s.checkFaults(ctx)
	return errors.Join(s.breaches...)
}

// validate keeps an interface from passing merely because it could not be checked.
func (h Harness) validate() error {
	_, deletes := h.Provider.(provider.Deleter)
	_, scales := h.Provider.(provider.Scaler)
	_, hooks := h.Provider.(provider.HookCompleter)
	switch {
	case h.Provider == nil || h.NewMachine == nil:
		return errors.New("it needs Provider and NewMachine")
	case !slices.Contains(h.States, provider.Running):
		return errors.New("its States must include Running")
	case (deletes || scales) && !slices.Contains(h.States, provider.Gone):
		return errors.New("the States of a Deleter or a Scaler must include Gone")
	case len(reboots(h.Provider)) > 0 && h.Restarts == nil:
		return errors.New("a Restarter or a Resetter needs Restarts")
	case scales && (h.NewPool == nil || h.NodeOf == nil):
		return errors.New("a Scaler needs NewPool and NodeOf")
	case hooks && h.NewHook == nil:
		return errors.New("a HookCompleter needs NewHook")
	}
	return nil
}

type suite struct {
	Harness
	breaches []error
}

func (s *suite) errorf(format string, args ...any) {
	s.breaches = append(s.breaches, fmt.Errorf(format, args...))
}

// succeeds reports whether err is nil, and records a breach if not.
func (s *suite) succeeds(what string, err error) bool {
	if err != nil {
		s.errorf("%s: %w", what, err)
	}
	return err == nil
}

func (s *suite) expectState(ctx context.Context, what string, node provider.Node, want provider.State) {
	m, err := s.Provider.Lookup(ctx, node)
	if s.succeeds(what, err) && m.State != want {
		s.errorf("%s: got %q, want %q", what, m.State, want)
	}
}
