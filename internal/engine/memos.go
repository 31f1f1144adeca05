package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// memos keeps the results that many plans share, each until something that it read changes.
type memos struct {
	now     func() time.Time
	readers *readers
	views   views
	results sync.Map
}

type memo struct {
	result func() (any, error)
	began  time.Time
	// ages is set if it has read a kind that is not watched, since no change will then drop it.
	ages atomic.Bool
}

// memoRead stands for all that a result has read.
func memoRead(key string) read { return read{kind: "Memo", name: key} }

// Share implements kube.Sharer. A result from the cache is as new as the cache is, whatever age its read allows.
func (t tracker) Share(ctx context.Context, key string, maxAge time.Duration, compute kube.Read) (any, error) {
	t.note(memoRead(key))
	fresh := &memo{began: t.memos.now()}
	fresh.result = sync.OnceValues(func() (any, error) {
		return compute(ctx, tracker{t.cache, t.memos, func(what read) {
			t.memos.readers.add(key, what)
			if !t.cache.watches(what.kind) && what != memoRead(what.name) {
				fresh.ages.Store(true)
			}
		}})
	})
	stored, _ := t.memos.results.LoadOrStore(key, fresh)
	m := stored.(*memo)
	if m.ages.Load() && fresh.began.Sub(m.began) >= maxAge {
		m = fresh
		t.memos.results.Store(key, m)
	}
	result, err := m.result()
	if err != nil {
		t.memos.results.CompareAndDelete(key, m)
	}
	return result, err
}

// forget drops the results that a change makes stale, and returns the stale reads with theirs added.
func (m *memos) forget(stale []read) []read {
	// One result may have read another.
	for next := stale; len(next) > 0; {
		keys := m.readers.of(next)
		next = nil
		for _, key := range keys {
			m.results.Delete(key)
			next = append(next, memoRead(key))
		}
		stale = append(stale, next...)
	}
	return stale
}
