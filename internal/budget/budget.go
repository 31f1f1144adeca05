package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// The reasons for which the budget keeps a drain queued.
const (
	ReasonNoSlot      = "NoSlot"
	ReasonGroupClosed = "GroupClosed"
	reasonDamaged     = "LedgerDamaged"
)

// inLine lists the blockers with which a drain keeps its place in the queue: the budget's own, and those that stop every drain alike.
var inLine = []string{ReasonNoSlot, ReasonGroupClosed, reasonDamaged, drains.ReasonUnreachable}

// Limit is one cap on the nodes that may be out, and those that are.
type Limit struct {
	// Name is "the cluster", "the control plane", "etcd" or "group NAME".
	Name string `json:"name"`
	Max  int    `json:"max"`
	// Held are out through a drain, NotReady have failed, and Cordoned are out on someone else's word.
	Held     []string `json:"held,omitempty"`
	NotReady []string `json:"notReady,omitempty"`
	Cordoned []string `json:"cordoned,omitempty"`

	nodes kube.Census
	fix   string
}

// Out names every node that is out, and why.
func (l *Limit) Out() []string { return slices.Concat(l.Held, l.NotReady, l.Cordoned) }

// full reports whether the limit has no room for the node. A node that is already cordoned adds
// nothing to those that are out, so a pool that was cordoned by hand drains a few nodes at a time.
func (l *Limit) full(node kube.NodeState) bool {
	out := len(l.Held) + len(l.NotReady)
	if !node.Cordoned {
		out += len(l.Cordoned)
	}
	return out >= l.Max
}

// books is the budget as the queue is worked through.
type books struct {
	State
	entries []Entry
	entered map[types.UID]bool
	held    map[string]bool
	limits  []*Limit
	// displaced holds the drains that have lost their slot. shared holds the nodes whose slot a further drain
	// may share, and whether that slot was given within the limits.
	displaced map[types.UID]*Limit
	shared    map[string]bool
}

// Limits returns each limit, with who holds its slots now.
func (s State) Limits() []*Limit { return s.open().limits }

func (s State) open() *books {
	b := &books{State: s, entered: map[types.UID]bool{}, held: map[string]bool{}, displaced: map[types.UID]*Limit{}, shared: map[string]bool{}}
	limit, _ := intstr.GetScaledValueFromIntOrPercent(&s.Settings.MaxUnavailable, len(s.Nodes), true)
	controlPlane, etcd := kube.Census{}, kube.Census{}
	for name, n := range s.Nodes {
		if n.ControlPlane {
			controlPlane[name] = n
		}
		if n.Etcd {
			etcd[name] = n
		}
	}
	b.limits = []*Limit{
		{Name: "the cluster", Max: limit, nodes: s.Nodes, fix: ", raise NODEKEEPER_MAX_UNAVAILABLE,"},
		{Name: "the control plane", Max: 1, nodes: controlPlane, fix: ","},
		{Name: "etcd", Max: 1, nodes: etcd, fix: ","},
	}
	for _, g := range s.Groups {
		b.limits = append(b.limits, &Limit{
			Name: "group " + g.Name, Max: groups.MaxUnavailable(g.NodeGroup, len(g.Nodes)), nodes: g.Nodes, fix: ", raise the group's maxUnavailable,",
		})
	}
	for _, l := range b.limits {
		for name := range l.nodes {
			switch n := s.Nodes[name]; {
			case !n.Ready:
				l.NotReady = append(l.NotReady, notReady(name))
			case n.Cordoned:
				l.Cordoned = append(l.Cordoned, cordoned(name))
			}
		}
		slices.Sort(l.NotReady)
		slices.Sort(l.Cordoned)
	}
	b.carryOver()
	return b
}

// carryOver takes on the ledger's entries that are still in use, and the drains that a deleted ledger has forgotten.
func (b *books) carryOver() {
	entries := map[types.UID]Entry{}
	for _, e := range b.Ledger.Entries {
		entries[e.UID] = e
	}
	var holders []holder
	for _, d := range b.Drains {
		if e, listed := entries[d.UID]; (listed || drains.Phase(d) != v1alpha1.PhaseQueued) && b.keepsSlot(d) {
			holders = append(holders, holder{d, e.Provisional})
		}
	}
	b.displace(holders)
	for _, h := range holders {
		// A displaced drain's node counts as out until the drain is queued again.
		if b.displaced[h.UID] == nil || drains.Phase(h.NodeDrain) != v1alpha1.PhaseQueued {
			b.enter(h.NodeDrain, h.provisional)
		}
	}
}

func (b *books) enter(d *v1alpha1.NodeDrain, provisional bool) {
	b.entered[d.UID] = true
	b.entries = append(b.entries, Entry{Drain: d.Name, UID: d.UID, Node: d.Spec.NodeName, Provisional: provisional})
	if b.hold(d); b.displaced[d.UID] == nil {
		b.shared[d.Spec.NodeName] = b.shared[d.Spec.NodeName] || (!provisional && !d.Spec.Urgent)
	}
}

func notReady(node string) string { return node + " (not Ready)" }
func cordoned(node string) string { return node + " (cordoned)" }

func (s State) keepsSlot(d *v1alpha1.NodeDrain) bool {
	node, exists := s.Nodes[d.Spec.NodeName]
	return exists && drains.Keeps(d, node.Cordoned)
}

func (b *books) hold(d *v1alpha1.NodeDrain) {
	name := d.Spec.NodeName
	if b.held[name] {
		return
	}
	b.held[name] = true
	for _, l := range b.limits {
		if _, covered := l.nodes[name]; covered {
			l.Held = append(l.Held, fmt.Sprintf("%s (NodeDrain %s)", name, d.Name))
			l.NotReady, l.Cordoned = without(l.NotReady, notReady(name)), without(l.Cordoned, cordoned(name))
		}
	}
}

func without(sorted []string, item string) []string {
	if i, found := slices.BinarySearch(sorted, item); found {
		return slices.Delete(sorted, i, i+1)
	}
	return sorted
}

// fullLimit returns the limit that has no room for the drain, or nil.
func (b *books) fullLimit(d *v1alpha1.NodeDrain) *Limit {
	node := b.Nodes[d.Spec.NodeName]
	if _, shares := b.shared[d.Spec.NodeName]; d.Spec.Urgent || !node.Ready || shares {
		return nil
	}
	for _, l := range b.limits {
		if _, covered := l.nodes[d.Spec.NodeName]; covered && l.full(node) {
			return l
		}
	}
	return nil
}

// closed says why the group that asked for the drain no longer wants it started.
func (b *books) closed(d *v1alpha1.NodeDrain, now time.Time) (string, time.Time) {
	i := slices.IndexFunc(b.Groups, func(g Group) bool { return g.Name == drains.GroupOf(d) })
	if i < 0 || d.Spec.Urgent {
		return "", time.Time{}
	}
	for _, other := range b.Drains {
		if _, exists := b.Nodes[other.Spec.NodeName]; drains.GroupOf(other) == drains.GroupOf(d) && drains.BrokeNode(other, exists) {
			return drains.RolloutStopped(other), time.Time{}
		}
	}
	return groups.Closed(b.Groups[i].NodeGroup, now)
}

// Admission is the budget's answer to one queued drain.
type Admission struct {
	// Blocker is nil if the drain may start.
	Blocker *v1alpha1.Blocker
	// Entries is what the ledger must hold before it does, or nil if it is already in.
	Entries []Entry
	Again   time.Time
}

// Admit works through the queue: urgent first, then oldest. A drain that enters takes along every
// other plain drain that has room, so that fifty at once need one compare-and-swap and not fifty.
func (s State) Admit(self *v1alpha1.NodeDrain, now time.Time) Admission {
	if s.Ledger.Damage != "" {
		return Admission{Blocker: &v1alpha1.Blocker{
			Reason: reasonDamaged, Message: s.Ledger.Damage, Fix: "delete it; nodes that are cordoned still count as out",
		}}
	}
	b := s.open()
	if b.entered[self.UID] {
		return Admission{}
	}
	for _, d := range b.queue(self) {
		reason, until := b.closed(d, now)
		full := b.fullLimit(d)
		withinLimits, shares := b.shared[d.Spec.NodeName]
		provisional := !d.Spec.Urgent && !withinLimits && (shares || !b.Nodes[d.Spec.NodeName].Ready)
		switch {
		case d == self && reason != "":
			return Admission{Again: until, Blocker: &v1alpha1.Blocker{
				Reason: ReasonGroupClosed, Object: "NodeGroup " + d.Labels[v1alpha1.LabelGroup], Message: reason,
			}}
		case d == self && full != nil:
			return Admission{Blocker: noSlot(full, slices.DeleteFunc(full.Out(), func(s string) bool { return s == cordoned(d.Spec.NodeName) }))}
		case reason != "" || full != nil:
		case d == self || (d.Spec.Then == v1alpha1.ThenHold && d.Spec.BootID == ""):
			delete(b.displaced, d.UID)
			b.enter(d, provisional)
		default:
			// Its own step may yet find that it cannot be done, so its slot is only set aside.
			b.hold(d)
			b.shared[d.Spec.NodeName] = withinLimits || (!provisional && !d.Spec.Urgent)
		}
	}
	return Admission{Entries: b.entries}
}

// queue leaves out drains that wait for something other than the budget, so that they hold up nobody.
func (b *books) queue(self *v1alpha1.NodeDrain) []*v1alpha1.NodeDrain {
	queue := []*v1alpha1.NodeDrain{self}
	for _, d := range b.Drains {
		otherwiseBlocked := slices.ContainsFunc(d.Status.Blockers, func(x v1alpha1.Blocker) bool { return !slices.Contains(inLine, x.Reason) })
		if d.UID != self.UID && !b.entered[d.UID] && drains.Phase(d) == v1alpha1.PhaseQueued && b.keepsSlot(d) && !otherwiseBlocked {
			queue = append(queue, d)
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(queue, func(a, b *v1alpha1.NodeDrain) int {
		return cmp.Or(rank[a.Spec.Urgent]-rank[b.Spec.Urgent], drains.ByAge(a, b))
	})
	return queue
}

func noSlot(l *Limit, others []string) *v1alpha1.Blocker {
	message := fmt.Sprintf("%s may have %s out at once", l.Name, text.Count(l.Max, "node"))
	if len(others) > 0 {
		message += ", and has " + text.List(others)
	}
	return &v1alpha1.Blocker{Reason: ReasonNoSlot, Message: message, Fix: "give a node back" + l.fix + " or set spec.urgent"}
}
