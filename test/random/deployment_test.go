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

func (w *world) hasSingle() bool { return w.replicaSet != "" }

// servesBesides reports whether the Deployment has a Ready pod other than that one.
func (w *world) servesBesides(pod string) bool {
	return slices.ContainsFunc(w.Pods(w.t), func(p corev1.Pod) bool {
		return p.Labels["app"] == single && p.Name != pod && functiontest.Serving(p)
	})
}

// wanted is false for a pod that its Deployment would delete: it is scaled to zero, or has rolled out and serves without it.
func (w *world) wanted(pod string) bool {
	if !strings.HasPrefix(pod, single+"-") {
		return true
	}
	return w.replicasOf(w.replicaSet) > 0 && (w.replicasOf(pod[:strings.LastIndex(pod, "-")]) > 0 || !w.servesBesides(pod))
}

// evictAsAnotherTool cordons the single replica's node and asks for its eviction once, as Karpenter does.
func (w *world) evictAsAnotherTool() {
	for _, pod := range w.Pods(w.t, client.MatchingLabels{"app": single}) {
		m := w.machines[pod.Spec.NodeName]
		if m == nil || w.node(m.name) == nil {
			continue
		}
		w.cordonByHand(m)
		answer := w.AskToEvict(&pod, nil)
		w.note("another tool asks to evict %s; allowed: %t", pod.Name, answer.Allowed)
		w.askedToEvict.Insert(pod.Name)
	}
}

func (w *world) rollingOut() bool { return w.oldReplicaSet != "" }

func (w *world) startRollout() {
	if !w.hasSingle() || w.rollingOut() || w.replicasOf(w.replicaSet) == 0 {
		return
	}
	w.oldReplicaSet, w.replicaSet = w.replicaSet, w.StartRollout(single, fmt.Sprint("h", w.serial))
}

// finishRollout scales the old ReplicaSet to zero once the new one has a Ready pod. As the real controller can, it
// also does so if the old one has none of its own, which is how it looks during a surge.
func (w *world) finishRollout() {
	if !w.rollingOut() {
		return
	}
	serves := func(replicaSet string) bool {
		return slices.ContainsFunc(w.Pods(w.t), func(p corev1.Pod) bool {
			owner := metav1.GetControllerOf(&p)
			return owner != nil && owner.Name == replicaSet && functiontest.Serving(p)
		})
	}
	switch {
	case serves(w.replicaSet):
		w.note("the Deployment has rolled out")
		w.EndRollout(single, w.oldReplicaSet)
		w.oldReplicaSet = ""
	case !serves(w.oldReplicaSet):
		w.ScaleReplicaSet(w.oldReplicaSet, 0)
	}
	w.Reconcile()
}
