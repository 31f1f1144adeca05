package notice

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// annotationBoot, on a notice's drain, is the boot that the notice is expected to end.
	annotationBoot = "nodekeeper.io/boot-id"
	// goneWithin is how long after a notice that it is going down a machine could still read Ready. A Spot
	// interruption takes two minutes, a shutdown some more, and Kubernetes one to notice.
	goneWithin = 10 * time.Minute
	// spotWithin is how long after its warning a Spot instance may still have been left running.
	spotWithin = 3 * time.Minute
	// adviceLasts is how long a recommendation to rebalance keeps a node, and its slot, if no interruption follows.
	adviceLasts = time.Hour
)

// releaseIfOver deletes the drains of notices that are over, which uncordons the node.
func (f follower) releaseIfOver(plan *function.Plan, s state, now time.Time) {
	for _, d := range s.drains {
		// finish has yet to complete a hook that is still on its drain.
		hooked := metav1.HasAnnotation(d.ObjectMeta, v1alpha1.AnnotationHook) && f.HasProvider()
		why, again := s.over(d, f.HasProvider(), now)
		if why != "" && !hooked {
			plan.Actions = append(plan.Actions, s.release(d, why)...)
			return
		}
		if now.Before(again) {
			plan.LookAgain(again)
		}
		plan.Actions = append(plan.Actions, s.noteBoot(d, now)...)
	}
}

// release also deletes the advice to rebalance that came before an interruption.
func (s state) release(d *v1alpha1.NodeDrain, why string) (actions []function.Action) {
	for _, other := range s.drains {
		if other != d && cause(other) == notices.Rebalance && cause(d) == notices.Spot {
			actions = append(actions, function.Delete("delete", other, why))
		}
	}
	return append(actions, function.Delete("delete", d, why))
}

// over says why a drain is no longer needed, or else when time alone would end it.
func (s state) over(d *v1alpha1.NodeDrain, hasProvider bool, now time.Time) (why string, again time.Time) {
	switch m := s.maintenanceOf(d); {
	case cause(d) == notices.Scheduled && m == nil:
		return "its maintenance is over, or has been moved", time.Time{}
	case m != nil && !now.Before(m.Until):
		return "its maintenance is long past", time.Time{}
	case m != nil:
		again = m.Until
	case cause(d) == notices.Spot, cause(d) == notices.Stopping:
		again = d.CreationTimestamp.Add(goneWithin)
	case cause(d) == notices.Rebalance && !now.Before(d.CreationTimestamp.Add(adviceLasts)):
		return "nothing has followed the advice to rebalance in " + text.Duration(adviceLasts), time.Time{}
	case cause(d) == notices.Rebalance:
		again = d.CreationTimestamp.Add(adviceLasts)
	}
	boot := d.Annotations[annotationBoot]
	switch {
	case !nodes.Ready(s.node) || nodes.EarlyFence(s.node) != "":
		return "", time.Time{}
	case cause(d) == notices.Spot && now.Before(d.CreationTimestamp.Add(spotWithin)):
		return "", d.CreationTimestamp.Add(spotWithin)
	case boot != "" && boot != s.node.Status.NodeInfo.BootID && s.endsWithBoot(d, hasProvider, now):
		return "the node is Ready on a new boot", again
	case s.startedSince(d):
		return "the machine has been started again, and the node is Ready", again
	case cause(d) == notices.Lifecycle && s.stored.LeftWarmPool.After(d.CreationTimestamp.Time):
		return "the machine is back from its warm pool", again
	case !again.IsZero() && !now.Before(again):
		return "the node is Ready long after its machine was to go down", again
	}
	return "", again
}

// startedSince reports whether the provider has seen the machine start since the drain was due, as after hibernation, which keeps the boot ID.
func (s state) startedSince(d *v1alpha1.NodeDrain) bool {
	if s.record == nil || s.record.Status.State != v1alpha1.MachineRunning || s.record.Status.Since == nil {
		return false
	}
	since := d.CreationTimestamp.Time
	if d.Spec.NotBefore != nil && d.Spec.NotBefore.After(since) {
		since = d.Spec.NotBefore.Time
	}
	// A NodeMachine's first answer is no start, so the node must have become Ready again too.
	return s.record.Status.Since.After(since) && nodes.Condition(s.node, corev1.NodeReady).LastTransitionTime.After(since)
}

// endsWithBoot reports whether a new boot shows that the notice is over. A mere reboot does not save a machine from being
// stopped or terminated, so those take more, where there is a provider to see it.
func (s state) endsWithBoot(d *v1alpha1.NodeDrain, hasProvider bool, now time.Time) bool {
	m := s.maintenanceOf(d)
	stops := cause(d) == notices.Lifecycle || (m != nil && (strings.Contains(m.Kind, "RETIREMENT") || strings.Contains(m.Kind, "_STOP_")))
	return !s.beforeMaintenance(d, now) && (!stops || !hasProvider)
}

// beforeMaintenance reports whether the drain's maintenance has yet to start. A reboot then does not make it unnecessary.
func (s state) beforeMaintenance(d *v1alpha1.NodeDrain, now time.Time) bool {
	m := s.maintenanceOf(d)
	return m != nil && now.Before(m.Start)
}

func (s state) noteBoot(d *v1alpha1.NodeDrain, now time.Time) []function.Action {
	if metav1.HasAnnotation(d.ObjectMeta, annotationBoot) && !s.beforeMaintenance(d, now) {
		return nil
	}
	after := d.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, annotationBoot, s.node.Status.NodeInfo.BootID)
	return report(function.Patch("report on", d, after, "it ends when the node is Ready on another boot"))
}
