package outage

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/volumes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const (
	// scheduledWithin leaves an autoscaler the time to add a node.
	scheduledWithin = 3 * time.Minute
	// fencedWithin leaves a provider the time to prove the machine off, and nodekeeper the time to fence it.
	fencedWithin = 15 * time.Second
)

// stall is what keeps the replacement of a stateful pod from starting. From the time due, only a person can end it.
type stall struct {
	// wait completes the words "waiting for".
	wait string
	due  time.Time
	call history.Call
}

// stallOf returns nil if nothing is known to be in the way of the pod's replacement. Node is nil if it has been deleted.
func stallOf(ctx context.Context, r client.Reader, entry *v1alpha1.NodeDisruption, p v1alpha1.DownPod, node *corev1.Node) (*stall, error) {
	if !p.Stateful || p.Replacement == "" {
		return nil, nil
	}
	pod, err := kube.Find[corev1.Pod](ctx, r, p.Namespace, p.Replacement)
	if pod == nil {
		return nil, err
	}
	failed := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: entry.Spec.NodeName, UID: entry.Spec.NodeUID}}
	call := history.Call{About: failed, What: "Failover", Occasion: entry.Name + string(p.UID), Pods: []*corev1.Pod{pod}}
	if pod.Spec.NodeName == "" {
		call.Message = "has left its failed node " + failed.Name + ", but no other can take it: see `nodekeeper why pod/" + pods.Name(pod) + "`"
		return &stall{wait: "a person, since no node can take the new pod", due: p.GoneAt.Add(scheduledWithin), call: call}, nil
	}

	if node == nil || !outages.Down(node) || nodes.HasTaint(node, v1alpha1.TaintOutOfService) || pod.Status.Phase != corev1.PodPending {
		return nil, nil
	}
	// A person has been called to this node already. They are called again if the volume is still attached when that wait ends.
	if nodes.WaitsForPerson(node) {
		return nil, nil
	}
	var claims []string
	for _, name := range pods.Claims(pod) {
		claims = append(claims, pod.Namespace+"/"+name)
	}
	attached, err := volumes.Attached(ctx, r, node.Name, claims)
	if !slices.ContainsFunc(attached, volumes.Exclusive) {
		return nil, err
	}
	call.What = "Fence"
	call.Message = "cannot start, because its volume is still attached to the failed node " + node.Name + ": " + nodes.FenceAdvice(node)
	return &stall{wait: "a person to fence the node, which still has the volume", due: p.GoneAt.Add(fencedWithin), call: call}, nil
}
