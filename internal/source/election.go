package source

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	coordination "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func leaseName(settings function.Settings) string {
	return strings.TrimSuffix("nodekeeper-"+settings.Cluster, "-")
}

// IsActing reports whether a source that is no dry run may be leading. A function's own account may not read the Lease, but
// such a function has its settings from the same place as its source.
func IsActing(ctx context.Context, r client.Reader, settings function.Settings) bool {
	lease, err := kube.Find[coordination.Lease](ctx, r, settings.Namespace, leaseName(settings))
	if lease == nil {
		return err != nil && !apierrors.IsForbidden(err)
	}
	spec := lease.Spec
	return spec.HolderIdentity != nil && *spec.HolderIdentity != "" && spec.RenewTime != nil && time.Since(spec.RenewTime.Time) < time.Minute
}

// RunElection leads whenever this process holds the lease, until ctx ends. Losing the lease is no reason
// to exit: steps are safe to run twice, so the election saves only work, and the cache stays warm.
func (s *Source) RunElection(ctx context.Context, cfg *rest.Config, settings function.Settings, duration time.Duration) error {
	// The lease has its own rate limit, so that a storm of steps cannot cost the leadership.
	cfg = rest.CopyConfig(cfg)
	cfg.RateLimiter, cfg.Timeout = nil, max(duration/3, time.Second)
	leases, err := coordinationv1.NewForConfig(cfg)
	if err != nil {
		return err
	}
	name := leaseName(settings)
	// A dry run must not displace an instance that acts.
	if settings.DryRun {
		name += ".dry-run"
	}
	host, _ := os.Hostname()
	var term sync.Mutex
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Namespace: settings.Namespace, Name: name},
				Client:     leases,
				LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
			},
			LeaseDuration: duration, RenewDeadline: duration * 2 / 3, RetryPeriod: duration / 8, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					term.Lock()
					defer term.Unlock()
					s.Log.InfoContext(ctx, "leading")
					s.Lead(ctx)
				},
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	term.Lock() // wait for the steps in flight
	defer term.Unlock()
	return nil
}
