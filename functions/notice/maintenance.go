package notice

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// annotationDrained, on a NodeMachine, names the drains that have been made for its maintenance. One that has been released is not made again.
const annotationDrained = "nodekeeper.io/maintenance-drains"

// drainFor returns the drain of a scheduled event, without its notBefore. An event that is moved gets another.
func (s state) drainFor(m notices.Maintenance) *v1alpha1.NodeDrain {
	spec := v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold, Reason: m.Kind + " at " + text.Time(m.Start), Deadline: &metav1.Time{Time: m.Start}}
	d := drains.New(s.node, notices.Scheduled, m.ID+text.Time(m.Start), spec)
	metav1.SetMetaDataAnnotation(&d.ObjectMeta, history.AnnotationClaimedBy, "aws.health")
	return d
}

// maintenanceOf returns the open event that a drain was made for, or nil if that has been closed or moved.
func (s state) maintenanceOf(d *v1alpha1.NodeDrain) *notices.Maintenance {
	for _, m := range s.stored.Maintenance {
		if !m.Closed && s.drainFor(m).Name == d.Name {
			return &m
		}
	}
	return nil
}

// scheduleDrains makes a drain for each open event, once.
func (f follower) scheduleDrains(plan *function.Plan, s state, now time.Time) {
	if len(s.stored.Maintenance) == 0 {
		return
	}
	made := strings.Fields(s.record.Annotations[annotationDrained])
	var due []string
	for _, m := range s.stored.Maintenance {
		d := s.drainFor(m)
		d.Spec.NotBefore = &metav1.Time{Time: m.Start.Add(-f.DrainAhead)}
		switch exists := slices.ContainsFunc(s.drains, func(other *v1alpha1.NodeDrain) bool { return other.Name == d.Name }); {
		case m.Closed || !now.Before(m.Until):
		case exists || slices.Contains(made, d.Name):
			due = append(due, d.Name)
		default:
			create := function.Create(d, d.Spec.Reason)
			create.Disruption = drains.ActionOf(d.Spec.Then).Disruption
			plan.Actions, due = append(plan.Actions, create), append(due, d.Name)
		}
	}
	if slices.ContainsFunc(due, func(name string) bool { return !slices.Contains(made, name) }) {
		after := s.record.DeepCopy()
		after.Annotations[annotationDrained] = strings.Join(due, " ")
		plan.Actions = append(plan.Actions, report(function.Patch("report on", s.record, after, "its maintenance has a drain"))...)
	}
}

func report(actions []function.Action) []function.Action {
	for i := range actions {
		actions[i].Quiet = true
	}
	return actions
}
