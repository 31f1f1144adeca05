// Package certs issues and rotates the guard's own certificate, with cert-controller.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// name is that of the guard's Service, Secret and ValidatingWebhookConfiguration.
const name = "nodekeeper-guard"

// Rules returns the access that issuing needs: across the cluster, and in nodekeeper's namespace.
func Rules() (cluster, namespace []rbacv1.PolicyRule) {
	const configurations = "validatingwebhookconfigurations"
	return []rbacv1.PolicyRule{kube.Allow("list watch", configurations), kube.Allow("update", configurations, name)},
		[]rbacv1.PolicyRule{kube.Allow("list watch", "secrets"), kube.Allow("get update", "secrets", name)}
}

// Issue keeps a certificate in the guard's Secret, and its CA in the webhook configuration, for as
// long as group runs. It returns once there is one.
func Issue(ctx context.Context, group *errgroup.Group, cfg *rest.Config, namespace string, log *slog.Logger) (*Current, error) {
	key := client.ObjectKey{Namespace: namespace, Name: name}
	mgr, err := manager.New(cfg, manager.Options{
		Scheme:         kube.Scheme(),
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return kube.Mapper(), nil },
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics:        metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return nil, err
	}
	if err := mgr.GetAPIReader().Get(ctx, key, &corev1.Secret{}); err != nil {
		return nil, fmt.Errorf("the guard has no certificate (%w): install nodekeeper again, or set NODEKEEPER_CERT_DIR", err)
	}
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return nil, err
	}
	current := &Current{}
	loaded, err := current.follow(ctx, mgr, dir, log)
	err = errors.Join(err, rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey: key, CertDir: dir, CAName: name + "-ca", CAOrganization: "nodekeeper", DNSName: name + "." + namespace + ".svc",
		Webhooks: []rotator.WebhookInfo{{Name: name, Type: rotator.Validating}}, IsReady: make(chan struct{}),
	}))
	if err != nil {
		return nil, err
	}
	group.Go(func() error { return errors.Join(mgr.Start(ctx), os.RemoveAll(dir)) })
	select {
	case <-loaded:
	case <-ctx.Done():
	}
	return current, ctx.Err()
}

// Current is the certificate to serve. It is kept in memory, so that a renewal replaces key and certificate as one.
type Current struct {
	pair atomic.Pointer[tls.Certificate]
}

// Serve has a TLS server present it.
func (c *Current) Serve(cfg *tls.Config) {
	cfg.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.pair.Load(), nil }
}

// follow does what mounting the Secret would, without the minute that a kubelet may take over it.
func (c *Current) follow(ctx context.Context, mgr manager.Manager, dir string, log *slog.Logger) (<-chan struct{}, error) {
	informer, err := mgr.GetCache().GetInformer(ctx, &corev1.Secret{})
	if err != nil {
		return nil, err
	}
	loaded := make(chan struct{})
	announce := sync.OnceFunc(func() { close(loaded) })
	load := func(obj any) {
		secret, ok := obj.(*corev1.Secret)
		if !ok || secret.Name != name {
			return
		}
		pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return // the rotator is about to fill it
		}
		c.pair.Store(&pair)
		// The rotator gives up unless it sees this file.
		if err := os.WriteFile(filepath.Join(dir, corev1.TLSCertKey), secret.Data[corev1.TLSCertKey], 0o600); err != nil {
			log.ErrorContext(ctx, "cannot store the guard's certificate", "error", err)
			return
		}
		announce()
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: load, UpdateFunc: func(_, obj any) { load(obj) }})
	return loaded, err
}
