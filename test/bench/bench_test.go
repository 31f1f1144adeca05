// Package bench measures nodekeeper beside the usual way of doing each job, on one control plane in
// one run. `make bench` and `make bench-scale` run it. It prints ratios, and asserts no speed.
package bench

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestMain(m *testing.M) {
	cluster.WaitLimit = 10 * time.Minute
	cluster.Main(m)
}

// The ways to do a job.
const (
	run       = "run"
	split     = "source + serve"
	kubectl   = "kubectl"
	karpenter = "Karpenter"
	bareLoop  = "a bare loop"
)

// turns is how many times each way does a job.
const turns = 5

// start starts nodekeeper in that way, and waits until it leads. The first instance has the source.
func start(s *simulation.Simulation, way string, settings ...string) (instances []*simulation.Instance) {
	switch way {
	case run:
		instances = append(instances, s.Run(settings...))
	case split:
		source, serve := s.Split(settings...)
		instances = append(instances, source, serve)
	default:
		return nil
	}
	cluster.Eventually(s.T, "the source to lead", func() bool { return sum(instances[:1], `leader`) == 1 })
	awaitQuiet(s, instances)
	return instances
}

func stop(s *simulation.Simulation, instances []*simulation.Instance) {
	for _, i := range instances {
		require.Zero(s.T, i.Stop(s.T))
	}
}

// settle is longer than nodekeeper waits for a pause before it writes its Events.
const settle = 2500 * time.Millisecond

// awaitQuiet waits until no step does anything.
func awaitQuiet(s *simulation.Simulation, instances []*simulation.Instance) {
	awaitSteady(s.T, "nodekeeper", func() int { return sum(instances, `steps_total\{.*"taken"\}`) })
}

// awaitNoWrites waits until nodekeeper has stopped writing, its Events included. It goes on checking the machines of failed nodes.
func awaitNoWrites(s *simulation.Simulation) {
	awaitSteady(s.T, "nodekeeper", func() int { return countWrites(s.Calls(s.T)) })
}

func countWrites(calls []cluster.Call) (writes int) {
	for _, call := range calls {
		if call.IsWrite() {
			writes++
		}
	}
	return writes
}

func awaitSteady(t cluster.T, what string, progress func() int) {
	last, since := -1, time.Now()
	cluster.Eventually(t, what+" to settle", func() bool {
		if now := progress(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > settle
	})
}

// sum adds up the series that match.
func sum(instances []*simulation.Instance, series string) (total int) {
	pattern := regexp.MustCompile(`(?m)^nodekeeper_` + series + ` (\d+)$`)
	for _, i := range instances {
		for _, match := range pattern.FindAllStringSubmatch(i.Metrics(), -1) {
			n, _ := strconv.Atoi(match[1])
			total += n
		}
	}
	return total
}

type samples []float64

func (s samples) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)-1)+0.5)]
}

func (s samples) median() float64 { return s.quantile(0.5) }

func (s samples) String() string {
	return fmt.Sprintf("%7.3f s (%.3f to %.3f, n=%d)", s.median(), slices.Min(s), slices.Max(s), len(s))
}

func timed(job func()) float64 {
	began := time.Now()
	job()
	return time.Since(began).Seconds()
}

// each does n things, width at a time.
func each(b *testing.B, n, width int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(width)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	require.NoError(b, group.Wait())
}

func row(name, format string, args ...any) {
	fmt.Printf("  %-28s %s\n", name, fmt.Sprintf(format, args...))
}

// connect returns the client of a bare loop. It has nodekeeper's account, so that the API server does as much for each of its calls.
func connect(s *simulation.Simulation) client.Client {
	c, err := kube.Connect(s.As(s.T, "nodekeeper"), nil, 100000)
	require.NoError(s.T, err)
	return c
}

// watchUntil starts a watch at the version of a list, and returns what waits until done says so. Polling would be late, and load the machine.
func watchUntil(s *simulation.Simulation, list client.ObjectList, done func(watch.Event) bool, opts ...client.ListOption) (wait func()) {
	ctx, cancel := context.WithTimeout(s.T.Context(), cluster.WaitLimit)
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return s.WithWatch.Watch(ctx, list, append(opts, &client.ListOptions{Raw: &o})...)
		},
	})
	require.NoError(s.T, err)
	ended := make(chan error, 1)
	go func() {
		defer cancel()
		_, err := watchtools.UntilWithoutRetry(ctx, changes, func(change watch.Event) (bool, error) { return done(change), nil })
		ended <- err
	}()
	return func() { require.NoError(s.T, <-ended) }
}

// watchPodsLeave returns what waits until the pods that are on the nodes now have gone.
func watchPodsLeave(s *simulation.Simulation, nodes ...string) (wait func()) {
	var opts []client.ListOption
	if len(nodes) == 1 {
		opts = append(opts, cluster.On(nodes[0]))
	}
	list, left, those := &corev1.PodList{}, sets.New[types.UID](), sets.New(nodes...)
	require.NoError(s.T, s.List(s.T.Context(), list, opts...))
	for _, pod := range list.Items {
		if those.Has(pod.Spec.NodeName) {
			left.Insert(pod.UID)
		}
	}
	require.NotEmpty(s.T, left)
	return watchUntil(s, list, func(change watch.Event) bool {
		return change.Type == watch.Deleted && left.Delete(change.Object.(*corev1.Pod).UID).Len() == 0
	}, opts...)
}

// watchDrained returns what waits until the NodeDrains of those names are Drained.
func watchDrained(s *simulation.Simulation, names ...string) (wait func()) {
	list, left := &v1alpha1.NodeDrainList{}, sets.New(names...)
	require.NoError(s.T, s.List(s.T.Context(), list, client.Limit(1)))
	return watchUntil(s, list, func(change watch.Event) bool {
		d, ok := change.Object.(*v1alpha1.NodeDrain)
		return ok && d.Status.Phase == v1alpha1.PhaseDrained && left.Delete(d.Name).Len() == 0
	})
}

func (s samples) counts() string {
	return fmt.Sprintf("%.0f (%.0f to %.0f)", s.median(), slices.Min(s), slices.Max(s))
}
