package bench

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// karpenterProgram is set by `make bench-karpenter`, which also makes a network namespace: Karpenter listens on every interface.
var karpenterProgram = os.Getenv("TEST_KARPENTER")

// drainWithKarpenter deletes a Node that has Karpenter's label and finalizer, and times it until its last pod has gone. The Node has
// no NodeClaim, which spares Karpenter some writes and its own wait of at least five seconds. It is made again afterwards.
func drainWithKarpenter(b *testing.B, s *simulation.Simulation, name string) float64 {
	s.Kubectl(b, "apply", "--server-side", "--filename", karpenterProgram+"-crds.yaml")
	s.Kubectl(b, "wait", "--for", "condition=Established", "--filename", karpenterProgram+"-crds.yaml")
	node, probes := build.Node(name), strconv.Itoa(cluster.FreePort(b))
	s.Edit(b, node, func() {
		build.Label("karpenter.kwok.sh/kwoknodeclass", "default")(node)
		build.Finalizer("karpenter.sh/termination")(node)
	})
	process := cluster.Run(b, s.Dir, []string{"KUBECONFIG=" + s.Kubeconfig}, karpenterProgram,
		"--disable-leader-election", "--health-probe-port", probes, "--metrics-port", strconv.Itoa(cluster.FreePort(b)))
	defer process.Kill()
	cluster.Eventually(b, "Karpenter to be ready", func() bool {
		process.MustBeRunning(b)
		resp, err := http.Get("http://127.0.0.1:" + probes + "/readyz")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK && strings.Contains(process.Log(), "Starting workers")
	})
	awaitSteady(b, "Karpenter", func() int { return len(process.Log()) })

	gone := watchPodsLeave(s, name)
	took := timed(func() {
		require.NoError(b, s.Delete(b.Context(), node))
		gone()
	})
	s.AwaitGone(node)
	s.Nodes([]string{name})
	return took
}
