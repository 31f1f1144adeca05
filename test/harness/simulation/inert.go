package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// FailOver fails a new node with one pod, and waits until the pod has been deleted.
func (s *Simulation) FailOver(node string) {
	pod := build.Pod("web-"+node, node)
	s.Add(s.T, build.Node(node), pod)
	s.MarkFailed(node)
	s.AwaitGone(pod)
}

// MarkFailed does to a node of an inert cluster what Kubernetes does when its kubelet goes quiet.
func (s *Simulation) MarkFailed(name string) {
	node := build.Node(name)
	s.EditStatus(s.T, node, func() {
		node.Status.Conditions[0].Status, node.Status.Conditions[0].LastTransitionTime = corev1.ConditionUnknown, metav1.Now()
	})
	s.Edit(s.T, node, func() { build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule)(node) })
}

// AwaitBlocker returns the drain's blocker with that reason, once it has one.
func (s *Simulation) AwaitBlocker(d *v1alpha1.NodeDrain, reason string) v1alpha1.Blocker {
	s.T.Helper()
	i := -1
	cluster.Eventually(s.T, "NodeDrain "+d.Name+" to report "+reason, func() bool {
		s.Load(s.T, d)
		i = slices.IndexFunc(d.Status.Blockers, func(b v1alpha1.Blocker) bool { return b.Reason == reason })
		return i >= 0
	})
	return d.Status.Blockers[i]
}
