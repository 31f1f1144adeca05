package machines

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Share is one function's part of NODEKEEPER_PROVIDER_RATE. Each has its own, because each may be a process of its
// own, and so that a flood of events for one cannot use up another's. The shares add up to 1.
type Share float64

// The shares.
const (
	// FailedNodes is for remedy's look-ups of nodes that are not Ready, unless those have been failing.
	FailedNodes Share = 0.4
	// Routine is for remedy's other look-ups.
	Routine Share = 0.2
	Fence   Share = 0.2
	Reap    Share = 0.1
	Pools   Share = 0.1
	// Hooks comes on top of the others, because it is for calls about lifecycle hooks, which are no look-ups.
	Hooks Share = 0.2
)

const (
	// burstSeconds is how many seconds' worth of a share can be used at once.
	burstSeconds = 5
	// One machine is looked up at most once each machinePeriod, after machineBurst at once.
	machinePeriod, machineBurst = 5 * time.Second, 8
)

// ErrRateLimited means that the provider was not asked.
var ErrRateLimited = errors.New("the provider is not asked now, because a limit on the rate of look-ups is reached (see NODEKEEPER_PROVIDER_RATE)")

// Limiter limits the rate of look-ups, for each machine and overall. The zero Limiter has no limit.
type Limiter struct {
	overall *rate.Limiter
	now     func() time.Time
	// lastSeen names the node whose machine answered the last cross-check.
	lastSeen atomic.Pointer[string]

	mu       sync.Mutex
	machines *cache.Expiring
}

// NewLimiter returns the limiter of one share. The static provider has no limit, because it asks no cloud.
func NewLimiter(env function.Env, share Share) *Limiter {
	if env.ProviderRate == 0 || env.ProviderName == static.Name {
		return &Limiter{}
	}
	perSecond := float64(env.ProviderRate) * float64(share)
	l := &Limiter{overall: rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(perSecond*burstSeconds))), now: env.Now, machines: cache.NewExpiring()}
	if l.now == nil {
		l.now = time.Now
	}
	return l
}

// Allow reports whether the named machine or pool may be looked up now, and if so counts that.
func (l *Limiter) Allow(name string) bool {
	return l.allow(name, func() bool { return l.overall.AllowN(l.now(), 1) })
}

// HasSpare reports whether a look-up that can wait would still leave half of the burst for those that cannot.
func (l *Limiter) HasSpare() bool {
	return l.overall == nil || l.overall.TokensAt(l.now()) >= float64(l.overall.Burst())/2+1
}

// allowCrossCheck may overdraw the overall limit, which later look-ups then wait for. If it could be refused
// by that limit, a flood of first look-ups would keep any of them from being finished.
func (l *Limiter) allowCrossCheck(name string) bool {
	return l.allow(name, func() bool { return l.overall.ReserveN(l.now(), 1).OK() })
}

func (l *Limiter) allow(name string, takeOverall func() bool) bool {
	if l.overall == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	stored, _ := l.machines.Get(name)
	machine, known := stored.(*rate.Limiter)
	if !known {
		machine = rate.NewLimiter(rate.Every(machinePeriod), machineBurst)
	}
	if machine.TokensAt(l.now()) < 1 || !takeOverall() {
		return false
	}
	// By the time that it is forgotten, it would be full again.
	l.machines.Set(name, machine, machineBurst*machinePeriod)
	return machine.AllowN(l.now(), 1)
}
