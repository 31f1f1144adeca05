package hook

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// request is a check that something waits for.
type request struct {
	hooks.Check
	// drain is nil if it is the node that is kept out.
	drain *v1alpha1.NodeDrain
	// held marks a check that nothing waits for now. Its result is kept, because the node has yet to be released.
	held bool
}

var points = map[drains.State]v1alpha1.HookPoint{
	drains.Queued: v1alpha1.BeforeCordon, drains.Draining: v1alpha1.AfterDrain, drains.Finishing: v1alpha1.BeforeRelease,
}

// requests lists those of the oldest drains first, and those that are only held last.
func (s state) requests() (all []request) {
	for _, d := range slices.SortedFunc(slices.Values(s.drains), drains.ByAge) {
		at, node := points[drains.StateOf(d)], s.nodes[d.Spec.NodeName]
		if d.Status.WaitingFor == v1alpha1.WaitingForHook && at != "" && node != nil {
			all = append(all, request{Check: hooks.Check{At: at, Node: node, Then: d.Spec.Then, UID: d.UID}, drain: d})
		}
	}
	var held []request
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		node := s.nodes[name]
		if !metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationMarks) {
			continue
		}
		for _, check := range hooks.KeptOutFor(node) {
			all = append(all, request{Check: check, held: !nodes.Ready(node)})
		}
		marks, _ := nodes.MarksOf(node)
		for _, owner := range slices.Concat(slices.Collect(maps.Values(marks))...) {
			held = append(held, request{Check: hooks.ForRelease(node, owner), held: true})
		}
	}
	return append(all, held...)
}

// due returns the requests that the hook has a run for. Before a cordon, only the oldest drain has its pod run. Since
// every hook picks by age, no two drains can each hold up the other.
func (d *decision) due(requests []request) (due []request) {
	takesTurns := d.hook.Spec.At == v1alpha1.BeforeCordon && d.hook.Spec.PodTemplate != ""
	for _, req := range requests {
		repeated := slices.ContainsFunc(due, func(other request) bool { return other.Node == req.Node && other.Occasion() == req.Occasion() })
		switch {
		case !req.Covers(d.hook), repeated, req.held && req.Run(d.hook) == nil:
		case takesTurns && (len(due) > 0 || d.awaitsApproval(req) || d.emptiesAnother(req)):
		default:
			due = append(due, req)
		}
	}
	return due
}

// awaitsApproval keeps a pod from running, and from using up its time-out, while a person has yet to answer.
func (d *decision) awaitsApproval(req request) bool {
	return slices.ContainsFunc(d.hooks, func(h *v1alpha1.DrainHook) bool {
		run := req.Run(h)
		return h.Spec.PodTemplate == "" && req.Covers(h) && (run == nil || run.State != v1alpha1.HookPassed)
	})
}

// emptiesAnother reports whether pods are about to leave another of the hook's nodes. The hook would still find them there.
func (d *decision) emptiesAnother(req request) bool {
	selector, _ := hooks.Selector(d.hook)
	return slices.ContainsFunc(d.drains, func(other *v1alpha1.NodeDrain) bool {
		node := d.nodes[other.Spec.NodeName]
		emptying := drains.StateOf(other) == drains.Draining && other.Status.WaitingFor != v1alpha1.WaitingForHook
		return emptying && node != nil && node != req.Node && selector.Matches(labels.Set(node.Labels))
	})
}
