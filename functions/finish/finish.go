// Package finish carries out a NodeDrain's post-drain action (spec.then), and checks that it has happened.
package finish

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:         "finish",
		Summary:      "Reboots, updates, deletes or destroys a drained node, and checks that it has happened.",
		Takes:        []event.Type{event.NodeDrained},
		About:        function.Drain,
		UsesProvider: true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list patch", "nodedrains"),
			kube.Allow("update patch", "nodedrains/status"),
			kube.Allow("get list patch delete", "nodes"),
			kube.Allow("list", "pods"),
			kube.Allow("list", "nodegroups"),
			kube.Allow("get", "nodemachines"),
			kube.Allow("get list", "leases"),
			kube.Allow("list", "persistentvolumes"),
			kube.Allow("list", "freezes"),
			kube.Allow("get", "nodehealthpolicies"),
			hooks.Rule(),
			history.Rule(),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{
			kube.Allow("get", "configmaps", budget.Ledger, controlplane.Ledger),
			kube.Allow("update", "configmaps", controlplane.Ledger),
			drains.TemplateRule(),
			nodes.InterruptionRule(),
			// The component deploy/maintenance adds the right to create and delete one-shot pods.
			kube.Allow("get", "pods"),
		},
		Plan: finisher{env, machines.NewLimiter(env, machines.Hooks)}.plan,
	}
}

type finisher struct {
	function.Env
	limiter *machines.Limiter
}

type state struct {
	drain         *v1alpha1.NodeDrain
	node          *corev1.Node
	prerequisites drains.Prerequisites
	// oneShot is the pod that reboots or updates the node, if it exists.
	oneShot *corev1.Pod
	// objection is the safety check's objection, while there is a request to send.
	check     safety.Request
	objection *safety.Objection
	// members is read once the Node has gone.
	members controlplane.Members

	interruptions nodes.Interruptions
	// hooks is read once a reboot or an update has begun.
	hooks hooks.Verdict
}

func (f finisher) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	s, err := f.read(ctx, r, req.Data)
	if err == nil && s.node != nil && hasAction(s.drain) && !s.underWay() {
		s.check = safety.Request{Env: f.Env, Operation: safety.PostDrain, Node: s.node, Drain: s.drain, Now: now}
		s.objection, err = s.check.Check(ctx, r)
	}
	if err == nil && s.node != nil && s.drain.Status.Finish != nil && s.action().Restarts() {
		s.hooks, err = hooks.JudgeDrain(ctx, r, v1alpha1.BeforeRelease, s.drain, s.node, now)
	}
	if err != nil {
		return function.Plan{}, err
	}
	return f.decide(s, now), nil
}

// underWay reports whether the request is known to have been taken.
func (s state) underWay() bool {
	finish := s.drain.Status.Finish
	return finish != nil && (finish.Accepted || s.oneShot != nil || s.deleting())
}

func (s state) deleting() bool {
	return s.action().Removes() && !s.action().OnMachine && s.node.DeletionTimestamp != nil
}

func (s state) action() drains.Action {
	return drains.ActionOf(s.drain.Spec.Then)
}

func (f finisher) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.drain, err = drains.Find(ctx, r, about.Drain, f.Cluster)
	if s.drain == nil {
		return s, err
	}
	if finish := s.drain.Status.Finish; finish != nil && finish.ByPod {
		s.oneShot, err = kube.Find[corev1.Pod](ctx, r, f.Namespace, oneShotName(s.drain))
		if err != nil {
			return s, err
		}
	}
	if !hasAction(s.drain) && !metav1.HasAnnotation(s.drain.ObjectMeta, v1alpha1.AnnotationHook) {
		return s, nil
	}
	s.interruptions, err = drains.ReadInterruptions(ctx, r, f.Settings, s.drain)
	if err != nil {
		return s, err
	}
	s.node, err = nodes.Find(ctx, r, drains.About(s.drain))
	switch {
	case s.node != nil:
		s.prerequisites, err = drains.ReadPrerequisites(ctx, r, f.Env, s.drain, s.node)
	case err == nil:
		s.members, err = controlplane.Read(ctx, r, f.Namespace)
	}
	return s, err
}

// hasAction reports whether the drain's post-drain action is due or in flight.
func hasAction(d *v1alpha1.NodeDrain) bool {
	return drains.StateOf(d).In(drains.ActionDue, drains.Finishing)
}
