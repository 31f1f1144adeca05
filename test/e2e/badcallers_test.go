package e2e

import (
	"context"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestCallersThatStallDelayNobodyElse(t *testing.T) {
	s := simulation.Bare(t)
	serve := s.Start("nodekeeper-failover", nil, "serve", "failover")
	var stalled []net.Conn
	for i := range 48 {
		conn, err := simulation.Stall(serve.URL, []int{10, 1 << 20, 4<<20 - 1}[i%3])
		require.NoError(t, err)
		defer conn.Close()
		stalled = append(stalled, conn)
	}
	for range 20 {
		answer, err := simulation.Post(serve.URL, event.NodeNotReady, `{"node": "n1"}`)
		require.NoError(t, err)
		require.Equal(t, http.StatusNoContent, answer.Status, answer.Body)
	}
	// The last to send only ten bytes.
	conn := stalled[45]
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err := conn.Read(make([]byte, 1))
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded, "the answers came only after the stalled requests had timed out")
}

func TestHeavyBatchesAreRefusedOrServedWithinAFixedMemory(t *testing.T) {
	s := simulation.Bare(t)
	serve := s.RunWithoutRace()
	for _, body := range simulation.HeavyBatches() {
		var senders sync.WaitGroup
		var answered atomic.Bool
		for range 15 {
			senders.Go(func() {
				// A server that refuses early may close the connection before the body is sent.
				if answer, err := simulation.Post(serve.URL, "", body, "Content-Type", "application/cloudevents-batch+json"); err == nil {
					answered.Store(true)
					assert.Contains(t, []int{204, 400, 413, 503}, answer.Status, answer.Body)
				}
			})
		}
		senders.Wait()
		assert.True(t, answered.Load())
	}
	assert.Less(t, serve.PeakMB(), 200.0)
}

func addMachines(s *simulation.Simulation, names ...string) {
	for _, name := range names {
		s.Cloud.Set(cloud.Machine{Name: name, State: provider.Running})
		s.Add(s.T, build.Node(name))
	}
}

func TestLookUpsThatHangDoNotHoldUpAnotherMachinesProof(t *testing.T) {
	s := simulation.Bare(t)
	var hanging, timedOut atomic.Int32
	setting := s.SlowCloud(func(ctx context.Context, machine string) {
		if strings.HasPrefix(machine, "a-hangs") {
			hanging.Add(1)
			began := time.Now()
			<-ctx.Done()
			if time.Since(began) > 7*time.Second {
				timedOut.Add(1)
			}
		}
	})
	addMachines(s, "victim", "well")
	db := build.Pod("db-0", "victim", build.Stateful)
	s.Add(t, db, build.Policy("db", 0, ""))
	s.Run(setting, "NODEKEEPER_PROVIDER_RATE=100")
	s.AwaitMachine("victim", v1alpha1.MachineRunning)
	addMachines(s, simulation.Names("a-hangs", 40)...)
	cluster.Eventually(t, "look-ups to hang", func() bool { return hanging.Load() >= 16 })

	s.Cloud.Forget("victim")
	s.MarkFailed("victim")
	s.AwaitGone(db)
	assert.Zero(t, timedOut.Load(), "the proof came only after a look-up that hung had timed out")
}

func TestALoopOfEventsCausesABoundedNumberOfLookUps(t *testing.T) {
	s := simulation.Bare(t)
	var calls atomic.Int64
	names := simulation.Names("node", 12)
	addMachines(s, names...)
	keeper := s.Run(s.SlowCloud(func(context.Context, string) { calls.Add(1) }))
	for _, name := range names {
		s.AwaitMachine(name, v1alpha1.MachineRunning)
	}
	flood := func(events int, nodes ...string) (made, seconds float64) {
		began, before := time.Now(), calls.Load()
		for i := range events {
			_, err := simulation.Post(keeper.URL, event.MachineDue, `{"node": "`+nodes[i%len(nodes)]+`"}`)
			require.NoError(t, err)
		}
		return float64(calls.Load() - before), time.Since(began).Seconds()
	}
	made, seconds := flood(100, "node-1")
	assert.LessOrEqual(t, made, 8+seconds/5, "for one machine")
	// Each answer of Gone also takes a cross-check, which may exceed the limit once.
	for _, name := range names[6:] {
		s.Cloud.Forget(name)
	}
	made, seconds = flood(400, names...)
	assert.LessOrEqual(t, made, 20+4*seconds+6, "overall")
}
