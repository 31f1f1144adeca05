package pods_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func volume(source corev1.VolumeSource) build.Option {
	return build.Spec(func(s *corev1.PodSpec) { s.Volumes = append(s.Volumes, corev1.Volume{Name: "v", VolumeSource: source}) })
}

func TestKindsOfPod(t *testing.T) {
	type kind struct {
		stays          string
		bare, stateful bool
	}
	for name, c := range map[string]struct {
		pod  build.Option
		want kind
	}{
		"job":             {build.OwnedBy("Job"), kind{}},
		"finished":        {build.Succeeded, kind{stays: "it has finished"}},
		"mirror":          {build.Mirror, kind{stays: "it is a mirror pod"}},
		"daemon":          {build.Daemon, kind{stays: "it belongs to a DaemonSet"}},
		"no owner":        {build.Bare, kind{bare: true}},
		"no controller":   {build.With(func(p *corev1.Pod) { p.OwnerReferences[0].Controller = nil }), kind{bare: true}},
		"StatefulSet":     {build.Stateful, kind{stateful: true}},
		"claim":           {build.Claim("data"), kind{stateful: true}},
		"ephemeral claim": {volume(corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}), kind{stateful: true}},
		"inline iSCSI":    {volume(corev1.VolumeSource{ISCSI: &corev1.ISCSIVolumeSource{}}), kind{stateful: true}},
		"unknown volume":  {volume(corev1.VolumeSource{}), kind{stateful: true}},
		"StrimziPodSet":   {build.OwnedBy("StrimziPodSet"), kind{stateful: true}},
		"KubeVirt":        {build.OwnedBy("VirtualMachineInstance"), kind{stateful: true}},
		"CloneSet":        {build.OwnedBy("CloneSet"), kind{}},
		"inline share":    {volume(corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "file.csi.azure.com"}}), kind{stateful: true}},
		"inline secrets":  {volume(corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "secrets-store.csi.k8s.io", ReadOnly: new(true)}}), kind{}},
		"emptyDir":        {volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}), kind{}},
		"hostPath":        {volume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}), kind{}},
		"projected":       {volume(corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}), kind{}},
	} {
		p := build.Pod("web-1", "n1", c.pod)
		assert.Equal(t, c.want, kind{pods.WhyStays(p), pods.Bare(p), pods.Stateful(p)}, name)
	}
}

func TestOnlyStatefulPodsThatCouldStartElsewhereAreAtRisk(t *testing.T) {
	assert.Equal(t, []string{"default/db-0"}, pods.Names(pods.AtRisk([]*corev1.Pod{
		build.Pod("web-1", "n1"), build.Pod("db-0", "n1", build.Stateful),
		build.Pod("db-1", "n1", build.Stateful, build.Succeeded), build.Pod("logs-1", "n1", build.Daemon, build.Claim("data")),
	})))
}

func TestTheOwnerIsWhatAPersonWouldEdit(t *testing.T) {
	hashed := build.With(func(p *corev1.Pod) { p.OwnerReferences[0].Name = "web-5d8" })
	assert.Equal(t, "Deployment shop/web", pods.Owner(build.Pod("shop/web-1", "n1", hashed, build.Label("pod-template-hash", "5d8"))))
	assert.Equal(t, "ReplicaSet shop/web-5d8", pods.Owner(build.Pod("shop/web-1", "n1", hashed)))
	assert.Empty(t, pods.Owner(build.Pod("web-1", "n1", build.Bare)))
}

func TestTheDefaultTolerationsDoNotBringAPodBack(t *testing.T) {
	taint := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}
	usual := build.Spec(func(s *corev1.PodSpec) {
		s.Tolerations = []corev1.Toleration{{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
	})
	assert.False(t, pods.Tolerates(build.Pod("web-1", "n1", usual), taint))
	assert.True(t, pods.Tolerates(build.Pod("web-1", "n1", build.Tolerant), taint))
}

func TestAMissingOrInvalidSelectorSelectsNothing(t *testing.T) {
	pod := build.Pod("web-1", "n1")
	assert.True(t, pods.Selects(&metav1.LabelSelector{}, pod))
	assert.True(t, pods.Selects(build.App("web"), pod))
	assert.False(t, pods.Selects(build.App("db"), pod))
	assert.False(t, pods.Selects(nil, pod))
	assert.False(t, pods.Selects(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "Like"}}}, pod))
}

func TestASnapshotTellsPodsOfTheSameSecondApart(t *testing.T) {
	pod := func(uid types.UID, second int64) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid, CreationTimestamp: metav1.Unix(second, 0)}}
	}
	present := []*corev1.Pod{pod("a", 10), pod("b", 20), pod("c", 5), pod("d", 20)}
	snapshot := pods.TakeSnapshot(nil, present)
	for _, p := range present {
		assert.True(t, pods.InSnapshot(snapshot, p), p.UID)
	}
	assert.False(t, pods.InSnapshot(snapshot, pod("e", 20)))
	assert.False(t, pods.InSnapshot(snapshot, pod("f", 21)))
	assert.False(t, pods.InSnapshot(pods.TakeSnapshot(nil, nil), pod("a", 10)))
	assert.EqualValues(t, 2, pods.TakeSnapshot(snapshot, nil).Round)
}
