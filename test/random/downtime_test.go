package random_test

import (
	"reflect"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// whileStopped keeps nodekeeper down for some minutes. The world goes on, and nothing is delivered.
func (w *world) whileStopped(meanwhile func()) {
	w.note("nodekeeper stops")
	stoppedAt := w.Now()
	w.stopped = true
	meanwhile()
	w.pass(pick(w, 2*time.Minute, 7*time.Minute, 40*time.Minute))
	w.note("nodekeeper starts again")
	w.stopped, w.resumedAt = false, w.Now()
	w.Resume(stoppedAt)
	w.process.Restart()
}

// restore makes nodekeeper's objects again from a backup: with their metadata and spec, but with new UIDs and creation
// times, and no status. A backup leaves out an object that is being deleted, so that one stays as it is.
func (w *world) restore() {
	w.note("nodekeeper's objects are restored from a backup")
	var restored []client.Object
	for _, list := range []client.ObjectList{
		&v1alpha1.NodeDrainList{}, &v1alpha1.NodeGroupList{}, &v1alpha1.NodeHealthPolicyList{}, &v1alpha1.NodeMachineList{},
		&v1alpha1.FailoverPolicyList{}, &v1alpha1.ClusterFailoverPolicyList{}, &v1alpha1.FreezeList{}, &v1alpha1.NodeDisruptionList{}, &v1alpha1.DrainHookList{},
	} {
		require.NoError(w.t, w.List(w.t.Context(), list))
		require.NoError(w.t, meta.EachListItem(list, func(item runtime.Object) error {
			obj := item.(client.Object)
			obj.SetManagedFields(nil)
			status := reflect.ValueOf(obj).Elem().FieldByName("Status")
			if status.IsValid() {
				status.SetZero()
			}
			if obj.GetDeletionTimestamp() == nil {
				restored = append(restored, obj)
			}
			return nil
		}))
	}
	w.store(restored...)
}
