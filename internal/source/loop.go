package source

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/workers"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// loop sends one function's events. Each has its own queue, so that a slow cloud delays no failover.
type loop struct {
	function.Function
	source      *Source
	queue       workqueue.TypedRateLimitingInterface[string]
	readers     *readers
	memos       *memos
	rateLimiter rateLimiter
}

func newLoop(s *Source, f function.Function, shared *memos) *loop {
	return &loop{Function: f, source: s, queue: newQueue[string](), readers: newReaders(), memos: shared}
}

func newQueue[T comparable]() workqueue.TypedRateLimitingInterface[T] {
	return workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[T](minResendDelay, maxResendDelay))
}

// work hands the queue's items to n workers until ctx ends, and waits for those in flight.
func work[T comparable](ctx context.Context, queue workqueue.TypedInterface[T], n int, handle func(T)) {
	var running sync.WaitGroup
	for range n {
		running.Go(func() {
			for item, closed := queue.Get(); !closed && ctx.Err() == nil; item, closed = queue.Get() {
				handle(item)
				queue.Done(item)
			}
		})
	}
	<-ctx.Done()
	queue.ShutDown()
	running.Wait()
}

func (l *loop) run(ctx context.Context) {
	pool := workers.New(l.Takes, l.UsesProvider)
	work(ctx, l.queue, pool.MaxRunning(), func(subject string) {
		pool.Run(func() { l.planAndSend(ctx, subject) })
	})
}

func (l *loop) changed(obj client.Object, stale []read) {
	if subject := subjectOf(l.About, obj); subject != "" {
		l.queue.Add(subject)
	}
	l.readers.each(stale, l.queue.Add)
}

// resendForFallback queues again the subjects whose events the sink may have lost. A periodic check would otherwise wait a whole period.
func (l *loop) resendForFallback() {
	if _, ok := named(l.source.Delivery.Fallback, l.Name); ok {
		for _, subject := range l.rateLimiter.forgetBefore(time.Now()) {
			l.queue.Add(subject)
		}
	}
}

func (l *loop) planAndSend(ctx context.Context, subject string) {
	if ctx.Err() != nil {
		return
	}
	now := time.Now()
	plan, err := l.plan(ctx, subject, now)
	if err != nil {
		l.source.Log.WarnContext(ctx, "cannot decide", "function", l.Name, "subject", subject, "error", err)
		l.queue.AddRateLimited(subject)
		return
	}
	l.queue.Forget(subject)
	if !plan.Again.IsZero() {
		l.queue.AddAfter(subject, max(plan.Again.Sub(now), 10*time.Millisecond))
	}
	if plan.Due() && l.source.busyWithFailures() && canWait(ctx, l.source.cache, l.Takes[0], plan) {
		l.queue.AddAfter(subject, reportEvery)
		return
	}
	send, again := l.rateLimiter.next(subject, plan, now)
	if again > 0 {
		l.queue.AddAfter(subject, again)
	}
	if !send {
		return
	}
	if l.Takes[0] == event.NodeNotReady {
		l.source.failedNodeEvents.Add(1)
		defer l.source.failedNodeEvents.Add(-1)
	}
	err = l.source.Delivery.deliver(ctx, l.Name, newRequest(Origin(l.source.settings.Cluster), l.Takes[0], plan.About), l.rateLimiter.dueSince(subject, now))
	if metrics.EventSent(string(l.Takes[0]), err != nil); err == nil {
		l.rateLimiter.delivered(subject, plan)
	}
}

// canWait is true of a progress report, and of the periodic look-up of a machine on which no pod needs proof of power-off.
func canWait(ctx context.Context, r client.Reader, t event.Type, plan function.Plan) bool {
	if t != event.MachineDue || plan.Tick.IsZero() || len(plan.Actions) > 1 {
		return onlyReports(plan)
	}
	onNode, err := pods.OnNode(ctx, r, plan.About.Node)
	return err == nil && len(pods.AtRisk(onNode)) == 0
}

func (l *loop) plan(ctx context.Context, subject string, now time.Time) (function.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	l.readers.forget(subject)
	reader := tracker{l.source.cache, l.memos, func(what read) {
		// A change to a node's own objects queues that node anyway. Not tracking those reads saves most of the memory.
		own := what.kind == "Node" || what.kind == "NodeMachine" || what.kind == "NodeDrain"
		if l.About != function.Node || !own || what.name+what.node != subject {
			l.readers.add(subject, what)
		}
	}}
	return l.Plan(ctx, reader, function.Request{Data: About(l.Function, subject)}, now)
}
