package nodes

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
)

// States has, by name, what the node budget and the storm brake need to know of each node. It must not be changed.
type States map[string]State

// State is one node's entry in States. ControlPlane means that it runs an API server.
type State struct{ Ready, Cordoned, ControlPlane, Etcd, Virtual bool }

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
func (states States) Machines() States {
	machines := maps.Clone(states)
	maps.DeleteFunc(machines, func(_ string, n State) bool { return n.Virtual })
	return machines
}

const (
	rolePrefix           = "node-role.kubernetes.io/"
	microK8sControlPlane = "node.kubernetes.io/microk8s-controlplane"
)

// StateOf returns a node's entry.
func StateOf(node *corev1.Node) State {
	hasRole := func(role string) bool {
		return metav1.HasLabel(node.ObjectMeta, rolePrefix+role) || node.Labels["kubernetes.io/role"] == role
	}
	return State{
		Ready:    Ready(node),
		Cordoned: node.Spec.Unschedulable,
		// RKE writes "controlplane".
		ControlPlane: hasRole("control-plane") || hasRole("master") || hasRole("controlplane") || metav1.HasLabel(node.ObjectMeta, microK8sControlPlane),
		Etcd:         hasRole("etcd"),
		Virtual:      IsVirtual(node),
	}
}

// onlyStates keeps each label and heartbeat from waking every plan that counts the nodes.
var onlyStates = kube.NewView(StateOf)

// ReadStates counts the selected nodes. The answer may be up to maxAge old.
func ReadStates(ctx context.Context, r client.Reader, selector labels.Selector, maxAge time.Duration) (States, error) {
	return kube.Recent(ctx, r, "nodes "+selector.String(), maxAge, func(ctx context.Context, r client.Reader) (States, error) {
		var list corev1.NodeList
		if err := kube.List(ctx, r, &list, client.MatchingLabelsSelector{Selector: selector}, onlyStates); err != nil {
			return nil, err
		}
		states := make(States, len(list.Items))
		for i := range list.Items {
			states[list.Items[i].Name] = StateOf(&list.Items[i])
		}
		return states, nil
	})
}
