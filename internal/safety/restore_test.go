package safety_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app/uninstall"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// backUp returns all of nodekeeper's objects.
func (s fixture) backUp() (all []unstructured.Unstructured) {
	for _, kind := range []string{"NodeDrain", "NodeGroup", "NodeHealthPolicy", "NodeMachine", "Freeze", "NodeDisruption"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		require.NoError(s.t, s.List(s.t.Context(), list))
		all = append(all, list.Items...)
	}
	return all
}

// restore replaces them with those of a backup, as Velero would: with new UIDs and creation times, and no status.
func (s fixture) restore(backup []unstructured.Unstructured) {
	for _, obj := range s.backUp() {
		require.NoError(s.t, s.Patch(s.t.Context(), &obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
		s.Remove(s.t, &obj)
	}
	for _, obj := range slices.Backward(backup) {
		restored := obj.DeepCopy()
		delete(restored.Object, "status")
		restored.SetResourceVersion("")
		require.NoError(s.t, s.Create(s.t.Context(), restored))
	}
	s.Settle()
}

func TestARestoreChangesNothingForAnyDrain(t *testing.T) {
	s := newFixture(t, 4, six)
	s.Put(build.Pod("held-1", "n3"), build.PDB("held", "held", build.NoneUnavailable, build.Counted(1, 1, 1)))
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle()
	s.Boot("n1")
	s.request("n2", spec{})
	s.request("n3", spec{Timeout: &metav1.Duration{Duration: time.Minute}})
	s.request("n4", spec{Then: v1alpha1.ThenReboot})
	s.request("n5", spec{})
	s.pass(2 * time.Minute)
	s.request("n6", spec{})
	s.Settle()
	phases := func() (all []v1alpha1.Phase) {
		for _, d := range s.drains() {
			all = append(all, d.Status.Phase)
		}
		return all
	}
	want, history := []v1alpha1.Phase{"Completed", "Drained", "TimedOut", "Finishing", "Drained", "Queued"}, s.History(t)
	require.Equal(t, want, phases())

	for range 2 {
		s.restore(s.backUp())
		assert.Equal(t, want, phases())
		assert.Equal(t, []string{"n2", "n3", "n4", "n5"}, s.cordoned(six))
		assert.ElementsMatch(t, []string{"Restart n1", "Restart n4"}, s.Operations())
		assert.ElementsMatch(t, history, s.History(t))
	}

	s.Boot("n4")
	s.Remove(t, s.drainOf("n2"))
	s.Settle()
	assert.Equal(t, []string{"n3", "n5", "n6"}, s.cordoned(six))
}

func TestABackupFromBeforeARebootDoesNotRepeatIt(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.Put(build.Pod("web-1", "n1"))
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle()
	backup := s.backUp()
	s.ShutDown()
	s.Settle()
	s.Boot("n1")
	s.Settle()

	s.restore(backup)
	assert.Equal(t, "Completed", s.state("n1"))
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.Empty(t, s.cordoned(six[:3]))
}

func TestADrainThatIsMadeAgainFromItsManifestKeepsItsNode(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.request("n1", spec{})
	s.Settle()
	s.Remove(t, s.drainOf("n1"))
	s.request("n1", spec{})
	assert.NotContains(t, s.Settle("release"), "release Node n1")
	s.Settle()
	assert.Equal(t, "Drained", s.state("n1"))

	s.Remove(t, s.drainOf("n1"))
	s.Settle()
	assert.Empty(t, s.cordoned(six[:3]))
}

func TestACopyUnderAnotherNameIsANewRequest(t *testing.T) {
	s := newFixture(t, 2, six[:3])
	s.request("n1", spec{})
	s.Settle()
	copied := build.Drain("n2", "n2", spec{})
	copied.Annotations = s.drainOf("n1").Annotations
	s.Put(copied)
	s.Settle()
	assert.Equal(t, []string{"n1", "n2"}, s.cordoned(six[:3]))
}

func TestARestoreRegroupsNoNode(t *testing.T) {
	s := newFixture(t, 1, six[:3], inPool)
	older := build.Group("g", v1alpha1.NodeGroupSpec{})
	older.UID, older.Generation, older.CreationTimestamp = "older", 1, metav1.NewTime(s.Now().Add(-time.Hour))
	s.Store(t, older)
	s.Put(build.Group("a", v1alpha1.NodeGroupSpec{Selector: older.Spec.Selector}))
	s.Settle()

	s.restore(s.backUp())
	assert.Equal(t, "g", s.Node("n1").Labels[v1alpha1.LabelGroup])
}

// withStoppedRollout has a group whose reboot of n1 has failed. All three nodes still ask for one.
func withStoppedRollout(t *testing.T) fixture {
	s := newFixture(t, 3, six[:3], inPool)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{RebootWhen: rebootRequired}))
	s.askForReboot(six[:3]...)
	s.pass(time.Hour)
	require.Contains(t, s.state("n1"), "Failed")
	return s
}

func TestARestoreRestartsNoStoppedRollout(t *testing.T) {
	s := withStoppedRollout(t)
	s.restore(s.backUp())
	s.pass(time.Hour)
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
}

func TestAnUninstallThatFailsRestartsNoStoppedRollout(t *testing.T) {
	s := withStoppedRollout(t)
	require.ErrorContains(t, uninstall.ReleaseAll(t.Context(), s, time.Millisecond), "nodekeeper stays installed")
	s.pass(time.Hour)
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.Contains(t, s.waiting()[0], "the rollout has stopped")

	assert.NoError(t, uninstall.ReleaseAll(t.Context(), s, time.Second), "the node has been released meanwhile")
}

func TestARequestToRebootIsServedOnceWhoeverDeletesItsDrain(t *testing.T) {
	s := newFixture(t, 1, six[:3], inPool)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{RebootWhen: rebootRequired}))
	s.askForReboot("n1")
	s.Settle()
	s.Boot("n1")
	s.Settle("finish")
	s.Remove(t, s.drainOf("n1"))
	s.pass(time.Hour)
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
}

func TestARestoredPolicyRemembersWhichNodeNeedsAPerson(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	policy := build.HealthPolicy(0, v1alpha1.ThenReboot)
	s.Put(policy)
	s.SetFault(true, "n1")
	s.Settle()
	s.Boot("n1")
	s.pass(6 * time.Minute)

	s.restore(s.backUp())
	s.pass(time.Hour)
	s.Load(t, policy)
	assert.Equal(t, v1alpha1.HealthNeedsPerson, policy.Status.Nodes[0].State)
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
}

func TestARestoredNodeMachineRemembersItsRepair(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.Settings.Repair = true
	s.Fail("n1")
	s.pass(6 * time.Minute)
	s.restore(s.backUp())
	s.pass(6 * time.Minute)
	assert.Equal(t, []string{"Restart n1", "PowerOff n1"}, s.Operations())
}

func TestARestoredNodeMachineRemembersThatItsProviderIsNotBelieved(t *testing.T) {
	s := withInventory(t)
	s.Fail("n1")
	s.Settle()
	s.restore(s.backUp())
	s.pass(3 * time.Second)
	s.pass(time.Hour)
	assert.Equal(t, []string{"db-0"}, s.Running())
	assert.Contains(t, s.Node("n1").Annotations[v1alpha1.AnnotationPrefixWaiting+"failover"], "nodekeeper fence n1")
	record := build.Record("n1")
	s.Load(t, record)
	assert.True(t, record.Status.Disputed)
}
