package surge

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// Replicas is what is known about the Deployment of a pod.
type Replicas struct {
	// Serving says that it has a Ready pod on a node that is Ready and is not being emptied. Any other may be about to go too.
	Serving bool
	// Starting says why one of its pods is not Ready, or is "" if all are.
	Starting string
	Workload
}

// Read returns, by [Key], the Deployments of some pods. Most pods have a replica that serves elsewhere, which one list shows.
// It inspects a workload only if a pod has none, or is surged, or needsSurge says so.
func Read(ctx context.Context, r client.Reader, of []*corev1.Pod, needsSurge func(*corev1.Pod) bool) (map[string]Replicas, error) {
	siblings, err := readSiblings(ctx, r, of)
	if err != nil {
		return nil, err
	}
	found, inspected, c := map[string]Replicas{}, sets.New[string](), counter{r, map[string]bool{}}
	for _, pod := range of {
		key := Key(pod)
		if inspected.Has(key) {
			continue
		}
		found[key], err = c.count(ctx, siblings[key])
		if err != nil {
			return nil, err
		}
		if found[key].Serving && !pods.Surged(pod) && !needsSurge(pod) {
			continue
		}
		inspected.Insert(key)
		found[key], err = c.inspect(ctx, pod, found[key])
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// counter remembers, by name, whether each node that it has read keeps its pods.
type counter struct {
	client.Reader
	keepsPods map[string]bool
}

// inspect adds the workload, and counts the pods of its other ReplicaSets too.
func (c counter) inspect(ctx context.Context, pod *corev1.Pod, counted Replicas) (Replicas, error) {
	w, err := Inspect(ctx, c.Reader, pod)
	if err != nil || w.selector == nil || counted.Serving {
		counted.Workload = w
		return counted, err
	}
	selector, err := metav1.LabelSelectorAsSelector(w.selector)
	if err != nil {
		return counted, err
	}
	selected, err := pods.List(ctx, c, client.InNamespace(pod.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return counted, err
	}
	counted, err = c.count(ctx, pods.Filter(selected, func(p *corev1.Pod) bool { return Key(p) == Key(pod) }))
	counted.Workload = w
	return counted, err
}

// readSiblings returns the pods of the same ReplicaSets, in one list for each namespace.
func readSiblings(ctx context.Context, r client.Reader, moving []*corev1.Pod) (map[string][]*corev1.Pod, error) {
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

// count reads the nodes after the drain's own cordon. So of two drains that have a replica each, one at least sees the other's.
func (c counter) count(ctx context.Context, replicas []*corev1.Pod) (found Replicas, err error) {
	var onNodes []string
	for _, pod := range replicas {
		switch {
		case pod.DeletionTimestamp != nil || pods.Finished(pod) || pods.Surged(pod):
		case !pods.Serving(pod):
			found.Starting = cmp.Or(found.Starting, pod.Name+" "+whyNotReady(pod))
		default:
			onNodes = append(onNodes, pod.Spec.NodeName)
		}
	}
	found.Serving = slices.ContainsFunc(onNodes, func(name string) bool { return c.keepsPods[name] })
	for _, name := range onNodes {
		if _, known := c.keepsPods[name]; known || found.Serving {
			continue
		}
		node, err := kube.Find[corev1.Node](ctx, c, "", name)
		if err != nil {
			return found, err
		}
		c.keepsPods[name] = node != nil && nodes.Ready(node) && !nodes.BeingEmptied(node)
		found.Serving = c.keepsPods[name]
	}
	return found, nil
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
