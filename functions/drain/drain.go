// Package drain takes a slot in the node budget, cordons a node, and evicts the pods that may be evicted now.
package drain

import (
	"context"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "drain",
		Summary: "Takes a slot in the node budget, cordons the node, evicts the pods that may go now, and writes the status.",
		Takes:   []event.Type{event.DrainRequested},
		About:   function.Drain,
		Remote:  true,
		ClusterRules: append(surge.Rules(),
			kube.Allow("get list patch", "nodedrains"),
			kube.Allow("update", "nodedrains/status"),
			kube.Allow("get list patch", "nodes"),
			kube.Allow("list delete", "pods"),
			kube.Allow("create", "pods/eviction"),
			kube.Allow("list", "poddisruptionbudgets"),
			kube.Allow("list", "daemonsets"),
			kube.Allow("list", "volumeattachments"),
			kube.Allow("get", "persistentvolumeclaims"),
			kube.Allow("list", "nodegroups"),
			kube.Allow("get", "nodemachines"),
			kube.Allow("get list", "leases"),
			kube.Allow("list", "freezes"),
			kube.Allow("get", "nodehealthpolicies"),
			hooks.Rule(),
			history.Rule(),
			kube.Allow("create", "events"),
		),
		NamespaceRules: []rbacv1.PolicyRule{
			ledger.Rule(budget.Ledger, budget.RemoteLedgers),
			drains.TemplateRule(),
			nodes.InterruptionRule(),
		},
		Plan: drainer{env}.plan,
	}
}

type drainer struct{ function.Env }

func (f drainer) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	s, err := f.read(ctx, r, req.Data, now)
	if err != nil {
		return function.Plan{}, err
	}
	plan := f.decide(s, now)
	if len(plan.Actions) == 0 && s.drain != nil && f.Cluster == "" && drains.StateOf(s.drain) == drains.TimedOut {
		plan.Actions, err = forgetGonePods(ctx, r, s.drain, now)
	}
	return plan, err
}
