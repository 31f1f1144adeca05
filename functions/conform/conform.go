// Package conform gives each node the labels and taints of its NodeGroup.
package conform

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/freezes"
	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(function.Env) function.Function {
	return function.Function{
		Name:    "conform",
		Summary: "Gives a node its group's labels and taints, and takes back those that the group no longer gives.",
		Takes:   []event.Type{event.NodeChanged},
		About:   function.Node,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get patch", "nodes"),
			kube.Allow("list", "nodegroups"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "events"),
		},
		Plan: function.Steps(read, decide),
	}
}

type state struct {
	node   *corev1.Node
	groups []*v1alpha1.NodeGroup
	// freezes is read only if the node is due for a taint that evicts pods.
	freezes freezes.Freezes
}

func read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	if s.node, err = nodes.Find(ctx, r, about); s.node != nil {
		s.groups, err = groups.List(ctx, r)
	}
	if err == nil && groups.EvictingTaint(groups.Owner(s.groups, s.node), s.node) != "" {
		s.freezes, err = freezes.Read(ctx, r)
	}
	return s, err
}

func decide(s state, now time.Time) function.Plan {
	if s.node == nil {
		return function.Idle("there is no such Node")
	}
	group, evidence := groups.Owner(s.groups, s.node), "it is in no group"
	// A typing mistake in a selector must not strip the nodes that the group had.
	for _, g := range s.groups {
		if g == group || g.Name == s.node.Labels[v1alpha1.LabelGroup] {
			if err := groups.Validate(g); err != nil {
				return function.Wait(time.Time{}, "group %s is not valid: %v", g.Name, err)
			}
		}
	}
	if group != nil {
		evidence = "it is in group " + group.Name
	} else if !metav1.HasAnnotation(s.node.ObjectMeta, v1alpha1.AnnotationConformed) {
		return function.Idle("the node is in no group")
	}
	frozen := safety.Frozen(s.freezes, s.node, freezes.Planned, now)
	if frozen != nil {
		group = group.DeepCopy()
		group.Spec.Paused = true
	}
	after, conflicts := groups.Conform(group, s.node)
	plan := function.Plan{
		Object: s.node, About: nodes.About(s.node), Idle: "the node has its group's labels and taints",
		Actions: function.Patch("conform", s.node, after, evidence),
	}
	if len(conflicts) > 0 {
		plan.Waiting = []string{"someone else has set " + text.List(conflicts) + " to another value: remove theirs to get the group's"}
	}
	if frozen != nil {
		plan.Waiting, plan.Again = append(plan.Waiting, "the taint "+groups.EvictingTaint(group, s.node)+" would evict pods, and "+frozen.String()), frozen.Again
	} else if held := groups.HeldTaint(group, s.node); held != "" {
		plan.Waiting = append(plan.Waiting, held)
	}
	return plan
}
