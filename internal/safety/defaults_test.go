package safety_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

// withReset has a provider that can reset the machine n1, and can restart it unless that is ruled out.
func withReset(t *testing.T, cannot ...provider.Operation) fixture {
	s := newFixture(t, 1, six[:3])
	s.Cloud.Set(cloud.Machine{Name: "n1", CanReset: true, Cannot: cannot})
	s.Step("remedy", "n1")
	return s
}

func TestWhichWayARebootGoes(t *testing.T) {
	onlyReset := []provider.Operation{provider.Restart}
	for name, c := range map[string]struct {
		cannot                 []provider.Operation
		pod, silent, hardReset bool
		does                   []string
		says                   string
	}{
		"the pod, where it is installed": {pod: true, says: "by a one-shot pod"},
		"else the graceful way":          {does: []string{"Restart n1"}, says: "by the provider's graceful restart"},
		"never a reset unasked":          {cannot: onlyReset, says: "add the component deploy/maintenance, or ask for the provider's hard reset with hardReset"},
		"a reset by name":                {pod: true, hardReset: true, does: []string{"Reset n1"}, says: "by the provider's hard reset"},
		"a reset for a silent node":      {pod: true, silent: true, does: []string{"Reset n1"}, says: "by the provider's hard reset"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withReset(t, c.cannot...)
			if c.pod {
				s.Put(build.PodTemplate("nodekeeper-reboot"))
			}
			if c.silent {
				s.Fail("n1")
			}
			s.request("n1", spec{Then: v1alpha1.ThenReboot, HardReset: c.hardReset})
			s.Settle()
			s.Boot("n1")
			s.Recover("n1")
			s.Settle()
			assert.Equal(t, c.does, s.Operations())
			assert.Contains(t, s.Disruptions(t)[0].Message, c.says)
		})
	}
}

func TestANodeThatComesBackBeforeItsResetIsRebootedGracefully(t *testing.T) {
	s := withReset(t)
	s.Fail("n1")
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle("drain")
	s.Step("finish", "n1")
	require.True(t, s.drainOf("n1").Status.Finish.HardReset)
	s.Recover("n1")
	s.Settle()
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
}

func TestARepairResets(t *testing.T) {
	s := withReset(t)
	s.Settings.Repair = true
	s.Fail("n1")
	s.pass(6 * time.Minute)
	assert.Equal(t, []string{"Reset n1"}, s.Operations())
}

func TestANoExecuteTaintComesOnlyAfterThePodsThatItWouldEvictHaveBeenDrained(t *testing.T) {
	s := newFixture(t, 3, six[:3], inPool)
	forAMinute := build.Spec(func(p *corev1.PodSpec) {
		p.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(60))}}
	})
	s.Put(build.Pod("web-1", "n1"), build.Pod("web-2", "n2", forAMinute), build.Pod("gpu-1", "n1", build.Tolerant), build.Pod("gpu-3", "n3", build.Tolerant),
		build.Group("g", v1alpha1.NodeGroupSpec{Taints: []v1alpha1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoExecute}}}))
	tainted := func() (names []string) {
		for _, name := range six[:3] {
			if nodes.HasTaint(s.Node(name), "gpu") {
				names = append(names, name)
			}
		}
		return names
	}
	pdb := build.PDB("web", "web", build.Counted(2, 2, 2))
	s.Put(pdb)
	s.Settle()
	assert.Equal(t, []string{"n3"}, tainted())
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]), "the group takes one node at a time")

	s.EditStatus(t, pdb, func() { build.Counted(2, 1, 2)(pdb) })
	s.Settle()
	assert.Equal(t, []string{"n1", "n3"}, tainted())
	assert.Equal(t, []string{"gpu-1", "gpu-3", "web-2"}, s.Running())

	s.Remove(t, pdb)
	s.Settle()
	assert.Equal(t, six[:3], tainted())
	assert.Equal(t, []string{"gpu-1", "gpu-3"}, s.Running())
	assert.Empty(t, s.cordoned(six[:3]))
	assert.Empty(t, s.drains())
}

func TestADrainOfNoNodeFailsUnlessThatWasExpected(t *testing.T) {
	s := newFixture(t, 1, []string{"worker-1"})
	s.Put(build.Drain("a", "wroker-1", spec{}), build.Drain("b", "gone-1", spec{NodeUID: "1"}), build.Drain("c", "gone-2", spec{IgnoreNotFound: true}))
	s.Settle()
	assert.Contains(t, s.state("wroker-1"), `Failed: nothing was drained, because there is no Node wroker-1; did you mean "worker-1"?`)
	_, err := s.TryKubectl(t, "wait", "--for=condition=Drained", "nodedrain/a", "--timeout=0")
	require.Error(t, err)
	s.Kubectl(t, "wait", "--for=condition=Drained", "nodedrain/b", "nodedrain/c", "--timeout=0")
}

func TestADrainFromADryRunWaitsToBeAskedForAgain(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.DryRun = true
	s.request("n1", spec{Urgent: true})
	s.Settle()
	s.DryRun = false
	s.request("n2", spec{})
	s.pass(11 * time.Minute)
	assert.Equal(t, []string{"n2"}, s.cordoned(six[:3]), "it takes no slot either")
	assert.Equal(t, "Queued: the NodeDrain was made during a dry run (safety promise 6): "+
		"delete it, or ask for it again with `kubectl annotate nodedrain n1 nodekeeper.io/dry-run-`", s.state("n1"))
	assert.Contains(t, s.History(t), "Drain n1 Stuck")

	s.Kubectl(t, "annotate", "nodedrain", "n1", "nodekeeper.io/dry-run-")
	s.Settle()
	assert.Equal(t, []string{"n1", "n2"}, s.cordoned(six[:3]))
}
