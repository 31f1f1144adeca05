// Package groups decides which NodeGroup a node is in, and what that asks of the node.
package groups

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// List returns the groups in their order of precedence: oldest first.
func List(ctx context.Context, r client.Reader) ([]*v1alpha1.NodeGroup, error) {
	var list v1alpha1.NodeGroupList
	if err := kube.List(ctx, r, &list); err != nil {
		return nil, err
	}
	var all []*v1alpha1.NodeGroup
	for i := range list.Items {
		if list.Items[i].DeletionTimestamp == nil {
			all = append(all, &list.Items[i])
		}
	}
	slices.SortFunc(all, func(a, b *v1alpha1.NodeGroup) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// Selector returns the group's selector, and whether it is valid. An invalid one selects nothing.
func Selector(g *v1alpha1.NodeGroup) (labels.Selector, bool) {
	selector, err := metav1.LabelSelectorAsSelector(&g.Spec.Selector)
	// An empty selector selects every node, so it must not stand in for one that could not be decoded.
	if err != nil || (selector.Empty() && kube.DecodeError(g) != nil) {
		return labels.Nothing(), false
	}
	return selector, true
}

// Selects ignores the labels that groups have given, or a group could keep a node by its own
// label, and two groups could pass one back and forth for ever.
func Selects(g *v1alpha1.NodeGroup, node *corev1.Node) bool {
	own := maps.Clone(node.Labels)
	for key, value := range givenTo(node).Labels {
		if own[key] == value {
			delete(own, key)
		}
	}
	selector, _ := Selector(g)
	return selector.Matches(labels.Set(own)) && !nodes.IsVirtual(node)
}

// Owner returns the group that the node is in, or nil. All is in the order of List.
func Owner(all []*v1alpha1.NodeGroup, node *corev1.Node) *v1alpha1.NodeGroup {
	for _, g := range all {
		if Selects(g, node) {
			return g
		}
	}
	return nil
}

// Pool returns the provider's name for the group's machines.
func Pool(g *v1alpha1.NodeGroup) string { return cmp.Or(g.Spec.Pool, g.Name) }

// MaxUnavailable returns how many of a group of that size may be out at once.
func MaxUnavailable(g *v1alpha1.NodeGroup, size int) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(g.Spec.MaxUnavailable, size, true)
	return max(1, limit)
}

// TopologyKey returns the label whose value the nodes that are out together share.
func TopologyKey(g *v1alpha1.NodeGroup) string {
	return cmp.Or(g.Spec.Rollout.TopologyKey, corev1.LabelTopologyZone)
}

// Patience returns how long a busy node is passed over.
func Patience(g *v1alpha1.NodeGroup) time.Duration {
	return cmp.Or(g.Spec.Rollout.Patience, &metav1.Duration{Duration: 24 * time.Hour}).Duration
}

// InService reports whether a node of the group has joined, and has every condition that it needs.
func InService(g *v1alpha1.NodeGroup, node *corev1.Node) bool {
	lacks := func(t corev1.NodeConditionType) bool { return nodes.Condition(node, t).Status != corev1.ConditionTrue }
	return nodes.Ready(node) && !slices.ContainsFunc(g.Spec.ReadyWhen, lacks) && !nodes.Joining(node)
}

// Validate finds what the CRD's schema cannot. A group that fails it changes no node.
func Validate(g *v1alpha1.NodeGroup) error {
	if err := kube.DecodeError(g); err != nil {
		return err
	}
	if _, err := metav1.LabelSelectorAsSelector(&g.Spec.Selector); err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(g.Spec.Labels)) {
		if err := validatePair(key, g.Spec.Labels[key]); err != nil {
			return fmt.Errorf("spec.labels: %w", err)
		}
	}
	for _, t := range g.Spec.Taints {
		if err := validatePair(t.Key, t.Value); err != nil {
			return fmt.Errorf("spec.taints: %w", err)
		}
		if strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/") {
			return fmt.Errorf("spec.taints: %q tells of a node's health, so a group cannot set it", t.Key)
		}
	}
	if d := g.Spec.Drain; d != nil {
		if err := pods.ValidateSelectors("spec.drain", d.SkipPods, d.OnlyPods, d.WaitForPods); err != nil {
			return err
		}
	}
	if problems := validation.IsQualifiedName(TopologyKey(g)); len(problems) > 0 {
		return fmt.Errorf("spec.rollout.topologyKey %q: %s", TopologyKey(g), problems[0])
	}
	_, err := parseWindow(g.Spec.Window)
	return err
}

func validatePair(key, value string) error {
	if strings.HasPrefix(key, "nodekeeper.io/") {
		return fmt.Errorf("%q is nodekeeper's own key", key)
	}
	if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
		return fmt.Errorf("%q=%q: %s", key, value, problems[0])
	}
	return nil
}
