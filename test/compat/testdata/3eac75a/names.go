package main

import (
	"context"

	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/aws"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/azure"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/gce"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
)

// These are the names that the release's manual shows, and that its examples do not use.
var (
	_ = []func(context.Context) (provider.Provider, error){aws.New, azure.New, gce.New, redfish.New}
	_ = providertest.TestProvider
	_ = []any{function.Create, function.Delete, function.NewAction}
	_ = function.Function{NamespaceRules: nil, ClusterRules: nil}
	_ = function.Plan{Confirm: nil, Waiting: []string{}, Actions: []function.Action{{Disruption: "Reboot"}}}
	_ = &function.Runner{DryRun: true}

	_ provider.Reapplier     = everything{}
	_ provider.Restarter     = everything{}
	_ provider.Stopper       = everything{}
	_ provider.Deleter       = everything{}
	_ provider.Scaler        = everything{}
	_ provider.HookCompleter = everything{}
	_ provider.HookKeeper    = everything{}
)

// everything has the methods of the release's optional interfaces.
type everything struct{ methods }

type methods interface {
	Reapply(context.Context, provider.Node) error
	Restart(context.Context, provider.Node) error
	PowerOff(context.Context, provider.Node) error
	Delete(context.Context, provider.Node) error
	Pool(context.Context, string) (provider.Pool, error)
	Grow(context.Context, string, int) error
	Remove(context.Context, string, provider.Node) error
	CompleteHook(context.Context, provider.Node, provider.Hook) error
	ExtendHook(context.Context, provider.Node, provider.Hook) error
	PendingHooks(context.Context, provider.Node) ([]provider.Hook, error)
}
