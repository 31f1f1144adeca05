package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

var (
	inPool      = build.Label("pool", "web")
	wantsReboot = build.Annotation(v1alpha1.AnnotationReboot, "boot-0")
	protected   = build.Annotation(v1alpha1.AnnotationDoNotDisrupt, "true")
)

func pastReboot(node string, at time.Time, took time.Duration) *v1alpha1.NodeDisruption {
	return &v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: v1alpha1.NodeDisruptionSpec{
		NodeName: node, What: "Reboot", Outcome: "Completed", Ended: true, StartedAt: metav1.NewTime(at), ChangedAt: metav1.NewTime(at.Add(took)),
	}}
}

func rolloutOf(t *testing.T, h *functiontest.Harness) (r rollout) {
	out, _ := execute(t, h, "plan", "--group", "web", "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(out), &r), out)
	return r
}

func TestPlanDrawsARolloutsTimeline(t *testing.T) {
	h := functiontest.ForCommands(t)
	h.Epoch = time.Date(2100, 1, 1, 21, 0, 0, 0, time.UTC)
	onClock(t, h.Now)
	h.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_MAX_UNAVAILABLE": "3"}), build.PodTemplate("nodekeeper-reboot"))
	for i, zone := range []string{"a", "a", "a", "b", "b", "b", "b"} {
		h.Put(build.Node(fmt.Sprint("ip-10-0-0-", i+1, ".eu-west-1.compute.internal"), inPool, wantsReboot, build.Label(corev1.LabelTopologyZone, "eu-west-1"+zone)))
	}
	node := func(i int) string { return fmt.Sprint("ip-10-0-0-", i, ".eu-west-1.compute.internal") }
	h.EditNode(node(7), build.Cordoned)
	h.Put(build.Pod("train-1", node(1), protected, build.RunsOnce), build.Pod("db-0", node(5), build.Stateful), build.PDB("db", "db", build.Counted(1, 1, 1)))
	h.Put(build.Group("web", v1alpha1.NodeGroupSpec{
		Paused: true, MaxUnavailable: new(intstr.FromInt32(3)), Window: &v1alpha1.Window{Start: "22:00", End: "23:00"},
		Rollout: v1alpha1.Rollout{Patience: &metav1.Duration{Duration: 2 * time.Hour}},
	}))
	assert.Equal(t, []string{"Reboot"}, rolloutOf(t, h).NoHistory)

	h.Put(pastReboot(node(2), h.Now().Add(-time.Hour), 20*time.Minute))
	goldenAtEachWidth(t, h, "rollout", 2, "plan", "--group", "web")
}

func TestStatusShowsARolloutsProgressAndTheTimeLeft(t *testing.T) {
	h := functiontest.ForCommands(t)
	h.Epoch = time.Now().Truncate(time.Second)
	onClock(t, h.Now)
	h.Put(build.Node("n1", inPool), build.Node("n2", inPool, wantsReboot), build.Node("n3", inPool, wantsReboot), build.Group("web", v1alpha1.NodeGroupSpec{}))
	h.Put(pastReboot("n1", h.Now().Add(-time.Hour), 7*time.Minute))
	h.Settle()
	h.Advance(2 * time.Minute)
	out, _ := execute(t, h, "status", "web")
	assert.Contains(t, out, "1 of 3 up to date; about 12m left")
}

func TestARolloutThatAProtectedPodHoldsPromisesNoEnd(t *testing.T) {
	h := functiontest.ForCommands(t)
	onClock(t, h.Now)
	h.Put(build.Node("n1", inPool, wantsReboot), build.Node("n2", inPool), build.Pod("train-1", "n1", protected, build.RunsOnce))
	h.Put(build.Group("web", v1alpha1.NodeGroupSpec{Rollout: v1alpha1.Rollout{Patience: &metav1.Duration{Duration: time.Minute}}}))
	h.Settle()
	h.Advance(2 * time.Minute)
	h.Settle()
	require.True(t, h.Node("n1").Spec.Unschedulable)
	out, _ := execute(t, h, "status", "web")
	assert.Contains(t, out, "plus however long it waits")
	assert.Contains(t, out, "default/train-1 opts out")

	out, _ = execute(t, h, "plan", "n1", "--wait-for-pods", "app=trian")
	assert.Contains(t, out, "--wait-for-pods selects no pod")
}

func TestAForecastIsBlockedByAProtectedPodThatNeverFinishes(t *testing.T) {
	h := functiontest.ForCommands(t)
	onClock(t, h.Now)
	h.Put(build.Node("n1", inPool, wantsReboot), build.Node("n2", inPool), build.Pod("web-1", "n1", protected))
	h.Put(build.Group("web", v1alpha1.NodeGroupSpec{Paused: true}))
	h.Settle()
	out, code := execute(t, h, "plan", "--group", "web")
	assert.Contains(t, out, "it never finishes by itself")
	assert.Equal(t, 2, code)
}

func TestAReplacementByAgeIsForecastToo(t *testing.T) {
	h := functiontest.ForCommands(t)
	onClock(t, h.Now)
	h.Put(build.Node("n1", inPool), build.Node("n2", inPool), build.Pod("api-1", "n1"), build.Pod("api-2", "n2"), build.PDB("api", "api", build.Counted(2, 1, 2)))
	h.Put(build.Group("web", v1alpha1.NodeGroupSpec{Paused: true, Size: new(int32(2)), MaxAge: &metav1.Duration{Duration: 24 * time.Hour}}))
	h.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_PROVIDER": "aws"}))
	h.Settle()
	h.Advance(25 * time.Hour)
	r := rolloutOf(t, h)
	require.Len(t, r.Batches, 2)
	for _, b := range r.Batches {
		assert.Equal(t, "Destroy", b.What)
		assert.Empty(t, b.Blockers)
	}
	assert.WithinDuration(t, h.Now().Add(30*time.Minute), r.EndsAt, time.Minute)
}

// seededGroup returns a paused group of a few nodes, which differ in all that the order depends on.
func seededGroup(t *testing.T, seed uint64) *functiontest.Harness {
	h, random := functiontest.ForCommands(t), rand.New(rand.NewPCG(seed, 0))
	h.Epoch = time.Now().Add(time.Hour).Truncate(time.Second)
	h.Settings.MaxUnavailable = intstr.FromInt32(1 + random.Int32N(3))
	h.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_MAX_UNAVAILABLE": h.Settings.MaxUnavailable.String()}))
	for i := range 7 {
		node := build.Node(fmt.Sprint("n", i), inPool, build.Label("rack", fmt.Sprint(random.IntN(3))), build.Label(corev1.LabelTopologyZone, fmt.Sprint(random.IntN(2))))
		if random.IntN(6) > 0 {
			wantsReboot(node)
		}
		if random.IntN(5) == 0 {
			build.ControlPlane(node)
		}
		h.Put(node)
		if random.IntN(4) == 0 {
			h.Put(build.Pod("job-"+node.Name, node.Name, protected, build.RunsOnce))
		}
	}
	h.Put(build.Group("web", v1alpha1.NodeGroupSpec{
		Paused: true, MaxUnavailable: new(intstr.FromInt32(1 + random.Int32N(3))), MinReadySeconds: 600 * random.Int32N(2),
		Rollout: v1alpha1.Rollout{TopologyKey: []string{"", "rack"}[random.IntN(2)], Patience: &metav1.Duration{Duration: time.Duration(random.IntN(3)) * 30 * time.Minute}},
	}))
	h.Settle()
	return h
}

func TestTheForecastsOrderIsTheRealOne(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			h := seededGroup(t, seed)
			onClock(t, h.Now)
			var foreseen, seen [][]string
			r := rolloutOf(t, h)
			for _, b := range r.Batches {
				foreseen = append(foreseen, slices.Sorted(slices.Values(b.Nodes)))
			}

			group := build.Group("web", v1alpha1.NodeGroupSpec{})
			h.Edit(t, group, func() { group.Spec.Paused = false })
			for h.Now().Before(r.EndsAt.Add(assumedDrain)) {
				// The group sees all the nodes that have come back at once, as the forecast takes it to.
				h.Settle("finish", "release")
				h.Settle("scale", "drain", "finish", "release")
				var out []string
				for _, name := range strings.Fields("n0 n1 n2 n3 n4 n5 n6") {
					if h.Node(name).Spec.Unschedulable {
						out = append(out, name)
						h.Remove(t, build.Pod("job-"+name, name))
					}
				}
				h.Settle("drain", "finish")
				for _, name := range out {
					h.Boot(name)
				}
				if len(out) > 0 {
					seen = append(seen, out)
				}
				h.Advance(assumedDrain)
			}
			assert.Equal(t, foreseen, seen)
			assert.NotEmpty(t, seen)
		})
	}
}

func TestTimesAreTakenAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2027, 1, 4, 20, 0, 0, 0, time.UTC)
	for _, typed := range []string{"2027-01-04T22:00:00Z", " 2027-01-04t22:00z ", "2027-01-04 23:00+01:00", "2h", "120M"} {
		got, err := parseTime("--deadline", typed, now)
		require.NoError(t, err)
		assert.True(t, got.Time.Equal(now.Add(2*time.Hour)), typed)
	}
	for _, typed := range []string{"2027-01-04T22:00:00", "22:00", "tomorrow", "2d"} {
		_, err := parseTime("--deadline", typed, now)
		assert.ErrorContains(t, err, "neither a time with its zone")
	}
}

func TestReleaseEndsTodaysDrainAndLeavesNextWeeks(t *testing.T) {
	h := functiontest.ForCommands(t)
	h.Nodes("n1")
	_, code := execute(t, h, "drain", "n1", "--not-before", "168h", "--deadline", "170h", "--wait=false")
	require.Zero(t, code)
	h.Settle()
	out, code := execute(t, h, "drain", "n1", "--wait=false")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "to start it now, give --not-before 0s")

	h.Put(build.Drain("today", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDeleteNode}))
	out, _ = execute(t, h, "release", "n1")
	assert.Contains(t, out, "its scheduled drain stays")
	out, _ = execute(t, h, "release", "n1")
	assert.Equal(t, "n1: released\n", out)
}
