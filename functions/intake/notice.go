package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	spotNotice = 2 * time.Minute
	// leastTime lets a drain whose notice came late still evict once.
	leastTime = 10 * time.Second
)

// causes maps each EventBridge detail-type that calls for a drain to the value of the cause label.
var causes = map[string]string{
	"EC2 Spot Instance Interruption Warning":  "spot",
	"EC2 Instance Rebalance Recommendation":   "rebalance",
	"EC2 Instance-terminate Lifecycle Action": "lifecycle",
}

var instanceID = regexp.MustCompile(`^i-[0-9a-f]{1,32}$`)

// notice is an EventBridge envelope.
type notice struct {
	Type   string    `json:"detail-type"`
	Time   time.Time `json:"time"`
	Detail struct {
		Instance          string `json:"instance-id"`
		LifecycleInstance string `json:"EC2InstanceId"`
		Token             string `json:"LifecycleActionToken"`
		Hook              string `json:"LifecycleHookName"`
		Group             string `json:"AutoScalingGroupName"`
	} `json:"detail"`
}

func (n notice) instance() string { return cmp.Or(n.Detail.Instance, n.Detail.LifecycleInstance) }

func parseNotice(data []byte) (n notice, err error) {
	switch err := json.Unmarshal(data, &n); {
	case err != nil:
		return n, function.Refuse(http.StatusBadRequest, "the notice is not an EventBridge event: %v", err)
	case n.Type == "":
		return n, function.Refuse(http.StatusBadRequest, "the notice has no detail-type")
	case causes[n.Type] != "" && !instanceID.MatchString(n.instance()):
		return n, function.Refuse(http.StatusBadRequest, "the notice names no instance: %.40q is not an instance ID", n.instance())
	case len(n.Detail.Token)+len(n.Detail.Hook)+len(n.Detail.Group) > 1024:
		return n, function.Refuse(http.StatusBadRequest, "the names in the notice are too long")
	}
	return n, nil
}

func (c intake) readNotice(ctx context.Context, r client.Reader, req function.Request, now time.Time) (drainRequest, error) {
	n, err := parseNotice(req.Event.Data())
	if err != nil || causes[n.Type] == "" {
		return drainRequest{why: "this kind of notice calls for no drain"}, err
	}
	node, err := nodeOfInstance(ctx, r, n.instance())
	switch {
	case node == nil:
		// An account's notices are for all of its instances, so this is routine and not for a dead-letter queue.
		return drainRequest{why: "no Node of this cluster is instance " + n.instance()}, err
	case slices.Contains(node.Finalizers, nodes.KarpenterFinalizer), metav1.HasLabel(node.ObjectMeta, "karpenter.sh/nodepool"):
		return drainRequest{why: "Karpenter manages " + node.Name + ", and handles its notices"}, nil
	}
	if err := c.checkAge(n.Time, node, now); err != nil {
		return drainRequest{}, err
	}
	return drainRequest{node, n.drain(node, now), n.Type + " for " + n.instance()}, nil
}

// drain is urgent if the machine is going to be terminated anyway. A rebalance is only advice, so it waits for a slot.
func (n notice) drain(node *corev1.Node, now time.Time) *v1alpha1.NodeDrain {
	cause := causes[n.Type]
	d := drains.New(node, cause, n.Detail.Token, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold, Urgent: cause != "rebalance"})
	switch cause {
	case "spot":
		left := min(cmp.Or(n.Time, now).Add(spotNotice).Sub(now), spotNotice)
		d.Spec.Timeout = &metav1.Duration{Duration: max(left, leastTime).Truncate(time.Second)}
	case "lifecycle":
		hook, _ := json.Marshal(provider.Hook{Pool: n.Detail.Group, Name: n.Detail.Hook, Token: n.Detail.Token})
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.AnnotationHook, string(hook))
	}
	return d
}

// nodeOfInstance reads Nodes a page at a time, because a cloud function has little memory.
func nodeOfInstance(ctx context.Context, r client.Reader, instance string) (*corev1.Node, error) {
	for next := ""; ; {
		var page corev1.NodeList
		if err := kube.List(ctx, r, &page, client.Limit(500), client.Continue(next)); err != nil {
			return nil, err
		}
		for i := range page.Items {
			if id := page.Items[i].Spec.ProviderID; strings.HasPrefix(id, "aws://") && strings.HasSuffix(id, "/"+instance) {
				return &page.Items[i], nil
			}
		}
		if next = page.Continue; next == "" {
			return nil, nil
		}
	}
}
