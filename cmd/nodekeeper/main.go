// Command nodekeeper looks after Kubernetes nodes when they fail, need maintenance or go away.
package main

import (
	"context"

	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/aws"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/azure"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/gce"
	"github.com/nodekeeper/nodekeeper/pkg/nodekeeper/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func main() {
	nodekeeper.Main(nodekeeper.Options{
		Providers: map[string]func(context.Context) (provider.Provider, error){
			"aws": aws.New, "azure": azure.New, "gce": gce.New, "redfish": redfish.New,
		},
	})
}
