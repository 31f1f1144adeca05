package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// maxAbandoned bounds the machines ordered in place of ones that never joined, so that a broken image cannot create machines without limit.
const maxAbandoned = 3

// poolMembers sorts the pool's machines that have a Node by what is going to happen to them.
type poolMembers struct{ keeping, toReplace, leaving []*member }

// size orders what is missing first, and destroys only what the group can then do without.
func (p *decision) size(pool answer) {
	switch last := p.group.Status; {
	case p.group.Spec.Size == nil:
		p.withdraw()
		return
	case pool.err != nil:
		p.status.Machines, p.status.Joining, p.status.OutsidePool = last.Machines, last.Joining, last.OutsidePool
		p.status.PoolError = text.Cause(pool.err)
		p.wait("the machines cannot be counted: %s", p.status.PoolError)
		p.withdraw()
		return
	}
	target := int(*p.group.Spec.Size)
	p.status.Machines, p.status.PoolWarnings = int32(pool.Size), pool.Warnings
	p.status.ProvisioningError = text.Cut(pool.ProvisioningError, 400)
	f := p.classify(pool)
	unselected := p.noteJoining(pool)
	p.noteControlPlane(f, target)
	if p.withdraw() {
		return
	}
	if len(unselected) > 0 {
		p.waitForLabels(unselected)
		return
	}
	want := target + len(f.toReplace) + stillDraining(f.leaving)
	// No machine can join in a storm.
	if p.brake.Reason == "" {
		want += min(len(p.abandoned()), maxAbandoned)
	}
	p.order(pool.Size, want)

	if floor := majority(p.status.ControlPlane); target < floor {
		p.groupWaitsForPerson("a control plane of %d is never shrunk below %d in one change: set spec.size to at least that", p.status.ControlPlane, floor)
		return
	}
	p.expire(f, target)
	p.replace(f, target)
	p.removeSurplus(f, target)
}

// waitForLabels calls a person only once a Node has had its time to join, since some get their labels after they register.
func (p *decision) waitForLabels(unselected []string) {
	wait := p.wait
	for _, m := range p.status.Joining {
		switch due := m.Since.Add(p.JoinTimeout); {
		case m.Node == "":
		case p.now.Before(due):
			p.plan.LookAgain(due)
		default:
			wait = p.groupWaitsForPerson
		}
	}
	wait("%s: fix spec.selector, or label those Nodes", safety.Cite(6,
		"no machine is ordered or removed, because the selector misses Nodes of the pool's machines: "+text.List(unselected)))
}

// stillDraining counts the leaving machines that cannot be destroyed yet. One that is already drained may go between the
// count of the pool and the order, and allowing for it would then order one machine too many.
func stillDraining(leaving []*member) int {
	n := 0
	for _, m := range leaving {
		if !drains.Reached(m.Drain).In(drains.ActionDue, drains.Finishing) {
			n++
		}
	}
	return n
}

// classify matches machines to Nodes. A machine that has joined again under another name has two, and
// only the live one counts: destroying the other as surplus would take that machine, undrained.
func (p *decision) classify(pool answer) (f poolMembers) {
	ids, nodeOf := sets.New(pool.ProviderIDs...), map[string]*member{}
	for i := range p.members {
		if m := &p.members[i]; ids.Has(m.Spec.ProviderID) && supersedes(m, nodeOf[m.Spec.ProviderID]) {
			nodeOf[m.Spec.ProviderID] = m
		}
	}
	for i := range p.members {
		switch m := &p.members[i]; {
		case nodeOf[m.Spec.ProviderID] != m:
			p.status.OutsidePool = append(p.status.OutsidePool, m.Name)
			if m.Flagged() && !m.Leaving() {
				p.waitForPerson(*m, string(v1alpha1.ThenDestroy), m.Name+" cannot be replaced, because pool "+groups.Pool(p.group)+" has no machine for it")
			}
		case m.Leaving():
			f.leaving = append(f.leaving, m)
		case m.Flagged():
			f.toReplace = append(f.toReplace, m)
		default:
			f.keeping = append(f.keeping, m)
		}
	}
	return f
}

func supersedes(m, other *member) bool {
	switch {
	case other == nil:
		return true
	case nodes.Ready(m.Node) != nodes.Ready(other.Node):
		return nodes.Ready(m.Node)
	}
	return m.CreationTimestamp.After(other.CreationTimestamp.Time)
}

// noteJoining keeps, for each machine that has no Node, when it was first seen so. It returns the Nodes that the selector misses.
func (p *decision) noteJoining(pool answer) (unselected []string) {
	ids := sets.New(pool.ProviderIDs...)
	for _, m := range p.members {
		ids.Delete(m.Spec.ProviderID)
	}
	var expected []string
	for _, id := range sets.List(ids) {
		machine := v1alpha1.JoiningMachine{ProviderID: id, Since: metav1.NewTime(p.now).Rfc3339Copy()}
		if i := slices.IndexFunc(p.group.Status.Joining, func(m v1alpha1.JoiningMachine) bool { return m.ProviderID == id }); i >= 0 {
			machine = p.group.Status.Joining[i]
		}
		machine.Node, machine.Since.Time = pool.unselected[id], p.brake.Restarted(machine.Since.Time)
		p.status.Joining = append(p.status.Joining, machine)
		if state := members.StateWithoutNode(machine, p.JoinTimeout, p.now); state == members.Unselected {
			unselected = append(unselected, machine.Node)
		} else if state == members.Joining {
			p.plan.LookAgain(machine.Since.Add(p.JoinTimeout))
			expected = append(expected, id)
		}
	}
	if abandoned := p.abandoned(); len(abandoned) > 0 {
		p.groupWaitsForPerson("gave up on %s, which did not join within %s: find out why, then delete the machine", text.List(abandoned), text.Duration(p.JoinTimeout))
	}
	if len(expected) > 0 {
		p.wait("yet to join: %s", text.List(expected))
	}
	if p.status.ProvisioningError != "" {
		p.wait("no more machines are ordered while the provider cannot make one: %s", p.status.ProvisioningError)
	} else if n := p.onOrder(); n > 0 {
		p.wait("the provider has yet to start %s", text.Count(n, "machine"))
	}
	return unselected
}

// abandoned returns the machines that have run out of time to join.
func (p *decision) abandoned() (ids []string) {
	for _, m := range p.status.Joining {
		if members.StateWithoutNode(m, p.JoinTimeout, p.now) == members.Abandoned {
			ids = append(ids, m.ProviderID)
		}
	}
	return ids
}

// onOrder counts the machines that the provider has promised, and not yet named.
func (p *decision) onOrder() int {
	if p.status.Machines == 0 {
		return 0
	}
	return int(p.status.Machines) - (len(p.members) - len(p.status.OutsidePool)) - len(p.status.Joining)
}

// order asks for a size, not for a number of machines, so that asking twice orders nothing twice.
func (p *decision) order(have, want int) {
	switch {
	case have >= want, p.status.ProvisioningError != "":
		return
	case p.closedReason != "":
		p.wait("%s", p.closedReason)
		return
	}
	evidence := fmt.Sprintf("it needs %s, and has %d", text.Count(want, "machine"), have)
	grow := function.NewAction("grow", p.group, evidence, func(ctx context.Context, c client.Client) error {
		err := p.grow(ctx, p.group, want)
		// Only the first error is kept. Each may differ, and each write would call for the next try at once.
		if err == nil || p.stored.Status.OrderError != "" {
			return err
		}
		p.stored.Status.OrderError = text.Cause(err)
		return errors.Join(err, c.Status().Update(ctx, p.stored))
	})
	grow.Independent, p.ordered = true, want
	p.plan.Actions = append(p.plan.Actions, grow)
	p.status.OrderError = p.group.Status.OrderError
	if p.status.OrderError != "" {
		p.wait("the order for %s has failed, and is being repeated: %s", text.Count(want, "machine"), p.status.OrderError)
	} else {
		p.wait("the provider has been asked for %s", text.Count(want, "machine"))
	}
}
