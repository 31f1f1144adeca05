package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/simulation"
)

// busy has Kubernetes' own patience with nodes, so that none is marked dead while the machine is saturated.
var busy = cluster.Options{Live: true, Audit: true, NodeGrace: 50 * time.Second}

func BenchmarkDrain(b *testing.B) {
	b.Run("110 pods", func(b *testing.B) { compareDrains(b, "110 pods, no budget", 110) })
	b.Run("behind a budget", func(b *testing.B) {
		compareDrains(b, "10 replicas behind maxUnavailable 1", 10, build.PDB("web", "web"))
	})
	b.Run("50 nodes", compareMassDrains)
}

// compareDrains moves the pods back and forth between two nodes, each way of draining in turn.
func compareDrains(b *testing.B, title string, pods int, extra ...client.Object) {
	s := simulation.New(b, cluster.Shared(b, busy))
	nodes := []string{"left", "right"}
	s.Nodes(nodes)
	s.Add(b, extra...)
	s.Place(build.Deployment("web", int32(pods)), pods, nodes[0])

	times, calls := map[string]samples{}, map[string]samples{}
	for range 5 {
		for _, way := range []string{run, split, kubectl} {
			instances, before := start(s, way), len(s.Calls(b))
			times[way] = append(times[way], timed(func() { drain(b, s, way, nodes[:1]) }))
			calls[way] = append(calls[way], float64(len(s.Calls(b))-before)/float64(pods))
			s.AwaitServing("web", pods, nodes[0])
			release(b, s, way, nodes[0])
			stop(s, instances)
			slices.Reverse(nodes)
		}
	}
	fmt.Printf("\nDrain %s\n", title)
	row("kubectl drain", "%v", times[kubectl])
	for _, way := range []string{run, split} {
		row(way, "%v  %4.1fx as fast, %.1f API calls a pod", times[way], times[kubectl].median()/times[way].median(), calls[way].median())
	}
}

// drain asks for all the nodes at once, and returns when all are drained.
func drain(b *testing.B, s *simulation.Simulation, way string, nodes []string) {
	each(b, len(nodes), len(nodes), func(i int) error {
		if way == kubectl {
			return s.Command(b, cluster.Program(b, "kubectl"), "drain", nodes[i], "--ignore-daemonsets").Run()
		}
		return s.Create(b.Context(), build.Drain(nodes[i], nodes[i], v1alpha1.NodeDrainSpec{Urgent: len(nodes) > 1}))
	})
	for _, node := range nodes {
		if way != kubectl {
			s.AwaitPhase(build.Drain(node, node, v1alpha1.NodeDrainSpec{}), v1alpha1.PhaseDrained)
		}
	}
}

func release(b *testing.B, s *simulation.Simulation, way, node string) {
	if way == kubectl {
		s.Kubectl(b, "uncordon", node)
	}
	s.Remove(b, build.Drain(node, node, v1alpha1.NodeDrainSpec{}))
	s.AwaitNode(node, "to take pods again", func(n *corev1.Node) bool { return !n.Spec.Unschedulable && len(n.Spec.Taints) == 0 })
}

func compareMassDrains(b *testing.B) {
	const nodes, pods = 50, 1000
	fmt.Printf("\nDrain %d nodes of %d pods, all urgent at once\n", nodes, pods/nodes)
	for _, way := range []string{kubectl, run, split} {
		b.Run(way, func(b *testing.B) {
			s, old := simulation.New(b, cluster.Start(b, busy)), simulation.Names("old", nodes)
			s.Nodes(old)
			s.Add(b, build.Deployment("web", pods))
			s.AwaitServing("web", pods)
			s.Nodes(simulation.Names("new", 10))
			start(s, way)

			watch, before := s.Watch("web"), len(s.Calls(b))
			took := timed(func() { drain(b, s, way, old) })
			calls := len(s.Calls(b)) - before
			s.AwaitServing("web", pods, old...)
			evicted := watch.Stop().Deleted
			require.GreaterOrEqual(b, evicted, pods)
			row(way, "%7.3f s  %.3f evictions a pod, %.1f API calls by nodekeeper a pod", took, float64(evicted)/pods, float64(calls)/pods)
		})
	}
}
