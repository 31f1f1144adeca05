package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// rack reads each machine's power state from a folder. That has a file for each node, which says "on" or "off".
type rack struct{ files fs.FS }

// newRack is called when NODEKEEPER_PROVIDER is "rack".
func newRack(context.Context) (provider.Provider, error) {
	root, err := os.OpenRoot(os.Getenv("RACK_DIR"))
	if err != nil {
		return nil, fmt.Errorf("RACK_DIR must name a folder: %w", err)
	}
	return rack{root.FS()}, nil
}

// Lookup never says Gone, because a missing file does not prove that the machine is missing.
func (r rack) Lookup(_ context.Context, node provider.Node) (provider.Machine, error) {
	content, err := fs.ReadFile(r.files, node.Name)
	switch power := strings.TrimSpace(string(content)); {
	case errors.Is(err, fs.ErrNotExist):
		return provider.Machine{}, provider.ErrNotMine
	case err != nil:
		return provider.Machine{}, err
	case power == "on":
		return provider.Machine{State: provider.Running}, nil
	case power == "off":
		return provider.Machine{State: provider.Stopped}, nil
	default:
		return provider.Machine{}, fmt.Errorf("the file of %s says %.20q: write on or off", node.Name, power)
	}
}
