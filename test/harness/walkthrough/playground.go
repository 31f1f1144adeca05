package walkthrough

import (
	"fmt"
	"path/filepath"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// Publish puts the simulation's settings where the operator's commands look for them.
func Publish(s *simulation.Simulation) {
	s.Add(s.T, build.ConfigMap(settings.ConfigMap, settings.Environ(s.Settings)))
}

// Playground returns things to try. Every line that is indented works as printed, in that order; a test runs them.
func Playground(s *simulation.Simulation, keeper *simulation.Instance) string {
	Publish(s)
	return fmt.Sprintf(`
The cluster is up until you press Ctrl-C. Its logs are in %[1]s.
It takes settings from its environment, as in: NODEKEEPER_DRY_RUN=true make playground
In another terminal:

    export KUBECONFIG=%[2]s PATH="%[3]s:%[4]s:$PATH"
    kubectl get nodes,nodemachines
    kubectl delete node worker-2 || echo "the guard said no"

Forecast a drain, watch it, and release the node:

    nodekeeper plan worker-1
    nodekeeper drain worker-1
    nodekeeper release worker-1

Ask for a drain from outside, with an event:

    curl -si %[5]s -H "Authorization: Bearer %[6]s" -H 'Ce-Specversion: 1.0' -H 'Ce-Id: 1' -H 'Ce-Source: me' -H 'Ce-Type: io.nodekeeper.drain-requested' -H 'Content-Type: application/json' -d '{"node": "worker-3"}'
    kubectl wait nodedrain --all --for=condition=Drained
    nodekeeper release worker-3

Cut a node off, see why its stateful pod waits, and let it go:

    kubectl label node db-1 kubelet-
    kubectl wait node db-1 --for=condition=Ready=Unknown --timeout=60s
    nodekeeper why db-1
    nodekeeper fence db-1 --yes
    nodekeeper status
    curl -s %[7]s | grep ^nodekeeper_steps_total
`, s.Dir, s.Kubeconfig, filepath.Dir(cluster.Binary(s.T)), filepath.Dir(cluster.Program(s.T, "kubectl")), keeper.URL, s.Config.BearerToken, keeper.MetricsURL)
}
