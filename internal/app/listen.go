package app

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
)

// shutdownLimit outlasts a step that is running and one that waits behind it.
const shutdownLimit = 45 * time.Second

// listen serves events, probes and metrics until ctx ends, and then finishes the requests in flight. The source may be nil.
func (a *App) listen(ctx context.Context, events http.Handler, src *engine.Source) error {
	mux := http.NewServeMux()
	mux.Handle("/{$}", events)
	mux.Handle("/alertmanager", events)
	mux.Handle("/alertmanager/{$}", events)
	mux.HandleFunc("/healthz", healthy)
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if src != nil && !src.Cache.Ready() {
			http.Error(w, "the cache is still filling; if this lasts, see the log", http.StatusServiceUnavailable)
			return
		}
		healthy(w, r)
	})
	var collectors []prometheus.Collector
	if src != nil {
		collectors = append(collectors, gaugesOf(src))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.serve(ctx, "PORT", a.settings.Port, mux) })
	group.Go(func() error { return a.serveMetrics(ctx, collectors...) })
	return group.Wait()
}

func healthy(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") }

func (a *App) serveMetrics(ctx context.Context, collectors ...prometheus.Collector) error {
	if a.settings.MetricsPort == 0 {
		return nil
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", metrics.Handler(collectors...))
	return a.serve(ctx, "NODEKEEPER_METRICS_PORT", a.settings.MetricsPort, mux)
}

func (a *App) serve(ctx context.Context, setting string, port int, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(a.settings.Address, strconv.Itoa(port)))
	if err != nil {
		return fmt.Errorf("%w: check %s and NODEKEEPER_ADDRESS", err, setting)
	}
	a.log.InfoContext(ctx, "listening", "address", listener.Addr().String(), "for", setting)
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownLimit)
	defer cancel()
	return server.Shutdown(ctx)
}
