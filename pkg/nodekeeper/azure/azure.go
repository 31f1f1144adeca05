// Package azure is the provider for Azure virtual machines. Only a program that imports it compiles that cloud's SDK.
package azure

import (
	"context"

	"github.com/nodekeeper/nodekeeper/internal/providers/azure"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the provider, with the SDK's default credentials. It is for nodekeeper.Options.
func New(ctx context.Context) (provider.Provider, error) { return azure.New(ctx) }
