package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestHooksAreShownAndAnApproverCanOnlyApproveInTheirOwnName(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	r.Put(build.Hook("sign-off", v1alpha1.BeforeCordon, build.ByApproval), build.Hook("lag", v1alpha1.BeforeCordon))
	out, _ := execute(t, r, "plan", "n1")
	assert.Contains(t, out, "BeforeCordon, sign-off waits for `nodekeeper approve n1`")
	assert.Contains(t, out, "hook lag cannot pass, because there is no PodTemplate nodekeeper/lag")

	receiver := functiontest.NewReceiver(t, "127.0.0.1")
	r.Settings.NotifyURL = receiver.URL
	r.Put(build.PodTemplate("lag"), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
	r.Settle()
	assert.Equal(t, 1, receiver.Count("nodekeeper approve n1 sign-off"))
	for _, args := range [][]string{{"status"}, {"why", "n1"}} {
		out, _ = execute(t, r, args...)
		assert.Contains(t, out, "hook sign-off waits for approval", args)
	}

	const ada = "system:serviceaccount:nodekeeper:ada"
	require.NoError(t, client.IgnoreAlreadyExists(r.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: build.ConfigMap("ada", nil).ObjectMeta})))
	_, _ = r.TryKubectl(t, "create", "clusterrolebinding", "ada", "--clusterrole", "nodekeeper-approver", "--user", ada) // It may be left from an earlier run.
	asAda, err := client.New(r.As(t, "ada"), client.Options{Scheme: r.Scheme()})
	require.NoError(t, err)
	for patch, refusal := range map[string]string{
		`[{"op": "add", "path": "/status/approvals", "value": [{"node": "n1", "occasion": "x", "by": "bob"}]}]`: "must be in your own name",
		`[{"op": "add", "path": "/status/runs/0/state", "value": "Passed"}]`:                                    "may change only status.approvals",
	} {
		cluster.Eventually(t, "a refusal that says "+refusal, func() bool {
			err := asAda.Status().Patch(t.Context(), build.Hook("sign-off", ""), client.RawPatch(types.JSONPatchType, []byte(patch)), client.DryRunAll)
			return err != nil && strings.Contains(err.Error(), refusal)
		})
	}
	approve := func(args ...string) (string, int) {
		return launch(t, r.KubeconfigOf(t, "ada"), "", append([]string{"approve"}, args...)...).wait()
	}
	out, code := approve("n2")
	assert.Equal(t, "error: nothing was approved, because nothing waits for approval of \"n2\"; these nodes and hooks could be named: n1 lag, n1 sign-off\n", out)
	assert.Equal(t, 1, code)
	out, code = approve("node/n1")
	assert.Equal(t, "n1: "+ada+" has approved sign-off\n", out)
	assert.Zero(t, code)
	r.Settle()
	out, _ = execute(t, r, "history", "n1")
	assert.Contains(t, out, "Approved")
	assert.Contains(t, out, "nodekeeper:ada")

	_, code = approve("n1")
	assert.Equal(t, 1, code, "a hook that has a pod is overruled only by name")
	_, code = approve("n1", "lag")
	assert.Zero(t, code)
	r.Settle()
	assert.True(t, r.Node("n1").Spec.Unschedulable)
}
