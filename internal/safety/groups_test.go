package safety_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// withGroup returns the group g, of the nodes g-1 and so on, and a node outside it.
func withGroup(t *testing.T, size int, groupSpec v1alpha1.NodeGroupSpec) fixture {
	s := newFixture(t, 5, simulation.Names("g", size), build.Label("pool", "g"))
	s.Nodes("other")
	s.Put(build.Group("g", groupSpec))
	s.Settle()
	return s
}

func sized(n int32) v1alpha1.NodeGroupSpec { return v1alpha1.NodeGroupSpec{Size: &n} }

func (s fixture) editGroup(change func(*v1alpha1.NodeGroup)) {
	group := build.Group("g", v1alpha1.NodeGroupSpec{})
	s.Edit(s.t, group, func() { change(group) })
}

func (s fixture) resize(n int32) { s.editGroup(func(g *v1alpha1.NodeGroup) { g.Spec.Size = &n }) }

func (s fixture) waiting() []string {
	group := build.Group("g", v1alpha1.NodeGroupSpec{})
	s.Load(s.t, group)
	return group.Status.Waiting
}

func TestAMachineIsNotDestroyedOnceTheSizeIsPutBack(t *testing.T) {
	s := withGroup(t, 3, sized(3))
	s.resize(2)
	s.Settle("scale", "drain")
	s.resize(3)
	s.Settle("finish")
	assert.Equal(t, "Drained: the group needs its machine after all (safety promise 6): see `nodekeeper status g`", s.state("g-3"), "scale is slow")

	s.Cloud.Fail(http.StatusBadGateway)
	s.Settle()
	assert.Empty(t, s.drains(), "it is withdrawn though the pool cannot be counted")
	assert.Empty(t, s.cordoned([]string{"g-3"}))
	assert.Empty(t, s.Operations())
}

func TestAMachineIsNotDestroyedWhileItsPoolCannotBeCountedOrItsGroupIsGone(t *testing.T) {
	s := withGroup(t, 3, sized(3))
	s.resize(2)
	s.Settle("scale", "drain")
	s.Cloud.Fail(http.StatusBadGateway)
	s.Step("scale", "g")
	s.Cloud.Fail(0)
	s.Settle("finish")
	assert.Contains(t, s.state("g-3"), "it is not known whether group g can spare the machine")

	s.Remove(t, build.Group("g", v1alpha1.NodeGroupSpec{}))
	s.Settle()
	assert.Equal(t, "Drained: group g, which asked for this, has been deleted (safety promise 6): delete this NodeDrain", s.state("g-3"))
	assert.Empty(t, s.Operations())
}

func TestARolloutStaysStoppedAfterItsBrokenNodeIsReaped(t *testing.T) {
	s := withGroup(t, 4, v1alpha1.NodeGroupSpec{MaxUnavailable: new(intstr.FromInt32(2))})
	s.Put(build.Pod("web-1", "g-2"))
	for _, name := range simulation.Names("g", 4) {
		s.EditNode(name, build.Annotation(v1alpha1.AnnotationReboot, "boot-0"))
	}
	s.Settle()
	s.Fail("g-1")
	s.Machine("g-1", provider.Gone)
	s.Settle()
	s.Advance(s.Settings.ReapAfter + time.Second)
	s.Settle("remedy", "reap")
	require.False(t, s.Has(t, build.Node("g-1")))
	s.Settle("scale")
	s.ShutDown()
	s.Settle()

	broken := s.drainOf("g-1")
	stopped := "the rollout has stopped, because NodeDrain " + broken.Name + " is Failed (safety promise 7): see why, then delete "
	assert.Equal(t, []string{"Restart g-1"}, s.Operations())
	assert.Contains(t, s.waiting(), stopped+"it")
	assert.Equal(t, "Drained: "+stopped+"that NodeDrain", s.state("g-2"), "it had started already")

	s.Remove(t, broken)
	s.Settle()
	assert.ElementsMatch(t, []string{"Restart g-1", "Restart g-2", "Restart g-3"}, s.Operations())
}

func TestAPausedGroupAddsNoNoExecuteTaint(t *testing.T) {
	s := withGroup(t, 2, v1alpha1.NodeGroupSpec{Paused: true})
	s.editGroup(func(g *v1alpha1.NodeGroup) {
		g.Spec.Taints = []v1alpha1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoExecute}}
	})
	s.Settle()
	assert.Empty(t, s.Node("g-1").Spec.Taints)
	assert.Equal(t, []string{"the taint gpu would evict pods, so it waits until the group is not paused (safety promise 6)"}, s.waiting())

	s.editGroup(func(g *v1alpha1.NodeGroup) { g.Spec.Paused = false })
	s.Settle()
	assert.Len(t, s.Node("g-1").Spec.Taints, 1)
}

func TestRemovingMostOfAPoolNeedsTheAnnotation(t *testing.T) {
	for _, c := range []struct {
		from, to int32
		waits    bool
	}{{4, 0, true}, {2, 0, true}, {5, 2, true}, {4, 2, false}, {1, 0, false}} {
		s := withGroup(t, int(c.from), sized(c.from))
		s.resize(c.to)
		s.Settle()
		if c.waits {
			assert.Empty(t, s.drains())
			assert.Equal(t, []string{fmt.Sprintf("a size of %d would remove %d of %d machines, which needs `kubectl annotate nodegroup g nodekeeper.io/allow-shrink=true` (safety promise 6)",
				c.to, c.from-c.to, c.from)}, s.waiting())
			s.editGroup(func(g *v1alpha1.NodeGroup) { build.Annotation("nodekeeper.io/allow-shrink", "true")(g) })
			s.Settle()
		}
		assert.Len(t, s.Operations(), 1, c)
	}
}

func TestATypingMistakeInTheSelectorOrdersNothing(t *testing.T) {
	s := withGroup(t, 2, sized(2))
	s.editGroup(func(g *v1alpha1.NodeGroup) { g.Spec.Selector.MatchLabels["pool"] = "gg" })
	s.Settle()
	s.Advance(time.Hour)
	s.Settle()
	assert.Empty(t, s.Operations())
	assert.Equal(t, []string{"no machine is ordered or removed, because the selector misses Nodes of the pool's machines: g-1, g-2 (safety promise 6): " +
		"fix spec.selector, or label those Nodes"}, s.waiting())
}

func TestANodeWhoseLabelComesLateCallsNobodyUntilItsTimeToJoinHasPassed(t *testing.T) {
	s := withGroup(t, 2, sized(2))
	s.EditNode("g-2", build.Label("pool", "none"))
	s.pass(s.Settings.JoinTimeout - time.Minute)
	assert.Empty(t, s.History(t))
	s.pass(2 * time.Minute)
	assert.Equal(t, []string{"Upkeep NodeGroup/g NeedsPerson"}, s.History(t))
}
