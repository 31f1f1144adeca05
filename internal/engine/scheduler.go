package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// Changes gather for gatherFactor times as long as the plans that they make stale take to compute, up to maxGather.
	// So a cheap plan is made again at once, and one that reads the whole cluster is not made after each change.
	gatherFactor, maxGather = 4, 250 * time.Millisecond
	planLimit               = 10 * time.Second
)

// Task is one function's plan for one subject.
type Task struct{ Function, Subject string }

// Scheduler decides when each task is planned, and when its event is sent. It has no timer or goroutine: it
// asks for a task through wake, and its owner calls Plan when that time has come. docs/engine.md describes it.
type Scheduler struct {
	cache     *Cache
	now       func() time.Time
	wake      func(task Task, after time.Duration)
	functions map[string]*scheduled
	memos     *memos
}

// scheduled is a function, and what the scheduler remembers of its plans.
type scheduled struct {
	function.Function
	readers *readers
	pacer   pacer
	// cost is how long its last plan took.
	cost atomic.Int64
}

// NewScheduler returns a scheduler that has woken no task yet.
func NewScheduler(cache *Cache, functions []function.Function, now func() time.Time, wake func(Task, time.Duration)) *Scheduler {
	s := &Scheduler{cache: cache, now: now, wake: wake, functions: map[string]*scheduled{}, memos: &memos{now: now, readers: newReaders()}}
	for _, f := range functions {
		s.functions[f.Name] = &scheduled{Function: f, readers: newReaders()}
	}
	return s
}

// WakeAll wakes every task, so that whatever happened while nobody led is caught up with.
func (s *Scheduler) WakeAll(ctx context.Context) {
	// A remote cluster that has not answered yet has no subjects to list. They will come as changes.
	all, _ := Subjects(ctx, s.cache)
	for _, f := range s.functions {
		for _, subject := range all[f.About] {
			s.wake(Task{f.Name, subject}, 0)
		}
	}
}

// Changed wakes the tasks that are about the object, and those whose last plan read it.
func (s *Scheduler) Changed(change Change) {
	stale := s.memos.forget(s.memos.views.touches(change.Before, change.After))
	for _, f := range s.functions {
		if subject := subjectOf(f.About, change.Object()); subject != "" {
			s.wake(Task{f.Name, subject}, 0)
		}
		subjects := f.readers.of(stale)
		gather := min(time.Duration(f.cost.Load())*time.Duration(gatherFactor*len(subjects)), maxGather)
		for _, subject := range subjects {
			s.wake(Task{f.Name, subject}, gather)
		}
	}
}

// Due is a task whose event is to be sent now.
type Due struct {
	Task
	Plan function.Plan
	// Since is when the same plan was first sent.
	Since time.Time
}

// Plan computes a task's plan from the cache. It returns nil if no event is to be sent now.
func (s *Scheduler) Plan(ctx context.Context, task Task) (*Due, error) {
	f, now := s.functions[task.Function], s.now()
	plan, err := s.decide(ctx, f, task.Subject, now)
	f.cost.Store(int64(s.now().Sub(now)))
	if err != nil {
		// A plan that keeps failing is tried again as seldom as one that keeps being due.
		plan = function.Plan{Actions: make([]function.Action, 1)}
	}
	if !plan.Again.IsZero() {
		s.wake(task, max(plan.Again.Sub(now), 10*time.Millisecond))
	}
	send, again := f.pacer.next(task.Subject, plan, now)
	if again > 0 {
		s.wake(task, again)
	}
	if !send || err != nil {
		return nil, err
	}
	return &Due{task, plan, f.pacer.dueSince(task.Subject, now)}, nil
}

func (s *Scheduler) decide(ctx context.Context, f *scheduled, subject string, now time.Time) (function.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, planLimit)
	defer cancel()
	f.readers.forget(subject)
	reader := tracker{s.cache, s.memos, func(what read) {
		// A change to a node's own objects wakes that node anyway. Not tracking those reads saves most of the memory.
		if f.About != function.Node || !what.isAboutNode(subject) {
			f.readers.add(subject, what)
		}
	}}
	return f.Decide(ctx, reader, f.RequestFor(subject), now)
}

// Delivered notes that the event has got through.
func (s *Scheduler) Delivered(due *Due) {
	s.functions[due.Function].pacer.delivered(due.Subject, due.Plan)
}

// resend wakes the tasks of a function whose events may have been lost. A periodic check would otherwise wait a whole period.
func (s *Scheduler) resend(name string) {
	f, ok := s.functions[name]
	if !ok {
		return
	}
	for _, subject := range f.pacer.forgetBefore(s.now()) {
		s.wake(Task{name, subject}, 0)
	}
}
