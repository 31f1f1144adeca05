package function

import (
	"errors"
	"sync"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

const (
	// maxSteps is how many steps of one function run at once. It bounds the load on the API server.
	maxSteps = 16
	// maxSubjects is how many subjects may be running or waiting for one function.
	maxSubjects = 256
)

var errBusy = errors.New("too many events are waiting: send this one again later")

// stepQueue bounds one function's work. For each subject, one step runs and one waits. Further events share the one that
// waits, which is safe because that step has not read anything yet.
type stepQueue struct {
	slots chan struct{}
	mu    sync.Mutex
	last  map[stepKey]*queuedStep
}

type stepKey struct {
	about event.Data
	// unique keeps apart events that must not be merged.
	unique *Request
}

type queuedStep struct {
	started bool
	done    chan struct{}
	outcome Outcome
}

func newStepQueue() *stepQueue {
	return &stepQueue{slots: make(chan struct{}, maxSteps), last: map[stepKey]*queuedStep{}}
}

func (g *stepQueue) run(key stepKey, step func() Outcome) Outcome {
	g.mu.Lock()
	before := g.last[key]
	switch {
	case before == nil && len(g.last) >= maxSubjects:
		g.mu.Unlock()
		return Outcome{Err: errBusy}
	case before != nil && !before.started:
		g.mu.Unlock()
		<-before.done
		return Outcome{Err: before.outcome.Err, Reason: "nothing to do: a step for a like event has just run"}
	}
	mine := &queuedStep{done: make(chan struct{})}
	g.last[key] = mine
	g.mu.Unlock()

	if before != nil {
		<-before.done
	}
	g.slots <- struct{}{}
	g.mu.Lock()
	mine.started = true
	g.mu.Unlock()

	mine.outcome = step()

	<-g.slots
	g.mu.Lock()
	if g.last[key] == mine {
		delete(g.last, key)
	}
	g.mu.Unlock()
	close(mine.done)
	return mine.outcome
}
