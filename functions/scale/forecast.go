package scale

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// JoinTakes is how long a forecast gives a new machine to join.
	JoinTakes = 5 * time.Minute
	// maxTurns bounds a forecast's work, and maxIdle how many windows and timers it waits through for nothing.
	maxTurns, maxIdle = 1000, 20
)

// Turn is one drain of a rollout.
type Turn struct {
	Drain *v1alpha1.NodeDrain
	// Domain is the node's zone, or whatever else the group's topologyKey stands for.
	Domain     string
	Start, End time.Time
	// Busy is the pod that the node is passed over for. If it may run for any time, Open is set, and End is the earliest.
	Busy *v1alpha1.Blocker
	Open bool
	// NoSlot is set if the node budget would have no room, even with no other turn under way.
	NoSlot *v1alpha1.Blocker
}

// Rollout is what a group would do.
type Rollout struct {
	Turns []*Turn
	// Stopped says why the rollout has stopped, if it has.
	Stopped string
	// Left names the nodes that would get no turn, and Waiting says why.
	Left, Waiting []string
}

// simulation stands in for the other functions, the provider and the kubelets.
type simulation struct {
	state
	Rollout
	budget budget.State
	takes  func(*v1alpha1.NodeDrain) time.Duration
	now    time.Time
	// running has the drains that have started, and joining the time at which each machine on order is Ready.
	running map[*v1alpha1.NodeDrain]time.Time
	joining []time.Time
	joined  int
}

// Forecast plays the group's own decision forward, with drains that last as long as takes says. It goes as if a person
// had cleared what stops the whole group: a pause, a drain that has gone wrong, or a freeze with no end.
func Forecast(ctx context.Context, r client.Reader, env function.Env, name string, now time.Time, takes func(*v1alpha1.NodeDrain) time.Duration) (Rollout, error) {
	f, sim := scaler{Env: env}, &simulation{takes: takes, now: now, running: map[*v1alpha1.NodeDrain]time.Time{}}
	var err error
	sim.state, err = f.read(ctx, r, event.Data{Group: name})
	if err != nil || sim.group == nil {
		return Rollout{}, err
	}
	sim.budget, err = budget.Read(ctx, r, env.Settings)
	if err != nil {
		return Rollout{}, err
	}
	sim.Stopped = f.decide(sim.state, sim.lastAnswer(), now).stoppedReason
	sim.clearStops()
	for idle := 0; ; idle++ {
		p, err := f.decideWithPods(ctx, r, sim.state, sim.pool(), sim.now)
		if err != nil {
			return Rollout{}, err
		}
		changed := sim.apply(p)
		if sim.admit(p, now) || len(sim.running)+len(sim.joining) > 0 {
			idle = 0
		}
		sim.Left, sim.Waiting = outdated(p, now), p.plan.Waiting
		switch next := sim.next(p); {
		case len(sim.Turns) >= maxTurns:
			sim.Waiting = []string{fmt.Sprintf("the forecast stops after %d drains", maxTurns)}
			return sim.Rollout, nil
		case changed && idle < maxIdle:
		case next.IsZero(), idle >= maxIdle, idle > 0 && len(sim.Left) == 0:
			return sim.Rollout, nil
		default:
			sim.advance(next)
		}
	}
}

// outdated names the members that were due for something when the forecast began, and the surplus that has been passed over.
func outdated(p *decision, began time.Time) (names []string) {
	for i, m := range p.members {
		if m.Needs(began) != "" || listed(p.status.PassedOver, &p.members[i]) != nil {
			names = append(names, m.Name)
		}
	}
	return names
}

func (s *simulation) clearStops() {
	s.group = s.group.DeepCopy()
	s.group.Spec.Paused, s.group.Status.Joining, s.brake.Reason = false, nil, ""
	s.freezes = slices.DeleteFunc(slices.Clone(s.freezes), func(f v1alpha1.Freeze) bool { return f.Spec.Until == nil })
	s.budget.Ledger.Entries = nil
	for i, g := range s.budget.Groups {
		if g.Name == s.group.Name {
			s.budget.Groups[i].NodeGroup = s.group
		}
	}
	s.drains = slices.DeleteFunc(s.drains, func(d *v1alpha1.NodeDrain) bool { return drains.GroupOf(d) == s.group.Name && drains.WentWrong(d) })
	for i, d := range s.drains {
		s.drains[i] = d.DeepCopy()
		s.drains[i].Status.WaitingFor = ""
		if drains.StateOf(d) == drains.Scheduled {
			s.drains[i].Status.WaitingFor = d.Status.WaitingFor
		}
	}
}

func (s *simulation) pool() answer {
	s.group.Status.Machines, s.group.Status.PoolError = 0, ""
	pool := s.lastAnswer()
	pool.Size = len(pool.ProviderIDs) + len(s.joining)
	return pool
}

// apply carries out a decision, and reports whether the next one may differ.
func (s *simulation) apply(p *decision) bool {
	changed := len(p.withdrawn) > 0 || !slices.Equal(p.status.Expired, s.group.Status.Expired)
	s.drains = slices.DeleteFunc(s.drains, func(d *v1alpha1.NodeDrain) bool { return p.withdrawn[d] })
	for _, d := range p.started {
		d.UID, d.CreationTimestamp = types.UID(d.Name), metav1.NewTime(s.now)
		s.drains = append(s.drains, d)
	}
	for range p.ordered - int(p.status.Machines) {
		s.joining = append(s.joining, s.now.Add(JoinTakes))
	}
	s.group.Status = p.status
	return changed
}

// admit starts the drains that the node budget has room for, and reports whether there were any.
func (s *simulation) admit(p *decision, began time.Time) (admitted bool) {
	s.budget.Drains = s.drains
	for _, d := range slices.SortedFunc(slices.Values(s.drains), drains.ByTurn) {
		own := drains.GroupOf(d) == s.group.Name
		if _, running := s.running[d]; running || drains.Finished(d) || drains.StateOf(d) == drains.Scheduled || (!own && !drains.ActionOf(d.Spec.Then).Acts()) {
			continue
		}
		turn := &Turn{Drain: d, Start: s.now}
		if drains.Started(d) {
			turn.Start = drains.StartedAt(d)
		} else {
			turn.NoSlot = s.budget.Admit(d, s.now).Blocker
		}
		if turn.NoSlot != nil && (len(s.running) > 0 || !own || p.closedReason != "") {
			continue
		}
		// A drain that has already taken longer than usual is given another minute.
		turn.End = slices.MaxFunc([]time.Time{turn.Start.Add(s.takes(d)), s.now.Add(min(s.takes(d), time.Minute))}, time.Time.Compare)
		if i := slices.IndexFunc(p.members, func(m member) bool { return m.Name == d.Spec.NodeName }); i >= 0 && own {
			s.addTurn(turn, p, &p.members[i], began)
		}
		d.Status.Phase, d.Status.StartedAt = v1alpha1.PhaseDraining, &metav1.Time{Time: turn.Start}
		s.running[d], admitted = turn.End, true
	}
	return admitted
}

func (s *simulation) addTurn(turn *Turn, p *decision, m *member, began time.Time) {
	if busy, expires := p.busy(m); busy != nil && expires.IsZero() {
		turn.Open = true
	} else if busy != nil {
		turn.End = expires.Add(s.takes(turn.Drain))
	}
	atFirst := *p
	atFirst.now = began
	turn.Busy, _ = atFirst.busy(m)
	turn.Domain, s.Turns = m.Domain(), append(s.Turns, turn)
}

// next returns when something next happens, or zero.
func (s *simulation) next(p *decision) time.Time {
	plan := p.plan
	for _, t := range slices.AppendSeq(slices.Clone(s.joining), maps.Values(s.running)) {
		plan.LookAgain(t)
	}
	return plan.Again
}

func (s *simulation) advance(to time.Time) {
	s.now = to
	for len(s.joining) > 0 && !s.joining[0].After(to) {
		s.joining, s.joined = s.joining[1:], s.joined+1
		name := fmt.Sprint("new machine ", s.joined)
		meta := metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(to)}
		s.nodes = append(s.nodes, s.inService(&corev1.Node{ObjectMeta: meta, Spec: corev1.NodeSpec{ProviderID: name}}))
	}
	for d, end := range s.running {
		if !end.After(to) {
			s.complete(d)
		}
	}
}

func (s *simulation) complete(d *v1alpha1.NodeDrain) {
	name, action := d.Spec.NodeName, drains.ActionOf(d.Spec.Then)
	delete(s.running, d)
	delete(s.inTheWayOfTaints, name)
	s.drains, s.pods[name] = slices.DeleteFunc(s.drains, func(other *v1alpha1.NodeDrain) bool { return other == d }), nil
	counted := s.budget.Nodes[name]
	counted.Ready, counted.Cordoned = true, false
	s.budget.Nodes[name] = counted
	i := slices.IndexFunc(s.nodes, func(n *corev1.Node) bool { return n.Name == name })
	if i < 0 {
		return
	}
	node := s.inService(s.nodes[i])
	s.nodes[i] = node
	switch {
	case action.Removes():
		s.nodes = slices.Delete(s.nodes, i, i+1)
	case action.Reboots:
		groups.NoteReboot(s.group, node)
		node.Status.NodeInfo.BootID += " and another"
	case action.Updates:
		node.Status.NodeInfo.KubeletVersion = cmp.Or(d.Spec.KubeletVersion, s.group.Spec.KubeletVersion)
	}
}

// inService returns a copy of the node that is Ready and released, and has its group's taints.
func (s *simulation) inService(node *corev1.Node) *corev1.Node {
	node, _ = groups.Conform(s.group, node, nil)
	node.Spec.Unschedulable = false
	for _, t := range append([]corev1.NodeConditionType{corev1.NodeReady}, s.group.Spec.ReadyWhen...) {
		node.Status.Conditions = slices.Insert(node.Status.Conditions, 0, corev1.NodeCondition{Type: t, Status: corev1.ConditionTrue})
	}
	return node
}
