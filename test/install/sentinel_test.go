package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app/sentinel"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestTheSentinelSetsOneConditionOfItsOwnNodeAndNothingElse(t *testing.T) {
	s := simulation.Bare(t)
	s.Kubectl(t, "apply", "--validate=strict", "-f", cluster.Path("deploy/sentinel/access.yaml"), "-f", cluster.Path("deploy/sentinel/daemonset.yaml"))
	const name = "nodekeeper-sentinel"
	s.Add(t, build.Node("own", build.Label("pool", "web")), build.Node("other"),
		build.Pod(name+"/sentinel", "own", build.Spec(func(spec *corev1.PodSpec) { spec.ServiceAccountName = name })))
	token := strings.TrimSpace(s.Kubectl(t, "create", "token", name, "--namespace", name, "--bound-object-kind", "Pod", "--bound-object-name", "sentinel"))
	cfg := *s.Config
	cfg.BearerToken = token
	account, err := client.New(&cfg, client.Options{})
	require.NoError(t, err)
	try := func(node, patch string) string {
		return fmt.Sprint(account.Status().Patch(t.Context(), build.Node(node), client.RawPatch(types.StrategicMergePatchType, []byte(patch)), client.DryRunAll))
	}
	cluster.Eventually(t, "the policy to apply", func() bool {
		return strings.Contains(try("other", `{"status": {"conditions": [{"type": "RebootRequired", "status": "True"}]}}`), "only the Node that its pod runs on")
	})
	for _, patch := range []string{
		`{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`,
		`{"status": {"conditions": [{"type": "Ready", "$patch": "delete"}]}}`,
		`{"status": {"conditions": [{"type": "KernelDeadlock", "status": "True"}]}}`,
		`{"status": {"nodeInfo": {"bootID": "another"}}}`,
		`{"status": {"capacity": null}}`,
		`{"metadata": {"annotations": {"nodekeeper.io/replace": "true"}}}`,
		`{"metadata": {"labels": {"pool": "gpu"}}}`,
		`{"metadata": {"labels": null}}`,
		`{"metadata": {"finalizers": ["example.com/keep"]}}`,
	} {
		assert.Contains(t, try("own", patch), "only the condition RebootRequired", patch)
	}

	file := filepath.Join(t.TempDir(), "reboot-required")
	await := func(status corev1.ConditionStatus) {
		s.AwaitNode("own", "to have the condition "+string(status), func(n *corev1.Node) bool { return nodes.Condition(n, sentinel.Condition).Status == status })
	}
	s.Launch("nodekeeper-deadletter", nil, "sentinel", "own", file, "--token", token)
	await(corev1.ConditionFalse)
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	await(corev1.ConditionTrue)
}
