// Package audit warns, in their own status, of the policies, groups and hooks that do nothing although they are valid.
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/coverage"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// period is how often the FailoverPolicies are held against the pods. Watching those would cost too much.
const period = 5 * time.Minute

// New returns the function.
func New(env function.Env) function.Function {
	rules := coverage.Rules()
	for _, resource := range strings.Fields("nodegroups nodehealthpolicies drainhooks failoverpolicies clusterfailoverpolicies") {
		rules = append(rules, kube.Allow("patch", resource+"/status"))
	}
	return function.Function{
		Name:           "audit",
		Summary:        "Keeps status.warnings of each policy, group and hook: that it selects nothing, or names a condition that no node has.",
		Takes:          []event.Type{event.AuditDue},
		About:          function.Cluster,
		ClusterRules:   rules,
		NamespaceRules: []rbacv1.PolicyRule{kube.Allow("get", "podtemplates")},
		Plan:           auditor{env}.plan,
	}
}

type auditor struct{ function.Env }

func (f auditor) plan(ctx context.Context, r client.Reader, _ function.Request, now time.Time) (function.Plan, error) {
	all, err := coverage.Objects(ctx, r)
	if err != nil {
		return function.Plan{}, err
	}
	policies := slices.DeleteFunc(slices.Clone(all), func(found coverage.Finding) bool { return !found.SelectsPods() })
	plan := function.Plan{Urgency: function.Soon, Idle: "the warnings are up to date"}
	plan.Actions, err = f.updates(ctx, r, slices.DeleteFunc(all, coverage.Finding.SelectsPods))
	if err != nil || len(policies) == 0 {
		return plan, err
	}

	others := plan
	look := function.Action{Action: event.Action{Verb: "audit", Object: "the FailoverPolicies"}, Quiet: true}
	for _, p := range policies {
		look.Basis += fmt.Sprint(p.Object.GetUID(), p.Object.GetGeneration())
	}
	plan.Actions, plan.Tick = append(slices.Clone(plan.Actions), look), now.Truncate(period)
	plan.Again = plan.Tick.Add(period)
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		more, err := f.updates(ctx, r, policies)
		others.Actions = append(slices.Clip(others.Actions), more...)
		return others, err
	}
	return plan, nil
}

func (f auditor) updates(ctx context.Context, r client.Reader, all []coverage.Finding) (actions []function.Action, _ error) {
	a := coverage.Auditor{Reader: r, Settings: f.Settings}
	for _, found := range all {
		if err := a.Examine(ctx, &found); err != nil {
			return nil, err
		}
		if slices.Equal(found.Warnings, found.Stored) {
			continue
		}
		action := function.NewAction("report on", found.Object, strings.Join(found.Warnings, "; "), func(ctx context.Context, c client.Client) error {
			return writes.MergeStatus(ctx, c, found.Object, map[string][]string{"warnings": found.Warnings})
		})
		action.Quiet, action.Independent, action.InDryRun = true, true, true
		actions = append(actions, action)
	}
	return actions, nil
}
