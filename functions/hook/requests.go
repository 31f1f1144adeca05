package hook

import (
	"cmp"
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
	// dormant marks a check that nothing waits for now. Its result is kept, because the node has yet to be released.
	dormant bool
	// behind says what must happen before the hook's pod can run for it, if anything.
	behind string
}

var points = map[drains.State]v1alpha1.HookPoint{
	drains.Queued: v1alpha1.BeforeCordon, drains.Draining: v1alpha1.AfterDrain, drains.Finishing: v1alpha1.BeforeRelease,
}

// requests lists those of the oldest drains first, and the dormant ones last.
func (s state) requests() (all []request) {
	for _, d := range slices.SortedFunc(slices.Values(s.drains), drains.ByAge) {
		at, node := points[drains.StateOf(d)], s.nodes[d.Spec.NodeName]
		if d.Status.WaitingFor == v1alpha1.WaitingForHook && at != "" && node != nil {
			all = append(all, request{Check: hooks.Check{At: at, Node: node, Then: d.Spec.Then, UID: d.UID}, drain: d})
		}
	}
	var dormant []request
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		node := s.nodes[name]
		if !metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationMarks) {
			continue
		}
		for _, check := range hooks.KeptOutFor(node) {
			all = append(all, request{Check: check, dormant: !nodes.Ready(node)})
		}
		marks, _ := nodes.MarksOf(node)
		for _, owner := range marks.Owners() {
			dormant = append(dormant, request{Check: hooks.ForRelease(node, owner), dormant: true})
		}
	}
	return append(all, dormant...)
}

// due returns the requests that the hook has a run for. Before a cordon, only the oldest drain has its pod run. Since
// every hook picks by age, no two drains can each block the other.
func (d *decision) due(requests []request) (due []request) {
	takesTurns, first := d.hook.Spec.At == v1alpha1.BeforeCordon && d.hook.Spec.PodTemplate != "", ""
	for _, req := range requests {
		repeated := slices.ContainsFunc(due, func(other request) bool { return other.Node == req.Node && other.Occasion() == req.Occasion() })
		if !req.Covers(d.hook) || repeated || (req.dormant && req.Run(d.hook) == nil) {
			continue
		}
		if takesTurns {
			req.behind = cmp.Or(d.awaitedApproval(req), d.otherDrain(req), first)
		}
		if req.behind == "" {
			first = "it runs for " + req.Node.Name + " first"
		}
		due = append(due, req)
	}
	return due
}

// awaitedApproval keeps a pod from running, and from using up its time-out, while a person has yet to answer.
func (d *decision) awaitedApproval(req request) string {
	for _, h := range d.hooks {
		run := req.Run(h)
		if h.Spec.PodTemplate == "" && req.Covers(h) && (run == nil || run.State != v1alpha1.HookPassed) {
			return "hook " + h.Name + " must be approved first"
		}
	}
	return ""
}

// otherDrain keeps a pod from running while pods are about to leave another of the hook's nodes. It would still find them there.
func (d *decision) otherDrain(req request) string {
	selector, _ := hooks.Selector(d.hook)
	for _, other := range slices.SortedFunc(slices.Values(d.drains), drains.ByAge) {
		node := d.nodes[other.Spec.NodeName]
		emptying := drains.StateOf(other) == drains.Draining && other.Status.WaitingFor != v1alpha1.WaitingForHook
		if emptying && node != nil && node != req.Node && selector.Matches(labels.Set(node.Labels)) {
			return node.Name + " is still being emptied"
		}
	}
	return ""
}
