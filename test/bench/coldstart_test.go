package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// BenchmarkColdStart times `serve` from exec to its answer to an event for which it reads the Node.
func BenchmarkColdStart(b *testing.B) {
	s := simulation.New(b, cluster.Start(b, cluster.Options{}))
	s.Add(b, build.Node("n1"))
	s.Kubectl(b, "get", "node", "n1") // kubectl gets its discovery cache for free
	serve := s.Start("nodekeeper-failover", nil, "serve", "failover")

	var ours, theirs, memory samples
	for range 21 {
		serve.Kill()
		ours = append(ours, timed(func() {
			for serve.Restart(b); ; time.Sleep(time.Millisecond) {
				if answer, err := simulation.Post(serve.URL, event.NodeNotReady, `{"node": "n1"}`); err == nil {
					require.Equal(b, http.StatusNoContent, answer.Status, answer.Body)
					return
				}
				serve.MustBeRunning(b)
			}
		}))
		memory = append(memory, serve.PeakMB())
		theirs = append(theirs, timed(func() { s.Kubectl(b, "get", "node", "n1") }))
	}
	fmt.Println("\nCold start")
	row("kubectl get node", "%v", theirs)
	row("serve, to its first answer", "%v  %.2fx the time, at most %.0f MB resident", ours, ours.median()/theirs.median(), slices.Max(memory))
}
