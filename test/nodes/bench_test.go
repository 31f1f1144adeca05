//go:build nodes

package nodes_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
)

// BenchmarkOutage measures what the users of a single replica feel, with Kubernetes' own timings.
func BenchmarkOutage(b *testing.B) {
	l := newEnvironment(b)
	l.install(cluster.Path("."))
	powerCut := func(l environment, app, node string) {
		l.power("off", node)
		l.AwaitServing(app, 1, node)
	}
	for _, job := range []struct {
		name    string
		runs    int
		disrupt func(l environment, app, node string)
	}{
		{"drain-kubectl", 5, func(l environment, app, node string) {
			l.Kubectl(l.T, "drain", node, "--pod-selector", "app="+app)
			l.Kubectl(l.T, "uncordon", node)
		}},
		{"drain-nodekeeper", 5, func(l environment, app, node string) {
			l.run(l.cli("drain", node, "--pod-selector", "app="+app))
			l.release(node)
		}},
		{"power-cut-nodekeeper", 3, powerCut},
		{"power-cut-kubernetes", 1, func(l environment, app, node string) {
			cluster.WaitLimit = 10 * time.Minute
			l.Remove(l.T, build.Policy(namespace+"/"+app, 0, ""))
			powerCut(l, app, node)
		}},
	} {
		b.Run(job.name, func(b *testing.B) {
			l := l.on(b)
			var felt []outage
			for run := range job.runs {
				app, node := fmt.Sprint(job.name, run), l.bystander()
				l.place(web(app), node)
				requests := l.send(app)
				job.disrupt(l, app, node)
				felt = append(felt, requests.end(b))
				l.restore(node)
			}
			slices.SortFunc(felt, func(a, b outage) int { return cmp.Compare(a.span, b.span) })
			b.Log(felt)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(felt[len(felt)/2].span.Seconds(), "s-down")
			b.ReportMetric(float64(felt[len(felt)/2].failed), "failed-requests")
		})
	}
}
