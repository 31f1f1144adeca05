package safety_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestAFreezeBlocksTheDisruptionsOfAProgramsOwnFunction(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("n1", build.Label("rack", "a")), build.Node("n2"),
		build.Freeze(v1alpha1.FreezeSpec{NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"rack": "a"}}}))
	doing := func(disruption string) function.Plan {
		return function.Plan{Actions: []function.Action{{Disruption: disruption, Do: func(context.Context, client.Client) error { return nil }}}}
	}
	confirming := doing("")
	confirming.Confirm = func(context.Context, client.Reader) (function.Plan, error) { return doing("Unplug"), nil }
	acts := func(plan function.Plan, node string) bool {
		all := app.Extensions{Functions: []func(function.Env) function.Function{func(function.Env) function.Function {
			return function.Function{Name: "own", About: function.Node, Plan: func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
				return plan, nil
			}}
		}}}.AllFunctions(function.Env{})
		f := all[len(all)-1]
		out := (&function.Runner{Client: h.Connect("failover")}).Step(t.Context(), f, f.RequestFor(node))
		require.NoError(t, out.Err)
		return len(out.Taken) > 0
	}
	assert.False(t, acts(doing("Unplug"), "n1"))
	assert.False(t, acts(confirming, "n1"))
	assert.True(t, acts(doing(""), "n1"), "it is no disruption")
	assert.True(t, acts(doing("Unplug"), "n2"), "the freeze does not select it")
	assert.True(t, acts(confirming, "n2"))
}
