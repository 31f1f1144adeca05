package cli

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const secret = "hunter2hunter2"

func TestABadKubeconfigIsNotQuoted(t *testing.T) {
	r := functiontest.ForCommands(t)
	const cluster = "apiVersion: v1\nkind: Config\ncurrent-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {%s}}]\n"
	for want, content := range map[string]string{
		"error loading config file": "apiVersion: v1\nkind: Config\nusers: [{name: a, user: {token: " + secret + "}}, {name: a, user: {}}]",
		"cannot be parsed":          "users: [{name: a, user: {token: *" + secret + "}}]",
		"line 2":                    "users:\n  - a: b: " + secret,
		"proxy-url":                 fmt.Sprintf(cluster, `server: "https://127.0.0.1:1", proxy-url: "socks://me:`+secret+`@127.0.0.1:1"`),
		"127.0.0.1:1":               fmt.Sprintf(cluster, `server: "https://`+secret+`@127.0.0.1:1"`),
	} {
		path := filepath.Join(t.TempDir(), "config")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		own, _ := launch(t, path, "", "plan").wait()
		assert.Contains(t, own, want)
		assert.NotContains(t, own, secret)
	}

	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte("token: *"+secret), 0o600))
	t.Setenv("NODEKEEPER_CLUSTER", "edge")
	for _, value := range []string{path, "users:\n- user:\n    token: " + secret} {
		t.Setenv("NODEKEEPER_CLUSTER_KUBECONFIG", value)
		remote, _ := execute(t, r, "run")
		assert.Contains(t, remote, "NODEKEEPER_CLUSTER_KUBECONFIG")
		assert.NotContains(t, remote, secret)
	}
}

func TestStatusAndCheckQuoteNoSecretSetting(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Put(build.ConfigMap(settings.ConfigMap, map[string]string{"NODEKEEPER_PROMETHEUS_URL": "me:" + secret + "@prometheus:9090"}))
	for _, command := range []string{"status", "check"} {
		out, _ := execute(t, r, command)
		assert.Contains(t, out, "NODEKEEPER_PROMETHEUS_URL", command)
		assert.NotContains(t, out, secret, command)
	}
}

func TestTheSinksErrorsHoldNoSecret(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot POST "+r.RequestURI+" as "+r.Header.Get("Authorization"), http.StatusNotFound)
	}))
	defer echo.Close()
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte("oidc-"+strings.ToUpper(secret)), 0o600))
	e := cloudevent.New()
	e.SetID("1")
	e.SetSource("test")
	e.SetType("test")
	for _, url := range []string{echo.URL + "/" + secret, echo.URL + "?key=" + secret, "http://" + secret + "@127.0.0.1:1/" + secret} {
		var log bytes.Buffer
		sink, err := engine.NewSink(engine.SinkBinding{Sink: url, SinkTokenFile: tokenFile}, slog.New(slog.NewTextHandler(&log, nil)))
		require.NoError(t, err)
		err = sink.Send(t.Context(), &e)
		require.Error(t, err)
		assert.NotContains(t, strings.ToLower(err.Error()+log.String()), secret)
	}
}
