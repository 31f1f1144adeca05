package drains

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Way says how a machine is rebooted or updated.
type Way string

// The ways.
const (
	ByPod     Way = "by a one-shot pod"
	ByRestart Way = "by the provider's graceful restart"
	ByReset   Way = "by the provider's hard reset"
)

// WayOf returns the way that a reboot has taken, or "" if it has not begun.
func WayOf(finish *v1alpha1.Finish) Way {
	switch {
	case finish == nil:
		return ""
	case finish.ByPod:
		return ByPod
	case finish.HardReset:
		return ByReset
	}
	return ByRestart
}

// PlannedOutage returns the deadline of the reboot or update that the node is in, or zero if it is in none. A kubelet can
// write the annotation, so it counts only while a NodeDrain is in flight, and only up to the deadline of that.
func PlannedOutage(ctx context.Context, r client.Reader, node *corev1.Node) (until time.Time, err error) {
	raw, set := node.Annotations[v1alpha1.AnnotationOutageUntil]
	if !set {
		return until, nil
	}
	announced, unreadable := time.Parse(time.RFC3339, raw)
	var list v1alpha1.NodeDrainList
	err = kube.List(ctx, r, &list, client.MatchingFields{kube.NodeNameField: node.Name})
	for _, d := range list.Items {
		switch {
		case !ActionOf(d.Spec.Then).Restarts() || d.Status.NodeUID != node.UID || StateOf(&d) != Finishing:
		case d.Status.Finish != nil && unreadable != nil:
			until = d.Status.Finish.Deadline.Time
		case d.Status.Finish != nil:
			until = slices.MinFunc([]time.Time{announced, d.Status.Finish.Deadline.Time}, time.Time.Compare)
		case kube.DecodeError(&d) != nil:
			until = announced
		}
	}
	return until, err
}
