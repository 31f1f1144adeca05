package drains_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestEveryStateOfTheLifeCycleCanBeReached(t *testing.T) {
	type drain struct {
		phase                              v1alpha1.Phase
		reason                             string
		then                               v1alpha1.Then
		onTimeout                          v1alpha1.OnTimeout
		waitingFor                         v1alpha1.WaitingFor
		neverStarted, deleted, undecodable bool
	}
	examples := map[drains.State][]drain{
		drains.Queued:      {{}, {phase: "Queued"}},
		drains.Scheduled:   {{phase: "Queued", waitingFor: "NotBefore", neverStarted: true}},
		drains.Draining:    {{phase: "Draining"}},
		drains.ActionDue:   {{phase: "Drained", reason: "Empty", then: "Reboot"}, {phase: "Drained", reason: "NodeGone", then: "Destroy"}},
		drains.Finishing:   {{phase: "Finishing"}, {phase: "Finishing", deleted: true}},
		drains.Cancelled:   {{phase: "Draining", deleted: true}, {phase: "Drained", reason: "Empty", then: "Reboot", deleted: true}},
		drains.Drained:     {{phase: "Drained", reason: "PodsLeftBehind"}},
		drains.TimedOut:    {{phase: "TimedOut", onTimeout: "Stay"}, {phase: "TimedOut", onTimeout: "Force"}},
		drains.Failed:      {{phase: "Failed"}},
		drains.Undecodable: {{undecodable: true}, {phase: "Failed", neverStarted: true, undecodable: true}},
		drains.Released:    {{phase: "TimedOut", onTimeout: "Release"}},
		drains.Rejected:    {{phase: "Failed", neverStarted: true}},
		drains.NodeMissing: {{phase: "Drained", reason: "NodeNotFound", then: "Reboot"}, {phase: "Drained", reason: "NodeGone"}, {phase: "Failed", reason: "NodeGone"}},
		drains.Completed:   {{phase: "Completed", reason: "NodeNotFound"}},
		drains.Deleted:     {{phase: "Failed", deleted: true}},
	}
	for _, row := range drains.LifeCycle {
		require.NotEmpty(t, examples[row.State], row.State)
		for _, e := range examples[row.State] {
			d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: cmp.Or(e.then, v1alpha1.ThenHold), OnTimeout: e.onTimeout})
			d.Status.Phase, d.Status.WaitingFor = e.phase, e.waitingFor
			drains.SetCondition(&d.Status, v1alpha1.ConditionDrained, true, e.reason, "", time.Now())
			if !e.neverStarted {
				d.Status.StartedAt = new(metav1.Now())
			}
			if e.undecodable {
				d.Annotations = map[string]string{kube.AnnotationUndecodable: "a cause"}
			}
			if e.deleted {
				d.DeletionTimestamp = new(metav1.Now())
			}
			assert.Equal(t, row.State, drains.StateOf(d), "%+v", e)
		}
	}
}
