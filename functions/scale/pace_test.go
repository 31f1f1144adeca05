package scale_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func (s fixture) rebooting() (nodes []string) {
	for _, d := range s.drains() {
		if d.Status.Phase != v1alpha1.PhaseCompleted {
			nodes = append(nodes, d.Spec.NodeName)
		}
	}
	return nodes
}

func TestAGroupRollsZoneByZone(t *testing.T) {
	s := newFixture(t, spec{MaxUnavailable: atOnce(3)}, "w1 w3", wantsReboot, build.Label(corev1.LabelTopologyZone, "a"))
	s.join("w2 w4", wantsReboot, build.Label(corev1.LabelTopologyZone, "b"))
	s.run()
	assert.Equal(t, []string{"w1", "w3"}, s.rebooting())
	s.Boot("w1")
	s.run()
	assert.Equal(t, []string{"w3"}, s.rebooting(), "the next zone waits, though there is room")
	s.Boot("w3")
	s.run()
	assert.Equal(t, []string{"w2", "w4"}, s.rebooting())
}

func TestANodeMustStayInServiceBeforeTheNextGoes(t *testing.T) {
	s := newFixture(t, spec{MinReadySeconds: 120}, "w1 w2", wantsReboot)
	s.Epoch = time.Now().Add(time.Hour).Truncate(time.Second)
	s.run()
	s.Boot("w1")
	s.run()
	assert.Equal(t, []string{"the next node waits for w1 to be in service for 2m"}, s.status().Waiting)

	s.Advance(100 * time.Second)
	s.SetReady("w1", corev1.ConditionFalse)
	s.run()
	s.Recover("w1")
	s.run()
	s.Advance(119 * time.Second)
	s.run()
	assert.Empty(t, s.rebooting(), "the time starts again after a break")
	s.Advance(time.Second)
	s.run()
	assert.Equal(t, []string{"w2"}, s.rebooting())
}

func TestAGroupsDrainsFollowItsTemplate(t *testing.T) {
	minute := &metav1.Duration{Duration: time.Minute}
	s := newFixture(t, spec{Drain: &v1alpha1.DrainTemplate{
		Timeout: minute, OnTimeout: v1alpha1.OnTimeoutForce, Surge: new(true), Delay: minute, SkipWaitForDeleteTimeoutSeconds: new(int32(5)),
		MaxGracePeriodSeconds: new(int64(6)), AllowBarePods: true, SkipPods: build.App("a"), OnlyPods: build.App("b"),
	}}, "w1", wantsReboot)
	s.scale()
	require.Len(t, s.drains(), 1)
	assert.Equal(t, v1alpha1.NodeDrainSpec{
		NodeName: "w1", NodeUID: s.Node("w1").UID, Then: v1alpha1.ThenReboot, BootID: "boot-0", Reason: "the node has the annotation nodekeeper.io/reboot",
		Timeout: minute, OnTimeout: v1alpha1.OnTimeoutForce, Surge: new(true), Delay: minute, SkipWaitForDeleteTimeoutSeconds: new(int32(5)),
		MaxGracePeriodSeconds: new(int64(6)), AllowBarePods: true, SkipPods: build.App("a"), OnlyPods: build.App("b"),
	}, s.drains()[0].Spec)

	s = newFixture(t, spec{Drain: &v1alpha1.DrainTemplate{SkipPods: &metav1.LabelSelector{}}}, "w1", wantsReboot)
	s.scale()
	assert.Empty(t, s.drains())
	assert.Contains(t, s.status().Waiting[0], "spec.drain.skipPods is empty")
}
