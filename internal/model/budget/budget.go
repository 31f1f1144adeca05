package budget

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// allocation says which drains have a slot in the node budget. Admit adds to it as it works through the queue.
type allocation struct {
	State
	entries []Entry
	entered map[types.UID]bool
	limits  []*limit
	// displaced has the drains that have lost their slot. shared has the nodes whose slot a further drain
	// may share, and whether that slot was given within the limits.
	displaced map[types.UID]*limit
	shared    map[string]bool
}

func (s State) allocate() *allocation {
	a := &allocation{State: s, entered: map[types.UID]bool{}, displaced: map[types.UID]*limit{}, shared: map[string]bool{}}
	a.limits = s.limits()
	a.carryOver()
	return a
}

// carryOver takes on the ledger's entries that are still in use, and the drains that a deleted or damaged ledger has lost.
func (a *allocation) carryOver() {
	entries := map[types.UID]Entry{}
	for _, e := range a.Ledger.Entries {
		entries[e.UID] = e
	}
	var holders []holder
	for _, d := range a.Drains {
		// Another drain may have entered it before its own step found that it must wait.
		if e, listed := entries[d.UID]; ((listed && d.Status.WaitingFor != v1alpha1.WaitingForSafetyCheck) || drains.Started(d)) && a.keepsSlot(d) {
			holders = append(holders, holder{d, e.Provisional})
		}
	}
	a.displace(holders)
	for _, h := range holders {
		// A displaced drain's node counts as out until the drain is queued again.
		if a.displaced[h.UID] == nil || drains.Started(h.NodeDrain) {
			a.enter(h.NodeDrain, h.provisional)
		}
	}
}

func (a *allocation) enter(d *v1alpha1.NodeDrain, provisional bool) {
	a.entered[d.UID] = true
	a.entries = append(a.entries, Entry{Drain: d.Name, UID: d.UID, Node: d.Spec.NodeName, Provisional: provisional})
	a.hold(d)
	if a.displaced[d.UID] == nil {
		a.shared[d.Spec.NodeName] = a.shared[d.Spec.NodeName] || (!provisional && !drains.Urgent(d))
	}
}

func (s State) keepsSlot(d *v1alpha1.NodeDrain) bool {
	node, exists := s.Nodes[d.Spec.NodeName]
	return exists && drains.HoldsNode(d, node.Cordoned)
}

// hold counts the drain's node against each limit that covers it.
func (a *allocation) hold(d *v1alpha1.NodeDrain) {
	for _, l := range a.covering(d.Spec.NodeName) {
		l.hold(d)
	}
}

// fullLimit returns the limit that has no room for the drain, or nil.
func (a *allocation) fullLimit(d *v1alpha1.NodeDrain) *limit {
	node := a.Nodes[d.Spec.NodeName]
	if _, shares := a.shared[d.Spec.NodeName]; drains.Urgent(d) || !node.Ready || shares {
		return nil
	}
	for _, l := range a.limits {
		if _, covered := l.nodes[d.Spec.NodeName]; covered && l.full(node) {
			return l
		}
	}
	return nil
}

// closed says why the group that asked for the drain no longer wants it started.
func (a *allocation) closed(d *v1alpha1.NodeDrain, now time.Time) (string, time.Time) {
	i := slices.IndexFunc(a.Groups, func(g Group) bool { return g.Name == drains.GroupOf(d) })
	if i < 0 || drains.Urgent(d) {
		return "", time.Time{}
	}
	for _, other := range a.Drains {
		if _, exists := a.Nodes[other.Spec.NodeName]; drains.GroupOf(other) == drains.GroupOf(d) && drains.BrokeNode(other, exists) {
			return drains.RolloutStopped(other), time.Time{}
		}
	}
	return groups.Closed(a.Groups[i].NodeGroup, now)
}

// Admission is the budget's answer to one queued drain.
type Admission struct {
	// Blocker is nil if the drain may start.
	Blocker *v1alpha1.Blocker
	// Entries is what the ledger must list first, or nil if it already does.
	Entries []Entry
	Again   time.Time
}

// Admit works through the queue. A drain that enters takes along every
// other plain drain that has room, so that fifty at once need one compare-and-swap and not fifty.
func (s State) Admit(self *v1alpha1.NodeDrain, now time.Time) Admission {
	if blocker := s.noSlot[self.UID]; blocker != nil {
		return Admission{Blocker: blocker}
	}
	a := s.allocate()
	reason, until := a.closed(self, now)
	closed := Admission{Again: until, Blocker: &v1alpha1.Blocker{Reason: "GroupClosed", Object: "NodeGroup " + drains.GroupOf(self), Message: reason}}
	others := func() []Entry { return slices.DeleteFunc(a.entries, func(e Entry) bool { return e.UID == self.UID }) }
	switch entered := a.entered[self.UID]; {
	case entered && reason != "" && self.Status.StartedAt == nil:
		closed.Entries = others()
		return closed
	case entered && a.outwaited(self):
		return Admission{Entries: others(), Blocker: &v1alpha1.Blocker{Reason: "NoSlot", Message: "it has lost its slot while it waited for a hook"}}
	case entered:
		return Admission{}
	case reason != "":
		return closed
	}
	if blocker := a.admit(self, now)[self.UID]; blocker != nil {
		return Admission{Blocker: blocker}
	}
	return Admission{Entries: a.entries}
}

// outwaited reports whether other nodes have failed while the drain waited for a hook, so that there is no room for it any more.
func (a *allocation) outwaited(self *v1alpha1.NodeDrain) bool {
	sharesSlot := func(d *v1alpha1.NodeDrain) bool {
		return d.UID != self.UID && d.Spec.NodeName == self.Spec.NodeName && a.entered[d.UID]
	}
	return self.Status.WaitingFor == v1alpha1.WaitingForHook && !slices.ContainsFunc(a.Drains, sharesSlot) &&
		a.Nodes[self.Spec.NodeName].Ready && a.Recheck(self).Exceeded != nil
}

// admit gives the free slots away, and returns the blocker of each drain that gets none. Self may be nil. Only the first drain that
// waits for a limit is told which nodes are out, because all the others would have to be rewritten whenever that changes.
func (a *allocation) admit(self *v1alpha1.NodeDrain, now time.Time) map[types.UID]*v1alpha1.Blocker {
	noSlot, behind := map[types.UID]*v1alpha1.Blocker{}, map[*limit]*v1alpha1.Blocker{}
	for _, d := range a.queue(self) {
		closed, _ := a.closed(d, now)
		full := a.fullLimit(d)
		withinLimits, shares := a.shared[d.Spec.NodeName]
		// A Ready node that is handed over to a person is never taken back, whatever slot their drain has shared.
		handsOver := !drains.ActionOf(d.Spec.Then).Acts() && !drains.Automatic(d)
		provisional := !drains.Urgent(d) && !withinLimits && ((shares && !handsOver) || !a.Nodes[d.Spec.NodeName].Ready)
		switch {
		case closed != "":
		case behind[full] != nil:
			noSlot[d.UID] = behind[full]
		case full != nil:
			noSlot[d.UID], behind[full] = full.noSlot(full.usage(d.Spec.NodeName).Out()), full.behindOthers()
		case d == self || (!drains.ActionOf(d.Spec.Then).Acts() && d.Spec.BootID == ""):
			delete(a.displaced, d.UID)
			a.enter(d, provisional)
		default:
			// Its own step may yet find that it cannot be done, so its slot is only set aside.
			a.hold(d)
			a.shared[d.Spec.NodeName] = withinLimits || (!provisional && !drains.Urgent(d))
		}
	}
	return noSlot
}

// keepsPlace lists what a drain can wait for without losing its place in the queue. A cluster that is down stops every drain alike.
var keepsPlace = []v1alpha1.WaitingFor{"", v1alpha1.WaitingForSlot, v1alpha1.WaitingForHook, v1alpha1.WaitingForCluster}

// queue leaves out drains that wait for something other than the budget, so that they block nobody.
func (a *allocation) queue(self *v1alpha1.NodeDrain) (queue []*v1alpha1.NodeDrain) {
	if self != nil {
		queue = append(queue, self)
	}
	for _, d := range a.Drains {
		otherwiseBlocked := !slices.Contains(keepsPlace, d.Status.WaitingFor)
		if (self == nil || d.UID != self.UID) && !a.entered[d.UID] && drains.StateOf(d) == drains.Queued && a.keepsSlot(d) && !otherwiseBlocked {
			queue = append(queue, d)
		}
	}
	slices.SortFunc(queue, drains.ByTurn)
	return queue
}
