package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

type synced struct{ cache.Informer }

func (synced) HasSynced() bool { return true }

// bench is a scheduler of one function about nodes, on a clock that the test moves. Its cache has Nodes and ConfigMaps.
type bench struct {
	*Scheduler
	t     *testing.T
	clock time.Time
	woken map[string]time.Duration
}

func newBench(t *testing.T, plan func(b *bench, r client.Reader) (function.Plan, error)) *bench {
	b := &bench{t: t, clock: time.Unix(1e9, 0), woken: map[string]time.Duration{}}
	objects := fake.NewClientBuilder().WithObjects(build.Node("n1"), build.Node("n2")).Build()
	watched := cachedKind{reader: objects, informer: synced{}}
	cache := &Cache{live: &kube.Client{Client: objects}, kinds: map[string]cachedKind{"Node": watched, "ConfigMap": watched}}
	f := function.Function{Name: "f", About: function.Node}
	f.Plan = func(_ context.Context, r client.Reader, _ function.Request, _ time.Time) (function.Plan, error) {
		return plan(b, r)
	}
	b.Scheduler = NewScheduler(cache, []function.Function{f}, func() time.Time { return b.clock }, func(task Task, after time.Duration) {
		if earlier, waiting := b.woken[task.Subject]; !waiting || after < earlier {
			b.woken[task.Subject] = after
		}
	})
	return b
}

func (b *bench) plan(subject string) (*Due, error) {
	clear(b.woken)
	return b.Plan(b.t.Context(), Task{"f", subject})
}

// wakes returns the subjects that a change wakes, and after how long.
func (b *bench) wakes(before, after client.Object) map[string]time.Duration {
	clear(b.woken)
	b.Changed(Change{Before: before, After: after})
	return b.woken
}

func TestAPlanThatDoesNotNameItsSubjectIsSentAboutIt(t *testing.T) {
	due, err := newBench(t, func(*bench, client.Reader) (function.Plan, error) { return planOn("a"), nil }).plan("n1")
	require.NoError(t, err)
	assert.Equal(t, event.Data{Node: "n1"}, due.Plan.About)
}

func TestAPlanThatPanicsIsTriedAgainLessAndLessOften(t *testing.T) {
	b := newBench(t, func(*bench, client.Reader) (function.Plan, error) { panic("a bug") })
	for _, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		due, err := b.plan("n1")
		require.EqualError(t, err, "panicked: a bug")
		assert.Nil(t, due)
		assert.Equal(t, want, b.woken["n1"])
		b.clock = b.clock.Add(want)
	}
}

func TestAPlanIsMadeAgainAtTheTimeThatItNames(t *testing.T) {
	b := newBench(t, func(b *bench, _ client.Reader) (function.Plan, error) {
		return function.Wait(b.clock.Add(time.Hour), "an hour"), nil
	})
	due, err := b.plan("n1")
	require.NoError(t, err)
	assert.Nil(t, due)
	assert.Equal(t, time.Hour, b.woken["n1"])
}

func TestChangesGatherForLongerTheMoreTheyCost(t *testing.T) {
	for takes, want := range map[time.Duration]time.Duration{0: 0, time.Millisecond: 8 * time.Millisecond, time.Second: maxGather} {
		b := newBench(t, func(b *bench, r client.Reader) (function.Plan, error) {
			b.clock = b.clock.Add(takes)
			_, err := kube.Find[corev1.ConfigMap](t.Context(), r, "nodekeeper", "read")
			return function.Plan{}, err
		})
		for _, subject := range []string{"n1", "n2"} {
			_, err := b.plan(subject)
			require.NoError(t, err)
		}
		assert.Equal(t, map[string]time.Duration{"n1": want, "n2": want}, b.wakes(nil, build.ConfigMap("read", nil)))
		assert.Empty(t, b.wakes(nil, build.ConfigMap("unread", nil)))
		assert.Equal(t, map[string]time.Duration{"n1": 0}, b.wakes(nil, build.Node("n1")), "a change to the subject itself never waits")
	}
}

func TestAResultIsSharedUntilWhatItReadChanges(t *testing.T) {
	var computed int
	var failure error
	cordons := kube.NewView(func(n *corev1.Node) bool { return n.Spec.Unschedulable })
	b := newBench(t, func(_ *bench, r client.Reader) (function.Plan, error) {
		return kube.Recent(t.Context(), r, "outer", kube.Live, func(ctx context.Context, r client.Reader) (function.Plan, error) {
			computed++
			_, err := kube.Recent(ctx, r, "inner", kube.MaxAge, func(ctx context.Context, r client.Reader) (function.Plan, error) {
				return function.Plan{}, r.List(ctx, &corev1.NodeList{}, cordons)
			})
			return function.Plan{}, errors.Join(err, failure)
		})
	})
	computedBy := func(subject string) int {
		_, err := b.plan(subject)
		require.ErrorIs(t, err, failure)
		return computed
	}
	failure = errors.New("no answer")
	assert.Equal(t, 1, computedBy("n1"))
	failure = nil
	assert.Equal(t, 2, computedBy("n1"), "an error is not kept")
	assert.Len(t, b.wakes(build.Node("n3"), build.Node("n3", build.Label("other", "x"))), 1, "the view does not see that label")
	assert.Equal(t, 2, computedBy("n2"))
	assert.Len(t, b.wakes(build.Node("n3"), build.Node("n3", build.Cordoned)), 3)
	assert.Equal(t, 3, computedBy("n2"))
	assert.Len(t, b.wakes(build.Node("n3"), nil), 3)
	assert.Equal(t, 4, computedBy("n2"))
}

func TestAResultThatReadsWhatIsNotWatchedAges(t *testing.T) {
	computed := 0
	b := newBench(t, func(_ *bench, r client.Reader) (function.Plan, error) {
		return kube.Recent(t.Context(), r, "secrets", kube.MaxAge, func(ctx context.Context, r client.Reader) (function.Plan, error) {
			computed++
			return function.Plan{}, r.List(ctx, &corev1.SecretList{})
		})
	})
	for _, want := range []int{1, 1, 2} {
		_, err := b.plan("n1")
		require.NoError(t, err)
		assert.Equal(t, want, computed)
		b.clock = b.clock.Add(kube.MaxAge / 2)
	}
}
