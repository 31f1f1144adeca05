// Package history reads the NodeDisruptions, and makes that of a NodeDrain.
package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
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

// Name is that of a drain's entry.
func Name(d *v1alpha1.NodeDrain) string { return "drain-" + string(kube.FirstUID(d)) }

// Of returns the entry that a drain's status calls for. A drain that is about to start has none yet.
func Of(d *v1alpha1.NodeDrain, now time.Time) *v1alpha1.NodeDisruption {
	status := d.Status
	if status.Phase == "" || (status.Phase == v1alpha1.PhaseQueued && len(status.Blockers) == 0) {
		return nil
	}
	spec := v1alpha1.NodeDisruptionSpec{
		NodeName: d.Spec.NodeName, NodeUID: status.NodeUID, Cluster: d.Spec.Cluster, What: What(d), Drain: d.Name, Reason: d.Spec.Reason,
		Outcome: v1alpha1.Outcome(status.Phase), StartedAt: *cmp.Or(status.StartedAt, &d.CreationTimestamp), ChangedAt: metav1.NewTime(now).Rfc3339Copy(),
	}
	spec.RequestedBy, spec.Verified = Requester(d)
	ended := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionCompleted)
	switch status.Phase {
	case v1alpha1.PhaseTimedOut:
		ended = meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDrained)
	case v1alpha1.PhaseDrained:
		drained := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDrained)
		if ended = drained; d.Spec.Then != v1alpha1.ThenHold && status.StartedAt != nil {
			// The post-drain action is still to come.
			spec.Outcome, ended = v1alpha1.Outcome(v1alpha1.PhaseFinishing), nil
		}
	}
	if spec.Ended = ended != nil; spec.Ended {
		spec.Message = ended.Message
	}
	if status.Phase == v1alpha1.PhaseTimedOut && len(status.Blockers) > 0 {
		spec.Message += ": " + status.Blockers[0].Message
	}
	// The condition of a drain that timed out has been False since its start.
	if spec.Ended && (ended.Status == metav1.ConditionTrue || status.Phase == v1alpha1.PhaseFailed) {
		spec.ChangedAt = ended.LastTransitionTime
	}
	if way := WayOf(status.Finish); d.Spec.Then == v1alpha1.ThenReboot && way != "" {
		spec.Message = strings.TrimSuffix(string(way)+": "+spec.Message, ": ")
	}
	spec.Message = text.Cut(spec.Message, 600)
	return &v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{Name: Name(d)}, Spec: spec}
}

// Way says how a machine is rebooted or updated.
type Way string

// The ways.
const (
	ByPod     Way = "by a one-shot pod"
	ByRestart Way = "by the provider's graceful restart"
	ByReset   Way = "by the provider's hard reset"
)

// WayOf returns the way that a reboot has taken, or "" if it has not begun.
func WayOf(finish *v1alpha1.Finish) Way {
	switch {
	case finish == nil:
		return ""
	case finish.ByPod:
		return ByPod
	case finish.HardReset:
		return ByReset
	}
	return ByRestart
}

// What returns the drain's post-drain action, or "Drain" if it has none.
func What(d *v1alpha1.NodeDrain) string {
	if d.Spec.Then == v1alpha1.ThenHold {
		return "Drain"
	}
	return string(d.Spec.Then)
}

// Requester returns who asked for a drain. Without the annotation, all that is known is what its client called itself.
func Requester(d *v1alpha1.NodeDrain) (who string, verified bool) {
	if who = d.Annotations[v1alpha1.AnnotationRequestedBy]; who != "" {
		return text.Cut(who, 256), true
	}
	who = d.Annotations[AnnotationClaimedBy]
	for _, writer := range d.ManagedFields {
		if writer.Subresource == "" && writer.Manager != "nodekeeper" {
			who = cmp.Or(who, writer.Manager)
		}
	}
	return text.Cut(who, 256), false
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

// NeedsPerson returns the action that enters a wait which only a person can end, so that one is notified. It makes one entry
// for each occasion. A step takes it just before the status write that first tells of the wait.
func NeedsPerson(node *corev1.Node, what, occasion, message string, now time.Time) function.Action {
	entry := &v1alpha1.NodeDisruption{Spec: v1alpha1.NodeDisruptionSpec{
		NodeName: node.Name, NodeUID: node.UID, What: what, RequestedBy: "nodekeeper", Verified: true,
		Outcome: v1alpha1.OutcomeNeedsPerson, Message: text.Cut(message, 600), StartedAt: metav1.NewTime(now), ChangedAt: metav1.NewTime(now), Ended: true,
	}}
	entry.Name = fmt.Sprintf("wait-%.8x", sha256.Sum256(fmt.Appendln(nil, node.UID, what, occasion)))
	action := function.NewAction("report on", entry, node.Name+" needs a person", func(ctx context.Context, c client.Client) error {
		return client.IgnoreAlreadyExists(c.Create(ctx, entry))
	})
	action.Report = true
	return action
}
