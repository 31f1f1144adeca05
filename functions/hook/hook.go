// Package hook runs the DrainHooks that drains and cordoned nodes wait for, and keeps each result in its hook's status.
package hook

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "hook",
		Summary: "Runs the DrainHooks that a drain or a cordoned node waits for, and takes approvals.",
		Takes:   []event.Type{event.HookDue},
		About:   function.Cluster,
		ClusterRules: []rbacv1.PolicyRule{
			hooks.Rule(),
			kube.Allow("update", "drainhooks/status"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("list", "nodes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{
			// The component deploy/hooks adds the right to create and delete pods.
			kube.Allow("list", "pods"),
			kube.Allow("get", "podtemplates"),
			nodes.InterruptionRule(),
		},
		Plan: runner{env}.plan,
	}
}

type runner struct{ function.Env }

type state struct {
	hooks         []*v1alpha1.DrainHook
	drains        []*v1alpha1.NodeDrain
	nodes         map[string]*corev1.Node
	pods          []*corev1.Pod
	interruptions nodes.Interruptions
}

// read takes the hooks first, so that a result is written only if no other step has written one since the rest was read.
func (f runner) read(ctx context.Context, r client.Reader) (s state, err error) {
	s.hooks, err = hooks.List(ctx, r)
	if len(s.hooks) == 0 {
		return s, err
	}
	s.drains, err = drains.List(ctx, r, "")
	if err != nil {
		return s, err
	}
	var list corev1.NodeList
	err = kube.List(ctx, r, &list)
	if err != nil {
		return s, err
	}
	s.nodes = map[string]*corev1.Node{}
	for i := range list.Items {
		s.nodes[list.Items[i].Name] = &list.Items[i]
	}
	s.pods, err = pods.List(ctx, r, client.InNamespace(f.Namespace), client.HasLabels{v1alpha1.LabelHook})
	if err != nil {
		return s, err
	}
	s.interruptions, err = nodes.RecentInterruptions(ctx, r, f.Settings)
	return s, err
}

func (f runner) plan(ctx context.Context, r client.Reader, _ function.Request, now time.Time) (function.Plan, error) {
	plan := function.Idle("nothing waits for a hook")
	s, err := f.read(ctx, r)
	if err != nil {
		return plan, err
	}
	requests := s.requests()
	for _, h := range s.hooks {
		_, invalid := hooks.Selector(h)
		if invalid != nil {
			continue
		}
		d := &decision{state: s, plan: &plan, hook: h, settings: f.Settings, now: now}
		if err := d.decide(ctx, r, requests); err != nil {
			return plan, err
		}
	}
	return plan, nil
}
