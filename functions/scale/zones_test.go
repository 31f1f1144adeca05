package scale_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestAReplacementStaysInItsZone(t *testing.T) {
	s := fixture{functiontest.New(t), t}
	node := func(name, zone string) *corev1.Node {
		return build.Node(name, build.Label("role", "worker"), build.Label(corev1.LabelTopologyZone, zone))
	}
	zones := []string{"a", "b", "c"}
	for _, zone := range zones {
		group := build.Group("workers-"+zone, spec{Size: size(2)})
		group.Spec.Selector = metav1.LabelSelector{MatchLabels: map[string]string{"role": "worker", corev1.LabelTopologyZone: zone}}
		s.Add(t, group)
		for _, name := range []string{zone + "1", zone + "2"} {
			s.Add(t, node(name, zone))
			s.Cloud.Set(cloud.Machine{Name: name, Pool: group.Name})
		}
	}
	run := func() { s.Settle("scale", "record", "remedy", "drain", "finish") }

	s.EditNode("b1", flagged)
	run()
	require.Equal(t, []string{"Create workers-b-new-1"}, s.Operations())
	s.Add(t, node("workers-b-new-1", "b"))
	run()
	s.Machine("c2", provider.Gone)
	s.Remove(t, build.Node("c2"))
	run()
	assert.Equal(t, []string{"Create workers-b-new-1", "Delete b1", "Create workers-c-new-1"}, s.Operations())
}

// warning is a provider whose pools have a warning.
type warning struct {
	provider.Provider
	provider.Scaler
}

func (w warning) Pool(ctx context.Context, name string) (provider.Pool, error) {
	pool, err := w.Scaler.Pool(ctx, name)
	pool.Warnings = []string{"zone rebalancing may terminate an instance"}
	return pool, err
}

func TestAPoolsWarningIsOnItsGroup(t *testing.T) {
	s := newFixture(t, spec{Size: size(1)}, "w1")
	p := s.Provider(nil)
	s.UseProvider(warning{p, p.(provider.Scaler)})
	s.scale()
	assert.Equal(t, []string{"zone rebalancing may terminate an instance"}, s.status().PoolWarnings)
	assert.Contains(t, strings.Join(s.Events(t, "g"), "\n"), "zone rebalancing may terminate an instance")
	assert.Equal(t, v1alpha1.GroupRunning, s.status().State)
}

// soldOut is a provider that has taken an order for one more machine, and cannot make it.
type soldOut struct {
	provider.Provider
	provider.Scaler
}

func (s soldOut) Pool(ctx context.Context, name string) (provider.Pool, error) {
	pool, err := s.Scaler.Pool(ctx, name)
	pool.Size++
	pool.ProvisioningError = "the zone is sold out"
	return pool, err
}

func TestAnOrderThatTheCloudCannotFillIsReportedAtOnceAndNotAddedTo(t *testing.T) {
	s := newFixture(t, spec{Size: size(3)}, "w1")
	p := s.Provider(nil)
	s.UseProvider(soldOut{p, p.(provider.Scaler)})
	for range 2 {
		s.scale()
		assert.Equal(t, "the zone is sold out", s.status().ProvisioningError)
		assert.Equal(t, []string{"no more machines are ordered while the provider cannot make one: the zone is sold out"}, s.status().Waiting)
		assert.Empty(t, s.Operations())
		s.Advance(time.Hour)
	}

	s.UseProvider(p)
	s.scale()
	assert.Empty(t, s.status().ProvisioningError)
	assert.Len(t, s.Operations(), 2)
}
