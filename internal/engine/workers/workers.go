// Package workers limits how many of one function's steps work on the API server at once.
package workers

import (
	"sync"
	"time"
)

const (
	// Size is how many workers a function has.
	Size = 16
	// MaxWaiting is how many of its subjects may have a step that is running or waiting, with a worker or without.
	MaxWaiting = 256
	// providerWait is how long a step may take before it counts as waiting for the provider.
	providerWait = 100 * time.Millisecond
	// Own is how many independent actions a step can always run at once.
	Own = 8
	// maxSpare more are shared by a process's steps, so that one full node is emptied at once, and fifty do not flood the API server.
	maxSpare = 120
)

// Pool is one function's workers.
type Pool struct {
	taken        chan struct{}
	usesProvider bool
}

// New returns a pool. A step of a function that uses the provider gives up its worker if it takes
// long, so that calls which hang for some machines do not delay the steps for the others.
func New(usesProvider bool) Pool { return Pool{make(chan struct{}, Size), usesProvider} }

// MaxRunning returns how many steps can be running at once, with a worker or without.
func (p Pool) MaxRunning() int {
	if p.usesProvider {
		return MaxWaiting
	}
	return cap(p.taken)
}

// Run waits for a worker, and runs the step.
func (p Pool) Run(step func()) {
	p.taken <- struct{}{}
	free := sync.OnceFunc(func() { <-p.taken })
	defer free()
	if p.usesProvider {
		defer time.AfterFunc(providerWait, free).Stop()
	}
	step()
}

// Spare is the places for actions that a process's steps share. A nil Spare has none.
type Spare chan struct{}

// NewSpare returns the places for a client that makes so many requests a second. A low rate gets few, because an action
// that waits for the rate limit has already passed its checks, and delays every other step's calls.
func NewSpare(rate int) Spare { return make(Spare, min(maxSpare, rate/8)) }

// AwaitTurn returns once one more action may run, in one of a step's own places or else in a spare one.
func (spare Spare) AwaitTurn(own chan struct{}) (done func()) {
	place := own
	if len(own) == cap(own) {
		place = spare
	}
	select {
	case place <- struct{}{}:
	default:
		place = own
		own <- struct{}{}
	}
	return func() { <-place }
}
