package nodes_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestHealth(t *testing.T) {
	type health struct{ ready, unreachable, failing bool }
	for name, c := range map[string]struct {
		node build.Option
		want health
	}{
		"Ready":              {ready(corev1.ConditionTrue, 0, 0), health{ready: true}},
		"Ready, yet tainted": {build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute), health{ready: true, failing: true}},
		"False":              {notReady, health{failing: true}},
		"Unknown":            {unreachable, health{unreachable: true, failing: true}},
		"no condition":       {build.With(func(n *corev1.Node) { n.Status.Conditions = nil }), health{unreachable: true, failing: true}},
	} {
		n := build.Node("n1", c.node)
		assert.Equal(t, c.want, health{nodes.Ready(n), nodes.Unreachable(n), nodes.Failing(n)}, name)
	}
}

func TestANodeThatNeverReportedIsNotReadySinceItsCreation(t *testing.T) {
	assert.Equal(t, noon, nodes.NotReadySince(&corev1.Node{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: minute(0)}}))
}

func TestTheBrakeNeedsMoreThanHalfAndMoreThanOne(t *testing.T) {
	for _, c := range []struct {
		down, all int
		want      nodes.BrakeReason
	}{{0, 0, ""}, {1, 1, ""}, {1, 2, ""}, {2, 2, nodes.Storm}, {2, 3, nodes.Storm}, {2, 4, ""}, {3, 4, nodes.Storm}, {50, 100, ""}, {51, 100, nodes.Storm}} {
		states := nodes.States{}
		for i := range c.all {
			states[strconv.Itoa(i)] = nodes.State{Ready: i >= c.down}
		}
		assert.Equal(t, c.want, nodes.BrakeOf(states), "%d of %d", c.down, c.all)
	}
}

func TestOtherToolsMarks(t *testing.T) {
	for _, key := range []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "medik8s.io/drain", "aws-node-termination-handler/spot-itn"} {
		assert.Equal(t, key, nodes.OtherTool(build.Node("n1", build.Taint(key, corev1.TaintEffectNoSchedule))))
	}
	const kured, medik8s = "weave.works/kured-reboot-in-progress", "remediation.medik8s.io/exclude-from-remediation"
	assert.Equal(t, kured, nodes.OtherTool(build.Node("n1", build.Annotation(kured, ""))))
	assert.Equal(t, medik8s, nodes.OtherTool(build.Node("n1", build.Label(medik8s, "true"))))

	ours, err := nodes.AddMarks(build.Node("n1"), nodes.MarkOwner{Drain: "d"}, noon, nodes.NoRemediation)
	require.NoError(t, err)
	assert.Empty(t, nodes.OtherTool(ours))
}

func TestAMarkComesOffWithItsLastHolder(t *testing.T) {
	first, second := nodes.MarkOwner{Drain: "a", UID: "1"}, nodes.MarkOwner{Drain: "b", UID: "2"}
	for _, mark := range []nodes.Mark{nodes.Cordon, nodes.ExcludeFromLoadBalancers, nodes.OutOfService, nodes.NoScaleDown, nodes.NoRemediation, nodes.Outage, nodes.AllowDelete} {
		plain := build.Node("n1", build.Annotation("theirs", "x"), build.Taint("theirs", corev1.TaintEffectNoExecute))
		one, err := nodes.AddMarks(plain, first, noon, mark)
		require.NoError(t, err)
		again, _ := nodes.AddMarks(one, first, noon, mark)
		assert.Equal(t, one, again, mark)
		assert.True(t, nodes.HeldByDrain(one), mark)

		both, _ := nodes.AddMarks(one, second, noon, mark)
		left, removed, _ := nodes.Release(both, func(h nodes.MarkOwner) bool { return h == second })
		assert.Equal(t, one, left, mark)
		assert.Empty(t, removed, mark)

		left, removed, _ = nodes.Release(left, func(nodes.MarkOwner) bool { return true })
		assert.Equal(t, plain, left, mark)
		assert.Equal(t, []nodes.Mark{mark}, removed)
	}
}

func TestSomeoneElsesCordonIsNeverTakenOver(t *testing.T) {
	theirs := build.Node("n1", build.Cordoned)
	held, err := nodes.AddMarks(theirs, nodes.MarkOwner{Drain: "d"}, noon, nodes.Cordon)
	require.NoError(t, err)
	assert.Equal(t, theirs, held)
}

func TestDamagedMarksAreReportedNotGuessedAt(t *testing.T) {
	node := build.Node("n1", build.Annotation(v1alpha1.AnnotationMarks, "{"))
	_, err := nodes.AddMarks(node, nodes.MarkOwner{Fence: true}, noon, nodes.OutOfService)
	require.ErrorContains(t, err, "the annotation nodekeeper.io/marks of Node n1 is damaged")
	_, _, err = nodes.Release(node, func(nodes.MarkOwner) bool { return true })
	require.ErrorContains(t, err, "remove it, and undo by hand the marks that it lists")
}

func TestVersionSkew(t *testing.T) {
	assert.True(t, nodes.SameVersion("v1.34.3-eks-1", "1.34.3"))
	assert.False(t, nodes.SameVersion("v1.34.3", "v1.34.4"))
	assert.False(t, nodes.SameVersion("", ""))
	require.NoError(t, nodes.CheckUpdate("v1.33.5", "v1.34.9", "v1.34.3"))
	require.NoError(t, nodes.CheckUpdate("v1.33.5", "v1.33.1", "v1.34.3"))
	for target, want := range map[string]string{
		"v1.32.0": "v1.33.5 to v1.32.0 is a minor downgrade: replace the node instead",
		"v1.35.0": "v1.33.5 to v1.35.0 skips a minor version: go to v1.34 first",
		"v1.34.0": "kubelet v1.34.0 would be newer than the API server, v1.33.9: update the API server first",
		"latest":  `cannot read the version "latest"`,
	} {
		require.EqualError(t, nodes.CheckUpdate("v1.33.5", target, "v1.33.9"), want)
	}
}
