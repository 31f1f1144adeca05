package long

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/manual"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

// shippedQueries returns the query of each alert by its name, and those of the dashboard by their panel.
func shippedQueries(t *testing.T) map[string]string {
	var shipped struct {
		Spec struct {
			Groups []struct {
				Rules []struct {
					Alert, Expr string
					Annotations map[string]string
				}
			}
		}
		Panels []struct {
			Title   string
			Targets []struct{ RefID, Expr string }
		}
	}
	for _, name := range []string{"rules.yaml", "dashboard.json"} {
		content, err := os.ReadFile(cluster.Path("deploy/monitoring/" + name))
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(content, &shipped))
	}
	queries := map[string]string{}
	for _, rule := range shipped.Spec.Groups[0].Rules {
		queries[rule.Alert] = rule.Expr
		_, anchor, _ := strings.Cut(rule.Annotations["runbook_url"], "docs/runbook.md#")
		require.Contains(t, manual.Anchors(manual.Pages(t)[cluster.Path("docs/runbook.md")]), anchor, rule.Alert)
	}
	for _, panel := range shipped.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title+" "+target.RefID] = strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")
		}
	}
	return queries
}

// scrape starts a Prometheus that scrapes the port, and returns what reports whether a query has had a result at any time since.
func scrape(t *testing.T, port int) (hasResult func(query string) bool) {
	address, began := cluster.FreeAddress(t), time.Now()
	cluster.Prometheus(t, address, fmt.Sprint("127.0.0.1:", port), "[]")
	return func(query string) bool {
		resp, err := http.PostForm("http://"+address+"/api/v1/query_range", url.Values{
			"query": {query}, "start": {fmt.Sprint(began.Unix())}, "end": {fmt.Sprint(time.Now().Unix())}, "step": {"1"},
		})
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		require.NotEqual(t, http.StatusBadRequest, resp.StatusCode, query)
		var answer struct {
			Data struct{ Result json.RawMessage }
		}
		_ = json.NewDecoder(resp.Body).Decode(&answer)
		// A quantile of no samples is a series too, but of NaN.
		return regexp.MustCompile(`\[\d+,"\d`).Match(answer.Data.Result)
	}
}

// The demo gives the dashboard its data. Each alert then needs its trouble.
func TestWalkthroughInOneProcessAndEveryQueryOnItsMetrics(t *testing.T) {
	s, port, queries := simulation.Own(t), cluster.FreePort(t), shippedQueries(t)
	hasResult := scrape(t, port)
	await := func(names ...string) {
		for _, name := range names {
			cluster.Eventually(t, name+" to have a result", func() bool { return hasResult(queries[name]) })
		}
	}
	walkthrough.SetUp(s)
	s.Settings = append(s.Settings, walkthrough.Settings...)
	metrics := fmt.Sprint("NODEKEEPER_METRICS_PORT=", port)
	s.Cloud.Fail(http.StatusServiceUnavailable)
	keeper := s.Run(metrics)
	lookUp := func(node string) { _, _ = simulation.Post(keeper.URL, event.MachineDue, `{"node": "`+node+`"}`) }
	await("NodekeeperProviderFailing")
	// This one has a result before the first scrape, whatever it asks for, so it must also be seen to have none.
	cluster.Eventually(t, "nodekeeper to count as running", func() bool { return hasResult("absent(" + queries["NodekeeperNotRunning"] + ")") })
	s.Cloud.Fail(0)
	s.Guard()
	walkthrough.Run(s, t.Logf)

	s.Cloud.Forget("worker-3")
	s.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: FailoverPolicy, metadata: {namespace: default, name: bad}, spec: {selector: {}, after: 1d}}`)
	s.Add(t, build.Pod("bare", "edge-1", build.Bare), build.Drain("stuck", "edge-1", v1alpha1.NodeDrainSpec{Urgent: true}))
	policy := build.HealthPolicy(0)
	policy.Spec.HealthyFor = &metav1.Duration{Duration: time.Second}
	s.Add(t, policy)
	s.SetCondition(t, "edge-1", corev1.NodeCondition{Type: build.Fault, Status: corev1.ConditionTrue})
	cluster.Eventually(t, "a Ready orphan", func() bool { lookUp("worker-3"); return hasResult(queries["NodekeeperReadyOrphan"]) })
	await("NodekeeperInvalidObject", "NodekeeperDrainNeedsAPerson")
	// The policy leaves the node alone for as long as a person's drain holds it.
	s.Remove(t, build.Pod("bare", "edge-1"), build.Drain("stuck", "edge-1", v1alpha1.NodeDrainSpec{}))
	await("NodekeeperNodeNeedsAPerson")

	down := map[string]bool{s.AwaitAttached("db"): true, "db-1": true, "worker-1": true, "worker-2": true}
	s.Partition(s.AwaitAttached("db"))
	await("NodekeeperPodsNeedAPerson")
	for node := range down {
		s.Partition(node)
	}
	await("NodekeeperStormBrake", "NodekeeperWaitsOnFailedNode")
	s.Add(t, build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll}))
	await("NodekeeperFailoverFrozen")

	// The source's account may take no step of drain, and nothing listens at its sink.
	keeper.Stop(t)
	s.Add(t, build.Drain("forbidden", "db-1", v1alpha1.NodeDrainSpec{}), build.Node("new"))
	s.Start("nodekeeper-source", []string{metrics, "K_SINK=http://" + cluster.FreeAddress(t)}, "source", "--in-process=drain")
	await(slices.Sorted(maps.Keys(queries))...)
}
