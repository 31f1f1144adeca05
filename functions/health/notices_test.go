package health_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// shipped is five nodes under one of the policies in deploy/health.
func shipped(t *testing.T, name string) sickCluster {
	w := sickCluster{functiontest.New(t), t, &v1alpha1.NodeHealthPolicy{}}
	w.Nodes("n1", "n2", "n3", "n4", "n5")
	raw, err := os.ReadFile(cluster.Path("deploy/health/" + name + ".yaml"))
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalStrict(raw, w.policy))
	w.Put(w.policy)
	return w
}

func (w sickCluster) scheduleEvent(kind string, names ...string) {
	for _, name := range names {
		w.SetCondition(w.t, name, corev1.NodeCondition{
			Type: "VMEventScheduled", Status: corev1.ConditionTrue, Reason: "VMEventScheduled", Message: kind + " Scheduled: Mon, 03 Aug 2026 08:18:16 GMT.",
		})
	}
}

func (w sickCluster) urgent() (nodes []string) {
	for _, d := range w.drains() {
		if d.Spec.Urgent {
			nodes = append(nodes, d.Spec.NodeName)
		}
	}
	return nodes
}

func TestAzuresFreezeDrainsNothingAndItsRebootWaitsForASlot(t *testing.T) {
	w := shipped(t, "aks")
	w.scheduleEvent("Freeze", "n1", "n2", "n3", "n4", "n5")
	w.pass(time.Hour)
	assert.Empty(t, w.drains())

	w.scheduleEvent("Reboot", "n1", "n2")
	w.pass(0)
	assert.NotEqual(t, w.out("n1"), w.out("n2"))
	assert.Empty(t, w.urgent())

	w.scheduleEvent("Terminate", "n1", "n2")
	w.pass(0)
	assert.True(t, w.out("n1") && w.out("n2"), "the queued drain becomes urgent")
}

func TestAWaveOfPreemptionsIsDrainedUpToTheCap(t *testing.T) {
	w := shipped(t, "aks")
	w.Edit(t, w.policy, func() { w.policy.Spec.MaxPerHour = new(int32(4)) })
	w.Put(build.Freeze(v1alpha1.FreezeSpec{}))
	w.EditNode("n1", build.Cordoned, build.Taint("remediator.kubernetes.azure.com/unschedulable", corev1.TaintEffectNoSchedule))
	w.scheduleEvent("Preempt", "n1", "n2", "n3", "n4", "n5")
	w.pass(30 * time.Minute)
	assert.Empty(t, w.policy.Status.Suspected)
	assert.Equal(t, []string{"Drain n1 Drained", "Drain n2 Drained", "Drain n3 Drained", "Drain n4 Drained"}, slices.Sorted(slices.Values(w.History(t))))
	assert.Equal(t, []string{"n1", "n2", "n3", "n4"}, w.urgent())
}

func TestGKEsTaintHoldsANodeEachTimeAndNeedsNobody(t *testing.T) {
	w := shipped(t, "gke")
	for range 3 {
		w.EditNode("n1", build.Taint("cloud.google.com/impending-node-termination", corev1.TaintEffectNoSchedule))
		w.pass(time.Hour)
		assert.Equal(t, []string{"n1"}, w.urgent())
		assert.Equal(t, v1alpha1.HealthHealing, w.policy.Status.Nodes[0].State)

		w.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Taints = nil }))
		w.pass(2 * time.Minute)
		assert.False(t, w.out("n1"))
	}
}

func TestGKEsScheduledMaintenanceIsDrainedForShortlyBefore(t *testing.T) {
	const key = "cloud.google.com/scheduled-maintenance-time"
	w := shipped(t, "gke")
	starts := w.Now().Add(72 * time.Hour).Unix()
	w.EditNode("n1", build.Label(key, fmt.Sprint(starts)))
	w.EditNode("n2", build.Label(key, "soon"))
	w.pass(67 * time.Hour)
	assert.Empty(t, w.drains())

	w.pass(time.Hour)
	require.Len(t, w.drains(), 1)
	assert.Equal(t, starts, w.drains()[0].Spec.Deadline.Unix())
	assert.True(t, w.out("n1"))
}

func TestAFreezeHoldsScheduledMaintenanceOnlyUntilItIsUrgent(t *testing.T) {
	w := shipped(t, "gke")
	w.Put(build.Freeze(v1alpha1.FreezeSpec{}))
	w.EditNode("n1", build.Label("cloud.google.com/scheduled-maintenance-time", fmt.Sprint(w.Now().Add(3*time.Hour).Unix())))
	w.pass(time.Hour)
	assert.False(t, w.out("n1"))
	w.pass(90 * time.Minute)
	assert.True(t, w.out("n1"))
}

func TestALabelOnMostNodesIsSuspectedUnlessItsRuleIsUrgent(t *testing.T) {
	w := withPolicy(t)
	w.Edit(t, w.policy, func() {
		w.policy.Spec.Rules = []v1alpha1.HealthRule{{Name: "bad", Label: &v1alpha1.KeyMatch{Key: "disk", Value: "bad"}}}
	})
	for _, name := range []string{"n1", "n2", "n3"} {
		w.EditNode(name, build.Label("disk", "bad"))
	}
	w.pass(time.Hour)
	assert.Empty(t, w.drains())

	w.EditNode("n2", build.Label("disk", "not-bad"))
	w.EditNode("n3", build.Label("disk", "good"))
	w.pass(time.Hour)
	assert.True(t, w.out("n1"))
	assert.Len(t, w.drains(), 1)

	both := build.HealthPolicy(0)
	both.Name, both.Spec.Rules[0].Taint = "both", &v1alpha1.KeyMatch{Key: "a"}
	assert.ErrorContains(t, w.Create(t.Context(), both), "exactly one of condition, label and taint")
}
