package safety_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// withFargate has three machines, and 18 Nodes that are none. All are in the pool.
func withFargate(t *testing.T) (s fixture, virtual []string) {
	s = newFixture(t, 3, six[:3], inPool)
	kinds := []build.Option{build.Label("eks.amazonaws.com/compute-type", "fargate"), build.Label("type", "virtual-kubelet")}
	for i := range 18 {
		virtual = append(virtual, fmt.Sprint("f", i))
		s.Add(t, build.Node(virtual[i], inPool, kinds[i%2]))
	}
	return s, virtual
}

func TestAFalseAlarmOnEveryMachineIsSuspectedAmongFargateNodes(t *testing.T) {
	s, _ := withFargate(t)
	s.Kubectl(t, "apply", "-f", cluster.Path("deploy/health/eks.yaml"))
	for _, name := range six[:3] {
		s.SetCondition(t, name, corev1.NodeCondition{Type: "KernelReady", Status: corev1.ConditionFalse})
	}
	s.pass(time.Hour)
	assert.Empty(t, s.cordoned(six[:3]))
	assert.Contains(t, s.Step("health", "").Reason, "is suspected")
}

func TestANodeWithNoDetectorSaysNothingOfTheDetector(t *testing.T) {
	s := newFixture(t, 3, six)
	s.Put(build.HealthPolicy(0))
	s.SetFault(true, "n1", "n2")
	s.SetFault(false, "n3")
	s.Settle()
	assert.Empty(t, s.cordoned(six))

	s.SetFault(false, "n4")
	s.Settle()
	assert.Equal(t, []string{"n1", "n2"}, s.cordoned(six))
}

func TestTheStormBrakeCountsOnlyMachines(t *testing.T) {
	s, virtual := withFargate(t)
	s.Put(build.Pod("web-1", "n1"), build.Policy("web", 0, ""))
	s.Fail("n1", "n2")
	s.Settle()
	assert.Equal(t, []string{"web-1"}, s.Running())

	s.Fail(virtual...)
	s.Recover("n2")
	s.pass(time.Minute)
	assert.Empty(t, s.Running())
}

func TestTheNodeBudgetCountsOnlyMachines(t *testing.T) {
	s, virtual := withFargate(t)
	s.Settings.MaxUnavailable = intstr.FromString("10%")
	s.Fail(virtual[0])
	for _, name := range six[:3] {
		s.request(name, spec{})
	}
	s.Settle()
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
}

func TestNoGroupHasAFargateNodeAndNoProviderIsAskedAboutOne(t *testing.T) {
	s, virtual := withFargate(t)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{RebootWhen: rebootRequired}))
	s.askForReboot(virtual[0])
	s.Fail(virtual[1])
	s.pass(time.Hour)
	assert.NotContains(t, s.Node(virtual[0]).Labels, v1alpha1.LabelGroup)
	assert.Empty(t, s.drains())
	assert.True(t, s.Has(t, build.Node(virtual[1])), "the cloud has no such machine")
}

func TestARolloutPassesOverAWindowsNodeThatOnlyALinuxPodCouldReboot(t *testing.T) {
	s := newFixture(t, 1, six[:2], inPool)
	s.EditNode("n1", build.Label(corev1.LabelOSStable, "windows"))
	s.Cloud.Set(cloud.Machine{Name: "n1", Pool: "g", Cannot: []provider.Operation{provider.Restart}})
	s.Step("remedy", "n1")
	s.Put(build.PodTemplate("nodekeeper-reboot"), build.Group("g", v1alpha1.NodeGroupSpec{RebootWhen: rebootRequired}))
	s.askForReboot("n1", "n2")
	s.Settle()
	assert.Equal(t, []string{"n2"}, s.cordoned(six[:2]))
	assert.Contains(t, s.waiting(), "n1 is passed over, because the PodTemplate nodekeeper/nodekeeper-reboot is for linux, and the node runs windows: reboot it by hand")
	assert.Contains(t, s.History(t), "Reboot n1 NeedsPerson")
}
