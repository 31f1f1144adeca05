package simulation

import (
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// KarpenterProgram is set by the Makefile's targets that also make a network namespace: Karpenter listens on every interface.
var KarpenterProgram = os.Getenv("TEST_KARPENTER")

// Karpenter starts the real one, with its kwok provider.
func (s *Simulation) Karpenter() *cluster.Process {
	s.T.Helper()
	s.Kubectl(s.T, "apply", "--server-side", "--filename", KarpenterProgram+"-crds.yaml")
	s.Kubectl(s.T, "wait", "--for", "condition=Established", "--filename", KarpenterProgram+"-crds.yaml")
	probes := strconv.Itoa(cluster.FreePort(s.T))
	process := cluster.Run(s.T, s.Dir, []string{"KUBECONFIG=" + s.Kubeconfig}, KarpenterProgram,
		"--disable-leader-election", "--health-probe-port", probes, "--metrics-port", strconv.Itoa(cluster.FreePort(s.T)))
	cluster.Eventually(s.T, "Karpenter to be ready", func() bool {
		process.MustBeRunning(s.T)
		resp, err := http.Get("http://127.0.0.1:" + probes + "/readyz")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK && strings.Contains(process.Log(), "Starting workers")
	})
	return process
}
