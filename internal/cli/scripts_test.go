package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestDrainSaysAtTheStartThatItWouldWaitForEver(t *testing.T) {
	const warning = "b, c will stay queued"
	for flag, warns := range map[string]bool{"--then=Hold": true, "--urgent": false, "--then=DeleteNode": false} {
		r := functiontest.ForCommands(t)
		r.Nodes("a", "b", "c")
		out, code := execute(t, r, "drain", "a", "b", "c", "--wait=false", flag)
		assert.Zero(t, code)
		assert.Equal(t, warns, strings.HasPrefix(out, "warning: "+warning), out)
	}
}

// requester returns the kubeconfig of an account that has only the role nodekeeper-requester.
func requester(t *testing.T, r *functiontest.Harness) string {
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "requester"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "nodekeeper-requester"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "nodekeeper", Name: "nodekeeper-deadletter"}},
	}
	r.Add(t, binding)
	t.Cleanup(func() { assert.NoError(t, r.Delete(context.Background(), binding)) })
	cluster.Eventually(t, "the role to apply", func() bool {
		return r.Allows(t, "nodekeeper-deadletter", cluster.Access{Verb: "list", Resource: "nodes"})
	})
	return r.KubeconfigOf(t, "nodekeeper-deadletter")
}

func TestARequesterIsWarnedThatNodekeeperMayNotSurge(t *testing.T) {
	const warning = "warning: no pod can be surged, because nodekeeper lacks the rights: `nodekeeper check` has the fix"
	r := functiontest.ForCommands(t)
	r.Nodes("a", "b")
	kubeconfig := requester(t, r)
	out, code := launch(t, kubeconfig, "", "drain", "a", "--surge", "--delay", "45s", "--wait=false").wait()
	assert.Zero(t, code)
	assert.NotContains(t, out, warning)
	var requests v1alpha1.NodeDrainList
	require.NoError(t, r.List(t.Context(), &requests))
	assert.Equal(t, new(true), requests.Items[0].Spec.Surge)
	assert.Equal(t, &metav1.Duration{Duration: 45 * time.Second}, requests.Items[0].Spec.Delay)

	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "nodekeeper-drain"}}
	r.Edit(t, role, func() { role.Rules = nil })
	defer r.Kubectl(t, "apply", "--server-side", "--force-conflicts", "-k", cluster.Path("deploy/rbac"))
	out, _ = launch(t, kubeconfig, "", "drain", "b", "--surge", "--wait=false").wait()
	assert.Contains(t, out, warning)

	out, _ = execute(t, r, "drain", "b", "--dry-run=server")
	assert.Contains(t, out, warning)
	r.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_SURGE": "false"}))
	out, _ = execute(t, r, "drain", "b", "--dry-run=server")
	assert.NotContains(t, out, warning)
}

func TestStatusWhyAndHistoryShowAnotherToolsDrain(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Put(build.Node("a", build.Cordoned))
	r.Deploy(build.Deployment("web", 1), "a")
	require.False(t, r.AskToEvict(build.Pod("web-h-1", "a"), nil).Allowed)
	r.Settle("assist")
	r.Reconcile()

	out, _ := execute(t, r, "status")
	assert.Regexp(t, `ASSISTED POD .*\n *default/web-h-1 +a +\S+ +upgrader`, out)
	out, _ = execute(t, r, "why", "a")
	assert.Contains(t, strings.Join(strings.Fields(out), " "), "web-h-2 is Pending; upgrader has asked to evict it")
	out, _ = execute(t, r, "history")
	assert.Contains(t, out, "Drain of a: Assisted")
	assert.Contains(t, out, "upgrader (verified)")
}

func TestDrainSaysWhatItCanWithoutTheRightToReadTheNodeBudget(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("a", "b")
	out, code := launch(t, requester(t, r), "", "drain", "a", "b", "--wait=false").wait()
	assert.Zero(t, code)
	assert.Contains(t, out, "warning: any of the 2 nodes that do not fit in the node budget will stay queued")
}

func TestTheCommandsShowAMisspeltNodeName(t *testing.T) {
	r := functiontest.ForCommands(t)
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
	r, pdb := functiontest.ForCommands(t), build.PDB("api", "api", build.Counted(1, 1, 1))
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
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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

func TestReleaseDeletesQueuedDrainsBeforeItFreesASlot(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("a", "b")
	r.Put(build.Drain("a", "a", v1alpha1.NodeDrainSpec{}), build.Drain("b", "b", v1alpha1.NodeDrainSpec{}))
	r.Settle("drain")
	var before v1alpha1.NodeDrainList
	require.NoError(t, r.List(t.Context(), &before))
	changes, err := r.Watch(t.Context(), &v1alpha1.NodeDrainList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	require.NoError(t, err)
	defer changes.Stop()

	command := launch(t, r.Kubeconfig, "", "release", "a", "b")
	first := <-changes.ResultChan()
	assert.Equal(t, v1alpha1.PhaseQueued, first.Object.(*v1alpha1.NodeDrain).Status.Phase)
	_, code := serve(t, r, command)
	assert.Zero(t, code)
}
