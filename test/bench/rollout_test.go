package bench

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// BenchmarkRollout reboots 30 nodes, of which six run a protected Job, with this build and with the last release.
func BenchmarkRollout(b *testing.B) {
	times, moves := map[string]samples{}, map[string]samples{}
	builds := [][2]string{{"by name (the last release)", os.Getenv("TEST_RELEASED_BINARY")}, {"busy nodes last", cluster.Binary(b)}}
	for turn := range turns {
		for _, way := range builds {
			b.Run(fmt.Sprint(way[0], turn), func(b *testing.B) {
				b.Setenv("TEST_NODEKEEPER", way[1])
				took, moved := rollOut(b)
				times[way[0]], moves[way[0]] = append(times[way[0]], took), append(moves[way[0]], moved)
			})
		}
	}
	fmt.Println("\nA rolling reboot of 30 nodes, with Jobs of 10 to 60 s")
	for _, way := range builds {
		moved := moves[way[0]]
		row(way[0], "%v, %.2f moves a pod (%.2f to %.2f)", times[way[0]], moved.median(), slices.Min(moved), slices.Max(moved))
	}
}

func rollOut(b *testing.B) (seconds, movesPerPod float64) {
	const replicas = 120
	s, names := simulation.New(b, cluster.Start(b, busy)), simulation.Names("n", 30)
	s.Nodes(names, build.Label("pool", "all"))
	s.Add(b, build.Deployment("web", replicas))
	s.AwaitServing("web", replicas)
	// Karpenter's annotation is the one that both builds know. Each Job is the first of five nodes, in the order of their names.
	slices.Sort(names)
	jobs := map[*corev1.Pod]time.Duration{}
	for i, seconds := range []time.Duration{60, 10, 45, 20, 30, 15} {
		job := build.Pod(fmt.Sprint("job-", i), names[5*i], build.Bare, build.RunsOnce, build.Annotation("karpenter.sh/do-not-disrupt", "true"), build.Annotation("cluster-autoscaler.kubernetes.io/safe-to-evict", "true"))
		s.Add(b, job)
		jobs[job] = seconds * time.Second
	}
	for _, name := range names {
		node := build.Node(name)
		s.Edit(b, node, func() { build.Annotation(v1alpha1.AnnotationReboot, node.Status.NodeInfo.BootID)(node) })
	}
	start(s, run)

	watch, group := s.Watch("web"), build.Group("all", v1alpha1.NodeGroupSpec{})
	var finished errgroup.Group
	for job, lasts := range jobs {
		finished.Go(func() error {
			time.Sleep(lasts)
			// This fails if the pod has been evicted.
			return s.Status().Patch(b.Context(), job, client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Succeeded"}}`)))
		})
	}
	seconds = timed(func() {
		s.Add(b, group)
		cluster.Eventually(b, "the rollout to end", func() bool {
			return s.Has(b, group) && group.Status.State == v1alpha1.GroupRunning && group.Status.Outdated == 0
		})
	})
	require.NoError(b, finished.Wait(), "a protected Job was killed")
	seen := watch.Stop()
	require.Len(b, seen.Boots, len(names))
	return seconds, float64(seen.Deleted) / replicas
}
