package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestAnObjectThatCannotBeDecodedIsReportedAndAffectsOnlyItself(t *testing.T) {
	s, held := simulation.Bare(t), build.Drain("held", "held", v1alpha1.NodeDrainSpec{})
	s.Settings = []string{"NODEKEEPER_MAX_UNAVAILABLE=3"}
	s.Add(t, build.Node("member", build.Label("pool", "big")), build.Node("held"), build.Node("queued"), build.Node("other"), build.Policy("web", 0, ""), held,
		build.Group("big", v1alpha1.NodeGroupSpec{Labels: map[string]string{"team": "shop"}}))
	keeper := s.Run()
	s.AwaitPhase(held, v1alpha1.PhaseDrained)
	s.AwaitNode("member", "to get its label", func(n *corev1.Node) bool { return n.Labels["team"] == "shop" })

	// One is there when nodekeeper starts, and the others come through its watches.
	require.Zero(t, keeper.Stop(t))
	s.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: NodeGroup, metadata: {name: big},
	  spec: {selector: {matchLabels: {pool: big}}, labels: {team: shop}, maxUnavailable: 9999999999}}`)
	keeper = s.Run()
	s.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: NodeDrain, metadata: {name: queued}, spec: {nodeName: queued, timeout: soon}}`)
	s.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: FailoverPolicy, metadata: {namespace: default, name: all}, spec: {selector: {}, after: 1d}}`)
	s.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: FailoverPolicy, metadata: {namespace: default, name: typo},
	  spec: {selector: {matchExpressions: [{key: app, operator: in}]}}}`)
	s.Corrupt(t, "NodeDrain", "held", "2030-01-02t03:04:05z", "status", "startedAt")
	awaitMetric(t, keeper, `invalid_objects{kind="NodeDrain"} 2`, true)
	awaitMetric(t, keeper, `invalid_objects{kind="FailoverPolicy"} 2`, true)

	other, unselected := plainDrainOf("other"), build.Pod("api-1", "failed")
	s.Add(t, other, unselected)
	s.AwaitPhase(other, v1alpha1.PhaseDrained)
	s.FailOver("failed")
	assert.True(t, s.Has(t, unselected), "a policy that cannot be decoded selects nothing")
	assert.Equal(t, "held other", s.Kubectl(t, "get", "nodes", "-o", "jsonpath={.items[?(@.spec.unschedulable)].metadata.name}"))
	assert.Contains(t, s.Kubectl(t, "get", "node", "member", "--show-labels"), "team=shop")
	// An earlier API server refuses any write to the status of an object whose spec breaks a rule.
	if s.AtLeast(t, "1.33") {
		assert.Contains(t, s.Kubectl(t, "get", "nodegroup", "big"), "the group is not valid, so it changes nothing: spec.maxUnavailable cannot be decoded")
	}

	status, err := s.Command(t, cluster.Binary(t), "status").CombinedOutput()
	require.NoError(t, err, string(status))
	for _, want := range []string{
		"NodeGroup big +spec.maxUnavailable cannot be decoded", "NodeDrain held +status.startedAt cannot be decoded", "NodeDrain queued +spec.timeout cannot be decoded",
		"FailoverPolicy default/all +spec.after cannot be decoded", `FailoverPolicy default/typo +spec.selector: "in" is not a valid`,
	} {
		assert.Regexp(t, want, string(status))
	}
}
