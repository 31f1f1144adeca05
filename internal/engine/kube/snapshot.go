package kube

import (
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Snapshot is a reader that lists each kind once and then answers from memory, for looking at a
// whole cluster in a few requests. It hands out shared objects, and is not safe for concurrent use.
type Snapshot struct {
	live  client.Reader
	kinds map[string]*kindIndex
}

type kindIndex struct {
	all    []client.Object
	byKey  map[client.ObjectKey]client.Object
	byNode map[string][]client.Object
}

// NewSnapshot returns an empty snapshot that fills itself from live.
func NewSnapshot(live client.Reader) *Snapshot {
	return &Snapshot{live: live, kinds: map[string]*kindIndex{}}
}

func (s *Snapshot) kindIndex(ctx context.Context, k Kind, namespace string, selector labels.Selector) (*kindIndex, error) {
	key := k.Kind + " " + namespace + " " + selector.String()
	if index, ok := s.kinds[key]; ok {
		return index, nil
	}
	list := k.NewList()
	if err := s.live.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, err
	}
	index := &kindIndex{byKey: map[client.ObjectKey]client.Object{}, byNode: map[string][]client.Object{}}
	s.kinds[key] = index
	return index, meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(client.Object); ok {
			index.all = append(index.all, obj)
			index.byKey[client.ObjectKeyFromObject(obj)] = obj
			index.byNode[NodeNameOf(obj)] = append(index.byNode[NodeNameOf(obj)], obj)
		}
		return nil
	})
}

// scope is the namespace to list a kind in. Some kinds may only be read in nodekeeper's own.
func scope(k Kind, namespace string) string {
	if k.Kind == "ConfigMap" || k.Kind == "PodTemplate" {
		return namespace
	}
	return ""
}

// Get implements client.Reader.
func (s *Snapshot) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	k := KindOf(obj)
	if k.Kind == "Lease" {
		return s.live.Get(ctx, key, obj, opts...)
	}
	index, err := s.kindIndex(ctx, k, scope(k, key.Namespace), labels.Everything())
	if err != nil {
		return err
	}
	found, ok := index.byKey[key]
	if !ok {
		return apierrors.NewNotFound(schema.GroupResource{Group: k.Group, Resource: k.Resource}, key.Name)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(found).Elem())
	return nil
}

// List implements client.Reader, for a namespace, labels and NodeNameField.
func (s *Snapshot) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	o, k := (&client.ListOptions{}).ApplyOptions(opts), KindOf(list)
	node, onNode := NodeNameIn(o)
	// A function that looks for a few labelled pods on every node must not make the snapshot list them all.
	selector := labels.Everything()
	if onNode && o.LabelSelector != nil {
		selector = o.LabelSelector
	}
	index, err := s.kindIndex(ctx, k, scope(k, o.Namespace), selector)
	if err != nil {
		return err
	}
	candidates := index.all
	if onNode {
		candidates = index.byNode[node]
	}
	var items []runtime.Object
	for _, obj := range candidates {
		if (o.Namespace == "" || o.Namespace == obj.GetNamespace()) &&
			(o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(obj.GetLabels()))) {
			items = append(items, obj)
		}
	}
	return meta.SetList(list, items)
}

// NodeNameIn returns the node that a list is limited to.
func NodeNameIn(o *client.ListOptions) (string, bool) {
	if o.FieldSelector == nil {
		return "", false
	}
	return o.FieldSelector.RequiresExactMatch(NodeNameField)
}
