package guard

import (
	"bytes"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// taintLag is how long after a cordon Kubernetes may add its taint. A drain that ended any earlier was of another cordon.
const taintLag = time.Minute

// leftovers returns a test for the pods that a cordoned node still has when it has been drained as far as it can be.
// Where the NodeDrains cannot be read, their skipped pods count as any other.
func leftovers(ctx context.Context, r client.Reader, node *corev1.Node) func(*corev1.Pod) bool {
	cordoned, now := cordonedAt(node), time.Now()
	finished, _ := drains.OfNode(ctx, r, "", node.Name)
	finished = slices.DeleteFunc(finished, func(d *v1alpha1.NodeDrain) bool {
		drained := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionDrained)
		return d.Status.NodeUID != node.UID || drained == nil || cordoned.After(drained.LastTransitionTime.Add(taintLag)) ||
			!slices.Contains([]drains.State{drains.Drained, drains.ActionDue, drains.Finishing}, drains.StateOf(d))
	})
	return func(pod *corev1.Pod) bool {
		arrivedSince := !cordoned.IsZero() && !pod.CreationTimestamp.Time.Before(cordoned)
		cameBack := arrivedSince && !pods.Bare(pod) && (pods.ToleratesCordon(pod) || pods.NamesItsNode(pod))
		// A stateful pod that its kubelet cannot stop would run twice once its Node had gone.
		pastGracePeriod := pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(now) && !pods.Stateful(pod)
		skipped := slices.ContainsFunc(finished, func(d *v1alpha1.NodeDrain) bool { return pods.Selects(d.Spec.SkipPods, pod) })
		return cameBack || pastGracePeriod || skipped
	}
}

// cordonedAt returns the earliest time by which the node is known to have been cordoned, or zero. Kubernetes adds its
// taint a moment after the cordon, and managedFields have the last write of whoever set it.
func cordonedAt(node *corev1.Node) time.Time {
	var times []time.Time
	for _, t := range node.Spec.Taints {
		if t.Key == corev1.TaintNodeUnschedulable && t.TimeAdded != nil {
			times = append(times, t.TimeAdded.Time)
		}
	}
	for _, m := range node.ManagedFields {
		if m.Time != nil && m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), []byte(`"f:unschedulable"`)) {
			times = append(times, m.Time.Time)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
