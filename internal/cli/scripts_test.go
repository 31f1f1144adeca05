package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/functiontest"
)

func TestDrainSaysAtTheStartThatItWouldWaitForEver(t *testing.T) {
	const warning = "b, c will stay queued"
	for flag, warns := range map[string]bool{"--then=Hold": true, "--urgent": false, "--then=DeleteNode": false} {
		r := functiontest.New(t)
		r.Nodes("a", "b", "c")
		out, code := execute(t, r, "drain", "a", "b", "c", "--wait=false", flag)
		assert.Zero(t, code)
		assert.Equal(t, warns, strings.HasPrefix(out, "warning: "+warning), out)
	}
}

func TestDrainSaysWhatItCanWithoutTheRightToReadTheNodeBudget(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("a", "b")
	r.Kubectl(t, "create", "clusterrolebinding", "requester", "--clusterrole=nodekeeper-requester", "--serviceaccount=nodekeeper:nodekeeper-deadletter")
	defer r.Kubectl(t, "delete", "clusterrolebinding", "requester")
	cluster.Eventually(t, "the role to apply", func() bool {
		return r.Allows(t, "nodekeeper-deadletter", cluster.Access{Verb: "list", Resource: "nodes"})
	})

	out, code := launch(t, r.KubeconfigOf(t, "nodekeeper-deadletter"), "", "drain", "a", "b", "--wait=false").wait()
	assert.Zero(t, code)
	assert.Contains(t, out, "warning: any of the 2 nodes that do not fit in the node budget will stay queued")
}

func TestTheCommandsShowAMisspeltNodeName(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("worker-1")
	r.Put(build.Drain("d", "wroker-1", v1alpha1.NodeDrainSpec{}))
	r.Settle("drain")

	out, code := execute(t, r, "drain", "--attach", "wroker-1")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, `✗ nothing was drained, because there is no Node wroker-1; did you mean "worker-1"?`)
	out, _ = execute(t, r, "status")
	assert.Contains(t, out, "nothing was drained, because there is no Node wroker-1")
}

func TestDrainingAgainRetriesADrainThatTimedOut(t *testing.T) {
	r, pdb := functiontest.New(t), build.PDB("api", "api", build.Counted(1, 1, 1))
	r.Put(build.Node("n1"), build.Pod("api-1", "n1"), pdb)
	execute(t, r, "drain", "n1", "--wait=false")
	r.Settle("drain")
	r.Advance(2 * time.Hour)
	r.Settle("drain")
	require.Equal(t, v1alpha1.PhaseTimedOut, requests(t, r)[0].Status.Phase)
	r.Remove(t, pdb)

	again := launch(t, r.Kubeconfig, "", "drain", "n1")
	again.await(t, "n1: Queued")
	assert.NotContains(t, r.Settle("drain", "release"), "release Node n1")
	assert.Equal(t, []string{"api-1"}, r.ShutDown())
	out, code := serve(t, r, again)
	assert.Zero(t, code)
	assert.Contains(t, out, "which timed out, to try again")
	assert.NotContains(t, out, "PDB")
}

func TestDisableEvictionDeletesPodsAtOnce(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("n1"), build.Pod("api-1", "n1"), build.PDB("api", "api", build.Counted(1, 1, 1)), build.Pod("debug", "n1", build.Bare))
	out, code := execute(t, r, "drain", "n1", "--disable-eviction", "--wait=false")
	assert.Equal(t, 1, code)
	assert.Equal(t, "error: nothing was drained: default/debug have no controller, so --disable-eviction needs --force\n", out)

	out, code = execute(t, r, "drain", "n1", "--disable-eviction", "--force", "--timeout=5m", "--chunk-size=100", "--wait=false")
	assert.Zero(t, code)
	assert.Contains(t, out, "warning: --disable-eviction deletes pods at once, whatever their PodDisruptionBudgets and opt-outs say")
	assert.Subset(t, r.Settle("drain"), []string{"delete Pod default/api-1", "delete Pod default/debug"})
}

func TestSkipWaitForDeleteTimeoutLeavesAStuckPodBehind(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("n1"), build.Pod("stuck-1", "n1", build.Finalizer("example.invalid/backup")))
	out, code := execute(t, r, "drain", "n1", "--skip-wait-for-delete-timeout=60", "--wait=false")
	require.Zero(t, code, out)
	r.Settle("drain")
	r.Advance(time.Minute)
	assert.Empty(t, r.Settle("drain"), "the 60 s start when the grace period ends")
	r.Advance(31 * time.Second)
	r.Settle("drain")

	out, code = execute(t, r, "drain", "--attach", "n1")
	assert.Zero(t, code)
	assert.Contains(t, out, "still on the node: default/stuck-1")
}

func TestKubectlsConnectionFlagsWork(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	empty := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	out, code := launch(t, empty, "", "plan", "n1", "-s", r.Config.Host, "--token", r.Config.BearerToken, "--tls-server-name=kubernetes",
		"--certificate-authority", filepath.Join(r.Dir, "apiserver.crt"), "--disable-compression", "--cache-dir", t.TempDir()).wait()
	assert.Zero(t, code, out)
	out, code = execute(t, r, "plan", "n1", "--cluster=local", "--user=admin", "--as=nobody", "--as-uid=1")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, `User "nobody" cannot get`)

	out, _ = launch(t, empty, "", "plan", "--request-timeout=1s").wait()
	assert.Equal(t, "error: finding the cluster: there is none: set KUBECONFIG, or run in a pod\n", out)
}
