package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// simulation is the cluster as some drains would leave it.
type simulation struct {
	*cluster
	request  Request
	draining []string
	pdbs     []policyv1.PodDisruptionBudget
	arrived  map[string]amounts
	// notReplaced says, for a budget, which of its pods will not be replaced.
	notReplaced map[string]string
}

func (c *cluster) simulate(req Request, draining []string) *simulation {
	return &simulation{cluster: c, request: req, draining: draining, pdbs: slices.Clone(c.pdbs), arrived: map[string]amounts{}, notReplaced: map[string]string{}}
}

// run is the simulation of one node's drain.
type run struct {
	*simulation
	in       eviction.Input
	forecast Node
	// returning holds the pods whose replacements would land on the node again.
	returning []eviction.Verdict
}

func (s *simulation) drain(node *corev1.Node, now time.Time) Node {
	d := &run{simulation: s, forecast: Node{Name: node.Name}, in: eviction.Input{
		Spec: s.request.Spec, Node: node, Pods: slices.Clone(s.onNode[node.Name]), PDBs: s.pdbs, OwnNamespace: s.request.OwnNamespace,
	}}
	deadline := now.Add(drains.Timeout(s.request.Spec))
	for {
		decision := eviction.Decide(d.in, now)
		switch {
		case d.advance(decision):
		case !decision.Again.IsZero() && decision.Again.After(now) && decision.Again.Before(deadline):
			now = decision.Again
		case s.request.Spec.OnTimeout == v1alpha1.OnTimeoutForce && !d.in.Forced:
			d.in.Forced = true
		default:
			d.conclude(decision)
			return d.forecast
		}
	}
}

// advance lets go the pods that the decision moves, and reports whether there were any.
func (d *run) advance(decision eviction.Decision) (moved bool) {
	for _, v := range decision.Verdicts {
		switch {
		case v.Outcome == eviction.Leaving && v.Blocker.Reason == eviction.ReasonTerminating:
			d.record(v, Leaving, "it is already shutting down")
		case v.Outcome == eviction.Evict && (d.in.Forced || !d.heldByReturning(v.Wave)):
			d.evict(v)
		default:
			continue
		}
		d.in.Pods, moved = slices.DeleteFunc(d.in.Pods, func(p *corev1.Pod) bool { return p == v.Pod }), true
	}
	return moved
}

func (d *run) heldByReturning(wave eviction.Wave) bool {
	return slices.ContainsFunc(d.returning, func(v eviction.Verdict) bool { return v.Wave < wave })
}

func (d *run) record(v eviction.Verdict, outcome Outcome, note string) {
	pod := Pod{Name: pods.Name(v.Pod), Owner: pods.Owner(v.Pod), Outcome: outcome, Wave: int(v.Wave), Note: note}
	if outcome == Stays {
		pod.Wave = 0
	}
	d.forecast.Pods = append(d.forecast.Pods, pod)
}

func (d *run) evict(v eviction.Verdict) {
	pod, outcome, note := v.Pod, Evicted, ""
	switch {
	case d.in.Forced:
		outcome, note = Deleted, "when time runs out"
	case nodes.Unreachable(d.in.Node):
		note = "but it stays Terminating, as the node is unreachable"
	case v.PDB != nil:
		note = "paced by PDB " + v.PDB.Name
	}
	d.noteLosses(v)
	if d.comesBack(pod) {
		d.returning = append(d.returning, v)
		return
	}
	if missing := d.replace(pod); missing != "" {
		d.subtractFromPDBs(pod, missing)
		note = strings.TrimPrefix(note+"; not replaced", "; ")
	}
	d.record(v, outcome, note)
}

// comesBack reports whether the pod's replacement would land on the same node. The scheduler favours the emptiest node that
// a pod may go to, and that is the one being drained.
func (d *run) comesBack(pod *corev1.Pod) bool {
	return !pods.Bare(pod) && nodes.Ready(d.in.Node) && (namesItsNode(pod) || eviction.ToleratesCordon(pod))
}

// replace finds room for the pod's replacement, or says why there will be none.
func (d *run) replace(pod *corev1.Pod) (missing string) {
	if pods.Bare(pod) {
		d.risk("NotRecreated", pod, "pod "+pods.Name(pod)+" has no controller, so it would be gone for good", "keep its manifest, to create it again")
		return "has no controller"
	}
	if nodes.Unreachable(d.in.Node) && pods.OwnedBy(pod, "StatefulSet") {
		d.risk("NotRecreated", pod, "pod "+pods.Name(pod)+" cannot start elsewhere while the old one is Terminating", nodes.FenceAdvice(d.in.Node))
		return "stays Terminating"
	}
	needs, obstacles := requests(pod), map[string]int{}
	for _, node := range d.nodes {
		obstacle := "cordoned or not Ready"
		switch {
		case slices.Contains(d.draining, node.Name):
			continue
		case nodes.Ready(node) && !node.Spec.Unschedulable:
			obstacle = d.obstacle(pod, needs, node, d.arrived[node.Name])
		}
		if obstacle == "" {
			d.arrived[node.Name] = d.arrived[node.Name].add(needs)
			return ""
		}
		obstacles[obstacle]++
	}
	if volume := d.pinningVolume(pod); volume != nil {
		d.risk("LocalVolume", pod, fmt.Sprintf("pod %s is pinned to the node by volume %s, so it stays Pending until the node is released", pods.Name(pod), volume.Name),
			"move its data first, or accept the downtime")
		return "is pinned by a local volume"
	}
	var counts []string
	for _, obstacle := range slices.Sorted(maps.Keys(obstacles)) {
		counts = append(counts, text.Count(obstacles[obstacle], "node")+" "+obstacle)
	}
	d.risk("NoRoom", pod, fmt.Sprintf("%s has pods that fit nowhere else (%s), so they stay Pending", pods.Owner(pod), cmp.Or(strings.Join(counts, ", "), "no other node is left")),
		"add a node that suits them")
	return "fits nowhere else"
}

// subtractFromPDBs takes a pod that is not replaced out of its budgets' counts.
func (d *run) subtractFromPDBs(pod *corev1.Pod, missing string) {
	for i := range d.pdbs {
		if b := &d.pdbs[i]; b.Namespace == pod.Namespace && pods.Selects(b.Spec.Selector, pod) && isReady(pod) {
			b.Status.CurrentHealthy--
			b.Status.DisruptionsAllowed = max(0, b.Status.CurrentHealthy-b.Status.DesiredHealthy)
			d.notReplaced[text.Object(b)] = pods.Name(pod) + " " + missing
		}
	}
}

func (d *run) noteLosses(v eviction.Verdict) {
	pod, owner := v.Pod, pods.Owner(v.Pod)
	if scratch := EmptyDirs(pod); len(scratch) > 0 {
		d.risk("EmptyDirLost", pod, fmt.Sprintf("%s loses what is in its emptyDir %s", cmp.Or(owner, "pod "+pods.Name(pod)), text.List(scratch)), "copy out what matters")
	}
	here := len(pods.Filter(d.onNode[pod.Spec.NodeName], func(p *corev1.Pod) bool {
		return pods.Owner(p) == owner && !pods.Finished(p) && p.DeletionTimestamp == nil
	}))
	switch {
	case owner == "" || !isReady(pod):
	case pods.OwnedBy(pod, "Job"):
		d.risk("JobInterrupted", pod, owner+" is interrupted, and its pod starts again", "wait for it to finish")
	case d.replicas[owner] == 1:
		d.risk("Downtime", pod, owner+" has one replica, so it is down until the new pod is Ready", "scale it to 2 first")
	case d.replicas[owner] == here && v.PDB == nil:
		d.risk("Downtime", pod, fmt.Sprintf("%s has all its %d replicas here and no PDB, so they go down together", owner, here), "give it a PDB")
	}
}

// EmptyDirs names the volumes whose data goes with the pod.
func EmptyDirs(pod *corev1.Pod) []string {
	var names []string
	for _, v := range pod.Spec.Volumes {
		if v.EmptyDir != nil {
			names = append(names, v.Name)
		}
	}
	return names
}

func (d *run) risk(reason string, pod *corev1.Pod, message, fix string) {
	if !slices.ContainsFunc(d.forecast.Risks, func(r v1alpha1.Blocker) bool { return r.Message == message }) {
		d.forecast.Risks = append(d.forecast.Risks, v1alpha1.Blocker{Reason: reason, Object: text.Object(pod), Owner: pods.Owner(pod), Message: message, Fix: fix})
	}
}

// conclude records the pods that are still there once nothing more can move.
func (d *run) conclude(last eviction.Decision) {
	var blockers []v1alpha1.Blocker
	for _, v := range last.Verdicts {
		switch {
		case v.Outcome == eviction.Stays:
			d.record(v, Stays, v.Why)
		case v.Outcome == eviction.LeftBehind:
			d.record(v, LeftBehind, v.Why)
		case v.Blocker == nil:
			d.record(v, Waits, "behind an earlier wave")
		default:
			b := *v.Blocker
			if cause := d.notReplaced[b.Object]; cause != "" {
				b.Message, b.Fix = b.Message+", and "+cause, "make room for the replacement, or loosen the PDB"
			}
			d.record(v, Blocked, b.Reason)
			blockers = append(blockers, b)
		}
	}
	for _, v := range d.returning {
		if d.in.Forced {
			d.record(v, LeftBehind, "it comes back each time")
			continue
		}
		d.record(v, Blocked, eviction.ReasonReturning)
		blockers = append(blockers, wouldReturn(v.Pod))
	}
	d.forecast.Blockers, d.forecast.Finishes = eviction.Sort(blockers), len(blockers) == 0
	slices.SortStableFunc(d.forecast.Pods, func(a, b Pod) int {
		const last = 100
		return cmp.Or(cmp.Or(a.Wave, last)-cmp.Or(b.Wave, last), cmp.Compare(a.Name, b.Name))
	})
}

func wouldReturn(pod *corev1.Pod) v1alpha1.Blocker {
	b := v1alpha1.Blocker{
		Reason: eviction.ReasonReturning, Object: pods.Owner(pod), Owner: pods.Owner(pod),
		Message: pods.Owner(pod) + " tolerates the cordon, so its pods are likely to come back",
		Fix:     "narrow its tolerations so that they leave out " + corev1.TaintNodeUnschedulable,
	}
	if namesItsNode(pod) {
		b.Message, b.Fix = b.Owner+" names this node, so its pods would come back", "remove nodeName from its pod template"
	}
	return b
}
