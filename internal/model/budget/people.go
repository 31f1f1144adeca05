package budget

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// FilledByPeople returns the blocker of a queued drain that will get no slot until a person releases a node, or else nil.
// It looks only once no drain is under way, since the limit may have room when that ends.
func (s State) FilledByPeople(ctx context.Context, r client.Reader, d *v1alpha1.NodeDrain) (*v1alpha1.Blocker, error) {
	if slices.ContainsFunc(s.Drains, func(other *v1alpha1.NodeDrain) bool { return drains.Started(other) && !drains.Finished(other) }) {
		return nil, nil
	}
	full := s.allocate().fullLimit(d)
	if full == nil {
		return nil, nil
	}
	heldByPeople := 0
	for _, name := range sets.List(sets.KeySet(full.held).Union(full.cordoned).Delete(d.Spec.NodeName)) {
		node, err := kube.Find[corev1.Node](ctx, r, "", name)
		if node == nil {
			return nil, err
		}
		held := drains.HeldByPerson(node, s.Drains)
		if held == nil || nodes.OtherTool(node) != "" {
			continue
		}
		heldByPeople++
		if heldByPeople >= full.max {
			blocker := full.noSlot(nil)
			blocker.Message += ", and " + held.Message
			blocker.Fix = held.Fix
			blocker.NeedsPerson = true
			return blocker, nil
		}
	}
	return nil, nil
}
