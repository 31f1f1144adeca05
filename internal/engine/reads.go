package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// read is something that a plan has looked at: one object, a namespace's, a node's, or all of a kind.
// A plan is made again when any of its reads changes, so no function has to say what it watches.
type read struct {
	kind, namespace, name, node string
	// view is set if it has looked at only a part of all of a kind.
	view *kube.View
}

// views has each read that has been made through a view.
type views struct{ reads sync.Map }

// touches returns the reads that a change to an object makes stale.
func (v *views) touches(before, after client.Object) []read {
	var stale []read
	for _, obj := range []client.Object{before, after} {
		if obj != nil {
			kind, namespace, node := kube.KindOf(obj).Kind, obj.GetNamespace(), kube.NodeNameOf(obj)
			stale = append(stale, read{kind: kind}, read{kind: kind, namespace: namespace},
				read{kind: kind, namespace: namespace, name: obj.GetName()}, read{kind: kind, node: node})
		}
	}
	for key := range v.reads.Range {
		what := key.(read)
		if slices.Contains(stale, read{kind: what.kind}) && (before == nil || after == nil || !what.view.Same(before, after)) {
			stale = append(stale, what)
		}
	}
	return stale
}

// readers knows, for one function, which subjects' plans depend on which reads.
type readers struct {
	mu        sync.Mutex
	byRead    map[read]sets.Set[string]
	bySubject map[string][]read
}

func newReaders() *readers {
	return &readers{byRead: map[read]sets.Set[string]{}, bySubject: map[string][]read{}}
}

func (r *readers) add(subject string, what read) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRead[what] == nil {
		r.byRead[what] = sets.New[string]()
	}
	if !r.byRead[what].Has(subject) {
		r.byRead[what].Insert(subject)
		r.bySubject[subject] = append(r.bySubject[subject], what)
	}
}

func (r *readers) forget(subject string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, what := range r.bySubject[subject] {
		if r.byRead[what].Delete(subject).Len() == 0 {
			delete(r.byRead, what)
		}
	}
	delete(r.bySubject, subject)
}

// of returns the subjects that have made any of the reads, once for each that they made.
func (r *readers) of(stale []read) (subjects []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, what := range stale {
		subjects = slices.AppendSeq(subjects, maps.Keys(r.byRead[what]))
	}
	return subjects
}

// tracker is the reader of one plan. It notes each read before making it, so no change can slip between.
type tracker struct {
	cache *Cache
	memos *memos
	note  func(read)
}

func (t tracker) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	t.note(read{kind: kube.KindOf(obj).Kind, namespace: key.Namespace, name: key.Name})
	return t.cache.Get(ctx, key, obj, opts...)
}

func (t tracker) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	o := (&client.ListOptions{}).ApplyOptions(opts)
	what := read{kind: kube.KindOf(list).Kind, namespace: o.Namespace}
	if node, ok := kube.NodeNameIn(o); ok {
		what = read{kind: what.kind, node: node}
	}
	// A change that the view does not see could still move an object into a selection, or out of it.
	if view := kube.ViewIn(opts); view != nil && o.FieldSelector == nil && (o.LabelSelector == nil || o.LabelSelector.Empty()) {
		what = read{kind: what.kind, view: view}
		t.memos.views.reads.LoadOrStore(what, nil)
	}
	t.note(what)
	return t.cache.List(ctx, list, opts...)
}
