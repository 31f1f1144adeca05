package function

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

const (
	stepLimit = 20 * time.Second
	// statusTime is the end of a step's time that independent actions may not use, so that the status can still be written.
	statusTime = 3 * time.Second
	// maxAttempts bounds the re-reads after lost compare-and-swaps. Each loss means that someone else made progress.
	maxAttempts = 25
)

// Runner takes steps. Only Client is required.
type Runner struct {
	// Client must read live, not from a cache.
	Client client.Client
	// Recorder takes the Kubernetes Events. Without one a step writes them itself, since its process may be frozen once it has answered.
	Recorder Recorder
	// DryRun logs each action once, and takes only those marked InDryRun.
	DryRun bool
	// ReadOnly, if set, is asked in each step of a dry run. While it is true, the step writes nothing at all.
	ReadOnly func(context.Context) bool
	Log      *slog.Logger
	Now      func() time.Time
	// Observe is told of each outcome.
	Observe func(Outcome)

	pretended pretended
}

// Outcome is how one step ended. It may have taken some actions and still have failed.
type Outcome struct {
	Function string
	About    event.Data
	Taken    []event.Action
	// DryRun says that what is in Taken was only planned.
	DryRun bool
	// Reason says why nothing was done. It begins with "waiting: " or "nothing to do: ".
	Reason   string
	Waiting  bool
	Err      error
	Duration time.Duration
}

// Step reads, decides and applies once. It runs to its end, or to its limit of 20 s, even if ctx is cancelled.
func (r *Runner) Step(ctx context.Context, f Function, req Request) Outcome {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepLimit)
	defer cancel()

	began := time.Now()
	s := &step{Runner: r, readOnly: r.DryRun && r.ReadOnly != nil && r.ReadOnly(ctx)}
	err := s.run(ctx, f, req)

	out := Outcome{Function: f.Name, About: cmp.Or(s.about, req.Data), DryRun: r.DryRun, Err: err}
	for _, a := range s.taken {
		a.Function = f.Name
		out.Taken = append(out.Taken, a.Action)
	}
	if len(out.Taken) == 0 && err == nil {
		out.Waiting = len(s.waiting) > 0
		out.Reason = "nothing to do: " + cmp.Or(s.idle, "all is as it should be")
		if out.Waiting {
			out.Reason = "waiting: " + strings.Join(s.waiting, "; ")
		}
	}
	s.record(ctx, f.Name)
	out.Duration = time.Since(began)
	r.logOutcome(ctx, req, out)
	if r.Observe != nil {
		r.Observe(out)
	}
	return out
}

func (r *Runner) now() time.Time {
	if r.Now == nil {
		return time.Now()
	}
	return r.Now()
}

// step gathers what one Step has done over its passes.
type step struct {
	*Runner
	readOnly bool
	about    event.Data
	taken    []Action
	waiting  []string
	idle     string
}

func (s *step) run(ctx context.Context, f Function, req Request) (err error) {
	defer failOnPanic(&err)
	for range maxAttempts {
		var plan Plan
		plan, err = f.Decide(ctx, s.Client, req, s.now())
		s.about = cmp.Or(s.about, plan.About)
		if err == nil && plan.Confirm != nil {
			plan, err = plan.Confirm(ctx, s.Client)
		}
		if err != nil {
			return err
		}
		if len(plan.Actions) > 0 {
			s.about = cmp.Or(plan.About, s.about)
		}
		s.waiting, s.idle = plan.Waiting, plan.Idle
		actions := slices.Clone(plan.Actions)
		for i := range actions {
			actions[i].EventOn = cmp.Or(actions[i].EventOn, plan.Object)
		}
		err = s.apply(ctx, actions)
		if !isStale(err) {
			return err
		}
	}
	return err
}

func isStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

func (s *step) apply(ctx context.Context, actions []Action) error {
	if s.DryRun {
		actions = s.pretend(actions)
	}
	var failures []error
	for len(actions) > 0 {
		n := slices.IndexFunc(actions, func(a Action) bool { return !a.Independent })
		switch n {
		case 0:
			if err := s.note(actions[0], actions[0].Do(ctx, s.Client)); err != nil {
				return errors.Join(append(failures, err)...)
			}
			actions = actions[1:]
			continue
		case -1:
			n = len(actions)
		}
		failures = append(failures, s.applyInParallel(ctx, actions[:n]))
		actions = actions[n:]
	}
	return errors.Join(failures...)
}

func (s *step) applyInParallel(ctx context.Context, actions []Action) error {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-statusTime))
	defer cancel()

	results := make([]error, len(actions))
	// Each action is tried even once time has run out, so that it says so itself.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), workers.AtOnce, len(actions), func(i int) {
		defer failOnPanic(&results[i])
		results[i] = actions[i].Do(ctx, s.Client)
	})
	for i, a := range actions {
		results[i] = s.note(a, results[i])
	}
	return errors.Join(results...)
}

// note records an action's result, and returns it if it is a failure.
func (s *step) note(a Action, err error) error {
	declined, isDeclined := errors.AsType[DeclinedError](err)
	switch {
	case err == nil:
		s.taken = append(s.taken, a)
	case !isDeclined:
		return fmt.Errorf("%s %s: %w", a.Verb, a.Object, err)
	case declined != "":
		s.waiting = append(slices.Clip(s.waiting), string(declined))
	}
	return nil
}
