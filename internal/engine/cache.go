package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

var errNotSynced = errors.New("the cluster has not answered yet")

// Cache is what plans are computed from. It hands out shared objects, and reads the kinds that it does not watch live.
type Cache struct {
	live     *kube.Client
	kinds    map[string]cachedKind
	listener atomic.Pointer[func(Change)]
}

type cachedKind struct {
	reader   client.Reader
	informer cache.Informer
	remote   bool
}

// Change is one change to the cache. Before is nil for an object that is new, and After for one that has gone.
// Of a pod they have only its name, its node and its resourceVersion.
type Change struct{ Before, After client.Object }

// Object returns the last version of the object.
func (c Change) Object() client.Object { return cmp.Or(c.After, c.Before) }

// StartCache watches the kinds until ctx ends. Strip drops from each object what the cache need not keep. The listener may be nil.
func StartCache(ctx context.Context, c *kube.Client, watches []kube.Watch, strip func(client.Object), listener func(Change)) (*Cache, error) {
	cc := &Cache{live: c, kinds: map[string]cachedKind{}}
	cc.Listen(listener)
	caches := map[*rest.Config]cache.Cache{}
	var starts []func()
	for _, w := range watches {
		cfg := c.Target
		if w.Home {
			cfg = c.Home
		}
		if caches[cfg] == nil {
			informers, err := newCache(cfg, watches, strip)
			if err != nil {
				return nil, err
			}
			caches[cfg] = informers
			starts = append(starts, func() { _ = informers.Start(ctx) }) // It fails only if it is started twice.
		}
		k := cachedKind{reader: caches[cfg], remote: cfg != c.Home}
		var err error
		if w.Resource == "pods" {
			var pods *podCache
			pods, err = newPodCache(cfg, strip)
			k.reader, k.informer = pods, pods
			starts = append(starts, func() { pods.RunWithContext(ctx) })
		} else {
			k.informer, err = informerOf(ctx, caches[cfg], w.Kind)
		}
		if err != nil {
			return nil, err
		}
		cc.kinds[w.Kind.Kind] = k
		_, err = k.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(item any) { cc.changed(nil, item) },
			UpdateFunc: cc.changed,
			DeleteFunc: func(item any) { cc.changed(item, nil) },
		})
		if err != nil {
			return nil, err
		}
	}
	for _, start := range starts {
		go start()
	}
	return cc, nil
}

func newCache(cfg *rest.Config, watches []kube.Watch, strip func(client.Object)) (cache.Cache, error) {
	byObject := map[client.Object]cache.ByObject{}
	for _, w := range watches {
		if w.Namespace != "" {
			byObject[w.New()] = cache.ByObject{Namespaces: map[string]cache.Config{w.Namespace: {}}}
		}
	}
	return cache.New(cfg, cache.Options{
		Scheme: kube.Scheme(), Mapper: kube.Mapper(), ByObject: byObject, DefaultUnsafeDisableDeepCopy: new(true), ReaderFailOnMissingInformer: true,
		DefaultTransform: func(item any) (any, error) {
			if obj, ok := item.(client.Object); ok {
				strip(obj)
			}
			return item, nil
		},
	})
}

func informerOf(ctx context.Context, c cache.Cache, k kube.Kind) (cache.Informer, error) {
	informer, err := c.GetInformer(ctx, k.New(), cache.BlockUntilSynced(false))
	if err == nil && k.OnNode {
		err = c.IndexField(ctx, k.New(), kube.NodeNameField, func(obj client.Object) []string { return []string{kube.NodeNameOf(obj)} })
	}
	return informer, err
}

// Listen tells the listener of every change from now on, in place of the last one. It may be nil.
func (cc *Cache) Listen(listener func(Change)) { cc.listener.Store(&listener) }

func (cc *Cache) changed(before, after any) {
	if listener := *cc.listener.Load(); listener != nil {
		listener(Change{objectOf(before), objectOf(after)})
	}
}

func objectOf(item any) client.Object {
	if tombstone, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	if pod, ok := item.(*packedPod); ok {
		return pod.identity()
	}
	obj, _ := item.(client.Object)
	return obj
}

// Ready reports whether the cache is full. A remote cluster's part need not be: it may be down.
func (cc *Cache) Ready() bool {
	for _, k := range cc.kinds {
		if !k.remote && !k.informer.HasSynced() {
			return false
		}
	}
	return true
}

func (cc *Cache) watches(kind string) bool {
	_, cached := cc.kinds[kind]
	return cached
}

func (cc *Cache) readerOf(obj runtime.Object) (client.Reader, error) {
	k, cached := cc.kinds[kube.KindOf(obj).Kind]
	switch {
	case !cached:
		return cc.live, nil
	case !k.informer.HasSynced():
		return nil, errNotSynced
	}
	return k.reader, nil
}

// Get implements client.Reader.
func (cc *Cache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	r, err := cc.readerOf(obj)
	if err != nil {
		return err
	}
	return r.Get(ctx, key, obj, opts...)
}

// List implements client.Reader.
func (cc *Cache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	r, err := cc.readerOf(list)
	if err != nil {
		return err
	}
	// A cache cannot go on from a page, so it gives the whole list at once.
	defer list.SetContinue("")
	return r.List(ctx, list, append(slices.Clip(opts), client.Limit(0))...)
}
