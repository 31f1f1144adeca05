package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestKubectlDrainIsAssistedAndSurvivesNodekeeper(t *testing.T) {
	s := simulation.Own(t)
	s.Nodes([]string{"n1"})
	s.Add(t, build.Deployment("web", 1, build.StartsIn(2*time.Second)), build.PDB("web", "web", build.NoneUnavailable))
	s.AwaitServing("web", 1)
	s.Nodes([]string{"n2"})
	webhook, nodekeeper := s.GuardAndAssist(), s.Run()
	watcher := s.Watch("web")
	awaitSurged := func(n int) {
		cluster.Eventually(t, "the number of surged pods", func() bool { return len(s.Pods(t, client.HasLabels{v1alpha1.LabelSurged})) == n })
	}
	// With the other node cordoned, a replacement has nowhere to go until the test lets it.
	drainHalfway := func(node, other string) (finish func()) {
		s.Kubectl(t, "cordon", other)
		drain := s.Command(t, cluster.Program(t, "kubectl"), "drain", node)
		require.NoError(t, drain.Start())
		awaitSurged(1)
		return func() {
			s.Kubectl(t, "uncordon", other)
			require.NoError(t, drain.Wait())
			s.AwaitServing("web", 1, node)
			awaitSurged(0)
		}
	}

	assert.Contains(t, s.Kubectl(t, "drain", "n1"), "nodekeeper is starting a replacement for pod default/web-")
	assert.Equal(t, "admin", s.Disruptions(t)[0].RequestedBy)

	finish := drainHalfway("n2", "n1")
	webhook.Kill()
	finish()
	webhook.Restart(t)

	// The evictor's own retries finish the drain.
	finish = drainHalfway("n1", "n2")
	nodekeeper.Kill()
	s.Kubectl(t, "uncordon", "n2")
	s.AwaitServing("web", 2)
	webhook.Kill()
	finish()
	webhook.Restart(t)
	nodekeeper.Restart(t)

	// The evictor gives up while nodekeeper is down.
	cluster.Eventually(t, "an eviction to be put off", func() bool {
		_, _ = s.TryKubectl(t, "drain", "n2", "--timeout=1s")
		return len(s.Pods(t, client.HasLabels{v1alpha1.LabelSurged})) == 1
	})
	nodekeeper.Kill()
	s.Kubectl(t, "uncordon", "n2")
	nodekeeper.Restart(t)
	awaitSurged(0)
	assert.Empty(t, s.Pods(t, client.HasLabels{v1alpha1.LabelAssisted}))
	assert.Equal(t, 1, watcher.Stop().FewestServing)
}

// The real controller scales an old ReplicaSet to zero if it has no Ready pod, and a surge hides that pod from it.
func TestASurgedPodOutlastsTwoRolloutsThatFindNoRoom(t *testing.T) {
	s := simulation.Own(t)
	s.Nodes([]string{"n1"})
	s.Add(t, build.Deployment("web", 1))
	s.AwaitServing("web", 1)
	watcher := s.Watch("web")
	s.Run()
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Surge: new(true)})
	s.Add(t, d)
	s.AwaitBlocker(d, "ReplacementNotReady")
	first := s.Pods(t, client.HasLabels{v1alpha1.LabelSurged})[0].Annotations[v1alpha1.AnnotationSurgedFrom]

	s.Kubectl(t, "set", "env", "deployment/web", "RELEASE=2")
	s.Kubectl(t, "wait", "deployment/web", "--for", "jsonpath={.status.observedGeneration}=2")
	s.Kubectl(t, "set", "env", "deployment/web", "RELEASE=3")
	s.Kubectl(t, "wait", "replicaset/"+first, "--for", "jsonpath={.spec.replicas}=0")
	s.Nodes([]string{"n2"})
	s.AwaitPhase(d, v1alpha1.PhaseDrained)
	assert.Equal(t, 1, watcher.Stop().FewestServing)
}
