package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app/sentinel"
	"github.com/nodekeeper/nodekeeper/internal/app/uninstall"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Serve puts the named functions behind HTTP until ctx ends.
func (a *App) Serve(ctx context.Context, names []string) error {
	handler, err := a.Handler(ctx, names...)
	if err != nil {
		return err
	}
	return a.listen(ctx, handler, nil)
}

// Run runs the source and every function in this process.
func (a *App) Run(ctx context.Context) error { return a.Source(ctx, []string{"all"}, nil) }

// Source watches the cluster. It takes the steps of the functions named inProcess itself, and sends the rest to K_SINK.
// It also takes those of the functions named in fallback, while delivery fails.
func (a *App) Source(ctx context.Context, inProcess, fallback []string) (err error) {
	runner := a.runner()
	delivery := engine.NewDelivery(runner)
	delivery.InProcess, err = a.local(ctx, inProcess)
	if err != nil {
		return err
	}
	delivery.Fallback, err = a.local(ctx, fallback)
	if err != nil {
		return fmt.Errorf("--fallback: %w", err)
	}
	src := &engine.Source{Functions: a.functions(nil), Settings: a.settings.Settings, Delivery: delivery, Log: a.log, Observe: observeTransition}
	if a.settings.Sink != "" || len(delivery.InProcess) < len(src.Functions) {
		sink, err := engine.NewSink(a.settings.SinkBinding, a.log)
		if err != nil {
			return err
		}
		delivery.Send = sink.Send
	}
	// A sink that only hears of transitions interrupts nothing when it fails.
	if len(delivery.InProcess) < len(src.Functions) {
		src.WhileUndelivered = func(ctx context.Context, since time.Time) { a.noteDowntime(ctx, nodes.CauseUndelivered, since) }
	}
	readQueue, err := a.queueLoop(ctx, delivery)
	if err != nil {
		return err
	}
	if err := a.client.CheckNamespace(ctx, a.settings.Namespace); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	// A standby fills its cache too, to be ready to take over.
	src.Cache, err = engine.StartCache(ctx, a.client, cached.Watches(src.Functions, src.Settings), cached.Strip, nil)
	if err != nil {
		return err
	}
	recorder := engine.StartRecorder(a.client, a.log)
	defer recorder.Close()
	runner.Recorder = recorder
	group.Go(func() error { return a.listen(ctx, function.NewHandler(runner, delivery.InProcess...), src) })
	group.Go(func() error { return a.elect(ctx, src.Lead) })
	group.Go(func() error {
		readQueue(ctx)
		return nil
	})
	return group.Wait()
}

// Classify turns the events of Knative's own sources into nodekeeper's.
func (a *App) Classify(ctx context.Context) error {
	sink, err := engine.NewSink(a.settings.SinkBinding, a.log)
	if errors.Is(err, engine.ErrNoSink) {
		// A SinkBinding sets K_SINK only once the Broker is Ready. Knative would keep restarting a Revision that exits before then.
		a.log.WarnContext(ctx, "refusing every event", "error", err)
		return a.listen(ctx, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}), nil)
	} else if err != nil {
		return err
	}
	runner := a.runner()
	runner.DryRun = false // Its only action is to send. The functions are what make it a dry run.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return a.listen(ctx, function.NewHandler(runner, engine.Classify(a.functions(nil), a.settings.Cluster, sink.Send)), nil)
	})
	// It works with or without the Lease, which it holds only to show that nodekeeper is running.
	group.Go(func() error { return a.elect(ctx, func(context.Context) {}) })
	return group.Wait()
}

func (a *App) elect(ctx context.Context, lead func(context.Context)) error {
	return engine.RunElection(ctx, a.client.Home, a.settings.Settings, a.settings.LeaseDuration, func(ctx context.Context, leaderless time.Time) {
		a.log.InfoContext(ctx, "leading")
		// A dry run's own absence has interrupted nothing.
		if !a.settings.DryRun {
			a.noteDowntime(ctx, nodes.CauseNoLeader, leaderless)
		}
		lead(ctx)
	})
}

// downtimeLimit bounds the attempts to record a downtime. A webhook that died with the last leader's node must not stop its failover.
const downtimeLimit = 5 * time.Second

// noteDowntime keeps timers from counting the time since nodekeeper could last act. A leader calls it before its first event.
func (a *App) noteDowntime(ctx context.Context, cause nodes.Cause, since time.Time) {
	var failure error
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, downtimeLimit, true, func(ctx context.Context) (bool, error) {
		failure = nodes.NoteDowntime(ctx, a.client, a.settings.Settings, cause, since, time.Now())
		return failure == nil, nil
	})
	if failure != nil && ctx.Err() == nil {
		a.log.ErrorContext(ctx, "cannot record that nodekeeper was down, so timers count that time", "error", failure)
	}
}

// PreDelete has the running nodekeeper release every node.
func (a *App) PreDelete(ctx context.Context, patience time.Duration) error {
	if err := uninstall.ReleaseAll(ctx, a.client, patience); err != nil {
		return fmt.Errorf("%w\nuninstall it again later; or, to keep it, `helm rollback` to its last revision, since Helm will not upgrade it until then", err)
	}
	a.log.InfoContext(ctx, "no node is held, and everything is frozen for ten minutes or more; if nodekeeper is to stay, run `nodekeeper unfreeze uninstalling`")
	return nil
}

// Sentinel reports a file on the host as a condition of its Node. It needs none of nodekeeper's kinds.
func Sentinel(ctx context.Context, cluster func() (*rest.Config, error), node, file string) error {
	a, err := withoutCluster()
	if err != nil {
		return err
	}
	cfg, err := cluster()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	a.client, err = kube.Connect(cfg, nil, a.settings.APIRate)
	if err != nil {
		return err
	}
	return sentinel.Run(ctx, a.client, a.log, node, file)
}

// DeadLetter logs each event that a Broker has given up on. It needs no cluster.
func DeadLetter(ctx context.Context) error {
	a, err := withoutCluster()
	if err != nil {
		return err
	}
	logger := function.Function{Name: "deadletter", About: function.Outside}
	logger.Plan = func(ctx context.Context, _ client.Reader, req function.Request, _ time.Time) (function.Plan, error) {
		a.log.ErrorContext(ctx, "dead letter", "eventID", text.Cut(req.Event.ID(), 128), "type", text.Cut(req.Event.Type(), 128),
			"subject", text.Cut(req.Event.Subject(), 253), "extensions", req.Event.Extensions(), "data", text.Cut(string(req.Event.Data()), 2000))
		return function.Idle("it has been logged"), nil
	}
	return a.listen(ctx, function.NewHandler(&function.Runner{Log: a.log}, logger), nil)
}
