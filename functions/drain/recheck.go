package drain

import (
	"sync"
	"sync/atomic"
	"time"
)

// A check is repeated recheckAfter its end. Evictions go on meanwhile, but none begins later than checkLasts after that end.
const recheckAfter, checkLasts = 100 * time.Millisecond, 250 * time.Millisecond

// recheck repeats the safety check during a long batch of evictions.
type recheck struct {
	running  sync.Mutex
	passedAt atomic.Pointer[time.Time]
	failed   atomic.Bool
}

// newRecheck is called when the step's own check has just passed.
func newRecheck() *recheck {
	r := &recheck{}
	r.passedAt.Store(new(time.Now()))
	return r
}

// passes reports whether one more eviction may be sent. Once check has failed, none may.
func (r *recheck) passes(check func() bool) bool {
	if r.age() > checkLasts {
		r.running.Lock()
	} else if !r.running.TryLock() {
		return !r.failed.Load()
	}
	defer r.running.Unlock()
	if r.age() > recheckAfter && !r.failed.Load() {
		r.failed.Store(!check())
		r.passedAt.Store(new(time.Now()))
	}
	return !r.failed.Load()
}

func (r *recheck) age() time.Duration { return time.Since(*r.passedAt.Load()) }
