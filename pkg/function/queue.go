package function

import (
	"errors"
	"sync"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// maxSharers is how many further events wait for a step. Without it, the duplicates of one that hangs would keep all others out.
const maxSharers = 2

var errBusy = errors.New("too many events are waiting: send this one again later")

// stepQueue bounds one function's work. For each subject, one step runs and one waits. Further events share the one that
// waits, which is safe because that step has not read anything yet.
type stepQueue struct {
	pool workers.Pool
	mu   sync.Mutex
	last map[stepKey]*queuedStep
}

type stepKey struct {
	about event.Data
	// unique keeps apart events that must not be merged.
	unique *Request
}

type queuedStep struct {
	started bool
	// sharers counts the further events that have come for this step.
	sharers int
	done    chan struct{}
	outcome Outcome
}

func newStepQueue(f Function) *stepQueue {
	return &stepQueue{pool: workers.New(f.UsesProvider), last: map[stepKey]*queuedStep{}}
}

func (q *stepQueue) run(key stepKey, step func() Outcome) Outcome {
	q.mu.Lock()
	before := q.last[key]
	switch {
	case before == nil && len(q.last) >= workers.MaxWaiting:
		q.mu.Unlock()
		return Outcome{Err: errBusy}
	case before != nil && !before.started && before.sharers >= maxSharers:
		q.mu.Unlock()
		return Outcome{Reason: "nothing to do: a step for an identical event is about to run"}
	case before != nil && !before.started:
		before.sharers++
		q.mu.Unlock()
		<-before.done
		return Outcome{Err: before.outcome.Err, Reason: "nothing to do: a step for an identical event has just run"}
	}
	mine := &queuedStep{done: make(chan struct{})}
	q.last[key] = mine
	q.mu.Unlock()

	if before != nil {
		<-before.done
	}
	q.pool.Run(func() {
		q.mu.Lock()
		mine.started = true
		q.mu.Unlock()
		mine.outcome = step()
	})

	q.mu.Lock()
	if q.last[key] == mine {
		delete(q.last, key)
	}
	q.mu.Unlock()
	close(mine.done)
	return mine.outcome
}
