package history

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Call is a wait that only a person can end. Its entry in the history becomes a notification, and its pods get an Event.
// The caller also notes the wait in a status, since an alert must last only as long as the wait does.
type Call struct {
	// About is a Node, or else the object that waits. It is nil for the whole cluster.
	About client.Object
	What  string
	// Occasion tells this wait from others. A person is called once for each.
	Occasion string
	// Pods has those that wait, or are waited for.
	Pods []*corev1.Pod
	// Message says what would end the wait. If there are pods, it continues a sentence that begins with their names.
	Message string
}

// Action makes a call that has no pods, unless it has been made. A step takes it just before the write that first notes the wait.
func (c Call) Action(now time.Time) function.Action {
	return c.Actions(now)[0]
}

// Actions is Action for a call that may have pods. They get their Events only from the step that makes the entry.
func (c Call) Actions(now time.Time) []function.Action {
	isNew := false
	actions := []function.Action{enter(c.entry(now), c.node().Name+" needs a person", &isNew)}
	for _, pod := range c.Pods {
		// The Event names no other pod, because that may be another tenant's.
		tell := writes.Tell(pod, string(v1alpha1.OutcomeNeedsPerson), "need a person for", "it "+c.Message)
		tell.Do = func(context.Context, client.Client) error {
			if !isNew {
				return function.DeclinedError("")
			}
			return nil
		}
		actions = append(actions, tell)
	}
	return actions
}

// Daily returns an occasion for a wait that may come and go. A person then hears of it at most once a day.
func Daily(wait string, now time.Time) string { return wait + now.UTC().Format(time.DateOnly) }

func (c Call) entry(now time.Time) *v1alpha1.NodeDisruption {
	entry := Entry(c.node(), c.What, c.Occasion, now)
	entry.Spec.RequestedBy = "nodekeeper"
	entry.Spec.Outcome = v1alpha1.OutcomeNeedsPerson
	entry.Spec.Message = text.Cut(c.sentence(), 600)
	return entry
}

// sentence cuts the pods' names short, so that a notification has room for the command.
func (c Call) sentence() string {
	if len(c.Pods) == 0 {
		return c.Message
	}
	return text.Cut(text.List(pods.Names(c.Pods)), 180) + " " + c.Message
}

// node returns what the history files the call under.
func (c Call) node() *corev1.Node {
	switch about := c.About.(type) {
	case *corev1.Node:
		return about
	case nil:
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "the cluster"}}
	default:
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: kube.KindOf(about).Kind + "/" + about.GetName()}}
	}
}
