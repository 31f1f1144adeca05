package finish_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

// rebootingByPod returns a fixture whose reboot pod has been created.
func rebootingByPod(t *testing.T) (fixture, *corev1.Pod) {
	s := newFixture(t)
	s.Cloud.Set(cloud.Machine{Name: "n1", Cannot: []provider.Operation{provider.Restart}})
	s.Put(build.PodTemplate("nodekeeper-reboot"))
	s.request(reboot)
	s.Settle()
	require.Len(t, s.oneShots(), 1)
	return s, &s.oneShots()[0]
}

func TestARebootPodThatFailsIsQuotedAtOnceAndFailsTheDrainInAMinute(t *testing.T) {
	s, pod := rebootingByPod(t)
	s.Exit(pod, 1, "Failed to connect to bus\n\x1b[2J")
	said := "pod nodekeeper/" + pod.Name + " has failed (exit code 1: Failed to connect to bus \ufffd[2J)"
	s.expect(v1alpha1.PhaseFinishing, said+", and the Reboot has not happened yet")

	s.Advance(time.Minute)
	s.expect(v1alpha1.PhaseFailed, said+", and a minute later the node is still Ready on its old boot")
	assert.Len(t, s.oneShots(), 1, "it stays for its log")
}

func TestARebootPodThatTheRebootKillsIsNoFailure(t *testing.T) {
	s, pod := rebootingByPod(t)
	s.Exit(pod, 137, "")
	s.Settle()
	s.Advance(50 * time.Second)
	s.Fail("n1")
	s.Advance(10 * time.Minute)
	s.expect(v1alpha1.PhaseFinishing, "pod nodekeeper/"+pod.Name+" has failed (exit code 137), and the Reboot has not happened yet")
	s.Boot("n1")
	s.Recover("n1")
	s.expect(v1alpha1.PhaseCompleted, "")
}

func TestAPodThatCannotStartSaysWhy(t *testing.T) {
	s, pod := rebootingByPod(t)
	s.EditStatus(t, pod, func() {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "Back-off pulling image"},
		}}}
	})
	s.expect(v1alpha1.PhaseFinishing, "pod nodekeeper/"+pod.Name+" is Pending (ImagePullBackOff: Back-off pulling image), and the Reboot has not happened yet")

	s.EditStatus(t, pod, func() {
		pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: "The node had condition: [DiskPressure]."}
	})
	s.expect(v1alpha1.PhaseFinishing, "pod nodekeeper/"+pod.Name+" has failed (Evicted: The node had condition: [DiskPressure].), and the Reboot has not happened yet")
}

func TestAnAbandonedRebootLosesItsPodAndReleasesTheNode(t *testing.T) {
	s, _ := rebootingByPod(t)
	d := s.drain()
	s.Remove(t, d)
	s.Settle()
	require.True(t, s.Node("n1").Spec.Unschedulable)

	s.Edit(t, d, func() { build.Annotation("nodekeeper.io/abandon", "true")(d) })
	s.Settle()
	assert.False(t, s.Has(t, d))
	assert.Len(t, s.ShutDown(), 1)
	assert.False(t, s.Node("n1").Spec.Unschedulable)
}
