package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// limit is one cap on the nodes that may be unavailable. Each node that is unavailable is in one of held, notReady and cordoned.
type limit struct {
	name  string
	max   int
	nodes nodes.States
	// raisedBy is the setting that raises max, if there is one.
	raisedBy string
	// held maps a node to the NodeDrain that holds it.
	held               map[string]string
	notReady, cordoned sets.Set[string]
}

// limits returns each limit, before any drain is counted.
func (s State) limits() []*limit {
	machines := s.Nodes.Machines()
	clusterMax, _ := intstr.GetScaledValueFromIntOrPercent(&s.Settings.MaxUnavailable, len(machines), true)
	controlPlane, etcd := nodes.States{}, nodes.States{}
	for name, n := range s.Nodes {
		if n.ControlPlane {
			controlPlane[name] = n
		}
		if n.Etcd {
			etcd[name] = n
		}
	}
	limits := []*limit{
		{name: "the cluster", max: clusterMax, nodes: machines, raisedBy: "NODEKEEPER_MAX_UNAVAILABLE"},
		{name: "the control plane", max: 1, nodes: controlPlane},
		{name: "etcd", max: 1, nodes: etcd},
	}
	for _, g := range s.Groups {
		g.Nodes = maps.Clone(g.Nodes)
		maps.DeleteFunc(g.Nodes, func(name string, _ nodes.State) bool { return s.Nodes[name].Virtual })
		limits = append(limits, &limit{
			name: "group " + g.Name, max: groups.MaxUnavailable(g.NodeGroup, len(g.Nodes)), nodes: g.Nodes, raisedBy: "the group's maxUnavailable",
		})
	}
	for _, l := range limits {
		l.held, l.notReady, l.cordoned = map[string]string{}, sets.New[string](), sets.New[string]()
		for name := range l.nodes {
			switch n := s.Nodes[name]; {
			case !n.Ready:
				l.notReady.Insert(name)
			case n.Cordoned:
				l.cordoned.Insert(name)
			}
		}
	}
	return limits
}

func (l *limit) hold(d *v1alpha1.NodeDrain) {
	node := d.Spec.NodeName
	l.held[node] = cmp.Or(l.held[node], d.Name)
	l.notReady.Delete(node)
	l.cordoned.Delete(node)
}

// full reports whether the limit has no room for the node. A node that is already cordoned adds
// nothing to those that are unavailable, so a pool that was cordoned by hand drains a few nodes at a time.
func (l *limit) full(node nodes.State) bool {
	unavailable := len(l.held) + len(l.notReady)
	if !node.Cordoned {
		unavailable += len(l.cordoned)
	}
	return unavailable >= l.max
}

// Usage describes a limit for people to read.
type Usage struct {
	// Name is "the cluster", "the control plane", "etcd" or "group NAME".
	Name string `json:"name"`
	Max  int    `json:"max"`
	// Held have a NodeDrain, NotReady have failed, and Cordoned were cordoned by someone else.
	Held     []string `json:"held,omitempty"`
	NotReady []string `json:"notReady,omitempty"`
	Cordoned []string `json:"cordoned,omitempty"`
}

// Out names every node that is unavailable, and why.
func (u Usage) Out() []string { return slices.Concat(u.Held, u.NotReady, u.Cordoned) }

// Limits returns each limit, with the nodes that count against it now.
func (s State) Limits() (all []Usage) {
	for _, l := range s.allocate().limits {
		all = append(all, l.usage(""))
	}
	return all
}

// usage describes the limit, leaving out one node.
func (l *limit) usage(except string) Usage {
	u := Usage{Name: l.name, Max: l.max}
	for _, node := range sets.List(sets.KeySet(l.held).Union(l.notReady).Union(l.cordoned).Delete(except)) {
		switch {
		case l.notReady.Has(node):
			u.NotReady = append(u.NotReady, node+" (not Ready)")
		case l.cordoned.Has(node):
			u.Cordoned = append(u.Cordoned, node+" (cordoned)")
		default:
			u.Held = append(u.Held, node+" (NodeDrain "+l.held[node]+")")
		}
	}
	return u
}

func (l *limit) noSlot(others []string) *v1alpha1.Blocker {
	message := fmt.Sprintf("%s may have %s out at once", l.name, text.Count(l.max, "node"))
	if len(others) > 0 {
		message += ", and has " + text.List(others)
	}
	return &v1alpha1.Blocker{Reason: "NoSlot", Message: message, Fix: l.fix()}
}

// behindOthers has no count and names no node, so it stays true as the queue moves.
func (l *limit) behindOthers() *v1alpha1.Blocker {
	return &v1alpha1.Blocker{
		Reason: "NoSlot", Message: l.name + " has no free slot, and other drains come first; `nodekeeper status` shows what is out", Fix: l.fix(),
	}
}

func (l *limit) fix() string {
	fix := "release a node, "
	if l.raisedBy != "" {
		fix += "raise " + l.raisedBy + ", "
	}
	return fix + "or set spec.urgent"
}
