package engine

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// Client returns the live client for steps in this process.
func (s *Source) Client() client.Client { return stepClient{s.cache.live, s} }

type stepClient struct {
	*kube.Client
	source *Source
}

// ReadNodeStates implements kube.NodeStateReader. Where a recent count of nodes will do, it takes that from the cache.
func (c stepClient) ReadNodeStates(ctx context.Context, selector labels.Selector, maxAge time.Duration) (kube.NodeStates, error) {
	if cache := c.source.cache; maxAge > 0 && cache.nodesSynced() {
		return cache.ReadNodeStates(ctx, selector, maxAge)
	}
	return c.Client.ReadNodeStates(ctx, selector, maxAge)
}

// Create implements client.Client. This process outlives its steps, so they need not wait for their Kubernetes Events.
func (c stepClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	if e, ok := obj.(*corev1.Event); ok && len(opts) == 0 && c.source.events.add(e) {
		return nil
	}
	return c.Client.Create(ctx, obj, opts...)
}
