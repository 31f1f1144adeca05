package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

var errNotSynced = errors.New("the cluster has not answered yet")

// clusterCache is the source's cache. It hands out shared objects.
type clusterCache struct {
	live  *kube.Client
	kinds map[string]cachedKind

	mu sync.Mutex
	// states is updated with each change. copied is a copy of it to hand out, or nil if it has changed since.
	states, copied kube.NodeStates
	nodesSynced    func() bool
	listener       func(before, after client.Object)
}

type cachedKind struct {
	reader   client.Reader
	informer cache.Informer
	remote   bool
}

func startCache(ctx context.Context, c *kube.Client, watches []watch) (*clusterCache, error) {
	m := &clusterCache{live: c, kinds: map[string]cachedKind{}, states: kube.NodeStates{}}
	caches := map[*rest.Config]cache.Cache{}
	for _, w := range watches {
		cfg := c.Target
		if w.Home {
			cfg = c.Home
		}
		var err error
		if caches[cfg] == nil {
			if caches[cfg], err = newCache(cfg, watches); err != nil {
				return nil, err
			}
		}
		k := cachedKind{remote: cfg != c.Home}
		if w.Resource == "pods" {
			k.reader, k.informer, err = startPodCache(ctx, cfg)
		} else {
			k.reader, k.informer, err = informerOf(ctx, caches[cfg], w.Kind)
		}
		if err != nil {
			return nil, err
		}
		if err := m.add(w.Kind, k); err != nil {
			return nil, err
		}
	}
	for _, informers := range caches {
		go func() { _ = informers.Start(ctx) }() // it fails only if it is started twice
	}
	return m, nil
}

func newCache(cfg *rest.Config, watches []watch) (cache.Cache, error) {
	byObject := map[client.Object]cache.ByObject{}
	for _, w := range watches {
		if w.namespace != "" {
			byObject[w.New()] = cache.ByObject{Namespaces: map[string]cache.Config{w.namespace: {}}}
		}
	}
	return cache.New(cfg, cache.Options{
		Scheme: kube.Scheme(), Mapper: kube.Mapper(), ByObject: byObject,
		DefaultTransform: stripUnread, DefaultUnsafeDisableDeepCopy: new(true), ReaderFailOnMissingInformer: true,
	})
}

func startPodCache(ctx context.Context, cfg *rest.Config) (client.Reader, cache.Informer, error) {
	pods, err := newPodCache(cfg)
	if err == nil {
		go pods.RunWithContext(ctx)
	}
	return pods, pods, err
}

func informerOf(ctx context.Context, c cache.Cache, k kube.Kind) (client.Reader, cache.Informer, error) {
	informer, err := c.GetInformer(ctx, k.New(), cache.BlockUntilSynced(false))
	if err == nil && k.Kind == "NodeDrain" {
		err = c.IndexField(ctx, k.New(), kube.NodeNameField, func(obj client.Object) []string { return []string{kube.NodeNameOf(obj)} })
	}
	return c, informer, err
}

func (cc *clusterCache) add(k kube.Kind, cached cachedKind) error {
	cc.kinds[k.Kind] = cached
	registration, err := cached.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { cc.changed(nil, objectOf(obj)) },
		UpdateFunc: func(before, after any) {
			if !readsTheSame(before, after) {
				cc.changed(objectOf(before), objectOf(after))
			}
		},
		DeleteFunc: func(obj any) { cc.changed(objectOf(obj), nil) },
	})
	if err == nil && k.Kind == "Node" {
		cc.nodesSynced = registration.HasSynced
	}
	return err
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

// changed updates the node states before it tells the listener, which may be about to read them.
func (cc *clusterCache) changed(before, after client.Object) {
	cc.mu.Lock()
	if node, ok := after.(*corev1.Node); ok {
		if state, known := cc.states[node.Name]; !known || state != kube.StateOf(node) {
			cc.states[node.Name], cc.copied = kube.StateOf(node), nil
		}
	} else if node, ok := before.(*corev1.Node); ok {
		delete(cc.states, node.Name)
		cc.copied = nil
	}
	listener := cc.listener
	cc.mu.Unlock()
	if listener != nil {
		listener(before, after)
	}
}

// readsTheSame reports whether a Node or a pod has changed only in what the cache leaves out, as with a heartbeat.
func readsTheSame(before, after any) bool {
	switch is := after.(type) {
	case *packedPod:
		return is.readsAs(before.(*packedPod))
	case *corev1.Node:
		was := *before.(*corev1.Node)
		was.ResourceVersion = is.ResourceVersion
		return equality.Semantic.DeepEqual(&was, is)
	}
	return false
}

// listen tells listener of every change from now on. Before is nil for an object that is new, and after for one that has gone.
func (cc *clusterCache) listen(listener func(before, after client.Object)) {
	cc.mu.Lock()
	defer cc.mu.Unlock()
	cc.listener = listener
}

func (cc *clusterCache) ready() bool {
	for name, k := range cc.kinds {
		if !k.remote && (!k.informer.HasSynced() || (name == "Node" && !cc.nodesSynced())) {
			return false
		}
	}
	return true
}

func (cc *clusterCache) readerOf(obj runtime.Object) (client.Reader, error) {
	switch k, cached := cc.kinds[kube.KindOf(obj).Kind]; {
	case !cached:
		return cc.live, nil
	case !k.informer.HasSynced():
		return nil, errNotSynced
	default:
		return k.reader, nil
	}
}

// Get implements client.Reader.
func (cc *clusterCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	r, err := cc.readerOf(obj)
	if err != nil {
		return err
	}
	return r.Get(ctx, key, obj, opts...)
}

// List implements client.Reader.
func (cc *clusterCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	r, err := cc.readerOf(list)
	if err != nil {
		return err
	}
	// A cache cannot go on from a page, so it gives the whole list at once.
	defer list.SetContinue("")
	return r.List(ctx, list, append(slices.Clip(opts), client.Limit(0))...)
}

// ReadNodeStates implements kube.NodeStateReader.
func (cc *clusterCache) ReadNodeStates(ctx context.Context, selector labels.Selector, _ time.Duration) (kube.NodeStates, error) {
	if !selector.Empty() || !cc.nodesSynced() {
		return kube.ListNodeStates(ctx, cc, selector)
	}
	cc.mu.Lock()
	defer cc.mu.Unlock()
	if cc.copied == nil {
		cc.copied = maps.Clone(cc.states)
	}
	return cc.copied, nil
}
