package kube

import (
	"context"
	"reflect"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxListWait is the longest that a list waits for the one before it, so that one which hangs holds up no later step.
	maxListWait = 500 * time.Millisecond
	listLimit   = 30 * time.Second
)

// sharedLists lets steps that want the same list at the same time make one request. That request begins after
// each of them has asked, so it is as fresh as their own would be.
type sharedLists struct {
	mu sync.Mutex
	// last has the newest request for each list, until that has ended.
	last map[string]*sharedList
}

type sharedList struct {
	begun  bool
	done   chan struct{}
	result client.ObjectList
	err    error
}

func (s *sharedLists) list(ctx context.Context, r client.Reader, into client.ObjectList, opts ...client.ListOption) error {
	o, k := (&client.ListOptions{}).ApplyOptions(opts), KindOf(into)
	shared := s.join(k.Kind+" "+o.Namespace+" "+o.AsListOptions().String(), func() (client.ObjectList, error) {
		// The first to ask may have the least time left.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listLimit)
		defer cancel()
		list := k.NewList()
		return list, r.List(ctx, list, opts...)
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-shared.done:
	}
	if shared.err == nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(shared.result.DeepCopyObject()).Elem())
	}
	return shared.err
}

// join returns a request that has yet to begin.
func (s *sharedLists) join(key string, request func() (client.ObjectList, error)) *sharedList {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.last[key]
	if before != nil && !before.begun {
		return before
	}
	next := &sharedList{done: make(chan struct{})}
	s.last[key] = next
	go func() {
		defer close(next.done)
		if before != nil {
			select {
			case <-before.done:
			case <-time.After(maxListWait):
			}
		}
		s.mu.Lock()
		next.begun = true
		s.mu.Unlock()

		next.result, next.err = request()

		s.mu.Lock()
		defer s.mu.Unlock()
		if s.last[key] == next {
			delete(s.last, key)
		}
	}()
	return next
}
