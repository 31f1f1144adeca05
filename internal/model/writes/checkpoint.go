package writes

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Checkpoint returns the action, if one is needed, that keeps part of an object's status in its annotation, where a backup
// finds it. The object must be the step's own copy, since the write updates it.
func Checkpoint[S any](obj client.Object, status S) []function.Action {
	checkpoint := kube.CheckpointOf(obj)
	raw, _ := json.Marshal(status) // It was JSON when it was read.
	nothingToKeep := checkpoint.Status == nil && reflect.ValueOf(status).IsZero()
	if nothingToKeep || (checkpoint.UID == obj.GetUID() && bytes.Equal(checkpoint.Status, raw)) {
		return nil
	}
	checkpoint.UID, checkpoint.Status = obj.GetUID(), raw
	value, _ := json.Marshal(checkpoint)
	action := function.NewAction("report on", obj, "a backup of it must not lose its status", func(ctx context.Context, c client.Client) error {
		before := obj.DeepCopyObject().(client.Object)
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{v1alpha1.AnnotationCheckpoint: string(value)}))
		return c.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	action.Basis += string(raw)
	action.Quiet = true
	return []function.Action{action}
}

// Restore returns the actions that store the status of an object which has just come from a backup, and then its checkpoint.
// The object must be the step's own copy, with the status that it is to have.
func Restore[S any](obj client.Object, checkpoint S) []function.Action {
	write := function.NewAction("restore the status of", obj, "it has come from a backup", func(ctx context.Context, c client.Client) error {
		return c.Status().Update(ctx, obj)
	})
	return append([]function.Action{write}, Checkpoint(obj, checkpoint)...)
}
