// Package workers limits how many of one function's steps work on the API server at once.
package workers

import (
	"slices"
	"sync"
	"time"

	"github.com/nodekeeper/nodekeeper/pkg/event"
)

const (
	// Size is how many workers a function has.
	Size = 16
	// failoverSize keeps the API server busy when hundreds of nodes fail, although each step's lists may wait 100 ms for its watch cache.
	failoverSize = 64
	// MaxWaiting is how many of its subjects may have a step that is running or waiting, with a worker or without.
	MaxWaiting = 256
	// providerWait is how long a step may take before it counts as waiting for the provider.
	providerWait = 100 * time.Millisecond
)

// Pool is one function's workers.
type Pool struct {
	taken        chan struct{}
	usesProvider bool
}

// New returns a pool. A step of a function that uses the provider gives up its worker if it takes
// long, so that calls which hang for some machines do not delay the steps for the others.
func New(takes []event.Type, usesProvider bool) Pool {
	size := Size
	if slices.Contains(takes, event.NodeNotReady) && !usesProvider {
		size = failoverSize
	}
	return Pool{make(chan struct{}, size), usesProvider}
}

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
