package pods

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// TakeSnapshot records which pods exist now, as the round after before, which may be nil. It uses only the API server's own
// timestamps, so no two clocks are ever compared.
func TakeSnapshot(before *v1alpha1.Roll, pods []*corev1.Pod) *v1alpha1.Roll {
	snapshot := &v1alpha1.Roll{Round: 1}
	if before != nil {
		snapshot.Round = before.Round + 1
	}
	for _, p := range pods {
		if snapshot.Newest == nil || snapshot.Newest.Before(&p.CreationTimestamp) {
			snapshot.Newest, snapshot.UIDs = p.CreationTimestamp.DeepCopy(), nil
		}
		if snapshot.Newest.Equal(&p.CreationTimestamp) {
			snapshot.UIDs = append(snapshot.UIDs, shortUID(p))
		}
	}
	return snapshot
}

// InSnapshot reports whether the pod existed when the snapshot was taken.
func InSnapshot(snapshot *v1alpha1.Roll, pod *corev1.Pod) bool {
	return pod.CreationTimestamp.Before(snapshot.Newest) || slices.Contains(snapshot.UIDs, shortUID(pod))
}

func shortUID(pod *corev1.Pod) string { return string(pod.UID[:min(8, len(pod.UID))]) }
