package engine

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// podCache is an informer of packedPods, and reads them as pods. A cluster may have 150,000.
type podCache struct {
	toolscache.SharedIndexInformer
	live  corev1client.PodInterface
	strip func(client.Object)
}

func newPodCache(cfg *rest.Config, strip func(client.Object)) (*podCache, error) {
	core, err := corev1client.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	c := &podCache{live: core.Pods(metav1.NamespaceAll), strip: strip}
	c.SharedIndexInformer = toolscache.NewSharedIndexInformer(
		&toolscache.ListWatch{ListWithContextFunc: c.listPage, WatchFuncWithContext: c.live.Watch}, &corev1.Pod{}, 0,
		toolscache.Indexers{
			toolscache.NamespaceIndex: func(p any) ([]string, error) { return []string{p.(*packedPod).namespace.Value()}, nil },
			kube.NodeNameField:        func(p any) ([]string, error) { return []string{p.(*packedPod).node.Value()}, nil },
		})
	return c, c.SetTransform(func(item any) (any, error) {
		if pod, ok := item.(*corev1.Pod); ok {
			return c.pack(pod)
		}
		return item, nil
	})
}

// pack reuses the version that the cache has, so that listing again after a broken watch does not double the memory.
func (c *podCache) pack(pod *corev1.Pod) (*packedPod, error) {
	if known := c.find(client.ObjectKeyFromObject(pod)); known != nil && known.resourceVersion == pod.ResourceVersion {
		return known, nil
	}
	c.strip(pod)
	return pack(pod)
}

// listPage serves an API server that cannot stream a list. Only one page at a time is in memory as whole pods.
func (c *podCache) listPage(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// With the version "0", the API server would ignore the limit.
	if options.Limit > 0 {
		options.ResourceVersion = ""
	}
	page, err := c.live.List(ctx, options)
	if err != nil {
		return nil, err
	}
	packed := &metainternal.List{ListMeta: page.ListMeta}
	for i := range page.Items {
		p, err := c.pack(&page.Items[i])
		if err != nil {
			return nil, err
		}
		packed.Items = append(packed.Items, p)
	}
	return packed, nil
}

func (c *podCache) find(key client.ObjectKey) *packedPod {
	item, _, _ := c.GetStore().GetByKey(key.String()) // an informer's store never fails
	p, _ := item.(*packedPod)
	return p
}

// Get implements client.Reader.
func (c *podCache) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if p := c.find(key); p != nil {
		return p.unpackInto(obj.(*corev1.Pod))
	}
	return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
}

// List implements client.Reader, for a namespace, labels and kube.NodeNameField.
func (c *podCache) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	o, pods := (&client.ListOptions{}).ApplyOptions(opts), list.(*corev1.PodList)
	candidates, err := c.candidates(o)
	pods.Items = nil
	for _, item := range candidates {
		p := item.(*packedPod)
		if (o.Namespace == "" || o.Namespace == p.namespace.Value()) && (o.LabelSelector == nil || o.LabelSelector.Matches(p.labels.Value())) {
			pods.Items = append(pods.Items, corev1.Pod{})
			err = errors.Join(err, p.unpackInto(&pods.Items[len(pods.Items)-1]))
		}
	}
	return err
}

func (c *podCache) candidates(o *client.ListOptions) ([]any, error) {
	switch node, onNode := kube.NodeNameIn(o); {
	case onNode && len(o.FieldSelector.Requirements()) == 1:
		return c.GetIndexer().ByIndex(kube.NodeNameField, node)
	case o.FieldSelector != nil && !o.FieldSelector.Empty():
		return nil, errors.New("the cache can select pods by no field but " + kube.NodeNameField)
	case o.Namespace != "":
		return c.GetIndexer().ByIndex(toolscache.NamespaceIndex, o.Namespace)
	}
	return c.GetStore().List(), nil
}
