package surge

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// Workload is what a pod's ReplicaSet, Deployment and Services say about surging it.
type Workload struct {
	// Declined says why a surge is not safe, or could never help. Waiting says why it cannot begin yet.
	// Neither is looked into for a pod that is already surged.
	Declined, Waiting string
	// Unreadable means that nodekeeper may not read the workload, so nothing else is known.
	Unreadable bool
	// Gone means that the Deployment has been deleted or scaled to zero.
	Gone bool
	// CannotCreate says why the ReplicaSet cannot create a pod.
	CannotCreate string
	// These are the Deployment's minReadySeconds and progressDeadlineSeconds, and whether its maxUnavailable lets a pod go.
	MinReady, ProgressDeadline time.Duration
	MayBeUnavailable           bool

	selector   *metav1.LabelSelector
	deployment *metav1.OwnerReference
	// replicaSet is nil if that is gone or scaled to zero.
	replicaSet *metav1.OwnerReference
}

// Superseded reports whether the pod's ReplicaSet would delete it. A rollout does that to one whose pod a surge has hidden,
// even if no other pod is Ready.
func (w Workload) Superseded() bool { return w.replicaSet == nil && !w.Unreadable }

// Inspect reads the workload of a pod that has a [Key].
func Inspect(ctx context.Context, r client.Reader, pod *corev1.Pod) (Workload, error) {
	w, err := inspect(ctx, r, pod)
	if apierrors.IsForbidden(err) {
		return Workload{Unreadable: true}, nil
	}
	return w, err
}

func inspect(ctx context.Context, r client.Reader, pod *corev1.Pod) (w Workload, err error) {
	rs, err := findOwner[appsv1.ReplicaSet](ctx, r, pod.Namespace, replicaSetOf(pod))
	if err != nil {
		return w, err
	}
	if rs != nil && rs.DeletionTimestamp == nil && replicas(rs.Spec.Replicas) > 0 {
		w.replicaSet, w.CannotCreate = controllerRef(rs, "ReplicaSet"), cannotCreate(rs)
	}
	name := deploymentOf(pod)
	if rs != nil {
		owner := metav1.GetControllerOfNoCopy(rs)
		if owner == nil || owner.APIVersion != "apps/v1" || owner.Kind != "Deployment" {
			w.Declined, w.Gone, w.selector = NotADeployment, w.replicaSet == nil, rs.Spec.Selector
			return w, nil
		}
		name = owner.Name
	}
	d, err := findOwner[appsv1.Deployment](ctx, r, pod.Namespace, name)
	if d == nil || d.DeletionTimestamp != nil || replicas(d.Spec.Replicas) == 0 {
		return Workload{Gone: true, Declined: "its Deployment is gone or scaled to zero"}, err
	}
	w.deployment, w.selector = controllerRef(d, "Deployment"), d.Spec.Selector
	w.MinReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
	w.ProgressDeadline = time.Duration(ptr.Deref(d.Spec.ProgressDeadlineSeconds, 600)) * time.Second
	w.MayBeUnavailable = mayBeUnavailable(d)
	if pods.Surged(pod) {
		return w, nil
	}
	w.Declined, w.Waiting = declined(d), rollingOut(rs, d)
	if w.Declined == "" {
		w.Declined, err = declinedByService(ctx, r, pod)
	}
	return w, err
}

// controllerRef does not block its owner's deletion, because that can take the right to change the owner's finalizers.
func controllerRef(owner client.Object, kind string) *metav1.OwnerReference {
	return &metav1.OwnerReference{APIVersion: "apps/v1", Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}
}

func cannotCreate(rs *appsv1.ReplicaSet) string {
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			return text.Cut(c.Message, 300)
		}
	}
	return ""
}

// mayBeUnavailable rounds a percentage down, as a rollout does.
func mayBeUnavailable(d *appsv1.Deployment) bool {
	if d.Spec.Strategy.RollingUpdate == nil {
		return true
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxUnavailable, int(replicas(d.Spec.Replicas)), false)
	return n > 0
}

// rollingOut says why a surge would now hide the pod from a rollout, or is "". The ReplicaSet may be nil.
func rollingOut(rs *appsv1.ReplicaSet, d *appsv1.Deployment) string {
	const revision = "deployment.kubernetes.io/revision"
	settled := rs != nil && d.Status.ObservedGeneration >= d.Generation && d.Status.UpdatedReplicas >= d.Status.Replicas &&
		rs.Annotations[revision] == d.Annotations[revision] && replicas(rs.Spec.Replicas) == replicas(d.Spec.Replicas)
	switch {
	case settled:
		return ""
	case d.Spec.Paused:
		return "its Deployment's rollout is paused"
	}
	return "its Deployment is in the middle of a rollout"
}

// findOwner is kube.Find for a name that a tenant has written. One that no object could have must not fail the drain's step.
func findOwner[T any, P interface {
	*T
	client.Object
}](ctx context.Context, r client.Reader, namespace, name string) (P, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	return kube.Find[T, P](ctx, r, namespace, name)
}

func replicas(n *int32) int32 { return *cmp.Or(n, new(int32(1))) }
