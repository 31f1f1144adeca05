package simulation

import (
	"context"
	"maps"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// changeStream is the API server's stream of changes to one kind, and how far its reader has got.
type changeStream struct {
	stream  watch.Interface
	present func() versions

	mu   sync.Mutex
	read versions
}

// versions holds the resourceVersion of each object.
type versions map[types.UID]string

// changeStream fills list, and follows it from there until ctx ends.
func (s *Simulation) changeStream(ctx context.Context, list client.ObjectList, labels client.MatchingLabels) *changeStream {
	s.T.Helper()
	blank := list.DeepCopyObject()
	empty := func() client.ObjectList { return blank.DeepCopyObject().(client.ObjectList) }
	fill := func(list client.ObjectList) versions {
		found := versions{}
		require.NoError(s.T, s.List(ctx, list, labels))
		require.NoError(s.T, meta.EachListItem(list, func(item runtime.Object) error {
			obj := item.(client.Object)
			found[obj.GetUID()] = obj.GetResourceVersion()
			return nil
		}))
		return found
	}
	f := &changeStream{read: fill(list), present: func() versions { return fill(empty()) }}
	var err error
	f.stream, err = watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return s.WithWatch.Watch(ctx, empty(), labels, &client.ListOptions{Raw: &o})
		},
	})
	require.NoError(s.T, err)
	return f
}

func (f *changeStream) changes(yield func(watch.Event) bool) {
	for change := range f.stream.ResultChan() {
		obj, ok := change.Object.(client.Object)
		if !ok {
			continue
		}
		if !yield(change) {
			return
		}
		f.mu.Lock()
		f.read[obj.GetUID()] = obj.GetResourceVersion()
		if change.Type == watch.Deleted {
			delete(f.read, obj.GetUID())
		}
		f.mu.Unlock()
	}
}

func (f *changeStream) caughtUp() bool {
	present := f.present()
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Equal(f.read, present)
}
