package release

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// readSurged returns the pods on a node that this instance's drains have surged. The node's marks are no guide, because
// a step of a drain can surge a pod after the drain has been deleted. A role from before surge lacks the right, and has none.
func (f releaser) readSurged(ctx context.Context, r client.Reader, node string) ([]*corev1.Pod, error) {
	labelled, err := pods.OnNode(ctx, r, node, client.HasLabels{v1alpha1.LabelSurged})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return pods.Filter(labelled, func(pod *corev1.Pod) bool {
		cluster, _ := surge.StartedBy(pod)
		return pods.Surged(pod) && cluster == f.Cluster && pod.DeletionTimestamp == nil
	}), err
}

// endSurges returns an action for each surged pod that its drain will no longer evict.
func (f releaser) endSurges(ctx context.Context, r client.Reader, s state, surged []*corev1.Pod) (actions []function.Action, err error) {
	for _, pod := range surged {
		_, name := surge.StartedBy(pod)
		if slices.ContainsFunc(s.drains, func(d *v1alpha1.NodeDrain) bool {
			return d.Name == name && drains.StateOf(d) == drains.Draining && surge.Wanted(d.Spec, f.Settings)
		}) {
			continue
		}
		workload, err := surge.Inspect(ctx, r, pod)
		if err != nil {
			return nil, err
		}
		action := function.Patch("end the surge of", pod, surge.Undo(pod, workload), "its drain has stopped, so it goes back to its ReplicaSet")[0]
		if workload.Gone {
			action = function.NewAction("evict", pod, eviction.Unwanted, func(ctx context.Context, c client.Client) error {
				return eviction.Remove(ctx, c, pod, eviction.GracePeriod(v1alpha1.NodeDrainSpec{}, s.node, pod))
			})
			action.Disruption = "Eviction"
		}
		action.Independent = true
		actions = append(actions, action)
	}
	return actions, nil
}
