package engine

import (
	"context"
	"sync"
	"time"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// memos keeps the results that many plans share, each until something that it read changes.
type memos struct {
	readers *readers
	results sync.Map
}

// memoRead stands for all that a result has read.
func memoRead(key string) read { return read{kind: "Memo", name: key} }

// Share implements kube.Sharer. A result is as new as the cache is, whatever age its read allows, because any change drops it.
func (t tracker) Share(ctx context.Context, key string, _ time.Duration, compute kube.Read) (any, error) {
	t.note(memoRead(key))
	stored, _ := t.memos.results.LoadOrStore(key, sync.OnceValues(func() (any, error) {
		return compute(ctx, tracker{t.cache, t.memos, func(what read) {
			t.memos.readers.add(key, what)
			// No change would ever drop a result that has read what is not watched.
			if !t.cache.watches(what.kind) && what != allStates && what != memoRead(what.name) {
				t.memos.results.Delete(key)
			}
		}})
	}))
	result, err := stored.(func() (any, error))()
	if err != nil {
		t.memos.results.Delete(key)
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
