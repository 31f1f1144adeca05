// Package app wires settings, cluster, provider and functions into the ways that nodekeeper runs.
package app

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodekeeper/nodekeeper/functions/notify"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// App is one process of nodekeeper.
type App struct {
	settings   settings.Settings
	log        *slog.Logger
	client     *kube.Client
	extensions Extensions
}

// New reads the settings from the environment, and checks that the cluster has the CRDs. Cluster returns
// the way to the cluster; it is called only once the settings are known to be good.
func New(ctx context.Context, cluster func() (*rest.Config, error), extensions Extensions) (*App, error) {
	a, err := withoutCluster()
	if err != nil {
		return nil, err
	}
	a.extensions = extensions
	if err := extensions.CheckProvider(a.settings.ProviderName); err != nil {
		return nil, err
	}
	home, err := cluster()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	var remote *rest.Config
	if path := a.settings.ClusterKubeconfig; path != "" {
		remote, err = clientcmd.BuildConfigFromFlags("", path)
		if err != nil {
			return nil, fmt.Errorf("NODEKEEPER_CLUSTER_KUBECONFIG: %w", err)
		}
	}
	a.client, err = kube.Connect(home, remote, a.settings.APIRate)
	if err != nil {
		return nil, err
	}
	return a, a.client.CheckInstalled(ctx)
}

func withoutCluster() (*App, error) {
	s, err := settings.Load(settings.Environ(os.Environ()))
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: s.LogLevel}))
	// The libraries' own debug lines would bury nodekeeper's.
	libraries := slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: max(s.LogLevel, slog.LevelInfo)})
	ctrllog.SetLogger(logr.FromSlogHandler(libraries))
	klog.SetSlogLogger(slog.New(libraries))
	// This is no reason to stop, since failover matters more than the news of it.
	if err := notify.CheckURL(s.NotifyURL); err != nil {
		log.Error("no notification can be sent", "error", err)
	}
	return &App{settings: s, log: log}, nil
}

// Handler serves the named functions, or all of them for the name "all".
func (a *App) Handler(ctx context.Context, names ...string) (http.Handler, error) {
	local, err := a.local(ctx, names)
	if err != nil {
		return nil, err
	}
	return function.NewHandler(a.runner(), local...), nil
}

func (a *App) runner() *function.Runner {
	return &function.Runner{
		Client: a.client, DryRun: a.settings.DryRun, Log: a.log, Observe: metrics.Step,
		// A dry run beside an instance that acts may have other settings, so it must leave that one's records alone.
		ReadOnly: func(ctx context.Context) bool { return engine.IsActing(ctx, a.client.Client, a.settings.Settings) },
	}
}

// functions returns those that this instance has: for a remote cluster, only some.
func (a *App) functions(p provider.Provider) []function.Function {
	all := a.extensions.AllFunctions(function.Env{Settings: a.settings.Settings, Provider: p, ServerVersion: a.client.ServerVersion})
	return slices.DeleteFunc(all, func(f function.Function) bool { return a.settings.Cluster != "" && !f.Remote })
}

// local returns the named functions, ready to take steps. Only one that uses the provider needs its credentials.
func (a *App) local(ctx context.Context, names []string) ([]function.Function, error) {
	pick := func(all []function.Function) []function.Function {
		return slices.DeleteFunc(all, func(f function.Function) bool {
			return !slices.Contains(names, f.Name) && !slices.Contains(names, "all")
		})
	}
	picked := pick(a.functions(nil))
	for _, name := range names {
		switch {
		case name == "all" || slices.ContainsFunc(picked, func(f function.Function) bool { return f.Name == name }):
		case slices.Contains(a.extensions.Names(), name):
			return nil, fmt.Errorf("%s does not run for a remote cluster: unset NODEKEEPER_CLUSTER", name)
		default:
			return nil, fmt.Errorf("there is no function %q among %s%s", name, strings.Join(a.extensions.Names(), ", "), text.Suggest(name, a.extensions.Names()))
		}
	}
	if !slices.ContainsFunc(picked, func(f function.Function) bool { return f.UsesProvider }) {
		return picked, nil
	}
	p, err := a.provider(ctx)
	return pick(a.functions(p)), err
}
