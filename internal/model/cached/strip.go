// Package cached says what the source's cache keeps: which kinds, and how much of each object.
package cached

import (
	"slices"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Strip drops, on an object's way into the cache, the bulk that no decision reads. A function that
// comes to read more of a Pod or a Node must have it kept here. Steps read live, and see it all.
func Strip(item client.Object) {
	if lease, ok := item.(*coordinationv1.Lease); ok {
		stripLease(lease)
		return
	}
	if policy, ok := item.(*v1alpha1.FailoverPolicy); ok {
		defer metav1.SetMetaDataAnnotation(&policy.ObjectMeta, annotationSize, strconv.Itoa(MetadataSize(policy.ObjectMeta)))
	}
	item.SetManagedFields(nil)
	delete(item.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	switch obj := item.(type) {
	case *corev1.Pod:
		stripPod(obj)
	case *corev1.Node:
		stripNode(obj)
	case *v1alpha1.FailoverPolicy:
		keepOnlyIdentity(&obj.ObjectMeta)
	case *corev1.Namespace:
		obj.Annotations = nil
	case *corev1.PersistentVolumeClaim:
		keepOnlyIdentity(&obj.ObjectMeta)
	case *corev1.PersistentVolume:
		keepOnlyIdentity(&obj.ObjectMeta)
		source := corev1.PersistentVolumeSource{Local: obj.Spec.Local, HostPath: obj.Spec.HostPath}
		obj.Spec = corev1.PersistentVolumeSpec{ClaimRef: obj.Spec.ClaimRef, NodeAffinity: obj.Spec.NodeAffinity, PersistentVolumeSource: source}
	case *policyv1.PodDisruptionBudget:
		// Advice about a PDB names its first owner.
		owners := obj.OwnerReferences
		keepOnlyIdentity(&obj.ObjectMeta)
		if len(owners) > 0 {
			obj.OwnerReferences = []metav1.OwnerReference{{Kind: text.Cut(owners[0].Kind, 400), Name: text.Cut(owners[0].Name, 400)}}
		}
	}
}

// annotationSize exists only in the cache.
const annotationSize = "nodekeeper.io/stripped-from"

// MetadataSize returns the size that a FailoverPolicy's metadata has on the API server, even once it is stripped.
func MetadataSize(meta metav1.ObjectMeta) int {
	was, _ := strconv.Atoi(meta.Annotations[annotationSize])
	return max(was, meta.Size())
}

// keepOnlyIdentity is for the kinds that any tenant can create, and whose labels and annotations nothing reads.
func keepOnlyIdentity(meta *metav1.ObjectMeta) {
	meta.Labels, meta.Finalizers, meta.OwnerReferences = nil, nil, nil
	meta.Annotations = keepAnnotations(meta.Annotations, kube.AnnotationUndecodable)
}

// keepAnnotations copies the keys into a new map, so that the old one's memory is freed. No value that is read is long.
func keepAnnotations(all map[string]string, keys ...string) (kept map[string]string) {
	for _, key := range keys {
		if value, ok := all[key]; ok {
			kept = labels.Merge(kept, labels.Set{key: text.Cut(value, 400)})
		}
	}
	return kept
}

func stripPod(pod *corev1.Pod) {
	pod.Annotations = keepAnnotations(pod.Annotations, eviction.PodAnnotations...)
	pod.Spec = corev1.PodSpec{
		NodeName: pod.Spec.NodeName, Priority: pod.Spec.Priority, Tolerations: pod.Spec.Tolerations, RestartPolicy: pod.Spec.RestartPolicy,
		TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
		Volumes:                       keep(pod.Spec.Volumes, pods.Persistent),
	}
	// A NodeDrain quotes the status of its one-shot pod.
	if metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelOneShot) {
		return
	}
	pod.Status = corev1.PodStatus{
		Phase: pod.Status.Phase, StartTime: pod.Status.StartTime,
		Conditions: keep(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady || c.Type == corev1.PodScheduled
		}),
		InitContainerStatuses: keepWaiting(pod.Status.InitContainerStatuses), ContainerStatuses: keepWaiting(pod.Status.ContainerStatuses),
	}
}

// keepWaiting keeps what says why a surge's replacement does not start.
func keepWaiting(all []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
	for _, c := range all {
		if c.State.Waiting != nil {
			kept = append(kept, corev1.ContainerStatus{Name: c.Name, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: c.State.Waiting.Reason}}})
		}
	}
	return kept
}

// stripLease keeps the time of the last write, which is the only one that is not by the node's own clock.
func stripLease(lease *coordinationv1.Lease) {
	keepOnlyIdentity(&lease.ObjectMeta)
	lease.ManagedFields = []metav1.ManagedFieldsEntry{{Time: &metav1.Time{Time: nodes.LastWrite(lease)}}}
	lease.Spec = coordinationv1.LeaseSpec{RenewTime: lease.Spec.RenewTime, LeaseDurationSeconds: lease.Spec.LeaseDurationSeconds}
}

func stripNode(node *corev1.Node) {
	info := node.Status.NodeInfo
	node.Status = corev1.NodeStatus{
		Conditions: node.Status.Conditions, VolumesAttached: node.Status.VolumesAttached,
		NodeInfo: corev1.NodeSystemInfo{BootID: info.BootID, KubeletVersion: info.KubeletVersion},
	}
	for i := range node.Status.Conditions {
		c := &node.Status.Conditions[i]
		c.Message = strings.Clone(health.Message(*c))
		if c.Type == corev1.NodeReady {
			c.Reason, c.Message = "", ""
		}
		// A proof is tied to the last heartbeat of a failed node, and a drain waits for a new one after a reboot. Any other is noise.
		failed := c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		if !failed && !metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationMarks) {
			c.LastHeartbeatTime = metav1.Time{}
		}
	}
}

// keep filters into a new slice, so that the old one's memory is freed.
func keep[T any](items []T, wanted func(T) bool) []T {
	return append([]T(nil), slices.DeleteFunc(items, func(item T) bool { return !wanted(item) })...)
}
