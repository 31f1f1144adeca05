package budget

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// holder is a drain that has entered the ledger.
type holder struct {
	*v1alpha1.NodeDrain
	provisional bool
}

// fixed reports whether the drain can no longer be queued again: it has acted on the machine, or has ended badly,
// or someone has been told that its node is drained and theirs to work on.
func (h holder) fixed() bool {
	if h.provisional && drains.Reached(h.NodeDrain).In(drains.Drained, drains.ActionDue) {
		return false
	}
	return drains.Sent(h.NodeDrain) || drains.Finished(h.NodeDrain)
}

// displace finds the drains that lose their slot because there are more than a limit allows. Those that
// entered within the limits go before provisional ones, and then the oldest go first.
func (a *allocation) displace(holders []holder) {
	ranked := slices.SortedFunc(slices.Values(holders), func(x, y holder) int {
		return cmp.Or(fact.FalseFirst(x.provisional, y.provisional), fact.FalseFirst(!x.fixed(), !y.fixed()), drains.ByAge(x.NodeDrain, y.NodeDrain))
	})
	// A node with an urgent drain stays out whatever happens, and it makes the others wait where they are.
	settled, taken := map[string]bool{}, map[*limit]int{}
	for _, h := range holders {
		settled[h.Spec.NodeName] = settled[h.Spec.NodeName] || drains.Urgent(h.NodeDrain)
	}
	for _, h := range ranked {
		node := h.Spec.NodeName
		if settled[node] {
			continue
		}
		covering := a.covering(node)
		if i := slices.IndexFunc(covering, func(l *limit) bool { return taken[l] >= l.max }); i >= 0 && a.Nodes[node].Ready && !h.fixed() {
			a.displaced[h.UID] = covering[i]
			continue
		}
		settled[node] = true
		for _, l := range covering {
			taken[l]++
		}
	}
}

func (a *allocation) covering(node string) []*limit {
	return slices.DeleteFunc(slices.Clone(a.limits), func(l *limit) bool {
		_, covered := l.nodes[node]
		return !covered
	})
}

// Rechecked is the budget's answer to a drain that has already started.
type Rechecked struct {
	// Exceeded says which limit has too many nodes out, the drain's own included. It is nil if none has.
	Exceeded *v1alpha1.Blocker
	// Displaced says that the drain has lost its slot to others, and must uncordon its node and queue again.
	Displaced bool
	// Entries, if set, is the ledger with the drain's provisional slot made permanent.
	Entries []Entry
}

// Recheck counts again for a drain that has started. A node that someone has only cordoned since still
// runs its pods, so it does not count here.
func (s State) Recheck(self *v1alpha1.NodeDrain) Rechecked {
	if drains.Urgent(self) {
		return Rechecked{}
	}
	a, node := s.allocate(), self.Spec.NodeName
	a.hold(self)
	rechecked := Rechecked{Displaced: a.displaced[self.UID] != nil}
	for _, l := range a.covering(node) {
		if len(l.held)+len(l.notReady) > l.max {
			others := l.usage(node)
			rechecked.Exceeded = l.noSlot(slices.Concat(others.Held, others.NotReady))
			return rechecked
		}
	}
	if i := slices.IndexFunc(a.entries, func(e Entry) bool { return e.UID == self.UID && e.Provisional }); i >= 0 && s.Nodes[node].Ready {
		rechecked.Entries, a.entries[i].Provisional = a.entries, false
	}
	return rechecked
}

// NoRoomFor says which limit would have no room for a node that is not Ready, if it were. It is nil if all would.
func (s State) NoRoomFor(node string) *v1alpha1.Blocker {
	a := s.allocate()
	for _, l := range a.covering(node) {
		others := l.usage(node)
		if s.Nodes[node].Cordoned {
			others.Cordoned = nil
		}
		if len(others.Out()) >= l.max {
			return l.noSlot(others.Out())
		}
	}
	return nil
}

// IsProvisional reports whether the slot of a drain that has started could still be taken away. An urgent drain's cannot.
func IsProvisional(ctx context.Context, r client.Reader, settings function.Settings, d *v1alpha1.NodeDrain) (bool, error) {
	if drains.Urgent(d) {
		return false, nil
	}
	l, err := readLedger(ctx, r, settings)
	return slices.ContainsFunc(l.Entries, func(e Entry) bool { return e.UID == d.UID && e.Provisional }), err
}
