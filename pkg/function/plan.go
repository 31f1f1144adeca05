package function

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// Plan is a function's decision. The same state must give the same plan, so its text has no running clock.
type Plan struct {
	// Object gets the Kubernetes Event of the actions that do not set EventOn. Without either, there is no Event.
	Object client.Object
	// About is the payload of the event that calls for this plan, and of the reply. By default it names the plan's subject.
	About event.Data
	// Actions are applied in order.
	Actions []Action
	// Urgency says how soon the source must send the event.
	Urgency Urgency
	// Waiting says what the function waits for, and what would free it.
	Waiting []string
	// Idle says why there is nothing to do or to wait for.
	Idle string
	// Again is when to decide again if nothing changes.
	Again time.Time
	// Confirm, if set, asks the provider just before the step, and returns the plan to apply instead.
	Confirm func(ctx context.Context, r client.Reader) (Plan, error)
	// Tick marks a periodic check, which may well write nothing. Its event is sent once for each Tick.
	Tick time.Time
	// Optional marks a check that is not due, but that an event which comes anyway carries out.
	Optional bool
}

// Urgency says how soon a plan must be applied.
type Urgency int

const (
	// Now is at once.
	Now Urgency = iota
	// Soon is within a second. It suits a plan that only keeps a status up to date, and that changes often.
	Soon
)

// Due reports whether the plan calls for an event.
func (p Plan) Due() bool { return len(p.Actions) > 0 && !p.Optional }

// LookAgain brings Again forward to t.
func (p *Plan) LookAgain(t time.Time) {
	if !t.IsZero() && (p.Again.IsZero() || t.Before(p.Again)) {
		p.Again = t
	}
}

// Idle returns a plan with nothing to do.
func Idle(format string, args ...any) Plan { return Plan{Idle: fmt.Sprintf(format, args...)} }

// Wait returns a plan that waits for a change, or for the time again if that is not zero.
func Wait(again time.Time, format string, args ...any) Plan {
	return Plan{Again: again, Waiting: []string{fmt.Sprintf(format, args...)}}
}

// Action is one write.
type Action struct {
	event.Action
	// Do makes the write. If that meets a conflict, or its object has gone, the step reads and decides again.
	Do func(ctx context.Context, c client.Client) error
	// Basis is any further state that the action depends on. When it changes, the source sends the event at once, without backing off.
	Basis string
	// Independent actions that follow one another run in parallel, and one's failure stops nothing.
	Independent bool
	// Quiet leaves the action out of Kubernetes Events, unless it has a Warning.
	Quiet bool
	// EventOn gets the action's Kubernetes Event, in place of the plan's Object.
	EventOn client.Object
	// Warning, if set, is the reason of a Kubernetes Event of type Warning.
	Warning string
	// Disruption says in a word, such as "Failover", how the action disrupts its pod or node. A pod then gets a Kubernetes
	// Event of its own, and [Action.Node] gets an entry in the history, unless that of the plan's NodeDrain tells of it.
	Disruption string
	// Entered says that the function enters the disruption in the history itself.
	Entered bool
	// ClaimedBy is the person who is said to have asked for the disruption, if it is not nodekeeper's own decision.
	ClaimedBy string
	// InDryRun marks an action that only keeps nodekeeper's own records, and so is taken in a dry run too.
	InDryRun bool

	object client.Object
}

// Target returns the object that the action was made for, or nil.
func (a Action) Target() client.Object { return a.object }

// Node names the node that the action's target is, is on, or drains. For any other target it is the one that the plan is about.
func (a Action) Node(about event.Data) event.Data {
	var own event.Data
	switch target := a.object.(type) {
	case *corev1.Node:
		own = event.Data{Node: target.Name, NodeUID: target.UID}
	case *corev1.Pod:
		own = event.Data{Node: target.Spec.NodeName}
	case *v1alpha1.NodeDrain:
		return event.Data{Node: target.Spec.NodeName, NodeUID: target.Spec.NodeUID}
	}
	switch {
	case own.Node == "", own.Node == about.Node:
		return about
	// A plan about a NodeDrain need not name its node.
	case about.Node == "":
		own.Drain = about.Drain
	}
	return own
}

// DeclinedError is what an action returns when it changed nothing and that is no fault,
// as when a PDB refuses an eviction.
type DeclinedError string

func (e DeclinedError) Error() string { return string(e) }

// RefusedError is an error that sending the event again cannot fix.
type RefusedError struct {
	// Status is the HTTP status to answer with: 400, 401, 403, 413 or 415.
	Status int
	Cause  string
}

func (e *RefusedError) Error() string { return e.Cause }

// Refuse returns a [RefusedError].
func Refuse(status int, format string, args ...any) error {
	return &RefusedError{Status: status, Cause: fmt.Sprintf(format, args...)}
}
