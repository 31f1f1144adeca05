// Package assist starts a replacement for a pod that another tool has asked to evict, and evicts the pod once that is Ready.
// The drain is not nodekeeper's, so it needs no slot.
package assist

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/assists"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// keptFor is how long a request outlasts its time-out. Evictions pass meanwhile, but a PDB may still need the replacement.
const keptFor = 10 * time.Minute

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "assist",
		Summary: "Surges a pod that another tool has asked to evict, and evicts it once its replacement is Ready.",
		Takes:   []event.Type{event.EvictionRequested},
		About:   function.Node,
		ClusterRules: append(assists.Rules(),
			// Some clusters let an account change a pod's owner only if it may delete the pod.
			kube.Allow("delete", "pods"),
			kube.Allow("create", "pods/eviction"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		),
		Plan: assister{env}.plan,
	}
}

type assister struct{ function.Env }

func (f assister) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	plan := function.Idle("no other tool is waiting to evict a pod")
	noted, err := assists.List(ctx, r, client.MatchingFields{kube.NodeNameField: req.Node})
	if len(noted) == 0 {
		return plan, err
	}
	node, err := nodes.Find(ctx, r, req.Data)
	if node == nil {
		return plan, err
	}
	all, err := freezes.Read(ctx, r)
	if err != nil {
		return plan, err
	}
	plan.Object, plan.About = node, nodes.About(node)
	frozen := safety.Request{Operation: safety.Other, Node: node, Now: now}.Frozen(all)
	d := &decision{Env: f.Env, node: node, now: now, plan: plan}

	byDeployment := map[string][]*corev1.Pod{}
	for _, pod := range noted {
		switch request := assists.RequestOf(pod); {
		case !nodes.BeingEmptied(node):
			d.withdraw(pod, "its node is no longer being emptied")
		case frozen != nil:
			d.withdraw(pod, frozen.Message)
		case request == nil || !now.Before(request.At.Add(f.AssistTimeout+keptFor)):
			d.withdraw(pod, "its replacement has taken too long")
		default:
			byDeployment[surge.Key(pod)] = append(byDeployment[surge.Key(pod)], pod)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byDeployment)) {
		verdicts, workload, err := assists.Decide(ctx, r, node, byDeployment[key], now)
		if err != nil {
			return plan, err
		}
		d.follow(verdicts, workload)
	}
	return d.plan, nil
}
