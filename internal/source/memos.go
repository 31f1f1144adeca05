package source

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// memos keeps the results that many plans share, each until something that it read changes.
type memos struct {
	readers *readers
	results sync.Map
}

// memoRead stands for all that a result has read.
func memoRead(key string) read { return read{kind: "Memo", name: key} }

// Memoize implements kube.Memoizer.
func (t tracker) Memoize(key string, compute func(client.Reader) (any, error)) (any, error) {
	t.note(memoRead(key))
	own := tracker{t.cache, t.memos, func(what read) { t.memos.readers.add(key, what) }}
	shared, _ := t.memos.results.LoadOrStore(key, sync.OnceValues(func() (any, error) { return compute(own) }))
	result, err := shared.(func() (any, error))()
	if err != nil {
		t.memos.results.Delete(key)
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
