package functiontest

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cloud"
)

// Put creates objects. A Node gets a running machine in the cloud, in the pool that its label "pool" names.
func (r *Harness) Put(objects ...client.Object) {
	r.t.Helper()
	r.Add(r.t, objects...)
	for _, obj := range objects {
		if node, ok := obj.(*corev1.Node); ok {
			r.Cloud.Set(cloud.Machine{Name: node.Name, Pool: node.Labels["pool"], State: provider.Running})
		}
	}
}

// Nodes puts plain nodes.
func (r *Harness) Nodes(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.Put(build.Node(name))
	}
}

// Node reads a Node.
func (r *Harness) Node(name string) *corev1.Node {
	r.t.Helper()
	node := build.Node(name)
	r.Load(r.t, node)
	return node
}

// EditNode applies options to a Node that exists.
func (r *Harness) EditNode(name string, options ...build.Option) {
	r.t.Helper()
	node := build.Node(name)
	r.Edit(r.t, node, func() {
		for _, option := range options {
			option(node)
		}
	})
}

// Machine sets the state of a machine in the cloud.
func (r *Harness) Machine(name string, state provider.State) {
	machine, _ := r.Cloud.Get(name)
	machine.Name, machine.State = name, state
	if r.Cloud.Set(machine); state == provider.Gone {
		r.Cloud.Forget(name)
	}
}

// SetReady sets a node's Ready condition. Only Unknown comes without a heartbeat, and from the control plane's clock.
func (r *Harness) SetReady(name string, status corev1.ConditionStatus) {
	r.t.Helper()
	node, now := build.Node(name), metav1.NewTime(r.Now())
	if status != corev1.ConditionUnknown {
		now.Time = now.Add(r.Skew[name])
	}
	r.EditStatus(r.t, node, func() {
		ready := &node.Status.Conditions[0]
		if ready.Status, ready.LastTransitionTime = status, now; status != corev1.ConditionUnknown {
			ready.LastHeartbeatTime = now
		}
	})
}

// Fail does to nodes what Kubernetes does when their kubelets go quiet.
func (r *Harness) Fail(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.SetReady(name, corev1.ConditionUnknown)
		r.EditNode(name, build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule))
	}
}

// Recover makes a node Ready again.
func (r *Harness) Recover(name string) {
	r.t.Helper()
	r.SetReady(name, corev1.ConditionTrue)
	r.EditNode(name, build.With(func(n *corev1.Node) {
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	}))
}

// Report changes what a node's kubelet says of itself.
func (r *Harness) Report(name string, change func(*corev1.NodeStatus)) {
	r.t.Helper()
	node := build.Node(name)
	r.EditStatus(r.t, node, func() { change(&node.Status) })
}

// Boot gives a node a new boot ID.
func (r *Harness) Boot(name string) {
	r.t.Helper()
	r.Report(name, func(s *corev1.NodeStatus) { s.NodeInfo.BootID += "+" })
}

// RenewLease gives a node a Lease that lasts for that long from now. It is stored as an API server on the test's clock would store it.
func (r *Harness) RenewLease(name string, lasts time.Duration) {
	r.t.Helper()
	r.Store(r.t, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: corev1.NamespaceNodeLease, Name: name,
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubelet", Operation: metav1.ManagedFieldsOperationUpdate, Time: new(metav1.NewTime(r.Now()))}},
		},
		Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(r.Now().Add(r.Skew[name]))), LeaseDurationSeconds: new(int32(lasts.Seconds()))},
	})
}

// PlanOutage makes it look as if a NodeDrain had sent a node's reboot, and returns the deadline.
func (r *Harness) PlanOutage(name string, lasts time.Duration) string {
	r.t.Helper()
	deadline := metav1.NewTime(r.Now().Add(lasts))
	d := build.Drain("reboot-"+name, name, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	d.Status = v1alpha1.NodeDrainStatus{Phase: v1alpha1.PhaseFinishing, NodeUID: r.Node(name).UID, Finish: &v1alpha1.Finish{Deadline: deadline, Accepted: true}}
	r.Put(d)
	r.EditNode(name, build.Annotation(v1alpha1.AnnotationOutageUntil, text.Time(deadline.Time)))
	return text.Time(deadline.Time)
}

// ShutDown removes the pods that are terminating, as their kubelets would, and returns their names.
func (r *Harness) ShutDown(opts ...client.ListOption) []string {
	r.t.Helper()
	var names []string
	for _, pod := range r.Pods(r.t, opts...) {
		if pod.DeletionTimestamp != nil {
			r.Remove(r.t, &pod)
			names = append(names, pod.Name)
		}
	}
	return names
}

// Running returns the names of the pods that nothing has deleted or evicted.
func (r *Harness) Running() []string {
	r.t.Helper()
	var names []string
	for _, pod := range r.Pods(r.t) {
		if pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Operations returns what the cloud has been made to do, as "Restart worker-1".
func (r *Harness) Operations() []string {
	var operations []string
	for _, call := range r.Cloud.Calls() {
		operations = append(operations, call.Operation+" "+call.Machine)
	}
	return operations
}
