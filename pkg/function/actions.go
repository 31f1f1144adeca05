package function

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// NewAction returns an action on obj. The verb and the evidence are what logs, Events and `nodekeeper why` show.
func NewAction(verb string, obj client.Object, evidence string, do func(context.Context, client.Client) error) Action {
	return Action{
		Action: event.Action{Verb: verb, Object: text.Object(obj), Evidence: evidence},
		Basis:  string(obj.GetUID()),
		Do:     do,
		object: obj,
	}
}

// Create returns the action that creates obj.
func Create(obj client.Object, evidence string) Action {
	return NewAction("create", obj, evidence, func(ctx context.Context, c client.Client) error { return c.Create(ctx, obj) })
}

// Patch returns the action that turns before into after, or none if the two are equal. If the object has changed
// since it was read, the step reads and decides again. Once the action is done, after has the new resourceVersion.
func Patch(verb string, before, after client.Object, evidence string) []Action {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return []Action{NewAction(verb, before, evidence, func(ctx context.Context, c client.Client) error {
		return c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})}
}

// Delete returns the action that deletes the object with obj's UID. It is no failure if that is already gone.
func Delete(verb string, obj client.Object, evidence string, opts ...client.DeleteOption) Action {
	return NewAction(verb, obj, evidence, func(ctx context.Context, c client.Client) error {
		err := c.Delete(ctx, obj, append(opts, client.Preconditions{UID: new(obj.GetUID())})...)
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return DeclinedError("")
		}
		return err
	})
}
