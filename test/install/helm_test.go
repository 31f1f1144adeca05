package install_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestTheChartsHookReleasesEveryNodeOrSaysWhichItCannot(t *testing.T) {
	cluster.Binary(t)
	s := simulation.New(t, cluster.Start(t, cluster.Options{Live: true}))
	hook := chart(t, cluster.Namespace, "{}").named("nodekeeper-pre-delete")
	apply(t, s.Cluster, hook.where(func(obj *unstructured.Unstructured) bool { return obj.GetKind() != "Job" }))
	job := podOf(t, hook.of("Job.batch")[0])
	cluster.Eventually(t, "the hook's role to apply", func() bool {
		return s.Allows(t, job.ServiceAccountName, cluster.Access{Verb: "list", Resource: "nodes"})
	})
	s.Nodes([]string{"sick", "spare-1", "spare-2"})
	policy := build.HealthPolicy(0)
	s.Add(t, policy)
	s.SetCondition(t, "sick", corev1.NodeCondition{Type: build.Fault, Status: corev1.ConditionTrue})
	run := s.Run()
	s.AwaitNode("sick", "to be cordoned", func(n *corev1.Node) bool { return n.Spec.Unschedulable })
	freeze := build.Freeze(v1alpha1.FreezeSpec{})
	freeze.Name = "uninstalling"

	remote := build.Drain("remote", "far", v1alpha1.NodeDrainSpec{Cluster: "edge"})
	s.Add(t, remote)
	untouched := s.Launch(job.ServiceAccountName, nil, job.Containers[0].Args...)
	assert.Equal(t, 1, untouched.ExitCode(t))
	assert.Contains(t, untouched.Log(), "no node was released: NodeDrain remote is of another cluster")
	require.True(t, s.Has(t, remote))
	s.Remove(t, remote)

	run.Stop(t)
	refused := s.Launch(job.ServiceAccountName, nil, append(job.Containers[0].Args, "--timeout=1s")...)
	assert.Equal(t, 1, refused.ExitCode(t))
	assert.Contains(t, refused.Log(), "nodekeeper stays installed, because it has not released sick")
	assert.False(t, s.Has(t, freeze))

	s.Run()
	s.AwaitNode("sick", "to be held again", func(n *corev1.Node) bool {
		return n.Spec.Unschedulable && strings.Contains(s.Kubectl(t, "get", "nodedrains"), "Drained")
	})
	done := s.Launch(job.ServiceAccountName, nil, job.Containers[0].Args...)
	require.Zero(t, done.ExitCode(t), done.Log())
	node := build.Node("sick")
	s.Load(t, node)
	assert.False(t, node.Spec.Unschedulable)
	assert.True(t, s.Has(t, policy), "the user's objects stay")
	require.True(t, s.Has(t, freeze))
	s.Kubectl(t, "delete", "clusterrole", "nodekeeper-drain")
	s.AwaitGone(freeze)
}

// No controller runs here, so the hook's Job never ends.
func TestHelmTakesAnInstallOverAndRecoversFromAnUninstallThatFails(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	c.Kubectl(t, "apply", "--server-side", "--kustomize", cluster.Path(standalone))
	policy := build.Policy("web", 0, "")
	c.Add(t, policy)
	helm := func(command string) error {
		command = strings.Replace(command, "CHART", cluster.Path("deploy/chart")+" --set image.repository=example.invalid/nodekeeper,image.tag=v1", 1)
		if out, err := c.Command(t, cluster.Program(t, "helm"), strings.Fields(command)...).CombinedOutput(); err != nil {
			return fmt.Errorf("helm %s: %s", command, out)
		}
		return nil
	}
	require.NoError(t, helm("install first CHART -n nodekeeper --take-ownership --force-conflicts"))
	require.Error(t, helm("uninstall first -n nodekeeper --timeout 1s"))
	require.NoError(t, helm("rollback first 1 -n nodekeeper"))
	require.NoError(t, helm("upgrade first CHART -n nodekeeper"))
	require.NoError(t, helm("uninstall first -n nodekeeper --no-hooks"))
	require.NoError(t, helm("install second CHART -n default --take-ownership"))
	assert.True(t, c.Has(t, policy))
}
