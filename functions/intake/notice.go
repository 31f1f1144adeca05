package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	spotNotice = 2 * time.Minute
	// leastTime lets a drain whose notice came late still evict once.
	leastTime = 10 * time.Second
	// longestHook is the longest that Auto Scaling lets a hook wait without a heartbeat.
	longestHook = 2 * time.Hour
	// maxMaintenance bounds the scheduled events that are kept for one machine. The earliest stay.
	maxMaintenance = 8
)

func (c intake) readNotice(ctx context.Context, r client.Reader, req function.Request, now time.Time) ([]drainRequest, error) {
	n, err := parseNotice(req.Event.Data())
	instances := n.instances()
	if err != nil || len(instances) == 0 {
		return []drainRequest{{why: "this kind of notice calls for no drain"}}, err
	}
	found, err := nodesOfInstances(ctx, r, instances)
	if len(found) == 0 {
		// An account's notices are for all of its instances, so this is routine and not for a dead-letter queue.
		return []drainRequest{{why: "no Node of this cluster is instance " + text.List(instances)}}, err
	}
	var requests []drainRequest
	for _, instance := range slices.Sorted(maps.Keys(found)) {
		request, err := c.readFor(ctx, r, n, instance, found[instance], now)
		if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	return requests, nil
}

func (c intake) readFor(ctx context.Context, r client.Reader, n notice, instance string, node *corev1.Node, now time.Time) (drainRequest, error) {
	karpenters := slices.Contains(node.Finalizers, nodes.KarpenterFinalizer) || metav1.HasLabel(node.ObjectMeta, "karpenter.sh/nodepool")
	if karpenters && !n.saysStopped() {
		return drainRequest{why: "Karpenter manages " + node.Name + ", and handles its notices"}, nil
	}
	var mayWait, cameBack bool
	if n.Type == lifecycleAction && c.Cluster == "" {
		mayWait, cameBack = n.hookState(ctx, r, node, now)
	}
	// Maintenance is announced weeks ahead, so its notice is still good after a long time in a queue.
	if err := c.checkAge(n.Time, node, now); err != nil && n.Type != healthEvent && !n.saysLeftWarmPool() && !mayWait {
		return drainRequest{}, err
	}
	why := n.Type + " for " + instance
	switch cause := n.cause(); {
	case cameBack:
		return drainRequest{why: node.Name + " has come back since this notice"}, nil
	case cause == notices.Stopping && (!nodes.Ready(node) || nodes.HeldByDrain(node)):
		return drainRequest{why: node.Name + " is already out of service"}, nil
	case cause != "":
		return drainRequest{node: node, drain: n.drain(node, now), why: why}, nil
	case c.Cluster != "":
		return drainRequest{why: "a remote cluster's nodes have no NodeMachine to keep this notice"}, nil
	}
	record, err := nodes.Record(ctx, r, node)
	if record == nil {
		return drainRequest{}, cmp.Or(err, fmt.Errorf("the node %s has no NodeMachine yet", node.Name))
	}
	stored := notices.Of(record)
	switch {
	case n.saysStopped():
		var lease nodes.Lease
		lease, err = nodes.ReadLease(ctx, r, node)
		if lease.RenewedAfter(cmp.Or(n.Time, now)) {
			return drainRequest{why: "the kubelet of " + node.Name + " has renewed its Lease since this notice"}, nil
		}
		stored.StoppedAfter = lease.Renewal
	case n.saysLeftWarmPool():
		stored.LeftWarmPool = slices.MaxFunc([]time.Time{stored.LeftWarmPool, cmp.Or(n.Time, now)}, time.Time.Compare)
	default:
		var m notices.Maintenance
		m, err = n.maintenance(instance)
		stored.Maintenance = withMaintenance(stored.Maintenance, m, now)
	}
	return drainRequest{why: "the NodeMachine " + node.Name + " has this notice already", store: stored.Store(record, why)}, err
}

// hookState says what the NodeMachine knows of the time since a lifecycle notice. With none that is as old, neither is known.
func (n notice) hookState(ctx context.Context, r client.Reader, node *corev1.Node, now time.Time) (mayWait, cameBack bool) {
	// An account that may not read NodeMachines can still drain.
	record, _ := nodes.Record(ctx, r, node)
	if record == nil || record.CreationTimestamp.After(n.Time) {
		return false, false
	}
	status := record.Status
	started := status.State == v1alpha1.MachineRunning && status.Since != nil && status.Since.After(n.Time.Add(clockSkew))
	return now.Sub(n.Time) < longestHook, started || notices.Of(record).LeftWarmPool.After(n.Time)
}

// withMaintenance keeps the latest word on each event. One that is closed is kept too, so that an older notice cannot open it again.
func withMaintenance(all []notices.Maintenance, m notices.Maintenance, now time.Time) []notices.Maintenance {
	switch i := slices.IndexFunc(all, func(known notices.Maintenance) bool { return known.ID == m.ID }); {
	case i < 0:
		all = append(all, m)
	case !m.Sent.Before(all[i].Sent):
		all[i] = m
	}
	all = slices.DeleteFunc(all, func(m notices.Maintenance) bool { return now.After(m.Until) })
	slices.SortStableFunc(all, func(a, b notices.Maintenance) int { return a.Start.Compare(b.Start) })
	return all[:min(len(all), maxMaintenance)]
}

// drain is urgent if the machine is going down anyway. A rebalance is only advice, so it waits for a slot.
func (n notice) drain(node *corev1.Node, now time.Time) *v1alpha1.NodeDrain {
	cause := n.cause()
	d := drains.New(node, cause, n.Detail.Token, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold, Urgent: cause != notices.Rebalance})
	switch cause {
	case notices.Spot, notices.Stopping:
		left := min(cmp.Or(n.Time, now).Add(spotNotice).Sub(now), spotNotice)
		d.Spec.Timeout = &metav1.Duration{Duration: max(left, leastTime).Truncate(time.Second)}
	case notices.Lifecycle:
		hook, _ := json.Marshal(provider.Hook{Pool: n.Detail.Group, Name: n.Detail.Hook, Token: n.Detail.Token})
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.AnnotationHook, string(hook))
	}
	return d
}

// nodesOfInstances reads Nodes a page at a time, because a cloud function has little memory. Of two that name an instance, it takes a Ready one.
func nodesOfInstances(ctx context.Context, r client.Reader, instances []string) (map[string]*corev1.Node, error) {
	found := map[string]*corev1.Node{}
	for page, err := range kube.Pages[corev1.NodeList](ctx, r, 500) {
		if err != nil {
			return nil, err
		}
		for _, node := range page.Items {
			id := path.Base(node.Spec.ProviderID)
			if _, named := slices.BinarySearch(instances, id); named && strings.HasPrefix(node.Spec.ProviderID, "aws://") && (found[id] == nil || !nodes.Ready(found[id])) {
				found[id] = &node
			}
		}
	}
	return found, nil
}
