package drain

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// unreachable returns the blocker for a remote cluster that cannot be read. It leaves out the connection's ports, because
// they differ each time, and each change of the status causes a new event.
func unreachable(cluster string, err error) v1alpha1.Blocker {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return v1alpha1.Blocker{
		Reason: "ClusterUnreachable", Message: "cluster " + cluster + " cannot be read: " + text.Cause(err),
		Fix: "bring it back, or fix NODEKEEPER_CLUSTER_KUBECONFIG",
	}
}

// reportRefusal wraps the writes that the drain cannot go on without, so that a refusal shows in its status.
// Only the first refusal is stored: each may be worded differently, and each write would cause a new event.
func (d *decision) reportRefusal(write v1alpha1.WaitingFor, actions ...function.Action) []function.Action {
	for i, a := range actions {
		actions[i].Do = func(ctx context.Context, c client.Client) error {
			err := a.Do(ctx, c)
			if isRefusal(err) && d.drain.Status.WaitingFor != write {
				status := d.writer.Drain.Status.DeepCopy()
				status.WaitingFor = write
				status.Blockers = []v1alpha1.Blocker{{
					Reason: "WriteRefused", Object: a.Object, Message: "cannot " + a.Verb + " " + a.Object + ": " + text.Cause(err),
					Fix: "fix what refuses it; it is tried again at least once a minute",
				}}
				_ = d.writer.Write(ctx, c, status) // the step fails with the refusal either way
			}
			return err
		}
	}
	return actions
}

// isRefusal covers RBAC, quotas, admission policies, and webhooks that deny or are down.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err)
}

// forgetGonePods keeps the status of a drain that has timed out from naming pods that have left since.
func forgetGonePods(ctx context.Context, r client.Reader, d *v1alpha1.NodeDrain, now time.Time) ([]function.Action, error) {
	onNode, err := pods.OnNode(ctx, r, d.Spec.NodeName)
	if err != nil {
		return nil, err
	}
	left, status := pods.Filter(onNode, pods.Movable), d.Status.DeepCopy()
	status.Blockers = slices.DeleteFunc(status.Blockers, func(b v1alpha1.Blocker) bool {
		return eviction.AboutPods(b) && !slices.ContainsFunc(left, func(pod *corev1.Pod) bool { return eviction.Concerns(b, pod) })
	})
	if len(status.Blockers) == 0 && len(d.Status.Blockers) > 0 {
		status.Blockers = []v1alpha1.Blocker{{
			Reason: "TimedOut", Message: "the pods that were in its way have gone since",
			Fix: "raise its spec.timeout to go on, or run `nodekeeper release " + d.Spec.NodeName + "`",
		}}
	}
	if status.PodsLeft != nil {
		status.PodsLeft = new(min(*status.PodsLeft, int32(len(left))))
	}
	return drains.NewWriter(d, now).Set(status, "some of its pods have gone"), nil
}
