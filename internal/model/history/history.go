// Package history reads and writes the NodeDisruptions.
package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// AnnotationClaimedBy names who asked for a NodeDrain or a Freeze, where nothing has checked that name.
const AnnotationClaimedBy = "nodekeeper.io/claimed-by"

// Rule returns the access that Write takes.
func Rule() rbacv1.PolicyRule { return kube.Allow("create patch", "nodedisruptions") }

// List returns entries, oldest first.
func List(ctx context.Context, r client.Reader, opts ...client.ListOption) ([]v1alpha1.NodeDisruption, error) {
	var list v1alpha1.NodeDisruptionList
	err := kube.List(ctx, r, &list, opts...)
	slices.SortFunc(list.Items, func(a, b v1alpha1.NodeDisruption) int {
		return cmp.Or(a.Spec.StartedAt.Compare(b.Spec.StartedAt.Time), a.Spec.ChangedAt.Compare(b.Spec.ChangedAt.Time), cmp.Compare(a.Name, b.Name))
	})
	return list.Items, err
}

// Write stores the entry, in one request whether or not it exists.
func Write(ctx context.Context, c client.Client, entry *v1alpha1.NodeDisruption) error {
	applied := &v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{Name: entry.Name}, Spec: entry.Spec}
	applied.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("NodeDisruption"))
	patch, err := json.Marshal(applied)
	if err != nil {
		return err
	}
	return c.Patch(ctx, applied, client.RawPatch(types.ApplyPatchType, patch), client.FieldOwner("nodekeeper"), client.ForceOwnership)
}

// Entry returns an entry for something that is over as it is entered. Its name follows from the occasion, so each gets one.
func Entry(node *corev1.Node, what, occasion string, now time.Time) *v1alpha1.NodeDisruption {
	entry := &v1alpha1.NodeDisruption{Spec: v1alpha1.NodeDisruptionSpec{
		NodeName: node.Name, NodeUID: node.UID, What: what, Verified: true, StartedAt: metav1.NewTime(now), ChangedAt: metav1.NewTime(now), Ended: true,
	}}
	entry.Name = fmt.Sprintf("wait-%.8x", sha256.Sum256(fmt.Appendln(nil, cmp.Or(string(node.UID), node.Name), what, occasion)))
	return entry
}

// Enter returns the action that stores such an entry, unless it is there.
func Enter(entry *v1alpha1.NodeDisruption, evidence string) function.Action {
	return enter(entry, evidence, new(bool))
}

// enter is Enter for a caller whose later actions ask whether this step made the entry.
func enter(entry *v1alpha1.NodeDisruption, evidence string, made *bool) function.Action {
	action := function.NewAction("report on", entry, evidence, func(ctx context.Context, c client.Client) error {
		err := c.Create(ctx, entry)
		*made = err == nil
		return client.IgnoreAlreadyExists(err)
	})
	action.Quiet = true
	return action
}
