// Package fenceagents is the provider for any machine that one of ClusterLabs' fence agents can switch.
package fenceagents

import (
	"context"
	"os"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/providers/fenceagents"
	"github.com/nodekeeper/nodekeeper/internal/providers/inventory"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the provider, for the machines that the settings list. It is for nodekeeper.Options.
func New(context.Context) (provider.Provider, error) {
	s, err := settings.Load(settings.Environ(os.Environ()))
	if err != nil {
		return nil, err
	}
	source, err := inventory.FromSettings("NODEKEEPER_FENCE_MACHINES", s.FenceMachines, s.FenceFile)
	if err != nil {
		return nil, err
	}
	return fenceagents.New(source)
}
