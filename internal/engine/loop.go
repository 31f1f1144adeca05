package engine

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// clusterPlanDelay lets changes gather before a plan for the whole cluster, which reads much.
	clusterPlanDelay = 200 * time.Millisecond
	// stormDelay is how long what can wait is put off, while many nodes have just failed.
	stormDelay = 3 * time.Second
	// A plan that was held back is not made again for pauseFactor times as long as it would take for all the busy
	// subjects, up to maxPause. Otherwise a drain would be planned afresh after each change to each of its pods.
	pauseFactor, maxPause = 10, 250 * time.Millisecond
)

// loop sends one function's events. Each has its own queue, so that a slow cloud delays no failover.
type loop struct {
	function.Function
	source      *Source
	queue       workqueue.TypedRateLimitingInterface[string]
	readers     *readers
	memos       *memos
	rateLimiter rateLimiter
	// pausedUntil has a time for each subject whose last plan was held back.
	pausedUntil sync.Map
}

func newLoop(s *Source, f function.Function, shared *memos) *loop {
	return &loop{
		Function: f, source: s, queue: newQueue[string](), readers: newReaders(), memos: shared,
		rateLimiter: rateLimiter{reportDelay: 100 * time.Millisecond},
	}
}

func newQueue[T comparable]() workqueue.TypedRateLimitingInterface[T] {
	return workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[T](minResendDelay, maxResendDelay))
}

// work handles the queue's items, n at a time, until ctx ends, and waits for those in flight. It keeps no idle
// workers, because each garbage collection would scan a thousand of their stacks.
func work[T comparable](ctx context.Context, queue workqueue.TypedInterface[T], n int, handle func(T)) {
	context.AfterFunc(ctx, queue.ShutDown)
	var running errgroup.Group
	running.SetLimit(n)
	for item, closed := queue.Get(); !closed && ctx.Err() == nil; item, closed = queue.Get() {
		running.Go(func() error {
			defer queue.Done(item)
			handle(item)
			return nil
		})
	}
	_ = running.Wait()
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
	var delay time.Duration
	switch _, isPod := obj.(*corev1.Pod); {
	case (isPod || l.About == function.Cluster) && l.Takes[0] != event.NodeNotReady && l.source.busyWithFailures():
		delay = stormDelay
	case l.About == function.Cluster:
		delay = clusterPlanDelay
	}
	l.readers.each(stale, func(subject string) {
		if until, paused := l.pausedUntil.Load(subject); paused {
			l.queue.AddAfter(subject, max(delay, time.Until(until.(time.Time))))
		} else {
			l.queue.AddAfter(subject, delay)
		}
	})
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
	l.pausedUntil.Delete(subject)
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
		l.queue.AddAfter(subject, stormDelay)
		return
	}
	if plan.Due() && isDraining(plan) {
		l.source.events.postpone()
	}
	send, again := l.rateLimiter.next(subject, plan, now)
	if again > 0 {
		l.queue.AddAfter(subject, again)
	}
	if !send {
		if plan.Due() && again > 0 {
			l.pausedUntil.Store(subject, time.Now().Add(min(pauseFactor*time.Since(now)*time.Duration(l.rateLimiter.busy()), maxPause)))
		}
		return
	}
	if l.Takes[0] == event.NodeNotReady {
		l.source.failedNodeEvents.Add(1)
		defer l.source.failedNodeEvents.Add(-1)
	}
	err = l.source.Delivery.deliver(ctx, l.Name, plan, newRequest(Origin(l.source.settings.Cluster), l.Takes[0], plan.About), l.rateLimiter.dueSince(subject, now))
	if metrics.EventSent(string(l.Takes[0]), err != nil); err == nil {
		l.rateLimiter.delivered(subject, plan)
	}
}

// canWait is true of a progress report, and of the periodic look-up of a machine that has no stateful pod waiting for proof of power-off.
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
