package groups

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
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
// could not be given because someone else has set another value.
func Conform(g *v1alpha1.NodeGroup, node *corev1.Node) (after *corev1.Node, conflicts []string) {
	var want given
	if g != nil {
		want = given{Labels: map[string]string{v1alpha1.LabelGroup: g.Name, v1alpha1.LabelTier: Tier(node)}, Taints: g.Spec.Taints}
		maps.Copy(want.Labels, g.Spec.Labels)
	}
	had, after := givenTo(node), node.DeepCopy()
	if HeldTaint(g, node) != "" {
		want.Taints = slices.DeleteFunc(slices.Clone(had.Taints), func(t v1alpha1.Taint) bool { return !nodes.HasTaint(node, t.Key) })
	}
	labels, labelConflicts := conformLabels(after, had.Labels, want.Labels)
	taints, taintConflicts := conformTaints(after, had.Taints, want.Taints)

	delete(after.Annotations, v1alpha1.AnnotationConformed)
	if len(labels)+len(taints) > 0 {
		nodes.Annotate(after, v1alpha1.AnnotationConformed, given{labels, taints})
	}
	return after, append(labelConflicts, taintConflicts...)
}

// HeldTaint says why the node's taints stay as they are, or is "". A NoExecute taint evicts pods, and a paused group moves none.
func HeldTaint(g *v1alpha1.NodeGroup, node *corev1.Node) string {
	if key := EvictingTaint(g, node); key != "" && g.Spec.Paused {
		return "the taint " + key + " would evict pods past their PodDisruptionBudgets, so it waits until the group is not paused (safety promise 6)"
	}
	return ""
}

// EvictingTaint returns the key of a NoExecute taint that the node has yet to get from its group, which may be nil; or "".
func EvictingTaint(g *v1alpha1.NodeGroup, node *corev1.Node) string {
	if g == nil {
		return ""
	}
	for _, want := range g.Spec.Taints {
		has := func(t corev1.Taint) bool {
			return t.Key == want.Key && t.Value == want.Value && t.Effect == want.Effect
		}
		if want.Effect == corev1.TaintEffectNoExecute && !slices.ContainsFunc(node.Spec.Taints, has) {
			return want.Key
		}
	}
	return ""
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
	plain := func(t corev1.Taint) v1alpha1.Taint {
		return v1alpha1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
	}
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
