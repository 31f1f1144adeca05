package main

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const labelInspect = "example.com/inspect"

// newInspect returns a function that labels an unreachable node, so that a technician can find it.
func newInspect(function.Env) function.Function {
	return function.Function{
		Name:         "inspect",
		Summary:      "Labels an unreachable node for a technician.",
		Takes:        []event.Type{event.NodeNotReady},
		About:        function.Node,
		ClusterRules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch"}}},
		Plan:         function.Steps(read, decide),
	}
}

// read returns an empty Node if there is none of that name.
func read(ctx context.Context, r client.Reader, about event.Data) (*corev1.Node, error) {
	node := &corev1.Node{}
	return node, client.IgnoreNotFound(r.Get(ctx, client.ObjectKey{Name: about.Node}, node))
}

func decide(node *corev1.Node, _ time.Time) function.Plan {
	// The event is only a hint: the node may have recovered since it was sent.
	if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable }) {
		return function.Idle("the node is not unreachable")
	}
	after := node.DeepCopy()
	metav1.SetMetaDataLabel(&after.ObjectMeta, labelInspect, "true")
	return function.Plan{
		Object: node, About: event.Data{Node: node.Name, NodeUID: node.UID}, Idle: "the node has its label",
		Actions: function.Patch("label", node, after, "it is unreachable"),
	}
}
