package hook_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app/uninstall"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// fixture is the nodes n1 to n4, and the hook "check". Each drain has the name of its node.
type fixture struct {
	*functiontest.Harness
	t *testing.T
}

func newFixture(t *testing.T, at v1alpha1.HookPoint, options ...build.Option) fixture {
	s := fixture{functiontest.New(t), t}
	for _, name := range []string{"n1", "n2", "n3", "n4"} {
		s.Put(build.Node(name, build.Label("pool", "g")))
	}
	template := build.PodTemplate("check")
	template.Template.Spec.Containers[0].SecurityContext = nil
	s.Put(template, build.Hook("check", at, options...))
	return s
}

func (s fixture) request(node string, spec v1alpha1.NodeDrainSpec) {
	s.Put(build.Drain(node, node, spec))
	s.Settle()
}

func (s fixture) drain(node string) *v1alpha1.NodeDrain {
	d := build.Drain(node, "", v1alpha1.NodeDrainSpec{})
	s.Load(s.t, d)
	return d
}

// expect settles, and checks a drain's phase and a part of its blocker.
func (s fixture) expect(node string, phase v1alpha1.Phase, blocker string) {
	s.t.Helper()
	s.Settle()
	status := s.drain(node).Status
	require.Equal(s.t, phase, status.Phase, status.Blockers)
	if blocker != "" {
		require.NotEmpty(s.t, status.Blockers)
		require.Contains(s.t, status.Blockers[0].Message, blocker)
	}
}

// pod settles, and returns the one hook pod that is running.
func (s fixture) pod() *corev1.Pod {
	s.t.Helper()
	s.Settle()
	running := s.RunningHooks()
	require.Len(s.t, running, 1)
	return &running[0]
}

func (s fixture) kept() (names []string) {
	for _, pod := range s.Pods(s.t, client.HasLabels{v1alpha1.LabelHook}) {
		names = append(names, pod.Name)
	}
	return names
}

func (s fixture) cordoned(node string) bool { return s.Node(node).Spec.Unschedulable }

func nodeOf(pod *corev1.Pod) corev1.EnvVar { return pod.Spec.Containers[0].Env[0] }

var (
	hold   = v1alpha1.NodeDrainSpec{}
	reboot = v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}

	onlyReboots = build.With(func(h *v1alpha1.DrainHook) { h.Spec.Then = []v1alpha1.Then{v1alpha1.ThenReboot} })
)

func TestBeforeTheCordonAFailureIsTriedAgainAndTheNodeIsUntouched(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon)
	s.Epoch = time.Now().Truncate(time.Second)

	s.request("n1", hold)
	var last string
	for _, backoff := range []time.Duration{5 * time.Second, 10 * time.Second} {
		pod := s.pod()
		last = pod.Name
		s.Exit(pod, 3, strings.Repeat("x", 4000)+"\nit is 9 MB behind\x1b[2J")
		s.expect("n1", v1alpha1.PhaseQueued, "x it is 9 MB behind\ufffd[2J)")
		assert.Less(t, len(s.drain("n1").Status.Blockers[0].Message), 500)
		s.Advance(backoff - time.Second)
		s.Settle()
		require.Empty(t, s.RunningHooks())
		s.Advance(time.Second)
	}
	assert.False(t, s.Node("n1").Spec.Unschedulable)
	assert.Empty(t, s.Node("n1").Annotations)

	s.Exit(s.pod(), 0, "")
	s.expect("n1", v1alpha1.PhaseDrained, "")
	assert.Equal(t, []string{last}, s.kept(), "only the last failure stays")
}

func TestAPodIsRestrictedAndHasNoTokenUnlessItsTemplateSaysSo(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon)
	s.request("n1", v1alpha1.NodeDrainSpec{Reason: "CHG-1 $(HOME)"})
	spec := s.pod().Spec
	assert.Empty(t, spec.NodeName)
	assert.False(t, *spec.AutomountServiceAccountToken)
	assert.True(t, *spec.SecurityContext.RunAsNonRoot)
	assert.Contains(t, spec.Containers[0].Env, corev1.EnvVar{Name: "DRAIN_REASON", Value: "CHG-1 $$(HOME)"})
}

func TestAHookThatCannotRunSaysWhyAndGivesUpTheSlotAtItsTimeout(t *testing.T) {
	for cause, arrange := range map[string]func(fixture){
		"there is no PodTemplate nodekeeper/check": func(s fixture) {
			s.Remove(s.t, build.PodTemplate("check"), s.pod())
		},
		"violates PodSecurity": func(s fixture) {
			template := build.PodTemplate("check")
			s.Edit(s.t, template, func() { template.Template.Spec.HostPID = true })
			s.Remove(s.t, s.pod())
			s.Step("hook", "")
		},
		"is Pending (Unschedulable: 0/4 nodes are available)": func(s fixture) {
			pod := s.pod()
			s.EditStatus(s.t, pod, func() {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "0/4 nodes are available"}}
			})
		},
		"is Pending (ErrImagePull: not found)": func(s fixture) {
			pod := s.pod()
			waiting := &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}
			s.EditStatus(s.t, pod, func() {
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Waiting: waiting}}}
			})
		},
		"is Running": func(s fixture) {
			pod := s.pod()
			s.EditStatus(s.t, pod, func() { pod.Status.Phase = corev1.PodRunning })
		},
	} {
		t.Run(cause, func(t *testing.T) {
			s := newFixture(t, v1alpha1.BeforeCordon, onlyReboots)
			s.request("n1", reboot)
			arrange(s)
			s.expect("n1", v1alpha1.PhaseQueued, cause)
			s.request("n2", hold)
			s.expect("n2", v1alpha1.PhaseQueued, "")

			s.Advance(31 * time.Minute)
			s.expect("n1", v1alpha1.PhaseFailed, cause)
			s.expect("n2", v1alpha1.PhaseDrained, "")
			assert.False(t, s.cordoned("n1"))
		})
	}
}

func TestAPassDoesNotCountIfAnotherNodeWentOutSinceItBegan(t *testing.T) {
	for name, disturb := range map[string]func(fixture){
		"cordoned": func(s fixture) { s.EditNode("n2", build.Cordoned) },
		"failed":   func(s fixture) { s.Fail("n2") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, v1alpha1.BeforeCordon)
			s.Settings.MaxUnavailable = intstr.FromInt32(2)
			s.request("n1", hold)
			s.Exit(s.pod(), 0, "")
			s.Settle("hook")
			disturb(s)
			s.Step("drain", "n1")
			require.False(t, s.cordoned("n1"))

			s.Exit(s.pod(), 0, "")
			s.expect("n1", v1alpha1.PhaseDrained, "")
		})
	}
}

func TestNodesWithASlotEachAreCheckedOneAtATimeAndOnlyOnceTheOtherIsEmpty(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon)
	s.Settings.MaxUnavailable = intstr.FromInt32(2)
	s.Put(build.Pod("db-0", "n1"))
	s.request("n1", hold)
	s.request("n2", hold)
	require.Equal(t, "n1", nodeOf(s.pod()).Value)
	s.Exit(s.pod(), 0, "")
	s.expect("n1", v1alpha1.PhaseDraining, "")
	require.Empty(t, s.RunningHooks())
	s.expect("n2", v1alpha1.PhaseQueued, "hook check has yet to run: n1 is still being emptied")

	s.ShutDown()
	require.Equal(t, "n2", nodeOf(s.pod()).Value)
	require.False(t, s.cordoned("n2"))
}

func TestADrainLosesItsSlotIfAnotherNodeFailsWhileItWaits(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon, build.ByApproval)
	s.request("n1", hold)
	s.Fail("n2")
	s.Approve("check")
	s.expect("n1", v1alpha1.PhaseQueued, "")
	require.False(t, s.cordoned("n1"))
	s.Recover("n2")
	s.expect("n1", v1alpha1.PhaseDrained, "")
}

func TestAnApprovalIsForOneDrainAndIsInTheHistory(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon, build.ByApproval)
	s.request("n1", hold)
	s.expect("n1", v1alpha1.PhaseQueued, "hook check waits for approval")
	assert.Contains(t, s.History(t), "Hook n1 NeedsPerson")
	s.Approve("check")
	s.expect("n1", v1alpha1.PhaseDrained, "")
	assert.Contains(t, s.History(t), "Hook n1 Approved")

	s.Remove(t, s.drain("n1"))
	s.request("n1", hold)
	s.expect("n1", v1alpha1.PhaseQueued, "hook check waits for approval")
}

func TestAfterTheDrainAFailureFailsItBeforeTheReboot(t *testing.T) {
	s := newFixture(t, v1alpha1.AfterDrain, build.With(func(h *v1alpha1.DrainHook) { h.Spec.OnNode = true }))
	s.Put(build.Pod("web-1", "n1"))
	s.request("n1", reboot)
	require.Empty(t, s.RunningHooks(), "the node is not empty")
	s.ShutDown()
	pod := s.pod()
	assert.Equal(t, "n1", pod.Spec.NodeName)
	s.Exit(pod, 1, "cannot unmount")
	s.expect("n1", v1alpha1.PhaseFailed, "cannot unmount")
	assert.Empty(t, s.Operations())
	assert.True(t, s.cordoned("n1"))
	assert.Equal(t, []string{pod.Name}, s.kept())
}

func TestAFailureAfterTheRebootKeepsTheNodeOutAndStopsTheRollout(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	for _, name := range []string{"n1", "n2"} {
		s.EditNode(name, build.Annotation(v1alpha1.AnnotationReboot, "boot-0"))
	}
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{}))
	s.Settle()
	require.Empty(t, s.RunningHooks(), "the node has not rebooted")
	s.Boot("n1")
	s.Exit(s.pod(), 1, "no disk")
	s.Settle()
	s.Advance(3 * time.Hour)
	s.Settle()
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.True(t, s.cordoned("n1"))
	assert.False(t, s.cordoned("n2"))
	assert.Contains(t, s.History(t), "Reboot n1 Failed")
}

func TestAPassBeforeTheReleaseIsForOneBoot(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	s.request("n1", reboot)
	s.Boot("n1")
	s.Exit(s.pod(), 0, "")
	s.Settle("hook")
	s.Boot("n1")
	s.expect("n1", v1alpha1.PhaseFinishing, "hook check has not passed")
	s.Exit(s.pod(), 0, "")
	s.expect("n1", v1alpha1.PhaseCompleted, "")
	assert.False(t, s.cordoned("n1"))
	assert.Empty(t, s.kept())
}

func TestACancelledDrainsNodeStaysOutUntilItsHookPasses(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	s.request("n1", hold)
	s.Remove(t, s.drain("n1"))
	failed := s.pod()
	s.Exit(failed, 1, "no disk")
	s.Settle()
	assert.Contains(t, s.History(t), "Hook n1 NeedsPerson")
	assert.True(t, hooks.NeedsPerson(t.Context(), s, s.Node("n1")))
	require.ErrorContains(t, uninstall.ReleaseAll(t.Context(), s.Cluster, time.Second), "n1 must pass DrainHook check")
	s.request("n2", hold)
	s.expect("n2", v1alpha1.PhaseQueued, "")
	require.True(t, s.cordoned("n1"))

	s.Remove(t, failed)
	s.Exit(s.pod(), 0, "")
	s.expect("n2", v1alpha1.PhaseDrained, "")
	assert.False(t, s.cordoned("n1"))
	assert.NotContains(t, s.Node("n1").Annotations, v1alpha1.AnnotationMarks)
}

func TestANodeThatAPersonHadCordonedIsCheckedToo(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	s.EditNode("n1", build.Cordoned)
	s.request("n1", hold)
	s.Remove(t, s.drain("n1"))
	s.Exit(s.pod(), 1, "no disk")
	s.Settle()
	assert.Contains(t, s.History(t), "Hook n1 NeedsPerson")
	assert.Equal(t, []string{"n1"}, s.Approve("check"))
	s.Settle()
	assert.True(t, s.cordoned("n1"), "the cordon is the person's")
	assert.NotContains(t, s.Node("n1").Annotations, v1alpha1.AnnotationMarks)
}

func TestALaterDrainDoesNotMakeAFailedCheckBeForgotten(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease, onlyReboots)
	s.request("n1", reboot)
	s.Boot("n1")
	s.Exit(s.pod(), 1, "no disk")
	s.expect("n1", v1alpha1.PhaseFailed, "no disk")
	s.Remove(t, s.drain("n1"))
	s.Settle()
	s.request("n1", hold)
	s.expect("n1", v1alpha1.PhaseDrained, "")
	s.Remove(t, s.drain("n1"))
	s.Settle()
	assert.True(t, s.cordoned("n1"))
	assert.Empty(t, s.RunningHooks(), "the failure still stands")
}

func TestAMomentOfNotReadyDoesNotFailADrainThatWaitsForItsCheck(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease, build.ByApproval, build.With(func(h *v1alpha1.DrainHook) { h.Spec.Timeout = &metav1.Duration{Duration: 9 * time.Hour} }))
	s.request("n1", reboot)
	s.Boot("n1")
	s.Settle()
	s.Advance(3 * time.Hour)
	s.SetReady("n1", corev1.ConditionFalse)
	s.expect("n1", v1alpha1.PhaseFinishing, "waits for approval")
	s.Recover("n1")
	s.Approve("check")
	s.expect("n1", v1alpha1.PhaseCompleted, "")
}

func TestADrainThatSharesASlotKeepsItWhileItWaits(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon, build.ByApproval, onlyReboots)
	s.Put(build.Drain("held", "n1", hold))
	s.request("n1", reboot)
	s.Fail("n2")
	s.expect("n1", v1alpha1.PhaseQueued, "waits for approval")
}

func TestAPolicyWhoseDrainFailsAHookTellsAPersonAndDoesNotTryAgain(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon, build.ByApproval)
	policy := build.HealthPolicy(0)
	s.Put(policy)
	s.SetFault(false, "n2", "n3", "n4")
	s.SetFault(true, "n1")
	s.Settle()
	s.Advance(31 * time.Minute)
	s.Settle()
	s.Load(t, policy)
	require.Len(t, policy.Status.Nodes, 1)
	assert.Equal(t, v1alpha1.HealthNeedsPerson, policy.Status.Nodes[0].State)
	assert.Empty(t, s.Approve("check"))
}

func TestUncordoningOverrulesTheCheckAfterAReboot(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	s.request("n1", reboot)
	s.Boot("n1")
	s.pod()
	s.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	s.expect("n1", v1alpha1.PhaseCompleted, "")
	assert.NotContains(t, s.Node("n1").Annotations, v1alpha1.AnnotationMarks)
}

func TestAGroupWithRoomForTwoTakesNoNodeWhileAnotherFailsItsCheck(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	s.Settings.MaxUnavailable = intstr.FromInt32(2)
	s.request("n1", hold)
	s.Remove(t, s.drain("n1"))
	s.Exit(s.pod(), 1, "no disk")
	s.EditNode("n2", build.Annotation(v1alpha1.AnnotationReboot, "boot-0"))
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{MaxUnavailable: new(intstr.FromInt32(2))}))
	s.Settle()
	require.Empty(t, s.Operations())

	s.Approve("check")
	s.Settle()
	assert.Equal(t, []string{"Restart n2"}, s.Operations())
}

func TestAFailoverWaitsForNoHookButTheFencedNodeDoes(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeRelease)
	s.Put(build.Hook("first", v1alpha1.BeforeCordon, build.ByApproval), build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
	s.Settle()
	s.Machine("n1", provider.Stopped)
	s.Fail("n1")
	s.Settle()
	require.Empty(t, s.Running())

	s.Machine("n1", provider.Running)
	s.Boot("n1")
	s.Recover("n1")
	pod := s.pod()
	require.True(t, s.cordoned("n1"))
	s.Exit(pod, 0, "")
	s.Settle()
	assert.False(t, s.cordoned("n1"))
	assert.Empty(t, s.Node("n1").Spec.Taints)
}

func TestADrainThatIsUrgentOrNotCoveredWaitsForNoHook(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon, build.With(func(h *v1alpha1.DrainHook) {
		h.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"db": "true"}}
	}))
	s.EditNode("n2", build.Label("db", "true"))
	s.request("n1", hold)
	s.expect("n1", v1alpha1.PhaseDrained, "")
	s.Put(build.Hook("second", v1alpha1.AfterDrain))
	s.request("n2", v1alpha1.NodeDrainSpec{Urgent: true})
	s.expect("n2", v1alpha1.PhaseDrained, "")
	assert.Empty(t, s.kept())
}

func TestADryRunStartsNoPod(t *testing.T) {
	s := newFixture(t, v1alpha1.BeforeCordon)
	s.Put(build.Drain("n1", "n1", hold))
	s.Settle("drain")
	s.Step("hook", "")
	s.DryRun = true
	s.Step("hook", "")
	assert.Empty(t, s.kept())
	s.DryRun = false
	s.Step("hook", "")
	assert.Len(t, s.kept(), 1)
}
