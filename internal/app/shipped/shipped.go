// Package shipped is the table of the providers that nodekeeper's own builds add to those of every program.
package shipped

import (
	"context"

	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/aws"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/azure"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/fenceagents"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/gce"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Providers has each by its value of NODEKEEPER_PROVIDER. `make generate` gives their names to the commands, which compile no SDK.
var Providers = map[string]func(context.Context) (provider.Provider, error){
	"aws": aws.New, "azure": azure.New, "fence-agents": fenceagents.New, "gce": gce.New, "redfish": redfish.New,
}
