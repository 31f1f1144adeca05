package scale

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/machines"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// A pool is counted this often while the group is not Running, and while it is.
	busyPoll, quietPoll = 15 * time.Second, 10 * time.Minute
)

// decide plans from what the status remembers of the pool, and again from the provider's answer before it acts.
func (f scaler) decide(s state, now time.Time) function.Plan {
	switch {
	case s.group == nil:
		return function.Idle("there is no such NodeGroup")
	case s.group.Spec.Size == nil:
		return f.plan(s, answer{}, now)
	case !f.HasProvider():
		return f.plan(s, answer{err: errNoScaler}, now)
	}
	plan := f.plan(s, s.lastAnswer(), now)
	if len(plan.Actions) == 0 {
		period := quietPoll
		if s.group.Status.State != v1alpha1.GroupRunning || s.group.Status.PoolError != "" {
			period = busyPoll
		}
		timer := machines.Every(period, s.group.UID, now)
		plan.Tick, plan.Optional = timer.Tick, timer.Optional
		plan.LookAgain(timer.Again)
		plan.Actions = []function.Action{step.New("count the machines of", s.group, "they are counted every "+text.Duration(period), nil)}
	}
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		pool := f.askPool(ctx, s.group)
		// The provider may have taken seconds, and an order for machines cannot be taken back.
		all, err := groups.List(ctx, r)
		if !slices.ContainsFunc(all, func(g *v1alpha1.NodeGroup) bool { return g.UID == s.group.UID && g.Generation == s.group.Generation }) {
			return function.Idle("the group has changed while its pool was counted"), err
		}
		pool.unselected, err = s.readUnselected(ctx, r, pool.Pool)
		return f.plan(s, pool, now), err
	}
	return plan
}

// member is a node of the group.
type member struct {
	*corev1.Node
	inService bool
	// drain is the NodeDrain that has the node, or is about to. It is nil if the node is free.
	drain *v1alpha1.NodeDrain
	// rebooted is the completed drain that has served the node's rebootWhen condition, if that still stands.
	rebooted *v1alpha1.NodeDrain
}

// pass is one decision in the making.
type pass struct {
	scaler
	state
	now     time.Time
	members []member
	status  v1alpha1.NodeGroupStatus
	plan    function.Plan
	// closed says why nothing new may start, and stopped why no further node may be taken out.
	closed, stopped string
	// updateRefused holds back every update. Reboots go on.
	updateRefused bool
	// withdrawn holds the drains that this step deletes.
	withdrawn map[*v1alpha1.NodeDrain]bool
	// stored is the step's own copy of the group, kept up to date by its writes.
	stored *v1alpha1.NodeGroup
}

func (f scaler) plan(s state, pool answer, now time.Time) function.Plan {
	p := &pass{scaler: f, state: s, now: now, withdrawn: map[*v1alpha1.NodeDrain]bool{}, stored: s.group.DeepCopy(), status: v1alpha1.NodeGroupStatus{
		ObservedGeneration: s.group.Generation, ControlPlane: s.group.Status.ControlPlane,
	}}
	p.closed, p.plan.Again = groups.Closed(s.group, now)
	p.muster()
	if err := groups.Validate(s.group); err != nil {
		p.wait("the group is not valid, so it changes nothing: %s", text.Cause(err))
	} else {
		p.tidy()
		p.size(pool)
		p.roll()
		p.noteDrains()
		p.noteConflicts()
	}
	p.count()
	p.report()
	p.plan.Object, p.plan.About, p.plan.Idle = s.group, event.Data{Group: s.group.Name}, "the group is "+string(p.status.State)
	return p.plan
}

func (p *pass) wait(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(p.plan.Waiting, reason) {
		p.plan.Waiting = append(p.plan.Waiting, reason)
	}
}

func (p *pass) ownsDrain(d *v1alpha1.NodeDrain) bool {
	return drains.GroupOf(d) == p.group.Name
}

// muster pairs each node with its drain, and stops the rollout at a drain that has gone wrong.
func (p *pass) muster() {
	byNode := map[string][]*v1alpha1.NodeDrain{}
	for _, d := range slices.SortedFunc(slices.Values(p.drains), byName) {
		byNode[d.Spec.NodeName] = append(byNode[d.Spec.NodeName], d)
		isItsNode := func(n *corev1.Node) bool { return n.UID == d.Spec.NodeUID }
		if p.ownsDrain(d) && drains.BrokeNode(d, slices.ContainsFunc(p.nodes, isItsNode)) {
			p.stop(d)
		}
	}
	for _, node := range p.nodes {
		m := member{Node: node, inService: groups.InService(p.group, node)}
		for _, d := range byNode[node.Name] {
			if uid := drains.About(d).NodeUID; uid != "" && uid != node.UID {
				continue
			}
			failed := d.Status.Phase == v1alpha1.PhaseFailed
			if (failed && drains.Holds(d)) || (p.ownsDrain(d) && (failed || d.Status.Phase == v1alpha1.PhaseTimedOut)) {
				p.stop(d)
			}
			// As in the budget, a drain at rest whose node is not cordoned has been overruled by hand.
			if drains.Holds(d) && (node.Spec.Unschedulable || !drains.Ended(d)) && claim(d) > claim(m.drain) {
				m.drain = d
			}
			if d.Status.Phase == v1alpha1.PhaseCompleted && p.servesCondition(d, node) {
				m.rebooted = d
			}
		}
		p.members = append(p.members, m)
	}
}

func (p *pass) stop(d *v1alpha1.NodeDrain) {
	p.stopped = safety.Cite(7, drains.RolloutStopped(d)) + ": see why, then delete it"
	p.wait("%s", p.stopped)
}

func byName(a, b *v1alpha1.NodeDrain) int { return strings.Compare(a.Name, b.Name) }

// claim ranks the drains of one node by how much they say about what becomes of it.
func claim(d *v1alpha1.NodeDrain) int {
	switch {
	case d == nil:
		return 0
	case d.Spec.Then == v1alpha1.ThenDestroy:
		return 3
	case drains.Ended(d):
		return 1
	}
	return 2
}

// tidy removes the group's completed drains. One stays for as long as the condition that it
// served stands, because it is the only memory of that.
func (p *pass) tidy() {
	for _, d := range slices.SortedFunc(slices.Values(p.drains), byName) {
		if p.ownsDrain(d) && d.Status.Phase == v1alpha1.PhaseCompleted && d.DeletionTimestamp == nil &&
			!slices.ContainsFunc(p.members, func(m member) bool { return m.rebooted == d }) {
			p.plan.Actions = append(p.plan.Actions, step.Delete("remove", d, "it has completed"))
		}
	}
}

// noteDrains tells of the drains that hold the group up for a reason of their own.
func (p *pass) noteDrains() {
	for _, m := range p.members {
		switch d := m.drain; {
		case d == nil:
		case !p.ownsDrain(d) && !m.leaving() && p.outdated(m):
			p.wait("%s has to wait until NodeDrain %s ends or is deleted", m.Name, d.Name)
		case p.ownsDrain(d) && drains.Phase(d) == v1alpha1.PhaseQueued && len(d.Status.Blockers) > 0:
			p.wait("NodeDrain %s is queued, because %s", d.Name, d.Status.Blockers[0].Message)
		}
	}
}

func (p *pass) noteConflicts() {
	for _, older := range slices.Sorted(maps.Keys(p.lost)) {
		p.wait("the older group %s has %s: change one of the two selectors", older, text.List(p.lost[older]))
	}
	conflicts := map[string][]string{}
	for _, m := range p.members {
		_, found := groups.Conform(p.group, m.Node)
		for _, what := range found {
			conflicts[what] = append(conflicts[what], m.Name)
		}
		if held := groups.HeldTaint(p.group, m.Node); held != "" {
			p.wait("%s", held)
		}
		if p.group.Spec.Size == nil && groups.Flagged(m.Node) {
			p.wait("replacing a machine needs spec.size; without it the group is left to its autoscaler")
		}
	}
	for _, what := range slices.Sorted(maps.Keys(conflicts)) {
		p.wait("someone else has set the %s to another value on %s: remove theirs to get the group's", what, text.List(conflicts[what]))
	}
}
