package functiontest

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

// Put creates objects. A Node gets a running machine in the cloud, in the pool that its label "pool" names,
// and a DaemonSet's pod gets its DaemonSet.
func (h *Harness) Put(objects ...client.Object) {
	h.t.Helper()
	h.Add(h.t, objects...)
	for _, obj := range objects {
		if node, ok := obj.(*corev1.Node); ok {
			h.Cloud.Set(cloud.Machine{Name: node.Name, Pool: node.Labels["pool"], State: provider.Running})
		}
		if owner := metav1.GetControllerOf(obj); owner != nil && owner.APIVersion == "apps/v1" && owner.Kind == "DaemonSet" {
			require.NoError(h.t, client.IgnoreAlreadyExists(h.Create(h.t.Context(), build.DaemonSet(obj.GetNamespace()+"/"+owner.Name))))
		}
	}
}

// Nodes puts plain nodes.
func (h *Harness) Nodes(names ...string) {
	h.t.Helper()
	for _, name := range names {
		h.Put(build.Node(name))
	}
}

// Node reads a Node.
func (h *Harness) Node(name string) *corev1.Node {
	h.t.Helper()
	node := build.Node(name)
	h.Load(h.t, node)
	return node
}

// EditNode applies options to a Node that exists.
func (h *Harness) EditNode(name string, options ...build.Option) {
	h.t.Helper()
	node := build.Node(name)
	h.Edit(h.t, node, func() {
		for _, option := range options {
			option(node)
		}
	})
}

// Machine sets the state of a machine in the cloud.
func (h *Harness) Machine(name string, state provider.State) {
	machine, _ := h.Cloud.Get(name)
	machine.Name, machine.State = name, state
	h.Cloud.Set(machine)
	if state == provider.Gone {
		h.Cloud.Forget(name)
	}
}

// SetReady sets a node's Ready condition. Only Unknown comes without a heartbeat, and from the control plane's clock.
func (h *Harness) SetReady(name string, status corev1.ConditionStatus) {
	h.t.Helper()
	node, now := build.Node(name), metav1.NewTime(h.Now())
	if status != corev1.ConditionUnknown {
		now.Time = now.Add(h.Skew[name])
	}
	h.EditStatus(h.t, node, func() {
		ready := &node.Status.Conditions[0]
		ready.Status, ready.LastTransitionTime = status, now
		if status != corev1.ConditionUnknown {
			ready.LastHeartbeatTime = now
		}
	})
}

// Fail does to nodes what Kubernetes does when their kubelets go quiet.
func (h *Harness) Fail(names ...string) {
	h.t.Helper()
	for _, name := range names {
		h.SetReady(name, corev1.ConditionUnknown)
		h.EditNode(name, build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule))
	}
}

// Recover makes a node Ready again.
func (h *Harness) Recover(name string) {
	h.t.Helper()
	h.SetReady(name, corev1.ConditionTrue)
	h.EditNode(name, build.With(func(n *corev1.Node) {
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	}))
}

// Report changes what a node's kubelet says of itself.
func (h *Harness) Report(name string, change func(*corev1.NodeStatus)) {
	h.t.Helper()
	node := build.Node(name)
	h.EditStatus(h.t, node, func() { change(&node.Status) })
}

// Boot gives a node a new boot ID.
func (h *Harness) Boot(name string) {
	h.t.Helper()
	h.Report(name, func(s *corev1.NodeStatus) { s.NodeInfo.BootID += "+" })
}

// RenewLease gives a node a Lease that lasts for that long from now. It is stored as an API server on the test's clock would store it.
func (h *Harness) RenewLease(name string, lasts time.Duration) {
	h.t.Helper()
	h.Store(h.t, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: corev1.NamespaceNodeLease, Name: name,
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubelet", Operation: metav1.ManagedFieldsOperationUpdate, Time: new(metav1.NewTime(h.Now()))}},
		},
		Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(h.Now().Add(h.Skew[name]))), LeaseDurationSeconds: new(int32(lasts.Seconds()))},
	})
}

// PlanOutage makes it look as if a NodeDrain had sent a node's reboot, and returns the deadline.
func (h *Harness) PlanOutage(name string, lasts time.Duration) string {
	h.t.Helper()
	deadline := metav1.NewTime(h.Now().Add(lasts))
	d := build.Drain("reboot-"+name, name, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	d.Status = v1alpha1.NodeDrainStatus{Phase: v1alpha1.PhaseFinishing, NodeUID: h.Node(name).UID, Finish: &v1alpha1.Finish{Deadline: deadline, Accepted: true}}
	h.Put(d)
	h.EditNode(name, build.Annotation(v1alpha1.AnnotationOutageUntil, text.Time(deadline.Time)))
	return text.Time(deadline.Time)
}

// ShutDown removes the pods that are terminating, as their kubelets would, and returns their names.
func (h *Harness) ShutDown(opts ...client.ListOption) []string {
	h.t.Helper()
	var names []string
	for _, pod := range h.Pods(h.t, opts...) {
		if pod.DeletionTimestamp != nil {
			h.Remove(h.t, &pod)
			names = append(names, pod.Name)
		}
	}
	return names
}

// Running returns the names of the pods that nothing has deleted or evicted.
func (h *Harness) Running() []string {
	h.t.Helper()
	var names []string
	for _, pod := range h.Pods(h.t) {
		if pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Operations returns what the cloud has been made to do, as "Restart worker-1".
func (h *Harness) Operations() []string {
	var operations []string
	for _, call := range h.Cloud.Calls() {
		operations = append(operations, call.Operation+" "+call.Machine)
	}
	return operations
}

// SetFault sets the condition that build.HealthPolicy looks for, on each of the nodes.
func (h *Harness) SetFault(broken bool, names ...string) {
	h.t.Helper()
	for _, name := range names {
		status := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[broken]
		h.SetCondition(h.t, name, corev1.NodeCondition{Type: build.Fault, Status: status, Reason: "BadBlocks", Message: "on /dev/sda"})
	}
}
