// Package fenceagents answers for machines by way of ClusterLabs' fence agents.
package fenceagents

import (
	"context"
	"fmt"

	"github.com/nodekeeper/nodekeeper/internal/providers/inventory"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider runs the agents that a list of machines names.
type Provider struct{ list *inventory.List[*machine] }

var _ interface {
	provider.Provider
	provider.Resetter
	provider.Stopper
} = (*Provider)(nil)

type machine struct {
	inventory.Identity `yaml:",inline"`
	Device             `yaml:",inline"`
	Fallback           Fallback `yaml:"fallback"`
}

type file struct {
	// Device is the default for the first method of each machine that names no other agent.
	Device   `yaml:",inline"`
	Machines []machine `yaml:"machines"`
}

// New checks the list of machines, and reads it again for each call. It runs no agent.
func New(source inventory.Source) (*Provider, error) {
	list, err := inventory.Open("the list of machines for fence agents", source, decode)
	return &Provider{list}, err
}

func decode(content []byte) (machines []*machine, _ error) {
	f, err := inventory.Decode[file](content, "agent, options, offIsProof and machines, and a machine's also node, uuid and fallback")
	for _, m := range f.Machines {
		m.inherit(f.Device)
		machines = append(machines, &m)
	}
	return machines, err
}

// Complete implements [inventory.Entry].
func (m *machine) Complete() ([]string, error) {
	own, err := m.complete(firstMethods)
	if err != nil {
		return nil, err
	}
	switches, err := m.Fallback.Complete()
	return append(switches, own), err
}

// Lookup implements [provider.Provider]. No machine is ever Gone, since a device that does not answer proves nothing.
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	m, err := p.list.Find(node)
	if err != nil {
		return provider.Machine{}, err
	}
	found, err := m.Fallback.Lookup(ctx, &m.Device)
	found.ID = m.Node
	return found, err
}

// Reset implements [provider.Resetter].
func (p *Provider) Reset(ctx context.Context, node provider.Node) error {
	m, err := p.list.Find(node)
	if err != nil {
		return err
	}
	// An agent's reboot would power on a machine that has been fenced.
	found, err := m.Lookup(ctx)
	if err != nil {
		return err
	}
	if found.State != provider.Running {
		return fmt.Errorf("%w: %s", provider.ErrRefused, found.Detail)
	}
	return m.do(ctx, "reboot")
}

// PowerOff implements [provider.Stopper].
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	m, err := p.list.Find(node)
	if err != nil {
		return err
	}
	return m.Fallback.PowerOff(ctx, &m.Device)
}
