package bench

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// BenchmarkFailover times each move from the moment that Kubernetes marks the node not Ready.
func BenchmarkFailover(b *testing.B) {
	s := simulation.New(b, cluster.Start(b, cluster.Options{Live: true}))
	s.Nodes(simulation.Names("node", 6))
	s.Volume("db")
	s.Place(build.Deployment("alone", 1), 1, "node-1")
	s.Place(build.Deployment("web", 1), 1, "node-2")
	s.Place(build.StatefulSet("db", build.Claim("db")), 1, "node-3")

	// Kubernetes alone takes five minutes, so that runs alongside the rest, on a pod that no policy selects.
	s.Partition("node-1")
	s.AwaitNotReady("node-1")
	marked := time.Now()

	var taintAlone, stateless, stateful samples
	for range 5 {
		taintAlone = append(taintAlone, move(s, "db", s.Partition, func(node string) {
			n := build.Node(node)
			s.Edit(b, n, func() { build.Taint(v1alpha1.TaintOutOfService, corev1.TaintEffectNoExecute)(n) })
		}))
	}
	s.Add(b, build.Policy("web", 0, ""), build.Policy("db", 0, ""))
	start(s, run)
	for range 5 {
		stateless = append(stateless, move(s, "web", s.Partition, nil))
		stateful = append(stateful, move(s, "db", s.PowerOff, nil))
	}
	// The pod's own timestamp keeps this right even if the rest took longer than the five minutes.
	alone := s.AwaitServing("alone", 1, "node-1")[0].Status.StartTime.Sub(marked).Seconds()

	fmt.Println("\nA Deployment's pod off a dead node, with after: 0s")
	row("Kubernetes alone", "%7.0f s", alone)
	row(run, "%v  %.0fx sooner", stateless, alone/stateless.median())
	fmt.Println("A StatefulSet's pod and its VolumeAttachment off a stopped machine")
	row("out-of-service taint alone", "%v", taintAlone)
	row(run, "%v  %.0fx sooner", stateful, taintAlone.median()/stateful.median())
}

// move fails the node of an app's one pod, times its replacement, and brings the node back.
func move(s *simulation.Simulation, app string, fail, onNotReady func(node string)) float64 {
	await := func(avoid ...string) string {
		if app == "db" {
			return s.AwaitAttached(app, avoid...)
		}
		return s.AwaitServing(app, 1, avoid...)[0].Spec.NodeName
	}
	node := await()
	fail(node)
	s.AwaitNotReady(node)
	took := timed(func() {
		if onNotReady != nil {
			onNotReady(node)
		}
		await(node)
	})
	s.PowerOn(node)
	n := s.AwaitNode(node, "to recover", simulation.IsReady)
	s.Edit(s.T, n, func() { n.Spec.Taints = nil })
	return took
}
