package bench

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// busy has Kubernetes' own patience with nodes, so that none is marked dead while the machine is saturated.
var busy = cluster.Options{Live: true, Audit: true, NodeGrace: 50 * time.Second}

type drainJob struct {
	name        string
	nodes, pods int
	// pdb puts the pods behind maxUnavailable: 1.
	pdb  bool
	ways []string
}

var drainJobs = []drainJob{
	{"110 pods", 1, 110, false, []string{bareLoop, run, split, karpenter, kubectl}},
	{"10 replicas behind a PDB", 1, 10, true, []string{bareLoop, run, split, karpenter, kubectl}},
	{"50 nodes of 20 pods", 50, 1000, false, []string{bareLoop, run, kubectl}},
}

func BenchmarkDrain(b *testing.B) {
	for _, job := range drainJobs {
		b.Run(job.name, job.compare)
	}
}

// compare moves the pods back and forth between two sets of nodes, each way in turn.
func (job drainJob) compare(b *testing.B) {
	s, from, to := simulation.New(b, cluster.Start(b, busy)), simulation.Names("left", job.nodes), simulation.Names("right", job.nodes)
	s.Nodes(from)
	// One more replica stays on a node that is never drained, so that no pod needs a surge and each way does the same job.
	s.Nodes([]string{"aside"}, build.Cordoned)
	s.Add(b, build.Deployment("web", int32(job.pods)))
	if job.pdb {
		s.Add(b, build.PDB("web", "web"))
	}
	s.AwaitServing("web", job.pods)
	setAside(s, from, job.pods+1)
	s.Nodes(to)

	ways := slices.DeleteFunc(slices.Clone(job.ways), func(way string) bool { return way == karpenter && simulation.KarpenterProgram == "" })
	times, reported, calls := map[string]samples{}, map[string]samples{}, map[string]samples{}
	for range turns {
		for _, way := range ways {
			instances, before := start(s, way), len(s.Calls(b))
			emptied, ended := job.drain(b, s, way, from)
			times[way] = append(times[way], emptied)
			reported[way] = append(reported[way], ended)
			s.AwaitServing("web", job.pods+1, from...)
			// Stopping comes first, so that the calls include the last Events, and leave the release out.
			stop(s, instances)
			calls[way] = append(calls[way], float64(len(s.Calls(b))-before)/float64(job.pods))
			release(s, from)
			from, to = to, from
		}
	}
	fmt.Printf("\nDrain %s\n", job.name)
	for _, way := range ways {
		counted := ""
		if way == run || way == split {
			counted = fmt.Sprintf(", %.1f API calls a pod; Drained after%v", calls[way].median(), reported[way])
		}
		row(way, "%v  %.2fx%s", times[way], times[way].median()/times[bareLoop].median(), counted)
	}
}

// setAside adds the last replica on the node aside, and then keeps others off it.
func setAside(s *simulation.Simulation, others []string, replicas int) {
	for _, name := range others {
		s.Kubectl(s.T, "cordon", name)
	}
	s.Kubectl(s.T, "uncordon", "aside")
	s.Kubectl(s.T, "scale", "deployment/web", fmt.Sprint("--replicas=", replicas))
	s.AwaitServing("web", replicas)
	s.Kubectl(s.T, "taint", "node", "aside", "full:NoSchedule")
	release(s, others)
}

// drain asks for all the nodes at once. It returns how long it was until their last pod had gone, and until that way had said so.
func (job drainJob) drain(b *testing.B, s *simulation.Simulation, way string, nodes []string) (emptied, ended float64) {
	forEach := func(do func(node string) error) {
		each(b, len(nodes), len(nodes), func(i int) error { return do(nodes[i]) })
	}
	switch way {
	case karpenter:
		emptied = drainWithKarpenter(b, s, nodes[0])
		return emptied, emptied
	case bareLoop:
		emptied = job.drainBare(b, s, nodes)
		return emptied, emptied
	case kubectl:
		ended = timed(func() {
			forEach(func(node string) error {
				return s.Command(b, cluster.Program(b, "kubectl"), "drain", "--ignore-daemonsets", node).Run()
			})
		})
		return ended, ended
	}
	gone, drained := watchPodsLeave(s, nodes...), watchDrained(s, nodes...)
	emptied = timed(func() {
		forEach(func(node string) error {
			return s.Create(b.Context(), build.Drain(node, node, v1alpha1.NodeDrainSpec{Urgent: len(nodes) > 1}))
		})
		gone()
	})
	return emptied, emptied + timed(drained)
}

// drainBare cordons, lists and evicts, with no checks and no record. Behind a PDB it asks for one pod at a time, every 5 ms.
func (job drainJob) drainBare(b *testing.B, s *simulation.Simulation, nodes []string) float64 {
	c, gone, width := connect(s), watchPodsLeave(s, nodes...), 128
	if job.pdb {
		width = 1
	}
	return timed(func() {
		each(b, len(nodes), 16, func(i int) error {
			return c.Patch(b.Context(), build.Node(nodes[i]), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`)))
		})
		all, err := pods.List(b.Context(), c, client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("spec.nodeName", "aside")})
		require.NoError(b, err)
		each(b, len(all), width, func(i int) error {
			return wait.PollUntilContextCancel(b.Context(), 5*time.Millisecond, true, func(ctx context.Context) (bool, error) {
				if err := eviction.Send(ctx, c, all[i], nil); !apierrors.IsTooManyRequests(err) {
					return true, err
				}
				return false, nil
			})
		})
		gone()
	})
}

// release takes off whatever a drain has left on the nodes.
func release(s *simulation.Simulation, nodes []string) {
	for _, name := range nodes {
		s.Remove(s.T, build.Drain(name, name, v1alpha1.NodeDrainSpec{}))
		node := build.Node(name)
		s.Edit(s.T, node, func() {
			node.Spec.Unschedulable = false
			delete(node.Annotations, v1alpha1.AnnotationMarks)
			delete(node.Labels, corev1.LabelNodeExcludeBalancers)
		})
	}
	for _, name := range nodes {
		s.AwaitNode(name, "to take pods again", func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 })
	}
}
