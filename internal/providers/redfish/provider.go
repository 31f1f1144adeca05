// Package redfish answers for bare-metal machines, by way of the Redfish service of each one's BMC.
package redfish

import (
	"context"
	"errors"
	"fmt"

	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodekeeper/nodekeeper/internal/providers/inventory"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider talks to the BMCs that a list of machines names.
type Provider struct{ list *inventory.List[*machine] }

var _ interface {
	provider.Provider
	provider.Restarter
	provider.Resetter
	provider.Stopper
} = (*Provider)(nil)

// New checks the list of machines, and reads it again for each call. It makes no network call.
func New(source inventory.Source) (*Provider, error) {
	list, err := inventory.Open("the list of Redfish machines", source, decode)
	return &Provider{list}, err
}

// Lookup implements [provider.Provider]. No machine is ever Gone, since a BMC that does not answer proves nothing.
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	m, err := p.list.Find(node)
	if err != nil {
		return provider.Machine{}, err
	}
	found, err := m.Fallback.Lookup(ctx, m)
	found.ID = m.UUID
	return found, err
}

// Lookup asks the BMC alone.
func (m *machine) Lookup(ctx context.Context) (found provider.Machine, err error) {
	err = m.onSystem(ctx, "look up", func(system *computerSystem) error {
		if system.PowerState == "" {
			return errors.New("the BMC gives no power state")
		}
		found = provider.Machine{State: state(system.PowerState), Detail: "PowerState/" + string(system.PowerState)}
		allowed := system.allowedResets()
		for _, op := range []provider.Operation{provider.PowerOff, provider.Reset, provider.Restart} {
			if choose(allowed, op) == "" {
				found.Cannot = append(found.Cannot, op)
			}
		}
		return nil
	})
	return found, err
}

func state(power redfish.PowerState) provider.State {
	switch power {
	case redfish.OnPowerState:
		return provider.Running
	case redfish.OffPowerState:
		return provider.Stopped
	default:
		return provider.Changing
	}
}

// Restart implements [provider.Restarter].
func (p *Provider) Restart(ctx context.Context, node provider.Node) error {
	return p.reboot(ctx, node, "restart", provider.Restart)
}

// Reset implements [provider.Resetter].
func (p *Provider) Reset(ctx context.Context, node provider.Node) error {
	return p.reboot(ctx, node, "reset", provider.Reset)
}

func (p *Provider) reboot(ctx context.Context, node provider.Node, verb string, op provider.Operation) error {
	m, err := p.list.Find(node)
	if err != nil {
		return err
	}
	return m.onSystem(ctx, verb, func(system *computerSystem) error {
		// A reset can power on a machine that has been fenced.
		if system.PowerState != redfish.OnPowerState {
			return fmt.Errorf("%w: its power state is %.40q", provider.ErrRefused, system.PowerState)
		}
		return system.reset(op)
	})
}

// PowerOff implements [provider.Stopper].
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	m, err := p.list.Find(node)
	if err != nil {
		return err
	}
	return m.Fallback.PowerOff(ctx, m)
}

// PowerOff uses the BMC alone.
func (m *machine) PowerOff(ctx context.Context) error {
	return m.onSystem(ctx, "power off", func(system *computerSystem) error {
		if system.PowerState == redfish.OffPowerState {
			return nil
		}
		return system.reset(provider.PowerOff)
	})
}

func (m *machine) onSystem(ctx context.Context, verb string, do func(*computerSystem) error) error {
	if err := m.withSystem(ctx, do); err != nil {
		return fmt.Errorf("%s %s at %s: %w", verb, m.Node, m.URL, m.explain(err))
	}
	return nil
}
