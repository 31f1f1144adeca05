// Package budget keeps the node budget: the limits on how many nodes may be unavailable at once.
package budget

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Entry is one drain's slot in the ledger.
type Entry struct {
	Drain string    `json:"drain"`
	UID   types.UID `json:"uid"`
	Node  string    `json:"node"`
	// Provisional marks a drain that entered without needing room, as on a node that was not Ready.
	Provisional bool `json:"provisional,omitempty"`
}

// State is all that the budget is decided from.
type State struct {
	Settings function.Settings
	Ledger   ledger.Ledger[Entry]
	Drains   []*v1alpha1.NodeDrain
	Nodes    nodes.States
	Groups   []Group

	// noSlot has the answer for each queued drain that must wait for a slot. Only ReadQueue fills it.
	noSlot map[types.UID]*v1alpha1.Blocker
}

// Group is a NodeGroup and the nodes that it has.
type Group struct {
	*v1alpha1.NodeGroup
	Nodes nodes.States
}

// The ConfigMaps that list the slots. Remote clusters share one, with a key each, so that a role can name it.
const (
	Ledger        = "nodekeeper-ledger"
	RemoteLedgers = "nodekeeper-remote-ledgers"
)

// readLedger returns an empty ledger in place of a damaged one. Drains that have started keep their slots without it.
func readLedger(ctx context.Context, r client.Reader, settings function.Settings) (ledger.Ledger[Entry], error) {
	if settings.Cluster != "" {
		return ledger.ReadKey[Entry](ctx, r, settings.Namespace, RemoteLedgers, settings.Cluster)
	}
	return ledger.Read[Entry](ctx, r, settings.Namespace, Ledger)
}

// Read reads the ledger, then the drains, then the nodes. In that order, a drain that the ledger
// lists is missing only if it was deleted, and a drain that has started shows as a cordon.
func Read(ctx context.Context, r client.Reader, settings function.Settings) (s State, err error) {
	s.Settings = settings
	s.Ledger, err = readLedger(ctx, r, settings)
	if err != nil {
		return s, err
	}
	s.Drains, err = drains.List(ctx, r, s.Settings.Cluster)
	if err != nil {
		return s, err
	}
	s.Nodes, err = nodes.ReadStates(ctx, r, labels.Everything(), kube.Live)
	if err != nil || s.Settings.Cluster != "" {
		return s, err
	}
	s.Groups, err = readGroups(ctx, r)
	return s, err
}

// ReadQueue is Read for a queued drain. It works through the queue once for all who ask. The result must not be changed.
func ReadQueue(ctx context.Context, r client.Reader, settings function.Settings, self *v1alpha1.NodeDrain, now time.Time) (State, error) {
	read := func(ctx context.Context, r client.Reader) (State, error) {
		s, err := Read(ctx, r, settings)
		if err == nil {
			s.noSlot = s.allocate().admit(nil, now)
		}
		return s, err
	}
	// Thousands of new drains would each list all the others, only to say that they wait. Waiting is always safe.
	if self.Status.NodeUID == "" && !drains.Urgent(self) {
		s, err := kube.Recent(ctx, r, "queue", kube.MaxAge, read)
		if err != nil || s.noSlot[self.UID] != nil {
			return s, err
		}
	}
	return kube.Recent(ctx, r, "queue", kube.Live, read)
}

// readGroups goes by the label that conform has given, and by the selectors for a node that has none yet.
func readGroups(ctx context.Context, r client.Reader) ([]Group, error) {
	all, err := groups.List(ctx, r)
	if err != nil {
		return nil, err
	}
	unlabelled, _ := labels.NewRequirement(v1alpha1.LabelGroup, selection.DoesNotExist, nil)
	var found []Group
	taken := map[string]bool{}
	for _, g := range all {
		selectors := []labels.Selector{labels.SelectorFromSet(labels.Set{v1alpha1.LabelGroup: g.Name})}
		if selector, valid := groups.Selector(g); valid {
			selectors = append(selectors, selector.Add(*unlabelled))
		}
		group := Group{NodeGroup: g, Nodes: nodes.States{}}
		// A node that is labelled between the two reads must be in the second.
		for _, selector := range slices.Backward(selectors) {
			selected, err := nodes.ReadStates(ctx, r, selector, kube.Live)
			if err != nil {
				return nil, err
			}
			for name, n := range selected {
				if !taken[name] {
					taken[name], group.Nodes[name] = true, n
				}
			}
		}
		found = append(found, group)
	}
	return found, nil
}
