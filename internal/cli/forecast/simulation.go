package forecast

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// simulation is the cluster as some drains would leave it. It plays the controllers and the kubelets.
type simulation struct {
	*cluster
	request Request
	// random is nil in the first trial.
	random *rand.Rand
	// out lists the nodes that the drains have cordoned.
	out       sets.Set[string]
	pdbs      []policyv1.PodDisruptionBudget
	gone      sets.Set[*corev1.Pod]
	arrived   []*corev1.Pod
	usedSince map[string]amounts
	pending   []*replacement
	nextNode  int
	// notReplaced says, for a PDB, which of its pods will not be replaced.
	notReplaced map[string]string
	// tight is set once a pod has had few nodes to choose from, and awaited once a drain could have waited for a replacement.
	tight, awaited bool
}

// replacement is a pod that has yet to be scheduled.
type replacement struct {
	pod *corev1.Pod
	// whyNot is why no node suits it.
	whyNot string
}

// simulate drains the nodes, in batches if they come back, and returns the forecast for each.
func (c *cluster) simulate(req Request, names []string, random *rand.Rand, now time.Time) (forecasts []Node, choiceMatters bool) {
	s := &simulation{
		cluster: c, request: req, random: random, pdbs: slices.Clone(c.pdbs),
		out: sets.New(c.toJoin...), gone: sets.New[*corev1.Pod](), usedSince: map[string]amounts{}, notReplaced: map[string]string{},
	}
	if len(req.Nodes) > 0 {
		for _, pod := range c.onNode[""] {
			if !pods.Finished(pod) && len(pod.Spec.SchedulingGates) == 0 {
				s.pending = append(s.pending, &replacement{pod: pod})
			}
		}
	}
	for _, batch := range req.batches(names) {
		forecasts = append(forecasts, s.drainTogether(batch, now)...)
	}
	return forecasts, s.tight && s.awaited
}

func (s *simulation) drainTogether(batch []*v1alpha1.NodeDrain, now time.Time) (forecasts []Node) {
	var runs []*run
	for _, d := range batch {
		s.out.Insert(d.Spec.NodeName)
		s.out.Delete(replacementOf(d.Spec.NodeName))
		runs = append(runs, s.start(d, now))
	}
	s.schedulePending()
	deadline, open := runs[0].in.Deadline, slices.Clone(runs)
	for forced := false; len(open) > 0; {
		moved, next := false, deadline
		for _, r := range shuffled(s, open) {
			moved = r.advance(now, forced) || moved
			if !r.last.Again.IsZero() && r.last.Again.Before(next) {
				next = r.last.Again
			}
		}
		switch empty := slices.IndexFunc(open, (*run).isAboutToReturn); {
		case s.schedulePending() || moved:
		case empty >= 0:
			// The others may be waiting for room, which this node has once it is back.
			open[empty].conclude()
			s.out.Delete(open[empty].in.Node.Name)
			open = slices.Delete(open, empty, empty+1)
			s.schedulePending()
		case next.Before(deadline):
			now = next
		case runs[0].in.Spec.OnTimeout == v1alpha1.OnTimeoutForce && !forced:
			forced = true
		default:
			for _, r := range open {
				r.conclude()
			}
			open = nil
		}
	}
	for _, r := range runs {
		forecasts = append(forecasts, r.forecast)
	}
	return forecasts
}

// shuffled returns the items in the order that this trial takes them.
func shuffled[T any](s *simulation, items []T) []T {
	items = slices.Clone(items)
	if s.random != nil {
		s.random.Shuffle(len(items), reflect.Swapper(items))
	}
	return items
}

// schedulePending tries each pod that has no node, and reports whether any found one. A replacement is taken to be as Ready as the pod before it.
func (s *simulation) schedulePending() (placed bool) {
	for _, r := range shuffled(s, s.pending) {
		var node *corev1.Node
		node, r.whyNot = s.schedule(r.pod)
		if node == nil {
			continue
		}
		pod := *r.pod
		pod.Spec.NodeName, placed = node.Name, true
		s.arrived, s.pending = append(s.arrived, &pod), slices.DeleteFunc(s.pending, func(other *replacement) bool { return other == r })
		s.account(&pod, 1)
	}
	return placed
}

func (s *simulation) remove(pod *corev1.Pod) {
	s.gone.Insert(pod)
	s.account(pod, -1)
}

// account adds a pod to, or takes it from, its node's resources and its PDBs' counts.
func (s *simulation) account(pod *corev1.Pod, change int32) {
	s.usedSince[pod.Spec.NodeName] = s.usedSince[pod.Spec.NodeName].add(requests(pod), int64(change))
	for _, b := range s.pdbsOf(pod) {
		if pods.Serving(pod) && b.Status.ExpectedPods > 0 {
			b.Status.CurrentHealthy += change
			b.Status.DisruptionsAllowed = max(0, b.Status.CurrentHealthy-b.Status.DesiredHealthy)
		}
	}
}

func (s *simulation) pdbsOf(pod *corev1.Pod) (found []*policyv1.PodDisruptionBudget) {
	for i := range s.pdbs {
		if b := &s.pdbs[i]; b.Namespace == pod.Namespace && pods.Selects(b.Spec.Selector, pod) {
			found = append(found, b)
		}
	}
	return found
}

// noteNotReplaced remembers why a pod's PDBs will stay short of it.
func (s *simulation) noteNotReplaced(pod *corev1.Pod, why string) {
	for _, b := range s.pdbsOf(pod) {
		s.notReplaced[text.Object(b)] = pods.Name(pod) + " " + why
	}
}

func (s *simulation) podsOn(node string) []*corev1.Pod {
	arrived := pods.Filter(s.arrived, func(p *corev1.Pod) bool { return p.Spec.NodeName == node })
	return slices.DeleteFunc(slices.Concat(s.onNode[node], arrived), s.gone.Has)
}

// find returns the running pods that match. Among returns the real pods to look at, and key stands for the search.
func (s *simulation) find(key string, among func() []*corev1.Pod, match func(*corev1.Pod) bool) []*corev1.Pod {
	if _, known := s.found[key]; !known {
		s.found[key] = pods.Filter(among(), match)
	}
	return slices.DeleteFunc(slices.Concat(s.found[key], pods.Filter(s.arrived, match)), s.gone.Has)
}
