package scale

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodekeeper/nodekeeper/internal/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func (m member) controlPlane() bool { return controlplane.Has(m.Node) }

// leaving reports whether the member's machine is on its way to being destroyed.
func (m member) leaving() bool { return m.drain != nil && m.drain.Spec.Then == v1alpha1.ThenDestroy }

func (p *pass) outdated(m member) bool {
	return groups.Flagged(m.Node) || groups.NeedsUpdate(p.group, m.Node) || p.maintenance(m) != nil
}

// doomed reports whether the member is to be destroyed, and so is not worth maintaining.
func (p *pass) doomed(m member) bool {
	return m.leaving() || (p.group.Spec.Size != nil && groups.Flagged(m.Node))
}

// maintenance returns the drain that the member needs next, or nil.
func (p *pass) maintenance(m member) *v1alpha1.NodeDrain {
	if groups.NeedsUpdate(p.group, m.Node) && !p.updateRefused {
		version := p.group.Spec.KubeletVersion
		return drains.New(m.Node, drains.CauseUpdate, version, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenUpdate, KubeletVersion: version})
	}
	request := groups.RebootRequest(p.group, m.Node)
	if request == "" || (m.rebooted != nil && request == groups.ConditionRequest(p.group, m.Node)) {
		return nil
	}
	return drains.New(m.Node, drains.CauseReboot, request, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot, BootID: m.Status.NodeInfo.BootID})
}

// servesCondition reports whether a completed drain has answered the node's rebootWhen condition:
// it was made for that, or it rebooted the node, for whatever reason, after the condition became True.
func (p *pass) servesCondition(d *v1alpha1.NodeDrain, node *corev1.Node) bool {
	request := groups.ConditionRequest(p.group, node)
	if request == "" || d.Spec.Then != v1alpha1.ThenReboot {
		return false
	}
	finish := d.Status.Finish
	switch {
	case d.Name == drains.Name(node, drains.CauseReboot, request):
		return true
	case finish == nil:
		return false
	case finish.RebootRequest != nil:
		return *finish.RebootRequest == request
	}
	// A drain that was stored without the request can only be compared with the node's own clock.
	asked := nodes.Condition(node, p.group.Spec.RebootWhen).LastTransitionTime
	drained := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionDrained)
	return drained != nil && !drained.LastTransitionTime.Before(&asked)
}

func (p *pass) existing(d *v1alpha1.NodeDrain) *v1alpha1.NodeDrain {
	if i := slices.IndexFunc(p.drains, func(other *v1alpha1.NodeDrain) bool { return other.Name == d.Name }); i >= 0 {
		return p.drains[i]
	}
	return nil
}

// roll starts updates and reboots: the control plane first, and the workers only when it is done.
func (p *pass) roll() {
	p.checkUpdate()
	var controlPlane, workers []*member
	for i := range p.members {
		switch m := &p.members[i]; {
		case p.withdrawn[m.drain]:
		case p.doomed(*m), p.maintenance(*m) == nil && (m.drain == nil || !p.ownsDrain(m.drain)):
		case m.controlPlane():
			controlPlane = append(controlPlane, m)
		default:
			workers = append(workers, m)
		}
	}
	if len(controlPlane) == 0 {
		p.maintain(workers)
		return
	}
	if p.maintain(controlPlane); slices.ContainsFunc(workers, func(m *member) bool { return m.drain == nil }) {
		p.wait("the workers wait for the control plane")
	}
}

func (p *pass) maintain(members []*member) {
	for _, m := range members {
		switch d := p.maintenance(*m); {
		case m.drain != nil:
		case !m.inService:
			p.wait("%s gets its %s once it is in service", m.Name, d.Spec.Then)
		default:
			p.takeOut(m, d, "it is next in the group's rollout")
		}
	}
}

// checkUpdate refuses the whole update for one node that cannot take the version, rather than leave the group split.
func (p *pass) checkUpdate() {
	for _, m := range p.members {
		if !groups.NeedsUpdate(p.group, m.Node) || p.doomed(m) {
			continue
		}
		if err := nodes.CheckUpdate(m.Status.NodeInfo.KubeletVersion, p.group.Spec.KubeletVersion, p.serverVersion); err != nil {
			p.wait("the update is refused, because on %s %v", m.Name, err)
			p.updateRefused = true
			return
		}
	}
}

// takeOut creates the member's drain if its turn has come, and reports whether it did.
func (p *pass) takeOut(m *member, d *v1alpha1.NodeDrain, why string) bool {
	switch {
	case p.stopped != "":
	case p.closed != "":
		p.wait("%s", p.closed)
	case p.existing(d) != nil:
		p.wait("%s has to wait until the earlier NodeDrain %s is deleted", m.Name, d.Name)
	case nodes.OtherTool(m.Node) != "":
		p.wait("another tool has %s (%s)", m.Name, nodes.OtherTool(m.Node))
	case !p.roomFor(m):
		p.waitForDrains()
	default:
		d.Labels[v1alpha1.LabelGroup], m.drain = p.group.Name, d
		p.plan.Actions = append(p.plan.Actions, step.Create(d, why))
		return true
	}
	return false
}

// roomFor keeps the group's drains within its limits. A dead node goes ahead of live ones that are
// still queued: it takes up the budget that they wait for, so each would wait for the other.
func (p *pass) roomFor(m *member) bool {
	busy := 0
	for _, other := range p.members {
		switch {
		case other.drain == nil:
		case !nodes.Ready(m.Node) && nodes.Ready(other.Node) && drains.Phase(other.drain) == v1alpha1.PhaseQueued:
		case m.controlPlane() && other.controlPlane():
			return false
		default:
			busy++
		}
	}
	return busy < groups.MaxUnavailable(p.group, len(p.members))
}

func (p *pass) waitForDrains() {
	var names []string
	for _, m := range p.members {
		if m.drain != nil {
			names = append(names, m.drain.Name)
		}
	}
	p.wait("the next node waits for NodeDrain %s", text.List(names))
}
