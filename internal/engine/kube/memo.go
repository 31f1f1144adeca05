package kube

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const maxMemoAge = 5 * time.Second

// Memo is a result that takes much reading, and that many plans need at once. They share it, so it must not be changed.
type Memo[T any] struct {
	Key     string
	Compute func(context.Context, client.Reader) (T, error)
	// MayBeOld says whether the caller can use a given result although that is up to maxMemoAge old.
	MayBeOld func(T) bool
}

// Memoizer is a reader that can share results.
type Memoizer interface {
	Memoize(context.Context, Memo[any]) (any, error)
}

// Read returns the result.
func (m Memo[T]) Read(ctx context.Context, r client.Reader) (T, error) {
	memoizer, ok := r.(Memoizer)
	if !ok {
		return m.Compute(ctx, r)
	}
	result, err := memoizer.Memoize(ctx, Memo[any]{
		Key:      m.Key,
		Compute:  func(ctx context.Context, r client.Reader) (any, error) { return m.Compute(ctx, r) },
		MayBeOld: func(result any) bool { return m.MayBeOld(result.(T)) },
	})
	typed, _ := result.(T)
	return typed, err
}

// memoResult is the last result under a key, and when its reads began.
type memoResult struct {
	value any
	began time.Time
}

// Memoize implements Memoizer.
func (c *Client) Memoize(ctx context.Context, m Memo[any]) (any, error) {
	stored, _ := c.memos.Load(m.Key)
	if last, ok := stored.(memoResult); ok && time.Since(last.began) < maxMemoAge && m.MayBeOld(last.value) {
		return last.value, nil
	}
	began := time.Now()
	value, err := m.Compute(ctx, c)
	if err == nil {
		c.memos.Store(m.Key, memoResult{value, began})
	}
	return value, err
}
