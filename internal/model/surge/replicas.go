package surge

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// ReplicaSet is what a drain knows about the ReplicaSet of one of its pods.
type ReplicaSet struct {
	// Serving counts its Ready pods on nodes that are Ready and not cordoned. Any other may be about to go too.
	Serving int
	// Starting says why one of its pods is not Ready, or is "" if all are.
	Starting string
	Workload
}

// Read returns, by [Key], the ReplicaSets of the pods that have to move. It inspects a workload only if a
// pod of it is surged or might have to be: no replica is safe, or needsSurge says so.
func Read(ctx context.Context, r client.Reader, moving []*corev1.Pod, needsSurge func(*corev1.Pod) bool) (map[string]ReplicaSet, error) {
	moving = pods.Filter(moving, func(p *corev1.Pod) bool { return Key(p) != "" && p.DeletionTimestamp == nil })
	if len(moving) == 0 {
		return nil, nil
	}
	replicas, err := readReplicas(ctx, r, moving)
	if err != nil {
		return nil, err
	}
	// The nodes are read after this drain's own cordon. So of two drains that hold a replica each, one at least sees the other's.
	states, err := kube.ReadNodeStates(ctx, r, labels.Everything(), kube.Live)
	if err != nil {
		return nil, err
	}
	found, inspected := map[string]ReplicaSet{}, sets.New[string]()
	for _, pod := range moving {
		key := Key(pod)
		rs, counted := found[key]
		if !counted {
			rs = Count(replicas[key], states)
		}
		if !inspected.Has(key) && (rs.Serving == 0 || pods.Surged(pod) || needsSurge(pod)) {
			inspected.Insert(key)
			if rs.Workload, err = Inspect(ctx, r, pod); err != nil {
				return nil, err
			}
		}
		found[key] = rs
	}
	return found, nil
}

// readReplicas makes one list for each namespace.
func readReplicas(ctx context.Context, r client.Reader, moving []*corev1.Pod) (map[string][]*corev1.Pod, error) {
	replicas := map[string][]*corev1.Pod{}
	for _, namespace := range pods.Namespaces(moving) {
		hashes := sets.New[string]()
		for _, pod := range pods.Filter(moving, func(p *corev1.Pod) bool { return p.Namespace == namespace }) {
			hashes.Insert(pods.TemplateHash(pod))
		}
		ofThose, err := labels.NewRequirement(hashLabel, selection.In, sets.List(hashes))
		if err != nil {
			return nil, err
		}
		listed, err := pods.List(ctx, r, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*ofThose)})
		if err != nil {
			return nil, err
		}
		for _, pod := range listed {
			replicas[Key(pod)] = append(replicas[Key(pod)], pod)
		}
	}
	return replicas, nil
}

// Count sums up the pods of one ReplicaSet.
func Count(replicas []*corev1.Pod, states kube.NodeStates) (rs ReplicaSet) {
	for _, pod := range replicas {
		switch node := states[pod.Spec.NodeName]; {
		case pod.DeletionTimestamp != nil || pods.Finished(pod) || pods.Surged(pod):
		case !pods.Serving(pod):
			rs.Starting = cmp.Or(rs.Starting, pod.Name+" "+whyNotReady(pod))
		case node.Ready && !node.Cordoned:
			rs.Serving++
		}
	}
	return rs
}

func whyNotReady(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return "cannot be scheduled: " + text.Cut(c.Message, 300)
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.State.Waiting != nil {
			return "has its container " + c.Name + " in " + text.Cut(c.State.Waiting.Reason, 100)
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return "is running, but not Ready"
	}
	return "is Pending"
}
