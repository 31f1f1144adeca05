package install_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// sink stands in for a Broker.
type sink struct {
	*httptest.Server
	mu    sync.Mutex
	heard map[string]bool
}

func newSink(t *testing.T, status int) *sink {
	s := &sink{heard: map[string]bool{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.heard[strings.TrimPrefix(r.Header.Get("Ce-Type"), "io.nodekeeper.")+" "+r.Header.Get("Ce-Subject")] = true
		w.WriteHeader(status)
	}))
	t.Cleanup(s.Close)
	return s
}

// events returns what has been heard, as "node-changed worker-1".
func (s *sink) events() (events []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := range s.heard {
		events = append(events, e)
	}
	return events
}

// classify starts it as the overlay does, with no provider and so with no periodic checks.
func classify(t *testing.T, s *simulation.Simulation, broker *sink) *simulation.Instance {
	pod := podOf(t, render(t, "knative/stock-sources").of(knativeService).named("nodekeeper-classify")[0])
	return s.Start(pod.ServiceAccountName, []string{"K_SINK=" + broker.URL, "NODEKEEPER_PROVIDER=none"}, pod.Containers[0].Args...)
}

// replay posts an event that a real ApiServerSource sent. All are about the node worker-4.
func replay(t *testing.T, url, path string) simulation.Answer {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var recorded struct {
		Headers map[string]string
		Body    json.RawMessage
	}
	require.NoError(t, json.Unmarshal(content, &recorded))
	var headers []string
	for name, value := range recorded.Headers {
		headers = append(headers, name, value)
	}
	answer, err := simulation.Post(url, "", string(recorded.Body), headers...)
	require.NoError(t, err)
	return answer
}

func TestClassifyGoesByTheClusterAndNotByWhatTheEventSays(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("worker-1"), build.Node("worker-2"), build.Node("worker-4", build.Unreachable), build.Policy("web", 0, ""), build.Pod("web-1", "worker-4"))
	for _, path := range files(t, "testdata/apiserversource/*.json") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			broker := newSink(t, http.StatusAccepted)
			assert.Equal(t, http.StatusOK, replay(t, classify(t, s, broker).URL, path).Status)
			assert.ElementsMatch(t, []string{"node-not-ready worker-4", "node-changed worker-4", "outage-changed worker-4"}, broker.events())
		})
	}
}

func TestClassifySendsNothingForANodeThatLeftNothingBehind(t *testing.T) {
	s, broker := simulation.Bare(t), newSink(t, http.StatusAccepted)
	url := classify(t, s, broker).URL
	for _, path := range files(t, "testdata/apiserversource/*.json") {
		assert.Equal(t, http.StatusNoContent, replay(t, url, path).Status, path)
	}
	assert.Empty(t, broker.events())

	s.Add(t, goneRecord("worker-4"))
	replay(t, url, "testdata/apiserversource/ref-delete.json")
	assert.Equal(t, []string{"node-deleted worker-4"}, broker.events())
}

func goneRecord(name string) *v1alpha1.NodeMachine {
	record := build.Record(name)
	record.Spec.NodeUID = "earlier"
	return record
}

func TestAPingFindsWhatNoEventToldOf(t *testing.T) {
	s, broker := simulation.Bare(t), newSink(t, http.StatusAccepted)
	s.Add(t, build.Node("new"), goneRecord("gone"), build.Drain("by-hand", "new", v1alpha1.NodeDrainSpec{}))
	_, err := simulation.Post(classify(t, s, broker).URL, engine.Ping, "")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"node-changed new", "node-deleted gone", "drain-requested new"}, broker.events())
}

func TestClassifyAsksForAnotherTryOnlyWhenOneCanHelp(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("worker-4"))
	url := classify(t, s, newSink(t, http.StatusBadGateway)).URL
	assert.Equal(t, http.StatusServiceUnavailable, replay(t, url, "testdata/apiserversource/ref-update.json").Status)
	for _, data := range []string{`[]`, `{"name": "worker-4"}`, `{"kind": "Node", "name": "not a name"}`} {
		answer, err := simulation.Post(url, "dev.knative.apiserver.ref.update", data)
		require.NoError(t, err)
		assert.Equal(t, http.StatusBadRequest, answer.Status, data)
	}
}
