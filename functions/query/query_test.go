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
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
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

// answerOf returns what is stored after one query of the Prometheus at url.
func answerOf(t *testing.T, url string) v1alpha1.FreezeStatus {
	r := functiontest.New(t)
	r.Settings.PrometheusURL = url
	freeze := build.Freeze(v1alpha1.FreezeSpec{WhileQuery: "ALERTS"})
	r.Put(freeze)
	r.Step("query", "")
	r.Load(t, freeze)
	return freeze.Status
}

func TestOnlyAWholeAnswerIsInactive(t *testing.T) {
	const empty, series = `"data": {"resultType": "vector", "result": []}`, `"data": {"resultType": "vector", "result": [{"metric": {}, "value": [1, "1"]}]}`
	for name, c := range map[string]struct {
		body string
		want v1alpha1.QueryState
	}{
		"empty":                  {empty, v1alpha1.QueryInactive},
		"empty, with a warning":  {empty + `, "warnings": ["a store is down"]`, v1alpha1.QueryFailed},
		"a series and a warning": {series + `, "warnings": ["a store is down"]`, v1alpha1.QueryActive},
		"no data":                {`"data": {}`, v1alpha1.QueryFailed},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, []string{"false", "1", "a"}, []string{r.FormValue("partial_response"), r.FormValue("deny_partial_response"), r.FormValue("tenant")})
				fmt.Fprintf(w, `{"status": "success", %s}`, c.body)
			}))
			defer server.Close()
			assert.Equal(t, c.want, answerOf(t, server.URL+"?tenant=a&partial_response=true").Query)
		})
	}
}

func TestTheStatusHoldsNoSecretOfTheURL(t *testing.T) {
	const secret = "hunter2"
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"status": "error", "error": "refused %s %s"}`, r.RequestURI, password)
	}))
	defer echo.Close()
	for server, address := range map[string]string{"down": "127.0.0.1:1", "echo": echo.Listener.Addr().String()} {
		for place, form := range map[string]string{"user": "http://%[2]s@%[1]s", "password": "http://me:%[2]s@%[1]s", "path": "http://%s/t/%s/", "query": "http://%s?key=%s"} {
			t.Run(server+"/"+place, func(t *testing.T) {
				status := answerOf(t, fmt.Sprintf(form, address, secret))
				assert.Contains(t, status.Message, "refused")
				assert.NotContains(t, status.Message, secret)
			})
		}
	}
}
