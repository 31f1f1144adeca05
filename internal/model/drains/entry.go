package drains

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// EntryName is that of a drain's entry.
func EntryName(d *v1alpha1.NodeDrain) string { return "drain-" + string(kube.FirstUID(d)) }

// Entry returns the entry of the history that a drain's status calls for. A drain that is about to start has none yet.
func Entry(d *v1alpha1.NodeDrain, now time.Time) *v1alpha1.NodeDisruption {
	status := d.Status
	if !Seen(d) || (status.Phase == v1alpha1.PhaseQueued && len(status.Blockers) == 0) {
		return nil
	}
	spec := v1alpha1.NodeDisruptionSpec{
		NodeName: d.Spec.NodeName, NodeUID: status.NodeUID, Cluster: d.Spec.Cluster, What: ActionOf(d.Spec.Then).Disruption, Drain: d.Name, Reason: d.Spec.Reason,
		Outcome: v1alpha1.Outcome(status.Phase), StartedAt: *cmp.Or(status.StartedAt, &d.CreationTimestamp), ChangedAt: metav1.NewTime(now).Rfc3339Copy(),
	}
	spec.RequestedBy, spec.Verified = requester(d)
	ended := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionCompleted)
	switch status.Phase {
	case v1alpha1.PhaseTimedOut:
		ended = meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDrained)
	case v1alpha1.PhaseDrained:
		drained := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDrained)
		ended = drained
		if ActionOf(d.Spec.Then).Acts() && status.StartedAt != nil {
			// The post-drain action is still to come.
			spec.Outcome, ended = v1alpha1.Outcome(v1alpha1.PhaseFinishing), nil
		}
	}
	spec.Ended = ended != nil
	if spec.Ended {
		spec.Message = ended.Message
	}
	if status.Phase == v1alpha1.PhaseTimedOut && len(status.Blockers) > 0 {
		spec.Message += ": " + status.Blockers[0].Message
	}
	// The condition of a drain that timed out has been False since its start.
	if spec.Ended && (ended.Status == metav1.ConditionTrue || status.Phase == v1alpha1.PhaseFailed) {
		spec.ChangedAt = ended.LastTransitionTime
	}
	if way := WayOf(status.Finish); ActionOf(d.Spec.Then).Reboots && way != "" {
		spec.Message = strings.TrimSuffix(string(way)+": "+spec.Message, ": ")
	}
	spec.Message = text.Cut(spec.Message, 600)
	return &v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{Name: EntryName(d)}, Spec: spec}
}

// requester returns who asked for a drain. Without the annotation, all that is known is what its client called itself.
func requester(d *v1alpha1.NodeDrain) (who string, verified bool) {
	who = d.Annotations[v1alpha1.AnnotationRequestedBy]
	if who != "" {
		return text.Cut(who, 256), true
	}
	who = d.Annotations[history.AnnotationClaimedBy]
	for _, writer := range d.ManagedFields {
		if writer.Subresource == "" && writer.Manager != "nodekeeper" {
			who = cmp.Or(who, writer.Manager)
		}
	}
	return text.Cut(who, 256), false
}
