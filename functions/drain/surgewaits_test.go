package drain_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var oneUnavailable = build.With(func(d *appsv1.Deployment) {
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1))}
})

func TestASurgedPodKeepsServingThroughRolloutsThatFindNoRoom(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		w := withWeb(t)
		w.drain(surging)
		w.Reconcile()
		if stopped {
			w.StartRollout("web", "i")
			w.ScaleReplicaSet("web-h", 0)
			w.delete("d")
		} else {
			w.ScaleReplicaSet(w.StartRollout("web", "i"), 0)
			w.StartRollout("web", "j")
			w.ScaleReplicaSet("web-h", 0)
		}
		w.Reconcile()
		w.after(20 * time.Minute)
		require.Contains(t, w.Running(), "web-h-1")

		did := append(w.startReplacements(), w.after(3*time.Second)...)
		assert.Contains(t, did, evictWeb, "a pod of the newest ReplicaSet replaces it")
	}
}

func TestADrainWaitsForARolloutThatIsUnfinishedOrPaused(t *testing.T) {
	for why, paused := range map[string]bool{"its Deployment is in the middle of a rollout": false, "its Deployment's rollout is paused": true} {
		w := withWeb(t, build.With(func(d *appsv1.Deployment) { d.Spec.Paused = paused }))
		w.StartRollout("web", "i")
		w.Reconcile()
		w.drain(surging)
		assert.Empty(t, w.after(20*time.Minute))
		assert.Equal(t, []string{"RolloutInProgress: pod default/web-h-1 keeps serving, and cannot be surged yet, because " + why}, w.blockers("d"))
		assert.Contains(t, w.startReplacements(), evictWeb)
	}
}

func TestASurgedPodGoesWithItsDeploymentWhateverHoldsTheDrain(t *testing.T) {
	for name, end := range map[string]func(world){
		"scaled to zero": func(w world) { w.Scale("web", "web-h", 0) },
		"deleted":        func(w world) { w.Remove(t, build.Deployment("web", 1)) },
	} {
		w := withWeb(t)
		w.drain(surging)
		w.Reconcile()
		w.Put(build.PDB("web", "web", build.Counted(1, 1, 1)), build.Freeze(v1alpha1.FreezeSpec{}))
		assert.Empty(t, w.settle())
		end(w)
		assert.Equal(t, []string{evictWeb}, w.settle(), name)
		assert.NotContains(t, w.Running(), "web-h-1")
	}
}

// A replacement that needs the old pod's leader lock never becomes Ready beside it.
func TestAPodGivesWayToAReplacementThatIsNotReadyByTheProgressDeadline(t *testing.T) {
	soon := build.With(func(d *appsv1.Deployment) { d.Spec.ProgressDeadlineSeconds = new(int32(90)) })
	for name, c := range map[string]struct {
		spec    spec
		options []build.Option
		waits   time.Duration
		says    string
	}{
		"by default":                           {spec{}, nil, 10 * time.Minute, "10m"},
		"by default, at its own deadline":      {spec{}, []build.Option{soon}, 90 * time.Second, "1m30s"},
		"by default, at half the time-out":     {spec{Timeout: &metav1.Duration{Duration: 4 * time.Minute}}, nil, 2 * time.Minute, "2m"},
		"on request, if it may be unavailable": {surging, []build.Option{oneUnavailable}, 10 * time.Minute, "10m"},
	} {
		w := withWeb(t, c.options...)
		assert.Contains(t, w.drain(c.spec), surgeWeb, name)
		w.Reconcile()
		assert.Empty(t, w.after(c.waits-time.Second), name)
		assert.Equal(t, []string{evictWeb}, w.after(time.Second), name)
		assert.Equal(t, []string{"default/web-h-1: its replacement was not Ready within " + c.says}, w.status("d").NotSurged, name)
		w.ShutDown()
		assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle(), name)
	}
}

func TestByDefaultASurgeChangesHowAPodLeavesAndNeverWhether(t *testing.T) {
	w := withWeb(t)
	w.Put(build.PDB("web", "web", build.NoneUnavailable))
	w.Reconcile()
	assert.NotContains(t, w.drain(spec{}), surgeWeb)
	assert.Contains(t, w.blockers("d")[0], "BudgetNeverAllows")

	w = withWeb(t)
	w.StartRollout("web", "i")
	w.drain(spec{})
	assert.Empty(t, w.after(10*time.Minute-time.Second))
	assert.Equal(t, []string{evictWeb}, w.after(time.Second), "a rollout that never ends")

	w = withWeb(t, grace(3600))
	assert.Contains(t, w.drain(spec{OnTimeout: v1alpha1.OnTimeoutForce}), evictWeb, "a wait would cut its grace period short")
}

func TestWithoutItsRightsOnlyADrainThatWasToldToSurgeBlocks(t *testing.T) {
	for cause, refused := range map[string]func(*http.Request) bool{
		"nodekeeper lacks the rights": func(req *http.Request) bool { return strings.Contains(req.URL.Path, "/replicasets") },
		"the policy says no": func(req *http.Request) bool {
			return req.Method == http.MethodPatch && strings.HasSuffix(req.URL.Path, "/web-h-1")
		},
	} {
		w := withWeb(t)
		w.answer(refused, http.StatusForbidden, denial)
		w.drain(surging)
		w.after(20 * time.Minute)
		assert.Equal(t, []string{"CannotSurge: pod default/web-h-1 keeps serving, because it cannot be surged: " + cause}, w.blockers("d"))
		assert.Contains(t, w.status("d").Blockers[0].Fix, "let nodekeeper patch pods")
		assert.Equal(t, []string{"web-h-1"}, w.Running())

		w = withWeb(t)
		w.answer(refused, http.StatusForbidden, denial)
		assert.Contains(t, w.drain(spec{}), evictWeb)
		assert.Contains(t, w.status("d").NotSurged[0], cause)
	}
}

func TestPodsThatNeedNoSurgeCostTheSameFewReadsHoweverManyThereAre(t *testing.T) {
	reads := func(mode function.SurgeMode, deployments ...string) int {
		w := newWorld(t)
		w.stopClock()
		w.Settings.Surge = mode
		w.Nodes("n2")
		for _, name := range deployments {
			w.Deploy(build.Deployment(name, 2), "n1", "n2")
		}
		w.start()
		names := w.reads(func() { w.Step("drain", "d") })
		require.Len(t, w.Running(), len(deployments))
		assert.NotContains(t, strings.Join(names, " "), "replicasets")
		return len(names)
	}
	one := reads(function.SurgeAuto, "a")
	assert.Equal(t, one, reads(function.SurgeAuto, "a", "b", "c", "d"))
	assert.LessOrEqual(t, one, reads(function.SurgeOff, "a")+3, "one list of their replicas, and the two nodes that those are on")
}
