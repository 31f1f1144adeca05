package functiontest

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// Run is `nodekeeper run` in the test's own process: its watches and stripped cache, its scheduler, and one client and
// runner that last from step to step. Only its timers differ. They are on the test's clock, and fire when Due is called.
type Run struct {
	h       *Harness
	names   []string
	live    *kube.Client
	watches []kube.Watch
	cache   *engine.Cache
	// Stop ends the watches.
	Stop context.CancelFunc

	mu sync.Mutex
	// process is replaced when it is restarted.
	process *process
	// seen has the resourceVersion of each object whose change the scheduler has been told of.
	seen map[string]string
}

type process struct {
	settings  function.Settings
	scheduler *engine.Scheduler
	runner    *function.Runner
	functions []function.Function
	wakes     sync.Map
	sent      sync.Map
}

// Launch starts the named functions, or all of them.
func (h *Harness) Launch(names ...string) *Run {
	h.t.Helper()
	ctx, stop := context.WithCancel(h.t.Context())
	r := &Run{h: h, names: names, live: h.Connect("source"), Stop: stop, seen: map[string]string{}}
	r.watches = cached.Watches(functions.All(function.Env{}), h.settings())
	var err error
	r.cache, err = engine.StartCache(ctx, r.live, r.watches, cached.Strip, r.changed)
	require.NoError(h.t, err)
	r.Restart()
	return r
}

func (r *Run) changed(change engine.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		r.process.scheduler.Changed(change)
	}
	delete(r.seen, text.Object(change.Object()))
	if change.After != nil {
		r.seen[text.Object(change.After)] = change.After.GetResourceVersion()
	}
}

// awaitCache returns once the watches have caught up with the cluster.
func (r *Run) awaitCache() {
	stored := map[string]string{}
	for _, w := range r.watches {
		list := w.NewList()
		require.NoError(r.h.t, r.live.List(r.h.t.Context(), list, client.InNamespace(w.Namespace)))
		require.NoError(r.h.t, meta.EachListItem(list, func(item runtime.Object) error {
			stored[text.Object(item.(client.Object))] = item.(client.Object).GetResourceVersion()
			return nil
		}))
	}
	require.Eventually(r.h.t, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.cache.Ready() && maps.Equal(stored, r.seen)
	}, time.Minute, time.Millisecond, "the cache to catch up")
}

type callerKey struct{}

// Restart forgets all but the cache, as when a standby takes over.
func (r *Run) Restart() {
	r.awaitCache()
	// Each call is made under its function's own account, which is stricter than that of `run`.
	cfg := rest.CopyConfig(r.h.account("source"))
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return cluster.RoundTripFunc(func(req *http.Request) (*http.Response, error) {
			req = req.Clone(req.Context())
			req.Header.Set("Authorization", "Bearer "+r.h.account(req.Context().Value(callerKey{}).(string)).BearerToken)
			return r.h.send(req, func() (*http.Response, error) { return next.RoundTrip(req) })
		})
	})
	c, err := kube.Connect(cfg, nil, 10000)
	require.NoError(r.h.t, err)
	c.Now = r.h.Now

	p := &process{settings: r.h.settings()}
	p.runner = &function.Runner{Client: c, Now: r.h.Now, DryRun: r.h.DryRun, Log: slog.New(slog.DiscardHandler)}
	p.functions = functions.All(function.Env{Settings: p.settings, Provider: r.h.Provider(c), ServerVersion: c.ServerVersion, Now: r.h.Now})
	planned := slices.DeleteFunc(functions.All(function.Env{Settings: p.settings, ServerVersion: r.live.ServerVersion}), func(f function.Function) bool {
		return f.About == function.Outside || (len(r.names) > 0 && !slices.Contains(r.names, f.Name))
	})
	p.scheduler = engine.NewScheduler(r.cache, planned, r.h.Now, func(task engine.Task, after time.Duration) {
		at := r.h.Now().Add(after)
		if earlier, waiting := p.wakes.Load(task); !waiting || at.Before(earlier.(time.Time)) {
			p.wakes.Store(task, at)
		}
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.process = p
	p.scheduler.WakeAll(r.h.t.Context())
}

// Due plans the tasks whose time has come, and returns the events that the scheduler sends. One that is not
// given to Step is lost. A change of the settings restarts the process.
func (r *Run) Due() (due []Event) {
	r.h.t.Helper()
	if !reflect.DeepEqual(r.process.settings, r.h.settings()) {
		r.Restart()
	}
	r.awaitCache()
	p := r.process
	// How long changes gather depends on the speed of this machine, so that short wait is skipped.
	now := r.h.Now().Add(250 * time.Millisecond)
	var tasks []engine.Task
	for task, at := range p.wakes.Range {
		if !at.(time.Time).After(now) {
			tasks = append(tasks, task.(engine.Task))
		}
	}
	slices.SortFunc(tasks, func(a, b engine.Task) int {
		return cmp.Or(p.index(a.Function)-p.index(b.Function), cmp.Compare(a.Subject, b.Subject))
	})
	for _, task := range tasks {
		p.wakes.Delete(task)
		sent, err := p.scheduler.Plan(r.h.t.Context(), task)
		require.NoError(r.h.t, err)
		if sent != nil {
			p.sent.Store(task, sent)
			due = append(due, task)
		}
	}
	return due
}

func (p *process) index(name string) int {
	return slices.IndexFunc(p.functions, func(f function.Function) bool { return f.Name == name })
}

// Step delivers an event.
func (r *Run) Step(e Event) Outcome {
	p := r.process
	f := p.functions[p.index(e.Function)]
	req := f.RequestFor(e.Subject)
	sent, _ := p.sent.LoadAndDelete(e)
	due, wasDue := sent.(*engine.Due)
	if wasDue {
		req.Data = due.Plan.About
	}
	out := p.runner.Step(context.WithValue(context.Background(), callerKey{}, f.Name), f, req)
	if wasDue && out.Err == nil {
		p.scheduler.Delivered(due)
	}
	return Outcome{out}
}
