package functiontest

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/cached"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// stripped reads objects as the source's cache keeps them.
type stripped struct{ whole client.Reader }

func (s stripped) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := s.whole.Get(ctx, key, obj, opts...)
	return cmp.Or(err, stripCopy(obj))
}

func (s stripped) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := s.whole.List(ctx, list, opts...)
	return cmp.Or(err, meta.EachListItem(list, stripCopy))
}

// stripCopy leaves alone what the object shares with the snapshot.
func stripCopy(obj runtime.Object) error {
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(obj.DeepCopyObject()).Elem())
	cached.Strip(obj.(client.Object))
	return nil
}

// describe returns all of a plan that the scheduler or a person sees.
func describe(plan function.Plan) []string {
	lines := []string{fmt.Sprintln(plan.About, plan.Urgency, plan.Waiting, plan.Idle, plan.Again.UTC(), plan.Tick.UTC(), plan.Optional)}
	for _, a := range plan.Actions {
		lines = append(lines, fmt.Sprintln(a.Action, a.Basis, a.Disruption, a.Warning))
	}
	return lines
}
