package simulation

import (
	"testing"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// Live returns a simulation on the package's live control plane, emptied.
func Live(t cluster.T) *Simulation {
	t.Helper()
	cluster.Binary(t)
	return New(t, cluster.Shared(t, cluster.Options{Live: true}))
}

// Bare returns a simulation on the package's bare API server, emptied: no controller or kubelet runs.
func Bare(t cluster.T) *Simulation {
	t.Helper()
	cluster.Binary(t)
	return New(t, cluster.Shared(t, cluster.Options{}))
}

// Own returns a simulation on a live control plane of the test's own. It is for tests that mostly wait, and runs them in parallel.
func Own(t *testing.T) *Simulation {
	t.Helper()
	t.Parallel()
	cluster.Binary(t)
	return New(t, cluster.Start(t, cluster.Options{Live: true}))
}
