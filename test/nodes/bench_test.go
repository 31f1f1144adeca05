//go:build nodes

package nodes_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// BenchmarkOutage measures what the users of a single replica feel, with Kubernetes' own timings.
func BenchmarkOutage(b *testing.B) {
	env := newEnvironment(b)
	env.install(cluster.Path("."))
	powerCut := func(env environment, app, node string) {
		env.cutPower(node)
		env.AwaitServing(app, 1, node)
	}
	kubectlDrain := func(env environment, app, node string) {
		env.Kubectl(env.T, "drain", node, "--pod-selector", "app="+app)
		env.Kubectl(env.T, "uncordon", node)
	}
	// notify is set once early failover is on.
	var notify func(node string)
	for _, job := range []struct {
		name    string
		runs    int
		disrupt func(env environment, app, node string)
	}{
		{"drain-kubectl", 11, kubectlDrain},
		{"drain-nodekeeper", 11, func(env environment, app, node string) {
			env.run(env.cli("drain", node, "--pod-selector", "app="+app))
			env.release(node)
		}},
		{"drain-assisted", 11, kubectlDrain},
		// Kubernetes alone never moves a StatefulSet's pod, so this one is a Deployment's. The provider says nothing, or nodekeeper would fence.
		{"power-cut-kubernetes", 1, func(env environment, app, node string) {
			cluster.WaitLimit = 10 * time.Minute
			env.Remove(env.T, build.Policy(namespace+"/"+app, 0, ""))
			env.power("off", node)
			env.AwaitServing(app, 1, node)
		}},
		{"power-cut-nodekeeper", 3, powerCut},
		{"power-cut-early-lease", 5, powerCut},
		{"power-cut-early-notice", 5, func(env environment, app, node string) {
			env.cutPower(node)
			notify(node)
			env.AwaitServing(app, 1, node)
		}},
	} {
		b.Run(job.name, func(b *testing.B) {
			env := env.on(b)
			if strings.Contains(job.name, "early") {
				notify = env.installEarly("15s")
			}
			if job.name == "drain-assisted" {
				env.install(cluster.Path("."), "assist")
			}
			var felt []outage
			for run := range job.runs {
				app, node := fmt.Sprint(job.name, run), env.bystander()
				var workload client.Object = db(app)
				if strings.HasPrefix(job.name, "drain") {
					workload = single(app)
				} else if job.name == "power-cut-kubernetes" {
					workload = web(app)
				}
				env.place(workload, node)
				requests := env.send(app, unlimited)
				job.disrupt(env, app, node)
				felt = append(felt, requests.end(b))
				env.Remove(b, workload)
				env.restore(node)
			}
			slices.SortFunc(felt, func(a, b outage) int { return cmp.Compare(a.span, b.span) })
			b.Log(felt)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(felt[len(felt)/2].span.Seconds(), "s-down")
			b.ReportMetric(float64(felt[len(felt)/2].failed), "failed-requests")
		})
	}
}
