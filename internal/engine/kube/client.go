package kube

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// remoteReadLimit leaves a step the time to report that a remote cluster does not answer.
const remoteReadLimit = 8 * time.Second

// Client reads live and writes. Home kinds go to the cluster where nodekeeper runs, and the
// rest to the cluster that it looks after, which is usually the same.
type Client struct {
	client.Client
	// Home and Target are the two clusters. They are equal unless the target is remote.
	Home, Target *rest.Config
	// Now is the clock by which the results of [Recent] age.
	Now func() time.Time

	target  client.Client
	raw     rest.Interface
	rawHome rest.Interface
	shared  sync.Map
}

// Connect returns a client that makes at most qps requests a second to each cluster. A nil remote
// means that nodekeeper looks after its own cluster. Connect itself makes no request.
func Connect(home, remote *rest.Config, qps int) (*Client, error) {
	c := &Client{Home: tuned(home, qps), Now: time.Now}
	var err error
	c.Client, c.rawHome, err = connect(c.Home)
	if err != nil {
		return nil, err
	}
	c.Target, c.target, c.raw = c.Home, c.Client, c.rawHome
	if remote != nil {
		c.Target = tuned(remote, qps)
		c.target, c.raw, err = connect(c.Target)
	}
	return c, err
}

func tuned(cfg *rest.Config, qps int) *rest.Config {
	cfg = rest.CopyConfig(cfg)
	cfg.UserAgent = "nodekeeper"
	cfg.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(float32(qps), qps)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return dropUndecodable{noRetryAfter{next}} })
	return cfg
}

func connect(cfg *rest.Config) (client.Client, rest.Interface, error) {
	httpClient, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, nil, fmt.Errorf("connecting to %s: %w", cfg.Host, err)
	}
	raw, err := discovery.NewDiscoveryClientForConfigAndClient(cfg, httpClient)
	if err != nil {
		return nil, nil, err
	}
	c, err := client.New(cfg, client.Options{HTTPClient: httpClient, Scheme: Scheme(), Mapper: Mapper()})
	return c, raw.RESTClient(), err
}

// noRetryAfter drops Retry-After from refused evictions, on which client-go would sleep inside the call.
type noRetryAfter struct{ next http.RoundTripper }

func (t noRetryAfter) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err == nil && strings.HasSuffix(req.URL.Path, "/eviction") {
		resp.Header.Del("Retry-After")
	}
	return resp, err
}

func (c *Client) of(obj runtime.Object) client.Client {
	// A pod's owners look for its Events in their own cluster.
	if e, ok := obj.(*corev1.Event); KindOf(obj).Home && (!ok || e.InvolvedObject.Kind != "Pod") {
		return c.Client
	}
	return c.target
}

func (c *Client) readLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Target == c.Home {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, remoteReadLimit)
}

// Get implements client.Client.
func (c *Client) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	ctx, cancel := c.readLimit(ctx)
	defer cancel()
	return c.of(obj).Get(ctx, key, obj, opts...)
}

// List implements client.Client.
func (c *Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	ctx, cancel := c.readLimit(ctx)
	defer cancel()
	return c.of(list).List(ctx, list, opts...)
}

// Create implements client.Client.
func (c *Client) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return c.of(obj).Create(ctx, obj, opts...)
}

// Update implements client.Client.
func (c *Client) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.of(obj).Update(ctx, obj, opts...)
}

// Patch implements client.Client.
func (c *Client) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.of(obj).Patch(ctx, obj, patch, opts...)
}

// Delete implements client.Client.
func (c *Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return c.of(obj).Delete(ctx, obj, opts...)
}

// SubResource implements client.Client.
func (c *Client) SubResource(name string) client.SubResourceClient {
	if name == "eviction" {
		return c.of(&corev1.Pod{}).SubResource(name)
	}
	return c.Client.SubResource(name)
}
