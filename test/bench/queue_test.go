package bench

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// BenchmarkQueue measures a hand-over of the one slot: from deleting the drain that has it, until the next is Drained. The nodes are empty.
func BenchmarkQueue(b *testing.B) {
	for _, queued := range []int{30, 300, 3000} {
		b.Run(fmt.Sprint(queued), func(b *testing.B) {
			s := simulation.New(b, cluster.Start(b, cluster.Options{Audit: true}))
			s.Settings = []string{"NODEKEEPER_MAX_UNAVAILABLE=1"}
			var drains []client.Object
			for i := range queued + turns {
				name := fmt.Sprintf("node-%04d", i)
				drains = append(drains, build.Drain(name, name, v1alpha1.NodeDrainSpec{}))
				s.Add(b, build.Node(name), drains[i])
			}
			began := time.Now()
			s.Run()
			cluster.Eventually(b, "every drain to be in the history", func() bool {
				awaitNoWrites(s)
				return len(s.History(b)) == len(drains)
			})
			intake := time.Since(began) - settle

			var times, calls, writes samples
			for i := range turns {
				before, next := len(s.Calls(b)), watchDrained(s, drains[i+1].GetName())
				times = append(times, timed(func() {
					s.Remove(b, drains[i])
					next()
				}))
				awaitNoWrites(s)
				made := s.Calls(b)[before:]
				calls, writes = append(calls, float64(len(made))), append(writes, float64(countWrites(made)))
			}
			row(fmt.Sprint(queued, " queued"), "%v; API calls %s, of which writes %s; %.0f s to take them all in", times, calls.counts(), writes.counts(), intake.Seconds())
		})
	}
}
