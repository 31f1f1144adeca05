// Package controlplane remembers the members of the control plane, so that one whose Node has died and been deleted still counts.
package controlplane

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Ledger is the ConfigMap that lists the members. If it is deleted, they are counted afresh from the Nodes.
const Ledger = "nodekeeper-control-plane"

// Member is a node that runs an API server, an etcd member or both. Where etcd has no label of
// its own, as with kubeadm, it runs beside the API server, so both roles need a majority.
type Member struct {
	Node      string `json:"node"`
	APIServer bool   `json:"apiServer,omitempty"`
	Etcd      bool   `json:"etcd,omitempty"`
}

// MemberOf returns a node's roles, and whether it has any.
func MemberOf(node *corev1.Node) (Member, bool) {
	state := nodes.StateOf(node)
	m := Member{node.Name, state.ControlPlane, state.Etcd}
	return m, m.APIServer || m.Etcd
}

// Has reports whether the node belongs to the control plane.
func Has(node *corev1.Node) bool {
	_, isMember := MemberOf(node)
	return isMember
}

// Members is the remembered control plane.
type Members struct{ ledger.Ledger[Member] }

// Read returns the members.
func Read(ctx context.Context, r client.Reader, namespace string) (Members, error) {
	l, err := ledger.Read[Member](ctx, r, namespace, Ledger)
	return Members{l}, err
}

func (m Members) index(node string) int {
	return slices.IndexFunc(m.Entries, func(e Member) bool { return e.Node == node })
}

// Knows reports whether the node is remembered.
func (m Members) Knows(node string) bool { return m.index(node) >= 0 }

// Forget returns the action, if one is needed, that lowers the size for a member that was removed on purpose.
func (m Members) Forget(node, why string) []function.Action {
	i := m.index(node)
	if i < 0 || m.Damage != "" {
		return nil
	}
	return []function.Action{m.Swap(slices.Delete(slices.Clone(m.Entries), i, i+1), node+" has left the control plane: "+why)}
}

// Remember returns the action, if one is needed, that notes the node's roles. A new member takes the place
// of one with the same roles whose Node is among the deleted.
func (m Members) Remember(node *corev1.Node, deleted []string) []function.Action {
	member, isMember := MemberOf(node)
	if !isMember {
		return m.Forget(node.Name, "it has lost its role label")
	}
	if slices.Contains(m.Entries, member) || m.Damage != "" {
		return nil
	}
	entries, i := slices.Clone(m.Entries), m.index(node.Name)
	if i < 0 {
		i = slices.IndexFunc(entries, func(e Member) bool {
			return e.APIServer == member.APIServer && e.Etcd == member.Etcd && slices.Contains(deleted, e.Node)
		})
	}
	if i >= 0 {
		entries = slices.Delete(entries, i, i+1)
	}
	return []function.Action{m.Swap(append(entries, member), node.Name+" is in the control plane")}
}
