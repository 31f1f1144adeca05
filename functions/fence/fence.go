// Package fence taints a node out-of-service once its machine is proven off, so that Kubernetes frees its volumes.
package fence

import (
	"context"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:         "fence",
		Summary:      "Taints a failed node out-of-service once its machine is proven off.",
		Takes:        []event.Type{event.NodeNotReady},
		About:        function.Node,
		UsesProvider: true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list patch", "nodes"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("get list", "nodemachines"),
			kube.Allow("get", "leases"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{kube.Allow("get", "configmaps", static.ConfigMap)},
		Plan:           safety.UnlessFrozen(safety.Fence, "", fencer{env, machines.NewLimiter(env, machines.Fence)}.plan),
	}
}

type fencer struct {
	function.Env
	limiter *machines.Limiter
}

type state struct {
	nodes.Evidence
	// plannedUntil is the deadline of a planned outage.
	plannedUntil time.Time
	// objection is the safety check's objection to an early fence.
	objection *safety.Objection
}

func (f fencer) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	s, err := f.read(ctx, r, req.Data, now)
	if err != nil {
		return function.Plan{}, err
	}
	return f.decide(s, now), nil
}

func (f fencer) read(ctx context.Context, r client.Reader, about event.Data, now time.Time) (s state, err error) {
	s.Node, err = nodes.Find(ctx, r, about)
	if s.Node == nil || (nodes.Ready(s.Node) && f.SuspectAfter == 0) {
		return s, err
	}
	s.Evidence, err = nodes.ReadEvidence(ctx, r, f.Env, s.Node)
	if err != nil {
		return s, err
	}
	if nodes.Ready(s.Node) {
		if s.Proof(now) == "" || s.FencedEarly() {
			return s, nil
		}
		s.objection, err = (safety.Request{Env: f.Env, Operation: safety.Fence, Node: s.Node, Now: now}).Check(ctx, r)
		if err != nil {
			return s, err
		}
	}
	s.plannedUntil, err = drains.PlannedOutage(ctx, r, s.Node)
	return s, err
}

func (f fencer) decide(s state, now time.Time) function.Plan {
	e, until := s.Evidence, s.plannedUntil
	switch {
	case e.Node == nil:
		return function.Idle("there is no such Node")
	case nodes.Ready(e.Node) && e.Proof(now) == "":
		return function.Idle("the node is Ready")
	case nodes.HasTaint(e.Node, v1alpha1.TaintOutOfService):
		return function.Idle("the node is already out of service")
	case now.Before(e.AliveUntil):
		return function.Wait(e.AliveUntil, "the kubelet is still renewing its Lease, so the machine is not off")
	}
	switch proof := e.Proof(now); {
	case proof == nodes.ManuallyConfirmed:
	case now.Before(until):
		return function.Wait(until, "the node is in a planned outage until %s", text.Time(until))
	case proof == "":
		return function.Wait(time.Time{}, "%s", safety.Cite(5, "there is no proof of power-off: "+nodes.FenceAdvice(e.Node)))
	case s.objection != nil:
		return function.Wait(s.objection.Again, "%s", s.objection)
	case !f.AutoFence:
		return function.Wait(time.Time{}, "%s, but automatic fencing is off: %s", proof, nodes.FenceAdvice(e.Node))
	}
	return f.taint(e, now)
}

func (f fencer) taint(e nodes.Evidence, now time.Time) function.Plan {
	after, err := nodes.AddMarks(e.Node, nodes.MarkOwner{Fence: true, Renewal: e.Renewal}, now, nodes.OutOfService)
	if err != nil {
		return function.Wait(time.Time{}, "%v", err)
	}
	proof := e.Proof(now)
	evidence := string(proof) + "; it " + nodes.Down(e.Node)
	taint := safety.Request{Env: f.Env, Operation: safety.Fence, Node: e.Node, Now: now}.Guard(function.Patch("fence", e.Node, after, evidence)[0], nil)
	taint.Disruption, taint.ClaimedBy = "Fence", nodes.ConfirmedOffBy(e.Node)
	plan := function.Plan{Object: e.Node, About: nodes.About(e.Node), Actions: []function.Action{metrics.Count(metrics.Fences, taint)}}
	if !proof.IsProviders() {
		return plan
	}
	return f.limiter.Confirm(plan, f.Provider, e.Node, provider.Stopped, provider.Gone)
}
