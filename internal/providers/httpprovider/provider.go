// Package httpprovider asks a server of the user's own about machines, through the JSON contract
// in docs/http-provider.md.
package httpprovider

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider is a client of the contract. The server says which operations each machine supports.
type Provider struct {
	config Config
	base   string
	client *http.Client
}

var _ interface {
	provider.Provider
	provider.Reapplier
	provider.Restarter
	provider.Resetter
	provider.Stopper
	provider.Deleter
	provider.Scaler
} = (*Provider)(nil)

// New checks config and the files that it names. It sends no request.
func New(config Config) (*Provider, error) {
	base, err := config.baseURL()
	if err != nil {
		return nil, err
	}
	if _, err := config.token(); err != nil {
		return nil, err
	}
	client, err := config.client()
	if err != nil {
		return nil, err
	}
	return &Provider{config: config, base: base, client: client}, nil
}

type machineAnswer struct {
	State      provider.State       `json:"state"`
	ID         string               `json:"id"`
	Detail     string               `json:"detail"`
	Operations []provider.Operation `json:"operations"`
}

// Lookup implements [provider.Provider].
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	var answer machineAnswer
	machine := at("machines", node.Name).about(node)
	if err := p.get(ctx, machine, &answer); err != nil {
		return provider.Machine{}, err
	}
	switch answer.State {
	case provider.Running, provider.Stopped, provider.Failed, provider.Changing, provider.Unknown, provider.Gone:
		return answer.machine(node), nil
	default:
		return provider.Machine{}, fmt.Errorf("GET %s: the answer has no known state: %.40q", machine, answer.State)
	}
}

func (a machineAnswer) machine(node provider.Node) provider.Machine {
	m := provider.Machine{State: a.State, ID: oneLine(a.ID), Detail: oneLine(a.Detail)}
	if m.ID == "" && m.State != provider.Gone {
		m.ID = node.Name
	}
	for _, op := range []provider.Operation{provider.Reapply, provider.Restart, provider.Reset, provider.PowerOff, provider.Delete} {
		if !slices.Contains(a.Operations, op) {
			m.Cannot = append(m.Cannot, op)
		}
	}
	return m
}

// Reapply implements [provider.Reapplier].
func (p *Provider) Reapply(ctx context.Context, node provider.Node) error {
	return p.operate(ctx, node, "reapply")
}

// Restart implements [provider.Restarter].
func (p *Provider) Restart(ctx context.Context, node provider.Node) error {
	return p.operate(ctx, node, "restart")
}

// Reset implements [provider.Resetter].
func (p *Provider) Reset(ctx context.Context, node provider.Node) error {
	return p.operate(ctx, node, "reset")
}

// PowerOff implements [provider.Stopper].
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	return p.operate(ctx, node, "poweroff")
}

// Delete implements [provider.Deleter].
func (p *Provider) Delete(ctx context.Context, node provider.Node) error {
	return p.operate(ctx, node, "delete")
}

func (p *Provider) operate(ctx context.Context, node provider.Node, verb string) error {
	return p.post(ctx, at("machines", node.Name, verb).about(node), struct{}{})
}
