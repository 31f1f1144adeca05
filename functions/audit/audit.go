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

// period is how often the objects are checked against the nodes and pods, besides when one is edited. Watching those would cost too much.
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
	if err != nil || len(all) == 0 {
		return function.Idle("there is no policy, group or hook"), err
	}
	look := function.Action{Action: event.Action{Verb: "audit", Object: "the policies, groups and hooks"}, Quiet: true}
	for _, found := range all {
		look.Basis += fmt.Sprint(found.Object.GetUID(), found.Object.GetGeneration())
	}
	tick := now.Truncate(period)
	plan := function.Plan{Urgency: function.Soon, Actions: []function.Action{look}, Tick: tick, Again: tick.Add(period)}
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		actions, err := f.updates(ctx, r, all)
		return function.Plan{Actions: actions, Idle: "the warnings are up to date"}, err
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
