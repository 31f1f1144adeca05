package query

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const goodToken = "hunter2"

// secured answers only for the good token, and repeats any other.
var secured = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+goodToken {
		fmt.Fprintf(w, `{"status": "error", "error": "refused %s"}`, r.Header.Get("Authorization"))
		return
	}
	fmt.Fprint(w, `{"status": "success", "data": {"resultType": "vector", "result": []}}`)
})

func querierWith(settings function.Settings) *querier {
	return &querier{Env: function.Env{Settings: settings}}
}

func TestASecuredPrometheusIsAskedWithItsCAAndTheLatestToken(t *testing.T) {
	server := httptest.NewTLSServer(secured)
	defer server.Close()
	caFile, tokenFile := filepath.Join(t.TempDir(), "ca.crt"), filepath.Join(t.TempDir(), "token")
	q := querierWith(function.Settings{PrometheusURL: server.URL, PrometheusTokenFile: tokenFile})
	problem := func() string { return q.ask(t.Context(), "ALERTS").Message }
	assert.Equal(t, "read NODEKEEPER_PROMETHEUS_TOKEN_FILE: open (hidden): no such file or directory", problem())

	require.NoError(t, os.WriteFile(tokenFile, nil, 0o600))
	assert.Contains(t, problem(), "an empty file")

	require.NoError(t, os.WriteFile(tokenFile, []byte("expired\n"), 0o600))
	assert.Contains(t, problem(), "certificate")

	q.PrometheusCAFile = caFile
	assert.Contains(t, problem(), "read NODEKEEPER_PROMETHEUS_CA_FILE")

	require.NoError(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	assert.Contains(t, problem(), "refused Bearer (hidden)")

	require.NoError(t, os.WriteFile(tokenFile, []byte(goodToken+"\n"), 0o600))
	assert.Equal(t, v1alpha1.QueryInactive, q.ask(t.Context(), "ALERTS").Query)

	q.PrometheusToken = goodToken
	assert.Contains(t, problem(), "not both")
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(secured)
	defer server.Close()
	redirect := httptest.NewServer(http.RedirectHandler(server.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	q := querierWith(function.Settings{PrometheusURL: server.URL, PrometheusToken: goodToken})
	assert.Equal(t, v1alpha1.QueryInactive, q.ask(t.Context(), "ALERTS").Query)

	q.PrometheusURL = redirect.URL
	assert.Contains(t, q.ask(t.Context(), "ALERTS").Message, "redirects are not followed")
}

// connect sends nothing, so these hosts are never asked.
func TestSettingsThatWouldExposeOrDropATokenAreRefused(t *testing.T) {
	for want, settings := range map[string]function.Settings{
		"not sent over plain HTTP": {PrometheusURL: "http://prometheus.invalid"},
		"has a user":               {PrometheusURL: "https://me:secret@prometheus.invalid"},
		"needs https":              {PrometheusURL: "http://localhost", PrometheusCAFile: "ca.crt"},
	} {
		_, err := querierWith(settings).connect(goodToken)
		assert.ErrorContains(t, err, want)
	}
}
