package random_test

import (
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// watch comes before a write, and returns what to call after it. That gives the checker of harm what the write has
// really changed. A request that was refused, or found its work done, has changed nothing.
func (w *world) watch(req *http.Request) (judgeEffect func()) {
	pod, isPod := strings.CutPrefix(req.URL.Path, "/api/v1/namespaces/default/pods/")
	if isPod {
		return w.watchPod(strings.TrimSuffix(pod, "/eviction"))
	}
	node, isNode := strings.CutPrefix(req.URL.Path, "/api/v1/nodes/")
	if isNode {
		return w.watchNode(strings.TrimSuffix(node, "/status"))
	}
	return func() {}
}

func (w *world) watchPod(name string) func() {
	before := build.Pod(name, "")
	existed := w.Has(w.t, before)
	return func() {
		m, after := w.machines[before.Spec.NodeName], build.Pod(name, "")
		switch {
		case !existed || m == nil:
		case !w.Has(w.t, after):
			w.judgeForceDeletion(m, *before, "force-deleted")
		case before.DeletionTimestamp == nil && after.DeletionTimestamp != nil:
			w.judgeEviction(m, *before)
		}
	}
}

func (w *world) watchNode(name string) func() {
	m, before := w.machines[name], w.node(name)
	return func() {
		if m == nil || before == nil {
			return
		}
		after := w.node(name)
		if after == nil {
			w.judgeNodeDeletion(m)
			m.member = m.member && w.cause() == nil
			return
		}
		if w.event.Function == "drain" && !before.Spec.Unschedulable && after.Spec.Unschedulable && w.drain().Status.StartedAt == nil && !w.urgent(w.drain()) {
			w.checkHook(v1alpha1.BeforeCordon, after, "cordoned")
		}
		if before.Spec.Unschedulable && !after.Spec.Unschedulable {
			w.checkHook(v1alpha1.BeforeRelease, after, "uncordoned")
			w.judgeUncordon(m)
			m.cordonedByHand, m.handedOverBy, m.emptiedBy = false, "", ""
		}
		for _, taint := range after.Spec.Taints {
			had := slices.ContainsFunc(before.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
			if !had && taint.Effect == corev1.TaintEffectNoExecute {
				w.judgeNoExecute(m, taint.Key)
			}
		}
	}
}
