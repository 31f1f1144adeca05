// Package redfish answers for bare-metal machines, by way of the Redfish service of each one's BMC.
package redfish

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider talks to the BMCs that an inventory lists. It takes nothing from a Node but its name, and a reason for doubt.
type Provider struct {
	read func() ([]byte, error)

	mu       sync.Mutex
	content  []byte
	machines map[string]machine
}

var _ interface {
	provider.Provider
	provider.Restarter
	provider.Resetter
	provider.Stopper
} = (*Provider)(nil)

// New checks the inventory that read returns, and reads it again for each call. It makes no network call.
func New(read func() ([]byte, error)) (*Provider, error) {
	p := &Provider{read: read}
	_, err := p.inventory()
	return p, err
}

func (p *Provider) inventory() (map[string]machine, error) {
	content, err := p.read()
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && (p.machines == nil || !bytes.Equal(content, p.content)) {
		p.content = content
		p.machines, err = parse(content)
	}
	if err != nil {
		return nil, fmt.Errorf("the list of Redfish machines: %w", err)
	}
	return p.machines, nil
}

// Lookup implements [provider.Provider]. No machine is ever Gone, since a BMC that does not answer proves nothing.
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (found provider.Machine, err error) {
	err = p.onSystem(ctx, node, "look up", func(m machine, system *computerSystem) error {
		if system.PowerState == "" {
			return errors.New("the BMC gives no power state")
		}
		found = provider.Machine{State: state(system.PowerState), ID: m.id.String(), Detail: "PowerState/" + string(system.PowerState)}
		for _, op := range []provider.Operation{provider.PowerOff, provider.Reset, provider.Restart} {
			if resetType(system, op) == "" {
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

// resetTypes has no forced type for Restart to fall back on, since that would reset a healthy machine unasked.
// PowerOff is forced, because a graceful shutdown does nothing to a machine that has hung.
var resetTypes = map[provider.Operation][]redfish.ResetType{
	provider.Restart:  {redfish.GracefulRestartResetType},
	provider.Reset:    {redfish.ForceRestartResetType, redfish.PowerCycleResetType},
	provider.PowerOff: {redfish.ForceOffResetType},
}

// resetType returns the first that the system allows, or "". A system need not list what it allows.
func resetType(system *computerSystem, op provider.Operation) redfish.ResetType {
	action := system.Actions.Reset
	for _, t := range resetTypes[op] {
		if action.Target != "" && (len(action.Allows) == 0 || slices.Contains(action.Allows, t)) {
			return t
		}
	}
	return ""
}

func reset(system *computerSystem, op provider.Operation) error {
	t := resetType(system, op)
	if t == "" {
		return fmt.Errorf("%w: the BMC allows none of %v", provider.ErrRefused, resetTypes[op])
	}
	// The ETag is the system's, and some BMCs turn down an action that has it.
	system.DisableEtagMatch(true)
	return system.Post(system.Actions.Reset.Target, struct{ ResetType redfish.ResetType }{t})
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
	return p.onSystem(ctx, node, verb, func(_ machine, system *computerSystem) error {
		// A reset can power on a machine that has been fenced.
		if system.PowerState != redfish.OnPowerState {
			return fmt.Errorf("%w: its power state is %.40q", provider.ErrRefused, system.PowerState)
		}
		return reset(system, op)
	})
}

// PowerOff implements [provider.Stopper].
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	return p.onSystem(ctx, node, "power off", func(_ machine, system *computerSystem) error {
		if system.PowerState == redfish.OffPowerState {
			return nil
		}
		return reset(system, provider.PowerOff)
	})
}

// onSystem runs do on the node's machine, once the inventory, the BMC and the kubelet agree on which machine that is.
func (p *Provider) onSystem(ctx context.Context, node provider.Node, verb string, do func(machine, *computerSystem) error) error {
	machines, err := p.inventory()
	m, listed := machines[node.Name]
	switch {
	case err != nil:
		return err
	case !listed:
		return provider.ErrNotMine
	case node.SystemUUID != "" && !m.is(node.SystemUUID):
		return fmt.Errorf("%s %s: its kubelet reports the UUID %q, but the list of Redfish machines has %s: correct the list", verb, node.Name, text.Cut(node.SystemUUID, 40), m.id)
	}
	if err := m.withSystem(ctx, func(system *computerSystem) error { return do(m, system) }); err != nil {
		return fmt.Errorf("%s %s at %s: %w", verb, node.Name, m.URL, m.explain(err))
	}
	return nil
}
