// Package invalid finds the stored objects that nodekeeper cannot use, for `nodekeeper status` and the metrics.
package invalid

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Object is one such object.
type Object struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

// List returns them all. It leaves out a kind that cannot be listed, because a user may have no access to it.
func List(ctx context.Context, r client.Reader) (all []Object) {
	for _, kind := range kube.Kinds {
		if kind.Group != v1alpha1.GroupVersion.Group || kind.Kind == "NodeDisruption" {
			continue
		}
		list := kind.NewList()
		if kube.List(ctx, r, list) != nil {
			continue
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			obj := item.(client.Object)
			if err := check(obj); err != nil {
				all = append(all, Object{kind.Kind, strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/"), text.Cause(err)})
			}
			return nil
		})
	}
	return all
}

func check(obj client.Object) error {
	switch obj := obj.(type) {
	case *v1alpha1.NodeGroup:
		return groups.Validate(obj)
	case *v1alpha1.NodeHealthPolicy:
		_, err := health.Parse(obj)
		return err
	case *v1alpha1.DrainHook:
		_, err := hooks.Selector(obj)
		return err
	case *v1alpha1.FailoverPolicy:
		if _, err := metav1.LabelSelectorAsSelector(&obj.Spec.Selector); err != nil {
			return fmt.Errorf("spec.selector: %w", err)
		}
	}
	return kube.DecodeError(obj)
}
