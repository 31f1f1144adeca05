package kube

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NodeStates holds, by name, what the node budget and the storm brake need to know of each node. It must not be changed.
type NodeStates map[string]NodeState

// NodeState is one node's entry in NodeStates. ControlPlane means that it runs an API server.
type NodeState struct{ Ready, Cordoned, ControlPlane, Etcd, Virtual bool }

// virtualLabels mark the Nodes of Fargate and of virtual-kubelet.
var virtualLabels = map[string]string{"eks.amazonaws.com/compute-type": "fargate", "type": "virtual-kubelet"}

// IsVirtual reports whether the Node stands for a service that runs pods, and not for a machine.
func IsVirtual(node *corev1.Node) bool {
	for key, value := range virtualLabels {
		if node.Labels[key] == value {
			return true
		}
	}
	return false
}

// Machines leaves out the virtual nodes, which no ratio counts.
func (states NodeStates) Machines() NodeStates {
	machines := maps.Clone(states)
	maps.DeleteFunc(machines, func(_ string, n NodeState) bool { return n.Virtual })
	return machines
}

const (
	rolePrefix           = "node-role.kubernetes.io/"
	microK8sControlPlane = "node.kubernetes.io/microk8s-controlplane"
)

// NodePage is how many Nodes to read at a time where few are kept. A cloud function has too little memory for thousands.
const NodePage = 500

// StateOf returns a node's entry.
func StateOf(node *corev1.Node) NodeState {
	hasRole := func(role string) bool {
		return metav1.HasLabel(node.ObjectMeta, rolePrefix+role) || node.Labels["kubernetes.io/role"] == role
	}
	return NodeState{
		Ready: slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}),
		Cordoned: node.Spec.Unschedulable,
		// RKE writes "controlplane".
		ControlPlane: hasRole("control-plane") || hasRole("master") || hasRole("controlplane") || metav1.HasLabel(node.ObjectMeta, microK8sControlPlane),
		Etcd:         hasRole("etcd"),
		Virtual:      IsVirtual(node),
	}
}

// onlyStates tells the scheduler that a plan has seen no more of the Nodes than [StateOf] does, so a heartbeat need not wake it.
type onlyStates struct{}

func (onlyStates) ApplyToList(*client.ListOptions) {}

// AsksOnlyForStates reports whether a list is that of [ReadNodeStates].
func AsksOnlyForStates(opts []client.ListOption) bool {
	return slices.Contains(opts, client.ListOption(onlyStates{}))
}

// ReadNodeStates counts the selected nodes. The answer may be up to maxAge old.
func ReadNodeStates(ctx context.Context, r client.Reader, selector labels.Selector, maxAge time.Duration) (NodeStates, error) {
	return Recent(ctx, r, "nodes "+selector.String(), maxAge, func(ctx context.Context, r client.Reader) (NodeStates, error) {
		states := NodeStates{}
		for page, err := range Pages[corev1.NodeList](ctx, r, NodePage, client.MatchingLabelsSelector{Selector: selector}, onlyStates{}) {
			if err != nil {
				return nil, err
			}
			for i := range page.Items {
				states[page.Items[i].Name] = StateOf(&page.Items[i])
			}
		}
		return states, nil
	})
}
