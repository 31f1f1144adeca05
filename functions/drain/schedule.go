package drain

import (
	"time"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// isEarly reports whether the drain must wait for its notBefore. One that has started goes on, whatever that says.
func isEarly(d *v1alpha1.NodeDrain, now time.Time) bool {
	return d.Spec.NotBefore != nil && now.Before(d.Spec.NotBefore.Time) && d.Status.StartedAt == nil
}

// isDue reports whether just the drain's timeout is left before its deadline.
func isDue(d *v1alpha1.NodeDrain, now time.Time) bool {
	return d.Spec.Deadline != nil && !now.Before(drains.UrgentAt(d.Spec))
}

// awaitNotBefore records the UID of the Node, so that the drain cannot hit a later one of the same name.
func (d *decision) awaitNotBefore() function.Plan {
	d.status.NodeUID = d.node.UID
	drains.SetCondition(d.status, v1alpha1.ConditionDrained, false, "Queued", "the drain has not started", d.now)
	plan := d.waitFor(v1alpha1.WaitingForNotBefore, v1alpha1.Blocker{
		Reason: "NotBefore", Message: "it joins the queue at " + text.Time(d.drain.Spec.NotBefore.Time), Fix: "to start it now, remove spec.notBefore",
	})
	plan.Again = d.drain.Spec.NotBefore.Time
	return d.stayQueued(plan)
}

// joinQueue ends that wait in a step of its own, because other drains count no slot for one that still says that it waits.
func (d *decision) joinQueue() function.Plan {
	d.status.Blockers = nil
	actions := d.writer.Set(d.status, "its notBefore has come")
	actions[0].Quiet = false
	return function.Plan{Actions: actions}
}

// setUrgent stores whether the deadline is near, since the queue and the safety check go by the status.
func (d *decision) setUrgent() function.Plan {
	status := d.writer.Drain.Status.DeepCopy()
	status.Phase, status.Urgent = drains.Phase(d.drain), !status.Urgent
	why := "it is no longer urgent, because its deadline has changed"
	if status.Urgent {
		why = "it is urgent, because its deadline is at " + text.Time(d.drain.Spec.Deadline.Time)
	}
	return function.Plan{Actions: d.writer.Set(status, why)}
}
