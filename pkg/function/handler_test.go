package function_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	structured = "application/cloudevents+json"
	batch      = "application/cloudevents-batch+json"
	trace      = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
)

// about returns a function for node-not-ready that plans as told.
func about(plan func(function.Request) (function.Plan, error)) function.Function {
	return function.Function{
		Name: "fake", Takes: []event.Type{event.NodeNotReady}, About: function.Node,
		Plan: func(_ context.Context, _ client.Reader, req function.Request, _ time.Time) (function.Plan, error) {
			return plan(req)
		},
	}
}

func action(object string, do func(context.Context) error) function.Action {
	return function.Action{
		Action: event.Action{Verb: "touch", Object: object},
		Do:     func(ctx context.Context, _ client.Client) error { return do(ctx) },
	}
}

// doing returns a function whose one action, on the event's node, is do.
func doing(do func(ctx context.Context, node string) error) function.Function {
	return about(func(req function.Request) (function.Plan, error) {
		return function.Plan{Actions: []function.Action{action(req.Node, func(ctx context.Context) error { return do(ctx, req.Node) })}}, nil
	})
}

var touch = doing(func(context.Context, string) error { return nil })

func runner() *function.Runner { return &function.Runner{Log: slog.New(slog.DiscardHandler)} }

func handler(functions ...function.Function) http.Handler {
	return function.NewHandler(runner(), functions...)
}

// post returns a request. Headers are names and values, in turn.
func post(contentType, body string, headers ...string) *http.Request {
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	req.Header.Set("Content-Type", contentType)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	return req
}

func binary(data string, headers ...string) *http.Request {
	return post("application/json", data,
		append([]string{"Ce-Specversion", "1.0", "Ce-Id", "42", "Ce-Source", "test", "Ce-Type", string(event.NodeNotReady)}, headers...)...)
}

func named(node string) string { return `{"node": "` + node + `"}` }

func envelope(node string) string {
	return `{"specversion": "1.0", "id": "42", "source": "test", "type": "io.nodekeeper.node-not-ready", "data": ` + named(node) + `}`
}

func batchOf(events ...string) *http.Request { return post(batch, "["+strings.Join(events, ",")+"]") }

func send(h http.Handler, req *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, req)
	return w
}

func TestEveryEncodingGetsTheSameReply(t *testing.T) {
	for name, req := range map[string]*http.Request{
		"binary":             binary(named("n1")),
		"only a subject":     binary("", "Ce-Subject", "n1"),
		"data over subject":  binary(named("n1"), "Ce-Subject", "n2"),
		"unknown fields":     binary(`{"node": "n1", "later": {"a": [1]}}`, "Ce-Extra", "x"),
		"curl's form type":   binary(named("n1"), "Content-Type", "application/x-www-form-urlencoded"),
		"structured":         post(structured+"; charset=utf-8", envelope("n1")),
		"byte order mark":    post(structured, "\ufeff"+envelope("n1")),
		"base64":             post(structured, strings.Replace(envelope("n1"), `"data": `+named("n1"), `"data_base64": "eyJub2RlIjoibjEifQ=="`, 1)),
		"batch":              batchOf(envelope("n1")),
		"batch with charset": post(batch+"; charset=utf-8", "["+envelope("n1")+"]"),
	} {
		t.Run(name, func(t *testing.T) {
			w := send(handler(touch), req)
			require.Equal(t, http.StatusOK, w.Code, w.Body.String())
			assert.JSONEq(t, `{"node": "n1", "actions": [{"function": "fake", "verb": "touch", "object": "n1"}]}`, w.Body.String())
			for header, want := range map[string]string{
				"Ce-Specversion": "1.0", "Ce-Type": "io.nodekeeper.step-taken", "Ce-Source": "nodekeeper/fake", "Ce-Subject": "n1", "Ce-Causeid": "42",
			} {
				assert.Equal(t, want, w.Header().Get(header))
			}
		})
	}
}

func TestBadInputGetsItsStatusAndCauseAndDoesNothing(t *testing.T) {
	huge := strings.Repeat(" ", 4<<20) + named("n1")
	unsized := binary(huge)
	unsized.ContentLength = -1
	var steps atomic.Int32
	h := handler(doing(func(context.Context, string) error { steps.Add(1); return nil }))

	for name, c := range map[string]struct {
		req    *http.Request
		status int
		cause  string
	}{
		"broken envelope":  {post(structured, `{"specversion": `), 400, "malformed event: "},
		"broken data":      {binary(`{"node"`), 400, `the data must be a JSON object such as {"node": "worker-1"}`},
		"data of a list":   {binary(`["n1"]`), 400, "the data must be a JSON object"},
		"no id":            {binary(named("n1"), "Ce-Id", ""), 400, "id"},
		"unknown version":  {binary(named("n1"), "Ce-Specversion", "2.0"), 400, "the header Ce-Specversion must be 1.0"},
		"no node":          {binary("{}"), 400, "the event names no node: set data.node"},
		"not a name":       {binary(named("../pods")), 400, `data.node "../pods" is not a Kubernetes name`},
		"long UID":         {binary(`{"node": "n1", "nodeUID": "` + strings.Repeat("u", 2000) + `"}`), 400, "the names in the data are too long"},
		"null in a batch":  {batchOf(envelope("n1"), "null"), 400, ""},
		"bad in a batch":   {batchOf(envelope("n1"), envelope("N 2")), 400, "event 2 of the batch: "},
		"plain JSON":       {post("application/json", named("n1")), 415, "not a CloudEvent: "},
		"unknown format":   {post("application/cloudevents+avro", "x"), 415, "not a CloudEvent: "},
		"XML data":         {binary("<node/>", "Content-Type", "text/xml"), 415, `the data is "text/xml": send application/json`},
		"compressed":       {binary("x", "Content-Encoding", "gzip"), 415, `Content-Encoding "gzip" is not supported`},
		"over 4 MiB":       {binary(huge), 413, "the body is over the limit of 4 MiB"},
		"the same, stream": {unsized, 413, "the body is over the limit of 4 MiB"},
		"too many events":  {batchOf(slices.Repeat([]string{envelope("n1")}, 501)...), 413, "the batch is over the limit of 500 events"},
		"many attributes":  {post(structured, "{"+strings.Repeat(`"a": 1, `, 100)+envelope("n1")[1:]), 413, "over the limit of 100 attributes"},
		"long attributes":  {post(structured, `{"a": "`+strings.Repeat("x", 256<<10)+`", `+envelope("n1")[1:]), 413, "256 KiB apart from the data"},
		"GET":              {httptest.NewRequest(http.MethodGet, "/", nil), 405, "POST a CloudEvent here"},
	} {
		w := send(h, c.req)
		assert.Equal(t, c.status, w.Code, name)
		assert.Contains(t, w.Body.String(), c.cause, name)
	}
	assert.Zero(t, steps.Load())
	assert.Equal(t, http.StatusOK, send(h, binary(huge[len(huge)-4<<20:])).Code, "exactly 4 MiB, from the same handler")
}

func TestTypesAreMatchedExactly(t *testing.T) {
	for _, other := range []string{"io.nodekeeper.node-not-ready.v2", "io.nodekeeper.node-not", "IO.NODEKEEPER.NODE-NOT-READY", "io.nodekeeper.step-taken"} {
		w := send(handler(touch), binary("not even JSON", "Ce-Type", other))
		assert.Equal(t, http.StatusNoContent, w.Code, other)
		assert.Equal(t, "not this function's event", w.Header().Get(function.ReasonHeader))
	}
}

func TestADrainRequestGoesToOneOfItsTwoFunctions(t *testing.T) {
	mover, maker := touch, touch
	mover.Name, mover.About, mover.Takes = "mover", function.Drain, []event.Type{event.DrainRequested}
	maker.Name, maker.About, maker.Takes = "maker", function.Outside, mover.Takes
	for data, want := range map[string]string{`{"drain": "d"}`: "nodekeeper/mover", named("n1"): "nodekeeper/maker"} {
		w := send(handler(mover, maker), binary(data, "Ce-Type", string(event.DrainRequested)))
		assert.Equal(t, want, w.Header().Get("Ce-Source"))
		assert.Equal(t, 1, strings.Count(w.Body.String(), "touch"))
	}
}

func TestOnlyAFunctionThatTakesEveryTypeSeesMalformedData(t *testing.T) {
	all := touch
	all.Takes = nil
	assert.Equal(t, http.StatusOK, send(handler(all), binary("{")).Code)
	assert.Equal(t, http.StatusBadRequest, send(handler(all, touch), binary("{")).Code)
}

func TestNoStepGets204AndTheReason(t *testing.T) {
	for want, plan := range map[string]function.Plan{
		"nothing to do: all is as it should be": {},
		"nothing to do: it is Ready":            function.Idle("it is Ready"),
		"waiting: for one thing":                function.Wait(time.Time{}, "for one\r\nthing"),
		"waiting: the budget is spent":          {Actions: []function.Action{action("a", func(context.Context) error { return function.DeclinedError("the budget is spent") })}},
	} {
		w := send(handler(about(func(function.Request) (function.Plan, error) { return plan, nil })), binary(named("n1")))
		assert.Equal(t, http.StatusNoContent, w.Code)
		assert.Equal(t, want, w.Header().Get(function.ReasonHeader))
		assert.Empty(t, w.Body.String())
	}
}

func TestAFailureGets503AndARefusalItsOwnStatus(t *testing.T) {
	h := handler(about(func(req function.Request) (function.Plan, error) {
		return function.Plan{}, map[string]error{
			"down": errors.New("connection refused"), "long": errors.New(strings.Repeat("é", 1000)),
			"stranger": function.Refuse(http.StatusUnauthorized, "%q is not known", req.Token),
		}[req.Node]
	}))
	w := send(h, binary(named("down")))
	assert.Equal(t, http.StatusServiceUnavailable, w.Code)
	assert.Equal(t, "fake: connection refused\n", w.Body.String())

	w = send(h, binary(named("long")))
	assert.Less(t, w.Body.Len(), 500)
	assert.True(t, utf8.Valid(w.Body.Bytes()))

	w = send(h, binary(named("stranger"), "Authorization", "bearer abc"))
	assert.Equal(t, http.StatusUnauthorized, w.Code)
	assert.Equal(t, "Bearer", w.Header().Get("WWW-Authenticate"))
	assert.Equal(t, "\"abc\" is not known\n", w.Body.String())

	assert.Equal(t, http.StatusServiceUnavailable, send(h, batchOf(envelope("stranger"), envelope("down"))).Code, "part of it may yet succeed")
}

func TestABatchGetsOneReplyForAllItsSteps(t *testing.T) {
	assert.JSONEq(t, `{"node": "a", "actions": [{"function": "fake", "verb": "touch", "object": "a"}, {"function": "fake", "verb": "touch", "object": "b"}]}`,
		send(handler(touch), batchOf(envelope("a"), envelope("b"))).Body.String())
	assert.Equal(t, http.StatusNoContent, send(handler(touch), batchOf()).Code)
}

func TestTheWebhookHandshakeIsAnswered(t *testing.T) {
	req := httptest.NewRequest(http.MethodOptions, "/", nil)
	req.Header.Set("WebHook-Request-Origin", "grid.example")
	w := send(handler(touch), req)
	assert.Equal(t, http.StatusOK, w.Code)
	assert.Equal(t, "grid.example", w.Header().Get("WebHook-Allowed-Origin"))
	assert.Equal(t, "OPTIONS, POST", w.Header().Get("Allow"))
}

func TestTheReplyCarriesOnTheTrace(t *testing.T) {
	for _, header := range []string{"Traceparent", "Ce-Traceparent"} {
		for sent, want := range map[string]string{trace: trace, "nonsense": ""} {
			w := send(handler(touch), binary(named("n1"), header, sent))
			assert.Equal(t, want, w.Header().Get("Ce-Traceparent"))
			assert.Equal(t, want, w.Header().Get("Traceparent"))
		}
	}
}

func TestADryRunRepliesWithTheStepAndTakesNone(t *testing.T) {
	r := runner()
	r.DryRun = true
	w := send(function.NewHandler(r, doing(func(context.Context, string) error { return errors.New("taken") })), binary(named("n1")))
	assert.JSONEq(t, `{"node": "n1", "dryRun": true, "actions": [{"function": "fake", "verb": "touch", "object": "n1"}]}`, w.Body.String())
}

func FuzzEvents(f *testing.F) {
	for _, body := range []string{
		named("n1"), envelope("n1"), "[" + envelope("n1") + "]", "", "null", "[null]", "[[]]", `{"specversion": "0.3"}`, "\xff",
		`{"data": {}, "data_base64": "!", "specversion": "1.0"}`, `{"specversion": "1.0", "time": "soon"}`, strings.Repeat("[", 20000),
	} {
		for _, contentType := range []string{"application/json", structured, batch, ";"} {
			f.Add(contentType, body, contentType == "application/json")
		}
	}
	h := handler(doing(func(_ context.Context, node string) error {
		if problems := validation.IsDNS1123Subdomain(node); problems != nil {
			return errors.New(problems[0])
		}
		return nil
	}))
	f.Fuzz(func(t *testing.T, contentType, body string, headers bool) {
		req := post(contentType, body)
		if headers {
			req = binary(body, "Content-Type", contentType)
		}
		w := send(h, req)
		require.Contains(t, []int{200, 204, 400, 413, 415}, w.Code, w.Body.String())
		if w.Code >= http.StatusBadRequest {
			require.Greater(t, w.Body.Len(), 1)
			require.Less(t, w.Body.Len(), 500)
		}
	})
}
