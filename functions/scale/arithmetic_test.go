package scale

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

func TestVersionSkew(t *testing.T) {
	const refused = "the update is refused, because on n1 "
	for _, tc := range []struct {
		kubelet, target, server string
		drains                  int
		reason                  string
	}{
		{"v1.33.5", "v1.33.6", "v1.33.0", 1, ""},
		{"v1.33.5", "v1.33.4", "v1.33.5", 1, ""},
		{"v1.33.5", "v1.34.0", "v1.34.3-gke.1", 1, ""},
		{"v1.9.5", "v1.10.0", "v1.10.0", 1, ""},
		{"v1.34.3-eks-1", "v1.34.3", "v1.34.3", 0, ""},
		{"v1.33.5", "v1.32.9", "v1.34.3", 0, refused + "v1.33.5 to v1.32.9 is a minor downgrade: replace the node instead"},
		{"v1.32.5", "v1.34.0", "v1.34.3", 0, refused + "v1.32.5 to v1.34.0 skips a minor version: go to v1.33 first"},
		{"v1.33.5", "v2.0.0", "v2.0.0", 0, refused + "v1.33.5 to v2.0.0 skips a minor version: go to v1.34 first"},
		{"v1.33.5", "v1.34.0", "v1.33.9", 0, refused + "kubelet v1.34.0 would be newer than the API server, v1.33.9: update the API server first"},
		{"fake", "v1.34.0", "v1.34.3", 0, refused + `cannot read the version "fake"`},
	} {
		t.Run(tc.kubelet+" to "+tc.target, func(t *testing.T) {
			node := build.Node("n1", build.With(func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = tc.kubelet }))
			s := state{group: build.Group("g", v1alpha1.NodeGroupSpec{KubeletVersion: tc.target}), nodes: []*corev1.Node{node}, serverVersion: tc.server}
			plan := planOf(t, scaler{}, s, answer{})
			assert.Len(t, plan.Actions, 1+tc.drains+len(plan.Waiting), "the status, the drains, and a call for a person if it is refused")
			assert.ElementsMatch(t, slices.DeleteFunc([]string{tc.reason}, func(s string) bool { return s == "" }), plan.Waiting)
		})
	}
}

// planOf plans for nodes that have no pods.
func planOf(t require.TestingT, f scaler, s state, pool answer) function.Plan {
	s.pods = map[string][]*corev1.Pod{}
	for _, node := range s.nodes {
		s.pods[node.Name] = nil
	}
	plan, err := f.planFor(context.Background(), nil, s, pool, time.Now())
	require.NoError(t, err)
	return plan
}

// model is a pool and its cluster, in memory. It is its own provider.
type model struct {
	unused
	t                *rapid.T
	state            state
	booting          []string
	created, serial  int
	target, limit    int
	controlPlaneSize int
}

func (m *model) Pool(context.Context, string) (provider.Pool, error) {
	pool := provider.Pool{Size: len(m.state.nodes) + len(m.booting)}
	for _, n := range m.state.nodes {
		pool.ProviderIDs = append(pool.ProviderIDs, n.Spec.ProviderID)
	}
	for _, name := range m.booting {
		pool.ProviderIDs = append(pool.ProviderIDs, cloud.ProviderID(name))
	}
	return pool, nil
}

func (m *model) Grow(_ context.Context, _ string, size int) error {
	for range size - len(m.state.nodes) - len(m.booting) {
		m.booting, m.created = append(m.booting, m.name()), m.created+1
	}
	return nil
}

func (m *model) name() string {
	m.serial++
	return fmt.Sprintf("n%02d", m.serial)
}

func (m *model) join(name string) *corev1.Node {
	node := build.Node(name, build.Label(corev1.LabelTopologyZone, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(m.t, "zone")))
	if m.controlPlaneSize > 0 {
		build.ControlPlane(node)
	}
	m.state.nodes = append(m.state.nodes, node)
	return node
}

// staying returns the nodes that have no drain and are as wanted.
func (m *model) staying(wanted func(*corev1.Node) bool) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(m.state.nodes), func(n *corev1.Node) bool {
		return !wanted(n) || slices.ContainsFunc(m.state.drains, func(d *v1alpha1.NodeDrain) bool { return d.Spec.NodeName == n.Name })
	})
}

func unflagged(n *corev1.Node) bool { return n.Annotations[v1alpha1.AnnotationReplace] == "" }

// destroy takes a new drain, and checks that the group can do without its machine.
func (m *model) destroy(d *v1alpha1.NodeDrain) {
	node := m.staying(func(n *corev1.Node) bool { return n.Name == d.Spec.NodeName })[0]
	m.state.drains = append(m.state.drains, d)
	keeping, ready := m.staying(unflagged), m.staying(func(n *corev1.Node) bool { return unflagged(n) && nodes.Ready(n) })
	inZone := func(of *corev1.Node) int {
		return len(m.staying(func(n *corev1.Node) bool {
			return unflagged(n) && n.Labels[corev1.LabelTopologyZone] == of.Labels[corev1.LabelTopologyZone]
		}))
	}
	require.GreaterOrEqual(m.t, len(keeping), m.target, "machines left")
	switch {
	case !unflagged(node):
		require.GreaterOrEqual(m.t, len(ready), m.target, "unflagged nodes that are Ready")
	case nodes.Ready(node):
		require.Len(m.t, ready, len(keeping), "the unhealthy go first")
		for _, other := range keeping {
			require.GreaterOrEqual(m.t, inZone(node)+1, inZone(other), "the fullest zone goes first")
		}
	}
	if m.controlPlaneSize > 0 {
		require.Greater(m.t, 2*len(m.staying(nodes.Ready)), m.controlPlaneSize, "a majority of the control plane")
	}
}

func (m *model) step() {
	f := scaler{Env: function.Env{Settings: function.DefaultSettings(), Provider: m}}
	for _, action := range planOf(m.t, f, m.state, f.askPool(m.t.Context(), m.state.group)).Actions {
		require.NoError(m.t, action.Do(m.t.Context(), api{model: m}))
	}
	// Drains of dead nodes may pass queued ones, so each kind is bounded by itself.
	live := len(slices.DeleteFunc(slices.Clone(m.state.nodes), func(n *corev1.Node) bool { return !nodes.Ready(n) })) - len(m.staying(nodes.Ready))
	require.LessOrEqual(m.t, max(live, len(m.state.drains)-live), m.limit, "drains at once")
}

// advance lets one machine join or be destroyed, and reports whether any was about to.
func (m *model) advance() bool {
	pending := len(m.booting) + len(m.state.drains)
	if pending == 0 {
		return false
	}
	if i := rapid.IntRange(0, pending-1).Draw(m.t, "next"); i < len(m.booting) {
		m.join(m.booting[i])
		m.booting = slices.Delete(m.booting, i, i+1)
	} else {
		i -= len(m.booting)
		m.state.nodes = slices.DeleteFunc(m.state.nodes, func(n *corev1.Node) bool { return n.Name == m.state.drains[i].Spec.NodeName })
		m.state.drains = slices.Delete(m.state.drains, i, i+1)
	}
	return true
}

func TestAnyPoolReachesItsSizeWithNoMachineOrderedOrDestroyedInVain(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		m := &model{t: t, target: rapid.IntRange(0, 9).Draw(t, "T"), limit: rapid.IntRange(1, 4).Draw(t, "maxUnavailable")}
		m.state.group = build.Group("g", v1alpha1.NodeGroupSpec{Size: new(int32(m.target)), MaxUnavailable: new(intstr.FromInt(m.limit))})
		build.Annotation(v1alpha1.AnnotationAllowShrink, "true")(m.state.group)
		machines, flagged, dead := rapid.IntRange(0, 9).Draw(t, "M"), 0, 0
		if machines > 0 && rapid.Bool().Draw(t, "control plane") {
			m.controlPlaneSize, m.limit = machines, 1
		}
		for range machines {
			node := m.join(m.name())
			if rapid.IntRange(0, 3).Draw(t, "flag") == 3 {
				build.Annotation(v1alpha1.AnnotationReplace, "true")(node)
				flagged++
			}
			if rapid.IntRange(0, 5).Draw(t, "health") == 5 {
				node.Status.Conditions[0].Status = corev1.ConditionUnknown
				dead++
			}
		}

		m.step()
		order := max(0, m.target+flagged-machines)
		require.Equal(t, order, m.created, "T+R-M are ordered first")
		for m.advance() {
			for range rapid.IntRange(1, 2).Draw(t, "deliveries") {
				m.step()
			}
		}
		require.Equal(t, order, m.created, "and none later")

		if len(m.state.nodes) != m.target || len(m.staying(unflagged)) != m.target {
			require.NotEmpty(t, m.state.group.Status.Waiting, "it has stopped without a reason")
			require.True(t, dead > 0 || (m.controlPlaneSize > 0 && 2*m.target <= m.controlPlaneSize), "it has stopped without need: %v", m.state.group.Status.Waiting)
		}
	})
}

// unused stands for the methods that scale never calls.
type unused interface {
	provider.Provider
	provider.Scaler
}

// api takes the model's writes: new drains, and the group's status.
type api struct {
	client.Client
	model *model
}

type statusAPI struct {
	client.SubResourceWriter
	model *model
}

func (a api) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	if d, isDrain := obj.(*v1alpha1.NodeDrain); isDrain {
		a.model.destroy(d)
	}
	return nil
}

func (a api) Delete(_ context.Context, obj client.Object, _ ...client.DeleteOption) error {
	return fmt.Errorf("%s is withdrawn, although nothing has changed", obj.GetName())
}

func (a api) Status() client.SubResourceWriter { return statusAPI{model: a.model} }

func (a statusAPI) Update(_ context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
	a.model.state.group = obj.(*v1alpha1.NodeGroup)
	return nil
}

// Patch takes the group's checkpoint, which only a restore would read.
func (api) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}
