// Package surge starts a Deployment's replacement pod before the old one is evicted. It takes the label pod-template-hash off
// the pod, so that its ReplicaSet makes another while Services still send to it. No Deployment is edited.
package surge

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// Role is the ClusterRole, in the component deploy/surge, that allows pods to be patched.
	Role = "nodekeeper-surge"
	// AnnotationOptOut is "false" on a pod of which two copies must not run at once.
	AnnotationOptOut = "nodekeeper.io/surge"
	// NotInstalled is why a surge is declined without the component.
	NotInstalled = "nodekeeper lacks the rights: add the component deploy/surge"

	hashLabel = appsv1.DefaultDeploymentUniqueLabelKey
)

// Wanted reports whether a drain surges.
func Wanted(spec v1alpha1.NodeDrainSpec, settings function.Settings) bool {
	return *cmp.Or(spec.Surge, &settings.Surge)
}

// Key names the ReplicaSet of a Deployment's pod, as "namespace/name". It is "" for any other pod.
func Key(pod *corev1.Pod) string {
	if name := replicaSetOf(pod); name != "" && pods.TemplateHash(pod) != "" {
		return pod.Namespace + "/" + name
	}
	return ""
}

func replicaSetOf(pod *corev1.Pod) string { return pods.ControllerName(pod, "apps/v1", "ReplicaSet") }

// Start returns a copy of the pod that its ReplicaSet no longer selects, with all that it takes to undo that.
func Start(pod *corev1.Pod, d *v1alpha1.NodeDrain) *corev1.Pod {
	after := pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationSurgedFrom, replicaSetOf(pod))
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationSurgedBy, strings.TrimPrefix(d.Spec.Cluster+"/"+d.Name, "/"))
	metav1.SetMetaDataLabel(&after.ObjectMeta, v1alpha1.LabelSurged, pods.TemplateHash(pod))
	delete(after.Labels, hashLabel)
	return after
}

// Undo returns a copy of a surged pod that is its ReplicaSet's again. It sets the owner itself, because
// another drain would take the pod for a bare one until the ReplicaSet had adopted it.
func Undo(pod *corev1.Pod, w Workload) *corev1.Pod {
	after := pod.DeepCopy()
	if w.uid != "" && metav1.GetControllerOfNoCopy(pod) == nil {
		after.OwnerReferences = append(after.OwnerReferences,
			metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: replicaSetOf(pod), UID: w.uid, Controller: new(true)})
	}
	after.Labels[hashLabel] = pods.TemplateHash(pod)
	delete(after.Labels, v1alpha1.LabelSurged)
	delete(after.Annotations, v1alpha1.AnnotationSurgedFrom)
	delete(after.Annotations, v1alpha1.AnnotationSurgedBy)
	return after
}

// StartedBy returns the spec.cluster and the name of the NodeDrain that surged the pod.
func StartedBy(pod *corev1.Pod) (cluster, drain string) {
	by := pod.Annotations[v1alpha1.AnnotationSurgedBy]
	if cluster, drain, remote := strings.Cut(by, "/"); remote {
		return cluster, drain
	}
	return "", by
}
