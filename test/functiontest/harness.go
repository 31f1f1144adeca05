// Package functiontest runs the functions in a test's own process, one step at a time and on a clock that
// the test moves. Each talks to a real API server, under the ServiceAccount and role that ship.
// No controller runs: the test plays the rest of Kubernetes.
package functiontest

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/providers/httpprovider"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/source"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/cloud"
	"github.com/nodekeeper/nodekeeper/test/cluster"
)

// Harness is one test's cluster, cloud and functions.
type Harness struct {
	*cluster.Cluster
	Cloud *cloud.Cloud
	// Settings may be changed between steps. The provider is the simulated cloud, unless ProviderName says otherwise.
	Settings function.Settings
	DryRun   bool
	// Epoch, if set, stops the clock: it then moves from there only by Advance.
	Epoch time.Time
	// Skew is how far each node's own clock is ahead.
	Skew map[string]time.Duration
	// Intercept, if set, comes between the functions and both the API server and the cloud.
	Intercept func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error)

	t        testing.TB
	provider provider.Provider
	ahead    atomic.Int64
	mu       sync.Mutex
	writes   []string
	accounts map[string]*rest.Config
}

// accounts keeps the tokens from one test to the next.
var accounts = map[*cluster.Cluster]map[string]*rest.Config{}

// New returns a harness on the package's shared API server, emptied.
func New(t testing.TB) *Harness {
	t.Helper()
	return On(t, cluster.Shared(t, cluster.Options{Uncached: true}))
}

// On returns a harness on that API server.
func On(t testing.TB, c *cluster.Cluster) *Harness {
	t.Helper()
	r := &Harness{Cluster: c, Cloud: cloud.New(cloud.Hooks{}), Settings: function.DefaultSettings(), Skew: map[string]time.Duration{}, t: t}
	if accounts[r.Cluster] == nil {
		accounts[r.Cluster] = map[string]*rest.Config{}
	}
	r.accounts, r.Settings.ProviderName = accounts[r.Cluster], "http"

	server := httptest.NewServer(http.HandlerFunc(r.serveCloud))
	t.Cleanup(server.Close)
	var err error
	r.provider, err = httpprovider.New(httpprovider.Config{URL: server.URL, Token: cloud.Token})
	require.NoError(t, err)
	return r
}

func (r *Harness) serveCloud(w http.ResponseWriter, req *http.Request) {
	resp, err := r.send(req, func() (*http.Response, error) {
		answer := httptest.NewRecorder()
		r.Cloud.ServeHTTP(answer, req)
		return answer.Result(), nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer resp.Body.Close()
	maps.Copy(w.Header(), resp.Header)
	w.WriteHeader(resp.StatusCode)
	_, _ = io.Copy(w, resp.Body)
}

func (r *Harness) send(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	if req.Method != http.MethodGet {
		r.mu.Lock()
		r.writes = append(r.writes, req.Method+" "+req.URL.Path)
		r.mu.Unlock()
	}
	if r.Intercept != nil {
		return r.Intercept(req, send)
	}
	return send()
}

// Connect returns a new client with the account of a function, or of "source" or "guard".
func (r *Harness) Connect(name string) *kube.Client {
	r.mu.Lock()
	if r.accounts[name] == nil {
		r.accounts[name] = r.As(r.t, "nodekeeper-"+name)
	}
	cfg := rest.CopyConfig(r.accounts[name])
	r.mu.Unlock()
	if name != "source" {
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return cluster.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
				return r.send(req, func() (*http.Response, error) { return next.RoundTrip(req) })
			})
		})
	}
	c, err := kube.Connect(cfg, nil, 10000)
	require.NoError(r.t, err)
	return c
}

// Now is the functions' clock.
func (r *Harness) Now() time.Time {
	return cmp.Or(r.Epoch, time.Now()).Add(time.Duration(r.ahead.Load()))
}

// Advance moves that clock on.
func (r *Harness) Advance(d time.Duration) { r.ahead.Add(int64(d)) }

// Writes returns the requests other than GET that the functions have made since it was last called.
func (r *Harness) Writes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	writes := r.writes
	r.writes = nil
	return writes
}

// Provider returns the provider that a process with that client would have.
func (r *Harness) Provider(c *kube.Client) provider.Provider {
	switch r.Settings.ProviderName {
	case "":
		return nil
	case static.Name:
		return static.New(c, r.Settings.Namespace)
	}
	return r.provider
}

// process returns a function as a process that has just started would have it.
func (r *Harness) process(name string) (*function.Runner, function.Function) {
	c := r.Connect(name)
	all := functions.All(function.Env{Settings: r.Settings, Provider: r.Provider(c), ServerVersion: c.ServerVersion})
	f := all[slices.IndexFunc(all, func(f function.Function) bool { return f.Name == name })]
	return &function.Runner{Client: c, Now: r.Now, DryRun: r.DryRun, Log: slog.New(slog.DiscardHandler)}, f
}

// Handler returns a function's HTTP handler.
func (r *Harness) Handler(name string) http.Handler { return function.NewHandler(r.process(name)) }

// Outcome is how a step ended.
type Outcome struct{ function.Outcome }

// Did returns the actions taken, as "verb object", leaving out reports of progress.
func (o Outcome) Did() []string {
	var did []string
	for _, a := range o.Taken {
		if a.Verb != "report on" {
			did = append(did, a.Verb+" "+a.Object)
		}
	}
	return did
}

// Try takes one step of a function on a node, a drain or a group.
func (r *Harness) Try(name, subject string) Outcome {
	runner, f := r.process(name)
	return Outcome{runner.Step(context.Background(), f, function.Request{Data: source.About(f, subject)})}
}

// Step is Try for a step that must not fail.
func (r *Harness) Step(name, subject string) Outcome {
	r.t.Helper()
	out := r.Try(name, subject)
	require.NoError(r.t, out.Err)
	return out
}

// Event is an event that is due.
type Event struct{ Function, Subject string }

// Due returns what the source would send now, for the named functions or for all. A periodic check is always among it.
func (r *Harness) Due(names ...string) []Event {
	r.t.Helper()
	live := r.Connect("source")
	snapshot := kube.NewSnapshot(live)
	subjects, err := source.Subjects(r.t.Context(), snapshot)
	require.NoError(r.t, err)
	var due []Event
	for _, f := range functions.All(function.Env{Settings: r.Settings, ServerVersion: live.ServerVersion}) {
		if len(names) > 0 && !slices.Contains(names, f.Name) {
			continue
		}
		for _, subject := range subjects[f.About] {
			plan, err := f.Plan(r.t.Context(), snapshot, function.Request{Data: source.About(f, subject)}, r.Now())
			require.NoError(r.t, err)
			if plan.Due() {
				due = append(due, Event{f.Name, subject})
			}
		}
	}
	return due
}

// Settle delivers the events that are due until no step does anything more, and returns all that they did.
func (r *Harness) Settle(names ...string) []string {
	r.t.Helper()
	var did []string
	for range 50 {
		moved := false
		for _, e := range r.Due(names...) {
			out := r.Step(e.Function, e.Subject)
			did, moved = append(did, out.Did()...), moved || len(out.Taken) > 0
		}
		if !moved {
			return did
		}
	}
	require.FailNow(r.t, "the functions do not settle", strings.Join(did, "\n"))
	return nil
}
