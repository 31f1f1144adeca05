package functiontest

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Receiver takes notifications, as a webhook.
type Receiver struct {
	// URL is a value of NODEKEEPER_NOTIFY_URL.
	URL  string
	Down atomic.Bool

	mu       sync.Mutex
	messages []string
}

// NewReceiver starts one on an address of this machine, until the test ends.
func NewReceiver(t testing.TB, host string) *Receiver {
	r := &Receiver{}
	listener, err := net.Listen("tcp", host+":0")
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(r.take)}}
	server.Start()
	t.Cleanup(server.Close)
	r.URL = "generic+" + server.URL + "/secret-token"
	return r
}

func (r *Receiver) take(_ http.ResponseWriter, req *http.Request) {
	if r.Down.Load() {
		panic(http.ErrAbortHandler)
	}
	body, _ := io.ReadAll(req.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.messages = append(r.messages, string(body))
}

// Messages returns all that it has taken.
func (r *Receiver) Messages() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}

// Count returns how often it has been sent some words.
func (r *Receiver) Count(words string) int {
	return strings.Count(strings.Join(r.Messages(), "\n"), words)
}
