// Package surge starts a Deployment's replacement pod before the old one is evicted. It takes the label pod-template-hash off
// the pod, so that its ReplicaSet makes another while Services still send to it. No Deployment is edited.
package surge

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// AnnotationOptOut is "false" on a pod of which two copies must not run at once.
	AnnotationOptOut = "nodekeeper.io/surge"
	// Recheck is how often a surge reads its Deployment, which the source does not watch.
	Recheck = 10 * time.Second

	hashLabel = appsv1.DefaultDeploymentUniqueLabelKey
)

// Rules returns the access that a surge takes. The policy in deploy/rbac/pods.yaml limits what the patch may change.
func Rules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{kube.Allow("patch", "pods"), kube.Allow("get", "replicasets"), kube.Allow("get", "deployments"), kube.Allow("list", "services")}
}

// ModeOf returns how a drain surges.
func ModeOf(spec v1alpha1.NodeDrainSpec, settings function.Settings) function.SurgeMode {
	switch {
	case spec.Surge == nil:
		return settings.Surge
	case *spec.Surge:
		return function.SurgeOn
	}
	return function.SurgeOff
}

// Key names the Deployment of a pod, as "namespace/name". It is "" for any other pod.
func Key(pod *corev1.Pod) string {
	if replicaSetOf(pod) == "" || pods.TemplateHash(pod) == "" {
		return ""
	}
	return pod.Namespace + "/" + deploymentOf(pod)
}

func replicaSetOf(pod *corev1.Pod) string { return pods.ControllerName(pod, "apps/v1", "ReplicaSet") }

func deploymentOf(pod *corev1.Pod) string {
	return strings.TrimSuffix(replicaSetOf(pod), "-"+pods.TemplateHash(pod))
}

// Start returns a copy of the pod that its ReplicaSet no longer selects, with all that it takes to undo that. The drain is
// nil if it is another tool's. The Deployment becomes the pod's controller, because Argo CD prunes a pod that has none,
// `kubectl drain` refuses it, and it would outlive its Deployment.
func Start(pod *corev1.Pod, w Workload, d *v1alpha1.NodeDrain, now time.Time) *corev1.Pod {
	after := withController(pod, w.deployment)
	if d != nil {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationSurgedBy, strings.TrimPrefix(d.Spec.Cluster+"/"+d.Name, "/"))
	}
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationSurgedFrom, replicaSetOf(pod))
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationSurgedAt, text.Time(now))
	metav1.SetMetaDataLabel(&after.ObjectMeta, v1alpha1.LabelSurged, pods.TemplateHash(pod))
	delete(after.Labels, hashLabel)
	return after
}

// Undo returns a copy of a surged pod that is its ReplicaSet's again.
func Undo(pod *corev1.Pod, w Workload) *corev1.Pod {
	after := withController(pod, w.replicaSet)
	after.Labels[hashLabel] = pods.TemplateHash(pod)
	delete(after.Labels, v1alpha1.LabelSurged)
	delete(after.Annotations, v1alpha1.AnnotationSurgedFrom)
	delete(after.Annotations, v1alpha1.AnnotationSurgedBy)
	delete(after.Annotations, v1alpha1.AnnotationSurgedAt)
	return after
}

// withController returns a copy of the pod with another controller, or with none.
func withController(pod *corev1.Pod, owner *metav1.OwnerReference) *corev1.Pod {
	after := pod.DeepCopy()
	after.OwnerReferences = slices.DeleteFunc(after.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Controller != nil && *o.Controller })
	if owner != nil {
		after.OwnerReferences = append(after.OwnerReferences, *owner)
	}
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

// StartedAt returns when the pod was surged, or zero if that is not known.
func StartedAt(pod *corev1.Pod) time.Time {
	at, _ := time.Parse(time.RFC3339, pod.Annotations[v1alpha1.AnnotationSurgedAt])
	return at
}
