// Package function defines what a nodekeeper function is, takes its steps, and serves it over HTTP.
//
// A function reads the object that an event names, and decides on a [Plan]. The source computes the same
// plan from its cache to know when an event is due; a [Runner] computes it from live reads and applies it.
package function

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// Subject is the kind of thing that a function's events name.
type Subject string

const (
	// Node functions are given Data.Node.
	Node Subject = "Node"
	// Drain functions are given Data.Drain.
	Drain Subject = "NodeDrain"
	// Group functions are given Data.Group.
	Group Subject = "NodeGroup"
	// Cluster functions are given no name. Each step is for the whole cluster.
	Cluster Subject = "Cluster"
	// Outside functions act on what the event says. The source never calls them.
	Outside Subject = "Outside"
)

// Function is one idempotent step, and what it takes to deploy it.
type Function struct {
	Name    string
	Summary string
	// Takes lists the event types that the function answers. The source sends the first. Nil means all.
	Takes []event.Type
	About Subject
	// UsesProvider says that the function's process needs the provider and its credentials.
	UsesProvider bool
	// Remote says that the function also serves an instance that looks after another cluster.
	Remote bool
	// ClusterRules and NamespaceRules are all the access that the function needs: across the
	// cluster, and in nodekeeper's own namespace. The source watches what they let it read.
	ClusterRules, NamespaceRules []rbacv1.PolicyRule
	Plan                         Planner
}

// Planner reads through r and decides. It changes nothing, least of all the objects that it has read.
type Planner func(ctx context.Context, r client.Reader, req Request, now time.Time) (Plan, error)

// Steps makes a Planner of a read and a pure decision.
func Steps[S any](
	read func(context.Context, client.Reader, event.Data) (S, error),
	decide func(S, time.Time) Plan,
) Planner {
	return func(ctx context.Context, r client.Reader, req Request, now time.Time) (Plan, error) {
		state, err := read(ctx, r, req.Data)
		if err != nil {
			return Plan{}, err
		}
		return decide(state, now), nil
	}
}

// Decide returns the function's plan. Everything that needs a plan calls this, and never Plan itself. A panic is returned
// as an error, and a plan that does not name its subject gets that of the request.
func (f Function) Decide(ctx context.Context, r client.Reader, req Request, now time.Time) (plan Plan, err error) {
	defer failOnPanic(&err)
	plan, err = f.Plan(ctx, r, req, now)
	asked := f.subjectIn(req.Data)
	if plan.About.Node == "" {
		plan.About.Node, plan.About.NodeUID = asked.Node, asked.NodeUID
	}
	plan.About.Drain = cmp.Or(plan.About.Drain, asked.Drain)
	plan.About.Group = cmp.Or(plan.About.Group, asked.Group)
	return plan, err
}

// failOnPanic, when deferred, keeps one function's bug from ending the process.
func failOnPanic(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panicked: %v", p)
	}
}

// RequestFor returns the request about the subject of that name.
func (f Function) RequestFor(name string) Request {
	if f.About == Outside {
		return Request{Data: event.Data{Node: name}}
	}
	return Request{Data: f.subjectIn(event.Data{Node: name, Drain: name, Group: name})}
}

// Request is an event, as a function receives it.
type Request struct {
	event.Data
	// Event is the CloudEvent itself. It is nil while the source is only planning.
	Event *cloudevent.Event
	// Token is the caller's bearer token, if there was one.
	Token string
}

func (f Function) takesType(t event.Type) bool {
	return f.Takes == nil || slices.Contains(f.Takes, t)
}

// takes tells apart the two meanings of drain-requested: move this drain, or make one.
func (f Function) takes(req Request) bool {
	t := event.Type(req.Event.Type())
	if t == event.DrainRequested && f.Takes != nil && (f.About == Outside) != (req.Drain == "") {
		return false
	}
	return f.takesType(t)
}

// subjectIn leaves out the names that the function is not given, so that they cannot make one subject look like many.
func (f Function) subjectIn(data event.Data) event.Data {
	switch f.About {
	case Node:
		return event.Data{Node: data.Node, NodeUID: data.NodeUID}
	case Drain:
		return event.Data{Drain: data.Drain}
	case Group:
		return event.Data{Group: data.Group}
	case Cluster:
		return event.Data{}
	}
	return data
}
