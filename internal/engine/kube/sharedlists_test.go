package kube

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// slowLister takes two seconds over each list, whose one item is named for the number of the request.
type slowLister struct {
	client.Reader
	requests atomic.Int32
}

func (l *slowLister) List(ctx context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*v1alpha1.FreezeList).Items = []v1alpha1.Freeze{{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(int(l.requests.Add(1)))}}}
	select {
	case <-ctx.Done():
	case <-time.After(2 * time.Second):
	}
	return ctx.Err()
}

func TestStepsShareOnlyAnIdenticalListThatBeginsAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lists, server := &sharedLists{last: map[string]*sharedList{}}, &slowLister{}
		var steps sync.WaitGroup
		ask := func(want string, opts ...client.ListOption) {
			steps.Go(func() {
				var list v1alpha1.FreezeList
				if assert.NoError(t, lists.list(t.Context(), server, &list, opts...)) {
					assert.Equal(t, want, list.Items[0].Name)
					list.Items[0].Name = "each has a copy of its own"
				}
			})
			time.Sleep(time.Millisecond)
		}
		ask("1")
		ask("2", client.InNamespace("other"))
		ask("3", client.HasLabels{"other"})
		ask("4", client.Continue("other"))
		for range 50 {
			ask("5")
		}
		steps.Wait()
		assert.Empty(t, lists.last)
	})
}

func TestStepsDoNotRunOutOfTimeBehindOneAnothersSlowLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lists, server := &sharedLists{last: map[string]*sharedList{}}, &slowLister{}
		var steps sync.WaitGroup
		for range 100 {
			steps.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
				defer cancel()
				assert.NoError(t, lists.list(ctx, server, &v1alpha1.FreezeList{}))
			})
			time.Sleep(50 * time.Millisecond)
		}
		steps.Wait()
	})
}
