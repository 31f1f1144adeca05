package forecast

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// run is the simulation of one node's drain.
type run struct {
	*simulation
	in       eviction.Input
	last     eviction.Decision
	forecast Node
	// initial lists the node's pods when the drain starts.
	initial []*corev1.Pod
	// returning lists the pods whose replacements would land on the node again.
	returning []eviction.Verdict
	// replacements and notSurged go by the name of the pod that is moved.
	replacements map[string]*replacement
	notSurged    map[string]string
}

func (s *simulation) start(request *v1alpha1.NodeDrain, now time.Time) *run {
	d := &v1alpha1.NodeDrain{Spec: request.Spec, Status: v1alpha1.NodeDrainStatus{StartedAt: new(metav1.NewTime(now))}}
	node := s.byName[d.Spec.NodeName]
	return &run{
		simulation: s, forecast: Node{Name: node.Name}, initial: s.podsOn(node.Name), replacements: map[string]*replacement{}, notSurged: map[string]string{},
		in: eviction.Input{
			Spec: d.Spec, Node: node, PDBs: s.pdbs, Orphans: s.orphans, Surge: surge.ModeOf(d.Spec, s.request.Settings),
			OwnNamespace: s.request.Settings.Namespace, StartedAt: drains.StartedAt(d), Deadline: drains.Deadline(d),
		},
	}
}

// comesBack reports whether the node is put back in service without anyone asking.
func (r *run) comesBack() bool {
	return drains.ActionOf(r.in.Spec.Then).Restarts() || r.in.Spec.ForTaints != nil
}

// isAboutToReturn reports whether such a node's drain has finished.
func (r *run) isAboutToReturn() bool {
	return r.comesBack() && r.last.Left == 0 && (len(r.returning) == 0 || r.in.Forced)
}

// advance lets go the pods that the drain would move now, and reports whether there were any.
func (r *run) advance(now time.Time, forced bool) (moved bool) {
	r.in.Pods, r.in.Forced, r.in.Progress, r.in.Left = r.podsOn(r.in.Node.Name), forced, r.last.Progress, r.last.Left
	r.countReplicas()
	r.last = eviction.Decide(r.in, now)
	for _, v := range r.last.Verdicts {
		r.awaited = r.awaited || v.PDB != nil || v.Outcome == eviction.Surge
		if v.NotSurged != "" {
			r.notSurged[pods.Name(v.Pod)] = v.NotSurged
		}
		switch {
		case v.Outcome == eviction.Leaving && v.Blocker.Reason == eviction.ReasonTerminating:
			r.record(v, Leaving, "it is already shutting down")
			r.remove(v.Pod)
		case v.Blocker != nil && v.Blocker.Reason == eviction.ReasonOptOut && r.request.Batches != nil:
			r.record(v, Leaving, "it is left to finish")
			r.remove(v.Pod)
		case !forced && slices.ContainsFunc(r.returning, func(back eviction.Verdict) bool { return back.Wave < v.Wave }):
			continue
		case v.Outcome == eviction.Surge:
			r.surge(v.Pod, now)
		case v.Outcome == eviction.Evict:
			r.evict(v)
		default:
			continue
		}
		moved = true
	}
	return moved
}

// countReplicas stands in for surge.Read.
func (r *run) countReplicas() {
	r.in.Replicas = map[string]surge.Replicas{}
	for _, pod := range pods.Filter(r.in.Pods, func(p *corev1.Pod) bool { return r.in.Surges(p) && surge.Key(p) != "" }) {
		key := surge.Key(pod)
		rs := surge.Replicas{Workload: r.workloads[key]}
		for _, other := range r.find("Deployment "+key, func() []*corev1.Pod { return r.running[pod.Namespace] }, func(p *corev1.Pod) bool { return surge.Key(p) == key }) {
			if node := r.byName[other.Spec.NodeName]; pods.Serving(other) && !pods.Surged(other) && nodes.Ready(node) && !nodes.BeingEmptied(node) && !r.out.Has(node.Name) {
				rs.Serving = true
			}
		}
		if i := slices.IndexFunc(r.pending, func(p *replacement) bool { return surge.Key(p.pod) == key }); i >= 0 {
			rs.Starting = "it fits nowhere else (" + r.pending[i].whyNot + ")"
		}
		r.in.Replicas[key] = rs
	}
}

func (r *run) surge(pod *corev1.Pod, now time.Time) {
	surged := surge.Start(pod, r.workloads[surge.Key(pod)], &v1alpha1.NodeDrain{}, now)
	r.remove(pod)
	r.arrived = append(r.arrived, surged)
	r.account(surged, 1)
	if r.workloads[surge.Key(pod)].CannotCreate == "" {
		r.replace(pod)
	}
}

func (r *run) replace(pod *corev1.Pod) {
	r.replacements[pods.Name(pod)] = &replacement{pod: pod}
	r.pending = append(r.pending, r.replacements[pods.Name(pod)])
}

func (r *run) evict(v eviction.Verdict) {
	pod, outcome, note := v.Pod, Evicted, ""
	switch {
	case r.in.Forced:
		outcome, note = Deleted, "when time runs out"
	case nodes.Unreachable(r.in.Node):
		note = "but it stays Terminating, as the node is unreachable"
	case pods.Surged(pod) && v.NotSurged == "":
		outcome, note = Surged, "evicted once its replacement is Ready"
	case v.PDB != nil:
		note = "paced by PDB " + v.PDB.Name
	}
	r.noteLosses(v)
	r.remove(pod)
	switch why := r.whyNotRecreated(pod); {
	case why != "":
		r.noteNotReplaced(pod, why)
		note = addNote(note, "not replaced")
	case pods.Surged(pod) && r.workloads[surge.Key(pod)].CannotCreate == "":
	// The scheduler favours the emptiest node that a pod may go to, and that is the one being drained.
	case nodes.Ready(r.in.Node) && (pods.NamesItsNode(pod) || pods.ToleratesCordon(pod)):
		r.account(pod, 1)
		r.returning = append(r.returning, v)
		return
	default:
		r.replace(pod)
	}
	r.record(v, outcome, note)
}

func addNote(note, more string) string { return strings.TrimPrefix(note+"; "+more, "; ") }

func (r *run) record(v eviction.Verdict, outcome Outcome, note string) {
	pod := Pod{Name: pods.Name(v.Pod), Owner: pods.Owner(v.Pod), Outcome: outcome, Wave: int(v.Wave), Note: note}
	if why := r.notSurged[pod.Name]; why != "" {
		pod.Note = addNote(note, "not surged: "+why)
	}
	if outcome == Stays {
		pod.Wave = 0
	}
	r.forecast.Pods = append(r.forecast.Pods, pod)
}

// conclude records the replacements that found no node, and the pods that are still there once nothing more can move.
func (r *run) conclude() {
	for i, moved := range r.forecast.Pods {
		if waiting := r.replacements[moved.Name]; slices.Contains(r.pending, waiting) {
			r.noteNotReplaced(waiting.pod, r.notePending(waiting))
			r.forecast.Pods[i].Note = addNote(moved.Note, "not replaced")
		}
	}
	var blockers []v1alpha1.Blocker
	for _, v := range r.last.Verdicts {
		switch {
		case v.Outcome == eviction.Stays:
			r.record(v, Stays, v.Why)
		case v.Outcome == eviction.LeftBehind:
			r.record(v, LeftBehind, v.Why)
		case v.Blocker == nil:
			r.record(v, Waits, "behind a pod that is blocked")
		default:
			r.record(v, Blocked, v.Blocker.Reason)
			blockers = append(blockers, r.explain(v))
		}
	}
	for _, v := range r.returning {
		if r.in.Forced {
			r.record(v, LeftBehind, "it comes back each time")
			continue
		}
		r.record(v, Blocked, eviction.ReasonReturning)
		blockers = append(blockers, wouldReturn(v.Pod))
	}
	r.forecast.Blockers, r.forecast.Finishes = eviction.Sort(blockers), len(blockers) == 0
	slices.SortStableFunc(r.forecast.Pods, func(a, b Pod) int {
		const last = 100
		return cmp.Or(cmp.Or(a.Wave, last)-cmp.Or(b.Wave, last), cmp.Compare(a.Name, b.Name))
	})
}

// explain adds to a PDB's blocker the pod that it is short of.
func (r *run) explain(v eviction.Verdict) v1alpha1.Blocker {
	b := *v.Blocker
	if cause := r.notReplaced[b.Object]; cause != "" && v.PDB != nil {
		b.Message, b.Fix = b.Message+", and "+cause, "make room for the replacement"
		if eviction.Manager(v.PDB, v.Pod) == "" {
			b.Fix += ", or loosen the PDB"
		}
	}
	return b
}

func wouldReturn(pod *corev1.Pod) v1alpha1.Blocker {
	b := v1alpha1.Blocker{
		Reason: eviction.ReasonReturning, Object: pods.Owner(pod), Owner: pods.Owner(pod),
		Message: pods.Owner(pod) + " tolerates the cordon, so its pods are likely to come back",
		Fix:     "narrow its tolerations so that they leave out " + corev1.TaintNodeUnschedulable,
	}
	if pods.NamesItsNode(pod) {
		b.Message, b.Fix = b.Owner+" names this node, so its pods would come back", "remove nodeName from its pod template"
	}
	return b
}
