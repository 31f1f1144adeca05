package random_test

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func (w *world) schedulable() []corev1.Node {
	return slices.DeleteFunc(w.nodes(), func(n corev1.Node) bool {
		return !ready(n) || n.Spec.Unschedulable || len(n.Spec.Taints) > 0
	})
}

// schedule starts the pods that have no node. While there are faults, it often finds no room.
func (w *world) schedule() {
	open := w.schedulable()
	if len(open) == 0 || (w.faulty && w.oneIn(2)) {
		return
	}
	node := pick(w, open...).Name
	if w.Start(node) {
		w.note("a replica of %s starts on %s", single, node)
	}
}

func (w *world) drainTheSingleReplica() {
	for _, pod := range w.Pods(w.t, client.MatchingLabels{"app": single}) {
		if pod.Spec.NodeName != "" && w.node(pod.Spec.NodeName) != nil {
			w.request(pod.Spec.NodeName, pick(w, v1alpha1.ThenHold, v1alpha1.ThenReboot))
		}
	}
}

func replicaSetNamed(name string) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
}

func (w *world) replicasOf(replicaSet string) int32 {
	rs := replicaSetNamed(replicaSet)
	w.Load(w.t, rs)
	return *rs.Spec.Replicas
}

func (w *world) scale(replicaSet string, replicas int32) {
	rs := replicaSetNamed(replicaSet)
	w.Edit(w.t, rs, func() { rs.Spec.Replicas = &replicas })
}

// wanted is false for a pod of the Deployment whose ReplicaSet has been scaled to zero.
func (w *world) wanted(pod string) bool {
	return !strings.HasPrefix(pod, single+"-") || w.replicasOf(pod[:strings.LastIndex(pod, "-")]) > 0
}

func (w *world) rollingOut() bool { return w.oldReplicaSet != "" }

// startRollout plays the Deployment's controller, after a change to the template: it makes a second ReplicaSet.
func (w *world) startRollout() {
	if !w.Settings.Surge || w.rollingOut() {
		return
	}
	d := build.Deployment(single, 1)
	w.EditStatus(w.t, d, func() { d.Status.Replicas = 2 })
	rs, hash := build.ReplicaSet(d), fmt.Sprint("h", w.serial)
	rs.Name = single + "-" + hash
	rs.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	rs.Spec.Selector.MatchLabels = rs.Spec.Template.Labels
	w.store(rs)
	w.oldReplicaSet, w.replicaSet = w.replicaSet, rs.Name
}

// finishRollout scales the old ReplicaSet to zero once the new one has a Ready pod.
func (w *world) finishRollout() {
	if !w.rollingOut() {
		return
	}
	replaced := slices.ContainsFunc(w.Pods(w.t), func(p corev1.Pod) bool {
		return strings.HasPrefix(p.Name, w.replicaSet+"-") && functiontest.Serving(p)
	})
	if !replaced {
		return
	}
	w.note("the Deployment has rolled out")
	w.scale(w.oldReplicaSet, 0)
	w.oldReplicaSet = ""
	d := build.Deployment(single, 1)
	w.EditStatus(w.t, d, func() { d.Status.Replicas = 1 })
	w.Reconcile()
}
