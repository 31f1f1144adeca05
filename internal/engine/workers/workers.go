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
	// AtOnce is how many independent actions a step runs at once. It is more than a node's usual 110 pods, or
	// the last evictions would compete with the replacements of the first.
	AtOnce = 128
)

// Pool is one function's workers.
type Pool struct {
	taken        chan struct{}
	usesProvider bool
}

// New returns a pool. A step of a function that uses the provider gives up its worker if it takes
// long, so that calls which hang for some machines do not delay the steps for the others.
func New(usesProvider bool) Pool { return Pool{make(chan struct{}, Size), usesProvider} }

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
