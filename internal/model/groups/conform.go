package groups

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// given is the content of the conformed annotation. A label or taint is ours only while it has the value here.
type given struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []v1alpha1.Taint  `json:"taints,omitempty"`
}

// givenTo reads a damaged annotation as empty, so that everything on the node counts as someone else's.
func givenTo(node *corev1.Node) given {
	var g given
	if json.Unmarshal([]byte(node.Annotations[v1alpha1.AnnotationConformed]), &g) != nil {
		return given{}
	}
	return g
}

// Tier returns the node's value of the tier label.
func Tier(node *corev1.Node) string {
	if controlplane.Has(node) {
		return "control-plane"
	}
	return "worker"
}

// Conform returns a copy of the node as its group, which may be nil, wants it, and what it
// could not be given because someone else has set another value. The node does not get the withheld taints.
func Conform(g *v1alpha1.NodeGroup, node *corev1.Node, withheld []v1alpha1.Taint) (after *corev1.Node, conflicts []string) {
	var want given
	if g != nil {
		want = given{Labels: map[string]string{v1alpha1.LabelGroup: g.Name, v1alpha1.LabelTier: Tier(node)}, Taints: g.Spec.Taints}
		maps.Copy(want.Labels, g.Spec.Labels)
	}
	had, after := givenTo(node), node.DeepCopy()
	want.Taints = slices.DeleteFunc(slices.Clone(want.Taints), func(t v1alpha1.Taint) bool { return slices.Contains(withheld, t) })
	// A taint that is being changed into a withheld one stays meanwhile.
	for _, old := range had.Taints {
		sameKey := func(t v1alpha1.Taint) bool { return t.Key == old.Key }
		if slices.ContainsFunc(withheld, sameKey) && !slices.ContainsFunc(want.Taints, sameKey) && nodes.HasTaint(node, old.Key) {
			want.Taints = append(want.Taints, old)
		}
	}
	if g != nil && nodes.Condition(node, g.Spec.RebootWhen).Status == corev1.ConditionFalse {
		delete(after.Annotations, v1alpha1.AnnotationRebootedFor)
	}
	labels, labelConflicts := conformLabels(after, had.Labels, want.Labels)
	taints, taintConflicts := conformTaints(after, had.Taints, want.Taints)

	delete(after.Annotations, v1alpha1.AnnotationConformed)
	if len(labels)+len(taints) > 0 {
		nodes.Annotate(after, v1alpha1.AnnotationConformed, given{labels, taints})
	}
	return after, append(labelConflicts, taintConflicts...)
}

// EvictingTaints returns the NoExecute taints that the node has yet to get from its group, which may be nil.
// One that someone else has set to another value is left out, since it stays theirs.
func EvictingTaints(g *v1alpha1.NodeGroup, node *corev1.Node) (pending []v1alpha1.Taint) {
	if g == nil {
		return nil
	}
	for _, want := range g.Spec.Taints {
		if want.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == want.Key && t.Effect == want.Effect })
		if i < 0 || (plain(node.Spec.Taints[i]) != want && slices.Contains(givenTo(node).Taints, plain(node.Spec.Taints[i]))) {
			pending = append(pending, want)
		}
	}
	return pending
}

// InTheWayOf returns the pods that must be drained before the node gets the taints, which would evict them past their PDBs.
func InTheWayOf(ctx context.Context, r client.Reader, node *corev1.Node, taints []v1alpha1.Taint) ([]*corev1.Pod, error) {
	if len(taints) == 0 {
		return nil, nil
	}
	onNode, err := pods.OnNode(ctx, r, node.Name)
	return pods.Filter(onNode, func(p *corev1.Pod) bool {
		return pods.Movable(p) && p.DeletionTimestamp == nil && pods.EvictedBy(p, taints)
	}), err
}

// TaintKeys names taints in a message.
func TaintKeys(taints []v1alpha1.Taint) string {
	var keys []string
	for _, t := range taints {
		keys = append(keys, t.Key)
	}
	return text.List(keys)
}

func plain(t corev1.Taint) v1alpha1.Taint {
	return v1alpha1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
}

func conformLabels(node *corev1.Node, had, want map[string]string) (ours map[string]string, conflicts []string) {
	for key, value := range had {
		if node.Labels[key] == value {
			delete(node.Labels, key)
		}
	}
	ours, overridden := map[string]string{}, nodes.Overridden(node)
	for key, value := range had {
		// A drain has set another value for now, and puts the group's back afterwards.
		if was, ok := overridden[key]; ok && was == value {
			ours[key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		_, kept := ours[key]
		switch theirs, taken := node.Labels[key]; {
		case kept:
		case !taken:
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, want[key])
			ours[key] = want[key]
		case theirs != want[key]:
			conflicts = append(conflicts, "label "+key)
		}
	}
	return ours, conflicts
}

func conformTaints(node *corev1.Node, had, want []v1alpha1.Taint) (ours []v1alpha1.Taint, conflicts []string) {

	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return slices.Contains(had, plain(t)) && !slices.Contains(want, plain(t))
	})
	for _, w := range want {
		i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == w.Key && t.Effect == w.Effect })
		switch {
		case i < 0:
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: w.Key, Value: w.Value, Effect: w.Effect})
			ours = append(ours, w)
		case node.Spec.Taints[i].Value != w.Value:
			conflicts = append(conflicts, "taint "+w.Key)
		case slices.Contains(had, w):
			ours = append(ours, w)
		}
	}
	return ours, conflicts
}
