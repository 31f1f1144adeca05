package function_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func step(t *testing.T, actions ...function.Action) (taken []string, err error) {
	t.Helper()
	f := about(func(function.Request) (function.Plan, error) { return function.Plan{Actions: actions}, nil })
	out := runner().Step(t.Context(), f, function.Request{})
	for _, a := range out.Taken {
		taken = append(taken, a.Object)
	}
	return taken, out.Err
}

func ending(object string, err error) function.Action {
	return action(object, func(context.Context) error { return err })
}

func independent(a function.Action) function.Action {
	a.Independent = true
	return a
}

func TestAFailureStopsWhatFollowsUnlessItIsIndependent(t *testing.T) {
	broken := ending("b", errors.New("broken"))
	taken, err := step(t, ending("a", nil), broken, ending("c", nil))
	require.EqualError(t, err, "touch b: broken")
	assert.Equal(t, []string{"a"}, taken)

	taken, err = step(t, independent(broken), independent(ending("c", nil)), ending("d", nil))
	require.EqualError(t, err, "touch b: broken")
	assert.Equal(t, []string{"c", "d"}, taken)
}

func TestAPanicFailsOnlyItsStep(t *testing.T) {
	bug := action("a", func(context.Context) error { panic("bug") })
	for _, a := range []function.Action{bug, independent(bug)} {
		_, err := step(t, a)
		require.ErrorContains(t, err, "panicked: bug")
	}
}

func TestAPlanWhoseObjectIsANilPointerLosesOnlyItsEvent(t *testing.T) {
	var deleted *corev1.Node
	f := about(func(function.Request) (function.Plan, error) {
		return function.Plan{Object: deleted, Actions: []function.Action{ending("a", nil)}}, nil
	})
	out := runner().Step(t.Context(), f, function.Request{})
	require.NoError(t, out.Err)
	assert.Len(t, out.Taken, 1)
}

func TestAnActionThatHangsLeavesTimeForTheStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := action("slow", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		taken, err := step(t, independent(hang), action("report", context.Context.Err))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []string{"report"}, taken)

		began := time.Now()
		_, err = step(t, hang)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 20*time.Second, time.Since(began), "on the virtual clock")
	})
}

func TestALostCompareAndSwapIsDecidedAgainButNotForEver(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{Resource: "nodes"}, "n1", errors.New("changed"))
	for losses, want := range map[int]error{3: nil, 1000: conflict} {
		passes := 0
		f := about(func(function.Request) (function.Plan, error) {
			passes++
			if passes > losses {
				return function.Idle("someone else has done it"), nil
			}
			return function.Plan{Actions: []function.Action{ending("a", conflict)}}, nil
		})
		require.ErrorIs(t, runner().Step(t.Context(), f, function.Request{}).Err, want)
		assert.Equal(t, min(losses+1, 25), passes)
	}
}

func TestConfirmReplacesThePlan(t *testing.T) {
	f := about(func(function.Request) (function.Plan, error) {
		return function.Plan{
			Actions: []function.Action{ending("a", errors.New("taken"))},
			Confirm: func(context.Context, client.Reader) (function.Plan, error) {
				return function.Wait(time.Time{}, "it runs"), nil
			},
		}, nil
	})
	r, observed := runner(), ""
	r.Observe = func(out function.Outcome) { observed = out.Reason }
	require.NoError(t, r.Step(t.Context(), f, function.Request{}).Err)
	assert.Equal(t, "waiting: it runs", observed)
}

func TestEachStepRunsSoManyActionsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		slow := function.Action{Independent: true, Do: func(context.Context, client.Client) error {
			running.Add(1)
			defer running.Add(-1)
			time.Sleep(100 * time.Millisecond)
			return nil
		}}
		f := function.Function{Name: "many", Plan: func(context.Context, client.Reader, function.Request, time.Time) (function.Plan, error) {
			return function.Plan{Actions: slices.Repeat([]function.Action{slow}, 200)}, nil
		}}
		runner := &function.Runner{Log: slog.New(slog.DiscardHandler)}
		var steps sync.WaitGroup
		for _, want := range []int32{128, 256, 384} {
			steps.Go(func() { assert.Len(t, runner.Step(t.Context(), f, function.Request{}).Taken, 200) })
			synctest.Wait()
			assert.Equal(t, want, running.Load())
		}
		steps.Wait()
	})
}

type recorded []string

func (r *recorded) Record(e *corev1.Event) error {
	*r = append(*r, e.InvolvedObject.Name+" "+e.Type+" "+e.Reason+": "+e.Message)
	return nil
}

func TestEachObjectGetsTheEventOfItsOwnActionsInOrder(t *testing.T) {
	named := func(name string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	plain, warns, quiet, again := ending("a", nil), ending("b", nil), ending("c", nil), ending("d", nil)
	warns.EventOn, warns.Warning = named("other"), "Suspected"
	quiet.EventOn, quiet.Quiet = named("third"), true
	f := about(func(function.Request) (function.Plan, error) {
		return function.Plan{Object: named("own"), Actions: []function.Action{plain, warns, quiet, again}}, nil
	})
	r, events := runner(), &recorded{}
	r.Client, r.Recorder = fake.NewClientBuilder().Build(), events
	require.NoError(t, r.Step(t.Context(), f, function.Request{}).Err)
	assert.Equal(t, &recorded{"own Normal Fake: touch a; touch d", "other Warning Suspected: touch b"}, events)
}
