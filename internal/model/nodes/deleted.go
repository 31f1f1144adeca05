package nodes

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Deleted is a Node that was deleted while pods or volumes were still bound to it. Kubernetes takes
// a minute to remove the pods, and seven to detach the volumes.
type Deleted struct {
	// Evidence has, in place of the Node, what its NodeMachine remembers of it.
	Evidence
	Pods        []*corev1.Pod
	Attachments []*storagev1.VolumeAttachment
}

// ReadDeleted returns what is still bound to the Node of a NodeMachine. It is nil if nothing is, if a Node
// has the name, or if no proof of power-off could free it.
func ReadDeleted(ctx context.Context, r client.Reader, env function.Env, record *v1alpha1.NodeMachine) (*Deleted, error) {
	if record == nil || !env.HasProvider() || !env.AutoFence || record.Status.State == v1alpha1.MachineUnclaimed {
		return nil, nil
	}
	d := &Deleted{Evidence: Evidence{Record: record, Node: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: record.Name, UID: record.Spec.NodeUID, CreationTimestamp: record.CreationTimestamp},
		Spec:       corev1.NodeSpec{ProviderID: record.Spec.ProviderID},
	}}}
	onNode, err := pods.OnNode(ctx, r, record.Name)
	if err != nil {
		return nil, err
	}
	d.Pods = pods.Filter(onNode, func(p *corev1.Pod) bool { return pods.Movable(p) && !pods.ForceDeleted(p) })
	attachments, err := Attachments(ctx, r, record.Name)
	d.Attachments = slices.DeleteFunc(attachments, func(a *storagev1.VolumeAttachment) bool { return a.DeletionTimestamp != nil })
	if len(d.Pods)+len(d.Attachments) == 0 || err != nil {
		return nil, err
	}
	// The Node is read last, so that nothing read above can belong to a new Node of the same name.
	if node, err := kube.Find[corev1.Node](ctx, r, "", record.Name); node != nil || err != nil {
		return nil, err
	}
	return d, nil
}

// Attachments returns the VolumeAttachments of a node.
func Attachments(ctx context.Context, r client.Reader, node string) ([]*storagev1.VolumeAttachment, error) {
	var list storagev1.VolumeAttachmentList
	if err := kube.List(ctx, r, &list); err != nil {
		return nil, err
	}
	var found []*storagev1.VolumeAttachment
	for i := range list.Items {
		if list.Items[i].Spec.NodeName == node {
			found = append(found, &list.Items[i])
		}
	}
	slices.SortFunc(found, func(a, b *storagev1.VolumeAttachment) int { return cmp.Compare(a.Name, b.Name) })
	return found, nil
}
