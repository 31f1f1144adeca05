package engine

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func TestOnlyADrainsProgressIsWrittenFromTheCache(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{}, "d", assert.AnError)
	for name, c := range map[string]struct {
		function, cluster string
		phase             v1alpha1.Phase
		report            bool
		answer            error
		want              []string
	}{
		"progress":                              {"drain", "", v1alpha1.PhaseDraining, true, nil, []string{"cached"}},
		"progress, from a stale cache":          {"drain", "", v1alpha1.PhaseDraining, true, conflict, []string{"cached", "live"}},
		"an eviction or a new phase":            {"drain", "", v1alpha1.PhaseDraining, false, nil, []string{"live"}},
		"a report that pins a Node UID":         {"drain", "", v1alpha1.PhaseQueued, true, nil, []string{"live"}},
		"a remote cluster's, which may be down": {"drain", "edge", v1alpha1.PhaseDraining, true, nil, []string{"live"}},
		"another function's report":             {"rack", "", v1alpha1.PhaseDraining, true, nil, []string{"live"}},
	} {
		var applied []string
		live := function.Function{Name: c.function, Plan: func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
			applied = append(applied, "live")
			return function.Plan{}, nil
		}}
		cached := function.Plan{
			Object: &v1alpha1.NodeDrain{Spec: v1alpha1.NodeDrainSpec{Cluster: c.cluster}, Status: v1alpha1.NodeDrainStatus{Phase: c.phase}},
			Actions: []function.Action{{Report: c.report, Do: func(context.Context, client.Client) error {
				applied = append(applied, "cached")
				return c.answer
			}}},
		}
		d := &Delivery{Runner: &function.Runner{Log: slog.New(slog.DiscardHandler)}, InProcess: []function.Function{live}}
		require.NoError(t, d.deliver(t.Context(), c.function, cached, function.Request{}, time.Now()), name)
		assert.Equal(t, c.want, applied, name)
	}
}
