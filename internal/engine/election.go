package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordination "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/version"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	dryRunSuffix = ".dry-run"
	// clockSkew is how far the clock of a person's machine may be ahead of the leader's.
	clockSkew = 10 * time.Second
	// takeoverLimit is how long after a Lease has run out a standby may yet take it.
	takeoverLimit = 30 * time.Second
)

func leaseName(settings function.Settings) string {
	return strings.TrimSuffix("nodekeeper-"+settings.Cluster, "-")
}

// IsActing reports whether a source that is no dry run may be leading. A function's own account may not read the Lease, but
// such a function has its settings from the same place as its source.
func IsActing(ctx context.Context, r client.Reader, settings function.Settings) bool {
	leader, err := FindLeader(ctx, r, settings, time.Now().Add(-takeoverLimit))
	return (err != nil && !apierrors.IsForbidden(err)) || (leader != nil && !leader.DryRun)
}

// Leader is the process that holds the Lease.
type Leader struct {
	Host    string
	Version string
	DryRun  bool
	// Settings is what it runs with, but for secrets. It is nil if the leader does not say.
	Settings *function.Settings

	settings string
}

// RunsWith reports whether the leader started with these settings. It can tell only for a leader of this build.
func (l *Leader) RunsWith(settings function.Settings) bool {
	return l.Version != version.Get() || l.settings == fingerprint(published(settings))
}

// Identity returns a new name under which a process holds the Lease. It also gives the process's version and settings.
func Identity(host string, settings function.Settings) string {
	return strings.Join([]string{host, string(uuid.NewUUID()), fingerprint(published(settings)), version.Get()}, "_")
}

// published leaves out the settings that may come from a Secret.
func published(settings function.Settings) string {
	settings.NotifyURL, settings.PrometheusURL = "", ""
	settings.PrometheusToken, settings.PrometheusTokenFile, settings.PrometheusCAFile = "", "", ""
	encoded, _ := json.Marshal(settings)
	return string(encoded)
}

func fingerprint(published string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(published)))
}

const annotationSettings = "nodekeeper.io/settings"

// publishing is a client of Leases that puts the settings on each one that it writes.
type publishing struct {
	coordinationv1.LeaseInterface
	settings string
}

func (p publishing) Leases(string) coordinationv1.LeaseInterface { return p }

func (p publishing) Create(ctx context.Context, lease *coordination.Lease, options metav1.CreateOptions) (*coordination.Lease, error) {
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotationSettings, p.settings)
	return p.LeaseInterface.Create(ctx, lease, options)
}

func (p publishing) Update(ctx context.Context, lease *coordination.Lease, options metav1.UpdateOptions) (*coordination.Lease, error) {
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotationSettings, p.settings)
	return p.LeaseInterface.Update(ctx, lease, options)
}

// FindLeader returns the leader that acts, or else that of a dry run, or nil if no Lease is current.
func FindLeader(ctx context.Context, r client.Reader, settings function.Settings, now time.Time) (*Leader, error) {
	for _, suffix := range []string{"", dryRunSuffix} {
		lease, err := kube.Find[coordination.Lease](ctx, r, settings.Namespace, leaseName(settings)+suffix)
		if err != nil {
			return nil, err
		}
		spec := cmp.Or(lease, &coordination.Lease{}).Spec
		holder, lasts := ptr.Deref(spec.HolderIdentity, ""), time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0))*time.Second
		if holder != "" && spec.RenewTime != nil && now.Before(spec.RenewTime.Add(lasts+clockSkew)) {
			parts := append(strings.SplitN(holder, "_", 4), "", "", "")
			leader := &Leader{Host: parts[0], settings: parts[2], Version: parts[3], DryRun: suffix != ""}
			// An older release keeps the annotation of the leader before it.
			if encoded := lease.Annotations[annotationSettings]; fingerprint(encoded) == leader.settings {
				err = json.Unmarshal([]byte(encoded), &leader.Settings)
			}
			return leader, err
		}
	}
	return nil, nil
}

// takeover is a Lease lock that remembers when the Lease was last renewed by someone else.
type takeover struct {
	resourcelock.Interface
	lastRenewed atomic.Pointer[time.Time]
}

func (t *takeover) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := t.Interface.Get(ctx)
	if err == nil && record.HolderIdentity != t.Identity() {
		t.lastRenewed.Store(&record.RenewTime.Time)
	}
	return record, raw, err
}

// Leading runs one term as leader. Nobody has led since leaderless, which is zero if there was no Lease.
type Leading func(ctx context.Context, leaderless time.Time)

// RunElection calls lead whenever this process holds the lease, until ctx ends. Losing the lease is no reason
// to exit: steps are safe to run twice, so the election saves only work, and the cache stays warm.
func RunElection(ctx context.Context, cfg *rest.Config, settings function.Settings, duration time.Duration, lead Leading) error {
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
		name += dryRunSuffix
	}
	host, _ := os.Hostname()

	var term sync.Mutex
	for ctx.Err() == nil {
		lock := &takeover{Interface: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: settings.Namespace, Name: name},
			Client:     publishing{leases.Leases(settings.Namespace), published(settings)},
			LockConfig: resourcelock.ResourceLockConfig{Identity: Identity(host, settings)},
		}}
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: duration, RenewDeadline: duration * 2 / 3, RetryPeriod: duration / 8, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					term.Lock()
					defer term.Unlock()
					lead(ctx, ptr.Deref(lock.lastRenewed.Load(), time.Time{}))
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
