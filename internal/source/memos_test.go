package source

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/build"
)

func TestAResultIsSharedUntilWhatItReadChanges(t *testing.T) {
	shared, plans, computed := &memos{readers: newReaders()}, newReaders(), 0
	plan := func(subject string, failure error) int {
		result, err := kube.Memoize(tracker{nil, shared, func(what read) { plans.add(subject, what) }}, "queue", func(r client.Reader) (int, error) {
			r.(tracker).note(read{kind: "NodeDrain"})
			computed++
			return computed, failure
		})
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
