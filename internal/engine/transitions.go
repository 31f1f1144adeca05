package engine

import (
	"context"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// transitionRetries bounds the attempts to announce a transition. No function depends on hearing of it.
const transitionRetries = 8

// transitions sends an event when a node fails or is deleted, for users' own subscribers, whether or not a function has work to do.
type transitions struct {
	source *Source
	queue  workqueue.TypedRateLimitingInterface[*cloudevent.Event]
}

func newTransitions(source *Source) *transitions {
	return &transitions{source, newQueue[*cloudevent.Event]()}
}

func (tr *transitions) changed(before, after client.Object) {
	switch was := before.(type) {
	case *corev1.Node:
		switch is, exists := after.(*corev1.Node); {
		case !exists || is.UID != was.UID:
			tr.announce(event.NodeDeleted, was)
		case nodes.Failing(is) && !nodes.Failing(was):
			tr.announce(event.NodeNotReady, is)
		}
	case *v1alpha1.NodeDrain:
		is, exists := after.(*v1alpha1.NodeDrain)
		if exists && was.Status.Phase == v1alpha1.PhaseDraining && is.Status.Phase != was.Status.Phase && is.Status.StartedAt != nil {
			metrics.DrainEnded(string(is.Status.Phase), time.Since(is.Status.StartedAt.Time))
		}
	}
}

func (tr *transitions) announce(t event.Type, node *corev1.Node) {
	if tr.source.Delivery.Send != nil {
		tr.queue.Add(newRequest(Origin(tr.source.settings.Cluster), t, nodes.About(node)).Event)
	}
}

func (tr *transitions) run(ctx context.Context) {
	work(ctx, tr.queue, 4, func(e *cloudevent.Event) {
		if tr.source.busyWithFailures() {
			tr.queue.AddAfter(e, minReportDelay)
			return
		}
		err := tr.source.Delivery.send(ctx, e)
		if metrics.EventSent(e.Type(), err != nil); err != nil && tr.queue.NumRequeues(e) < transitionRetries {
			tr.queue.AddRateLimited(e)
			return
		}
		tr.queue.Forget(e)
	})
}
