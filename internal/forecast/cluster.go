package forecast

import (
	"bytes"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/pods"
)

// cluster is the cluster as it is now. No simulation changes it.
type cluster struct {
	nodes  []*corev1.Node
	onNode map[string][]*corev1.Pod
	used   map[string]amounts
	pdbs   []policyv1.PodDisruptionBudget
	// replicas counts each workload's pods.
	replicas map[string]int
	// zonal holds, by "namespace/claim", the volumes that only some nodes can attach.
	zonal         map[string]*corev1.PersistentVolume
	volumesUnread bool
}

// amounts holds resources in thousandths.
type amounts map[corev1.ResourceName]int64

func (a amounts) add(more amounts) amounts {
	if a == nil {
		a = amounts{}
	}
	for name, amount := range more {
		a[name] += amount
	}
	return a
}

func requests(pod *corev1.Pod) amounts {
	needs := amounts{corev1.ResourcePods: 1000}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if !quantity.IsZero() {
			needs[name] = quantity.MilliValue()
		}
	}
	return needs
}

func readCluster(ctx context.Context, r client.Reader) (*cluster, error) {
	var nodeList corev1.NodeList
	var podList corev1.PodList
	var pdbs policyv1.PodDisruptionBudgetList
	for _, list := range []client.ObjectList{&nodeList, &podList, &pdbs} {
		if err := kube.List(ctx, r, list); err != nil {
			return nil, err
		}
	}
	c := &cluster{onNode: map[string][]*corev1.Pod{}, used: map[string]amounts{}, replicas: map[string]int{}, pdbs: pdbs.Items}
	for i := range nodeList.Items {
		c.nodes = append(c.nodes, &nodeList.Items[i])
	}
	for i := range podList.Items {
		pod := &podList.Items[i]
		node := pod.Spec.NodeName
		if c.onNode[node] = append(c.onNode[node], pod); !pods.Finished(pod) {
			c.used[node] = c.used[node].add(requests(pod))
		}
		if !pods.Finished(pod) && pod.DeletionTimestamp == nil {
			c.replicas[pods.Owner(pod)]++
		}
	}
	return c, c.readVolumes(ctx, r)
}

func (c *cluster) readVolumes(ctx context.Context, r client.Reader) error {
	var volumes corev1.PersistentVolumeList
	err := kube.List(ctx, r, &volumes)
	if c.volumesUnread = apierrors.IsForbidden(err); c.volumesUnread {
		return nil
	}
	c.zonal = map[string]*corev1.PersistentVolume{}
	for i, v := range volumes.Items {
		if claim := v.Spec.ClaimRef; claim != nil && v.Status.Phase != corev1.VolumeReleased && v.Spec.NodeAffinity != nil && v.Spec.NodeAffinity.Required != nil {
			c.zonal[claim.Namespace+"/"+claim.Name] = &volumes.Items[i]
		}
	}
	return err
}

// unreachableVolume returns a volume of the pod's that the node cannot attach, or nil. An ephemeral one is made afresh.
func (c *cluster) unreachableVolume(pod *corev1.Pod, node *corev1.Node) *corev1.PersistentVolume {
	for _, mounted := range pod.Spec.Volumes {
		if mounted.PersistentVolumeClaim == nil {
			continue
		}
		if v := c.zonal[pod.Namespace+"/"+mounted.PersistentVolumeClaim.ClaimName]; v != nil {
			if matches, _ := schedulinghelper.MatchNodeSelectorTerms(node, v.Spec.NodeAffinity.Required); !matches {
				return v
			}
		}
	}
	return nil
}

// pinningVolume returns a volume of the pod's that no other node can attach, or nil.
func (c *cluster) pinningVolume(pod *corev1.Pod) (volume *corev1.PersistentVolume) {
	for _, node := range c.nodes {
		if node.Name == pod.Spec.NodeName {
			continue
		}
		if volume = c.unreachableVolume(pod, node); volume == nil {
			return nil
		}
	}
	return volume
}

// obstacle says why the scheduler would not put the pod on a node that has that much more in use, or is "".
func (c *cluster) obstacle(pod *corev1.Pod, needs amounts, node *corev1.Node, more amounts) string {
	repelling := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule })
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches {
		return "not matching its node selector"
	}
	if !pods.Tolerates(pod, repelling...) {
		return "with a taint that it does not tolerate"
	}
	if c.unreachableVolume(pod, node) != nil {
		return "out of reach of its volume"
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		if allocatable := node.Status.Allocatable[name]; c.used[node.Name][name]+more[name]+needs[name] > allocatable.MilliValue() {
			return "short of " + string(name)
		}
	}
	return ""
}

// namesItsNode reports whether the pod's controller set its node. The scheduler leaves no such trace.
func namesItsNode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return m.Manager == "kube-controller-manager" && m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
}
