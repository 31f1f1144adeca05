package release

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// readSurged returns the pods on a node that this instance's drains have surged. The node's marks are no guide, because
// a step of a drain can surge a pod after the drain has been deleted.
func (f releaser) readSurged(ctx context.Context, r client.Reader, node string) ([]*corev1.Pod, error) {
	labelled, err := pods.OnNode(ctx, r, node, client.HasLabels{v1alpha1.LabelSurged})
	return pods.Filter(labelled, func(pod *corev1.Pod) bool {
		cluster, _ := surge.StartedBy(pod)
		return pods.Surged(pod) && cluster == f.Cluster && pod.DeletionTimestamp == nil
	}), err
}

// endSurges plans for the surged pods. One whose Deployment has gone is removed, whatever its drain waits for.
func (f releaser) endSurges(ctx context.Context, r client.Reader, s state, surged []*corev1.Pod) (plan function.Plan, err error) {
	for _, pod := range surged {
		found, err := surge.Read(ctx, r, []*corev1.Pod{pod}, nil)
		if err != nil {
			return plan, err
		}
		var action function.Action
		switch replicas := found[surge.Key(pod)]; {
		case replicas.Gone:
			action = remove(pod, s.node, "it was surged, and its Deployment is gone or scaled to zero")
		case f.isStillWanted(pod, s.drains):
			continue
		case !replicas.Superseded():
			action = function.Patch("end the surge of", pod, surge.Undo(pod, replicas.Workload), "its drain has stopped, so it goes back to its ReplicaSet")[0]
		case replicas.Serving:
			action = remove(pod, s.node, "it was surged, and its Deployment has rolled out since")
		default:
			plan.Waiting = append(plan.Waiting, "pod "+pods.Name(pod)+" was surged, and its ReplicaSet has been replaced: it serves until its Deployment has another Ready pod")
			continue
		}
		action.Independent = true
		plan.Actions = append(plan.Actions, action)
	}
	return plan, nil
}

// isStillWanted reports whether a drain, nodekeeper's or another tool's, is waiting for the pod's replacement.
func (f releaser) isStillWanted(pod *corev1.Pod, all []*v1alpha1.NodeDrain) bool {
	_, name := surge.StartedBy(pod)
	return metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelAssisted) || slices.ContainsFunc(all, func(d *v1alpha1.NodeDrain) bool {
		return d.Name == name && drains.StateOf(d) == drains.Draining && surge.ModeOf(d.Spec, f.Settings) != function.SurgeOff
	})
}

func remove(pod *corev1.Pod, node *corev1.Node, evidence string) function.Action {
	action := function.NewAction("evict", pod, evidence, func(ctx context.Context, c client.Client) error {
		return eviction.Remove(ctx, c, pod, eviction.GracePeriod(v1alpha1.NodeDrainSpec{}, node, pod))
	})
	action.Disruption = "Eviction"
	return action
}
