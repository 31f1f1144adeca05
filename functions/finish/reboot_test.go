package finish_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

const rebooting = "a restart was requested, and the boot ID has not changed yet"

var reboot = v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}

func TestARebootCompletesOnANewBootReadyAndTheGroupsConditions(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{ReadyWhen: []corev1.NodeConditionType{"Firewall"}}))
	s.request(reboot)
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	s.Advance(10 * time.Minute)
	s.expect(v1alpha1.PhaseFinishing, rebooting)

	s.SetReady("n1", corev1.ConditionFalse)
	s.Boot("n1")
	s.expect(v1alpha1.PhaseFinishing, "the boot ID has changed, but the node is not Ready; the node has no condition Firewall")
	s.Recover("n1")
	s.expect(v1alpha1.PhaseFinishing, "the boot ID has changed, but the node has no condition Firewall")
	s.Report("n1", func(n *corev1.NodeStatus) {
		n.Conditions = append(n.Conditions, corev1.NodeCondition{Type: "Firewall", Status: corev1.ConditionTrue})
	})
	s.expect(v1alpha1.PhaseCompleted, "")

	assert.Equal(t, []string{"Restart n1"}, s.Operations())

	assert.Empty(t, s.drain().Finalizers)
	assert.False(t, s.Node("n1").Spec.Unschedulable)
	assert.NotContains(t, s.Node("n1").Annotations, v1alpha1.AnnotationOutageUntil)
}

func TestAConditionCountsOnlyIfItIsReportedAfterTheReboot(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{ReadyWhen: []corev1.NodeConditionType{"Disk"}}))
	// The node's clock is far behind, and may be set back by the reboot.
	report := func(status corev1.ConditionStatus, ago time.Duration, message string) {
		at := metav1.NewTime(s.Now().Add(-ago))
		s.Report("n1", func(n *corev1.NodeStatus) {
			n.Conditions = append(n.Conditions[:1], corev1.NodeCondition{Type: "Disk", Status: status, LastHeartbeatTime: at, Message: message})
		})
	}
	report(corev1.ConditionTrue, time.Hour, "")
	s.request(reboot)
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	report(corev1.ConditionTrue, 59*time.Minute, "")
	s.expect(v1alpha1.PhaseFinishing, rebooting)

	s.Boot("n1")
	s.expect(v1alpha1.PhaseFinishing, "the boot ID has changed, but Disk has not been reported since")
	report(corev1.ConditionFalse, 3*time.Hour, "/dev/sdb is missing")
	s.expect(v1alpha1.PhaseFinishing, "the boot ID has changed, but Disk is False: /dev/sdb is missing")
	report(corev1.ConditionTrue, 2*time.Hour, "")
	s.expect(v1alpha1.PhaseCompleted, "")
}

func TestEightStepsAtOnceRebootOnce(t *testing.T) {
	s := newFixture(t)
	s.request(reboot)
	s.Step("finish", "d")
	var steps sync.WaitGroup
	for range 8 {
		steps.Go(func() { assert.NoError(t, s.Try("finish", "d").Err) })
	}
	steps.Wait()
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
}

func TestARestartWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	for name, downBefore := range map[string]bool{"the node goes down": false, "the node was down already": true} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			if downBefore {
				s.Fail("n1")
				s.Advance(time.Minute)
			}
			s.request(reboot)
			s.loseOnce("/restart", true)
			if !downBefore {
				s.Fail("n1")
			}
			s.Advance(20 * time.Minute)
			s.expect(v1alpha1.PhaseFinishing, "the provider failed: "+s.drain().Status.Finish.LastError)
			s.Boot("n1")
			s.Recover("n1")
			s.expect(v1alpha1.PhaseCompleted, "")
			assert.Equal(t, []string{"Restart n1"}, s.Operations())
		})
	}
}

func TestACrashBeforeTheRestartCostsOneBackOffAndSaysSo(t *testing.T) {
	s := newFixture(t)
	s.request(reboot)
	s.loseOnce("/d/status", true)
	s.Advance(4 * time.Minute)
	s.expect(v1alpha1.PhaseFinishing, "the provider has been asked, and has yet to answer")
	assert.Empty(t, s.Operations())

	s.Advance(time.Minute)
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
}

func TestARequestForAnEarlierBootDoesNothing(t *testing.T) {
	s := newFixture(t)
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot, BootID: "boot-0"})
	s.Boot("n1")
	s.expect(v1alpha1.PhaseCompleted, "")
	assert.Empty(t, s.Operations())
}

func TestARefusedRestartLeavesTheNodeOut(t *testing.T) {
	s := newFixture(t)
	s.request(reboot)
	s.Cloud.Fail(http.StatusForbidden)
	s.Settle("finish", "release")
	assert.Equal(t, v1alpha1.PhaseFailed, s.drain().Status.Phase)
	assert.Equal(t, "Refused", s.drain().Status.Blockers[0].Reason)
	assert.True(t, s.Node("n1").Spec.Unschedulable)
}

func TestDeletingTheDrainReleasesTheNodeOnlyAfterTheReboot(t *testing.T) {
	s := newFixture(t)
	s.request(reboot)
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	d := s.drain()
	s.Remove(t, d)
	s.Settle()
	assert.True(t, s.Node("n1").Spec.Unschedulable)

	s.Boot("n1")
	s.Settle()
	assert.False(t, s.Has(t, d))
	assert.False(t, s.Node("n1").Spec.Unschedulable)
}

func TestWhereTheProviderCannotRestartOnePodDoes(t *testing.T) {
	s := newFixture(t)
	s.Cloud.Set(cloud.Machine{Name: "n1", Cannot: []provider.Operation{provider.Restart}})
	s.Put(build.PodTemplate("nodekeeper-reboot"))
	s.request(reboot)
	s.loseOnce("/pods", true)
	s.Settle()

	require.Len(t, s.oneShots(), 1)
	pod := &s.oneShots()[0]
	assert.Equal(t, "n1", pod.Spec.NodeName)
	assert.Equal(t, corev1.RestartPolicyNever, pod.Spec.RestartPolicy)
	assert.Equal(t, "example.invalid/app", pod.Spec.Containers[0].Image)
	assert.Contains(t, pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "EXPECTED_BOOT_ID", Value: "boot-0"})

	s.EditStatus(t, pod, func() { pod.Status.Phase = corev1.PodFailed })
	s.expect(v1alpha1.PhaseFinishing, "pod nodekeeper/"+pod.Name+" has failed, and the Reboot has not happened yet")
	s.Remove(t, pod)
	s.expect(v1alpha1.PhaseFinishing, "the one-shot pod is gone, and the Reboot has not happened yet")
	s.Boot("n1")
	s.expect(v1alpha1.PhaseCompleted, "")
	assert.Empty(t, s.oneShots())
	assert.Empty(t, s.Operations())
}

// updating returns a fixture whose update pod has been created.
func updating(t *testing.T) (fixture, *corev1.Pod) {
	s := newFixture(t)
	s.Put(build.PodTemplate("nodekeeper-update"), build.Group("g", v1alpha1.NodeGroupSpec{KubeletVersion: "v1.31.6", Paused: true}))
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenUpdate})
	s.Settle()
	require.Len(t, s.oneShots(), 1)
	return s, &s.oneShots()[0]
}

func TestAnUpdateCompletesOnTheVersionAndReady(t *testing.T) {
	s, pod := updating(t)
	assert.Equal(t, []corev1.EnvVar{
		{Name: "NODE_NAME", Value: "n1"}, {Name: "NODE_TIER", Value: "worker"},
		{Name: "EXPECTED_BOOT_ID", Value: "boot-0"}, {Name: "KUBELET_VERSION", Value: "v1.31.6"}, {Name: "DRAIN_REASON"},
	}, pod.Spec.Containers[0].Env)

	s.EditStatus(t, pod, func() { pod.Status.Phase = corev1.PodSucceeded })
	s.expect(v1alpha1.PhaseFinishing, "pod nodekeeper/"+pod.Name+" is Succeeded, and the Update has not happened yet")
	s.SetReady("n1", corev1.ConditionFalse)
	s.Report("n1", func(n *corev1.NodeStatus) { n.NodeInfo.KubeletVersion = "v1.31.6-eks-1" })
	s.expect(v1alpha1.PhaseFinishing, "the kubelet reports v1.31.6-eks-1, but the node is not Ready")
	s.Recover("n1")
	s.expect(v1alpha1.PhaseCompleted, "")
	assert.Empty(t, s.oneShots())
}

func TestAFailedUpdateKeepsItsPodAndLeavesTheNodeOut(t *testing.T) {
	s, pod := updating(t)
	s.EditStatus(t, pod, func() { pod.Status.Phase = corev1.PodFailed })
	s.expect(v1alpha1.PhaseFailed, "pod nodekeeper/"+pod.Name+" has failed: see `kubectl logs -n nodekeeper "+pod.Name+"`")
	assert.Len(t, s.oneShots(), 1)
	assert.True(t, s.Node("n1").Spec.Unschedulable)
}
