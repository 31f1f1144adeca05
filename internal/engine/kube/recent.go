package kube

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The ages that a read may ask for.
const (
	// Live is a read that begins after it is asked for, as any Get or List does.
	Live time.Duration = 0
	// MaxAge is the oldest that anything which a step reads may be.
	MaxAge = time.Second
)

// errUnfinished is what a read leaves behind if it panics.
var errUnfinished = errors.New("the read did not finish")

// Read computes a result of any type from what it reads.
type Read func(context.Context, client.Reader) (any, error)

// Sharer is a reader whose callers can share one result.
type Sharer interface {
	Share(ctx context.Context, key string, maxAge time.Duration, read Read) (any, error)
}

// Recent returns the result of a read that began no more than maxAge ago. Callers with the same key may get the
// same result, so it must not be changed. It is the only way to read anything that is not live.
func Recent[T any](ctx context.Context, r client.Reader, key string, maxAge time.Duration, read func(context.Context, client.Reader) (T, error)) (T, error) {
	sharer, ok := r.(Sharer)
	if !ok {
		return read(ctx, r)
	}
	result, err := sharer.Share(ctx, key, maxAge, func(ctx context.Context, r client.Reader) (any, error) { return read(ctx, r) })
	typed, _ := result.(T)
	return typed, err
}

// sharedRead is the last result under one key. Its lock lets one read be in flight at a time.
type sharedRead struct {
	lock  chan struct{}
	count atomic.Uint64
	began time.Time
	value any
	err   error
}

// Share implements Sharer. An error is never shared.
func (c *Client) Share(ctx context.Context, key string, maxAge time.Duration, read Read) (any, error) {
	stored, _ := c.shared.LoadOrStore(key, &sharedRead{lock: make(chan struct{}, 1)})
	s := stored.(*sharedRead)
	asked, earlierReads := c.Now(), s.count.Load()
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	beganSince := s.count.Load() > earlierReads
	if s.err == nil && (beganSince || asked.Sub(s.began) < min(maxAge, MaxAge)) {
		return s.value, nil
	}
	s.count.Add(1)
	s.began, s.err = c.Now(), errUnfinished
	s.value, s.err = read(ctx, c)
	return s.value, s.err
}
