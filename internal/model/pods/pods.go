// Package pods answers questions about pods that more than one function asks.
package pods

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// OnNode returns a node's pods, by namespace and name.
func OnNode(ctx context.Context, r client.Reader, node string, opts ...client.ListOption) ([]*corev1.Pod, error) {
	return List(ctx, r, append(opts, client.MatchingFields{kube.NodeNameField: node})...)
}

// List returns pods, by namespace and name.
func List(ctx context.Context, r client.Reader, opts ...client.ListOption) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := kube.List(ctx, r, &list, opts...); err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods, nil
}

// Filter returns the pods for which keep is true.
func Filter(pods []*corev1.Pod, keep func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool { return !keep(p) })
}

// Name returns "namespace/name".
func Name(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// Names returns the Name of each pod.
func Names(pods []*corev1.Pod) []string {
	var names []string
	for _, p := range pods {
		names = append(names, Name(p))
	}
	return names
}

// Namespaces returns the pods' namespaces, sorted.
func Namespaces(pods []*corev1.Pod) []string {
	var namespaces []string
	for _, p := range pods {
		namespaces = append(namespaces, p.Namespace)
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}

// AnnotationDaemonSetPod is how the cluster autoscaler is told of a pod that runs on every node without a DaemonSet.
const AnnotationDaemonSetPod = "cluster-autoscaler.kubernetes.io/daemonset-pod"

// WhyStays says why a pod never has to leave its node, or is "" for one that does.
func WhyStays(pod *corev1.Pod) string {
	switch {
	case Finished(pod):
		return "it has finished"
	case metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey), OwnedBy(pod, "Node"):
		return "it is a mirror pod"
	case OwnedBy(pod, "DaemonSet"):
		return "it belongs to a DaemonSet"
	case fact.Of(pod.Annotations, AnnotationDaemonSetPod) == fact.Yes && !OwnedBy(pod, "StatefulSet") && !slices.ContainsFunc(pod.Spec.Volumes, Persistent):
		return "it is annotated " + AnnotationDaemonSetPod + "=true"
	}
	return ""
}

// LabelClusterAPI tells Cluster API's drain to skip a pod, or to wait until it has completed.
const LabelClusterAPI = "cluster.x-k8s.io/drain"

// AsksToBeSkipped reports whether the pod has that label with the value skip.
func AsksToBeSkipped(pod *corev1.Pod) bool { return fact.Word(pod.Labels[LabelClusterAPI]) == "skip" }

// Movable reports whether a drain would have to move the pod.
func Movable(pod *corev1.Pod) bool { return WhyStays(pod) == "" }

// Finished reports whether all of a pod's containers have ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ForceDeleted reports whether only a finalizer still keeps the pod.
func ForceDeleted(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
}

// interchangeable lists the controllers whose pods are known to have no identity of their own. Any other may give
// its pods one, as StatefulSet, StrimziPodSet and KubeVirt's VirtualMachineInstance do.
var interchangeable = []string{"ReplicaSet", "ReplicationController", "Job", "DaemonSet", "CloneSet"}

// Stateful reports whether a second copy of the pod could do harm: it may have a fixed identity, or has a lasting volume.
func Stateful(pod *corev1.Pod) bool {
	owner := controller(pod)
	return (owner != nil && !slices.Contains(interchangeable, owner.Kind)) || slices.ContainsFunc(pod.Spec.Volumes, Persistent)
}

// AdviceForStateful takes the place of "add a replica", which could give a database two primaries, or a volume two writers.
const AdviceForStateful = "switch over to a standby first, or accept the downtime"

// Persistent reports whether a volume may outlive its node. Kinds that it does not know are taken to. An inline
// CSI volume can be a file share, so only one that is read-only, as those for secrets are, does not count.
func Persistent(v corev1.Volume) bool {
	if v.CSI != nil {
		return v.CSI.ReadOnly == nil || !*v.CSI.ReadOnly
	}
	return v.ConfigMap == nil && v.Secret == nil && v.Projected == nil && v.DownwardAPI == nil &&
		v.EmptyDir == nil && v.HostPath == nil && v.Image == nil && v.GitRepo == nil
}

// AtRisk returns the pods that deleting their Node without proof of power-off could leave running twice.
func AtRisk(pods []*corev1.Pod) []*corev1.Pod {
	return Filter(pods, func(p *corev1.Pod) bool { return Movable(p) && Stateful(p) })
}

// Claims returns the names of the pod's PersistentVolumeClaims.
func Claims(pod *corev1.Pod) []string {
	var claims []string
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			claims = append(claims, v.PersistentVolumeClaim.ClaimName)
		case v.Ephemeral != nil:
			claims = append(claims, pod.Name+"-"+v.Name)
		}
	}
	return claims
}

// Has reports whether the pod's condition of that type is True.
func Has(pod *corev1.Pod, t corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == t && c.Status == corev1.ConditionTrue
	})
}

// Serving reports whether the pod is Ready and not shutting down.
func Serving(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && Has(pod, corev1.PodReady) }

// Tolerates reports whether the pod tolerates all of the taints.
func Tolerates(pod *corev1.Pod, taints ...corev1.Taint) bool {
	for _, taint := range taints {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) }
		if !slices.ContainsFunc(pod.Spec.Tolerations, tolerates) {
			return false
		}
	}
	return true
}

// EvictedBy reports whether one of the NoExecute taints would evict the pod, at once or when its toleration runs out.
func EvictedBy(pod *corev1.Pod, taints []v1alpha1.Taint) bool {
	return slices.ContainsFunc(taints, func(t v1alpha1.Taint) bool {
		taint := &corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), taint, true) })
		return i < 0 || pod.Spec.Tolerations[i].TolerationSeconds != nil
	})
}

// ToleratesCordon reports whether the scheduler may put the pod on a cordoned node.
func ToleratesCordon(pod *corev1.Pod) bool {
	return Tolerates(pod, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
}

// NamesItsNode reports whether the pod's controller set its node, going by managedFields. The scheduler leaves no such trace.
func NamesItsNode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return m.Manager == "kube-controller-manager" && m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
}

// Selects reports whether a selector matches the pod. A nil or invalid one matches nothing.
func Selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(pod.Labels))
}

// ValidateSelectors finds what the schema cannot in a request's selectors, any of which may be nil. Path names their parent field.
func ValidateSelectors(path string, skip, only, waitFor *metav1.LabelSelector) error {
	for _, field := range []struct {
		name     string
		selector *metav1.LabelSelector
		ifEmpty  string
	}{{"skipPods", skip, "skip every pod"}, {"onlyPods", only, ""}, {"waitForPods", waitFor, "wait for every pod"}} {
		if _, err := metav1.LabelSelectorAsSelector(field.selector); err != nil {
			return fmt.Errorf("%s.%s: %w", path, field.name, err)
		}
		if field.ifEmpty != "" && field.selector != nil && field.selector.Size() == 0 {
			return fmt.Errorf("%s.%s is empty, which would %s: leave it out", path, field.name, field.ifEmpty)
		}
	}
	return nil
}
