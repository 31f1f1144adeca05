package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// runner is a cluster.T outside a test.
type runner struct {
	ctx      context.Context
	failed   atomic.Bool
	cleanups []func()
}

// run runs show, cleans up after it however it ends, and reports whether it failed.
func run(ctx context.Context, show func(cluster.T)) bool {
	p := &runner{ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		show(p)
	}()
	<-done
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
	return p.Failed()
}

func (p *runner) Helper()                  {}
func (p *runner) Context() context.Context { return p.ctx }
func (p *runner) Failed() bool             { return p.failed.Load() }
func (p *runner) Cleanup(f func())         { p.cleanups = append(p.cleanups, f) }

// Logf keeps quiet after Ctrl-C, when all that fails is the interruption itself.
func (p *runner) Logf(format string, args ...any) {
	if p.ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
	}
}

func (p *runner) Errorf(format string, args ...any) {
	p.failed.Store(true)
	p.Logf(format, args...)
}

func (p *runner) FailNow() {
	p.failed.Store(true)
	runtime.Goexit()
}

func (p *runner) Skipf(format string, args ...any) {
	p.Errorf(format, args...)
	p.FailNow()
}

func (p *runner) TempDir() string {
	dir, err := os.MkdirTemp("", "nodekeeper-demo-")
	if err != nil {
		p.Skipf("%v", err)
	}
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
