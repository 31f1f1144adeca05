// Package source turns cluster state into events. It computes each function's plan from a cache, and sends an event when the
// plan has actions.
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Source watches a cluster for the functions.
type Source struct {
	Functions []function.Function
	Delivery  *Delivery
	Log       *slog.Logger
	// WhileUndelivered, if set, is called every few seconds while delivery fails, with when that began.
	WhileUndelivered func(ctx context.Context, since time.Time)

	cache    *clusterCache
	events   *eventWriter
	settings function.Settings
	leading  atomic.Bool
	// failedNodeEvents counts the events about failed nodes that are in flight.
	failedNodeEvents atomic.Int32
}

// Start fills the cache, in the background. A standby does so too, to be ready to take over.
func (s *Source) Start(ctx context.Context, c *kube.Client, settings function.Settings) (err error) {
	s.Functions = slices.DeleteFunc(slices.Clone(s.Functions), func(f function.Function) bool { return f.About == function.Outside })
	s.settings, s.Delivery.failed = settings, make(chan struct{}, 1)
	if s.cache, err = startCache(ctx, c, watched(s.Functions, settings)); err == nil {
		s.events = startEventWriter(ctx, s)
	}
	return err
}

// Close writes the Kubernetes Events that are still queued. It follows the last step.
func (s *Source) Close() {
	if lost := s.events.close(); lost > 0 {
		s.Log.Warn("stopping before all Kubernetes Events are recorded", "left", lost)
	}
}

// busyWithFailures reports whether so many nodes have just failed that whatever can wait should.
func (s *Source) busyWithFailures() bool { return s.failedNodeEvents.Load() >= workers.Size/2 }

// Ready reports whether the cache is full. A remote cluster's part need not be: it may be down.
func (s *Source) Ready() bool { return s.cache.ready() }

// Lead sends events until ctx ends, and returns when those in flight are delivered. It begins by
// deciding for every object, so whatever happened while nobody led is caught up with.
func (s *Source) Lead(ctx context.Context) {
	if !toolscache.WaitForCacheSync(ctx.Done(), s.Ready) {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()

	var loops []*loop
	shared := &memos{readers: newReaders()}
	for _, f := range s.Functions {
		l := newLoop(s, f, shared)
		loops = append(loops, l)
		running.Go(func() { l.run(ctx) })
	}
	running.Go(func() {
		s.watchDelivery(ctx, func() {
			for _, l := range loops {
				l.resendForFallback()
			}
		})
	})
	sender := newTransitions(s)
	running.Go(func() { sender.run(ctx) })

	s.cache.listen(func(before, after client.Object) {
		sender.changed(before, after)
		touched := shared.forget(touches(before, after))
		for _, l := range loops {
			l.changed(cmp.Or(after, before), touched)
		}
	})
	defer s.cache.listen(nil)
	// A remote cluster that has not answered yet has no subjects to list. They will come as changes.
	all, _ := Subjects(ctx, s.cache)
	for _, l := range loops {
		for _, name := range all[l.About] {
			l.queue.Add(name)
		}
	}
	s.leading.Store(true)
	defer s.leading.Store(false)
	<-ctx.Done()
}
