package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// fallbackAfter is how long a function behind the sink has to take its step, a cold start included.
	fallbackAfter = 15 * time.Second
	// retryEvery spaces out the attempts to find out whether a failing sink works again.
	retryEvery = 10 * time.Second
	// failingFor is how long a sink counts as failing after it has accepted an event and lost it.
	failingFor = 2 * time.Minute
)

// Delivery gets each event to its function, and knows whether the sink is failing.
type Delivery struct {
	Runner *function.Runner
	// InProcess functions always run in this process. Fallback functions do while the sink fails.
	InProcess, Fallback []function.Function
	// Send is nil if there is no sink.
	Send Send

	mu sync.Mutex
	// unsent is the last event, if its send failed. lostUntil is set when an accepted event had no effect.
	unsent    *cloudevent.Event
	lostUntil time.Time
	cause     string
	// unread is why the queue of a cloud's notices could not be read, the last time.
	unread string
	// failed is told when delivery starts to fail.
	failed chan struct{}
}

// NewDelivery returns a delivery with no functions and no sink.
func NewDelivery(runner *function.Runner) *Delivery {
	return &Delivery{Runner: runner, failed: make(chan struct{}, 1)}
}

func named(functions []function.Function, name string) (function.Function, bool) {
	i := slices.IndexFunc(functions, func(f function.Function) bool { return f.Name == name })
	if i < 0 {
		return function.Function{}, false
	}
	return functions[i], true
}

// deliver gets the event to the named function. Its plan has been due, unchanged, since the given time.
func (d *Delivery) deliver(ctx context.Context, name string, req function.Request, since time.Time) error {
	if f, ok := named(d.InProcess, name); ok {
		return d.Runner.Step(ctx, f, req).Err
	}
	f, hasFallback := named(d.Fallback, name)
	if !hasFallback {
		return d.send(ctx, req.Event)
	}
	deadline := since.Add(fallbackAfter)
	overdue := !time.Now().Before(deadline)
	if !overdue && d.sinkProblem() == "" {
		limited, cancel := context.WithDeadlineCause(ctx, deadline, errors.New("no answer within "+text.Duration(fallbackAfter)))
		defer cancel()
		if err := d.send(limited, req.Event); err == nil || ctx.Err() != nil {
			return err
		}
	}
	metrics.Fallback(name)
	out := d.Runner.Step(ctx, f, req)
	// If this step can do nothing either, the sink was not to blame. A dry run leaves every plan due, and
	// a function that asks the provider may have been waiting for that.
	if overdue && len(out.Taken) > 0 && !out.DryRun && !f.UsesProvider {
		d.update(func() {
			d.lostUntil, d.cause = time.Now().Add(failingFor), "the sink accepted an event, but "+name+" did not act within "+text.Duration(fallbackAfter)
		})
	}
	return out.Err
}

func (d *Delivery) send(ctx context.Context, e *cloudevent.Event) error {
	err := d.Send(ctx, e)
	if errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	d.update(func() {
		d.unsent = nil
		if err != nil {
			d.unsent, d.cause = e, text.Cause(err)
		}
	})
	return err
}

func (d *Delivery) update(change func()) {
	wasWorking := d.sinkProblem() == ""
	d.mu.Lock()
	change()
	d.mu.Unlock()
	if wasWorking && d.sinkProblem() != "" {
		select {
		case d.failed <- struct{}{}:
		default:
		}
	}
}

// sinkProblem says why the sink is failing, or is "" if it is not.
func (d *Delivery) sinkProblem() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.unsent == nil && !time.Now().Before(d.lostUntil) {
		return ""
	}
	return d.cause
}

// NoteInbound keeps why events from outside the cluster cannot be fetched, or "" if they can.
func (d *Delivery) NoteInbound(problem string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unread = problem
}

// Problem returns why events do not get out, or else why they do not get in.
func (d *Delivery) Problem() string {
	sending := d.sinkProblem()
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(sending, d.unread)
}

// retry sends the last event again if it failed. Nothing else may be due for hours, and the problem must clear when the sink recovers.
func (d *Delivery) retry(ctx context.Context) {
	d.mu.Lock()
	e := d.unsent
	d.mu.Unlock()
	if e != nil {
		ctx, cancel := context.WithTimeoutCause(ctx, fallbackAfter, errors.New("no answer within "+text.Duration(fallbackAfter)))
		defer cancel()
		_ = d.send(ctx, e)
	}
}
