package compat_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// restore returns a cluster that holds what a release stored, with the clock and the machines as they were then.
func restore(t *testing.T, path string) *functiontest.Harness {
	r, documents := functiontest.New(t), strings.Split(read(t, path), "---\n")
	then, err := time.Parse(time.RFC3339, regexp.MustCompile(`# time: (.*)`).FindStringSubmatch(documents[0])[1])
	require.NoError(t, err)
	r.Advance(time.Until(then))
	// The stored drains take seven slots. Repairs and early failover are on, so that no setting is what holds a step back.
	r.Settings.MaxUnavailable, r.Settings.Repair, r.Settings.SuspectAfter = intstr.FromInt32(7), true, 15*time.Second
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
		state, _, _ := unstructured.NestedString(stored.Object, "status", "state")
		if stored.GetKind() == "NodeMachine" && state != string(v1alpha1.MachineUnclaimed) {
			r.Machine(stored.GetName(), provider.State(state))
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
	require.JSONEq(t, asGoWrites.Replace(string(want)), string(got))
}

// asGoWrites respells what the Go types have always written in another way: the schema's default durations, and an empty list.
var asGoWrites = strings.NewReplacer(`"60m"`, `"1h0m0s"`, `"10m"`, `"10m0s"`, `"days":[],`, "")

// eachRelease runs a test on each release's file of that name.
func eachRelease(t *testing.T, name string, test func(*testing.T, *functiontest.Harness)) {
	for _, path := range files(t, "testdata/*/"+name) {
		t.Run(strings.TrimPrefix(path, "testdata/"), func(t *testing.T) { test(t, restore(t, path)) })
	}
}

// pass settles, lets time pass, and settles again.
func pass(r *functiontest.Harness, d time.Duration) {
	r.Settle()
	r.Advance(d)
	r.Settle()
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

// footprint lists what a cluster's users would notice.
func footprint(t *testing.T, r *functiontest.Harness) sets.Set[string] {
	seen := sets.New(r.Operations()...)
	for _, name := range r.Running() {
		seen.Insert("pod " + name)
	}
	var drains v1alpha1.NodeDrainList
	require.NoError(t, r.List(t.Context(), &drains))
	for _, d := range drains.Items {
		seen.Insert("drain " + d.Name)
	}
	var nodes corev1.NodeList
	require.NoError(t, r.List(t.Context(), &nodes))
	for _, node := range nodes.Items {
		seen.Insert(fmt.Sprintf("node %s cordoned=%t group=%s", node.Name, node.Spec.Unschedulable, node.Labels[v1alpha1.LabelGroup]))
		for _, taint := range node.Spec.Taints {
			seen.Insert("taint " + node.Name + " " + taint.Key)
		}
	}
	return seen
}

func TestAnUpgradeAloneStartsNothingAndReleasesNothing(t *testing.T) {
	// The release had these steps still to take.
	due := map[string][]string{
		"drains.yaml": {"Delete emptied"},
		// This drain waits for its notBefore, which is when the release would have made it.
		"notices.yaml":  {"drain scheduled-scheduled-84c324cc"},
		"failures.yaml": {"pod db-2", "taint confirmed " + v1alpha1.TaintOutOfService},
	}
	eachRelease(t, "*.yaml", func(t *testing.T, r *functiontest.Harness) {
		name := filepath.Base(t.Name())
		r.DryRun = name == "dry-run.yaml"
		before := footprint(t, r)
		upgraded := runBriefly(t, r)
		assert.ElementsMatch(t, due[name], sets.List(before.SymmetricDifference(upgraded)))

		restoreFromBackup(t, r)
		assert.Empty(t, upgraded.SymmetricDifference(runBriefly(t, r)), "the upgrade must give old objects what they need to outlast a restore")
	})
}

// runBriefly takes the steps that are due, and returns the footprint. Settle would never end on the heartbeats of a lifecycle hook.
func runBriefly(t *testing.T, r *functiontest.Harness) sets.Set[string] {
	for range 8 {
		r.Advance(2 * time.Second) // A provider's proof takes that long.
		taken := 0
		for _, e := range r.Due() {
			taken += len(r.Step(e.Function, e.Subject).Taken)
		}
		if taken == 0 {
			break
		}
	}
	return footprint(t, r)
}

// restoreFromBackup gives nodekeeper's objects new UIDs and creation times, and no status.
func restoreFromBackup(t *testing.T, r *functiontest.Harness) {
	for _, kind := range []string{"NodeDrain", "NodeMachine", "NodeGroup", "NodeHealthPolicy", "Freeze"} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		require.NoError(t, r.List(t.Context(), &list))
		for _, obj := range list.Items {
			delete(obj.Object, "status")
			obj.SetUID(uuid.NewUUID())
			obj.SetCreationTimestamp(metav1.NewTime(r.Now()))
			obj.SetGeneration(1)
			r.Store(t, &obj)
		}
	}
}
