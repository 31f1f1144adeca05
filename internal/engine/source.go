// Package engine runs functions, and knows none of them. Its source computes each function's plan from a cache,
// and sends an event when the plan has actions.
package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	cloudevent "github.com/cloudevents/sdk-go/v2/event"
	"golang.org/x/sync/errgroup"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// announceRetries bounds the attempts to send an announcement. No function depends on hearing of it.
const announceRetries = 8

// Source watches a cluster for the functions.
type Source struct {
	Functions []function.Function
	Settings  function.Settings
	Cache     *Cache
	Delivery  *Delivery
	Log       *slog.Logger
	// Observe is told of each change while the source leads. What it announces goes to the sink, whether or not a function has work to do.
	Observe func(change Change, announce func(event.Type, event.Data))
	// WhileUndelivered, if set, is called every few seconds while delivery fails, with when that began.
	WhileUndelivered func(ctx context.Context, since time.Time)

	leading atomic.Bool
}

// Leading reports whether the source is sending events.
func (s *Source) Leading() bool { return s.leading.Load() }

// Lead sends events until ctx ends, and returns when those in flight are delivered.
func (s *Source) Lead(ctx context.Context) {
	if !toolscache.WaitForCacheSync(ctx.Done(), s.Cache.Ready) {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()

	functions := slices.DeleteFunc(slices.Clone(s.Functions), func(f function.Function) bool { return f.About == function.Outside })
	// Each function has its own queue and workers, so that a slow cloud delays no other function.
	queues := map[string]workqueue.TypedDelayingInterface[string]{}
	scheduler := NewScheduler(s.Cache, functions, time.Now, func(task Task, after time.Duration) {
		queues[task.Function].AddAfter(task.Subject, after)
	})
	for _, f := range functions {
		queue, pool := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{}), workers.New(f.UsesProvider)
		queues[f.Name] = queue
		running.Go(func() {
			work(ctx, queue, workers.MaxWaiting, func(subject string) {
				pool.Run(func() { s.planAndSend(ctx, scheduler, f, subject) })
			})
		})
	}
	running.Go(func() { s.watchDelivery(ctx, scheduler) })

	announcements := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[*cloudevent.Event](minResendDelay, maxResendDelay))
	running.Go(func() { s.sendAll(ctx, announcements) })
	s.Cache.Listen(func(change Change) {
		scheduler.Changed(change)
		s.Observe(change, func(t event.Type, about event.Data) {
			if s.Delivery.Send != nil {
				announcements.Add(newRequest(s.Settings.Cluster, t, about).Event)
			}
		})
	})
	defer s.Cache.Listen(nil)
	scheduler.WakeAll(ctx)

	s.leading.Store(true)
	defer s.leading.Store(false)
	<-ctx.Done()
}

// work handles the queue's items, n at a time, until ctx ends, and waits for those in flight.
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

func (s *Source) planAndSend(ctx context.Context, scheduler *Scheduler, f function.Function, subject string) {
	if ctx.Err() != nil {
		return
	}
	due, err := scheduler.Plan(ctx, Task{f.Name, subject})
	if err != nil {
		s.Log.WarnContext(ctx, "cannot decide", "function", f.Name, "subject", subject, "error", err)
	}
	if due == nil {
		return
	}
	err = s.Delivery.deliver(ctx, f.Name, newRequest(s.Settings.Cluster, f.Takes[0], due.Plan.About), due.Since)
	metrics.EventSent(string(f.Takes[0]), err != nil)
	if err == nil {
		scheduler.Delivered(due)
	}
}

func (s *Source) sendAll(ctx context.Context, queue workqueue.TypedRateLimitingInterface[*cloudevent.Event]) {
	work(ctx, queue, 4, func(e *cloudevent.Event) {
		err := s.Delivery.send(ctx, e)
		metrics.EventSent(e.Type(), err != nil)
		if err != nil && queue.NumRequeues(e) < announceRetries {
			queue.AddRateLimited(e)
			return
		}
		queue.Forget(e)
	})
}
