// Package redfish is the provider for bare metal, by way of each machine's BMC. Only a program that imports it compiles that library.
package redfish

import (
	"context"
	"errors"
	"os"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/providers/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the provider, for the machines that the settings list. It is for nodekeeper.Options.
func New(context.Context) (provider.Provider, error) {
	s, err := settings.Load(settings.Environ(os.Environ()))
	switch {
	case err != nil:
		return nil, err
	case (s.RedfishMachines == "") == (s.RedfishFile == ""):
		return nil, errors.New("set NODEKEEPER_REDFISH_MACHINES or NODEKEEPER_REDFISH_MACHINES_FILE, and not both")
	case s.RedfishFile != "":
		return redfish.New(func() ([]byte, error) { return os.ReadFile(s.RedfishFile) })
	}
	return redfish.New(func() ([]byte, error) { return []byte(s.RedfishMachines), nil })
}
