// Package pods answers questions about pods that more than one function asks.
package pods

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
)

// OnNode returns a node's pods, by namespace and name.
func OnNode(ctx context.Context, r client.Reader, node string) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := kube.List(ctx, r, &list, client.MatchingFields{kube.NodeNameField: node}); err != nil {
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

// Namespaces returns the namespaces of pods that are in the order of OnNode.
func Namespaces(pods []*corev1.Pod) []string {
	var namespaces []string
	for _, p := range pods {
		namespaces = append(namespaces, p.Namespace)
	}
	return slices.Compact(namespaces)
}

// WhyStays says why a pod never has to leave its node, or is "" for one that does.
func WhyStays(pod *corev1.Pod) string {
	switch {
	case Finished(pod):
		return "it has finished"
	case metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey):
		return "it is a mirror pod"
	case OwnedBy(pod, "DaemonSet"):
		return "it belongs to a DaemonSet"
	}
	return ""
}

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

// Bare reports whether nothing would re-create the pod.
func Bare(pod *corev1.Pod) bool { return metav1.GetControllerOfNoCopy(pod) == nil }

// OwnedBy reports whether the pod's controller is of that kind, from any API group: look-alikes behave alike.
func OwnedBy(pod *corev1.Pod, kind string) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == kind
}

// Owner names the workload that a person would edit, such as "Deployment shop/web", or is "" for a bare pod.
func Owner(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	deployment, hashed := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if owner.Kind == "ReplicaSet" && hashed {
		return "Deployment " + pod.Namespace + "/" + deployment
	}
	return owner.Kind + " " + pod.Namespace + "/" + owner.Name
}

// interchangeable lists the controllers whose pods are known to have no identity of their own. Any other may give
// its pods one, as StatefulSet, StrimziPodSet and KubeVirt's VirtualMachineInstance do.
var interchangeable = []string{"ReplicaSet", "ReplicationController", "Job", "DaemonSet", "CloneSet"}

// Stateful reports whether a second copy of the pod could do harm: it may have a fixed identity, or has a lasting volume.
func Stateful(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return (owner != nil && !slices.Contains(interchangeable, owner.Kind)) || slices.ContainsFunc(pod.Spec.Volumes, Persistent)
}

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

// Selects reports whether a selector matches the pod. A nil or invalid one matches nothing.
func Selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(pod.Labels))
}
