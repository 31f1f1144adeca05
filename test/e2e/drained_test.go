package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestTheGuardAllowsANodeThatHasBeenDrainedAsFarAsItCanBe(t *testing.T) {
	s := simulation.Live(t)
	s.Nodes([]string{"old"})
	s.Add(t, build.Deployment("operator", 1, build.Tolerant), build.Deployment("pinned", 1, build.Spec(func(s *corev1.PodSpec) { s.NodeName = "old" })), build.Deployment("logs", 1))
	var born int64
	for _, app := range []string{"operator", "pinned", "logs"} {
		born = max(born, s.AwaitServing(app, 1)[0].CreationTimestamp.Unix())
	}
	s.Guard()
	s.Run()
	deleteNode := func() error { return s.Delete(t.Context(), build.Node("old"), client.DryRunAll) }

	// Kubernetes keeps times in whole seconds.
	cluster.Eventually(t, "the pods to be older than any cordon", func() bool { return time.Now().Unix() > born })
	s.Kubectl(t, "cordon", "old")
	require.ErrorContains(t, deleteNode(), "Node old is Ready and runs 3 pods")

	s.Kubectl(t, "drain", "old", "--pod-selector", "app!=logs")
	s.AwaitServing("operator", 1)
	s.AwaitServing("pinned", 1)
	require.ErrorContains(t, deleteNode(), "Node old is Ready and runs 1 pod (default/logs-", "the two that came back do not count")

	nothing := build.Drain("only", "old", v1alpha1.NodeDrainSpec{OnlyPods: build.App("none")})
	s.Add(t, nothing)
	s.AwaitPhase(nothing, v1alpha1.PhaseDrained)
	require.ErrorContains(t, deleteNode(), "runs 1 pod", "a drain of only some pods does not drain the node")

	skipping := build.Drain("skipping", "old", v1alpha1.NodeDrainSpec{OnlyPods: build.App("none"), SkipPods: build.App("logs")})
	s.Add(t, skipping)
	s.AwaitPhase(skipping, v1alpha1.PhaseDrained)
	drainedAt := func(when time.Time) {
		s.EditStatus(t, skipping, func() {
			meta.FindStatusCondition(skipping.Status.Conditions, v1alpha1.ConditionDrained).LastTransitionTime.Time = when
		})
	}
	drainedAt(time.Now().Add(-time.Hour))
	require.ErrorContains(t, deleteNode(), "runs 1 pod", "that drain was of an earlier cordon")

	drainedAt(time.Now())
	assert.Contains(t, s.Kubectl(t, "delete", "node", "old"), "Warning: Node old is drained, but deleting it takes down 3 pods (default/logs-")
}
