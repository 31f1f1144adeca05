// Package members works out the state of each machine of a NodeGroup. The function scale acts on it, and
// `nodekeeper status GROUP` shows it.
package members

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Member is a node of a group.
type Member struct {
	*corev1.Node
	InService bool
	// Drains lists every NodeDrain of this Node.
	Drains []*v1alpha1.NodeDrain
	// Drain is the one that holds the node, or is about to. It is nil if there is none.
	Drain *v1alpha1.NodeDrain
	// Rebooted is the completed drain that has answered the group's rebootWhen condition, if that is still True.
	Rebooted *v1alpha1.NodeDrain

	group *v1alpha1.NodeGroup
}

// Of pairs each of the group's nodes with its drains.
func Of(g *v1alpha1.NodeGroup, groupNodes []*corev1.Node, all []*v1alpha1.NodeDrain) []Member {
	byNode := map[string][]*v1alpha1.NodeDrain{}
	for _, d := range slices.SortedFunc(slices.Values(all), drains.ByName) {
		byNode[d.Spec.NodeName] = append(byNode[d.Spec.NodeName], d)
	}
	var members []Member
	for _, node := range groupNodes {
		m := Member{Node: node, InService: groups.InService(g, node), group: g}
		for _, d := range byNode[node.Name] {
			if uid := drains.About(d).NodeUID; uid != "" && uid != node.UID {
				continue
			}
			m.Drains = append(m.Drains, d)
			if drains.HoldsNode(d, node.Spec.Unschedulable) && precedence(d) > precedence(m.Drain) {
				m.Drain = d
			}
			if drains.Reached(d) == drains.Completed && m.answersCondition(d) {
				m.Rebooted = d
			}
		}
		members = append(members, m)
	}
	return members
}

// precedence ranks the drains of one node by how much they say about what happens to it.
func precedence(d *v1alpha1.NodeDrain) int {
	switch {
	case d == nil:
		return 0
	case drains.ActionOf(d.Spec.Then).Destroys():
		return 3
	case drains.Finished(d):
		return 1
	}
	return 2
}

// answersCondition reports whether a completed drain was made for the node's rebootWhen condition, or
// rebooted the node, for whatever reason, after the condition became True.
func (m Member) answersCondition(d *v1alpha1.NodeDrain) bool {
	request := groups.ConditionRequest(m.group, m.Node)
	if request == "" || !drains.ActionOf(d.Spec.Then).Reboots {
		return false
	}
	finish := d.Status.Finish
	switch {
	case d.Name == drains.Name(m.Node, drains.CauseReboot, request):
		return true
	case finish == nil:
		return false
	case finish.RebootRequest != nil:
		return *finish.RebootRequest == request
	}
	// A drain that was stored without the request can only be compared with the node's own clock.
	asked := nodes.Condition(m.Node, m.group.Spec.RebootWhen).LastTransitionTime
	drained := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionDrained)
	return drained != nil && !drained.LastTransitionTime.Before(&asked)
}

// ControlPlane reports whether the node runs an API server or an etcd member.
func (m Member) ControlPlane() bool { return controlplane.Has(m.Node) }

// Flagged reports whether the machine is to be replaced.
func (m Member) Flagged() bool { return groups.Flagged(m.group, m.Node) }

// Domain returns the node's zone, or whatever else the group's topologyKey stands for.
func (m Member) Domain() string { return m.Labels[groups.TopologyKey(m.group)] }

// Leaving reports whether a drain is going to destroy the machine.
func (m Member) Leaving() bool {
	return m.Drain != nil && drains.ActionOf(m.Drain.Spec.Then).Destroys()
}

// RebootRequest identifies the request to reboot the node that no drain has answered yet, or is "".
func (m Member) RebootRequest() string {
	request := groups.RebootRequest(m.group, m.Node)
	if m.Rebooted != nil && request == groups.ConditionRequest(m.group, m.Node) {
		return ""
	}
	return request
}

// Need is the maintenance that a node is due for. The empty Need is none.
type Need string

// The needs, in their order of precedence.
const (
	NeedsReplacing Need = "replacing"
	NeedsUpdate    Need = "update"
	NeedsReboot    Need = "reboot"
	NeedsTaint     Need = "taint"
)

// Needs returns what the node is due for.
func (m Member) Needs(now time.Time) Need {
	switch {
	case m.Flagged(), groups.TooOld(m.group, m.Node, now):
		return NeedsReplacing
	case groups.NeedsUpdate(m.group, m.Node):
		return NeedsUpdate
	case m.RebootRequest() != "":
		return NeedsReboot
	case len(groups.EvictingTaints(m.group, m.Node)) > 0:
		return NeedsTaint
	}
	return ""
}
