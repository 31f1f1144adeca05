package app

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// needPerson sets a gauge for each wait that only a person can end, for as long as a status tells of it.
func (g gauges) needPerson(ctx context.Context, cache client.Reader, now time.Time) {
	g.nodesNeedPerson(ctx, cache)

	allDrains, _ := drains.List(ctx, cache, "")
	for _, d := range allDrains {
		if len(drains.NeedPerson(d.Status.Blockers)) > 0 {
			g.set(metrics.NeedsPerson, 1, "NodeDrain", d.Name)
		}
	}
	allGroups, _ := groups.List(ctx, cache)
	for _, group := range allGroups {
		if group.Status.NeedsPerson {
			g.set(metrics.NeedsPerson, 1, "NodeGroup", group.Name)
		}
	}
	allFreezes, _ := freezes.Read(ctx, cache)
	for _, f := range allFreezes {
		if freezes.NeedsPerson(&f, now) {
			g.set(metrics.NeedsPerson, 1, "Freeze", f.Name)
		}
	}
	policies, _ := health.List(ctx, cache)
	for _, p := range policies {
		if p.Status.NeedsPerson {
			g.set(metrics.NeedsPerson, 1, "NodeHealthPolicy", p.Name)
		}
		for _, n := range p.Status.Nodes {
			if health.NeedsPerson(n) {
				g.set(metrics.NodeNeedsPerson, 1, n.Name, p.Name)
			}
		}
	}
}

func (g gauges) nodesNeedPerson(ctx context.Context, cache client.Reader) {
	podsDown := sets.New[string]()
	entries, _ := history.List(ctx, cache)
	for _, e := range entries {
		if e.Spec.Outage != nil && slices.ContainsFunc(e.Spec.Outage.Pods, func(p v1alpha1.DownPod) bool { return p.NeedsPerson }) {
			podsDown.Insert(e.Spec.NodeName)
		}
	}
	var list corev1.NodeList
	_ = cache.List(ctx, &list)
	for i := range list.Items {
		node := &list.Items[i]
		if nodes.WaitsForPerson(node) {
			podsDown.Insert(node.Name)
		}
		record, _ := nodes.Record(ctx, cache, node)
		_, damage := nodes.MarksOf(node)
		if (record != nil && record.Status.NeedsPerson) || damage != nil || hooks.NeedsPerson(ctx, cache, node) {
			g.set(metrics.NodeNeedsPerson, 1, node.Name, "")
		}
	}
	for name := range podsDown {
		g.set(metrics.PodsNeedPerson, 1, name)
	}
}
