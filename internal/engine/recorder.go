package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxQueuedEvents has room for a tenth of the largest cluster's pods. client-go's own recorder drops what is past a thousand.
	maxQueuedEvents = 20000
	eventWriteLimit = 10 * time.Second
)

// Recorder writes Kubernetes Events in the background, one after another, for a process that outlives its steps.
type Recorder struct {
	queue   workqueue.TypedInterface[*corev1.Event]
	log     *slog.Logger
	writing sync.WaitGroup
	cancel  context.CancelFunc
}

// StartRecorder returns a recorder that writes until it is closed.
func StartRecorder(c client.Writer, log *slog.Logger) *Recorder {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Recorder{queue: workqueue.NewTyped[*corev1.Event](), log: log, cancel: cancel}
	r.writing.Go(func() {
		for e, closed := r.queue.Get(); !closed && ctx.Err() == nil; e, closed = r.queue.Get() {
			limited, cancel := context.WithTimeout(ctx, eventWriteLimit)
			if err := c.Create(limited, e); err != nil {
				log.Warn("cannot record a Kubernetes Event", "about", e.InvolvedObject.Name, "error", err)
			}
			cancel()
			r.queue.Done(e)
		}
	})
	return r
}

// Record implements function.Recorder.
func (r *Recorder) Record(e *corev1.Event) error {
	if r.queue.Len() >= maxQueuedEvents {
		return errors.New("too many Kubernetes Events are waiting to be written")
	}
	r.queue.Add(e)
	return nil
}

// Close writes the Events that are still queued, for as long as one write may take.
func (r *Recorder) Close() {
	r.queue.ShutDown()
	defer time.AfterFunc(eventWriteLimit, r.cancel).Stop()
	r.writing.Wait()
	if left := r.queue.Len(); left > 0 {
		r.log.Warn("stopping before all Kubernetes Events are recorded", "left", left)
	}
}
