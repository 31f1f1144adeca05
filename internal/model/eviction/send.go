package eviction

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Send evicts the pod, but not another of its name. A nil grace period stands for the pod's own.
func Send(ctx context.Context, c client.Client, pod *corev1.Pod, grace *int64) error {
	return c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID)), GracePeriodSeconds: grace},
	})
}

// Delete is [Send] without regard to PDBs.
func Delete(ctx context.Context, c client.Client, pod *corev1.Pod, grace *int64) error {
	return c.Delete(ctx, pod, &client.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID)), GracePeriodSeconds: grace})
}

// Remove evicts a surged pod that its ReplicaSet would have deleted by now. That would have passed any PDB, so this does too.
// The API server answers 429 for a closed PDB, and 500 for two that overlap.
func Remove(ctx context.Context, c client.Client, pod *corev1.Pod, grace *int64) error {
	err := Send(ctx, c, pod, grace)
	if apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) {
		return Delete(ctx, c, pod, grace)
	}
	return err
}
