package function

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/cloudevents/sdk-go/v2/binding"
	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// ReasonHeader says, on an answer of 204, why no step was taken.
const ReasonHeader = "Nodekeeper-Reason"

// maxCause keeps error bodies short: long ones can crash Knative's dispatcher when it dead-letters.
const maxCause = 480

type handler struct {
	runner    *Runner
	functions []Function
	queues    []*stepQueue
	bodies    bodyLimits
}

// NewHandler returns a handler that gives each CloudEvent posted to it to the functions that take it.
//
// It answers 200 with a step-taken event; 204 with [ReasonHeader]; 400, 401, 403, 413 or 415 for what
// can never succeed; and 503 for what may succeed later.
func NewHandler(runner *Runner, functions ...Function) http.Handler {
	h := &handler{runner: runner, functions: functions, bodies: newBodyLimits()}
	for _, f := range functions {
		h.queues = append(h.queues, newStepQueue(f))
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodPost:
		if err := h.bodies.with(w, r, func(body []byte) error { return h.post(w, r, body) }); err != nil {
			fail(w, err)
		}
	case http.MethodOptions:
		// The CloudEvents webhook handshake, which Azure Event Grid requires.
		w.Header().Set("Allow", "OPTIONS, POST")
		if origin := r.Header.Get("WebHook-Request-Origin"); origin != "" {
			w.Header().Set("WebHook-Allowed-Origin", text.Cut(origin, 253))
			w.Header().Set("WebHook-Allowed-Rate", "*")
		}
	default:
		w.Header().Set("Allow", "OPTIONS, POST")
		http.Error(w, "POST a CloudEvent here", http.StatusMethodNotAllowed)
	}
}

func (h *handler) post(w http.ResponseWriter, r *http.Request, body []byte) error {
	events, err := decode(r, body)
	if err != nil {
		return err
	}
	requests, err := h.requests(events, bearerToken(r))
	if err != nil {
		return err
	}
	return h.answer(r.Context(), w, requests, h.dispatch(r.Context(), requests))
}

// requests checks every event before any is acted on, so that a refused batch has done nothing.
func (h *handler) requests(events []cloudevent.Event, token string) ([]Request, error) {
	var requests []Request
	for i := range events {
		e := &events[i]
		takes := func(f Function) bool { return f.takesType(event.Type(e.Type())) }
		if !slices.ContainsFunc(h.functions, takes) {
			continue
		}
		data, err := payload(e)
		// A function that takes every type, as the dead-letter log does, must also see the malformed.
		if err != nil && slices.ContainsFunc(h.functions, func(f Function) bool { return f.Takes != nil && takes(f) }) {
			if len(events) > 1 {
				err = fmt.Errorf("%s: %w", ordinal(i, len(events)), err)
			}
			return nil, err
		}
		requests = append(requests, Request{Data: data, Event: e, Token: token})
	}
	return requests, nil
}

// eventsAtOnce is how many events of one batch have their steps running.
const eventsAtOnce = 8

// dispatch runs an event's functions in parallel, so that one that waits on a cloud delays no other.
func (h *handler) dispatch(ctx context.Context, requests []Request) []Outcome {
	outcomes := make([]Outcome, len(requests)*len(h.functions))
	var batch errgroup.Group
	batch.SetLimit(eventsAtOnce)
	for i := range requests {
		batch.Go(func() error {
			var steps sync.WaitGroup
			for j, f := range h.functions {
				if f.takes(requests[i]) {
					steps.Go(func() { outcomes[i*len(h.functions)+j] = h.step(ctx, j, &requests[i]) })
				}
			}
			steps.Wait()
			return nil
		})
	}
	_ = batch.Wait()
	return slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Function == "" })
}

func (h *handler) step(ctx context.Context, index int, req *Request) Outcome {
	f, key := h.functions[index], stepKey{about: h.functions[index].subjectIn(req.Data)}
	// Events are alike only if they name the same thing, and say no more than that.
	if f.About == Outside || (req.Data == (event.Data{}) && f.About != Cluster) {
		key.unique = req
	}
	out := h.queues[index].run(key, func() Outcome { return h.runner.Step(ctx, f, *req) })
	out.Function = f.Name
	return out
}

func (h *handler) answer(ctx context.Context, w http.ResponseWriter, requests []Request, outcomes []Outcome) error {
	step := event.Step{DryRun: h.runner.DryRun}
	var reasons []string
	var refused, failed error
	for _, o := range outcomes {
		if _, isRefused := errors.AsType[*RefusedError](o.Err); isRefused {
			refused = cmp.Or(refused, o.Err)
		} else if o.Err != nil {
			failed = cmp.Or(failed, fmt.Errorf("%s: %w", o.Function, o.Err))
		}
		if len(o.Taken) > 0 {
			step.Data = cmp.Or(step.Data, o.About)
			step.Actions = append(step.Actions, o.Taken...)
		}
		if len(outcomes) > 1 {
			o.Reason += " (" + o.Function + ")"
		}
		reasons = append(reasons, o.Reason)
	}
	// What may yet succeed must be sent again, even if its batch also has something that cannot.
	if err := cmp.Or(failed, refused); err != nil {
		return err
	}
	if len(step.Actions) > 0 {
		return reply(ctx, w, requests[0].Event, step)
	}
	reason := cmp.Or(strings.Join(reasons, "; "), "not this function's event")
	w.Header().Set(ReasonHeader, text.Cut(reason, 1000))
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func reply(ctx context.Context, w http.ResponseWriter, cause *cloudevent.Event, step event.Step) error {
	e := cloudevent.New()
	e.SetID(string(uuid.NewUUID()))
	e.SetType(string(event.StepTaken))
	e.SetSource("nodekeeper/" + step.Actions[0].Function)
	e.SetSubject(text.Cut(step.Subject(), 253))
	e.SetExtension("causeid", text.Cut(cause.ID(), 128))
	if trace := traceOf(cause); trace != "" {
		e.SetExtension(traceparent, trace)
		w.Header().Set(traceparent, trace)
	}
	if err := e.SetData(cloudevent.ApplicationJSON, step); err != nil {
		return err
	}
	// The step is done, so a caller that has gone away misses only the reply.
	_ = cehttp.WriteResponseWriter(ctx, binding.ToMessage(&e), http.StatusOK, w)
	return nil
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		status = refused.Status
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	http.Error(w, text.Cut(err.Error(), maxCause), status)
}
