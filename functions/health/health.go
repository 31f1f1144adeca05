// Package health takes the nodes that a NodeHealthPolicy finds a fault on out of service, and through its remediation steps. The
// disruption itself is always a NodeDrain. One step stores in the policy's status that a drain is wanted, and the next makes it.
package health

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "health",
		Summary: "Drains a Ready node that a NodeHealthPolicy finds a fault on, takes the policy's remediation steps, and releases it once it is healthy.",
		Takes:   []event.Type{event.HealthChanged},
		About:   function.Cluster,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("list patch", "nodehealthpolicies"),
			kube.Allow("update", "nodehealthpolicies/status"),
			kube.Allow("get list", "nodes"),
			kube.Allow("get list create patch delete", "nodedrains"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{nodes.InterruptionRule()},
		Plan:           function.Steps(healer{env}.read, healer{env}.decide),
	}
}

type healer struct{ function.Env }

type state struct {
	policies []policyState
	freezes  freezes.Freezes
	brake    nodes.Brake
	// drainsOf has every NodeDrain, by node.
	drainsOf map[string][]*v1alpha1.NodeDrain
}

type policyState struct {
	*health.Policy
	invalid error
	// drains has the policy's own, by name.
	drains map[string]*v1alpha1.NodeDrain
	// nodes has, by name, those that the policy selects and those that its status lists.
	nodes map[string]*corev1.Node
}

// read takes the drains before the policies, so that the status knows of every drain that is still wanted.
func (f healer) read(ctx context.Context, r client.Reader, _ event.Data) (s state, err error) {
	made, err := drains.List(ctx, r, "", client.HasLabels{v1alpha1.LabelHealthPolicy})
	if err != nil {
		return s, err
	}
	policies, err := health.List(ctx, r)
	if len(policies) == 0 {
		return s, err
	}
	for i := range policies {
		p := policyState{drains: map[string]*v1alpha1.NodeDrain{}, nodes: map[string]*corev1.Node{}}
		for _, d := range made {
			if d.Labels[v1alpha1.LabelHealthPolicy] == policies[i].Name {
				p.drains[d.Name] = d
			}
		}
		p.Policy, p.invalid = health.Parse(&policies[i])
		if p.invalid == nil {
			if err := p.read(ctx, r); err != nil {
				return s, err
			}
		}
		s.policies = append(s.policies, p)
	}
	all, err := drains.List(ctx, r, "")
	if err != nil {
		return s, err
	}
	s.drainsOf = map[string][]*v1alpha1.NodeDrain{}
	for _, d := range all {
		s.drainsOf[d.Spec.NodeName] = append(s.drainsOf[d.Spec.NodeName], d)
	}
	s.brake = nodes.ReadBrake(ctx, r, f.Settings)
	s.freezes, err = freezes.Read(ctx, r)
	return s, err
}

func (p policyState) read(ctx context.Context, r client.Reader) (err error) {
	// A drain that the list lacks may have been made since.
	for _, n := range p.Status.Nodes {
		for _, wanted := range []*v1alpha1.HealthDrain{n.Hold, n.Step} {
			if wanted != nil && p.drains[wanted.Name] == nil {
				p.drains[wanted.Name], err = drains.Find(ctx, r, wanted.Name, "")
				if err != nil {
					return err
				}
			}
		}
	}
	if err := p.ReadNodes(ctx, r); err != nil {
		return err
	}
	for i := range p.Nodes {
		p.nodes[p.Nodes[i].Name] = &p.Nodes[i]
	}
	for _, n := range p.Status.Nodes {
		if p.nodes[n.Name] == nil {
			p.nodes[n.Name], err = kube.Find[corev1.Node](ctx, r, "", n.Name)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// decide makes every action independent, so that one policy's failure blocks no other.
func (f healer) decide(s state, now time.Time) function.Plan {
	plan := function.Idle("no NodeHealthPolicy has a step to take")
	for _, p := range s.policies {
		if kube.JustRestored(p.NodeHealthPolicy) && !f.DryRun {
			plan.Actions = append(plan.Actions, writes.Restore(p.DeepCopy(), lasting(p.Status))...)
			continue
		}
		d := &decision{state: s, policyState: p, dryRun: f.DryRun, drainAhead: f.DrainAhead, now: now.Truncate(time.Second), status: p.Status.DeepCopy()}
		d.status.NeedsPerson = false
		if p.invalid != nil {
			d.refuse()
		} else {
			d.decideNodes()
		}
		actions := slices.Concat(d.actions, d.report())
		for i := range actions {
			actions[i].Independent, actions[i].EventOn = true, p.NodeHealthPolicy
		}
		plan.Actions, plan.Waiting = append(plan.Actions, actions...), append(plan.Waiting, d.waiting...)
		plan.LookAgain(d.timer.Again)
	}
	return plan
}
