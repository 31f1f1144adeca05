// Package conform gives each node the labels and taints of its NodeGroup.
package conform

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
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
			kube.Allow("list", "pods"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "events"),
		},
		Plan: function.Steps(read, decide),
	}
}

type state struct {
	node   *corev1.Node
	groups []*v1alpha1.NodeGroup
	// evicting lists the NoExecute taints that the node is due for. The rest is read only if there are some.
	evicting []v1alpha1.Taint
	freezes  freezes.Freezes
	inTheWay []*corev1.Pod
}

func read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.node, err = nodes.Find(ctx, r, about)
	if s.node != nil {
		s.groups, err = groups.List(ctx, r)
	}
	s.evicting = groups.EvictingTaints(groups.Owner(s.groups, s.node), s.node)
	if err != nil || len(s.evicting) == 0 {
		return s, err
	}
	s.freezes, err = freezes.Read(ctx, r)
	if err != nil {
		return s, err
	}
	s.inTheWay, err = groups.InTheWayOf(ctx, r, s.node, s.evicting)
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
	why, again := s.whyWithheld(group, now)
	var withheld []v1alpha1.Taint
	if why != "" {
		withheld = s.evicting
	}
	after, conflicts := groups.Conform(group, s.node, withheld)
	plan := function.Plan{
		Object: s.node, About: nodes.About(s.node), Idle: "the node has its group's labels and taints",
		Actions: function.Patch("conform", s.node, after, evidence),
	}
	if len(conflicts) > 0 {
		plan.Waiting = []string{"someone else has set " + text.List(conflicts) + " to another value: remove theirs to get the group's"}
	}
	if why != "" {
		plan.Waiting, plan.Again = append(plan.Waiting, "the taint "+groups.TaintKeys(withheld)+" would evict pods, and "+why), again
	}
	return plan
}

// whyWithheld says why the node does not get its NoExecute taints yet, or is "". The time is when that ends by itself.
func (s state) whyWithheld(group *v1alpha1.NodeGroup, now time.Time) (why string, again time.Time) {
	frozen := safety.Request{Operation: safety.Other, Node: s.node, Now: now}.Frozen(s.freezes)
	switch {
	case len(s.evicting) == 0:
	case frozen != nil:
		return frozen.String(), frozen.Again
	case group.Spec.Paused:
		why = safety.Cite(6, "the group is paused") + ": set spec.paused to false"
	case len(s.inTheWay) > 0:
		why = safety.Cite(1, "the group has yet to drain "+text.List(pods.Names(s.inTheWay))) + ": see `nodekeeper status " + group.Name + "`"
	}
	return why, time.Time{}
}
