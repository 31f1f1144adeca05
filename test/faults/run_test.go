package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// The kinds of fault.
const (
	failBefore = "call fails before it commits"
	failAfter  = "call fails after it commits"
	crash      = "crash after a write"
	drop       = "event dropped"
	duplicate  = "event duplicated"
	race       = "event delivered eight times at once"
	reorder    = "events reordered"
	stampede   = "all events raced"
	meanwhile  = "change between two calls"
)

// fault is what goes wrong in one run. At names a call or an event, with the count of its like before it.
type fault struct {
	kind, at string
	change   string
	seed     uint64
}

func (f fault) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(f.kind, " ", f.change, " ", f.at)), " ")
}

type request = functiontest.Event

// run is one run of a scenario.
type run struct {
	*functiontest.Harness
	t        *testing.T
	scenario scenario
	fault    fault
	observer *observer
	process  *functiontest.Run
	// eachRound, if set, is called before each round of events.
	eachRound func(*run)
	// outside holds events that no state makes due. Their sender repeats them until they are acknowledged.
	outside []request
	finally func()
	done    map[string]bool

	mu             sync.Mutex
	seen           map[string]int
	calls, events  []string
	fired, crashed bool
	// writing lets one write through at a time, so that the observer sees each alone.
	writing sync.Mutex
}

var errInjected = errors.New("an injected fault")

func play(t *testing.T, s scenario, f fault, eachRound func(*run)) *run {
	t.Helper()
	r := &run{Harness: functiontest.New(t), t: t, scenario: s, fault: f, eachRound: eachRound, done: map[string]bool{}, seen: map[string]int{}}
	r.observer = &observer{Harness: r.Harness, keepsHistory: slices.Contains(s.functions, "history")}
	for _, name := range []string{"n1", "n2"} {
		r.Put(build.Node(name, theirMarks...))
		r.Step("record", name)
		r.Step("remedy", name)
	}
	s.begin(r)
	r.Intercept, r.process = r.intercept, r.Launch(s.functions...)
	defer r.process.Stop()
	r.converge()
	return r
}

// once does something the first time that its moment has come.
func (r *run) once(name string, now bool, do func()) bool {
	if !now || r.done[name] {
		return false
	}
	r.done[name] = true
	do()
	return true
}

// converge lets time pass whenever nothing moves. The world is slow, so that a step which is
// repeated too soon meets no sign that its first attempt got through.
func (r *run) converge() {
	r.t.Helper()
	pauses := []time.Duration{16 * time.Second, 65 * time.Second, 6 * time.Minute}
	for rounds, idle := 0, 0; ; rounds++ {
		require.Less(r.t, rounds, 200, "it does not converge")
		switch {
		case r.deliverRound(), idle == 1 && r.scenario.world != nil && r.scenario.world(r):
			idle = 0
		case idle == len(pauses):
			return
		default:
			r.Advance(pauses[idle])
			idle++
		}
	}
}

func (r *run) deliverRound() (moved bool) {
	if r.eachRound != nil {
		r.eachRound(r)
	}
	// Whether a second has passed must not depend on the speed of this machine.
	r.Advance(time.Second)
	due, outside, fired := slices.Concat(r.outside, r.process.Due()), len(r.outside), r.fired
	if r.scenario.backwards {
		slices.Reverse(due)
	}
	var results []result
	switch r.fault.kind {
	case stampede:
		r.fired, results = true, r.together(slices.Repeat(due, 8))
		due = nil
	case reorder:
		r.fired, r.fault.seed = true, r.fault.seed+100
		rand.New(rand.NewPCG(r.fault.seed, 0)).Shuffle(len(due), reflect.Swapper(due))
	}
	for _, e := range due {
		results = append(results, r.deliver(e)...)
	}
	for _, res := range results {
		moved = moved || res.moved || res.failed
		if outside > 0 && res.request == r.outside[0] && !res.failed {
			r.outside, outside = nil, 0
		}
	}
	// A fault may have changed the cluster, even in a round in which no step did.
	return moved || r.fired != fired
}

type result struct {
	request       request
	moved, failed bool
}

// reached counts a call or an event, and reports whether it is the one that the fault is at.
func (r *run) reached(what string, into *[]string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[what]++
	at := fmt.Sprintf("%s #%d", what, r.seen[what])
	*into = append(*into, at)
	r.fired = r.fired || at == r.fault.at
	return at == r.fault.at
}

func (r *run) deliver(e request) []result {
	if !r.reached(e.Function+" "+anonymous(e.Subject), &r.events) {
		return r.together([]request{e})
	}
	switch r.fault.kind {
	case drop:
		return []result{{request: e, failed: true}}
	case duplicate:
		return append(r.together([]request{e}), r.together([]request{e})...)
	}
	return r.together(slices.Repeat([]request{e}, 8))
}

func (r *run) together(requests []request) []result {
	results := make([]result, len(requests))
	var steps sync.WaitGroup
	for i, e := range requests {
		steps.Go(func() { results[i] = r.step(e) })
	}
	steps.Wait()
	if r.crashed {
		r.crashed = false
		r.process.Restart()
	}
	return results
}

func (r *run) step(e request) result {
	if e.Function != "intake" {
		out := r.process.Step(e)
		// The answer to a query is renewed for ever.
		return result{e, len(out.Did()) > 0 || (len(out.Taken) > 0 && e.Function != "query"), out.Err != nil}
	}
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(
		`{"specversion": "1.0", "id": "1", "source": "test", "type": "io.nodekeeper.drain-requested", "subject": "`+e.Subject+`"}`))
	req.Header.Set("Content-Type", "application/cloudevents+json")
	req.Header.Set("Authorization", "Bearer "+r.Config.BearerToken)
	answer := httptest.NewRecorder()
	r.Handler("intake").ServeHTTP(answer, req)
	return result{e, answer.Code == http.StatusOK, answer.Code >= http.StatusMultipleChoices}
}

func (r *run) hasCrashed(now bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.crashed = r.crashed || now
	return r.crashed
}

// intercept is between the functions and both the API server and the cloud.
func (r *run) intercept(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	if r.hasCrashed(false) {
		return nil, errInjected
	}
	kind := ""
	if r.reached(req.Method+" "+anonymous(req.URL.Path), &r.calls) {
		kind = r.fault.kind
	}
	switch kind {
	case failBefore:
		return nil, errInjected
	case meanwhile:
		r.scenario.meanwhile[r.fault.change](r)
	}
	resp, err := r.observe(req, send)
	if err == nil && (kind == failAfter || kind == crash) {
		_ = resp.Body.Close()
		r.hasCrashed(kind == crash)
		return nil, errInjected
	}
	return resp, err
}

func (r *run) observe(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	path := req.URL.Path
	if req.Method == http.MethodGet || (!strings.Contains(path, "/nodes/") && !strings.Contains(path, "/pods/") && !strings.HasSuffix(path, "/nodedrains")) {
		return send()
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	before := r.observer.look()
	resp, err := send()
	r.observer.compare(before, r.observer.look())
	return resp, err
}
