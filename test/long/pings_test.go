package long

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// Knative's ApiServerSource drops events, so its PingSource alone must be enough.
func TestWalkthroughWithOnlyPings(t *testing.T) {
	walkThrough(t, func(s *simulation.Simulation) {
		serve := s.Start("nodekeeper", nil, "serve", "all")
		classify := s.Start("nodekeeper-source", []string{"K_SINK=" + serve.URL}, "classify")
		var pinging sync.WaitGroup
		t.Cleanup(pinging.Wait)
		pinging.Go(func() {
			for pings := time.Tick(200 * time.Millisecond); t.Context().Err() == nil; <-pings {
				_, _ = simulation.Post(classify.URL, engine.Ping, "") // as for a PingSource, a lost ping is followed by another
			}
		})
	})
}

// A SinkBinding leaves K_SINK unset until its Broker is Ready, and Knative restarts a Revision that exits for ten minutes.
func TestClassifyStaysUpWithoutASink(t *testing.T) {
	classify := simulation.Bare(t).Start("nodekeeper-source", nil, "classify")
	answer, err := simulation.Post(classify.URL, engine.Ping, "")
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, answer.Status)
	assert.Contains(t, answer.Body, "K_SINK is not set")
}
