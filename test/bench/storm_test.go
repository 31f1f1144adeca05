package bench

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// longLease outlasts the pause in which a storm is set up.
const longLease = "NODEKEEPER_LEASE_DURATION=5m"

// BenchmarkStorm fails a tenth of 5,000 nodes at once, and times it until their last pod has gone.
func BenchmarkStorm(b *testing.B) {
	f := newLargeCluster(b, 5000)
	for _, way := range []string{run, split} {
		b.Run(way, func(*testing.B) {
			instances := start(f.Simulation, way, longLease)
			var bare, took samples
			for range turns {
				nodes := f.take(len(f.names) / 10)
				bare = append(bare, f.deleteBare(nodes))
				f.addPods(nodes)
				awaitNoWrites(f.Simulation)
				took = append(took, f.storm(instances[0], nodes))
				awaitNoWrites(f.Simulation)
				f.restore(nodes...)
				f.addPods(nodes)
				awaitNoWrites(f.Simulation)
			}
			fmt.Printf("\n%d of %d nodes fail, with %d pods each\n", len(f.names)/10, len(f.names), podsPerNode)
			row(bareLoop, "%v", bare)
			row(way, "%v  %.2fx; %d steps failed; the source's peak %.0f MB",
				took, took.median()/bare.median(), sum(instances, `steps_total\{.*"failed"\}`), instances[0].PeakMB())
			stop(f.Simulation, instances)
		})
	}
}

// deleteBare deletes the nodes' pods with no checks and no record, from a list that it is given.
func (f *largeCluster) deleteBare(nodes []string) float64 {
	c, gone := connect(f.Simulation), watchPodsLeave(f.Simulation, nodes...)
	return timed(func() {
		each(f.b, len(nodes)*podsPerNode, 16, func(i int) error {
			return c.Delete(f.b.Context(), pod(nodes[i/podsPerNode], i%podsPerNode), client.GracePeriodSeconds(0))
		})
		gone()
	})
}

// storm fails the nodes while the source is paused, so that it meets them all at once.
func (f *largeCluster) storm(source *simulation.Instance, nodes []string) float64 {
	gone := watchPodsLeave(f.Simulation, nodes...)
	require.NoError(f.b, source.Process.Process.Signal(syscall.SIGSTOP))
	f.fail(nodes...)
	require.NoError(f.b, source.Process.Process.Signal(syscall.SIGCONT))
	return timed(gone)
}
