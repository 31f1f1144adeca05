package volumes

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
)

// Attached returns those of the claims whose volumes are attached to the node. A claim is given as NAMESPACE/NAME.
func Attached(ctx context.Context, r client.Reader, node string, claims []string) (attached []*corev1.PersistentVolumeClaim, _ error) {
	if len(claims) == 0 {
		return nil, nil
	}
	attachments, err := nodes.Attachments(ctx, r, node)
	if len(attachments) == 0 {
		return nil, err
	}
	for _, qualified := range claims {
		namespace, name, _ := strings.Cut(qualified, "/")
		claim, err := kube.Find[corev1.PersistentVolumeClaim](ctx, r, namespace, name)
		if err != nil {
			return nil, err
		}
		if claim != nil && slices.ContainsFunc(attachments, func(a *storagev1.VolumeAttachment) bool {
			return a.Spec.Source.PersistentVolumeName != nil && *a.Spec.Source.PersistentVolumeName == claim.Spec.VolumeName
		}) {
			attached = append(attached, claim)
		}
	}
	return attached, nil
}

// Exclusive reports whether only one node at a time can use the claim's volume.
func Exclusive(claim *corev1.PersistentVolumeClaim) bool {
	modes := claim.Spec.AccessModes
	return !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}
