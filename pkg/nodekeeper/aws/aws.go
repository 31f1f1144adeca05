// Package aws is the provider for EC2 instances and their Auto Scaling groups. Only a program that imports it compiles that cloud's SDK.
package aws

import (
	"context"

	"github.com/nodekeeper/nodekeeper/internal/providers/aws"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the provider, with the SDK's default credentials. It is for nodekeeper.Options.
func New(ctx context.Context) (provider.Provider, error) { return aws.New(ctx) }
