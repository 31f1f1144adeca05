package scale

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// willBeDestroyed reports whether the member is to be destroyed, and so is not worth maintaining.
func (p *decision) willBeDestroyed(m member) bool {
	return m.Leaving() || (p.group.Spec.Size != nil && m.Flagged())
}

// maintenance returns the drain that the member needs next, or nil.
func (p *decision) maintenance(m member) *v1alpha1.NodeDrain {
	d := maintenanceOf(p.group, m.Node, m.RebootRequest(), groups.NeedsUpdate(p.group, m.Node) && !p.updateRefused)
	if prerequisites, known := p.prerequisites[m.Name]; known && d != nil {
		d.Spec = drains.WithTemplate(d.Spec, p.group.Spec.Drain)
		// A drain that failed on such a node would stop the rollout for all the others.
		if refused := prerequisites.Feasibility(d, m.Node).Refused; refused != "" {
			p.waitForPerson(m, string(d.Spec.Then), m.Name+" is passed over, because "+refused)
			d = nil
		}
	}
	if d != nil || len(p.inTheWayOfTaints[m.Name]) == 0 {
		return d
	}
	taints := groups.EvictingTaints(p.group, m.Node)
	reason := text.Cut("the group's taint "+groups.TaintKeys(taints)+" would evict its pods", 256)
	return drains.New(m.Node, drains.CauseTaint, fmt.Sprint(taints), v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold, ForTaints: &taints, Reason: reason})
}

// maintenanceOf returns the drain for a node's update, or else for its request to reboot, or nil.
func maintenanceOf(g *v1alpha1.NodeGroup, node *corev1.Node, request string, update bool) *v1alpha1.NodeDrain {
	if update {
		version := g.Spec.KubeletVersion
		return drains.New(node, drains.CauseUpdate, version, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenUpdate, KubeletVersion: version, Reason: "the group's kubeletVersion is " + version})
	}
	if request == "" {
		return nil
	}
	reason := "the node has the annotation " + v1alpha1.AnnotationReboot
	if request == groups.ConditionRequest(g, node) {
		reason = text.Cut("the node has had the condition "+request, 256)
	}
	return drains.New(node, drains.CauseReboot, request, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot, BootID: node.Status.NodeInfo.BootID, Reason: reason})
}

// heldByPerson reports whether someone may be working on the member, and if so says for whom its action waits.
func (p *decision) heldByPerson(m member, then v1alpha1.Then) bool {
	held := drains.HeldByPerson(m.Node, m.Drains)
	if held == nil || nodes.OtherTool(m.Node) != "" {
		return false
	}
	p.waitForPerson(m, drains.ActionOf(then).Disruption, safety.Cite(6, m.Name+" waits, because "+held.Message)+": "+held.Fix)
	return true
}

func (p *decision) existing(d *v1alpha1.NodeDrain) *v1alpha1.NodeDrain {
	if i := slices.IndexFunc(p.drains, func(other *v1alpha1.NodeDrain) bool { return other.Name == d.Name }); i >= 0 {
		return p.drains[i]
	}
	return nil
}

// rollOut starts updates and reboots: the control plane first, and the workers only when it is done, zone by zone. Busy nodes go last.
func (p *decision) rollOut() {
	p.checkUpdate()
	var controlPlane, workers []*member
	for i := range p.members {
		switch m := &p.members[i]; {
		case p.withdrawn[m.Drain]:
		case p.willBeDestroyed(*m), p.maintenance(*m) == nil && (m.Drain == nil || !p.ownsDrain(m.Drain)):
		case m.ControlPlane():
			controlPlane = append(controlPlane, m)
		default:
			workers = append(workers, m)
		}
	}
	if len(controlPlane) == 0 {
		p.maintain(workers)
		return
	}
	p.maintain(controlPlane)
	if slices.ContainsFunc(workers, func(m *member) bool { return m.Drain == nil }) {
		p.wait("the workers wait for the control plane")
	}
}

func (p *decision) maintain(tier []*member) {
	slices.SortStableFunc(tier, func(a, b *member) int { return cmp.Compare(a.Domain(), b.Domain()) })
	mayGo := func(m *member) bool {
		switch d := p.maintenance(*m); {
		case d != nil && p.heldByPerson(*m, d.Spec.Then), m.Drain != nil:
		case !m.InService:
			p.wait("%s gets its %s once it is in service", m.Name, drains.ActionOf(d.Spec.Then).Disruption)
		default:
			return p.mayStart(m, d)
		}
		return false
	}
	for m := range p.inTurn(tier, mayGo) {
		p.start(m, p.maintenance(*m), "it is next in the group's rollout")
	}
}

// checkUpdate refuses the whole update for one node that cannot take the version, rather than leave the group split.
func (p *decision) checkUpdate() {
	for _, m := range p.members {
		if !groups.NeedsUpdate(p.group, m.Node) || p.willBeDestroyed(m) || nodes.OS(m.Node) != string(corev1.Linux) {
			continue
		}
		if err := nodes.CheckUpdate(m.Status.NodeInfo.KubeletVersion, p.group.Spec.KubeletVersion, p.serverVersion); err != nil {
			p.groupWaitsForPerson("the update is refused, because on %s %v", m.Name, err)
			p.updateRefused = true
			return
		}
	}
}

// unobstructed reports whether the group may do anything to the member now, and if not says why.
func (p *decision) unobstructed(m *member) bool {
	braked, lifts := p.brake.Blocks(nodes.Evidence{Node: m.Node}, p.now)
	frozen := safety.Request{Operation: safety.Ask, Node: m.Node, Now: p.now}.Frozen(p.freezes)
	switch {
	case p.stoppedReason != "":
	case braked != "":
		p.wait("%s", safety.Cite(11, braked))
		p.plan.LookAgain(lifts)
	case frozen != nil:
		p.wait("%s", frozen)
		p.plan.LookAgain(frozen.Again)
	case p.closedReason != "":
		p.wait("%s", p.closedReason)
	case nodes.OtherTool(m.Node) != "":
		p.wait("another tool is working on %s (%s)", m.Name, nodes.OtherTool(m.Node))
	default:
		return true
	}
	return false
}

// mayStart reports whether the member's turn has come, and if not says why.
func (p *decision) mayStart(m *member, d *v1alpha1.NodeDrain) bool {
	switch {
	case !p.unobstructed(m):
	case p.existing(d) != nil:
		p.wait("%s has to wait until the earlier NodeDrain %s is deleted", m.Name, d.Name)
	case nodes.Ready(m.Node) && p.beingChecked != "":
		p.wait("%s", safety.Cite(7, "the rollout waits until "+p.beingChecked+" has passed its hooks"))
	case !p.roomFor(m):
		p.waitForDrains()
	default:
		return true
	}
	return false
}

func (p *decision) start(m *member, d *v1alpha1.NodeDrain, why string) {
	d.Labels[v1alpha1.LabelGroup], d.Spec, m.Drain = p.group.Name, drains.WithTemplate(d.Spec, p.group.Spec.Drain), d
	p.expectReturn(*m)
	if !slices.Contains(p.out, m) {
		p.out = append(p.out, m)
	}
	p.started = append(p.started, d)
	p.plan.Actions = append(p.plan.Actions, drains.Create(d, p.group, why))
}

// roomFor keeps the group's drains within its limits, and its nodes that are out within one zone. A dead node goes ahead of
// live ones that are still queued: it takes up the budget that they wait for, so each would wait for the other.
func (p *decision) roomFor(m *member) bool {
	taken := 0
	for _, other := range p.out {
		switch {
		case other.Drain == nil && (!m.InService || other == m):
		case !nodes.Ready(m.Node) && nodes.Ready(other.Node) && !drains.Started(other.Drain):
		case m.ControlPlane() && other.ControlPlane(), nodes.Ready(m.Node) && other.Domain() != m.Domain():
			return false
		default:
			taken++
		}
	}
	return taken < groups.MaxUnavailable(p.group, len(p.members))
}

func (p *decision) waitForDrains() {
	var names []string
	for _, m := range p.out {
		if m.Drain != nil {
			names = append(names, m.Drain.Name)
		}
	}
	if len(names) > 0 {
		p.wait("the next node waits for NodeDrain %s", text.List(names))
	}
	p.waitForReturning()
}

// noteBuilds reports the nodes that only a group which matches builds would update.
func (p *decision) noteBuilds() {
	var names []string
	for _, m := range p.members {
		if groups.AtOtherVersion(p.group, m.Node) && !groups.NeedsUpdate(p.group, m.Node) {
			names = append(names, m.Name)
		}
	}
	if len(names) > 0 {
		p.wait("the kubelet on %s is another build than %s: make any change to the group's spec to have it updated", text.List(names), p.group.Spec.KubeletVersion)
	}
}
