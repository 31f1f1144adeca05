package app

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// observeTransition announces that a node has failed or been deleted, for users' own subscribers. It also times drains.
func observeTransition(change engine.Change, announce func(event.Type, event.Data)) {
	switch was := change.Before.(type) {
	case *corev1.Node:
		is, exists := change.After.(*corev1.Node)
		switch {
		case !exists || is.UID != was.UID:
			announce(event.NodeDeleted, nodes.About(was))
		case nodes.Failing(is) && !nodes.Failing(was):
			announce(event.NodeNotReady, nodes.About(is))
		}
	case *v1alpha1.NodeDrain:
		is, exists := change.After.(*v1alpha1.NodeDrain)
		if exists && drains.Reached(was) == drains.Draining && drains.Reached(is) != drains.Draining && is.Status.StartedAt != nil {
			metrics.DrainEnded(string(is.Status.Phase), time.Since(is.Status.StartedAt.Time))
		}
	}
}
