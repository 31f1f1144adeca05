package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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

// microK8sControlPlane is a label that `kubectl get nodes` does not show as a role.
const microK8sControlPlane = "node.kubernetes.io/microk8s-controlplane"

// withRoles adds the roles, given which of them `kubectl get nodes` shows. RKE writes "controlplane".
func (n NodeState) withRoles(has func(role string) bool) NodeState {
	n.ControlPlane, n.Etcd = n.ControlPlane || has("control-plane") || has("master") || has("controlplane"), has("etcd")
	return n
}

// StateOf returns a node's entry.
func StateOf(node *corev1.Node) NodeState {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	state := NodeState{Ready: ready, Cordoned: node.Spec.Unschedulable, ControlPlane: metav1.HasLabel(node.ObjectMeta, microK8sControlPlane), Virtual: IsVirtual(node)}
	return state.withRoles(func(role string) bool {
		return metav1.HasLabel(node.ObjectMeta, "node-role.kubernetes.io/"+role) || node.Labels["kubernetes.io/role"] == role
	})
}

// NodeStateReader is a reader that can count nodes more cheaply than by listing them.
type NodeStateReader interface {
	ReadNodeStates(ctx context.Context, selector labels.Selector, maxAge time.Duration) (NodeStates, error)
}

// ReadNodeStates counts the selected nodes. The answer may be up to maxAge old.
func ReadNodeStates(ctx context.Context, r client.Reader, selector labels.Selector, maxAge time.Duration) (NodeStates, error) {
	if reader, ok := r.(NodeStateReader); ok {
		return reader.ReadNodeStates(ctx, selector, maxAge)
	}
	return ListNodeStates(ctx, r, selector)
}

// ReadAvailability is a fresh ReadNodeStates of all nodes, for a caller that needs only Ready and Cordoned. The rest costs further requests.
func ReadAvailability(ctx context.Context, r client.Reader) (NodeStates, error) {
	if reader, ok := r.(interface {
		readAvailability(context.Context) (NodeStates, error)
	}); ok {
		return reader.readAvailability(ctx)
	}
	return ReadNodeStates(ctx, r, labels.Everything(), 0)
}

// ListNodeStates counts the selected nodes by listing them whole.
func ListNodeStates(ctx context.Context, r client.Reader, selector labels.Selector) (NodeStates, error) {
	var list corev1.NodeList
	if err := List(ctx, r, &list, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, err
	}
	states := make(NodeStates, len(list.Items))
	for i := range list.Items {
		states[list.Items[i].Name] = StateOf(&list.Items[i])
	}
	return states, nil
}

// ReadNodeStates implements NodeStateReader with the table that `kubectl get nodes` prints, a thirtieth of the size of a list.
func (c *Client) ReadNodeStates(ctx context.Context, selector labels.Selector, maxAge time.Duration) (NodeStates, error) {
	ctx, cancel := c.readLimit(ctx)
	defer cancel()
	if !selector.Empty() {
		return c.readNodeTable(ctx, selector.String())
	}
	return c.nodeStates.get(ctx, maxAge, c.readAllNodeStates)
}

func (c *Client) readAvailability(ctx context.Context) (NodeStates, error) {
	ctx, cancel := c.readLimit(ctx)
	defer cancel()
	return c.readNodeTable(ctx, "")
}

// readAllNodeStates asks apart for what the table does not show: the virtual nodes and, if it has no other, MicroK8s' control plane.
func (c *Client) readAllNodeStates(ctx context.Context) (NodeStates, error) {
	states, err := c.readNodeTable(ctx, "")
	if err != nil {
		return nil, err
	}
	mark := func(selector string, change func(*NodeState)) error {
		selected, err := c.readNodeTable(ctx, selector)
		for name, state := range selected {
			change(&state)
			states[name] = state
		}
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(virtualLabels)) {
		if err := mark(key+"="+virtualLabels[key], func(n *NodeState) { n.Virtual = true }); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(states)), func(n NodeState) bool { return n.ControlPlane }) {
		return states, nil
	}
	return states, mark(microK8sControlPlane, func(n *NodeState) { n.ControlPlane = true })
}

func (c *Client) readNodeTable(ctx context.Context, selector string) (NodeStates, error) {
	req := c.raw.Get().AbsPath("/api/v1/nodes").
		SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").
		Param("includeObject", "None").Param("labelSelector", selector)
	var table metav1.Table
	if err := getJSON(ctx, req, &table); err != nil {
		return nil, fmt.Errorf("counting nodes: %w", err)
	}
	return statesOf(table)
}

func statesOf(table metav1.Table) (NodeStates, error) {
	column := func(name string) int {
		return slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Name == name })
	}
	name, status, roles := column("Name"), column("Status"), column("Roles")
	states := make(NodeStates, len(table.Rows))
	if min(name, status, roles) < 0 {
		return nil, errors.New("counting nodes: the API server's table lacks the column Name, Status or Roles")
	}
	for _, row := range table.Rows {
		if len(row.Cells) != len(table.ColumnDefinitions) {
			return nil, errors.New("counting nodes: the API server's table has a short row")
		}
		has := func(column int, word string) bool {
			return slices.Contains(strings.Split(fmt.Sprint(row.Cells[column]), ","), word)
		}
		state := NodeState{Ready: has(status, "Ready"), Cordoned: has(status, "SchedulingDisabled")}
		states[fmt.Sprint(row.Cells[name])] = state.withRoles(func(role string) bool { return has(roles, role) })
	}
	return states, nil
}
