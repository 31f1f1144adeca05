package drain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/volumes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

type state struct {
	drain *v1alpha1.NodeDrain
	node  *corev1.Node
	// unreachable is why a remote cluster could not be read. It never means that the node is gone.
	unreachable error

	// objection is the safety check's objection to the start, or to an eviction.
	objection *safety.Objection
	// interruptions is read once the drain has started.
	interruptions nodes.Interruptions

	// resumed is the drain with its deadlines as they stand now. again is when time alone changes what has been read.
	resumed *v1alpha1.NodeDrain
	again   function.Plan
	// closed says why the drain's group may not go on now.
	closed string

	// While queued.
	prerequisites drains.Prerequisites
	// nodeNames is read only if the drain names no Node.
	nodeNames []string
	// budget is also read later, for a drain that may have lost its slot. rechecked is then its answer.
	budget      budget.State
	rechecked   budget.Rechecked
	provisional bool
	admission   budget.Admission
	// released is the node without the marks of a drain that has no slot, if it has any.
	released *corev1.Node
	// hooks is read only when nothing else keeps the drain from cordoning, or from being Drained.
	hooks hooks.Verdict

	// While draining.
	check safety.Request
	pods  eviction.Input
	// peersStarting says that other drains are about to cordon their nodes. It is read before the first eviction only.
	peersStarting bool
	// attached names the volumes that the pods which left still have on the node.
	attached []string
}

func (f drainer) read(ctx context.Context, r client.Reader, about event.Data, now time.Time) (s state, err error) {
	s.drain, err = drains.Find(ctx, r, about.Drain, f.Cluster)
	if s.drain == nil || s.drain.DeletionTimestamp != nil {
		return s, err
	}
	if kube.JustRestored(s.drain) {
		s.node, err = nodes.Find(ctx, r, drains.About(s.drain))
		return s, err
	}
	s.resumed = drains.Resumed(s.drain, s.interruptions, now)
	current := drains.StateOf(s.drain)
	if current.In(drains.Draining, drains.ActionDue, drains.Drained) {
		s.provisional, err = budget.IsProvisional(ctx, r, f.Settings, s.drain)
		if err != nil {
			return s, err
		}
	}
	if !current.In(drains.Scheduled, drains.Queued, drains.Draining, drains.ActionDue) && !s.provisional {
		return s, nil
	}
	s.node, err = nodes.Find(ctx, r, drains.About(s.drain))
	switch {
	case s.node == nil && err == nil && drains.About(s.drain).NodeUID == "":
		states, _ := nodes.ReadStates(ctx, r, labels.Everything(), kube.MaxAge) // They only serve a suggestion.
		s.nodeNames = slices.Sorted(maps.Keys(states))
	case s.node == nil, current == drains.Scheduled, isEarly(s.drain, now):
	case current == drains.Queued:
		err = f.readQueued(ctx, r, &s, now)
	default:
		s.check = safety.Request{Env: f.Env, Operation: safety.Evict, Node: s.node, Drain: s.drain, Now: now}
		err = f.readStarted(ctx, r, &s)
	}
	if err == nil && s.node != nil && (s.drain.Status.StartedAt == nil || s.rechecked.Displaced || s.closed != "") {
		s.released, err = f.readReleased(ctx, r, s, now)
	}
	if err != nil && f.Cluster != "" {
		s.unreachable, err = err, nil
	}
	return s, err
}

func (f drainer) readQueued(ctx context.Context, r client.Reader, s *state, now time.Time) (err error) {
	s.prerequisites, err = drains.ReadPrerequisites(ctx, r, f.Env, s.drain, s.node)
	if err != nil {
		return err
	}
	// A drain that has been given more time keeps its node, and is blocked before its next eviction.
	if s.drain.Status.StartedAt == nil {
		start := safety.Request{Env: f.Env, Operation: safety.Start, Node: s.node, Drain: s.drain, Now: now}
		s.objection, err = start.Check(ctx, r)
		if s.objection != nil || err != nil {
			return err
		}
	}
	s.budget, err = budget.ReadQueue(ctx, r, f.Settings, s.drain, now)
	if err != nil {
		return err
	}
	s.admission = s.budget.Admit(s.drain, now)
	// Whoever asked for a drain sees it wait, but nobody watches a group or a policy.
	if s.admission.Blocker != nil && s.admission.Blocker.Reason == "NoSlot" && drains.Automatic(s.drain) {
		byPeople, err := s.budget.FilledByPeople(ctx, r, s.drain)
		s.admission.Blocker = cmp.Or(byPeople, s.admission.Blocker)
		return err
	}
	// A drain whose mark is on the node has passed its hooks, even if it then crashed before it could say that it had started.
	if s.admission.Blocker == nil && s.drain.Status.StartedAt == nil && !hasMarks(s.drain, s.node) {
		s.hooks, err = hooks.JudgeDrain(ctx, r, v1alpha1.BeforeCordon, s.drain, s.node, now)
	}
	return err
}

func hasMarks(d *v1alpha1.NodeDrain, node *corev1.Node) bool {
	marks, _ := nodes.MarksOf(node)
	return slices.ContainsFunc(marks.Owners(), isOwner(d))
}

// isOwner goes by the UID, because a mark of an earlier drain of the same name says nothing of this one.
func isOwner(d *v1alpha1.NodeDrain) func(nodes.MarkOwner) bool {
	return func(owner nodes.MarkOwner) bool { return owner.IsDrain(drains.MarkOwner(d)) && owner.UID == d.UID }
}

func (f drainer) readReleased(ctx context.Context, r client.Reader, s state, now time.Time) (*corev1.Node, error) {
	if !hasMarks(s.drain, s.node) {
		return nil, nil
	}
	after, _, err := nodes.Release(s.node, isOwner(s.drain))
	if err == nil && f.Cluster == "" {
		after, _, err = hooks.KeepOut(ctx, r, s.node, after, now)
	}
	return after, err
}

// readStarted counts the node budget again only for a drain that could lose its slot: one that is blocked, or started without a free slot.
func (f drainer) readStarted(ctx context.Context, r client.Reader, s *state) (err error) {
	s.interruptions, err = drains.ReadInterruptions(ctx, r, f.Settings, s.drain)
	if err != nil {
		return err
	}
	s.resumed = drains.Resumed(s.drain, s.interruptions, s.check.Now)
	s.pods, err = eviction.Read(ctx, r, f.Settings, s.resumed, s.node)
	if err != nil {
		return err
	}
	s.closed, s.again.Again, err = drains.GroupClosed(ctx, r, s.drain, s.check.Now)
	if err != nil {
		return err
	}
	if drains.StateOf(s.drain) == drains.Draining {
		s.awaitBusyPods()
		err = f.readEvictions(ctx, r, s)
		if err != nil {
			return err
		}
	}
	if nodes.Ready(s.node) && (s.provisional || s.drain.Status.HeldSince != nil) {
		s.budget, err = budget.Read(ctx, r, f.Settings)
		s.rechecked = s.budget.Recheck(s.drain)
	}
	return err
}

// awaitBusyPods keeps a group's drain from timing out, and so from forcing, while a pod that has opted out finishes.
func (s *state) awaitBusyPods() {
	if drains.GroupOf(s.drain) == "" {
		return
	}
	if busy, _ := s.pods.Busy(s.check.Now); busy != nil {
		s.again.LookAgain(drains.Prolong(s.resumed, s.check.Now))
		s.pods.Deadline = drains.Deadline(s.resumed)
	}
}

func (f drainer) readEvictions(ctx context.Context, r client.Reader, s *state) (err error) {
	// DaemonSets and volumes are read only when they could block something, which spares most steps those requests.
	empty := len(s.pods.Late(s.check.Now)) == 0
	if empty || s.pods.HasLaterWaves() {
		err = s.pods.ReadOrphans(ctx, r)
		if err != nil {
			return err
		}
	}
	if empty {
		s.attached, err = readAttached(ctx, r, s.node, s.drain.Status.Claims, s.pods.Pods)
		if err != nil {
			return err
		}
	}
	// Forcing can end a drain at once, by leaving its last pods behind.
	forced := isForced(s.resumed, s.check.Now)
	if empty || forced {
		s.hooks, err = hooks.JudgeDrain(ctx, r, v1alpha1.AfterDrain, s.drain, s.node, s.check.Now)
		if err != nil {
			return err
		}
	}
	moving := s.pods.Moving()
	if len(moving) == 0 {
		return nil
	}
	s.pods.Forced = forced
	if s.pods.Snapshot == nil {
		peers, err := drains.List(ctx, r, f.Cluster)
		if err != nil {
			return err
		}
		s.peersStarting = slices.ContainsFunc(peers, isAboutToCordon)
	}
	s.pods.PDBs, err = eviction.ReadPDBs(ctx, r, moving)
	if err != nil {
		return err
	}
	err = s.pods.ReadReplicas(ctx, r, s.check.Now)
	if err != nil {
		return err
	}
	// The pods of a node that is not Ready would be left behind, and so must not be given up on in a storm.
	if !nodes.Ready(s.node) || slices.ContainsFunc(moving, func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil }) {
		s.objection, err = s.check.Check(ctx, r)
	}
	return err
}

func isAboutToCordon(d *v1alpha1.NodeDrain) bool {
	waitingFor := d.Status.WaitingFor
	return drains.StateOf(d) == drains.Queued && (waitingFor == "" || (drains.Urgent(d) && waitingFor == v1alpha1.WaitingForSlot))
}

// readAttached returns the attached volumes of those claims that no pod on the node still uses. A node that is not Ready
// cannot unmount, so it has none to wait for.
func readAttached(ctx context.Context, r client.Reader, node *corev1.Node, claims []string, staying []*corev1.Pod) (names []string, _ error) {
	if !nodes.Ready(node) {
		return nil, nil
	}
	claims = slices.Clone(claims)
	for _, pod := range pods.Filter(staying, func(p *corev1.Pod) bool { return !pods.Finished(p) }) {
		for _, name := range pods.Claims(pod) {
			claims = slices.DeleteFunc(claims, func(claim string) bool { return claim == pod.Namespace+"/"+name })
		}
	}
	attached, err := volumes.Attached(ctx, r, node.Name, claims)
	for _, claim := range attached {
		names = append(names, claim.Spec.VolumeName)
	}
	slices.Sort(names)
	return names, err
}
