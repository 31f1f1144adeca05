package scale_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestAnUpdateTakesTheControlPlaneSinglyThenTheWorkersInOrder(t *testing.T) {
	s := newFixture(t, spec{KubeletVersion: "v1.31.6", MaxUnavailable: atOnce(2)}, "c b a cp2 cp1")
	s.Put(build.PodTemplate("nodekeeper-update"))
	s.run()
	assert.Equal(t, []string{"the next node waits for NodeDrain " + s.drains()[0].Name, "the workers wait for the control plane"}, s.status().Waiting)
	for _, wave := range [][]string{{"Update cp1"}, {"Update cp2"}, {"Update a", "Update b"}, {"Update c"}} {
		require.Equal(t, wave, s.out())
		assert.EqualValues(t, len(wave), s.status().Updating)
		for _, d := range s.drains() {
			s.Report(d.Spec.NodeName, func(n *corev1.NodeStatus) { n.NodeInfo.KubeletVersion = "v1.31.6" })
		}
		s.run()
	}
	assert.Empty(t, s.out())
	assert.Equal(t, v1alpha1.NodeGroupStatus{ObservedGeneration: 1, MatchesBuild: true, State: "Running", Nodes: 5, Ready: 5}, s.status())
}

func TestTheAnnotationRebootsOnlyTheBootThatItNames(t *testing.T) {
	s := newFixture(t, spec{}, "w1 w2", wantsReboot)
	s.Boot("w2")
	s.run()
	s.Boot("w1")
	s.run()
	assert.Equal(t, []string{"Restart w1"}, s.Operations())
	assert.Empty(t, s.out())
}

func (s fixture) setRebootRequired(name string, status corev1.ConditionStatus) {
	s.Report(name, func(n *corev1.NodeStatus) {
		n.Conditions = append(n.Conditions[:1], corev1.NodeCondition{Type: "RebootRequired", Status: status, LastTransitionTime: metav1.NewTime(s.Now())})
	})
}

func TestAConditionRebootsOnceForEachTimeItBecomesTrue(t *testing.T) {
	s := newFixture(t, spec{RebootWhen: "RebootRequired"}, "w1")
	for _, want := range [][]string{{"Restart w1"}, {"Restart w1", "Restart w1"}} {
		s.Advance(time.Minute)
		s.setRebootRequired("w1", corev1.ConditionTrue)
		s.run()
		s.Boot("w1")
		s.run()
		assert.Equal(t, want, s.Operations())
		assert.Zero(t, s.status().Outdated)
	}
	s.setRebootRequired("w1", corev1.ConditionFalse)
	s.run()
	assert.Empty(t, s.out())
}

func TestOneRebootServesBothTheAnnotationAndTheCondition(t *testing.T) {
	s := newFixture(t, spec{RebootWhen: "RebootRequired"}, "w1", wantsReboot)
	s.Advance(time.Hour) // the node's clock is an hour ahead
	s.setRebootRequired("w1", corev1.ConditionTrue)
	s.Advance(-time.Hour)
	s.run()
	s.Boot("w1")
	s.run()
	assert.Equal(t, []string{"Restart w1"}, s.Operations())

	s.EditNode("w1", build.Annotation(v1alpha1.AnnotationReboot, "boot-0+"))
	s.run()
	s.Boot("w1")
	s.run()
	assert.Len(t, s.Operations(), 2, "a new annotation is a new request")
}

func TestARefusedUpdateSaysWhyAndHoldsUpNoReboot(t *testing.T) {
	s := newFixture(t, spec{KubeletVersion: "v1.30.9"}, "w1 w2")
	s.EditNode("w2", wantsReboot)
	s.scale()
	assert.Equal(t, []string{"Reboot w2"}, s.out())
	assert.Equal(t, []string{"the update is refused, because on w1 v1.31.5 to v1.30.9 is a minor downgrade: replace the node instead"}, s.status().Waiting)
}

func TestAPausedGroupStartsNothingAndCordonsNothing(t *testing.T) {
	const paused = "the group is paused: set spec.paused to false"
	s := newFixture(t, spec{Paused: true, Size: size(2)}, "w1", wantsReboot)
	s.run()
	assert.Empty(t, s.out())
	assert.Equal(t, []string{paused}, s.status().Waiting)

	s.edit(func(g *spec) { g.Paused, g.Size = false, nil })
	s.scale()
	s.edit(func(g *spec) { g.Paused = true })
	s.run()
	assert.False(t, s.Node("w1").Spec.Unschedulable, "its drain was still queued")
	assert.Equal(t, []string{"NodeDrain " + s.drains()[0].Name + " is queued, because " + paused}, s.status().Waiting)
	assert.Empty(t, s.Operations())
}

func TestTheWindowBoundsWhatStartsButNotWhatIsUnderWay(t *testing.T) {
	opens := time.Now().UTC().Add(time.Hour).Truncate(time.Minute)
	window := &v1alpha1.Window{Start: opens.Format("15:04"), End: opens.Add(10 * time.Minute).Format("15:04")}
	s := newFixture(t, spec{Window: window}, "w1 w2", wantsReboot)
	s.run()
	assert.Empty(t, s.out())
	assert.Equal(t, []string{"the maintenance window is closed until " + opens.Format(time.RFC3339)}, s.status().Waiting)

	s.Advance(time.Hour)
	s.run()
	s.Advance(10 * time.Minute)
	s.Boot("w1")
	s.run()
	assert.Equal(t, []string{"Restart w1"}, s.Operations())
	assert.Empty(t, s.out())
	assert.False(t, s.Node("w1").Spec.Unschedulable)
}

func TestAFailureStopsTheRolloutUntilItsDrainIsDeleted(t *testing.T) {
	s := newFixture(t, spec{}, "w1 w2", wantsReboot)
	s.scale("record", "remedy", "drain")
	s.Cloud.Fail(http.StatusForbidden)
	s.Settle("finish")
	s.Cloud.Fail(0)
	s.edit(func(g *spec) { g.MaxUnavailable = atOnce(2) })
	s.run()
	require.Equal(t, []string{"Reboot w1"}, s.out())
	failed := &s.drains()[0]
	assert.Equal(t, []string{"the rollout has stopped, because NodeDrain " + failed.Name + " is Failed (safety promise 7): see why, then delete it"}, s.status().Waiting)
	assert.True(t, s.Node("w1").Spec.Unschedulable)

	s.Remove(t, failed)
	s.run()
	assert.ElementsMatch(t, []string{"Restart w1", "Restart w2"}, s.Operations())
}

func TestEachNodeThatTheRolloutPassesOverHasAReason(t *testing.T) {
	s := newFixture(t, spec{MaxUnavailable: atOnce(4)}, "w1 w2 w3 w4", wantsReboot)
	s.Fail("w1")
	s.EditNode("w2", build.Taint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule))
	s.Put(build.Drain("mine", "w3", v1alpha1.NodeDrainSpec{}))
	s.scale()
	assert.Equal(t, []string{"Hold w3", "Reboot w4"}, s.out())
	assert.Equal(t, []string{
		"w3 waits, because NodeDrain mine holds w3 (safety promise 6): when the work on it is done, run `kubectl delete nodedrain mine`",
		"w1 gets its Reboot once it is in service", "another tool is working on w2 (karpenter.sh/disrupted)",
		"not in service, for no planned reason: w1",
	}, s.status().Waiting)
}

func TestMaintenanceThatIsNoLongerWantedIsWithdrawn(t *testing.T) {
	s := newFixture(t, spec{KubeletVersion: "v1.31.6"}, "w1", wantsReboot)
	s.scale()
	require.Equal(t, []string{"Update w1"}, s.out())
	s.edit(func(g *spec) { g.KubeletVersion = build.KubeletVersion })
	s.scale()
	require.Equal(t, []string{"Reboot w1"}, s.out())
	s.EditNode("w1", build.Annotation(v1alpha1.AnnotationReboot, ""))
	s.scale()
	assert.Empty(t, s.out())
}
