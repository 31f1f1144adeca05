package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// googleAccount returns a service account's key file. Its token endpoint is on loopback, and grants only the scopes that GKE wants.
func googleAccount(t *testing.T, token string) string {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(r.FormValue("assertion"), ".")
		encoded, _, _ := strings.Cut(rest, ".")
		claims, _ := base64.RawURLEncoding.DecodeString(encoded)
		if !strings.Contains(string(claims), "/auth/cloud-platform") || !strings.Contains(string(claims), "/auth/userinfo.email") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, `{"token_type": "Bearer", "expires_in": 3600, "access_token": "`+token+`"}`)
	}))
	t.Cleanup(issuer.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(t, err)
	content, err := json.Marshal(map[string]string{"type": "service_account", "client_email": "test@example.invalid", "private_key": string(encoded), "token_uri": issuer.URL})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "account.json")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func startGoogleFunction(t *testing.T, s *simulation.Simulation, account string, settings ...string) (string, *managedEndpoint) {
	program, granted, port := hostedPackage(t, "gcf-server"), rand.Text(), strconv.Itoa(cluster.FreePort(t))
	gke := newManagedEndpoint(t, s, account, func(token string) bool { return token == granted })
	function := runHosted(t, s, program, append(append(settings, gke.settings...),
		"FUNCTION_TARGET=Nodekeeper", "PORT="+port, "GOOGLE_APPLICATION_CREDENTIALS="+googleAccount(t, granted)))
	cluster.Eventually(t, "the function to listen", func() bool {
		function.MustBeRunning(t)
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return "http://127.0.0.1:" + port, gke
}

func TestACloudRunFunctionDrainsANode(t *testing.T) {
	s := simulation.Live(t)
	url, _ := startGoogleFunction(t, s, "nodekeeper", "NODEKEEPER_FUNCTIONS=intake, drain, release, record")
	drainThrough(t, s, url)
}

func TestACloudRunFunctionTakesPubSubThroughEventarc(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("structured"), build.Node("binary"), build.Node("stale"), build.Node("unreadable"))
	url, gke := startGoogleFunction(t, s, "nodekeeper-intake")
	gke.unreadable.Store("unreadable")
	publish := func(data string, at time.Time, attributes map[string]string) int {
		envelope, err := json.Marshal(map[string]any{"message": map[string]any{"messageId": "1", "data": []byte(data), "publishTime": at, "attributes": attributes}})
		require.NoError(t, err)
		answer, err := simulation.Post(url, "google.cloud.pubsub.topic.v1.messagePublished", string(envelope))
		require.NoError(t, err)
		return answer.Status
	}
	now, old := time.Now(), time.Now().Add(-time.Hour)
	binary := map[string]string{"ce-specversion": "1.0", "ce-id": "1", "ce-source": "test", "ce-type": string(event.DrainRequested)}

	assert.Equal(t, http.StatusNoContent, publish(requestToDrain("structured"), now, nil))
	assert.Equal(t, http.StatusNoContent, publish(`{"node": "binary"}`, now, binary))
	assert.Equal(t, http.StatusNoContent, publish(`{"node": "stale"}`, old, binary), "a refusal is acknowledged")
	assert.Equal(t, http.StatusNoContent, publish("not JSON", now, nil), "a refusal is acknowledged")
	assert.Equal(t, http.StatusServiceUnavailable, publish(requestToDrain("unreadable"), now, nil))
	assert.ElementsMatch(t, []string{"structured", "binary"}, nodesAskedFor(t, s))
}
