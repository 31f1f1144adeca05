package surge

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// NotADeployment is why a pod with no [Key] is never surged.
const NotADeployment = "it does not belong to a Deployment"

// Workload is what a pod's ReplicaSet, Deployment and Services say about surging it.
type Workload struct {
	// Declined says why two copies are not known to be safe. It is not looked into for a pod that is already surged.
	Declined string
	// Gone means that the ReplicaSet has been deleted or scaled to zero, so no replacement will come from it.
	Gone bool
	// CannotCreate says why the ReplicaSet cannot create a pod.
	CannotCreate string
	// MinReady is the Deployment's minReadySeconds.
	MinReady time.Duration
	// uid is the ReplicaSet's, if it could be read.
	uid types.UID
}

// Inspect reads the workload of a pod that has a [Key].
func Inspect(ctx context.Context, r client.Reader, pod *corev1.Pod) (Workload, error) {
	w, err := inspect(ctx, r, pod)
	if apierrors.IsForbidden(err) {
		return Workload{Declined: NotInstalled}, nil
	}
	return w, err
}

func inspect(ctx context.Context, r client.Reader, pod *corev1.Pod) (w Workload, err error) {
	rs, err := findOwner[appsv1.ReplicaSet](ctx, r, pod.Namespace, replicaSetOf(pod))
	if rs == nil || rs.DeletionTimestamp != nil || replicas(rs.Spec.Replicas) == 0 {
		return Workload{Gone: true, Declined: "its ReplicaSet is gone or scaled to zero"}, err
	}
	w.uid, w.MinReady = rs.UID, time.Duration(rs.Spec.MinReadySeconds)*time.Second
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			w.CannotCreate = text.Cut(c.Message, 300)
		}
	}
	if pods.Surged(pod) {
		return w, nil
	}
	var deployment *appsv1.Deployment
	if owner := metav1.GetControllerOfNoCopy(rs); owner != nil && owner.APIVersion == "apps/v1" && owner.Kind == "Deployment" {
		deployment, err = findOwner[appsv1.Deployment](ctx, r, pod.Namespace, owner.Name)
	}
	w.Declined = declined(rs, deployment)
	if w.Declined != "" {
		return w, err
	}
	var services corev1.ServiceList
	err = kube.List(ctx, r, &services, client.InNamespace(pod.Namespace))
	for _, s := range services.Items {
		if s.Spec.Selector[hashLabel] == pods.TemplateHash(pod) && pods.Selects(&metav1.LabelSelector{MatchLabels: s.Spec.Selector}, pod) {
			w.Declined = cmp.Or(w.Declined, "Service "+s.Name+" selects "+hashLabel)
		}
	}
	return w, err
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

func declined(rs *appsv1.ReplicaSet, d *appsv1.Deployment) string {
	const revision = "deployment.kubernetes.io/revision"
	switch {
	case d == nil || d.DeletionTimestamp != nil:
		return NotADeployment
	case d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		return "its Deployment has the strategy Recreate"
	case d.Spec.Strategy.RollingUpdate != nil && isZero(d.Spec.Strategy.RollingUpdate.MaxSurge):
		return "its Deployment has maxSurge: 0"
	case rs.Spec.Template.Spec.NodeName != "":
		return "its Deployment names this node"
	case d.Status.ObservedGeneration < d.Generation, d.Status.UpdatedReplicas < d.Status.Replicas,
		rs.Annotations[revision] != d.Annotations[revision], replicas(rs.Spec.Replicas) != replicas(d.Spec.Replicas):
		return "its Deployment is in the middle of a rollout"
	}
	return ""
}

func isZero(value *intstr.IntOrString) bool {
	n, err := intstr.GetScaledValueFromIntOrPercent(value, 100, true)
	return err == nil && n == 0
}

// DeclinedByPod says what in the pod itself, or in the selector of its PDB, rules a surge out. The selector may be nil.
func DeclinedByPod(pod *corev1.Pod, pdb *metav1.LabelSelector) string {
	withoutHash := &corev1.Pod{ObjectMeta: *pod.ObjectMeta.DeepCopy()}
	delete(withoutHash.Labels, hashLabel)
	switch {
	case Key(pod) == "":
		return NotADeployment
	case fact.Withholds(pod.Annotations, AnnotationOptOut):
		return "it is annotated " + fact.Quote(pod.Annotations, AnnotationOptOut)
	case slices.ContainsFunc(pod.Spec.Volumes, pods.Persistent):
		return "it has a persistent volume"
	case pods.ToleratesCordon(pod):
		return "it tolerates the cordon, so its replacement could land on this node"
	case pdb != nil && !pods.Selects(pdb, withoutHash):
		return "its PDB selects " + hashLabel
	}
	return ""
}
