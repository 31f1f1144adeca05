package query_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// startPrometheus starts a real one, whose alert Outage fires while the returned flag is set.
func startPrometheus(t *testing.T, r *functiontest.Harness) (*cluster.Process, *atomic.Bool) {
	firing := &atomic.Bool{}
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "outage", map[bool]int{true: 1}[firing.Load()])
	}))
	t.Cleanup(target.Close)
	address := cluster.FreeAddress(t)
	r.Settings.PrometheusURL = "http://" + address
	return cluster.Prometheus(t, address, target.Listener.Addr().String(), `[{alert: Outage, expr: outage == 1, labels: {severity: page}}]`), firing
}

func TestAFreezeFollowsItsQuery(t *testing.T) {
	r := functiontest.New(t)
	prometheus, firing := startPrometheus(t, r)
	freeze := build.Freeze(v1alpha1.FreezeSpec{WhileQuery: `ALERTS{severity="page", alertstate="firing"}`})
	awaitAnswer := func(want v1alpha1.QueryState) {
		cluster.Eventually(t, "the query to be "+string(want), func() bool {
			r.Step("query", "")
			r.Load(t, freeze)
			return freeze.Status.Query == want
		})
	}
	r.Nodes("n1", "n2")
	r.Put(freeze, build.Pod("web-1", "n1"), build.Drain("started", "n1", v1alpha1.NodeDrainSpec{}))
	r.Settle("drain")
	assert.Contains(t, r.Step("drain", "started").Reason, "its query has no recent answer")

	awaitAnswer(v1alpha1.QueryInactive)
	assert.Contains(t, r.Step("drain", "started").Did(), "cordon Node n1")
	firing.Store(true)
	awaitAnswer(v1alpha1.QueryActive)
	r.Edit(t, freeze, func() { freeze.Spec.Reason = "an edit does not lift it" })
	r.Settle("drain")
	assert.Contains(t, r.Step("drain", "started").Reason, `its query returns ALERTS{alertname="Outage"`)
	assert.Len(t, r.Running(), 1)

	// The last answer stands.
	prometheus.Kill()
	awaitAnswer(v1alpha1.QueryFailed)
	r.Put(build.Drain("queued", "n2", v1alpha1.NodeDrainSpec{}))
	r.Settle("drain")
	assert.Len(t, r.Running(), 1)
	assert.Contains(t, r.Step("drain", "queued").Reason, "its query cannot be run")

	prometheus.Restart(t)
	firing.Store(false)
	awaitAnswer(v1alpha1.QueryInactive)
	r.Advance(3 * time.Minute)
	r.Settle("drain")
	assert.Contains(t, r.Step("drain", "queued").Reason, "its query has no recent answer")

	for query, want := range map[string]string{"ALERTS{": "parse error", "1": "must return an instant vector"} {
		r.Edit(t, freeze, func() { freeze.Spec.WhileQuery = query })
		awaitAnswer(v1alpha1.QueryFailed)
		assert.Contains(t, freeze.Status.Message, want)
	}
}

func TestAQueryCannotHoldFailover(t *testing.T) {
	r := functiontest.New(t)
	assert.ErrorContains(t, r.Create(t.Context(), build.Freeze(v1alpha1.FreezeSpec{WhileQuery: "up", Scope: v1alpha1.FreezeAll})), "whileQuery is only for scope: Planned")
}
