package fenceagents_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/providers/fenceagents"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
	"github.com/nodekeeper/nodekeeper/test/harness/bmc"
)

// These tests run the real fence_ipmilan and ipmitool against ipmi_sim.

var n1 = provider.Node{Name: "n1"}

func open(list string) (*fenceagents.Provider, error) {
	return fenceagents.New(func() ([]byte, error) { return []byte(list), nil })
}

func mustOpen(t *testing.T, list string) *fenceagents.Provider {
	t.Helper()
	p, err := open(list)
	require.NoError(t, err)
	return p
}

func newBMC(t *testing.T) *bmc.BMC { return bmc.New(t, "127.0.0.1", "true") }

func entry(node string, first *bmc.BMC, outlets ...*bmc.BMC) string {
	var devices []string
	for _, outlet := range outlets {
		devices = append(devices, outlet.Device())
	}
	return fmt.Sprintf("- {node: %s, agent: ipmilan, options: {%s}, fallback: [%s]}\n", node, first.Options(), strings.Join(devices, ", "))
}

// call has more time than nodekeeper gives one, since the tests share their machine.
func call(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func TestConformance(t *testing.T) {
	t.Parallel()
	list, bmcs := "machines:\n"+entry("first", newBMC(t)), map[string]*bmc.BMC{}
	p, err := fenceagents.New(func() ([]byte, error) { return []byte(list), nil })
	require.NoError(t, err)
	require.NoError(t, providertest.TestProvider(t.Context(), providertest.Harness{
		Provider: p,
		States:   []provider.State{provider.Running, provider.Stopped},
		NewMachine: func(state provider.State) provider.Node {
			name := fmt.Sprint("metal-", len(bmcs))
			bmcs[name] = newBMC(t)
			bmcs[name].Set(state == provider.Running)
			list += entry(name, bmcs[name])
			return provider.Node{Name: name}
		},
		Foreign:  []provider.Node{{Name: "unlisted"}},
		Restarts: func(node provider.Node) int { return strings.Count(bmcs[node.Name].Switched(), "1") },
	}))
}

func TestAResetDoesNotPowerOnAFencedMachine(t *testing.T) {
	t.Parallel()
	b := newBMC(t)
	p := mustOpen(t, "machines:\n"+entry("n1", b))
	require.NoError(t, p.PowerOff(call(t), n1))
	require.ErrorIs(t, p.Reset(call(t), n1), provider.ErrRefused)
	assert.Equal(t, "0", b.Switched())
}

func TestADeadBMCProvesNothing(t *testing.T) {
	t.Parallel()
	b := newBMC(t)
	b.Stop()
	_, err := mustOpen(t, "machines:\n"+entry("n1", b)).Lookup(call(t), n1)
	assert.ErrorContains(t, err, "fence_ipmilan status: ")
}

func TestAMachineWithTwoSuppliesIsOffOnlyWhenBothAre(t *testing.T) {
	t.Parallel()
	b, left, right := newBMC(t), newBMC(t), newBMC(t)
	p := mustOpen(t, "machines:\n"+entry("n1", b, left, right))
	state := func() provider.State {
		m, err := p.Lookup(call(t), n1)
		require.NoError(t, err)
		return m.State
	}
	left.Set(false)
	m, err := p.Lookup(call(t), n1)
	require.NoError(t, err)
	assert.Equal(t, provider.Running, m.State)
	assert.Contains(t, m.Warning, "device 1 of its fallback is off")
	b.Stop()
	assert.Equal(t, provider.Unknown, state())

	require.NoError(t, p.PowerOff(call(t), n1))
	assert.Equal(t, "0", right.Switched())
	assert.Equal(t, provider.Stopped, state())

	left.Stop()
	_, err = p.Lookup(call(t), n1)
	assert.ErrorContains(t, err, "and its fallback: fence_ipmilan status")
}

func TestAMisspeltOptionSwitchesNothing(t *testing.T) {
	t.Parallel()
	b, outlet := newBMC(t), newBMC(t)
	p := mustOpen(t, "machines:\n"+strings.Replace(entry("n1", b, outlet), "cipher: 3", "cipher: 3, pasword: hunter2", 1))
	err := p.PowerOff(call(t), n1)
	require.ErrorContains(t, err, "fence_ipmilan has no option pasword")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.Empty(t, b.Switched()+outlet.Switched())
}
