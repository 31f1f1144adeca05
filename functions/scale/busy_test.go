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

var protected = build.Annotation(v1alpha1.AnnotationDoNotDisrupt, "true")

func span(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

// finishAll takes each node through its reboot, and returns their order.
func (s fixture) finishAll() (order []string) {
	for s.run(); len(s.rebooting()) > 0; s.run() {
		name := s.rebooting()[0]
		require.Contains(s.t, s.Operations(), "Restart "+name)
		s.Boot(name)
		order = append(order, name)
	}
	return order
}

func TestABusyNodeGoesLastAndOnlyOnceItsJobHasFinished(t *testing.T) {
	for name, marks := range map[string]build.Option{
		"its annotation": protected, "Karpenter's": build.Annotation("karpenter.sh/do-not-disrupt", "true"), "waitForPods": build.Label("app", "batch"),
		"a value that cannot be read": build.Annotation(v1alpha1.AnnotationDoNotDisrupt, "yes please"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, spec{Drain: &v1alpha1.DrainTemplate{WaitForPods: build.App("batch")}}, "w1 w2 w3", wantsReboot)
			job := build.Pod("job-1", "w1", marks)
			s.Put(job)
			assert.Equal(t, []string{"w2", "w3"}, s.finishAll())
			assert.False(t, s.Node("w1").Spec.Unschedulable)
			assert.Contains(t, s.status().Waiting[0], "w1 is passed over until")

			s.Exit(job, 0, "")
			assert.Equal(t, []string{"w1"}, s.finishAll())
			assert.Empty(t, s.status().PassedOver)
		})
	}
}

func TestAfterItsPatienceAGroupCordonsABusyNodeAndNeverForcesItsJob(t *testing.T) {
	s := newFixture(t, spec{
		Rollout: v1alpha1.Rollout{Patience: span(time.Hour)}, Drain: &v1alpha1.DrainTemplate{Timeout: span(time.Minute), OnTimeout: v1alpha1.OnTimeoutForce},
	}, "w1", wantsReboot)
	first, second := build.Pod("job-1", "w1", protected), build.Pod("job-2", "w1", protected)
	s.Put(first)
	s.run()
	s.Advance(59 * time.Minute)
	s.Put(second)
	s.Exit(first, 0, "")
	s.run()
	assert.Empty(t, s.out())

	s.Advance(2 * time.Minute)
	s.run()
	assert.True(t, s.Node("w1").Spec.Unschedulable, "one Job after another does not start the wait again")
	for range 3 {
		s.Advance(5 * time.Hour)
		s.run()
	}
	assert.Equal(t, v1alpha1.PhaseDraining, s.drains()[0].Status.Phase)
	assert.Contains(t, s.Running(), "job-2")

	s.Exit(second, 0, "")
	assert.Equal(t, []string{"w1"}, s.finishAll())
}

func TestEvenWithNoPatienceABusyNodeDoesNotKeepTheOthersWaiting(t *testing.T) {
	s := newFixture(t, spec{Rollout: v1alpha1.Rollout{Patience: span(0)}, MaxUnavailable: atOnce(2)}, "w1 w2", wantsReboot, build.Label(corev1.LabelTopologyZone, "a"))
	s.join("w3", wantsReboot, build.Label(corev1.LabelTopologyZone, "b"))
	s.Put(build.Pod("job-1", "w1", protected))
	for _, next := range []string{"w2", "w3", "w1"} {
		s.run()
		require.Equal(t, []string{next}, s.rebooting())
		s.Boot(next)
	}
}

func TestAnOptOutThatExpiresEndsTheWait(t *testing.T) {
	s := newFixture(t, spec{}, "w1", wantsReboot)
	s.Put(build.Pod("job-1", "w1", build.Annotation(v1alpha1.AnnotationDoNotDisrupt, "30m")))
	s.run()
	assert.WithinDuration(t, s.Now().Add(30*time.Minute), s.NextLook("scale", "g"), time.Minute)
	s.Advance(31 * time.Minute)
	s.run()
	assert.Empty(t, s.Running())
}

func TestANodeThatBecomesBusyInTheQueueGivesUpItsPlace(t *testing.T) {
	s := newFixture(t, spec{}, "w1 w2", wantsReboot)
	s.scale()
	s.Put(build.Pod("job-1", "w1", protected))
	s.scale()
	assert.Equal(t, []string{"Reboot w2"}, s.out())
}

func TestOnlyThePodsOfNodesWhoseTurnHasComeAreRead(t *testing.T) {
	s := newFixture(t, spec{}, "w1 w2 w3 w4 w5 w6", wantsReboot)
	s.Put(build.Pod("job-1", "w1", protected))
	lists := 0
	s.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.URL.Path == "/api/v1/pods" {
			lists++
		}
		return send()
	}
	s.Step("scale", "g")
	assert.Equal(t, 2, lists)
}

func TestNodesThatAreOutTogetherShareARack(t *testing.T) {
	const rack = "example.com/rack"
	s := newFixture(t, spec{MaxUnavailable: atOnce(3), Rollout: v1alpha1.Rollout{TopologyKey: rack}}, "w1 w3", wantsReboot, build.Label(rack, "r2"))
	s.join("w2 w4", wantsReboot, build.Label(rack, "r1"))
	s.run()
	assert.Equal(t, []string{"w2", "w4"}, s.rebooting())

	s.edit(func(g *spec) { g.Rollout.TopologyKey = "rack one" })
	s.scale()
	assert.Contains(t, s.status().Waiting[0], `spec.rollout.topologyKey "rack one"`)
}

func TestAnActionThatIsNotSentBeforeTheGroupClosesIsNotSent(t *testing.T) {
	now := time.Now().UTC()
	window := &v1alpha1.Window{Start: now.Add(-time.Hour).Format("15:04"), End: now.Add(10 * time.Minute).Format("15:04")}
	for name, turn := range map[string]func(s fixture, open bool){
		"window": func(s fixture, open bool) {
			s.Advance(11 * time.Minute)
			if open {
				s.Advance(23 * time.Hour)
			}
		},
		"pause": func(s fixture, open bool) { s.edit(func(g *spec) { g.Paused = !open }) },
	} {
		for _, until := range []v1alpha1.Phase{v1alpha1.PhaseDraining, v1alpha1.PhaseDrained, v1alpha1.PhaseFinishing} {
			t.Run(name+" when "+string(until), func(t *testing.T) {
				s := newFixture(t, spec{Window: window}, "w1 w2", wantsReboot)
				s.scale("record", "remedy")
				for d := s.drains()[0]; d.Status.Phase != until; d = s.drains()[0] {
					s.Step(map[v1alpha1.Phase]string{"": "drain", v1alpha1.PhaseDraining: "drain", v1alpha1.PhaseDrained: "finish"}[d.Status.Phase], d.Name)
				}

				turn(s, false)
				s.Step("finish", s.drains()[0].Name)
				s.run()
				assert.Empty(t, s.Operations())
				assert.False(t, s.Node("w1").Spec.Unschedulable)
				assert.Empty(t, s.Node("w1").Annotations[v1alpha1.AnnotationMarks])

				turn(s, true)
				assert.Equal(t, []string{"w1", "w2"}, s.finishAll())
			})
		}
	}
}

func TestTheSurplusIsTakenFromTheNodesThatAreNotBusy(t *testing.T) {
	s := newFixture(t, spec{Size: size(2)}, "w1 w2 w3")
	s.Put(build.Pod("job-2", "w2", protected), build.Pod("job-3", "w3", protected))
	s.scale()
	assert.Equal(t, []string{"Destroy w1"}, s.out())
}
