// Package gce is the provider for Compute Engine instances and their managed instance groups. Only a program that imports it compiles that cloud's library.
package gce

import (
	"context"

	"github.com/nodekeeper/nodekeeper/internal/providers/gce"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the provider, with Application Default Credentials. It is for nodekeeper.Options.
func New(ctx context.Context) (provider.Provider, error) { return gce.New(ctx) }
