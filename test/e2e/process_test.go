package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

func awaitMetric(t *testing.T, i *simulation.Instance, series string, present bool) {
	t.Helper()
	cluster.Eventually(t, "the series "+series, func() bool { return strings.Contains(i.Metrics(), "\nnodekeeper_"+series+"\n") == present })
}

func TestWhatHappenedWhileNodekeeperWasDownIsCaughtUpWith(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Inventory("failed", "reborn", "well"), build.Node("failed"), build.Node("deleted"), build.Node("reborn"), build.Node("well"),
		build.Policy("web", 0, ""), build.Pod("web-1", "failed"))
	first := s.Run("NODEKEEPER_PROVIDER=static")
	awaitMetric(t, first, `ready_orphan{node="deleted"} 1`, true)
	s.AwaitMachine("reborn", v1alpha1.MachineRunning)
	require.Zero(t, first.Stop(t))

	s.MarkFailed("failed")
	reborn, record := build.Node("reborn"), build.Record("reborn")
	s.Remove(t, build.Node("deleted"), reborn)
	s.Add(t, reborn)

	second := s.Run("NODEKEEPER_PROVIDER=static")
	s.AwaitGone(build.Pod("web-1", "failed"))
	s.AwaitGone(build.Record("deleted"))
	cluster.Eventually(t, "the new Node's record", func() bool { return s.Has(t, record) && record.Spec.NodeUID == reborn.UID })
	awaitMetric(t, second, `failovers_total 1`, true)
	awaitMetric(t, second, `nodes_not_ready 1`, true)

	// An edit of the inventory is noticed at once, and no series outlives its node.
	inventory := build.Inventory()
	s.Edit(t, inventory, func() { inventory.Data["machines"] = "failed\nreborn" })
	awaitMetric(t, second, `ready_orphan{node="well"} 1`, true)
	s.Remove(t, build.Node("well"))
	awaitMetric(t, second, `ready_orphan{node="well"} 1`, false)

	lint := exec.CommandContext(t.Context(), cluster.Program(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(second.Metrics())
	out, err := lint.CombinedOutput()
	require.NoError(t, err, string(out))
}

func TestADryRunReportsAndTouchesNothing(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("n1"), build.Policy("web", 0, ""), build.Pod("web-1", "n1"))
	s.MarkFailed("n1")
	keeper := s.Run("NODEKEEPER_DRY_RUN=true")
	cluster.Eventually(t, "the report", func() bool {
		return strings.Contains(keeper.Log(), `"dryRun":true,"actions":[{"function":"failover","verb":"force-delete","object":"Pod default/web-1"`)
	})
	require.Zero(t, keeper.Stop(t))
	assert.True(t, s.Has(t, build.Pod("web-1", "n1")))
	assert.Equal(t, []string{"Failover n1 DryRun"}, s.History(t))
	assert.Empty(t, s.Events(t, "n1"))
}

func TestADryRunBesideAnInstanceThatActsLeavesItsRecordsAlone(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("n1"))
	s.Run()
	s.AwaitMachine("n1", v1alpha1.MachineGone)
	s.Add(t, build.Inventory("n1"))
	trial := s.Run("NODEKEEPER_DRY_RUN=true", "NODEKEEPER_PROVIDER=static")
	cluster.Eventually(t, "the report", func() bool { return strings.Contains(trial.Log(), `"verb":"update","object":"NodeMachine n1"`) })
	assert.Equal(t, []string{"Gone"}, strings.Fields(s.Kubectl(t, "get", "nodemachine", "n1", "--output", "jsonpath={.status.state} {.status.dryRun}")))
}

func TestSIGTERMFinishesTheRunningStep(t *testing.T) {
	s := simulation.Bare(t)
	asked, answer := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(asked) })
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		announce()
		<-answer
		s.Cloud.ServeHTTP(w, r)
	}))
	defer slow.Close()
	s.Add(t, build.Node("n1"))
	keeper := s.Run("NODEKEEPER_HTTP_URL=" + slow.URL)

	<-asked
	require.NoError(t, keeper.Process.Process.Signal(syscall.SIGTERM))
	cluster.Eventually(t, "it to stop listening", func() bool { return keeper.Metrics() == "" })
	close(answer)
	assert.Zero(t, keeper.ExitCode(t))
	record := build.Record("n1")
	s.Load(t, record)
	assert.Equal(t, v1alpha1.MachineGone, record.Status.State)
}

func TestSIGTERMLosesNoEventThatIsStillQueued(t *testing.T) {
	s, events := simulation.Bare(t), &corev1.EventList{}
	s.Add(t, build.Node("n1"), build.Policy("web", 0, ""))
	for i := range 100 {
		s.Add(t, build.Pod(fmt.Sprint("web-", i), "n1"))
	}
	keeper := s.Run()
	s.MarkFailed("n1")
	cluster.Eventually(t, "the step to begin", func() bool { return len(s.Pods(t, cluster.On("n1"))) < 100 })
	require.Zero(t, keeper.Stop(t))
	require.NoError(t, s.List(t.Context(), events, client.MatchingFields{"reason": "Failover", "involvedObject.kind": "Pod"}))
	assert.Len(t, events.Items, 100)
}

func TestTheSourcesTraceAndEventIDReachTheReplyAndTheLog(t *testing.T) {
	s := simulation.Bare(t)
	serve := s.Start("nodekeeper-record", nil, "serve", "record")
	type exchange struct{ sent, replied http.Header }
	exchanges := make(chan exchange, 100)
	broker := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		r.RequestURI, r.URL.Scheme, r.URL.Host = "", "http", strings.TrimPrefix(serve.URL, "http://")
		if resp, err := http.DefaultClient.Do(r); err == nil && resp.Body.Close() == nil {
			exchanges <- exchange{r.Header, resp.Header}
		}
	}))
	defer broker.Close()
	source := s.Start("nodekeeper-source", []string{"K_SINK=" + broker.URL, "NODEKEEPER_PROVIDER=none"}, "source")
	awaitMetric(t, source, "leader 1", true)
	s.Add(t, build.Node("n1"))

	e := <-exchanges
	assert.Equal(t, string(event.StepTaken), e.replied.Get("Ce-Type"))
	assert.Regexp(t, `^00-[0-9a-f]{32}-[0-9a-f]{16}-01$`, e.sent.Get("Traceparent"))
	assert.Equal(t, e.sent.Get("Traceparent"), e.replied.Get("Ce-Traceparent"))
	assert.Contains(t, serve.Log(), `"eventID":"`+e.sent.Get("Ce-Id")+`"`)
	for line := range strings.Lines(serve.Log() + source.Log()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}

	// No function has anything to do about a failed node with no pods, but people's own subscribers still hear of it.
	s.MarkFailed("n1")
	for e = range exchanges {
		if e.sent.Get("Ce-Type") == string(event.NodeNotReady) {
			break
		}
	}
	assert.Equal(t, "n1", e.sent.Get("Ce-Subject"))
	source.Kill()
}

func TestServeOutlastsAnAPIServerThatIsDown(t *testing.T) {
	s := simulation.Bare(t)
	serve := s.Start("nodekeeper-failover", nil, "serve", "failover")
	s.APIServer.Kill()
	answer, err := simulation.Post(serve.URL, event.NodeNotReady, `{"node": "n1"}`)
	s.APIServer.Restart(t)
	s.AwaitAPIServer(t)
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, answer.Status)
	assert.Contains(t, answer.Body, "failover: reading Node n1")

	cluster.Eventually(t, "it to answer again", func() bool {
		answer, _ = simulation.Post(serve.URL, event.NodeNotReady, `{"node": "n1"}`)
		return answer.Status == http.StatusNoContent
	})
	assert.Equal(t, "nothing to do: there is no such Node", answer.Header.Get("Nodekeeper-Reason"))
}

func TestStartUpStopsWithTheCauseAndTheFix(t *testing.T) {
	s := simulation.Bare(t)
	for _, c := range []struct{ setting, args, want string }{
		{"NODEKEEPER_REAP_AFTER=soon", "run", `NODEKEEPER_REAP_AFTER="soon": write a duration`},
		{"NODEKEEPER_NAMESPACE=elsewhere", "run", "there is no namespace elsewhere: run `kubectl create namespace elsewhere`"},
		{"KUBECONFIG=/nonexistent", "run", "set KUBECONFIG, or run in a pod"},
		{"NODEKEEPER_PROVIDER=gcp", "run", `NODEKEEPER_PROVIDER="gcp": write one of aws, azure, fence-agents, gce, http, none, redfish, static`},
		{"K_SINK=", "source", "K_SINK is not set"},
		{"NODEKEEPER_CERT_DIR=" + t.TempDir(), "webhook", "NODEKEEPER_CERT_DIR must contain tls.crt and tls.key"},
		{"K_SINK=", "serve drian", `did you mean "drain"?`},
	} {
		keeper := s.Launch("nodekeeper", []string{"KUBECONFIG=" + s.Kubeconfig, c.setting}, strings.Fields(c.args)...)
		assert.Equal(t, 1, keeper.ExitCode(t))
		assert.Contains(t, keeper.Log(), c.want)
	}
}

func TestThePlaygroundsLinesWorkAsPrinted(t *testing.T) {
	s := simulation.Live(t)
	walkthrough.SetUp(s)
	keeper := s.Run()
	s.Guard()
	script := "set -e\n"
	for line := range strings.Lines(walkthrough.Playground(s, keeper)) {
		if strings.HasPrefix(line, "    ") {
			script += line
		}
	}
	out, err := s.Command(t, "/bin/sh", "-c", script).CombinedOutput()
	require.NoError(t, err, string(out))
	for _, want := range []string{"the guard said no", "worker-1: Drained", "HTTP/1.1 200 OK", "worker-3: released", "Fenced."} {
		assert.Contains(t, string(out), want)
	}
	s.AwaitServing("db", 1, "db-1")
}
