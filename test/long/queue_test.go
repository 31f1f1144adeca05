package long

import (
	"cmp"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestFiftyDrainsOnEightProcessesKeepTheBudgetAndTheirOrder(t *testing.T) {
	const slots = 5 // the default, 10%
	s := simulation.Bare(t)
	s.Settings = nil
	var servers []*url.URL
	for range 8 {
		address, err := url.Parse(s.Start("nodekeeper", nil, "serve", "all").URL)
		require.NoError(t, err)
		servers = append(servers, address)
	}
	var turn atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(servers[turn.Add(1)%8]) }})
	t.Cleanup(proxy.Close)

	// The older half has the later names, and the urgent drains are the youngest.
	var drains []*v1alpha1.NodeDrain
	for i, name := range slices.Concat(simulation.Names("old", 25), simulation.Names("new", 23), simulation.Names("urgent", 2)) {
		if i == 25 {
			cluster.Eventually(t, "the next second", func() bool { return time.Since(drains[24].CreationTimestamp.Time) > 1100*time.Millisecond })
		}
		drains = append(drains, build.Drain(name, name, v1alpha1.NodeDrainSpec{Urgent: i >= 48}))
		s.Add(t, build.Node(name), drains[i])
	}
	slices.SortFunc(drains[:48], func(a, b *v1alpha1.NodeDrain) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	queue := slices.Concat(drains[48:], drains[:48])

	// The source starts last, so that it meets all fifty at once.
	watch := s.Watch("none")
	s.Start("nodekeeper-source", []string{"K_SINK=" + proxy.URL}, "source")
	assert.Contains(t, s.AwaitBlocker(queue[slots], "NoSlot").Message, "urgent-1 (NodeDrain urgent-1)")
	assert.Contains(t, s.AwaitBlocker(queue[49], "NoSlot").Message, "other drains come first")
	// A drain keeps its slot until it is deleted, so one that went out of turn would leave another waiting here.
	for batch := range slices.Chunk(queue, slots) {
		for _, d := range batch {
			s.AwaitPhase(d, v1alpha1.PhaseDrained)
		}
		for _, d := range batch {
			s.Remove(t, d)
		}
	}
	for _, d := range queue {
		s.AwaitUncordoned(d.Spec.NodeName)
	}
	seen := watch.Stop()
	assert.Equal(t, slots, seen.MostOut, seen.Worst)
}
