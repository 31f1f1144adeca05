// Package notice follows up a cloud's notices: it keeps a lifecycle hook alive, drains a node ahead of scheduled
// maintenance, and releases a node when its machine has returned.
package notice

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:         "notice",
		Summary:      "Keeps a lifecycle hook alive during its drain, drains ahead of scheduled maintenance, and releases a node whose machine is back.",
		Takes:        []event.Type{event.NoticeDue},
		About:        function.Node,
		UsesProvider: true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get", "nodes"),
			kube.Allow("list create patch delete", "nodedrains"),
			kube.Allow("get patch", "nodemachines"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		Plan: function.Steps(read, follower{env, machines.NewLimiter(env, machines.Hooks)}.decide),
	}
}

type follower struct {
	function.Env
	limiter *machines.Limiter
}

type state struct {
	node   *corev1.Node
	record *v1alpha1.NodeMachine
	stored notices.Stored
	// drains lists those that notices have led to.
	drains []*v1alpha1.NodeDrain
}

func cause(d *v1alpha1.NodeDrain) string { return d.Labels[v1alpha1.LabelCause] }

// read takes the drains first, so that the NodeMachine knows of the maintenance that each was made for.
func read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.drains, err = drains.OfNode(ctx, r, "", about.Node)
	if err != nil {
		return s, err
	}
	s.node, err = nodes.Find(ctx, r, about)
	if s.node == nil {
		return s, err
	}
	s.drains = slices.DeleteFunc(s.drains, func(d *v1alpha1.NodeDrain) bool {
		return !notices.LedTo(d) || d.Spec.NodeUID != s.node.UID || d.DeletionTimestamp != nil
	})
	slices.SortFunc(s.drains, drains.ByName)
	s.record, err = nodes.Record(ctx, r, s.node)
	s.stored = notices.Of(s.record)
	return s, err
}

func (f follower) decide(s state, now time.Time) function.Plan {
	if s.node == nil {
		return function.Idle("there is no such Node")
	}
	plan := function.Plan{Object: s.node, About: nodes.About(s.node), Idle: "no notice calls for a step"}
	f.extendHooks(&plan, s, now)
	f.scheduleDrains(&plan, s, now)
	f.releaseIfOver(&plan, s, now)
	return plan
}

// extendHooks sends a heartbeat for each hook whose drain is still going on.
func (f follower) extendHooks(plan *function.Plan, s state, now time.Time) {
	for _, d := range s.drains {
		hook, ours := notices.Hook(d, f.Settings)
		if !ours || drains.Finished(d) || !f.HasProvider() {
			continue
		}
		beat := function.NewAction("extend the lifecycle hook of", s.node, "NodeDrain "+d.Name+" is still going on", func(ctx context.Context, _ client.Client) error {
			return f.extend(ctx, s.node, hook)
		})
		beat.Quiet, beat.Independent = true, true
		timing := machines.Every(notices.HookPeriod, s.node.UID, now)
		plan.Actions, plan.Tick = append(plan.Actions, beat), timing.Tick
		plan.LookAgain(timing.Again)
	}
}

func (f follower) extend(ctx context.Context, node *corev1.Node, hook provider.Hook) error {
	keeper, ok := f.Provider.(provider.HookKeeper)
	switch {
	case !ok:
		return function.DeclinedError("the provider cannot extend a lifecycle hook")
	case !f.limiter.Allow(node.Name):
		return machines.ErrRateLimited
	}
	err := machines.Call(ctx, "ExtendHook", func(ctx context.Context) error { return keeper.ExtendHook(ctx, machines.Ref(node), hook) })
	if errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrNotMine) {
		return function.DeclinedError("the lifecycle hook may time out before the drain ends: " + text.Cause(err))
	}
	return err
}
