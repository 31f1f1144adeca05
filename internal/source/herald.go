package source

import (
	"context"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// heraldRetries bounds the attempts to announce a transition. No function depends on hearing of it.
const heraldRetries = 8

// herald tells of transitions, for people's own subscribers and dashboards.
type herald struct {
	source *Source
	queue  workqueue.TypedRateLimitingInterface[*cloudevent.Event]
}

func newHerald(s *Source) *herald { return &herald{s, newQueue[*cloudevent.Event]()} }

func (h *herald) changed(before, after client.Object) {
	switch was := before.(type) {
	case *corev1.Node:
		switch is, exists := after.(*corev1.Node); {
		case !exists || is.UID != was.UID:
			h.announce(event.NodeDeleted, was)
		case nodes.Failing(is) && !nodes.Failing(was):
			h.announce(event.NodeNotReady, is)
		}
	case *v1alpha1.NodeDrain:
		is, exists := after.(*v1alpha1.NodeDrain)
		if exists && was.Status.Phase == v1alpha1.PhaseDraining && is.Status.Phase != was.Status.Phase && is.Status.StartedAt != nil {
			metrics.DrainEnded(string(is.Status.Phase), time.Since(is.Status.StartedAt.Time))
		}
	}
}

func (h *herald) announce(t event.Type, node *corev1.Node) {
	if h.source.Delivery.Send != nil {
		h.queue.Add(newRequest(Origin(h.source.settings.Cluster), t, nodes.About(node)).Event)
	}
}

func (h *herald) run(ctx context.Context) {
	work(ctx, h.queue, 4, func(e *cloudevent.Event) {
		if h.source.swamped() {
			h.queue.AddAfter(e, reportEvery)
			return
		}
		err := h.source.Delivery.send(ctx, e)
		if metrics.EventSent(e.Type(), err != nil); err != nil && h.queue.NumRequeues(e) < heraldRetries {
			h.queue.AddRateLimited(e)
			return
		}
		h.queue.Forget(e)
	})
}
