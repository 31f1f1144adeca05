package budget_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// model is a cluster of Ready nodes whose drains take their steps in any order, and on any earlier read.
type model struct {
	budget.State
	limit   int
	version int
	swaps   []func()
}

func newModel(t *rapid.T) *model {
	size, percent := rapid.IntRange(1, 30).Draw(t, "nodes"), rapid.IntRange(1, 60).Draw(t, "percent")
	m := &model{State: state(fmt.Sprint(percent, "%"), nodes.States{}, nil), limit: (size*percent + 99) / 100}
	for i := range size {
		m.Nodes[fmt.Sprint(i)] = nodes.State{Ready: true, ControlPlane: i < 3}
	}
	for i := range rapid.IntRange(1, 20).Draw(t, "drains") {
		m.Drains = append(m.Drains, of(fmt.Sprint(rapid.IntRange(0, size-1).Draw(t, "node")), func(d *drain) {
			d.Name, d.Status.Phase = fmt.Sprint("d", i), v1alpha1.PhaseQueued
			d.Spec.Then = rapid.SampledFrom([]v1alpha1.Then{v1alpha1.ThenHold, v1alpha1.ThenReboot}).Draw(t, "then")
		}))
	}
	return m
}

// decide cordons for a drain that is in the ledger. For another, it leaves a compare-and-swap to be made later.
func (m *model) decide(d *drain) {
	switch admission, read := m.Admit(d, now), m.version; {
	case admission.Blocker != nil:
	case admission.Entries == nil:
		d.Status.Phase = v1alpha1.PhaseDraining
		m.cordon(d.Spec.NodeName, true)
	default:
		m.swaps = append(m.swaps, func() {
			if m.version == read {
				m.Ledger.Entries, m.version = admission.Entries, read+1
			}
		})
	}
}

func (m *model) cordon(name string, on bool) {
	node := m.Nodes[name]
	node.Cordoned = on
	m.Nodes[name] = node
}

func (m *model) delete(d *drain) {
	m.Drains = slices.DeleteFunc(m.Drains, func(other *drain) bool { return other == d })
	m.cordon(d.Spec.NodeName, slices.ContainsFunc(m.Drains, func(other *drain) bool { return started(other) && other.Spec.NodeName == d.Spec.NodeName }))
}

func started(d *drain) bool { return d.Status.Phase == v1alpha1.PhaseDraining }

func (m *model) check(t *rapid.T) {
	out, controlPlaneOut := 0, 0
	for _, n := range m.Nodes {
		if n.Cordoned {
			out++
			if n.ControlPlane {
				controlPlaneOut++
			}
		}
	}
	require.LessOrEqual(t, out, m.limit)
	require.LessOrEqual(t, controlPlaneOut, 1)
	require.Equal(t, m.limit, m.Limits()[0].Max)
}

func TestNoOrderOfStepsExceedsTheBudgetAndEveryDrainGetsItsTurn(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t)
		for range 100 {
			d := rapid.SampledFrom(m.Drains).Draw(t, "drain")
			switch step := rapid.IntRange(0, 9).Draw(t, "step"); {
			case step == 9 && len(m.Drains) > 1:
				m.delete(d)
			case step > 5 && len(m.swaps) > 0:
				m.swaps[len(m.swaps)-1-rapid.IntRange(0, len(m.swaps)-1).Draw(t, "swap")]()
			default:
				m.decide(d)
			}
			m.check(t)
		}
		for len(m.Drains) > 0 {
			for _, d := range m.Drains {
				m.swaps = nil
				m.decide(d)
				for _, swap := range m.swaps {
					swap()
					m.decide(d)
				}
			}
			m.check(t)
			i := slices.IndexFunc(m.Drains, started)
			require.GreaterOrEqual(t, i, 0, "no node is out, and no drain starts")
			m.delete(m.Drains[i])
		}
	})
}
