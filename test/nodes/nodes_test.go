//go:build nodes

package nodes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func TestOnRealNodes(t *testing.T) {
	env := newEnvironment(t)
	env.Add(t, shop(), build.PDB(namespace+"/shop", "shop"))
	for _, scenario := range []struct {
		name string
		play func(*testing.T, environment)
		// planned scenarios must fail no request to the two replicas of shop.
		planned bool
	}{
		{"upgrade", upgradeInTheMiddleOfADrain, true},
		{"drain", drainEachNode, true},
		{"surge", surgeASingleReplicaTenTimes, true},
		{"assist", assistKubectlTenTimes, true},
		{"guard", guardRefusesAReadyOrphan, true},
		{"failed-reboot", abandonAFailedReboot, true},
		{"rolling-reboot", rollingReboot, true},
		{"conditions", conditionsOutliveTheKubelet, true},
		{"sentinel", rebootForTheSentinelFile, true},
		{"health", healOneNodeAndHoldAnother, true},
		{"freeze", freezeWhileAQueryHasAResult, true},
		{"storm", everyKubeletGoesSilent, false},
		{"power-cut", powerCut, false},
		{"leader-dies", leaderDies, false},
		{"pulled-cable", pulledCable, false},
		{"vanished-machine", vanishedMachine, false},
		{"early-failover", earlyFailover, false},
		{"reinstall", uninstallAndInstallAgain, true},
		{"helm", helmInAnotherNamespace, true},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			env := env.on(t)
			defer env.describeFailure()
			if scenario.name != "upgrade" && !env.installed() {
				env.install(cluster.Path("."))
			}
			env.AwaitServing("shop", 2)
			requests := env.send("shop", map[bool]int{true: listenQueue, false: unlimited}[scenario.planned])
			scenario.play(t, env)
			felt := requests.end(t)
			t.Log("shop: ", felt)
			assert.False(t, scenario.planned && felt.failed > 0, "a planned disruption failed requests: %v", requests.firstError)
		})
	}
}
