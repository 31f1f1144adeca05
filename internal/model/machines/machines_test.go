package machines_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// scripted answers by the first word of a node's name.
type scripted struct{ calls atomic.Int32 }

func (s *scripted) Lookup(_ context.Context, node provider.Node) (provider.Machine, error) {
	s.calls.Add(1)
	switch word, _, _ := strings.Cut(node.Name, "-"); word {
	case "foreign":
		return provider.Machine{}, provider.ErrNotMine
	case "broken":
		return provider.Machine{}, errors.New("throttled")
	default:
		return provider.Machine{State: provider.State(strings.ToUpper(word[:1]) + word[1:])}, nil
	}
}

func named(word string, n int, options ...build.Option) (nodes []client.Object) {
	for i := range n {
		nodes = append(nodes, build.Node(fmt.Sprint(word, "-", i), options...))
	}
	return nodes
}

func TestGoneIsBelievedOnlyOfAProviderThatSeesOtherMachines(t *testing.T) {
	down := build.With(func(n *corev1.Node) { n.Status.Conditions = nil })
	wrong := machines.ErrWrongAccount.Error()
	for name, c := range map[string]struct {
		others  []client.Object
		failure string
	}{
		"it sees another":                  {others: slices.Concat(named("gone", 40), named("running", 20))},
		"it sees one that is down":         {others: named("stopped", 1, down)},
		"there is no other":                {},
		"no other is its own":              {others: named("foreign", 3)},
		"all are gone":                     {named("gone", 100), wrong},
		"all of its few own are gone":      {slices.Concat(named("foreign", 20), named("gone", 1, down)), wrong},
		"it cannot answer about any other": {named("broken", 2), "checking that the provider can see other machines: throttled"},
	} {
		t.Run(name, func(t *testing.T) {
			gone, p := build.Node("gone-suspect"), &scripted{}
			r := fake.NewClientBuilder().WithObjects(gone).WithObjects(c.others...).Build()
			machine, err := machines.Lookup(t.Context(), r, p, gone)
			if c.failure == "" {
				require.NoError(t, err)
				assert.Equal(t, provider.Gone, machine.State)
			} else {
				require.EqualError(t, err, c.failure)
				assert.Empty(t, machine.State)
			}
			assert.LessOrEqual(t, p.calls.Load(), int32(22))
		})
	}
}

// slow takes that long over each answer, and never answers about a node whose name begins with "a-hangs".
type slow struct {
	scripted
	takes time.Duration
}

func (s *slow) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	answer := time.After(s.takes)
	if strings.HasPrefix(node.Name, "a-hangs") {
		answer = nil
	}
	select {
	case <-ctx.Done():
		return provider.Machine{}, ctx.Err()
	case <-answer:
		return s.scripted.Lookup(ctx, node)
	}
}

func TestGoneIsProvenThoughTheProviderIsSlowOrHangsForOtherMachines(t *testing.T) {
	for name, c := range map[string]struct {
		takes, within time.Duration
		others        []client.Object
	}{
		"every answer takes 4.5 s": {4500 * time.Millisecond, 9 * time.Second, named("running", 3)},
		"every answer takes 7.9 s": {7900 * time.Millisecond, 16 * time.Second, named("running", 3)},
		"most other machines hang": {0, 2 * time.Second, slices.Concat(named("a-hangs", 30), named("running", 1))},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, r := time.Now(), fake.NewClientBuilder().WithObjects(c.others...).Build()
			machine, err := machines.Lookup(t.Context(), r, &slow{takes: c.takes}, build.Node("gone-1"))
			require.NoError(t, err, name)
			assert.Equal(t, provider.Gone, machine.State, name)
			assert.LessOrEqual(t, time.Since(began), c.within, "%s, on the virtual clock", name)
		})
	}
}

func TestAnUnknownStateIsAnError(t *testing.T) {
	_, err := machines.Lookup(t.Context(), nil, &scripted{}, build.Node("asleep-1"))
	require.EqualError(t, err, `the provider answered with the unknown state "Asleep"`)
}

func TestAnOperationThatTheProviderLacksIsRefused(t *testing.T) {
	assert.Empty(t, machines.Operations(&scripted{}, provider.Machine{}))
	require.ErrorIs(t, machines.Do(t.Context(), &scripted{}, provider.Restart, build.Node("running-1")), provider.ErrRefused)
}

func TestPeriodicChecksAreSpreadOutAndComeOnceAPeriod(t *testing.T) {
	const period = 2 * time.Hour
	now, due := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC), 0
	for i := range 1000 {
		uid := types.UID(fmt.Sprint("uid-", i))
		plan := machines.Every(period, uid, now)
		require.WithinRange(t, now, plan.Tick, plan.Again)
		require.Equal(t, plan.Tick, machines.Every(period, uid, plan.Again.Add(-time.Millisecond)).Tick)
		require.Equal(t, function.Plan{Tick: plan.Again, Again: plan.Again.Add(period)}, machines.Every(period, uid, plan.Again))
		if !plan.Optional {
			due++
		}
	}
	assert.Less(t, due, 50)
}
