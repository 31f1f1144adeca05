package engine

import (
	"context"
	"sync"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// memos keeps the results that many plans share, each until something that it read changes.
type memos struct {
	readers *readers
	results sync.Map
}

// memoRead stands for all that a result has read.
func memoRead(key string) read { return read{kind: "Memo", name: key} }

// Memoize implements kube.Memoizer. The age of a result does not matter here, because any change drops it.
func (t tracker) Memoize(ctx context.Context, m kube.Memo[any]) (any, error) {
	t.note(memoRead(m.Key))
	own := tracker{t.cache, t.memos, func(what read) { t.memos.readers.add(m.Key, what) }}
	shared, _ := t.memos.results.LoadOrStore(m.Key, sync.OnceValues(func() (any, error) { return m.Compute(ctx, own) }))
	result, err := shared.(func() (any, error))()
	if err != nil {
		t.memos.results.Delete(m.Key)
	}
	return result, err
}

// forget drops the results that a change makes stale, and returns the stale reads with theirs added.
func (m *memos) forget(stale []read) []read {
	m.readers.each(stale, func(key string) {
		m.results.Delete(key)
		stale = append(stale, memoRead(key))
	})
	return stale
}
