// Package e2e tests the built binary on a live control plane.
package e2e

import (
	"testing"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// live returns a simulation on the package's live control plane, emptied.
func live(t *testing.T) *simulation.Simulation {
	t.Helper()
	cluster.Binary(t)
	return simulation.New(t, cluster.Shared(t, cluster.Options{Live: true}))
}

// ownCluster returns a simulation on a live control plane of the test's own. It is for long tests that mostly wait, and runs them in parallel.
func ownCluster(t *testing.T) *simulation.Simulation {
	t.Helper()
	t.Parallel()
	cluster.Binary(t)
	return simulation.New(t, cluster.Start(t, cluster.Options{Live: true}))
}

// withoutControllers returns a simulation on the package's bare API server, emptied: no controller or kubelet runs.
func withoutControllers(t *testing.T) *simulation.Simulation {
	t.Helper()
	cluster.Binary(t)
	return simulation.New(t, cluster.Shared(t, cluster.Options{}))
}

// walkThrough plays the demo's walkthrough, with nodekeeper running in the way that start sets up.
func walkThrough(t *testing.T, start func(*simulation.Simulation)) {
	t.Helper()
	s := ownCluster(t)
	walkthrough.SetUp(s)
	s.Settings = append(s.Settings, walkthrough.Settings...)
	start(s)
	s.Guard()
	walkthrough.Run(s, t.Logf)
}

func TestWalkthroughOverHTTP(t *testing.T) {
	walkThrough(t, func(s *simulation.Simulation) { s.Split() })
}
