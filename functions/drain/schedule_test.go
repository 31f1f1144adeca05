package drain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func (w world) in(d time.Duration) *metav1.Time {
	return new(metav1.NewTime(w.Now().Add(d)).Rfc3339Copy())
}

func TestADrainTakesNoSlotBeforeItsTime(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.Nodes("n2")
	notBefore := w.in(time.Hour)
	w.drain(spec{NotBefore: notBefore})
	assert.Equal(t, v1alpha1.WaitingForNotBefore, w.status("d").WaitingFor)
	assert.True(t, notBefore.Time.Equal(w.NextLook("drain", "d")))

	w.Put(build.Drain("other", "n2", spec{}))
	w.settle()
	assert.Equal(t, []string{"n2"}, w.cordoned("n1", "n2"))

	w.delete("other")
	w.after(time.Hour)
	assert.Equal(t, []string{"n1"}, w.cordoned("n1", "n2"))
}

func TestAQueuedDrainCanBePutOff(t *testing.T) {
	w := newWorld(t)
	w.Nodes("n2")
	w.Put(build.Drain("other", "n2", spec{}))
	w.settle()
	w.drain(spec{})
	w.edit("d", func(s *spec) { s.NotBefore = w.in(time.Hour) })
	w.delete("other")
	w.settle()
	assert.Empty(t, w.cordoned("n1", "n2"))
}

func TestTheEarliestDeadlineGoesFirst(t *testing.T) {
	w := newWorld(t)
	w.Nodes("n2", "n3", "n4")
	w.drain(spec{})
	w.Put(build.Drain("a", "n2", spec{}), build.Drain("b", "n3", spec{Deadline: w.in(9 * time.Hour)}), build.Drain("c", "n4", spec{Deadline: w.in(8 * time.Hour)}))
	for _, next := range []struct{ ended, node string }{{"d", "n4"}, {"c", "n3"}, {"b", "n2"}} {
		w.delete(next.ended)
		w.settle()
		assert.Equal(t, []string{next.node}, w.cordoned("n1", "n2", "n3", "n4"))
	}
}

func TestADrainBecomesUrgentWhenJustItsTimeoutIsLeft(t *testing.T) {
	w := newWorld(t, pod("job-1", build.Annotation(v1alpha1.AnnotationDoNotDisrupt, "true")))
	w.stopClock()
	w.Nodes("n2")
	w.Put(build.Drain("other", "n2", spec{}))
	w.settle()
	w.drain(spec{Deadline: w.in(4 * time.Hour)})
	assert.True(t, w.Now().Add(3*time.Hour).Equal(w.NextLook("drain", "d")))
	w.after(3*time.Hour - time.Second)
	assert.Equal(t, v1alpha1.PhaseQueued, w.phase("d"))

	w.after(time.Second)
	assert.True(t, w.status("d").Urgent)
	assert.Empty(t, w.Running(), "it passes the budget and the opt-out")
}

func TestADrainThatStartsEarlyTimesOutOnlyAtItsDeadline(t *testing.T) {
	w := newWorld(t, pod("job-1"), pod("api-1"))
	w.Put(build.PDB("api", "api", build.Counted(1, 1, 1)))
	w.drain(spec{Deadline: w.in(4 * time.Hour), WaitForPods: build.App("job")})
	w.after(2 * time.Hour)
	assert.Contains(t, w.blockers("d"), "OptOut: pod default/job-1 is left to finish, as waitForPods says")

	w.after(time.Hour + time.Minute)
	assert.Equal(t, []string{"api-1"}, w.Running())
	assert.Equal(t, v1alpha1.PhaseDraining, w.phase("d"))

	w.edit("d", func(s *spec) { s.Deadline = w.in(5 * time.Hour) })
	w.settle()
	assert.False(t, w.status("d").Urgent, "the deadline has been moved")
	w.after(5*time.Hour + time.Second)
	assert.Equal(t, v1alpha1.PhaseTimedOut, w.phase("d"))
}

func TestADrainThatIsLateForItsDeadlineStillEvicts(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.drain(spec{Deadline: w.in(-time.Hour)})
	assert.Empty(t, w.Running())
}

func TestTimesAndSelectorsThatMakeNoSenseAreRefused(t *testing.T) {
	w := newWorld(t)
	backwards := build.Drain("d", "n1", spec{NotBefore: w.in(2 * time.Hour), Deadline: w.in(time.Hour)})
	require.ErrorContains(t, w.Create(t.Context(), backwards), "notBefore must be earlier than the deadline")

	w.drain(spec{WaitForPods: &metav1.LabelSelector{}})
	assert.Equal(t, []string{"CannotBeDone: spec.waitForPods is empty, which would wait for every pod: leave it out"}, w.blockers("d"))
}
