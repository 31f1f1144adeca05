package providertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// deadline is what a call is given when the API is known to hang.
	deadline = 50 * time.Millisecond
	// patience is the longest that a failing call may take. A step has little more in all.
	patience = 5 * time.Second
)

// fault is a way for an API, or a proxy in front of it, to fail.
type fault struct {
	name string
	api  http.HandlerFunc
	// hangs is set if the API never answers.
	hangs bool
	// refusal is set if repeating the request will not help.
	refusal bool
	// saysOK is set if the status is 200, which some APIs send, with no body, to accept a change.
	saysOK bool
}

func faults() []fault {
	const page = "<html>\n<body><h1>404 Not Found</h1></body>\n</html>\n"
	return []fault{
		{name: "a time-out", api: hang, hangs: true},
		{name: "a dropped connection", api: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{name: "throttling", api: throttle},
		{name: "an outage", api: answer(http.StatusServiceUnavailable, "text/plain", "try again\nlater\n")},
		{name: "a refusal", api: answer(http.StatusForbidden, "text/plain", "forbidden\n"), refusal: true},
		{name: "a proxy's 404 page", api: answer(http.StatusNotFound, "text/html", page)},
		{name: "a gateway's 404", api: answer(http.StatusNotFound, "application/json", `{"code": "NotFound"}`)},
		{name: "an empty 404", api: answer(http.StatusNotFound, "application/json", "")},
		{name: "an unparsable answer", api: answer(http.StatusOK, "application/json", `<{"state": "Gone`), saysOK: true},
		{name: "a page of HTML", api: answer(http.StatusOK, "text/html", page), saysOK: true},
		{name: "an empty object", api: answer(http.StatusOK, "application/json", "{}"), saysOK: true},
		{name: "an empty 200", api: answer(http.StatusOK, "application/json", ""), saysOK: true},
	}
}

func answer(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func throttle(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "30")
	w.WriteHeader(http.StatusTooManyRequests)
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // A server notices that the client has left only once the body is read.
	select {
	case <-r.Context().Done():
	case <-time.After(patience):
	}
}

func (s *suite) checkFaults(ctx context.Context) {
	if s.WithAPI == nil {
		return
	}
	node, pool := s.NewMachine(provider.Running), s.somePool()
	machine, _ := s.Provider.Lookup(ctx, node) // checkStates reports a failure.
	for _, f := range faults() {
		p := s.WithAPI(f.api)
		for _, c := range append(nodeCalls(p, node, pool), poolCalls(p, pool)...) {
			unsupported := slices.Contains(machine.Cannot, provider.Operation(c.name))
			if c.reads || !f.saysOK && !unsupported {
				s.checkFault(ctx, f, c)
			}
		}
		if !f.hangs {
			s.checkRebootIsSentOnce(ctx, f, node)
		}
	}
}

func (s *suite) checkFault(ctx context.Context, f fault, c call) {
	what := fmt.Sprintf("%s on %s", c.name, f.name)
	ctx, cancel := context.WithTimeout(ctx, f.timeout())
	defer cancel()

	start := time.Now()
	err := c.do(ctx)
	if time.Since(start) >= patience {
		s.errorf("%s: took %v or more", what, patience)
	}
	s.expectUnknown(what, err)
	switch refused := errors.Is(err, provider.ErrRefused); {
	case refused && !f.refusal:
		s.errorf("%s: got ErrRefused for a fault that may pass", what)
	case !refused && f.refusal && !c.reads:
		s.errorf("%s: got %q, want ErrRefused", what, fmt.Sprint(err))
	}
}

func (f fault) timeout() time.Duration {
	if f.hangs {
		return deadline
	}
	return patience
}

// checkRebootIsSentOnce catches an SDK's retries: a request that seems to have failed may have taken effect.
func (s *suite) checkRebootIsSentOnce(ctx context.Context, f fault, node provider.Node) {
	var sent atomic.Int32
	ways := reboots(s.WithAPI(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			sent.Add(1)
		}
		f.api(w, r)
	})))
	if len(ways) < len(reboots(s.Provider)) {
		s.errorf("WithAPI: its provider lacks Restart or Reset")
	}
	for _, r := range ways {
		ctx, cancel := context.WithTimeout(ctx, patience)
		_ = r.do(ctx, node) // checkFault judges the error.
		cancel()
		n := sent.Swap(0)
		if n > 1 {
			s.errorf("%s on %s: sent %d times", r.op, f.name, n)
		}
	}
}
