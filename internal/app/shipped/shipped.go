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

// Listed has those that know machines from a list which a person has typed, where any one entry can be wrong.
var Listed = []string{"fence-agents", "redfish"}
