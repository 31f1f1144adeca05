// Package long has the tests of the built binary that take too long for `make test`. `make test-long` runs them under the race detector.
package long

import (
	"testing"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// walkThrough plays the demo's walkthrough, with nodekeeper running in the way that start sets up.
func walkThrough(t *testing.T, start func(*simulation.Simulation)) {
	t.Helper()
	s := simulation.Own(t)
	walkthrough.SetUp(s)
	s.Settings = append(s.Settings, walkthrough.Settings...)
	start(s)
	s.Guard()
	walkthrough.Run(s, t.Logf)
}

func TestWalkthroughOverHTTP(t *testing.T) {
	walkThrough(t, func(s *simulation.Simulation) { s.Split() })
}
