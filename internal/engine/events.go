package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
)

const (
	// maxQueuedEvents has room for a tenth of the largest cluster's pods. Past it, a step writes its own.
	maxQueuedEvents = 20000
	eventWriters    = 4
	// An Event waits until the last call of postpone is eventLull ago, but no longer than maxEventDelay.
	eventLull, maxEventDelay = 2 * time.Second, time.Minute
	eventWriteLimit          = 10 * time.Second
)

// eventWriter writes Kubernetes Events in the background. While steps follow one another closely, it leaves the API server
// to them. client-go's own recorder cannot wait, and drops what is past a thousand.
type eventWriter struct {
	queue   workqueue.TypedInterface[*corev1.Event]
	running sync.WaitGroup
	cancel  context.CancelFunc
	busyAt  atomic.Pointer[time.Time]
}

func startEventWriter(ctx context.Context, s *Source) *eventWriter {
	w := &eventWriter{queue: workqueue.NewTyped[*corev1.Event]()}
	ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for range eventWriters {
		w.running.Go(func() {
			for e, closed := w.queue.Get(); !closed && ctx.Err() == nil; e, closed = w.queue.Get() {
				w.write(ctx, s, e)
				w.queue.Done(e)
			}
		})
	}
	return w
}

func (w *eventWriter) write(ctx context.Context, s *Source, e *corev1.Event) {
	_ = wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		return w.queue.ShuttingDown() || time.Since(e.FirstTimestamp.Time) > maxEventDelay || time.Since(*w.busyAt.Load()) > eventLull, nil
	})
	ctx, cancel := context.WithTimeout(ctx, eventWriteLimit)
	defer cancel()
	if err := s.cache.live.Create(ctx, e); err != nil {
		s.Log.WarnContext(ctx, "cannot record a Kubernetes Event", "about", e.InvolvedObject.Name, "error", err)
	}
}

// postpone notes that steps have just needed the API server.
func (w *eventWriter) postpone() { w.busyAt.Store(new(time.Now())) }

// add reports whether it has queued the Event. It takes no Warning, because a person may be waiting for that.
func (w *eventWriter) add(e *corev1.Event) bool {
	if e.Type == corev1.EventTypeWarning || w.queue.Len() >= maxQueuedEvents {
		return false
	}
	w.postpone()
	w.queue.Add(e.DeepCopy())
	return true
}

// close returns how many Events it had no time for.
func (w *eventWriter) close() (lost int) {
	w.queue.ShutDown()
	defer time.AfterFunc(eventWriteLimit, w.cancel).Stop()
	w.running.Wait()
	return w.queue.Len()
}
