package scale

import (
	"cmp"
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
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// A pool is counted this often while the group is not Running, and while it is.
	busyPoll, idlePoll = 15 * time.Second, 10 * time.Minute
)

// plan decides from what the status remembers of the pool, and again from the provider's answer before it acts.
func (f scaler) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	s, err := f.read(ctx, r, req.Data)
	switch {
	case s.group == nil, err != nil:
		return function.Idle("there is no such NodeGroup"), err
	case kube.JustRestored(s.group) && !f.DryRun:
		return function.Plan{Object: s.group, Actions: writes.Restore(s.group.DeepCopy(), lasting(s.group.Status))}, nil
	case s.group.Spec.Size == nil:
		return f.planFor(ctx, r, s, answer{}, now)
	case !f.HasProvider():
		return f.planFor(ctx, r, s, answer{err: errNoScaler}, now)
	}
	plan, err := f.planFor(ctx, r, s, s.lastAnswer(), now)
	if len(plan.Actions) == 0 {
		period := idlePoll
		if s.group.Status.State != v1alpha1.GroupRunning || s.group.Status.PoolError != "" || s.group.Status.ProvisioningError != "" {
			period = busyPoll
		}
		timer := machines.Every(period, s.group.UID, now)
		plan.Tick, plan.Optional = timer.Tick, timer.Optional
		plan.LookAgain(timer.Again)
		plan.Actions = []function.Action{function.NewAction("count the machines of", s.group, "they are counted every "+text.Duration(period), nil)}
	}
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) { return f.confirm(ctx, r, s, now) }
	return plan, err
}

func (f scaler) confirm(ctx context.Context, r client.Reader, s state, now time.Time) (function.Plan, error) {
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
	if err != nil {
		return function.Plan{}, err
	}
	return f.planFor(ctx, r, s, pool, now)
}

func (f scaler) planFor(ctx context.Context, r client.Reader, s state, pool answer, now time.Time) (function.Plan, error) {
	p, err := f.decideWithPods(ctx, r, s, pool, now)
	if err != nil {
		return function.Plan{}, err
	}
	if p.invalid == nil {
		p.noteDrains()
		p.noteConflicts()
		p.noteBuilds()
	}
	p.count()
	p.report()
	p.plan.Object, p.plan.Idle = s.group, "the group is "+string(p.status.State)
	return p.plan, nil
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
	// invalid is why the group changes nothing.
	invalid error
	// out lists the members that have a drain, or have yet to be in service for long enough.
	out []*member
	// beingChecked names a member that has no drain any more, and that its BeforeRelease hooks still keep cordoned.
	beingChecked string
	// unread lists the members whose turn has come, and whose pods have yet to be read.
	unread []*member
	// started lists the drains that this step creates, and ordered is the size that it asks the provider for, if it does.
	started []*v1alpha1.NodeDrain
	ordered int
	// updateRefused blocks every update. Reboots go on.
	updateRefused bool
	// withdrawn lists the drains that this step deletes.
	withdrawn map[*v1alpha1.NodeDrain]bool
	// calls has the waits that only a person can end, by the reason that the status gives.
	calls map[string]history.Call
	// stored is the step's own copy of the group, kept up to date by its writes.
	stored *v1alpha1.NodeGroup
}

// decide picks what to order, start and withdraw.
func (f scaler) decide(s state, pool answer, now time.Time) *decision {
	p := &decision{scaler: f, state: s, now: now, withdrawn: map[*v1alpha1.NodeDrain]bool{}, stored: s.group.DeepCopy(), status: v1alpha1.NodeGroupStatus{
		Audit: s.group.Status.Audit, ObservedGeneration: s.group.Generation, ControlPlane: s.group.Status.ControlPlane, MatchesBuild: groups.MatchesBuild(s.group),
	}}
	p.calls = map[string]history.Call{}
	p.closedReason, p.plan.Again = groups.Closed(s.group, now)
	p.members = members.Of(s.group, s.nodes, s.drains)
	p.checkRollout()
	p.trackReturning()
	p.carryOver()
	p.invalid = groups.Validate(s.group)
	if p.invalid != nil {
		p.groupWaitsForPerson("the group is not valid, so it changes nothing: %s", text.Cause(p.invalid))
		return p
	}
	p.cleanUp()
	p.size(pool)
	p.rollOut()
	return p
}

// carryOver notes which members are out, and keeps what the status lists of the others for as long as that matters.
func (p *decision) carryOver() {
	shrinks := p.group.Spec.Size != nil && len(p.members) > int(*p.group.Spec.Size)
	for i := range p.members {
		m := &p.members[i]
		if m.Drain != nil || p.isReturning(*m) {
			p.out = append(p.out, m)
		}
		if nodes.Ready(m.Node) && len(hooks.KeptOutFor(m.Node)) > 0 {
			p.beingChecked = cmp.Or(p.beingChecked, m.Name)
		}
		if n := listed(p.group.Status.PassedOver, m); n != nil && (shrinks || m.Needs(p.now) != "") {
			p.status.PassedOver = append(p.status.PassedOver, *n)
		}
		if groups.PickedForAge(p.group, m.Node) {
			p.status.Expired = append(p.status.Expired, *listed(p.group.Status.Expired, m))
		}
	}
}

// listed returns the member's entry in a list of the status, or nil.
func listed(list []v1alpha1.NodeSince, m *member) *v1alpha1.NodeSince {
	if i := slices.IndexFunc(list, func(n v1alpha1.NodeSince) bool { return n.Name == m.Name }); i >= 0 {
		return &list[i]
	}
	return nil
}

func (p *decision) wait(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(p.plan.Waiting, reason) {
		p.plan.Waiting = append(p.plan.Waiting, reason)
	}
}

// waitForPerson is wait for what only a person can end. They are told of it once in each of the node's boots.
func (p *decision) waitForPerson(m member, what, reason string) {
	p.call(reason, history.Call{About: m.Node, What: what, Occasion: reason + m.Status.NodeInfo.BootID, Message: "NodeGroup " + p.group.Name + ": " + reason})
}

func (p *decision) call(reason string, call history.Call) {
	p.wait("%s", reason)
	p.calls[reason] = call
}

// groupWaitsForPerson is waitForPerson for the whole group. The occasion leaves out the arguments, since a list of machines can change often.
func (p *decision) groupWaitsForPerson(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	p.call(reason, history.Call{About: p.group, What: "Upkeep", Occasion: history.Daily(fmt.Sprint(p.group.Generation, format), p.now), Message: reason})
}

// waitForTaint calls a person for the pods that a drain has had to leave, and that the group's taint would evict.
func (p *decision) waitForTaint(m member) {
	left := p.inTheWayOfTaints[m.Name]
	reason := fmt.Sprintf("%s is drained, but its taint would still evict %s: move or delete them", m.Name, text.List(pods.Names(left)))
	p.call(reason, history.Call{
		About: m.Node, What: "Drain", Occasion: reason + m.Status.NodeInfo.BootID, Pods: left,
		Message: "would be evicted by a taint of NodeGroup " + p.group.Name + ", and cannot be drained: move or delete it",
	})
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
		case !p.ownsDrain(d) && !m.Leaving() && m.Needs(p.now) != "" && drains.HeldByPerson(m.Node, m.Drains) == nil:
			p.wait("%s has to wait until NodeDrain %s ends or is deleted", m.Name, d.Name)
		case p.ownsDrain(d) && drains.StateOf(d) == drains.Drained && len(p.inTheWayOfTaints[m.Name]) > 0:
			p.waitForTaint(m)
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
		if p.group.Spec.Size == nil && m.Flagged() {
			p.groupWaitsForPerson("replacing a machine needs spec.size; without it the group is left to its autoscaler")
		}
	}
	for _, what := range slices.Sorted(maps.Keys(conflicts)) {
		p.wait("someone else has set the %s to another value on %s: remove theirs to get the group's", what, text.List(conflicts[what]))
	}
}
