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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/httpprovider"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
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
	// Creator, if set, stores the objects that the stand-ins for controllers make.
	Creator func(...client.Object)

	t          testing.TB
	replicas   map[string]int
	provider   provider.Provider
	ahead      atomic.Int64
	mu         sync.Mutex
	writes     []string
	accounts   map[string]*rest.Config
	dryRunners sync.Map
}

// accounts keeps the tokens from one test to the next.
var accounts = map[*cluster.Cluster]map[string]*rest.Config{}

// New returns a harness on the package's shared API server, emptied. Nine in ten of a test's requests would be reads of what has not changed.
func New(t testing.TB) *Harness {
	t.Helper()
	return On(t, cluster.Shared(t, cluster.Options{Uncached: true, CacheReads: true}))
}

// ForCommands is New for a test in which a command writes through a kubeconfig.
func ForCommands(t testing.TB) *Harness {
	t.Helper()
	return On(t, cluster.Shared(t, cluster.Options{Uncached: true}))
}

// On returns a harness on that API server.
func On(t testing.TB, c *cluster.Cluster) *Harness {
	t.Helper()
	r := &Harness{Cluster: c, Cloud: cloud.New(cloud.Hooks{}), Settings: function.DefaultSettings(), Skew: map[string]time.Duration{}, t: t, replicas: map[string]int{}}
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

func (h *Harness) serveCloud(w http.ResponseWriter, req *http.Request) {
	resp, err := h.send(req, func() (*http.Response, error) {
		answer := httptest.NewRecorder()
		h.Cloud.ServeHTTP(answer, req)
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

func (h *Harness) send(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	if req.Method != http.MethodGet {
		h.mu.Lock()
		h.writes = append(h.writes, req.Method+" "+req.URL.Path)
		h.mu.Unlock()
	}
	if h.Intercept != nil {
		return h.Intercept(req, send)
	}
	return send()
}

func (h *Harness) account(name string) *rest.Config {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.accounts[name] == nil {
		h.accounts[name] = h.As(h.t, "nodekeeper-"+name)
	}
	return h.accounts[name]
}

// Connect returns a new client with the account of a function, or of "source" or "guard".
func (h *Harness) Connect(name string) *kube.Client {
	cfg := rest.CopyConfig(h.account(name))
	if name != "source" {
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return cluster.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
				return h.send(req, func() (*http.Response, error) { return next.RoundTrip(req) })
			})
		})
	}
	c, err := kube.Connect(cfg, nil, 10000)
	require.NoError(h.t, err)
	c.Now = h.Now
	return c
}

// Now is the functions' clock.
func (h *Harness) Now() time.Time {
	return cmp.Or(h.Epoch, time.Now()).Add(time.Duration(h.ahead.Load()))
}

// Advance moves that clock on.
func (h *Harness) Advance(d time.Duration) { h.ahead.Add(int64(d)) }

// Resume does what a new leader does first, when nodekeeper has been down since stoppedAt.
func (h *Harness) Resume(stoppedAt time.Time) {
	h.t.Helper()
	require.NoError(h.t, nodes.NoteDowntime(h.t.Context(), h.Connect("source"), h.Settings, nodes.CauseNoLeader, stoppedAt, h.Now()))
}

// Writes returns the requests other than GET that the functions have made since it was last called.
func (h *Harness) Writes() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	writes := h.writes
	h.writes = nil
	return writes
}

// Provider returns the provider that a process with that client would have.
func (h *Harness) Provider(c *kube.Client) provider.Provider {
	switch h.Settings.ProviderName {
	case "":
		return nil
	case static.Name:
		return static.New(c, h.Settings.Namespace)
	}
	return h.provider
}

func (h *Harness) settings() function.Settings {
	s := h.Settings
	s.DryRun = h.DryRun
	return s
}

// process returns a function as a process that has just started would have it.
func (h *Harness) process(name string) (*function.Runner, function.Function) {
	c := h.Connect(name)
	all := functions.All(function.Env{Settings: h.settings(), Provider: h.Provider(c), ServerVersion: c.ServerVersion})
	f := all[slices.IndexFunc(all, func(f function.Function) bool { return f.Name == name })]
	runner := &function.Runner{Client: c, Now: h.Now, DryRun: h.DryRun, Log: slog.New(slog.DiscardHandler)}
	if h.DryRun {
		// A dry run's process remembers what it has reported.
		kept, _ := h.dryRunners.LoadOrStore(name, runner)
		runner = kept.(*function.Runner)
	}
	return runner, f
}

// Handler returns a function's HTTP handler.
func (h *Harness) Handler(name string) http.Handler { return function.NewHandler(h.process(name)) }

// Notify gives intake a cloud's notice, as a queue would, and requires that it is not refused.
func (h *Harness) Notify(notice string) {
	h.t.Helper()
	answer := h.TryNotify(notice)
	require.Less(h.t, answer.Code, http.StatusMultipleChoices, answer.Body.String())
}

// TryNotify is Notify for a notice that may fail.
func (h *Harness) TryNotify(notice string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(notice))
	req.Header = http.Header{
		"Ce-Specversion": {"1.0"}, "Ce-Id": {"1"}, "Ce-Source": {"aws.ec2"}, "Ce-Type": {string(event.CloudNotice)},
		"Content-Type": {"application/json"}, "Authorization": {"Bearer " + h.Config.BearerToken},
	}
	answer := httptest.NewRecorder()
	h.Handler("intake").ServeHTTP(answer, req)
	return answer
}

// UseProvider puts another provider in the simulated cloud's place.
func (h *Harness) UseProvider(p provider.Provider) { h.provider = p }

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

// Process returns what takes a function's steps in one process, which may remember something from one to the next.
func (h *Harness) Process(name string) func(subject string) Outcome {
	runner, f := h.process(name)
	return func(subject string) Outcome {
		return Outcome{runner.Step(context.Background(), f, f.RequestFor(subject))}
	}
}

// Try takes one step of a function on a node, a drain or a group.
func (h *Harness) Try(name, subject string) Outcome { return h.Process(name)(subject) }

// Step is Try for a step that must not fail.
func (h *Harness) Step(name, subject string) Outcome {
	h.t.Helper()
	out := h.Try(name, subject)
	require.NoError(h.t, out.Err)
	return out
}

// NextLook returns when the source would look at a subject again, if nothing changed.
func (h *Harness) NextLook(name, subject string) time.Time {
	h.t.Helper()
	runner, f := h.process(name)
	plan, err := f.Decide(h.t.Context(), runner.Client, f.RequestFor(subject), h.Now())
	require.NoError(h.t, err)
	return plan.Again
}

// Event is an event that is due.
type Event = engine.Task

// Due returns what the source would send now, for the named functions or for all. A periodic check is always among it.
// It requires that each plan is the same on stripped objects as on whole ones.
func (h *Harness) Due(names ...string) []Event {
	h.t.Helper()
	live := h.Connect("source")
	snapshot := kube.NewSnapshot(live)
	subjects, err := engine.Subjects(h.t.Context(), snapshot)
	require.NoError(h.t, err)
	var due []Event
	for _, f := range functions.All(function.Env{Settings: h.settings(), ServerVersion: live.ServerVersion}) {
		if len(names) > 0 && !slices.Contains(names, f.Name) {
			continue
		}
		for _, subject := range subjects[f.About] {
			now := h.Now()
			plan, err := f.Decide(h.t.Context(), snapshot, f.RequestFor(subject), now)
			require.NoError(h.t, err)
			fromCache, err := f.Decide(h.t.Context(), stripped{snapshot}, f.RequestFor(subject), now)
			require.NoError(h.t, err)
			require.Equal(h.t, describe(plan), describe(fromCache), "%s reads what the cache leaves out", f.Name)
			if plan.Due() {
				due = append(due, Event{Function: f.Name, Subject: subject})
			}
		}
	}
	return due
}

// AwaitSecondAnswers moves the clock on if a proof of power-off waits for the time between its two answers, and reports whether one did.
func (h *Harness) AwaitSecondAnswers() bool {
	var records v1alpha1.NodeMachineList
	require.NoError(h.t, h.List(h.t.Context(), &records))
	var wait time.Duration
	for _, record := range records.Items {
		if first := record.Status.FirstAnswerAt; first != nil {
			wait = max(wait, first.Add(nodes.ProofTakes).Sub(h.Now()))
		}
	}
	h.Advance(wait)
	return wait > 0
}

// Settle delivers the events that are due until no step does anything more, and returns all that they did.
// It waits out the two seconds that a provider's proof takes.
func (h *Harness) Settle(names ...string) []string {
	h.t.Helper()
	var did []string
	for range 50 {
		moved := false
		for _, e := range h.Due(names...) {
			out := h.Step(e.Function, e.Subject)
			did, moved = append(did, out.Did()...), moved || len(out.Taken) > 0
		}
		asksProvider := len(names) == 0 || slices.Contains(names, "remedy")
		if !moved && (!asksProvider || !h.AwaitSecondAnswers()) {
			return did
		}
	}
	require.FailNow(h.t, "the functions do not settle", strings.Join(did, "\n"))
	return nil
}
