package scale

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func majority(n int32) int {
	if n == 0 {
		return 0
	}
	return int(n)/2 + 1
}

// noteControlPlane remembers how large the control plane was. That falls only once the group has settled at its size.
func (p *decision) noteControlPlane(f poolMembers, target int) {
	var keeping, flagged int32
	for _, m := range slices.Concat(f.keeping, f.toReplace) {
		switch {
		case !m.ControlPlane():
		case m.Flagged():
			flagged++
		default:
			keeping++
		}
	}
	switch was := p.status.ControlPlane; {
	case was == 0:
		p.status.ControlPlane = keeping + flagged
	case len(f.keeping) == target && len(f.toReplace)+len(f.leaving) == 0 && target >= majority(was):
		p.status.ControlPlane = keeping
	default:
		p.status.ControlPlane = max(was, keeping)
	}
}

func inService(some []*member) int {
	n := 0
	for _, m := range some {
		if m.InService && !m.Leaving() {
			n++
		}
	}
	return n
}

func (p *decision) replace(f poolMembers, target int) {
	if len(f.toReplace) > 0 && inService(f.keeping) < target {
		p.wait("a machine is replaced only once %d others are in service", target)
		return
	}
	mayGo := func(m *member) bool {
		return !p.heldByPerson(*m, v1alpha1.ThenDestroy) && m.Drain == nil && p.mayDestroy(m, drains.CauseReplace)
	}
	for m := range p.inTurn(f.toReplace, mayGo) {
		why := "it is flagged for replacement"
		if groups.PickedForAge(p.group, m.Node) {
			why = "it is older than the group's maxAge"
		}
		p.destroy(m, drains.CauseReplace, why+", and enough others are in service")
	}
}

// removeSurplus removes the surplus: workers before the control plane, and of those the unhealthy first, then those with
// no local volume, then those that are not busy, then from the fullest zone.
func (p *decision) removeSurplus(f poolMembers, target int) {
	if tooFar := p.groupInput().ShrinksTooFar(); tooFar != "" {
		p.groupWaitsForPerson("%s", safety.Cite(6, tooFar))
		return
	}
	for keeping := f.keeping; len(keeping) > target; {
		inZone, isBusy := map[string]int{}, map[*member]bool{}
		for _, m := range keeping {
			busy, _ := p.busy(m)
			inZone[m.Domain()]++
			isBusy[m] = busy != nil
		}
		next := slices.MinFunc(keeping, func(a, b *member) int {
			return cmp.Or(
				fact.FalseFirst(a.ControlPlane(), b.ControlPlane()), fact.FalseFirst(a.InService, b.InService),
				min(len(p.localClaims[a.Name]), 1)-min(len(p.localClaims[b.Name]), 1), fact.FalseFirst(isBusy[a], isBusy[b]),
				inZone[b.Domain()]-inZone[a.Domain()], b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name),
			)
		})
		if p.heldByPerson(*next, v1alpha1.ThenDestroy) {
			return
		}
		if next.Drain != nil {
			p.waitForDrains()
			return
		}
		if !p.mayDestroy(next, drains.CauseSurplus) {
			return
		}
		if s := p.standingOf(next); s == unread || s == passedOver {
			return
		}
		p.destroy(next, drains.CauseSurplus, "the group should have "+text.Count(target, "machine"))
		keeping = slices.DeleteFunc(slices.Clone(keeping), func(m *member) bool { return m == next })
	}
}

func destruction(m *member, cause, why string) *v1alpha1.NodeDrain {
	return drains.New(m.Node, cause, "", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy, Reason: why})
}

func (p *decision) destroy(m *member, cause, why string) {
	p.start(m, destruction(m, cause, why), why)
}

func (p *decision) mayDestroy(m *member, cause string) bool {
	if reason := p.controlPlaneNeeds(m, cause); reason != "" {
		p.wait("%s", reason)
		return false
	}
	return !p.hasLocalVolumes(m) && p.mayStart(m, destruction(m, cause, ""))
}

// hasLocalVolumes reports whether destroying the member would lose data, and if so tells a person.
func (p *decision) hasLocalVolumes(m *member) bool {
	claims := p.localClaims[m.Name]
	if len(claims) > 0 {
		p.waitForPerson(*m, string(v1alpha1.ThenDestroy), safety.Cite(4, "destroying "+m.Name+" would lose the local volumes of the claims "+text.List(claims))+
			": move the data and delete the claims, or set spec.drain.allowLocalVolumeLoss")
	}
	return len(claims) > 0
}

// controlPlaneNeeds says why the control plane cannot do without the member, or is "". A replacement must not shrink it at all.
func (p *decision) controlPlaneNeeds(m *member, cause string) string {
	if !m.ControlPlane() {
		return ""
	}
	floor := majority(p.status.ControlPlane)
	if cause == drains.CauseReplace {
		floor = max(floor, int(min(p.status.ControlPlane, *p.group.Spec.Size)))
	}
	var rest []*member
	for i := range p.members {
		if other := &p.members[i]; other != m && other.ControlPlane() {
			rest = append(rest, other)
		}
	}
	if inService(rest) >= floor {
		return ""
	}
	return safety.Cite(2, fmt.Sprintf("removing %s would leave fewer than %s in service", m.Name, text.Count(floor, "control-plane node"))) +
		": wait for another to be in service, or raise spec.size"
}

// groupInput returns what decides whether the group still wants its drains, with the pool as it was last counted.
func (p *decision) groupInput() drains.GroupInput {
	return drains.GroupInput{Group: p.group, Members: p.nodes, Drains: p.drains, OutsidePool: p.status.OutsidePool}
}

// withdraw deletes the drains that the group no longer wants, and reports whether one was to destroy a machine. Of those it
// deletes one at a time, since keeping one machine may be enough. The deletion fails if the post-drain action has begun
// meanwhile.
func (p *decision) withdraw() (keepsMachine bool) {
	for _, d := range slices.SortedFunc(slices.Values(p.drains), drains.ByName) {
		destroys := drains.ActionOf(d.Spec.Then).Destroys()
		// A drain that made room for a taint ends as Drained, and holds its node until it is withdrawn.
		ended := drains.Finished(d) && drains.StateOf(d) != drains.Drained
		if !p.ownsDrain(d) || drains.StateOf(d) == drains.Finishing || ended || d.DeletionTimestamp != nil || (destroys && keepsMachine) {
			continue
		}
		why := p.groupInput().Withdrawn(d)
		i := slices.IndexFunc(p.members, func(m member) bool { return m.Drain == d })
		if why == "" && destroys && i >= 0 {
			why = p.controlPlaneNeeds(&p.members[i], d.Labels[v1alpha1.LabelCause])
		}
		if why == "" && i >= 0 && d.Status.StartedAt == nil && p.standingOf(&p.members[i]) == passedOver {
			why = "its node has become busy while it was queued"
		}
		if why == "" && destroys && len(p.localClaims[d.Spec.NodeName]) > 0 && !d.Spec.AllowLocalVolumeLoss {
			why = "its node has local volumes"
		}
		if why != "" {
			p.plan.Actions = append(p.plan.Actions, writes.DeleteUnchanged("withdraw", d, why))
			p.withdrawn[d], keepsMachine = true, keepsMachine || destroys
		}
	}
	return keepsMachine
}
