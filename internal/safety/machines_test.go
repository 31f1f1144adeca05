package safety_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

var (
	three        = simulation.Names("c", 3)
	etcdOnly     = build.Label("node-role.kubernetes.io/etcd", "true")
	urgentReboot = spec{Then: v1alpha1.ThenReboot, Urgent: true}
)

func TestARebootWaitsIfAnotherMemberFailsBeforeItIsSent(t *testing.T) {
	for name, when := range map[string]string{"after the drain": "/nodedrains/c-1", "as the attempt is recorded": "/nodes/c-1"} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 3, three, build.ControlPlane)
			s.request("c-1", urgentReboot)
			s.Settle("drain")
			if when == "/nodes/c-1" {
				s.Step("finish", "c-1")
			}
			s.whenNext(http.MethodPatch, when, func() { s.Fail("c-2") })
			s.Settle()
			s.Advance(2 * time.Hour)
			s.Settle()
			assert.Empty(t, s.Operations())
			assert.Equal(t, "Drained: taking c-1 down would leave 1 of 3 control-plane nodes (safety promise 2): wait for c-2 (not Ready)", s.state("c-1"))

			s.Recover("c-2")
			s.Settle()
			assert.Equal(t, []string{"Restart c-1"}, s.Operations())
			until, err := time.Parse(time.RFC3339, s.Node("c-1").Annotations[v1alpha1.AnnotationOutageUntil])
			require.NoError(t, err)
			assert.WithinDuration(t, s.Now().Add(s.Settings.FinishTimeout), until, time.Minute, "the wait has not shortened the outage")
		})
	}
}

func TestMembersGoOneAtATimeHoweverTheyAreLabelled(t *testing.T) {
	for name, role := range map[string]build.Option{
		"RKE2 and k3s etcd": etcdOnly, "RKE": build.Label("node-role.kubernetes.io/controlplane", "true"),
		"old kops": build.Label("kubernetes.io/role", "master"), "old kubeadm": build.Label("node-role.kubernetes.io/master", ""),
		"MicroK8s": build.Label("node.kubernetes.io/microk8s-controlplane", "microk8s-controlplane"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 3, three, role)
			for _, node := range three {
				s.request(node, spec{Then: v1alpha1.ThenReboot})
			}
			s.Settle()
			assert.Equal(t, []string{"Restart c-1"}, s.Operations())
			assert.Equal(t, []string{"c-1"}, s.cordoned(three))
		})
	}
}

func TestEtcdAndTheAPIServersAreCountedApart(t *testing.T) {
	s := newFixture(t, 5, three, etcdOnly)
	s.Put(build.Node("api-1", build.ControlPlane), build.Node("api-2", build.ControlPlane))
	s.Fail("c-3")
	s.request("c-1", urgentReboot)
	s.request("api-1", urgentReboot)
	s.Settle()
	assert.Equal(t, []string{"Restart api-1"}, s.Operations())
	assert.Contains(t, s.state("c-1"), "would leave 1 of 3 etcd members")
}

func TestAMemberThatDiedStillCountsUntilItIsReplacedOrAPersonSaysSo(t *testing.T) {
	for name, free := range map[string]func(fixture){
		"replaced":  func(s fixture) { s.Put(build.Node("c-4", build.ControlPlane)) },
		"recounted": func(s fixture) { s.Remove(s.t, build.ConfigMap("nodekeeper-control-plane", nil)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 3, three, build.ControlPlane)
			s.Remove(t, build.Node("c-3"))
			s.request("c-1", spec{Then: v1alpha1.ThenReboot})
			s.Settle()
			assert.Equal(t, "Drained: taking c-1 down would leave 1 of 3 control-plane nodes (safety promise 2): replace c-3; or, if the control plane "+
				"really is smaller now, count afresh with `kubectl -n nodekeeper delete configmap nodekeeper-control-plane`", s.state("c-1"))
			free(s)
			s.Settle()
			assert.Equal(t, []string{"Restart c-1"}, s.Operations())
		})
	}
}

func TestTwoMembersThatAreLeftOnPurposeCanBeRebootedButNotRemoved(t *testing.T) {
	s := newFixture(t, 3, three, build.ControlPlane)
	s.request("c-3", spec{Then: v1alpha1.ThenDeleteNode})
	s.Settle()
	require.Equal(t, "Completed", s.state("c-3"))

	s.request("c-1", urgentReboot)
	s.request("c-2", spec{Then: v1alpha1.ThenDestroy, Urgent: true})
	s.Settle()
	s.Boot("c-1")
	s.Settle()
	assert.Equal(t, []string{"Restart c-1"}, s.Operations())
	assert.Contains(t, s.state("c-2"), "would leave 1 of 2 control-plane nodes")
}

func TestAReadyMemberIsNotReappliedIntoAMinorityButOneThatIsDownIsRepaired(t *testing.T) {
	s := newFixture(t, 3, three, build.ControlPlane)
	s.Settings.Repair, s.Settings.RepairMaxAtOnce = true, 2
	s.Fail("c-2")
	s.Machine("c-1", provider.Failed)
	s.Step("remedy", "c-1")
	s.Advance(s.Settings.RepairAfter)
	s.Settle()
	assert.Equal(t, []string{"Restart c-2"}, s.Operations())
}

func TestAStaleNodeDoesNotTakeDownTheLiveMachineWithItsProviderID(t *testing.T) {
	const duplicate = "the node n-1 has the same providerID, and may be running on the same machine (safety promise 3): if this Node is a stale duplicate, run `kubectl delete node old`"
	s, record := newFixture(t, 3, simulation.Names("n", 2)), build.Record("old")
	s.Settings.Repair = true
	s.Add(t, build.Node("old", build.Unreachable, build.With(func(n *corev1.Node) { n.Spec.ProviderID = cloud.ProviderID("n-1") })))
	s.Settle()
	s.Advance(time.Hour)
	s.Step("remedy", "old")
	s.Load(t, record)
	assert.Equal(t, "the node is not Ready; no Restart, because "+duplicate, record.Status.Message)
	assert.Contains(t, strings.Join(s.Events(t, "old"), "\n"), "Warning DuplicateProviderID")

	s.request("old", spec{Then: v1alpha1.ThenDestroy, Urgent: true})
	s.Settle()
	assert.Equal(t, "Drained: "+duplicate, s.state("old"))
	assert.Empty(t, s.Operations())
}

func TestReappliesShareTheCapsOnRepairs(t *testing.T) {
	names := simulation.Names("n", 6)
	s := newFixture(t, 1, names)
	for _, name := range names {
		s.Machine(name, provider.Failed)
		s.Step("remedy", name)
	}
	assert.Equal(t, []string{"Reapply n-1"}, s.Operations(), "one at a time")
	for range 5 {
		s.Advance(time.Minute)
		s.Settle()
	}
	assert.Equal(t, []string{"Reapply n-1", "Reapply n-2", "Reapply n-3"}, s.Operations(), "three in an hour")
}

func TestOtherToolsMarksKeepRepairsOff(t *testing.T) {
	s := newFixture(t, 1, simulation.Names("n", 7))
	s.Settings.Repair, s.Settings.RepairMaxAtOnce = true, 3
	s.EditNode("n-1", build.Annotation("karpenter.sh/do-not-repair", "true"))
	s.EditNode("n-2", build.Taint("remediator.kubernetes.azure.com/unschedulable", corev1.TaintEffectNoSchedule))
	s.EditNode("n-3", build.Annotation("karpenter.sh/do-not-repair", "false"))
	s.Fail("n-1", "n-2", "n-3")
	s.Advance(s.Settings.RepairAfter)
	s.Settle()
	assert.Equal(t, []string{"Restart n-3"}, s.Operations())
}
