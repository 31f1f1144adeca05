package kube

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// NodeNameField selects the pods, the NodeDrains or the NodeDisruptions of one node.
const NodeNameField = "spec.nodeName"

// NodeNameOf returns an object's value of NodeNameField, or "" if it has none.
func NodeNameOf(obj client.Object) string {
	switch o := obj.(type) {
	case *corev1.Pod:
		return o.Spec.NodeName
	case *v1alpha1.NodeDrain:
		return o.Spec.NodeName
	case *v1alpha1.NodeDisruption:
		return o.Spec.NodeName
	}
	return ""
}

// Find returns an object, or nil if it does not exist. The namespace of a cluster-scoped kind is "".
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, r client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	err := r.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
	switch {
	case err == nil:
		recall(obj)
		return obj, nil
	case apierrors.IsNotFound(err) && IsAbout(err, name):
		return nil, nil
	}
	return nil, fmt.Errorf("reading %s %s: %w", KindOf(obj).Kind, name, err)
}

// IsAbout reports whether err is the API server's own answer about the named object.
// To client-go, a proxy's 404 page and a webhook's use of that status are NotFound too.
func IsAbout(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && !apierrors.IsUnexpectedServerError(err) && status.Status().Details != nil && status.Status().Details.Name == name
}

// List fills list, and says in its error what was being read.
func List(ctx context.Context, r client.Reader, list client.ObjectList, opts ...client.ListOption) error {
	if err := r.List(ctx, list, opts...); err != nil {
		return fmt.Errorf("listing %s: %w", KindOf(list).Resource, err)
	}
	if KindOf(list).Group != v1alpha1.GroupVersion.Group {
		return nil
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		recall(item.(client.Object))
		return nil
	})
}

// Pages lists that many objects at a time, and ends after an error. A cache gives all of its objects in one page, in no order.
func Pages[L any, P interface {
	*L
	client.ObjectList
}](ctx context.Context, r client.Reader, size int64, opts ...client.ListOption) iter.Seq2[P, error] {
	return func(yield func(P, error) bool) {
		for next := ""; ; {
			page := P(new(L))
			err := List(ctx, r, page, append(slices.Clip(opts), client.Limit(size), client.Continue(next))...)
			next = page.GetContinue()
			if !yield(page, err) || err != nil || next == "" {
				return
			}
		}
	}
}
