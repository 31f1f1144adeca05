package finish_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/functions/finish"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// hooked is a drain that waits for a pod, and the provider whose termination waits for that drain.
type hooked struct {
	fixture
	answer error
	calls  []string
}

func newHooked(t *testing.T) *hooked {
	h := &hooked{fixture: newFixture(t)}
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
	build.Annotation(v1alpha1.AnnotationHook, `{"pool":"asg","name":"drain","token":"t-1"}`)(d)
	h.Put(build.Pod("web-1", "n1"), d)
	h.Settle("drain")
	require.NoError(t, h.finish())
	require.Empty(t, h.calls, "a pod is still shutting down")
	return h
}

func (h *hooked) Lookup(context.Context, provider.Node) (provider.Machine, error) {
	return provider.Machine{State: provider.Running}, nil
}

func (h *hooked) CompleteHook(_ context.Context, node provider.Node, hook provider.Hook) error {
	h.calls = append(h.calls, hook.Pool+"/"+hook.Name+"/"+hook.Token+" "+node.ProviderID)
	return h.answer
}

func (h *hooked) finish() error {
	runner := function.Runner{Client: h.Connect("finish"), Now: h.Now, Log: slog.New(slog.DiscardHandler)}
	f := finish.New(function.Env{Settings: h.Settings, Provider: h})
	return runner.Step(h.t.Context(), f, function.Request{Data: event.Data{Drain: "d"}}).Err
}

func TestALifecycleHookIsCompletedOnceWhenTheDrainEnds(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(*hooked)
		want string
	}{
		"drained":      {func(h *hooked) { h.ShutDown() }, "asg/drain/t-1 sim://n1"},
		"timed out":    {func(h *hooked) { h.Advance(2 * time.Hour) }, "asg/drain/t-1 sim://n1"},
		"Node deleted": {func(h *hooked) { h.Remove(h.t, h.Node("n1")) }, "asg/drain/t-1 "},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHooked(t)
			tc.end(h)
			h.Settle("drain")
			assert.Equal(t, []functiontest.Event{{Function: "finish", Subject: "d"}}, h.Due("finish"))
			require.NoError(t, h.finish())
			require.NoError(t, h.finish())
			assert.Equal(t, []string{tc.want}, h.calls)
		})
	}
}

func TestAHookIsTriedAgainAfterAnErrorButNotAfterARefusal(t *testing.T) {
	h := newHooked(t)
	h.ShutDown()
	h.Settle("drain")
	h.answer = errors.New("throttled")
	require.ErrorContains(t, h.finish(), "throttled")
	h.answer = provider.ErrRefused
	require.NoError(t, h.finish())
	assert.Len(t, h.calls, 2)
	assert.Empty(t, h.Due("finish"))
}

// paused is a provider whose deletions wait on two hooks, as in an Auto Scaling group.
type paused struct {
	hooked
	pending []provider.Hook
}

func (p *paused) Delete(context.Context, provider.Node) error {
	p.pending = []provider.Hook{{Pool: "asg", Name: "drain"}, {Pool: "asg", Name: "ship-logs"}}
	return nil
}

func (p *paused) ExtendHook(context.Context, provider.Node, provider.Hook) error { return nil }

func (p *paused) PendingHooks(context.Context, provider.Node) ([]provider.Hook, error) {
	return p.pending, nil
}

func TestADestroyCompletesOurHookAndOutlastsAnothers(t *testing.T) {
	p := &paused{hooked: hooked{fixture: newFixture(t)}}
	p.UseProvider(p)
	p.Settings.LifecycleHooks = []string{"drain"}
	p.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	p.Step("finish", "d")
	for range 8 {
		p.Step("finish", "d")
		p.Advance(p.Settings.FinishTimeout / 4)
	}
	assert.Equal(t, []string{"asg/drain/ sim://n1"}, slices.Compact(p.calls))
	assert.Equal(t, v1alpha1.PhaseFinishing, p.drain().Status.Phase)

	p.pending = nil
	p.Advance(p.Settings.FinishTimeout)
	p.Step("finish", "d")
	assert.Equal(t, v1alpha1.PhaseFailed, p.drain().Status.Phase, "a machine that runs on with no hook to wait for")
}
