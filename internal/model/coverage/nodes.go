package coverage

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// selected returns the nodes that an object is for, or else the warning that there is none.
func (a *Auditor) selected(selector *metav1.LabelSelector, selects func(*corev1.Node) bool) (found []*corev1.Node, warnings []string) {
	var near []labels.Set
	for i := range a.nodes.Items {
		node := &a.nodes.Items[i]
		near = append(near, node.Labels)
		if selects(node) {
			found = append(found, node)
		}
	}
	if len(found) == 0 {
		return nil, []string{"it selects no node" + suggestLabel(selector, near)}
	}
	return found, nil
}

// lacking returns a warning if none of the nodes has the condition, not even as False.
func lacking(among []*corev1.Node, user string, wanted corev1.NodeConditionType) []string {
	found := sets.New[string]()
	for _, node := range among {
		for _, c := range node.Status.Conditions {
			found.Insert(string(c.Type))
		}
	}
	if wanted == "" || len(among) == 0 || found.Has(string(wanted)) {
		return nil
	}
	return []string{"none of its nodes has the condition " + text.Cut(string(wanted), 316) + ", of " + user + text.Suggest(string(wanted), found.UnsortedList())}
}

func (a *Auditor) ofGroup(g *v1alpha1.NodeGroup) []string {
	// Such a group is meant to be empty.
	if groups.Validate(g) != nil || (g.Spec.Size != nil && *g.Spec.Size == 0) {
		return nil
	}
	members, warnings := a.selected(&g.Spec.Selector, func(node *corev1.Node) bool { return groups.Selects(g, node) })
	warnings = append(warnings, lacking(members, "rebootWhen", g.Spec.RebootWhen)...)
	for _, condition := range g.Spec.ReadyWhen {
		warnings = append(warnings, lacking(members, "readyWhen", condition)...)
	}
	return warnings
}

func (a *Auditor) ofHealthPolicy(policy *v1alpha1.NodeHealthPolicy) []string {
	p, invalid := health.Parse(policy)
	if invalid != nil {
		return nil
	}
	covered, warnings := a.selected(&policy.Spec.Selector, p.Selects)
	for _, rule := range p.Rules {
		warnings = append(warnings, lacking(covered, "rule "+rule.Name, rule.Condition.Type)...)
	}
	return warnings
}

func (a *Auditor) ofHook(ctx context.Context, h *v1alpha1.DrainHook) ([]string, error) {
	selector, _ := hooks.Selector(h)
	_, warnings := a.selected(h.Spec.NodeSelector, func(node *corev1.Node) bool { return selector.Matches(labels.Set(node.Labels)) })
	if h.Spec.PodTemplate == "" {
		return warnings, nil
	}
	template, err := kube.Find[corev1.PodTemplate](ctx, a.Reader, a.Settings.Namespace, h.Spec.PodTemplate)
	if template == nil && err == nil {
		warnings = append(warnings, "there is no PodTemplate "+a.Settings.Namespace+"/"+h.Spec.PodTemplate+", so it can never pass")
	}
	return warnings, err
}
