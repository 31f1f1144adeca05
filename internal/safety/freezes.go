package safety

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// notFrozen keeps promise 6 under a Freeze.
func (c *check) notFrozen(ctx context.Context) (*Hold, error) {
	work, node := freezes.Planned, c.Node
	switch {
	case c.Step == Free:
		work, node = freezes.Urgent, nil
	case c.Step == Fence, c.Step == ForceDelete, c.Step == Reap, c.Drain != nil && c.Drain.Spec.Urgent:
		work = freezes.Urgent
	case c.Step == Start, c.Step == Forecast:
		work = freezes.Start
	}
	all, err := freezes.Read(ctx, c.reader)
	// Someone who may not read Freezes still gets the rest of a forecast.
	if c.Step == Forecast {
		err = nil
	}
	return Frozen(all, node, work, c.Now), err
}

// Frozen returns the hold of the freeze that covers the work on a node, or nil.
func Frozen(all freezes.Freezes, node *corev1.Node, work freezes.Work, now time.Time) *Hold {
	f := all.Holding(node, work, now)
	if f == nil {
		return nil
	}
	message, fix := freezes.Describe(f, now)
	reason := ReasonFrozen
	if freezes.Unanswered(f, now) {
		reason = ReasonUnanswered
	}
	return &Hold{Again: freezes.Again(f, now), Blocker: v1alpha1.Blocker{Reason: reason, Object: text.Object(f), Message: Cite(6, message), Fix: fix}}
}

// UnlessFrozen makes a function about failed nodes wait while a Freeze holds its disruptions. It reads the freezes last, and
// only if there is something to hold. If explainAs names the function, the reason is also kept on the Node.
func UnlessFrozen(s Step, explainAs string, planner function.Planner) function.Planner {
	return func(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
		plan, err := planner(ctx, r, req, now)
		node, _ := plan.Object.(*corev1.Node)
		if err != nil || !slices.ContainsFunc(plan.Actions, func(a function.Action) bool { return a.Disruption != "" }) {
			return plan, err
		}
		hold, err := (&check{Request: Request{Step: s, Node: node, Now: now}, reader: r}).notFrozen(ctx)
		if hold == nil {
			return plan, err
		}
		held := function.Plan{Object: node, About: plan.About, Waiting: []string{hold.String()}, Again: hold.Again}
		if explainAs != "" {
			held.Actions = writes.Explain(node, explainAs, held.Waiting)
		}
		return held, nil
	}
}
