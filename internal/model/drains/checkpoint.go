package drains

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Checkpoint returns the action, if one is needed, that lets the drain survive a restore. It must be given the step's own copy.
func Checkpoint(d *v1alpha1.NodeDrain) []function.Action { return writes.Checkpoint(d, lasting(d)) }

// lasting leaves out what a drain under way works out again, so that its checkpoint changes only with its phase.
func lasting(d *v1alpha1.NodeDrain) v1alpha1.NodeDrainStatus {
	s := *d.Status.DeepCopy()
	if Finished(d) {
		s.Roll, s.Claims = nil, nil
		return s
	}
	if s.Finish != nil {
		s.Finish.AttemptedAt, s.Finish.Accepted, s.Finish.PodFailedAt, s.Finish.LastError = nil, false, nil, ""
	}
	kept := v1alpha1.NodeDrainStatus{
		Phase: s.Phase, NodeUID: s.NodeUID, BootID: s.BootID, KubeletVersion: s.KubeletVersion, StartedAt: s.StartedAt, Finish: s.Finish, Conditions: s.Conditions,
	}
	if Reached(d) == Scheduled {
		kept.WaitingFor = s.WaitingFor
	}
	return kept
}

// Restore returns the actions for a drain that has just come from a backup. Its node may be nil. The drain may have gone
// on after the backup was taken, so its action counts as tried, and its time starts again.
func Restore(d *v1alpha1.NodeDrain, node *corev1.Node, settings function.Settings, now time.Time) []function.Action {
	d = d.DeepCopy()
	s, stamp := &d.Status, metav1.NewTime(now).Rfc3339Copy()
	switch {
	case Finished(d):
	case s.Finish != nil:
		s.Finish.AttemptedAt, s.Finish.Deadline = &stamp, metav1.NewTime(stamp.Add(settings.FinishTimeout))
	case node != nil && s.BootID != "" && node.Status.NodeInfo.BootID != s.BootID:
		Complete(s, "NothingToDo", "the node has rebooted since the backup of this NodeDrain was taken", now)
	case s.StartedAt != nil && !Urgent(d):
		s.HeldFor = &metav1.Duration{Duration: max(stamp.Sub(s.StartedAt.Time), 0)}
	}
	return writes.Restore(d, lasting(d))
}
