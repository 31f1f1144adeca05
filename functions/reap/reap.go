// Package reap deletes a Node whose machine is gone.
package reap

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	name = "reap"
	// stormWait is the least time for which a Node stays while the storm brake is on.
	stormWait = 15 * time.Minute
	// fenceWait bounds the wait for fencing to free the volumes. A deleted Node cannot be tainted.
	fenceWait = 2 * time.Minute
)

// New returns the function.
func New(env function.Env) function.Function {
	r := reaper{env, machines.NewLimiter(env, machines.Reap)}
	return function.Function{
		Name:         name,
		Summary:      "Deletes a failed Node once its machine is proven gone.",
		Takes:        []event.Type{event.NodeNotReady},
		About:        function.Node,
		UsesProvider: true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list patch delete", "nodes"),
			kube.Allow("list", "pods"),
			kube.Allow("get", "nodemachines"),
			kube.Allow("get list", "leases"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{kube.Allow("get", "configmaps", static.ConfigMap), nodes.InterruptionRule()},
		Plan:           safety.UnlessFrozen(safety.Reap, name, function.Steps(r.read, r.decide)),
	}
}

type reaper struct {
	function.Env
	limiter *machines.Limiter
}

type state struct {
	nodes.Evidence
	stateful []*corev1.Pod
	brake    nodes.Brake
	// emptied says that someone has cordoned the node, and that no pod is left that would have to move.
	emptied bool
}

func (f reaper) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	if !f.HasProvider() {
		return s, nil
	}
	s.Node, err = nodes.Find(ctx, r, about)
	if s.Node == nil || nodes.Ready(s.Node) {
		return s, err
	}
	s.Evidence, err = nodes.ReadEvidence(ctx, r, f.Env, s.Node)
	if err != nil || s.State() != v1alpha1.MachineGone {
		return s, err
	}
	onNode, err := pods.OnNode(ctx, r, s.Node.Name)
	s.stateful, s.brake = pods.AtRisk(onNode), nodes.ReadBrake(ctx, r, f.Settings)
	s.emptied = s.Node.Spec.Unschedulable && !slices.ContainsFunc(onNode, pods.Movable)
	return s, err
}

func (f reaper) decide(s state, now time.Time) function.Plan {
	switch {
	case !f.HasProvider():
		return function.Idle("there is no provider")
	case s.Node == nil:
		return function.Idle("there is no such Node")
	case s.Node.DeletionTimestamp != nil:
		return function.Idle("the Node is already being deleted")
	case nodes.Ready(s.Node):
		return function.Idle("the node is Ready")
	}
	plan := function.Idle("the machine is not known to be gone")
	if s.State() == v1alpha1.MachineGone {
		plan = f.reap(s, now)
	}
	plan.Object, plan.About = s.Node, nodes.About(s.Node)
	if len(plan.Actions) > 0 {
		return f.limiter.Confirm(plan, f.Provider, s.Node, provider.Gone)
	}
	plan.Actions = writes.Explain(s.Node, name, plan.Waiting)
	return plan
}

func (f reaper) reap(s state, now time.Time) function.Plan {
	since := s.DownSince(now)
	if gone := s.Record.Status.Since; gone != nil && gone.After(since) {
		since = gone.Time
	}
	proof := s.Proof(now)
	if proof == "" {
		since = s.brake.Restarted(since)
	}
	due := since.Add(f.ReapAfter)
	braked, lifts := s.brake.Blocks(s.Evidence, now)
	fenced := nodes.HasTaint(s.Node, v1alpha1.TaintOutOfService)
	fencing := proof != "" && (f.AutoFence || fenced || proof == nodes.ManuallyConfirmed) && len(s.stateful)+len(s.Node.Status.VolumesAttached) > 0
	freed := s.fencingFrom(due).Add(fenceWait)

	switch {
	case nodes.Joining(s.Node):
		return function.Wait(time.Time{}, "the node is still joining: the cloud controller has not initialised it")
	case now.Before(s.AliveUntil):
		return function.Wait(s.AliveUntil, "the provider has no machine, yet the kubelet is still renewing its Lease")
	case proof == "" && len(s.stateful) > 0:
		return function.Wait(time.Time{}, "%s %s", text.List(pods.Names(s.stateful)),
			safety.Cite(5, "must not run twice, and there is no proof of power-off: "+nodes.FenceAdvice(s.Node)))
	case proof == "" && s.Record.Status.Disputed && !s.emptied:
		return function.Wait(time.Time{}, "%s: %s", nodes.Disputed, nodes.FenceAdvice(s.Node))
	case proof == "" && braked != "":
		return function.Wait(lifts, "the Node stays, because %s", braked)
	case s.brake.Reason != "" && now.Before(since.Add(stormWait)):
		return function.Wait(since.Add(stormWait), "%s, so the Node stays until %s", s.brake.Reason, text.Time(since.Add(stormWait)))
	case now.Before(due):
		return function.Wait(due, "the machine is gone, and the Node will be deleted at %s", text.Time(due))
	case proof == "" && s.AwaitsSecondAnswer():
		return function.Wait(time.Time{}, "the provider has yet to say a second time that the machine is gone")
	case fencing && !fenced && proof == nodes.ManuallyConfirmed:
		// A manual fence confirmation has no timestamp, so this wait has no deadline.
		return function.Wait(time.Time{}, "%s, and the function fence has yet to taint the node", proof)
	case fencing && now.Before(freed):
		return function.Wait(freed, "fencing has until %s to free the node's volumes", text.Time(freed))
	}
	// The resourceVersion is what makes "never while it is Ready" true to the last moment.
	evidence := fmt.Sprintf("it has not been Ready, and its machine has been gone, since %s", text.Time(since))
	check := safety.Request{Env: f.Env, Operation: safety.Reap, Node: s.Node, Now: now}
	remove := check.Guard(metrics.Count(metrics.Reaps, writes.DeleteUnchanged("reap", s.Node, evidence)), nil)
	remove.Disruption = "Reap"
	return function.Plan{Actions: []function.Action{remove}}
}

// fencingFrom returns when the wait for the volumes begins. The proof, and so the taint, may come long after the Node was due.
func (s state) fencingFrom(due time.Time) time.Time {
	times := []time.Time{due, s.AliveUntil}
	for _, t := range s.Node.Spec.Taints {
		if t.Key == v1alpha1.TaintOutOfService && t.TimeAdded != nil {
			times = append(times, t.TimeAdded.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
