package health_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// sickCluster is a cluster of the nodes n1 to n5 with a policy that acts after 5 minutes.
type sickCluster struct {
	*functiontest.Harness
	t      *testing.T
	policy *v1alpha1.NodeHealthPolicy
}

func withPolicy(t *testing.T, steps ...v1alpha1.Then) sickCluster {
	w := sickCluster{functiontest.New(t), t, build.HealthPolicy(5*time.Minute, steps...)}
	w.Nodes("n1", "n2", "n3", "n4", "n5")
	w.SetFault(false, "n1", "n2", "n3", "n4", "n5")
	w.Put(w.policy)
	w.Settle()
	return w
}

// pass settles, lets time pass, and settles again.
func (w sickCluster) pass(d time.Duration) {
	w.t.Helper()
	w.Settle()
	w.Advance(d)
	w.Settle()
	w.Load(w.t, w.policy)
}

func (w sickCluster) out(name string) bool { return w.Node(name).Spec.Unschedulable }

func (w sickCluster) drains() []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(w.t, w.List(w.t.Context(), &list))
	return list.Items
}

// cure takes n1 through a fault that its reboot cures.
func (w sickCluster) cure() {
	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	w.SetFault(false, "n1")
	w.Boot("n1")
	w.pass(10 * time.Minute)
	require.False(w.t, w.out("n1"))
}

func TestANodeStaysOutAcrossItsRebootUntilItHasBeenHealthy(t *testing.T) {
	w := withPolicy(t, v1alpha1.ThenReboot)
	w.Put(build.Pod("web-1", "n1"))
	w.SetFault(true, "n1")
	w.pass(4 * time.Minute)
	assert.False(t, w.out("n1"))
	w.pass(time.Minute)
	assert.Empty(t, w.Operations(), "its pod is still shutting down")
	w.ShutDown()
	w.pass(0)
	assert.Equal(t, []string{"Restart n1"}, w.Operations())

	w.SetFault(false, "n1")
	w.pass(20 * time.Minute)
	w.Boot("n1")
	w.pass(9 * time.Minute)
	assert.True(t, w.out("n1"), "healthyFor counts from the end of the reboot")
	w.pass(time.Minute)
	assert.False(t, w.out("n1"))
	assert.Empty(t, w.drains())
	assert.ElementsMatch(t, []string{"Drain n1 Drained", "Reboot n1 Completed"}, w.History(t))
	entry := w.Disruptions(t)[0]
	assert.Equal(t, "NodeHealthPolicy disks", entry.RequestedBy)
	assert.Equal(t, "rule disk: DiskBroken is True (BadBlocks) on /dev/sda", entry.Reason)
}

func TestAFaultThatSurvivesTheLastStepNeedsAPerson(t *testing.T) {
	w := withPolicy(t, v1alpha1.ThenReboot)
	receiver := functiontest.NewReceiver(t, "127.0.0.1")
	w.Settings.NotifyURL = receiver.URL
	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	w.Boot("n1")
	w.pass(4 * time.Minute)
	assert.Equal(t, v1alpha1.HealthHealing, w.policy.Status.Nodes[0].State, "the detector may not have started again")
	w.pass(time.Minute)
	assert.Equal(t, []string{"n1 needs a person: rule disk matches after its last step, Reboot: fix the node, and run `nodekeeper release n1`"}, w.policy.Status.Waiting)

	w.SetFault(false, "n1")
	w.pass(time.Minute)
	w.pass(48 * time.Hour)
	assert.True(t, w.out("n1"))
	assert.Equal(t, []string{"Restart n1"}, w.Operations())
	assert.Equal(t, 1, receiver.Count("needs a person: Drain of n1"))

	queued := build.Drain("d", "n2", v1alpha1.NodeDrainSpec{})
	w.Put(queued)
	w.Settle()
	assert.Contains(t, w.Step("drain", "d").Reason, "has n1 (NodeDrain n1-health-", "the node uses a slot")
	w.Remove(t, &w.drains()[1])
	w.pass(0)
	assert.False(t, w.out("n1"))
}

func TestEachRecurrenceTakesTheNextStep(t *testing.T) {
	w := withPolicy(t, v1alpha1.ThenReboot, v1alpha1.ThenDestroy)
	w.cure()
	w.pass(23 * time.Hour)
	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	assert.Equal(t, []string{"Restart n1", "Delete n1"}, w.Operations())
}

func TestTheCountIsForgottenAfterAQuietDay(t *testing.T) {
	w := withPolicy(t, v1alpha1.ThenReboot, v1alpha1.ThenDestroy)
	w.cure()
	w.pass(24 * time.Hour)
	assert.Empty(t, w.policy.Status.Nodes)
	w.cure()
	assert.Equal(t, []string{"Restart n1", "Restart n1"}, w.Operations())
}

func TestByDefaultANodeIsHeldUntilItsFaultClearsAndOnlyOnce(t *testing.T) {
	w := withPolicy(t)
	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	w.pass(time.Hour)
	assert.Equal(t, v1alpha1.HealthHeld, w.policy.Status.Nodes[0].State)
	w.SetFault(false, "n1")
	w.pass(10 * time.Minute)
	assert.False(t, w.out("n1"))

	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	w.SetFault(false, "n1")
	w.pass(time.Hour)
	assert.True(t, w.out("n1"))
	assert.Equal(t, v1alpha1.HealthNeedsPerson, w.policy.Status.Nodes[0].State)
	assert.Empty(t, w.Operations())
}

func TestAStepThatFailsIsNoReasonForTheNext(t *testing.T) {
	w := withPolicy(t, v1alpha1.ThenUpdate, v1alpha1.ThenDestroy)
	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	w.pass(time.Hour)
	assert.Contains(t, w.policy.Status.Waiting[0], "n1 needs a person: the step Update is Failed")
	assert.Empty(t, w.Operations())
}

func TestADrainThatTimesOutNeedsAPersonAndKeepsItsNode(t *testing.T) {
	w := withPolicy(t, v1alpha1.ThenReboot)
	w.Edit(t, w.policy, func() { w.policy.Spec.Drain = &v1alpha1.DrainTemplate{OnTimeout: v1alpha1.OnTimeoutRelease} })
	w.Put(build.Pod("web-1", "n1", build.Bare))
	w.SetFault(true, "n1")
	w.pass(5 * time.Minute)
	w.pass(time.Hour)
	assert.Contains(t, w.policy.Status.Waiting[0], "n1 needs a person: its drain is TimedOut")
	assert.True(t, w.out("n1"))
}

func TestWhatADryRunDecidedIsDecidedAgainWithinMaxPerHour(t *testing.T) {
	w := withPolicy(t)
	w.Edit(t, w.policy, func() { w.policy.Spec.MaxPerHour = new(int32(1)) })
	w.DryRun = true
	w.SetFault(true, "n1", "n2")
	for range 3 {
		w.pass(time.Hour)
	}
	require.ElementsMatch(t, []string{"Drain n1 DryRun", "Drain n2 DryRun"}, w.History(t))
	w.DryRun = false
	w.pass(5 * time.Minute)
	assert.Len(t, w.drains(), 1)
}

func TestNoStepIsSentOnceItsGroundsAreInDoubt(t *testing.T) {
	for want, change := range map[string]func(sickCluster){
		"matches more than half of the nodes": func(w sickCluster) { w.SetFault(true, "n2", "n3") },
		"the storm brake is on":               func(w sickCluster) { w.Fail("n2", "n3", "n4") },
		"has been deleted":                    func(w sickCluster) { w.Remove(w.t, w.policy) },
		"finds no fault on the node now":      func(w sickCluster) { w.SetFault(false, "n1") },
		"no longer has that step": func(w sickCluster) {
			w.Edit(w.t, w.policy, func() { w.policy.Spec.Rules[0].Steps = []v1alpha1.Then{v1alpha1.ThenHold} })
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := withPolicy(t, v1alpha1.ThenDestroy)
			w.Settings.MaxUnavailable = intstr.FromInt32(5)
			w.SetFault(true, "n1")
			w.Settle()
			w.Advance(5 * time.Minute)
			w.Settle("health", "drain")
			require.Len(t, w.drains(), 2)
			change(w)
			w.Settle("finish")
			var reasons string
			for _, d := range w.drains() {
				reasons += w.Step("finish", d.Name).Reason
			}
			assert.Contains(t, reasons, want)
			w.Settle()
			assert.Empty(t, w.Operations())
			assert.True(t, w.out("n1"))
		})
	}
}

func TestNoNodeIsTakenOutWhileSomethingHoldsThePolicy(t *testing.T) {
	for want, change := range map[string]func(sickCluster){
		"whatever sets it is suspected":    func(w sickCluster) { w.SetFault(true, "n2", "n3") },
		"the storm brake is on":            func(w sickCluster) { w.Fail("n2", "n3", "n4") },
		"Freeze stop is on: incident 4711": func(w sickCluster) { w.Put(build.Freeze(v1alpha1.FreezeSpec{})) },
		"another tool is working":          func(w sickCluster) { w.EditNode("n1", build.Annotation("karpenter.sh/do-not-repair", "true")) },
	} {
		t.Run(want, func(t *testing.T) {
			w := withPolicy(t)
			w.SetFault(true, "n1")
			change(w)
			w.pass(time.Hour)
			assert.Empty(t, w.drains())
			assert.Contains(t, w.policy.Status.Waiting[0], want)
		})
	}
}

func TestAWarningGoesOnThePolicyThatItIsAbout(t *testing.T) {
	w, later := withPolicy(t), build.HealthPolicy(time.Minute)
	later.Name, later.Spec.Rules[0].Condition.Type = "later", "Other"
	w.Put(later)
	w.SetFault(true, "n1")
	w.Settle()
	w.Advance(5 * time.Minute)
	for _, name := range []string{"n2", "n3", "n4"} {
		w.SetCondition(t, name, corev1.NodeCondition{Type: "Other", Status: corev1.ConditionTrue})
	}
	w.Step("health", "")
	assert.Regexp(t, `^\[Normal Health: update NodeHealthPolicy disks: rule disk matches n1\]$`, fmt.Sprint(w.Events(t, "disks")))
	assert.Regexp(t, `^\[Warning DetectorSuspected: update NodeHealthPolicy later`, fmt.Sprint(w.Events(t, "later")))
}

func TestMaxPerHourAndTheNodeBudgetApply(t *testing.T) {
	w := withPolicy(t)
	w.Nodes("n6")
	w.SetFault(false, "n6")
	w.Edit(t, w.policy, func() { w.policy.Spec.MaxPerHour = new(int32(2)) })
	w.SetFault(true, "n1", "n2", "n3")
	w.pass(5 * time.Minute)
	assert.Equal(t, []bool{true, false, false}, []bool{w.out("n1"), w.out("n2"), w.out("n3")})
	assert.Contains(t, w.policy.Status.Waiting, "n3: rule disk matches, but the policy's maxPerHour is reached")

	w.SetFault(false, "n2")
	w.pass(0)
	assert.Len(t, w.drains(), 1, "a drain that has not started is withdrawn with its fault")
	w.pass(time.Hour)
	assert.Len(t, w.drains(), 2)
}

func TestARuleGoesByItsPatternsAndNotByTheNodesClock(t *testing.T) {
	w := withPolicy(t)
	w.Edit(t, w.policy, func() {
		w.policy.Spec.Rules[0].Condition.Reason, w.policy.Spec.Rules[0].Condition.Message = "Xid(48|79)", "GPU"
	})
	report := func(node, reason, message string) {
		w.SetCondition(t, node, corev1.NodeCondition{
			Type: build.Fault, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(w.Now().Add(-time.Hour)),
		})
	}
	report("n1", "NvidiaXid79Error", "on GPU 0")
	report("n2", "NvidiaXid13Error", "on GPU 0")
	report("n3", "NvidiaXid79Error", "on a switch")
	report("n4", "NvidiaXid79Error", "on GPU 0")
	w.Fail("n4")
	w.pass(time.Minute)
	assert.Empty(t, w.drains())
	w.pass(4 * time.Minute)
	require.Len(t, w.drains(), 1)
	assert.Equal(t, "n1", w.drains()[0].Spec.NodeName)
}

func TestAPolicyThatMakesNoSenseIsRefusedOnEntry(t *testing.T) {
	r := functiontest.New(t)
	for want, condition := range map[string]v1alpha1.ConditionMatch{
		"error parsing regexp":         {Type: "GpuXid", Status: "True", Reason: "Xid(48"},
		"is for nodes that are Ready":  {Type: "Ready", Status: "False"},
		`Unsupported value: "Failing"`: {Type: "GpuXid", Status: "Failing"},
	} {
		policy := build.HealthPolicy(0)
		policy.Spec.Rules[0].Condition = condition
		assert.ErrorContains(t, r.Create(t.Context(), policy), want)
	}
}

func TestTheReadyMadePoliciesFindTheirDetectorsFaults(t *testing.T) {
	r := functiontest.New(t)
	r.Settings.MaxUnavailable = intstr.FromInt32(9)
	r.Kubectl(t, "apply", "--validate=strict", "-f", cluster.Path("deploy/health"))
	for name, c := range map[string]corev1.NodeCondition{
		"npd-broken": {Type: "ReadonlyFilesystem", Status: "True"}, "npd-well": {Type: "ReadonlyFilesystem", Status: "False"},
		"eks-broken": {Type: "AcceleratedHardwareReady", Status: "False", Message: "detected XID-79"}, "eks-well": {Type: "KernelReady", Status: "True"},
		"gpu-broken": {Type: "SysLogsXIDError", Status: "True"}, "gpu-well": {Type: "SysLogsXIDError", Status: "False"},
	} {
		r.Put(build.Node(name, build.Label("nvidia.com/gpu.present", "true")))
		r.SetCondition(t, name, c)
	}
	r.Settle()
	r.Advance(time.Hour)
	r.Settle()
	assert.ElementsMatch(t, []string{"Restart npd-broken", "Restart eks-broken", "Restart gpu-broken"}, r.Operations())
}
