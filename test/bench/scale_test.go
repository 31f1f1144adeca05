package bench

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/providers/httpprovider"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func BenchmarkScale(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := newLargeCluster(b, size)
			fmt.Printf("\n%d nodes, %d pods\n", size, size*podsPerNode)
			instances := start(f.Simulation, split)
			f.settled(instances)
			f.oneOfEach(instances)
			f.flood(instances)
			stop(f.Simulation, instances)
			f.guarded()
		})
	}
}

func (f *largeCluster) settled(instances []*simulation.Instance) {
	const span = 2 * time.Minute
	all, checks := `events_sent_total\{.*\}`, `events_sent_total\{.*machine-due"\}`
	sent, checked, calls := sum(instances, all), sum(instances, checks), len(f.Calls(f.b))
	// Every kubelet posts its status once, which is more often than a real one does.
	pace := time.NewTicker(span / time.Duration(len(f.names)))
	defer pace.Stop()
	for _, name := range f.names {
		<-pace.C
		require.NoError(f.b, f.heartbeat(name))
	}
	writes := countWrites(f.Calls(f.b)[calls:])
	checked = sum(instances, checks) - checked
	row("two minutes of heartbeats", "%d writes; %d machine checks, and %d other events", writes, checked, sum(instances, all)-sent-checked)
}

func (f *largeCluster) oneOfEach(instances []*simulation.Instance) {
	// count leaves out the routine checks of other nodes' machines.
	count := func(job func(node string)) string {
		var counts samples
		for _, node := range f.take(9) {
			before, calls := len(f.Calls(f.b)), 0
			job(node)
			awaitQuiet(f.Simulation, instances)
			for _, call := range f.Calls(f.b)[before:] {
				if resource := call.ObjectRef.Resource; call.Verb != "get" || (resource != "nodes" && resource != "nodemachines") || call.ObjectRef.Name == node {
					calls++
				}
			}
			counts = append(counts, float64(calls))
		}
		return "API calls: " + counts.counts()
	}
	row("one drain", "%s", count(func(node string) {
		d := build.Drain(node, node, v1alpha1.NodeDrainSpec{})
		f.Add(f.b, d)
		f.AwaitPhase(d, v1alpha1.PhaseDrained)
		f.Remove(f.b, d)
		f.AwaitUncordoned(node)
	}))
	row("one failover", "%s", count(func(node string) {
		f.fail(node)
		f.awaitEmpty(node)
	}))
}

func (f *largeCluster) flood(instances []*simulation.Instance) {
	const events = 10000
	serve, victim, calls := instances[1], f.take(1)[0], len(f.Calls(f.b))
	var refused atomic.Int32
	failedOver := make(chan float64, 1)
	took := timed(func() {
		each(f.b, events, 64, func(i int) error {
			if i == events/5 {
				failedOver <- timed(func() {
					f.fail(victim)
					f.awaitEmpty(victim)
				})
			}
			// Half are duplicates, and the rest are for nodes that do not exist, or of another type.
			kind, node := event.NodeNotReady, f.names[len(f.names)-1]
			switch i % 4 {
			case 0:
				node = fmt.Sprint("nobody-", i)
			case 1:
				kind = "com.example.other"
			}
			answer, err := simulation.Post(serve.URL, kind, `{"node": "`+node+`"}`)
			if answer.Status == http.StatusServiceUnavailable {
				refused.Add(1)
			}
			return err
		})
	})
	row("10,000 useless events", "%.1f s, %d refused, %d API calls, serve's peak %.0f MB; a failover meanwhile took %.2f s",
		took, refused.Load(), len(f.Calls(f.b))-calls, serve.PeakMB(), <-failedOver)
}

// guarded takes the guard's longest way to a yes: it asks the provider, and lists the pods.
func (f *largeCluster) guarded() {
	names := f.take(2)
	guarded, unguarded := build.Node(names[0]), build.Node(names[1])
	f.Edit(f.b, guarded, func() { guarded.Spec.Unschedulable = true })
	f.Edit(f.b, unguarded, func() { build.Annotation(v1alpha1.AnnotationAllowDelete, "true")(unguarded) })
	for i := range podsPerNode {
		f.Remove(f.b, pod(guarded.Name, i))
	}
	guard := f.Guard()
	provider, err := httpprovider.New(httpprovider.Config{URL: f.CloudURL, Token: cloud.Token})
	require.NoError(f.b, err)

	var with, without, lookup samples
	remove := func(node *corev1.Node) float64 {
		return timed(func() { require.NoError(f.b, f.Delete(f.b.Context(), node, client.DryRunAll)) })
	}
	// The tail is noisy: over a thousand deletions, the ratio differs twofold from run to run.
	for range 10000 {
		with, without = append(with, remove(guarded)), append(without, remove(unguarded))
		lookup = append(lookup, timed(func() {
			_, err := provider.Lookup(f.b.Context(), machines.Ref(guarded))
			require.NoError(f.b, err)
		}))
	}
	require.Equal(f.b, len(with), strings.Count(guard.Log(), `"rule":"drained"`))
	ms := func(s samples, q float64) float64 { return s.quantile(q) * 1000 }
	row("a guarded deletion", "p99 %.1f ms (median %.1f); unguarded %.1f (%.1f); provider %.1f: %.1fx without the provider's time",
		ms(with, 0.99), ms(with, 0.5), ms(without, 0.99), ms(without, 0.5), ms(lookup, 0.99), (ms(with, 0.99)-ms(lookup, 0.99))/ms(without, 0.99))
}
