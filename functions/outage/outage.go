// Package outage keeps the history's account of how long a failed node's workloads were down, and why.
package outage

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "outage",
		Summary: "Follows a failed node's pods until they serve again, and notes in the history where each went and what it waited for.",
		Takes:   []event.Type{event.OutageChanged},
		About:   function.Node,
		ClusterRules: append(outages.Rules(),
			kube.Allow("patch", "nodedisruptions"),
			kube.Allow("get list", "nodes"),
			kube.Allow("get list", "pods"),
			kube.Allow("list", "volumeattachments"),
			kube.Allow("get", "persistentvolumeclaims"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "events"),
		),
		NamespaceRules: []rbacv1.PolicyRule{nodes.InterruptionRule()},
		Plan:           follower{env}.plan,
	}
}

type follower struct{ function.Env }

func (f follower) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	plan := function.Plan{Urgency: function.Soon, Idle: "no outage is under way"}
	entries, err := outages.OfNode(ctx, r, req.Node)
	if err != nil || f.DryRun {
		return plan, err
	}
	node, err := nodes.Find(ctx, r, event.Data{Node: req.Node})
	if err != nil {
		return plan, err
	}
	for i := range entries {
		if e := entries[i].Spec; e.Ended && e.Outage.NodeBackAt != nil {
			continue
		}
		after := entries[i].DeepCopy()
		followed, err := f.follow(ctx, r, after, node, now)
		if err != nil {
			return plan, err
		}
		plan.LookAgain(followed.Again)
		plan.Actions = append(plan.Actions, followed.Actions...)
		for _, update := range function.Patch("report on", &entries[i], after, "the outage has moved on") {
			update.Quiet, update.Basis = true, update.Basis+entries[i].ResourceVersion
			plan.Actions = append(plan.Actions, update)
		}
	}
	if node == nil || !outages.Down(node) || outages.IsOpen(entries, node) {
		return plan, nil
	}
	return f.open(ctx, r, plan, node, now)
}

// open leaves out a node that was drained for this, and a storm, in which the pods are probably serving.
func (f follower) open(ctx context.Context, r client.Reader, plan function.Plan, node *corev1.Node, now time.Time) (function.Plan, error) {
	plannedUntil, err := drains.PlannedOutage(ctx, r, node)
	if err != nil || now.Before(plannedUntil) {
		plan.LookAgain(plannedUntil)
		return plan, err
	}
	if !nodes.HasTaint(node, v1alpha1.TaintOutOfService) && nodes.ReadBrake(ctx, r, f.Settings).Reason != "" {
		return plan, nil
	}
	onNode, err := pods.OnNode(ctx, r, node.Name)
	plan.Actions = append(plan.Actions, outages.Open(node, onNode, now)...)
	return plan, err
}
