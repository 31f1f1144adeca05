package scale_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

type spec = v1alpha1.NodeGroupSpec

var (
	flagged     = build.Annotation(v1alpha1.AnnotationReplace, "true")
	wantsReboot = build.Annotation(v1alpha1.AnnotationReboot, "boot-0")
)

func size(n int32) *int32 { return &n }

func atOnce(n int32) *intstr.IntOrString { return new(intstr.FromInt32(n)) }

// fixture is the group g. Only its own limit holds it back, not the cluster's.
type fixture struct {
	*functiontest.Harness
	t *testing.T
}

func newFixture(t *testing.T, groupSpec spec, names string, options ...build.Option) fixture {
	s := fixture{functiontest.New(t), t}
	s.Settings.MaxUnavailable = intstr.FromString("100%")
	s.Put(build.Group("g", groupSpec))
	s.join(names, options...)
	return s
}

// join adds nodes to the group. Those named cp* are of the control plane.
func (s fixture) join(names string, options ...build.Option) {
	for _, name := range strings.Fields(names) {
		node := build.Node(name, append(slices.Clone(options), build.Label("pool", "g"))...)
		if strings.HasPrefix(name, "cp") {
			build.ControlPlane(node)
		}
		s.Put(node)
	}
}

func (s fixture) edit(change func(*spec)) {
	group := build.Group("g", spec{})
	s.Edit(s.t, group, func() { change(&group.Spec) })
}

// scale has the pool counted, as its timer would, and settles scale and the other named functions.
func (s fixture) scale(others ...string) {
	s.t.Helper()
	s.Step("scale", "g")
	s.Settle(append(others, "scale")...)
}

// run is scale with all that carries a drain through.
func (s fixture) run() {
	s.t.Helper()
	s.scale("record", "remedy", "drain", "finish", "release", "reap", "cleanup")
}

func (s fixture) status() v1alpha1.NodeGroupStatus {
	group := build.Group("g", spec{})
	s.Load(s.t, group)
	return group.Status
}

func (s fixture) drains() []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(s.t, s.List(s.t.Context(), &list))
	return list.Items
}

// out returns the drains, as "Reboot w1".
func (s fixture) out() (out []string) {
	for _, d := range s.drains() {
		out = append(out, string(d.Spec.Then)+" "+d.Spec.NodeName)
	}
	return out
}

// vanish plays a destroyed machine's kubelet falling silent, until its Node is reaped.
func (s fixture) vanish(name string) {
	s.t.Helper()
	s.SetReady(name, corev1.ConditionUnknown)
	s.run()
	s.Advance(2 * time.Minute)
	s.run()
	require.False(s.t, s.Has(s.t, build.Node(name)))
}

func TestTheStateSumsTheGroupUp(t *testing.T) {
	s := newFixture(t, spec{}, "w1 w2 w3")
	s.run()
	assert.Equal(t, v1alpha1.NodeGroupStatus{ObservedGeneration: 1, MatchesBuild: true, State: "Running", Nodes: 3, Ready: 3}, s.status())
	s.Writes()
	s.Step("scale", "g")
	assert.Empty(t, s.Writes(), "a second step")

	s.EditNode("w1", wantsReboot)
	s.scale()
	assert.Equal(t, v1alpha1.NodeGroupStatus{ObservedGeneration: 1, MatchesBuild: true, State: "Maintaining", Nodes: 3, Ready: 3, Outdated: 1, Draining: 1}, s.status())
	s.run()
	s.Fail("w1")
	s.scale()
	assert.Equal(t, v1alpha1.NodeGroupStatus{ObservedGeneration: 1, MatchesBuild: true, State: "Maintaining", Nodes: 3, Ready: 2, Outdated: 1, Rebooting: 1}, s.status())

	s.Fail("w2")
	s.scale()
	assert.Equal(t, v1alpha1.GroupDegraded, s.status().State)
	assert.Equal(t, []string{"not in service, for no planned reason: w2"}, s.status().Waiting)
}

func TestANewNodeIsJoiningUntilItsTimeRunsOut(t *testing.T) {
	s := newFixture(t, spec{}, "w1", build.With(func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionFalse }))
	s.scale()
	assert.Equal(t, v1alpha1.GroupMaintaining, s.status().State)
	s.Advance(16 * time.Minute)
	s.scale()
	assert.Equal(t, v1alpha1.GroupDegraded, s.status().State)
}
