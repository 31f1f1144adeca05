package app

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/invalid"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// gaugesOf returns the collector of what the source's cache has. A part that cannot be read is left out of the scrape.
func gaugesOf(s *engine.Source) prometheus.Collector {
	return unchecked(func(out chan<- prometheus.Metric) {
		ctx, g := context.Background(), gauges(out)
		g.flag(metrics.Leader, s.Leading())
		if !s.Leading() {
			return
		}
		g.flag(metrics.DeliveryFailing, s.Delivery.Problem() != "")
		g.nodes(ctx, s.Cache, s.Settings)
		g.drains(ctx, s.Cache, s.Settings.Cluster)
		g.budget(ctx, s.Cache, s.Settings)
		g.freezes(ctx, s.Cache)
		if s.Settings.Cluster != "" {
			return
		}
		g.invalid(ctx, s.Cache)
		g.needPerson(ctx, s.Cache, time.Now())
		all, _ := groups.List(ctx, s.Cache)
		for _, group := range all {
			g.set(metrics.Groups, 1, group.Name, string(group.Status.State))
		}
	})
}

// unchecked is a collector that does not describe itself, because what it has depends on whether it leads.
type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)       {}
func (u unchecked) Collect(out chan<- prometheus.Metric) { u(out) }

type gauges chan<- prometheus.Metric

func (g gauges) set(desc *prometheus.Desc, value int, labels ...string) {
	g <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func (g gauges) flag(desc *prometheus.Desc, on bool) {
	value := 0
	if on {
		value = 1
	}
	g.set(desc, value)
}

func (g gauges) nodes(ctx context.Context, cache client.Reader, settings function.Settings) {
	var list corev1.NodeList
	if cache.List(ctx, &list) != nil {
		return
	}
	notReady, states := 0, map[v1alpha1.MachineState]int{}
	for i := range list.Items {
		node := &list.Items[i]
		if !nodes.Ready(node) {
			notReady++
		}
		for key := range node.Annotations {
			if name, ok := strings.CutPrefix(key, v1alpha1.AnnotationPrefixWaiting); ok && !nodes.Ready(node) {
				g.set(metrics.NodeWaiting, 1, node.Name, name)
			}
		}
		if record, _ := nodes.Record(ctx, cache, node); record != nil && record.Status.State != "" && settings.Cluster == "" {
			states[cmp.Or(record.Status.StateNow, record.Status.State)]++
			if record.Status.State == v1alpha1.MachineGone && nodes.Ready(node) {
				g.set(metrics.ReadyOrphan, 1, node.Name)
			}
		}
	}
	g.set(metrics.NotReady, notReady)
	g.flag(metrics.Brake, nodes.ReadBrake(ctx, cache, settings).Reason != "")
	for state, n := range states {
		g.set(metrics.Machines, n, string(state))
	}
}

func (g gauges) drains(ctx context.Context, cache client.Reader, cluster string) {
	all, _ := drains.List(ctx, cache, cluster)
	phases := map[v1alpha1.Phase]int{}
	for _, d := range all {
		phases[drains.Phase(d)]++
		if len(d.Status.Blockers) > 0 {
			g.set(metrics.DrainBlocked, 1, d.Name, string(drains.Phase(d)), d.Status.Blockers[0].Reason)
		}
	}
	for phase, n := range phases {
		g.set(metrics.Drains, n, string(phase))
	}
}

func (g gauges) budget(ctx context.Context, cache client.Reader, settings function.Settings) {
	state, err := budget.Read(ctx, cache, settings)
	if err != nil {
		return
	}
	for _, limit := range state.Limits() {
		g.set(metrics.NodesOut, len(limit.Out()), limit.Name)
		g.set(metrics.NodesAllowed, limit.Max, limit.Name)
	}
}

func (g gauges) invalid(ctx context.Context, cache client.Reader) {
	kinds := map[string]int{}
	for _, obj := range invalid.List(ctx, cache) {
		kinds[obj.Kind]++
	}
	for kind, n := range kinds {
		g.set(metrics.InvalidObjects, n, kind)
	}
}

func (g gauges) freezes(ctx context.Context, cache client.Reader) {
	all, _ := freezes.Read(ctx, cache)
	for i, f := range all {
		if freezes.Blocks(&all[i], freezes.Start, time.Now()) {
			g.set(metrics.Freezes, 1, f.Name, string(f.Spec.Scope))
		}
	}
}
