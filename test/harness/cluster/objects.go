package cluster

import (
	"reflect"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// WaitLimit is how long Eventually waits. It is generous, because it is only ever used up by a test that fails.
var WaitLimit = 2 * time.Minute

// Eventually waits for a condition. It asks less often as time passes, so it is late by at most a twentieth.
func Eventually(t T, what string, condition func() bool) {
	t.Helper()
	for began := time.Now(); !condition(); {
		waited := time.Since(began)
		if waited > WaitLimit || t.Context().Err() != nil {
			require.FailNow(t, "gave up waiting for "+what)
		}
		time.Sleep(min(max(waited/20, 10*time.Millisecond), 200*time.Millisecond))
	}
}

// Add creates objects, with the status that they have been given.
func (c *Cluster) Add(t T, objects ...client.Object) {
	t.Helper()
	for _, obj := range objects {
		status := reflect.ValueOf(obj.DeepCopyObject()).Elem().FieldByName("Status")
		require.NoError(t, c.Create(t.Context(), obj))
		// A Node is the one kind that can be created with its status.
		if _, isNode := obj.(*corev1.Node); !isNode && status.IsValid() && !status.IsZero() {
			setStatus := func() { reflect.ValueOf(obj).Elem().FieldByName("Status").Set(status) }
			setStatus()
			// kwok or a controller may have written to the new object already.
			if err := c.Status().Update(t.Context(), obj); apierrors.IsConflict(err) {
				c.EditStatus(t, obj, setStatus)
			} else {
				require.NoError(t, err)
			}
		}
	}
}

// Has reads obj afresh by its name, and reports whether it exists.
func (c *Cluster) Has(t T, obj client.Object) bool {
	t.Helper()
	fresh := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	fresh.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), fresh)
	if apierrors.IsNotFound(err) {
		return false
	}
	require.NoError(t, err)
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(fresh).Elem())
	return true
}

// Load reads obj afresh, and fails t if it is gone.
func (c *Cluster) Load(t T, obj client.Object) {
	t.Helper()
	require.True(t, c.Has(t, obj), "%T %s is gone", obj, obj.GetName())
}

// Edit reads obj afresh, lets change alter it, and writes it.
func (c *Cluster) Edit(t T, obj client.Object, change func()) {
	t.Helper()
	c.edit(t, obj, change, func() error { return c.Update(t.Context(), obj) })
}

// EditStatus is Edit for the status.
func (c *Cluster) EditStatus(t T, obj client.Object, change func()) {
	t.Helper()
	c.edit(t, obj, change, func() error { return c.Status().Update(t.Context(), obj) })
}

func (c *Cluster) edit(t T, obj client.Object, change func(), write func() error) {
	t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	require.NoError(t, retry.RetryOnConflict(backoff, func() error {
		c.Load(t, obj)
		change()
		return write()
	}))
}

// Remove deletes objects at once, as a kubelet does with a pod that has shut down.
func (c *Cluster) Remove(t T, objects ...client.Object) {
	t.Helper()
	for _, obj := range objects {
		require.NoError(t, client.IgnoreNotFound(c.Delete(t.Context(), obj, client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground))))
	}
}

// Pods returns the pods that the options select.
func (c *Cluster) Pods(t T, opts ...client.ListOption) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	require.NoError(t, c.List(t.Context(), &list, opts...))
	return list.Items
}

// On selects the pods of a node.
func On(node string) client.ListOption { return client.MatchingFields{"spec.nodeName": node} }

// Events returns the Kubernetes Events that nodekeeper has left about an object, as "Type Reason: message".
func (c *Cluster) Events(t T, name string) []string {
	t.Helper()
	var list corev1.EventList
	require.NoError(t, c.List(t.Context(), &list, client.MatchingFields{"source": "nodekeeper", "involvedObject.name": name}))
	var lines []string
	for _, e := range list.Items {
		lines = append(lines, e.Type+" "+e.Reason+": "+e.Message)
	}
	return lines
}

// Reset removes what tests create, so that the next can have the control plane. Nodes are counted
// across the cluster, so tests cannot share it by namespace.
func (c *Cluster) Reset(t T) {
	t.Helper()
	for _, list := range append(ownKinds(),
		&admissionregistrationv1.ValidatingWebhookConfigurationList{},
		&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}, &appsv1.ReplicaSetList{}, &batchv1.JobList{}, &corev1.ResourceQuotaList{},
		&policyv1.PodDisruptionBudgetList{}, &corev1.PodList{}, &corev1.NodeList{}, &corev1.PodTemplateList{},
		&corev1.PersistentVolumeClaimList{}, &corev1.PersistentVolumeList{}, &storagev1.VolumeAttachmentList{},
	) {
		Eventually(t, "the cluster to be empty", func() bool { return c.removeAll(t, list) == 0 })
	}
	c.removeAll(t, &corev1.ServiceList{}, client.HasLabels{"app"})
	c.removeAll(t, &corev1.ConfigMapList{}, client.InNamespace(Namespace))
	for _, namespace := range []string{Namespace, corev1.NamespaceNodeLease} {
		require.NoError(t, c.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, client.InNamespace(namespace)))
	}
	require.NoError(t, c.DeleteAllOf(t.Context(), &corev1.Event{}, client.InNamespace("default"), client.MatchingFields{"source": "nodekeeper"}))
}

func (c *Cluster) removeAll(t T, list client.ObjectList, opts ...client.ListOption) int {
	require.NoError(t, c.List(t.Context(), list, opts...))
	require.NoError(t, meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		c.Remove(t, obj)
		if len(obj.GetFinalizers()) == 0 {
			return nil
		}
		return client.IgnoreNotFound(c.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	}))
	return meta.LenList(list)
}

// SetCondition sets one of a Node's conditions, as a detector does.
func (c *Cluster) SetCondition(t T, name string, condition corev1.NodeCondition) {
	t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	c.EditStatus(t, node, func() {
		node.Status.Conditions = append(slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == condition.Type }), condition)
	})
}

// History returns the history, oldest first, as "What node Outcome".
func (c *Cluster) History(t T) (lines []string) {
	t.Helper()
	for _, e := range c.Disruptions(t) {
		lines = append(lines, e.What+" "+e.NodeName+" "+string(e.Outcome))
	}
	return lines
}

// Outages returns the entries of the history that follow a failed node's pods.
func (c *Cluster) Outages(t T, node string) (specs []v1alpha1.NodeDisruptionSpec) {
	t.Helper()
	entries, err := outages.OfNode(t.Context(), c, node)
	require.NoError(t, err)
	for _, e := range entries {
		specs = append(specs, e.Spec)
	}
	return specs
}

// Disruptions returns the whole of each entry that is not an outage.
func (c *Cluster) Disruptions(t T) (specs []v1alpha1.NodeDisruptionSpec) {
	t.Helper()
	entries, err := history.List(t.Context(), c)
	require.NoError(t, err)
	for _, e := range entries {
		if e.Spec.Outage == nil {
			specs = append(specs, e.Spec)
		}
	}
	return specs
}

// AtLeast reports whether the API server is of that version, such as "1.33", or a later one.
func (c *Cluster) AtLeast(t T, minor string) bool {
	t.Helper()
	server, err := c.Clientset.Discovery().ServerVersion()
	require.NoError(t, err)
	return version.MustParseGeneric(server.GitVersion).AtLeast(version.MustParseGeneric(minor))
}
