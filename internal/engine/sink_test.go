package engine

import (
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

func sinkFrom(binding SinkBinding) (*Sink, error) {
	return NewSink(binding, slog.New(slog.DiscardHandler))
}

func TestTheSinkKeepsToItsSinkBinding(t *testing.T) {
	heard := make(chan http.Header, 1)
	broker := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { heard <- r.Header }))
	defer broker.Close()
	tokenFile := filepath.Join(t.TempDir(), "token")
	sink, err := sinkFrom(SinkBinding{
		Sink: broker.URL, SinkExtensions: map[string]string{"team": "sre"}, SinkTokenFile: tokenFile,
		SinkCACerts: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: broker.Certificate().Raw})),
	})
	require.NoError(t, err)
	e := newRequest("", event.NodeNotReady, event.Data{Node: "n1"}).Event

	require.NoError(t, sink.Send(t.Context(), e))
	header := <-heard
	assert.Equal(t, "sre", header.Get("Ce-Team"))
	assert.Equal(t, "n1", header.Get("Ce-Subject"))
	assert.Equal(t, e.Extensions()["traceparent"], header.Get("Traceparent"))
	assert.Empty(t, header.Get("Authorization"), "without OIDC")

	for _, token := range []string{"first", "rotated"} {
		require.NoError(t, os.WriteFile(tokenFile, []byte(token+"\n"), 0o600))
		require.NoError(t, sink.Send(t.Context(), e))
		assert.Equal(t, "Bearer "+token, (<-heard).Get("Authorization"))
	}
}

func TestOnlyASuccessIsADelivery(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusFound:              "the sink answered 302 Found: why",
		http.StatusServiceUnavailable: "the sink answered 503 Service Unavailable: why",
	} {
		broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				w.Header().Set("Location", "/login")
				w.WriteHeader(status)
				_, _ = w.Write([]byte("why"))
			}
		}))
		t.Cleanup(broker.Close)
		sink, err := sinkFrom(SinkBinding{Sink: broker.URL, SinkTokenFile: filepath.Join(t.TempDir(), "none")})
		require.NoError(t, err)
		assert.EqualError(t, sink.Send(t.Context(), newRequest("", event.NodeChanged, event.Data{Node: "n1"}).Event), want)
	}
}

func TestASinkThatCannotWorkIsRefusedAtTheStart(t *testing.T) {
	_, err := sinkFrom(SinkBinding{})
	require.ErrorContains(t, err, "K_SINK is not set")
	_, err = sinkFrom(SinkBinding{Sink: "https://127.0.0.1:1", SinkCACerts: "not PEM"})
	assert.EqualError(t, err, "K_CA_CERTS has no PEM certificate")
}
