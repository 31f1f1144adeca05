package engine

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// subjectOf returns the name of the subject of that kind which an object is about. A NodeMachine, a NodeDrain and a
// NodeDisruption that has not ended are about their node, so the work that a deleted Node leaves is still done by a new leader.
func subjectOf(kind function.Subject, obj client.Object) string {
	switch obj := obj.(type) {
	case *corev1.Node, *v1alpha1.NodeMachine:
		if kind == function.Node {
			return obj.GetName()
		}
	case *v1alpha1.NodeDrain:
		if kind == function.Drain {
			return obj.Name
		}
		if kind == function.Node {
			return obj.Spec.NodeName
		}
	case *v1alpha1.NodeDisruption:
		if kind == function.Node && !obj.Spec.Ended {
			return obj.Spec.NodeName
		}
	case *v1alpha1.NodeGroup:
		if kind == function.Group {
			return obj.Name
		}
	}
	return ""
}

// isAboutNode reports whether [subjectOf] gives the node for every object that the read can return.
func (r read) isAboutNode(node string) bool {
	switch r.kind {
	case "Node", "NodeMachine":
		return r.name == node
	case "NodeDrain":
		return r.node == node
	}
	return false
}

// Subjects lists the names of everything that a function may have work for. With an error, it has listed what it could.
func Subjects(ctx context.Context, r client.Reader) (map[function.Subject][]string, error) {
	all, err := subjectsIn(ctx, r,
		&corev1.NodeList{}, &v1alpha1.NodeMachineList{}, &v1alpha1.NodeDrainList{}, &v1alpha1.NodeDisruptionList{}, &v1alpha1.NodeGroupList{})
	all[function.Cluster] = []string{"cluster"}
	return all, err
}

func subjectsIn(ctx context.Context, r client.Reader, lists ...client.ObjectList) (map[function.Subject][]string, error) {
	var errs []error
	for _, list := range lists {
		errs = append(errs, kube.List(ctx, r, list))
	}
	all := map[function.Subject][]string{}
	for _, kind := range []function.Subject{function.Node, function.Drain, function.Group} {
		names := sets.New[string]()
		for _, list := range lists {
			errs = append(errs, meta.EachListItem(list, func(item runtime.Object) error {
				names.Insert(subjectOf(kind, objectOf(item)))
				return nil
			}))
		}
		all[kind] = sets.List(names.Delete(""))
	}
	return all, errors.Join(errs...)
}
