package drain_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var (
	force     = spec{OnTimeout: v1alpha1.OnTimeoutForce}
	threeHour = func(s *spec) { s.Timeout.Duration = 3 * time.Hour }
)

func TestATimedOutDrainStaysCordonedAndGoesOnWithMoreTime(t *testing.T) {
	w := newWorld(t, pod("web-1"), pod("web-2"))
	w.answer(path("/eviction"), http.StatusForbidden, denial)
	w.drain(spec{})
	w.Advance(59 * time.Minute)
	assert.Empty(t, w.settle())

	w.Remove(t, pod("web-2"))
	w.Advance(time.Minute)
	assert.Equal(t, []string{"set TimedOut on NodeDrain d"}, w.settle())
	assert.Equal(t, "False TimedOut: time ran out with 1 pod left", w.condition())
	assert.Equal(t, []string{"EvictionRefused: pod default/web-1 was not evicted: the policy says no"}, w.blockers("d"))

	w.Intercept = nil
	assert.Empty(t, w.settle())
	w.edit("d", threeHour)
	assert.Equal(t, []string{"set Draining on NodeDrain d", "evict Pod default/web-1"}, w.settle())
}

func TestATimedOutDrainForgetsThePodsThatHaveGone(t *testing.T) {
	w := newWorld(t, pod("debug", build.Bare), pod("web-1"))
	w.Put(build.PDB("web", "web", build.Counted(1, 1, 1)))
	w.drain(spec{})
	w.Advance(time.Hour)
	w.settle()
	require.Len(t, w.blockers("d"), 2)

	w.Remove(t, pod("debug"))
	w.settle()
	require.Len(t, w.blockers("d"), 1)
	assert.Contains(t, w.blockers("d")[0], "PDB default/web")
	w.Remove(t, pod("web-1"))
	w.settle()
	assert.Equal(t, []string{"TimedOut: the pods that were in its way have gone since"}, w.blockers("d"))
}

func TestANodeThatIsEmptyIsDrainedHoweverLate(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.Advance(2 * time.Hour)
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
}

func TestOnlyForceOverridesABudget(t *testing.T) {
	w := newWorld(t, pod("web-1", grace(45)), pod("debug", build.Bare), pod("agent-1", build.Daemon), pod("cache-1"))
	w.Put(build.PDB("web", "web", build.Counted(1, 1, 1)))
	w.drain(spec{Urgent: true, SkipPods: build.App("cache")})
	w.Advance(time.Hour)
	assert.Equal(t, []string{"set TimedOut on NodeDrain d"}, w.settle())

	w.edit("d", func(s *spec) { s.OnTimeout = v1alpha1.OnTimeoutForce })
	assert.Equal(t, []string{"set Draining on NodeDrain d", "delete Pod default/debug", "delete Pod default/web-1"}, w.settle())
	assert.Equal(t, map[string]int64{"debug": 30, "web-1": 45}, w.gracePeriods())
	w.ShutDown()
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
}

func TestAForcedDrainWaitsForTheVolumeOfAPodThatWasSlowToGo(t *testing.T) {
	w := newWorld(t, pod("db-0", build.Bare, build.Claim("data"), grace(7200)))
	data := w.attach("data")
	w.drain(force)
	w.Advance(time.Hour)
	w.settle()

	w.Advance(30 * time.Minute)
	w.ShutDown()
	assert.Empty(t, w.settle())
	w.Remove(t, data)
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
}

func TestAForcedDrainGivesUpAndCanBeGivenMoreTime(t *testing.T) {
	w := newWorld(t, pod("debug", build.Bare))
	w.answer(path("/pods/debug"), http.StatusForbidden, denial)
	w.drain(force)
	w.Advance(time.Hour)
	assert.Empty(t, w.settle())
	w.Advance(2 * time.Minute)
	assert.Equal(t, []string{"set TimedOut on NodeDrain d"}, w.settle())

	w.Intercept = nil
	w.edit("d", threeHour)
	assert.Equal(t, []string{"set Draining on NodeDrain d"}, w.settle())
	w.Advance(2 * time.Hour)
	assert.Equal(t, []string{"delete Pod default/debug"}, w.settle())
}

func TestDamagedMarksStopADrainButNotItsClock(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	w.EditNode("n1", build.Annotation(v1alpha1.AnnotationMarks, "{"))
	assert.Equal(t, []string{"explain Node n1"}, w.settle())
	assert.Equal(t, []string{"MarksDamaged: the annotation nodekeeper.io/marks of Node n1 is damaged (unexpected end of JSON input): " +
		"remove it, and undo by hand the marks that it lists"}, w.blockers("d"))
	w.Advance(time.Hour)
	assert.Equal(t, []string{"set TimedOut on NodeDrain d"}, w.settle())
}

func TestADrainThatCannotCordonAgainTimesOut(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	w.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	w.answer(path("/nodes/n1"), http.StatusForbidden, denial)
	require.Error(t, w.Try("drain", "d").Err)
	w.Advance(time.Hour)
	assert.Equal(t, []string{"set TimedOut on NodeDrain d"}, w.Step("drain", "d").Did())
	assert.Equal(t, []string{"WriteRefused: cannot cordon Node n1: the policy says no"}, w.blockers("d"))
}
