package scale

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// A pool is counted this often while the group is not Running, and while it is.
	busyPoll, idlePoll = 15 * time.Second, 10 * time.Minute
)

// decide plans from what the status remembers of the pool, and again from the provider's answer before it acts.
func (f scaler) decide(s state, now time.Time) function.Plan {
	switch {
	case s.group == nil:
		return function.Idle("there is no such NodeGroup")
	case kube.JustRestored(s.group) && !f.DryRun:
		return function.Plan{Object: s.group, About: event.Data{Group: s.group.Name}, Actions: writes.Restore(s.group.DeepCopy(), lasting(s.group.Status))}
	case s.group.Spec.Size == nil:
		return f.plan(s, answer{}, now)
	case !f.HasProvider():
		return f.plan(s, answer{err: errNoScaler}, now)
	}
	plan := f.plan(s, s.lastAnswer(), now)
	if len(plan.Actions) == 0 {
		period := idlePoll
		if s.group.Status.State != v1alpha1.GroupRunning || s.group.Status.PoolError != "" {
			period = busyPoll
		}
		timer := machines.Every(period, s.group.UID, now)
		plan.Tick, plan.Optional = timer.Tick, timer.Optional
		plan.LookAgain(timer.Again)
		plan.Actions = []function.Action{function.NewAction("count the machines of", s.group, "they are counted every "+text.Duration(period), nil)}
	}
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		if !f.limiter.Allow(s.group.Name) {
			return function.Wait(time.Time{}, "%v", machines.ErrRateLimited), nil
		}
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

type member = members.Member

// decision has the state that was read, and the status and the plan as they are built up.
type decision struct {
	scaler
	state
	now     time.Time
	members []member
	status  v1alpha1.NodeGroupStatus
	plan    function.Plan
	// closedReason says why nothing new may start, and stoppedReason why no further node may be taken out.
	closedReason, stoppedReason string
	// updateRefused blocks every update. Reboots go on.
	updateRefused bool
	// withdrawn lists the drains that this step deletes.
	withdrawn map[*v1alpha1.NodeDrain]bool
	// calls has, by the reason for a wait that only a person can end, the action that tells them.
	calls map[string]function.Action
	// stored is the step's own copy of the group, kept up to date by its writes.
	stored *v1alpha1.NodeGroup
}

func (f scaler) plan(s state, pool answer, now time.Time) function.Plan {
	p := &decision{scaler: f, state: s, now: now, withdrawn: map[*v1alpha1.NodeDrain]bool{}, stored: s.group.DeepCopy(), status: v1alpha1.NodeGroupStatus{
		ObservedGeneration: s.group.Generation, ControlPlane: s.group.Status.ControlPlane, MatchesBuild: groups.MatchesBuild(s.group),
	}}
	p.calls = map[string]function.Action{}
	p.closedReason, p.plan.Again = groups.Closed(s.group, now)
	p.members = members.Of(s.group, s.nodes, s.drains)
	p.checkRollout()
	p.trackReturning()
	if err := groups.Validate(s.group); err != nil {
		p.wait("the group is not valid, so it changes nothing: %s", text.Cause(err))
	} else {
		p.cleanUp()
		p.size(pool)
		p.rollOut()
		p.noteDrains()
		p.noteConflicts()
		p.noteBuilds()
	}
	p.count()
	p.report()
	p.plan.Object, p.plan.About, p.plan.Idle = s.group, event.Data{Group: s.group.Name}, "the group is "+string(p.status.State)
	return p.plan
}

func (p *decision) wait(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(p.plan.Waiting, reason) {
		p.plan.Waiting = append(p.plan.Waiting, reason)
	}
}

// waitForPerson is wait for what only a person can end. They are told of it once in each of the node's boots.
func (p *decision) waitForPerson(m member, what, reason string) {
	p.wait("%s", reason)
	p.calls[reason] = history.NeedsPerson(m.Node, what, reason+m.Status.NodeInfo.BootID, "NodeGroup "+p.group.Name+": "+reason, p.now)
}

func (p *decision) ownsDrain(d *v1alpha1.NodeDrain) bool {
	return drains.GroupOf(d) == p.group.Name
}

// checkRollout stops the rollout at a drain that has gone wrong.
func (p *decision) checkRollout() {
	for _, d := range slices.SortedFunc(slices.Values(p.drains), drains.ByName) {
		isItsNode := func(n *corev1.Node) bool { return n.UID == d.Spec.NodeUID }
		if p.ownsDrain(d) && drains.BrokeNode(d, slices.ContainsFunc(p.nodes, isItsNode)) {
			p.stop(d)
		}
	}
	for _, m := range p.members {
		for _, d := range m.Drains {

			if drains.StateOf(d) == drains.Failed || (p.ownsDrain(d) && drains.WentWrong(d)) {
				p.stop(d)
			}
		}
	}
}

func (p *decision) stop(d *v1alpha1.NodeDrain) {
	p.stoppedReason = safety.Cite(7, drains.RolloutStopped(d)) + ": see why, then delete it"
	p.wait("%s", p.stoppedReason)
}

// cleanUp removes the group's completed drains. One that answered the rebootWhen condition stays while that is True,
// unless the Node records that too.
func (p *decision) cleanUp() {
	for _, d := range slices.SortedFunc(slices.Values(p.drains), drains.ByName) {
		if p.ownsDrain(d) && drains.StateOf(d) == drains.Completed &&
			!slices.ContainsFunc(p.members, func(m member) bool { return m.Rebooted == d && groups.RebootRequest(p.group, m.Node) != "" }) {
			p.plan.Actions = append(p.plan.Actions, function.Delete("remove", d, "it has completed"))
		}
	}
}

// noteDrains tells of the drains that block the group for a reason of their own.
func (p *decision) noteDrains() {
	for _, m := range p.members {
		switch d := m.Drain; {
		case d == nil:
		case !p.ownsDrain(d) && !m.Leaving() && m.Needs() != "" && drains.HeldByPerson(m.Node, m.Drains) == nil:
			p.wait("%s has to wait until NodeDrain %s ends or is deleted", m.Name, d.Name)
		case p.ownsDrain(d) && drains.StateOf(d) == drains.Drained && len(p.inTheWayOfTaints[m.Name]) > 0:
			p.waitForPerson(m, "Drain", fmt.Sprintf("%s is drained, but its taint would still evict %s: move or delete them",
				m.Name, text.List(pods.Names(p.inTheWayOfTaints[m.Name]))))
		case p.ownsDrain(d) && !drains.Started(d) && len(d.Status.Blockers) > 0:
			p.wait("NodeDrain %s is queued, because %s", d.Name, d.Status.Blockers[0].Message)
		}
	}
}

func (p *decision) noteConflicts() {
	for _, older := range slices.Sorted(maps.Keys(p.inOlderGroups)) {
		p.wait("the older group %s has %s: change one of the two selectors", older, text.List(p.inOlderGroups[older]))
	}
	conflicts := map[string][]string{}
	for _, m := range p.members {
		_, found := groups.Conform(p.group, m.Node, nil)
		for _, what := range found {
			conflicts[what] = append(conflicts[what], m.Name)
		}
		if evicting := groups.EvictingTaints(p.group, m.Node); len(evicting) > 0 && p.group.Spec.Paused {
			p.wait("%s", safety.Cite(6, "the taint "+groups.TaintKeys(evicting)+" would evict pods, so it waits until the group is not paused"))
		}
		for _, unclear := range groups.UnclearRequests(m.Node) {
			p.waitForPerson(m, "Request", fmt.Sprintf("%s has %s, so nothing is done for it: correct or remove the annotation", m.Name, unclear))
		}
		if p.group.Spec.Size == nil && groups.Flagged(m.Node) {
			p.wait("replacing a machine needs spec.size; without it the group is left to its autoscaler")
		}
	}
	for _, what := range slices.Sorted(maps.Keys(conflicts)) {
		p.wait("someone else has set the %s to another value on %s: remove theirs to get the group's", what, text.List(conflicts[what]))
	}
}
