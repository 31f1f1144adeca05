package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

const driver = "disk.example.invalid"

// Volume creates a disk that one node at a time can attach, and a claim of the same name. kwok knows
// nothing of volumes, so a stand-in plays the CSI attacher, and the kubelet's part in volumesInUse.
func (s *Simulation) Volume(name string) {
	s.T.Helper()
	claim := build.BoundClaim(name, name)
	s.Add(s.T, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests, ClaimRef: &corev1.ObjectReference{Namespace: "default", Name: name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
	}}, claim)
	cluster.Eventually(s.T, "the claim to be bound", func() bool {
		// The binder would otherwise look again only after 15 s, if it saw the claim before the volume.
		s.Poke(claim)
		return claim.Status.Phase == corev1.ClaimBound
	})
	s.every(50*time.Millisecond, func() error { return s.attach(name) })
}

func (s *Simulation) attachments(volume string) ([]storagev1.VolumeAttachment, error) {
	var list storagev1.VolumeAttachmentList
	err := s.List(s.ctx, &list)
	return slices.DeleteFunc(list.Items, func(a storagev1.VolumeAttachment) bool { return *a.Spec.Source.PersistentVolumeName != volume }), err
}

func (s *Simulation) attach(volume string) error {
	attachments, err := s.attachments(volume)
	for _, a := range attachments {
		err = errors.Join(err, s.mount(volume, a.Spec.NodeName))
		if !a.Status.Attached && err == nil {
			err = s.Status().Patch(s.ctx, &a, mergePatch(`{"status":{"attached":true}}`))
		}
	}
	return err
}

// mount says whether the node has the volume in use. A dead kubelet says nothing, which is what keeps a volume stuck.
func (s *Simulation) mount(volume, name string) error {
	node, pods := &corev1.Node{}, &corev1.PodList{}
	if err := errors.Join(s.Get(s.ctx, client.ObjectKey{Name: name}, node), s.List(s.ctx, pods, cluster.On(name))); err != nil || node.Labels["kubelet"] == "" {
		return err
	}
	needed := slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool {
		return slices.ContainsFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume })
	})
	unique := corev1.UniqueVolumeName("kubernetes.io/csi/" + driver + "^" + volume)
	if needed == slices.Contains(node.Status.VolumesInUse, unique) {
		return nil
	}
	node.Status.VolumesInUse = slices.DeleteFunc(node.Status.VolumesInUse, func(v corev1.UniqueVolumeName) bool { return v == unique })
	if needed {
		node.Status.VolumesInUse = append(node.Status.VolumesInUse, unique)
	}
	return s.Status().Update(s.ctx, node)
}

// AwaitAttached waits until an app's one pod serves on none of the nodes to avoid, with the volume of that name
// attached there alone, and returns its node. It follows the pod, because the first replacement may not last:
// Kubernetes evicts from a fenced node by name, and can take a StatefulSet's new pod for the old.
func (s *Simulation) AwaitAttached(app string, avoid ...string) (node string) {
	s.T.Helper()
	cluster.Eventually(s.T, "the volume of "+app+" to be attached where its pod is", func() bool {
		node = s.AwaitServing(app, 1, avoid...)[0].Spec.NodeName
		attachments, err := s.attachments(app)
		require.NoError(s.T, err)
		return len(attachments) == 1 && attachments[0].Spec.NodeName == node && attachments[0].Status.Attached
	})
	return node
}
