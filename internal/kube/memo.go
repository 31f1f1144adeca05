package kube

import "sigs.k8s.io/controller-runtime/pkg/client"

// Memoizer is a reader that knows when what it has read changes, and so can keep what was computed from that.
type Memoizer interface {
	Memoize(key string, compute func(client.Reader) (any, error)) (any, error)
}

// Memoize returns what compute makes of its reads. A Memoizer gives one result to all who ask by the same key, so it must not be changed.
func Memoize[T any](r client.Reader, key string, compute func(client.Reader) (T, error)) (T, error) {
	m, ok := r.(Memoizer)
	if !ok {
		return compute(r)
	}
	result, err := m.Memoize(key, func(r client.Reader) (any, error) { return compute(r) })
	return result.(T), err
}
