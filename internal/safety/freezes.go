package safety

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Frozen is the one check of the freezes, and keeps promise 6. The operation's row says which of them apply.
// It is the first rule of [Request.Check], and all of it for an operation that has no other.
func (req Request) Frozen(all freezes.Freezes) *Objection {
	work, node := operations[req.Operation].work, req.Node
	if req.Drain != nil && drains.Urgent(req.Drain) {
		work = freezes.Urgent
	}
	// The labels of a deleted Node are not known.
	if req.Operation == Free {
		node = nil
	}
	f := all.Blocking(node, work, req.Now)
	if f == nil {
		return nil
	}
	message, fix := freezes.Describe(f, req.Now)
	reason := ReasonFrozen
	if freezes.Unanswered(f, req.Now) {
		reason = ReasonUnanswered
	}
	return &Objection{Again: freezes.Again(f, req.Now), Blocker: v1alpha1.Blocker{Reason: reason, Object: text.Object(f), Message: Cite(6, message), Fix: fix}}
}

func (c *check) notFrozen(ctx context.Context) (*Objection, error) {
	all, err := freezes.Read(ctx, c.reader)
	// Someone who may not read Freezes still gets the rest of a forecast.
	if c.Operation == Forecast {
		err = nil
	}
	return c.Frozen(all), err
}

// UnlessFrozen makes a function wait while a Freeze blocks its disruptions. It reads the freezes last, and only
// if there is something to block. If explainAs names the function, the reason is also kept on the Node.
func UnlessFrozen(s Operation, explainAs string, planner function.Planner) function.Planner {
	return func(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
		plan, err := planner(ctx, r, req, now)
		if err != nil {
			return plan, err
		}
		// The plan that replaces this one may have other disruptions.
		if confirm := plan.Confirm; confirm != nil {
			confirmed := func(ctx context.Context, r client.Reader, _ function.Request, _ time.Time) (function.Plan, error) {
				return confirm(ctx, r)
			}
			plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
				return UnlessFrozen(s, explainAs, confirmed)(ctx, r, req, now)
			}
		}
		disrupted, err := disruptedNodes(ctx, r, plan, req)
		if len(disrupted) == 0 {
			return plan, err
		}
		all, err := freezes.Read(ctx, r)
		for _, node := range disrupted {
			objection := Request{Operation: s, Node: node, Now: now}.Frozen(all)
			if objection == nil {
				continue
			}
			waiting := function.Plan{Object: plan.Object, About: plan.About, Waiting: []string{objection.String()}, Again: objection.Again}
			if explainAs != "" {
				waiting.Actions = explainFreeze(plan, node, explainAs, objection, now)
			}
			return waiting, nil
		}
		return plan, err
	}
}

// disruptedNodes returns each Node that the plan disrupts. One that is not known is nil, and every freeze applies to that.
func disruptedNodes(ctx context.Context, r client.Reader, plan function.Plan, req function.Request) (found []*corev1.Node, err error) {
	own, _ := plan.Object.(*corev1.Node)
	about := plan.About
	switch {
	case about.Node != "":
	case own != nil:
		about = nodes.About(own)
	default:
		about = req.Data
	}
	seen := sets.New[string]()
	for _, a := range plan.Actions {
		name := a.Node(about)
		if a.Disruption == "" || seen.Has(name.Node) {
			continue
		}
		seen.Insert(name.Node)
		var node *corev1.Node
		switch {
		case own != nil && own.Name == name.Node:
			node = own
		case name.Node != "":
			node, err = nodes.Find(ctx, r, name)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, node)
	}
	return found, nil
}

// explainFreeze also calls a person if pods are down for as long as the freeze lasts.
func explainFreeze(blocked function.Plan, node *corev1.Node, explainAs string, objection *Objection, now time.Time) []function.Action {
	reasons := []string{objection.String()}
	call := history.Call{About: node, What: "Failover", Occasion: nodes.FailureID(node), Message: "cannot move, because " + objection.String()}
	for _, a := range blocked.Actions {
		if pod, isPod := a.Target().(*corev1.Pod); isPod && a.Disruption != "" {
			call.Pods = append(call.Pods, pod)
		}
	}
	if len(call.Pods) == 0 {
		return writes.Explain(node, explainAs, reasons)
	}
	return writes.Explain(node, explainAs, reasons, call.Actions(now)...)
}

// Freezable returns a function of a program's own, made to wait while a Freeze blocks its disruptions.
func Freezable(f function.Function) function.Function {
	if f.Plan != nil {
		f.Plan = UnlessFrozen(Other, "", f.Plan)
	}
	f.ClusterRules = append(slices.Clip(f.ClusterRules), kube.Allow("list", "freezes"), kube.Allow("get", "nodes"))
	return f
}
