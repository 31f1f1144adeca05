package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// hostedPackage returns the path of something that `make test-packages` builds.
func hostedPackage(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("TEST_PACKAGES")
	if dir == "" {
		cluster.Skip(t, "TEST_PACKAGES does not name the built cloud functions")
	}
	return filepath.Join(dir, name)
}

// managedEndpoint stands in for the front of EKS or GKE. It checks the cloud's token, and passes the
// request on to the real API server under one of nodekeeper's accounts.
type managedEndpoint struct {
	// settings lead a cloud function here.
	settings []string
	// unreadable is a node whose reads fail.
	unreadable atomic.Value
}

func newManagedEndpoint(t *testing.T, s *simulation.Simulation, account string, accepts func(token string) bool) *managedEndpoint {
	e, cfg := &managedEndpoint{}, s.As(t, account)
	target, err := url.Parse(cfg.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cfg)
	require.NoError(t, err)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !accepts(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == fmt.Sprint("/api/v1/nodes/", e.unreadable.Load()):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			r.Header.Del("Authorization")
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	e.settings = []string{
		"NODEKEEPER_KUBE_SERVER=" + server.URL, "NODEKEEPER_KUBE_CA=" + base64.StdEncoding.EncodeToString(ca), "NODEKEEPER_INTAKE_AUTH=platform",
	}
	return e
}

// runHosted starts a built package with only env, so that no SDK finds credentials of its own.
func runHosted(t *testing.T, s *simulation.Simulation, program string, env []string) *cluster.Process {
	p := cluster.Run(t, s.Dir, env, program)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.Tail(25))
		}
	})
	return p
}

func requestToDrain(node string) string {
	return fmt.Sprintf(`{"specversion": "1.0", "id": "1", "source": "test", "type": %q, "data": {"node": %q}}`, event.DrainRequested, node)
}

// nodesAskedFor returns the node of each NodeDrain.
func nodesAskedFor(t *testing.T, s *simulation.Simulation) (nodes []string) {
	var list v1alpha1.NodeDrainList
	require.NoError(t, s.List(t.Context(), &list))
	for _, d := range list.Items {
		nodes = append(nodes, d.Spec.NodeName)
	}
	return nodes
}

// drainThrough has the functions behind url take every step of a drain, from the request to the release.
func drainThrough(t *testing.T, s *simulation.Simulation, url string) {
	s.Nodes([]string{"busy", "spare"})
	s.Place(build.Deployment("web", 3), 3, "busy")
	s.Start("nodekeeper-source", []string{"K_SINK=" + url, "NODEKEEPER_PROVIDER=none"}, "source")

	answer, err := simulation.Post(url, event.DrainRequested, `{"node": "busy"}`)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, answer.Status, answer.Body)
	assert.Equal(t, string(event.StepTaken), answer.Header.Get("Ce-Type"))
	var list v1alpha1.NodeDrainList
	require.NoError(t, s.List(t.Context(), &list))
	drain := &list.Items[0]
	assert.Contains(t, answer.Body, `"drain":"`+drain.Name+`"`)

	s.AwaitPhase(drain, v1alpha1.PhaseDrained)
	s.AwaitServing("web", 3, "busy")
	s.Remove(t, drain)
	s.AwaitUncordoned("busy")

	handshake, err := http.NewRequestWithContext(t.Context(), http.MethodOptions, url, nil)
	require.NoError(t, err)
	handshake.Header.Set("WebHook-Request-Origin", "eventgrid.azure.net")
	resp, err := http.DefaultClient.Do(handshake)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusOK, resp.StatusCode)
	assert.Equal(t, "eventgrid.azure.net", resp.Header.Get("WebHook-Allowed-Origin"))
}
