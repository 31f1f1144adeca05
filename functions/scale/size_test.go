package scale_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

func TestAGroupWithNoSizeIsLeftToItsAutoscaler(t *testing.T) {
	s := newFixture(t, spec{}, "w1", flagged)
	s.run()
	assert.Empty(t, s.Operations())
	assert.Empty(t, s.out())
	assert.Equal(t, []string{"replacing a machine needs spec.size; without it the group is left to its autoscaler"}, s.status().Waiting)
}

func TestAMachineThatIsStillBootingIsNotOrderedTwice(t *testing.T) {
	s := newFixture(t, spec{Size: size(2)}, "w1")
	var steps sync.WaitGroup
	for range 8 {
		steps.Go(func() { assert.NoError(t, s.Try("scale", "g").Err) })
	}
	steps.Wait()
	s.scale()
	s.Advance(14 * time.Minute)
	s.scale()
	assert.Equal(t, v1alpha1.GroupMaintaining, s.status().State)
	assert.Equal(t, []string{"yet to join: sim://g-new-1"}, s.status().Waiting)

	s.join("g-new-1")
	s.scale()
	assert.Equal(t, []string{"Create g-new-1"}, s.Operations())
	assert.Equal(t, v1alpha1.NodeGroupStatus{ObservedGeneration: 1, MatchesBuild: true, State: "Running", Machines: 2, Nodes: 2, Ready: 2}, s.status())
}

func TestAMachineThatNeverJoinsIsGivenUpOnAtABoundedCost(t *testing.T) {
	s := newFixture(t, spec{Size: size(2)}, "w1")
	for range 7 {
		s.scale()
		s.Advance(16 * time.Minute)
	}
	assert.Equal(t, []string{"Create g-new-1", "Create g-new-2", "Create g-new-3", "Create g-new-4"}, s.Operations())
	assert.Equal(t, []string{
		"gave up on sim://g-new-1, sim://g-new-2, sim://g-new-3, sim://g-new-4, which did not join within 15m: find out why, then delete the machine",
	}, s.status().Waiting)
	assert.Equal(t, v1alpha1.GroupRunning, s.status().State, "nothing is joining any more")
}

func TestAPoolThatCannotBeCountedIsLeftAsItIs(t *testing.T) {
	s := newFixture(t, spec{Size: size(1)}, "w1 w2")
	s.Cloud.Fail(http.StatusServiceUnavailable)
	s.scale()
	assert.Empty(t, s.out())
	assert.Contains(t, s.status().PoolError, "503")

	s.Settings.ProviderName = ""
	s.scale()
	assert.Equal(t, []string{
		"the machines cannot be counted: the provider cannot add or remove machines: remove spec.size, or set NODEKEEPER_PROVIDER to one that can",
	}, s.status().Waiting)
}

func TestAnOrderThatFailsIsReported(t *testing.T) {
	s := newFixture(t, spec{Size: size(2)}, "w1")
	s.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method != http.MethodGet && strings.HasPrefix(req.URL.Path, "/pools/") {
			return nil, errors.New("over quota")
		}
		return send()
	}
	for range 2 {
		require.Error(t, s.Try("scale", "g").Err)
	}
	assert.Contains(t, s.status().OrderError, "502")
	assert.Equal(t, []string{"the order for 2 machines has failed, and is being repeated: " + s.status().OrderError}, s.status().Waiting)

	s.Intercept = nil
	s.scale()
	assert.Empty(t, s.status().OrderError)
}

func TestAFlaggedMachineGoesOnlyOnceItsReplacementIsReady(t *testing.T) {
	s := newFixture(t, spec{Size: size(2)}, "w1 w2")
	s.EditNode("w1", flagged)
	s.run()
	s.join("g-new-1")
	s.SetReady("g-new-1", corev1.ConditionFalse)
	s.run()
	assert.Empty(t, s.out())
	assert.Equal(t, []string{"a machine is replaced only once 2 others are in service"}, s.status().Waiting)

	s.Recover("g-new-1")
	s.run()
	s.vanish("w1")
	assert.Equal(t, []string{"Create g-new-1", "Delete w1"}, s.Operations())
	assert.Empty(t, s.out())
	assert.Equal(t, v1alpha1.NodeGroupStatus{ObservedGeneration: 1, MatchesBuild: true, State: "Running", Machines: 2, Nodes: 2, Ready: 2}, s.status())
}

func TestAMachineThatGoesDuringAnOrderIsNotOrderedAgain(t *testing.T) {
	s := newFixture(t, spec{Size: size(1)}, "w1 w2")
	s.scale("record", "remedy", "drain")
	s.Step("finish", s.drains()[0].Name)
	s.edit(func(g *spec) { g.Size = size(3) })
	s.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method != http.MethodGet && strings.HasPrefix(req.URL.Path, "/pools/") {
			s.Cloud.Forget("w2")
		}
		return send()
	}
	s.scale()
	assert.Equal(t, []string{"Create g-new-1", "Create g-new-2"}, s.Operations())
}

func TestTheSurplusGoesUnhealthyFirstThenFromTheFullestZone(t *testing.T) {
	s := newFixture(t, spec{Size: size(3), MaxUnavailable: atOnce(3)}, "")
	for zone, names := range map[string]string{"a": "a1 a2 a3", "b": "b1 b2", "c": "c1"} {
		s.join(names, build.Label(corev1.LabelTopologyZone, zone))
	}
	s.Fail("b1")
	s.scale()
	assert.Equal(t, []string{"Destroy b1"}, s.out(), "one zone at a time")
	s.vanish("b1")
	assert.Subset(t, s.out(), []string{"Destroy a2", "Destroy a3"})
	assert.NotContains(t, s.out(), "Destroy c1")
}

func TestAnAilingControlPlaneNodeIsNotShedWhileThereAreWorkers(t *testing.T) {
	s := newFixture(t, spec{Size: size(4)}, "w1 w2 cp1 cp2 cp3")
	s.Fail("cp3")
	s.scale()
	assert.Equal(t, []string{"Destroy w2"}, s.out())
}

func TestOnlyThePoolsOwnMachinesAreCountedOrDestroyed(t *testing.T) {
	s := newFixture(t, spec{Size: size(1)}, "w1")
	s.join("pet", flagged)
	s.Cloud.Set(cloud.Machine{Name: "pet"})
	s.join("w1-old-name", build.With(func(n *corev1.Node) { n.Spec.ProviderID = cloud.ProviderID("w1") }))
	s.Cloud.Forget("w1-old-name")
	s.Fail("w1-old-name")
	s.scale()
	assert.Empty(t, s.out())
	assert.Empty(t, s.Operations())
	assert.Equal(t, []string{"pet", "w1-old-name"}, s.status().OutsidePool)
	assert.Contains(t, s.status().Waiting, "pet cannot be replaced, because pool g has no machine for it")
}

func TestAMachineThatIsWantedAfterAllIsNotDestroyed(t *testing.T) {
	for name, tc := range map[string]struct {
		flag   bool
		change func(fixture)
		want   []string
	}{
		"the size is put back":  {false, func(s fixture) { s.edit(func(g *spec) { g.Size = size(3) }) }, nil},
		"the size is removed":   {false, func(s fixture) { s.edit(func(g *spec) { g.Size = nil }) }, nil},
		"another node fails":    {false, func(s fixture) { s.Fail("w1") }, []string{"Destroy w1"}},
		"its replacement fails": {true, func(s fixture) { s.Fail("w1") }, nil},
		"the flag was a mistake": {true, func(s fixture) {
			s.EditNode("w3", build.Annotation(v1alpha1.AnnotationReplace, "false"))
			s.EditNode("w1", flagged)
		}, []string{"Destroy w1"}},
		"another machine vanishes": {false, func(s fixture) { s.Cloud.Forget("w1") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, spec{Size: size(2)}, "w1 w2 w3")
			if tc.flag {
				s.EditNode("w3", flagged)
			}
			s.Put(build.Pod("web-1", "w3"))
			s.run()
			require.True(t, s.Node("w3").Spec.Unschedulable)

			tc.change(s)
			s.scale("release")
			assert.Equal(t, tc.want, s.out())
			assert.False(t, s.Node("w3").Spec.Unschedulable)
			assert.Empty(t, s.Operations())
		})
	}
}

func TestADeadNodeIsReplacedAlthoughARolloutWaitsForItsSlot(t *testing.T) {
	s := newFixture(t, spec{Size: size(3)}, "w1 w2 w3")
	s.Fail("w3")
	s.EditNode("w1", wantsReboot)
	s.run()
	s.EditNode("w3", flagged)
	s.run()
	s.join("g-new-1")
	s.run()
	s.vanish("w3")
	assert.Equal(t, []string{"Create g-new-1", "Delete w3", "Restart w1"}, s.Operations())
}

func TestAControlPlaneIsNeverShrunkBelowAMajority(t *testing.T) {
	s := newFixture(t, spec{Size: size(2), MaxUnavailable: atOnce(5)}, "cp1 cp2 cp3 cp4 cp5")
	tooSmall := "a control plane of 5 is never shrunk below 3 in one change: set spec.size to at least that"
	s.run()
	assert.Empty(t, s.out())
	assert.Equal(t, []string{tooSmall}, s.status().Waiting)

	s.edit(func(g *spec) { g.Size = size(3) })
	s.run()
	assert.Equal(t, []string{"Destroy cp5"}, s.out(), "one at a time")
	s.edit(func(g *spec) { g.Size = size(2) })
	s.vanish("cp5")
	assert.Equal(t, []string{tooSmall}, s.status().Waiting, "it is still measured against five")

	s.edit(func(g *spec) { g.Size = size(3) })
	s.run()
	s.vanish("cp4")
	assert.Equal(t, []string{"Delete cp5", "Delete cp4"}, s.Operations())
	assert.EqualValues(t, 3, s.status().ControlPlane)
}

func TestAWorkerIsNoReplacementForAControlPlaneNode(t *testing.T) {
	s := newFixture(t, spec{Size: size(3)}, "cp1 cp2 cp3")
	s.EditNode("cp1", flagged)
	s.scale()
	s.join("g-new-1")
	s.scale()
	assert.Empty(t, s.out())
	assert.Equal(t, []string{"removing cp1 would leave fewer than 3 control-plane nodes in service (safety promise 2): wait for another to be in service, or raise spec.size"}, s.status().Waiting)

	s.EditNode("g-new-1", build.ControlPlane)
	s.scale()
	assert.Equal(t, []string{"Destroy cp1"}, s.out())
}
