package safety_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// stepOwn takes a step of a program's own function that has this plan, and reports whether it acted.
func stepOwn(t *testing.T, h *functiontest.Harness, about function.Subject, subject string, plan function.Plan) bool {
	t.Helper()
	own := function.Function{Name: "own", About: about}
	own.Plan = func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
		return plan, nil
	}
	all := app.Extensions{Functions: []func(function.Env) function.Function{func(function.Env) function.Function { return own }}}.AllFunctions(function.Env{})
	f := all[len(all)-1]
	out := (&function.Runner{Client: h.Connect("failover")}).Step(t.Context(), f, f.RequestFor(subject))
	require.NoError(t, out.Err)
	return len(out.Taken) > 0
}

func disrupting(targets ...client.Object) (plan function.Plan) {
	for _, target := range targets {
		action := function.NewAction("cycle", target, "", func(context.Context, client.Client) error { return nil })
		action.Disruption = "Power cycle"
		plan.Actions = append(plan.Actions, action)
	}
	return plan
}

var rackA = v1alpha1.FreezeSpec{NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"rack": "a"}}}

func TestAFreezeGoesByTheNodeThatIsDisrupted(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("frozen", build.Label("rack", "a")), build.Node("free"), build.Freeze(rackA))
	for _, target := range []client.Object{build.Pod("web-1", "frozen"), h.Node("frozen"), build.Pod("web-1", "deleted")} {
		assert.False(t, stepOwn(t, h, function.Node, "free", disrupting(target)), target.GetName())
		assert.False(t, stepOwn(t, h, function.Cluster, "", disrupting(build.Pod("web-2", "free"), target)), target.GetName())
	}
	assert.True(t, stepOwn(t, h, function.Cluster, "", disrupting(build.Pod("web-2", "free"), h.Node("free"))))
	changesItsMind := disrupting(h.Node("free"))
	changesItsMind.Confirm = func(context.Context, client.Reader) (function.Plan, error) { return disrupting(h.Node("frozen")), nil }
	assert.False(t, stepOwn(t, h, function.Cluster, "", changesItsMind))
	assert.False(t, stepOwn(t, h, function.Drain, "d", disrupting(build.Pod("web-1", "frozen"))))
	assert.False(t, stepOwn(t, h, function.Cluster, "", disrupting(build.ConfigMap("any", nil))), "it could be any node")
}

func TestADisruptionIsEnteredInTheHistoryOfItsOwnNode(t *testing.T) {
	h := functiontest.New(t)
	h.Nodes("n1", "n2", "n3")
	require.True(t, stepOwn(t, h, function.Drain, "d", disrupting(build.Pod("web-1", "n2"))))
	require.Empty(t, h.History(t), "a drain has its own entry")

	require.True(t, stepOwn(t, h, function.Node, "n1", disrupting(build.Pod("web-1", "n2"))))
	assert.Equal(t, []string{"Power cycle n2 NodeNotReady"}, h.History(t))

	require.True(t, stepOwn(t, h, function.Cluster, "", disrupting(build.Pod("web-2", "n1"), build.Pod("web-3", "n1"), h.Node("n3"))))
	assert.ElementsMatch(t, []string{"Power cycle n1 NodeNotReady", "Power cycle n2 NodeNotReady", "Power cycle n3 NodeNotReady"}, h.History(t))
}

// kubectl sorts Events by their times, which are whole seconds, and then as they are listed.
func TestEventsAreListedInTheOrderOfTheirSteps(t *testing.T) {
	h := functiontest.New(t)
	h.Nodes("n1")
	var want, listed []string
	for i := range 10 {
		count := function.NewAction("count", h.Node("n1"), strconv.Itoa(i), func(context.Context, client.Client) error { return nil })
		stepOwn(t, h, function.Node, "n1", function.Plan{Object: h.Node("n1"), Actions: []function.Action{count}})
		want = append(want, count.String())
	}
	var events corev1.EventList
	require.NoError(t, h.List(t.Context(), &events, client.MatchingFields{"reason": "Own"}))
	for _, e := range events.Items {
		listed = append(listed, e.Message)
	}
	assert.Equal(t, want, listed)
}

func TestAFreezeBlocksTheDisruptionsOfAProgramsOwnFunction(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("n1", build.Label("rack", "a")), build.Node("n2"), build.Freeze(rackA))
	doing := func(disruption string) function.Plan {
		return function.Plan{Actions: []function.Action{{Disruption: disruption, Do: func(context.Context, client.Client) error { return nil }}}}
	}
	confirming := doing("")
	confirming.Confirm = func(context.Context, client.Reader) (function.Plan, error) { return doing("Unplug"), nil }
	acts := func(plan function.Plan, node string) bool { return stepOwn(t, h, function.Node, node, plan) }
	assert.False(t, acts(doing("Unplug"), "n1"))
	assert.False(t, acts(confirming, "n1"))
	assert.True(t, acts(doing(""), "n1"), "it is no disruption")
	assert.True(t, acts(doing("Unplug"), "n2"), "the freeze does not select it")
	assert.True(t, acts(confirming, "n2"))
}
