package engine

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestAResultIsSharedUntilWhatItReadChanges(t *testing.T) {
	shared, plans, computed := &memos{readers: newReaders()}, newReaders(), 0
	plan := func(subject string, failure error) int {
		result, err := kube.Memo[int]{Key: "queue", Compute: func(_ context.Context, r client.Reader) (int, error) {
			r.(tracker).note(read{kind: "NodeDrain"})
			computed++
			return computed, failure
		}}.Read(t.Context(), tracker{nil, shared, func(what read) { plans.add(subject, what) }})
		require.Equal(t, failure, err)
		return result
	}
	change := func(obj client.Object) []string {
		stale := sets.New[string]()
		plans.each(shared.forget(touches(nil, obj)), func(subject string) { stale.Insert(subject) })
		return sets.List(stale)
	}
	assert.Equal(t, 1, plan("a", errors.New("no answer")))
	assert.Equal(t, 2, plan("a", nil), "an error is not kept")
	assert.Empty(t, change(build.Pod("web-1", "a")))
	assert.Equal(t, 2, plan("b", nil))

	assert.Equal(t, []string{"a", "b"}, change(build.Drain("d", "a", v1alpha1.NodeDrainSpec{})))
	assert.Equal(t, 3, plan("b", nil))
}

func TestASearchForSurgedPodsIsRepeatedOnlyWhenOneOfThoseChanges(t *testing.T) {
	plans, pods := newReaders(), &podCache{SharedIndexInformer: toolscache.NewSharedIndexInformer(nil, &corev1.Pod{}, 0, nil)}
	cache := &clusterCache{kinds: map[string]cachedKind{"Pod": {reader: pods, informer: pods}}}
	for subject, opts := range map[string][]client.ListOption{"all": nil, "surged": {client.HasLabels{v1alpha1.LabelSurged}}} {
		reader := tracker{cache: cache, note: func(what read) { plans.add(subject, what) }}
		require.ErrorIs(t, reader.List(t.Context(), &corev1.PodList{}, append(opts, client.MatchingFields{kube.NodeNameField: "a"})...), errNotSynced)
	}
	change := func(before, after *corev1.Pod) []string {
		was, err := pack(before.DeepCopy())
		require.NoError(t, err)
		is, err := pack(after.DeepCopy())
		require.NoError(t, err)
		stale := sets.New[string]()
		plans.each(touches(objectOf(was), objectOf(is)), func(subject string) { stale.Insert(subject) })
		return sets.List(stale)
	}
	plain, surged := build.Pod("web-1", "a"), build.Pod("web-1", "a", build.Label(v1alpha1.LabelSurged, "5d8f7c9b6d"))
	assert.Equal(t, []string{"all"}, change(plain, plain))
	assert.Equal(t, []string{"all", "surged"}, change(plain, surged))
	assert.Equal(t, []string{"all", "surged"}, change(surged, plain))
}
