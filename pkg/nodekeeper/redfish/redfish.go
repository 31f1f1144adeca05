// Package redfish is the provider for bare metal, by way of each machine's BMC. Only a program that imports it compiles that library.
package redfish

import (
	"context"
	"os"

	"github.com/nodekeeper/nodekeeper/internal/providers/inventory"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/providers/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the provider, for the machines that the settings list. It is for nodekeeper.Options.
func New(context.Context) (provider.Provider, error) {
	s, err := settings.Load(settings.Environ(os.Environ()))
	if err != nil {
		return nil, err
	}
	source, err := inventory.FromSettings("NODEKEEPER_REDFISH_MACHINES", s.RedfishMachines, s.RedfishFile)
	if err != nil {
		return nil, err
	}
	return redfish.New(source)
}
