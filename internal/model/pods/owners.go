package pods

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Surged reports whether a drain has taken the pod out of its ReplicaSet, so that a replacement starts first.
func Surged(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelSurged] != "" && pod.Annotations[v1alpha1.AnnotationSurgedFrom] != ""
}

// controller returns the pod's controller, or nil. A surged pod still counts as its ReplicaSet's, although its Deployment owns it.
func controller(pod *corev1.Pod) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(pod)
	if Surged(pod) && (owner == nil || owner.Kind == "Deployment") {
		return &metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: pod.Annotations[v1alpha1.AnnotationSurgedFrom]}
	}
	return owner
}

// Bare reports whether nothing would re-create the pod.
func Bare(pod *corev1.Pod) bool { return controller(pod) == nil }

// OwnedBy reports whether the pod's controller is of that kind, from any API group: look-alikes behave alike.
func OwnedBy(pod *corev1.Pod, kind string) bool {
	owner := controller(pod)
	return owner != nil && owner.Kind == kind
}

// ControllerName returns the name of the pod's controller, if that is of the given API version and kind, or else "".
func ControllerName(pod *corev1.Pod, apiVersion, kind string) string {
	if owner := controller(pod); owner != nil && owner.APIVersion == apiVersion && owner.Kind == kind {
		return owner.Name
	}
	return ""
}

// TemplateHash returns the hash by which a Deployment's ReplicaSet selects the pod, or did before a surge.
func TemplateHash(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[v1alpha1.LabelSurged])
}

// Owner names the workload that a person would edit, such as "Deployment shop/web", or is "" for a bare pod.
func Owner(pod *corev1.Pod) string {
	owner := controller(pod)
	if owner == nil {
		return ""
	}
	deployment, hashed := strings.CutSuffix(owner.Name, "-"+TemplateHash(pod))
	if owner.Kind == "ReplicaSet" && hashed {
		return "Deployment " + pod.Namespace + "/" + deployment
	}
	return owner.Kind + " " + pod.Namespace + "/" + owner.Name
}

// Operator names the custom resource or the operator that runs the pod, or is "" for a workload that people edit themselves.
func Operator(pod *corev1.Pod) string {
	edited := []string{"ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job", "CloneSet"}
	if owner := controller(pod); owner != nil && !slices.Contains(edited, owner.Kind) {
		return Owner(pod)
	}
	if by := pod.Labels["app.kubernetes.io/managed-by"]; strings.Contains(by, "operator") {
		return by
	}
	return ""
}
