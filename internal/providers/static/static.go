// Package static is the provider for a list of node names that people keep by hand.
package static

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// Name selects this provider in NODEKEEPER_PROVIDER.
	Name = "static"
	// ConfigMap has the list, in nodekeeper's namespace.
	ConfigMap = "nodekeeper-inventory"
	key       = "machines"
)

// Provider says that a listed node's machine is Running, and that any other is Gone.
type Provider struct {
	reader    client.Reader
	inventory *Inventory
}

// New returns a provider that reads the inventory in namespace afresh for each look-up.
func New(r client.Reader, namespace string) *Provider {
	return &Provider{reader: r, inventory: &Inventory{Namespace: namespace}}
}

// Lookup implements provider.Provider.
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	return p.inventory.Lookup(ctx, p.reader, node.Name)
}

// Inventory answers from the ConfigMap through any reader, and parses each version of it once.
type Inventory struct {
	Namespace string

	mu    sync.Mutex
	raw   string
	names sets.Set[string]
}

// Lookup returns the machine of the named node.
func (inv *Inventory) Lookup(ctx context.Context, r client.Reader, node string) (provider.Machine, error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, r, inv.Namespace, ConfigMap)
	if err != nil {
		return provider.Machine{}, err
	}
	if cm == nil {
		return provider.Machine{}, fmt.Errorf("there is no ConfigMap %s/%s: create it with the key %q, a node name a line", inv.Namespace, ConfigMap, key)
	}
	names, err := inv.parsed(cm.Data[key])
	switch {
	case err != nil:
		return provider.Machine{}, fmt.Errorf("the key %q of ConfigMap %s/%s: %w", key, inv.Namespace, ConfigMap, err)
	case names.Has(node):
		return provider.Machine{State: provider.Running, ID: node, Detail: "listed"}, nil
	}
	return provider.Machine{State: provider.Gone, Detail: "not listed"}, nil
}

func (inv *Inventory) parsed(raw string) (sets.Set[string], error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.names == nil || raw != inv.raw {
		names, err := parse(raw)
		if err != nil {
			return nil, err
		}
		inv.raw, inv.names = raw, names
	}
	return inv.names, nil
}

// parse refuses the whole list for one bad line, because a name that is misread would be a machine that is gone.
func parse(raw string) (sets.Set[string], error) {
	names := sets.New[string]()
	lines := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(raw)
	for i, line := range strings.Split(lines, "\n") {
		line, _, _ = strings.Cut(line, "#")
		name := strings.ToLower(strings.TrimSpace(line))
		if name == "" {
			continue
		}
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("line %d, %.60q, is not a node name: write one name a line", i+1, strings.TrimSpace(line))
		}
		names.Insert(name)
	}
	if names.Len() == 0 {
		return nil, errors.New("it is missing or lists no node")
	}
	return names, nil
}
