package kube

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sharedRead lets many callers use one expensive read, with at most one in flight.
type sharedRead[T any] struct {
	once sync.Once
	lock chan struct{}

	began, ended time.Time
	value        T
	err          error
}

// get returns the result of a read that ended no more than maxAge before the call. With a maxAge of
// zero the read begins after the call, so it is as fresh as the caller's own would be. Errors are not kept.
func (s *sharedRead[T]) get(ctx context.Context, maxAge time.Duration, read func(context.Context) (T, error)) (T, error) {
	oldest := time.Now().Add(-maxAge)
	s.once.Do(func() { s.lock = make(chan struct{}, 1) })
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
	if s.err != nil || s.ended.Before(oldest) || (maxAge == 0 && s.began.Before(oldest)) {
		s.began = time.Now()
		s.value, s.err = read(ctx)
		s.ended = time.Now()
	}
	return s.value, s.err
}

// Recent returns the result of a read that ended up to maxAge ago, if r can share one among steps. It must not be changed.
func Recent[T any](ctx context.Context, r client.Reader, key string, maxAge time.Duration, read func(context.Context) (T, error)) (T, error) {
	sharer, ok := r.(interface{ recentReads() *sync.Map })
	if !ok {
		return read(ctx)
	}
	shared, _ := sharer.recentReads().LoadOrStore(key, &sharedRead[T]{})
	return shared.(*sharedRead[T]).get(ctx, maxAge, read)
}

func (c *Client) recentReads() *sync.Map { return &c.recent }
