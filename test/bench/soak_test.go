package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// BenchmarkSoak times a round of drains and failovers, first alone and then for ten minutes beside every kind of bad object, caller and machine.
func BenchmarkSoak(b *testing.B) {
	s := simulation.New(b, cluster.Start(b, cluster.Options{Live: true}))
	s.Settings = append(s.Settings, "NODEKEEPER_MAX_UNAVAILABLE=50%", "NODEKEEPER_REAP_AFTER=1s")
	workers, bystanders := simulation.Names("node", 4), slices.Concat(simulation.Names("hangs", 16), simulation.Names("slow", 2))
	s.Nodes(workers)
	s.Nodes(bystanders, build.Taint("bystander", corev1.TaintEffectNoSchedule))
	s.Volume("db")
	s.Add(b, build.Policy("web", 0, ""), build.Policy("db", 0, ""), build.PDB("api", "api"))
	s.Place(build.Deployment("web", 1), 1, "node-1")
	s.Place(build.StatefulSet("db", build.Claim("db")), 1, "node-2")
	var misbehaving atomic.Bool
	instances := start(s, run, s.SlowCloud(func(ctx context.Context, machine string) {
		if delay := map[byte]time.Duration{'h': time.Hour, 's': 4500 * time.Millisecond}[machine[0]]; misbehaving.Load() {
			ctx, cancel := context.WithTimeout(ctx, delay)
			defer cancel()
			<-ctx.Done()
		}
	}))
	keeper := instances[0]

	var quiet, loaded rounds
	for range 7 {
		quiet.run(s)
	}
	misbehaving.Store(true)
	addBadObjects(s, bystanders[0])
	stop := sendBadRequests(b, keeper.URL, slices.Concat(workers, bystanders))
	s.Partition("slow-1")
	s.Cloud.Forget("slow-1")
	var memory []string
	for began := time.Now(); time.Since(began) < 10*time.Minute; {
		ledger := build.ConfigMap("nodekeeper-ledger", nil)
		s.Edit(b, ledger, func() { ledger.Data["ledger"] = "{" })
		loaded.run(s)
		if time.Since(began) > time.Duration(len(memory)+1)*time.Minute {
			memory = append(memory, fmt.Sprintf("%.0f", keeper.ResidentMB()))
		}
	}
	stop()
	s.AwaitGone(build.Node("slow-1"))

	fmt.Println("\nAlone, and then beside bad objects, callers and machines")
	for _, job := range []struct {
		name          string
		quiet, loaded samples
	}{{"drain", quiet.drain, loaded.drain}, {"stateless failover", quiet.stateless, loaded.stateless}, {"stateful failover", quiet.stateful, loaded.stateful}} {
		row(job.name, "%v, then %v: %.2fx; the slowest %.2fx", job.quiet, job.loaded, job.loaded.median()/job.quiet.median(), slices.Max(job.loaded)/job.quiet.median())
	}
	row("resident MB each minute", "%s; peak %.0f", strings.Join(memory, " "), keeper.PeakMB())
}

type rounds struct{ drain, stateless, stateful samples }

func (r *rounds) run(s *simulation.Simulation) {
	api, d := build.Deployment("api", 10), build.Drain("soak", "node-4", v1alpha1.NodeDrainSpec{OnlyPods: build.App("api")})
	s.Place(api, 10, "node-4")
	r.drain = append(r.drain, timed(func() {
		s.Add(s.T, d)
		s.AwaitPhase(d, v1alpha1.PhaseDrained)
	}))
	s.Remove(s.T, d, api)
	s.AwaitUncordoned("node-4")
	s.AwaitServing("api", 0)
	r.stateless = append(r.stateless, move(s, "web", s.Partition, nil))
	r.stateful = append(r.stateful, move(s, "db", s.PowerOff, nil))
}

func addBadObjects(s *simulation.Simulation, node string) {
	s.StoreYAML(s.T, `{apiVersion: nodekeeper.io/v1alpha1, kind: NodeGroup, metadata: {name: big}, spec: {selector: {matchLabels: {pool: big}}, maxUnavailable: 9999999999}}`)
	s.StoreYAML(s.T, `{apiVersion: nodekeeper.io/v1alpha1, kind: FailoverPolicy, metadata: {namespace: default, name: typo}, spec: {selector: {matchExpressions: [{key: app, operator: in}]}}}`)
	s.Add(s.T, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "heavy"}})
	cluster.Eventually(s.T, "the namespace's account", func() bool {
		return s.Has(s.T, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "heavy", Name: "default"}})
	})
	fat := build.Annotation("example.com/fat", strings.Repeat("x", 250_000))
	for i := range 100 {
		policy, pod := build.Policy(fmt.Sprint("heavy/policy-", i), 0, ""), build.Pod(fmt.Sprint("heavy/pod-", i), node, build.Bare, fat)
		fat(policy)
		pod.Status = corev1.PodStatus{}
		s.Add(s.T, policy, pod)
	}
}

// sendBadRequests keeps stalling, flooding and sending heavy batches until stop is called. Any answer will do.
func sendBadRequests(b *testing.B, url string, nodes []string) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var callers sync.WaitGroup
	every := func(period time.Duration, callersAtOnce int, send func(n int)) {
		for range callersAtOnce {
			callers.Go(func() {
				for n, tick := 0, time.Tick(period); ctx.Err() == nil; n++ {
					send(n)
					<-tick
				}
			})
		}
	}
	every(time.Second, 16, func(int) {
		if conn, err := simulation.Stall(url, 1000); err == nil {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	})
	batches := simulation.HeavyBatches()
	every(10*time.Second, 15, func(n int) {
		_, _ = simulation.Post(url, "", batches[n%len(batches)], "Content-Type", "application/cloudevents-batch+json")
	})
	every(25*time.Millisecond, 1, func(n int) {
		callers.Go(func() { _, _ = simulation.Post(url, event.MachineDue, `{"node": "`+nodes[n%len(nodes)]+`"}`) })
	})
	return func() {
		cancel()
		callers.Wait()
	}
}
