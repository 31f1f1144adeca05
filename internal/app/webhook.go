package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/certs"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/evictions"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/guard"
)

// Webhook serves the guard and the eviction webhook over TLS until ctx ends.
func (a *App) Webhook(ctx context.Context) error {
	s := a.settings
	if s.Cluster != "" {
		return errors.New("the guard runs in the cluster that it guards: unset NODEKEEPER_CLUSTER")
	}
	p, err := a.provider(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	options := webhook.Options{Host: s.Address, Port: s.Port, CertDir: s.CertDir}
	if s.CertDir == "" {
		var current *certs.Current
		current, err = certs.Issue(ctx, group, a.client.Home, s.Namespace, a.log)
		options.TLSOpts = append(options.TLSOpts, current.Serve)
	} else if _, err := tls.LoadX509KeyPair(filepath.Join(s.CertDir, "tls.crt"), filepath.Join(s.CertDir, "tls.key")); err != nil {
		return fmt.Errorf("NODEKEEPER_CERT_DIR must contain tls.crt and tls.key: %w", err)
	}
	if ctx.Err() != nil {
		return group.Wait()
	} else if err != nil {
		return err
	}

	server := webhook.NewServer(options)
	server.Register(guard.Path, &webhook.Admission{Handler: guard.Guard{
		Reader: a.client, Provider: p, Allow: s.GuardAllow, OrphansOnly: s.OrphansOnly, DryRun: s.DryRun, Log: a.log, Observe: metrics.GuardVerdict,
	}})
	server.Register(evictions.Path, &webhook.Admission{Handler: evictions.Handler{Client: a.client, Settings: s.Settings, Log: a.log, Now: time.Now}})
	server.Register("/healthz", http.HandlerFunc(healthy))
	server.Register("/readyz", http.HandlerFunc(healthy))
	group.Go(func() error { return server.Start(ctx) })
	group.Go(func() error { return a.serveMetrics(ctx) })
	return group.Wait()
}
