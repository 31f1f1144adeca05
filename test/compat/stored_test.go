package compat_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cloud"
	"github.com/nodekeeper/nodekeeper/test/functiontest"
)

// restore returns a cluster that holds what a release stored, with the clock at the time when it did.
func restore(t *testing.T, path string) *functiontest.Harness {
	r, documents := functiontest.New(t), strings.Split(read(t, path), "---\n")
	then, err := time.Parse(time.RFC3339, regexp.MustCompile(`# time: (.*)`).FindStringSubmatch(documents[0])[1])
	require.NoError(t, err)
	r.Advance(time.Until(then))
	for _, document := range documents[1:] {
		stored := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(document), stored))
		r.Store(t, stored)
		if strings.HasPrefix(stored.GetAPIVersion(), "nodekeeper.io/") {
			requireWhole(t, r, stored)
		}
		if stored.GetKind() == "Node" {
			r.Cloud.Set(cloud.Machine{Name: stored.GetName(), Pool: stored.GetLabels()["pool"]})
		}
	}
	return r
}

// requireWhole checks that today's schema and Go types keep every field, and that the schema still admits the object.
func requireWhole(t *testing.T, r *functiontest.Harness, stored *unstructured.Unstructured) {
	empty, err := r.Scheme().New(stored.GroupVersionKind())
	require.NoError(t, err)
	obj := empty.(client.Object)
	require.NoError(t, r.Get(t.Context(), client.ObjectKeyFromObject(stored), obj))
	require.NoError(t, r.Update(t.Context(), obj, client.DryRunAll))
	obj.GetObjectKind().SetGroupVersionKind(stored.GroupVersionKind())
	obj.SetResourceVersion("")
	obj.SetManagedFields(nil)
	obj.SetGeneration(stored.GetGeneration())
	want, err := json.Marshal(stored)
	require.NoError(t, err)
	got, err := json.Marshal(obj)
	require.NoError(t, err)
	require.JSONEq(t, string(want), string(got))
}

func phases(t *testing.T, r *functiontest.Harness) map[string]v1alpha1.Phase {
	var list v1alpha1.NodeDrainList
	require.NoError(t, r.List(t.Context(), &list))
	byNode := map[string]v1alpha1.Phase{}
	for _, d := range list.Items {
		byNode[d.Spec.NodeName] = d.Status.Phase
	}
	return byNode
}

func TestStoredDrainsCarryOn(t *testing.T) {
	r := restore(t, "testdata/568b778/drains.yaml")
	r.Settings.MaxUnavailable = intstr.FromInt32(7)
	r.Cloud.Set(cloud.Machine{Name: "rebooting-by-pod", Cannot: []provider.Operation{provider.Restart}})

	r.Settle()
	assert.Equal(t, map[string]v1alpha1.Phase{
		"queued": "Queued", "draining": "Draining", "held": "Drained", "timed-out": "TimedOut", "emptied": "Finishing",
		"rebooting": "Finishing", "rebooting-by-pod": "Finishing", "completed": "Completed", "failed": "Failed",
	}, phases(t, r), "the ledger's seven slots are still taken")

	r.Boot("rebooting")
	r.Boot("rebooting-by-pod")
	r.Remove(t, build.PDB("web", "web"), build.Drain("held", "held", v1alpha1.NodeDrainSpec{}))
	r.Settle()
	r.ShutDown()
	r.Settle()
	assert.Equal(t, map[string]v1alpha1.Phase{
		"queued": "Drained", "draining": "Drained", "timed-out": "TimedOut", "emptied": "Finishing",
		"rebooting": "Completed", "rebooting-by-pod": "Completed", "completed": "Completed", "failed": "Failed",
	}, phases(t, r))
	assert.Equal(t, []string{"Delete emptied"}, r.Operations(), "no node is rebooted a second time")
	for _, name := range []string{"held", "rebooting", "rebooting-by-pod"} {
		assert.False(t, r.Node(name).Spec.Unschedulable, name)
		assert.Empty(t, r.Node(name).Annotations, name)
	}
	assert.True(t, r.Node("failed").Spec.Unschedulable)
}

func TestStoredFailuresCarryOn(t *testing.T) {
	r := restore(t, "testdata/568b778/failures.yaml")
	r.Settings.Repair = true
	for name, state := range map[string]provider.State{
		"fenced": provider.Stopped, "gone": provider.Gone, "unprovisioned": provider.Failed, "changing": provider.Changing,
	} {
		r.Machine(name, state)
	}

	r.Settle()
	assert.ElementsMatch(t, []string{"db-0", "agent-2"}, r.Running(), "the confirmation frees db-2, and the pod that came back is known")
	assert.Empty(t, r.Operations(), "the restart and the reapply are remembered")

	r.Recover("fenced")
	r.Advance(5 * time.Minute)
	r.Settle()
	assert.Empty(t, r.Node("fenced").Spec.Taints)
	assert.False(t, r.Has(t, build.Record("gone")))
	assert.Equal(t, []string{"PowerOff repairing"}, r.Operations(), "the repair ledger leaves no room for another machine")
}

func TestStoredGroupsCarryOn(t *testing.T) {
	r := restore(t, "testdata/568b778/groups.yaml")
	r.Settings.MaxUnavailable = intstr.FromInt32(5)

	r.Settle("record")
	assert.Empty(t, r.Settle(), "an upgrade alone starts nothing")

	r.Boot("rolling-1")
	r.ShutDown()
	group := build.Group("running", v1alpha1.NodeGroupSpec{})
	r.Edit(t, group, func() { group.Spec.Labels, group.Spec.Taints = nil, nil })
	r.Settle()
	assert.ElementsMatch(t, []string{"Restart rolling-2", "Delete shrinking-3"}, r.Operations())
	assert.NotContains(t, r.Node("running-1").Labels, "team", "the label is still known to be the group's")
	assert.Equal(t, []corev1.Taint(nil), r.Node("running-1").Spec.Taints)
}
