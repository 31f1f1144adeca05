package functiontest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// Deploy creates a Deployment that has rolled out, with a Ready pod on each of the nodes. The pods of web are web-h-1, web-h-2 and so on.
func (h *Harness) Deploy(d *appsv1.Deployment, nodes ...string) {
	h.t.Helper()
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: *d.Spec.Replicas, UpdatedReplicas: *d.Spec.Replicas}
	h.create(d)
	rs := build.ReplicaSet(d)
	h.create(rs)
	for _, node := range nodes {
		pod := h.replica(rs)
		pod.Spec.NodeName, pod.Status = node, build.Pod("", node).Status
		h.create(pod)
	}
}

func (h *Harness) create(obj client.Object) {
	if h.Creator != nil {
		h.Creator(obj)
		return
	}
	h.Put(obj)
}

func (h *Harness) replica(rs *appsv1.ReplicaSet) *corev1.Pod {
	h.replicas[rs.Name]++
	template := rs.Spec.Template.DeepCopy()
	template.Namespace, template.Name, template.OwnerReferences = rs.Namespace, fmt.Sprint(rs.Name, "-", h.replicas[rs.Name]), ownedBy(rs)
	return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
}

func ownedBy(rs *appsv1.ReplicaSet) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(rs, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
}

func selects(selector *metav1.LabelSelector, namespace string, pod corev1.Pod) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && pod.Namespace == namespace && s.Matches(labels.Set(pod.Labels))
}

// Serving reports whether a pod is Ready and not terminating.
func Serving(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Reconcile plays the ReplicaSet and disruption controllers, and reports whether they changed anything. New pods have no node.
func (h *Harness) Reconcile() (changed bool) {
	h.t.Helper()
	var sets appsv1.ReplicaSetList
	var pdbs policyv1.PodDisruptionBudgetList
	require.NoError(h.t, h.List(h.t.Context(), &sets))
	require.NoError(h.t, h.List(h.t.Context(), &pdbs))
	all := h.Pods(h.t)
	for i := range sets.Items {
		changed = h.reconcileReplicaSet(&sets.Items[i], all) || changed
	}
	if changed {
		all = h.Pods(h.t)
	}
	for i := range pdbs.Items {
		changed = h.recount(&pdbs.Items[i], sets.Items, all) || changed
	}
	return changed
}

func (h *Harness) reconcileReplicaSet(rs *appsv1.ReplicaSet, all []corev1.Pod) (changed bool) {
	var active []corev1.Pod
	for _, pod := range all {
		selected := selects(rs.Spec.Selector, rs.Namespace, pod)
		isOwn := metav1.IsControlledBy(&pod, rs)
		if pod.DeletionTimestamp != nil || (!isOwn && metav1.GetControllerOf(&pod) != nil) {
			continue
		}
		if selected != isOwn {
			changed = true
			h.Edit(h.t, &pod, func() { pod.OwnerReferences = map[bool][]metav1.OwnerReference{true: ownedBy(rs)}[selected] })
		}
		if selected {
			active = append(active, pod)
		}
	}
	for range int(*rs.Spec.Replicas) - len(active) {
		h.create(h.replica(rs))
	}
	// As the real one does, it first deletes the pods that are not Ready, and then the newest.
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(active, func(a, b corev1.Pod) int {
		return cmp.Or(rank[Serving(a)]-rank[Serving(b)], a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	for _, pod := range active[min(int(*rs.Spec.Replicas), len(active)):] {
		require.NoError(h.t, h.Delete(h.t.Context(), &pod))
	}
	return changed || len(active) != int(*rs.Spec.Replicas)
}

func (h *Harness) recount(b *policyv1.PodDisruptionBudget, sets []appsv1.ReplicaSet, all []corev1.Pod) (changed bool) {
	var healthy, expected int32
	for _, pod := range all {
		if selects(b.Spec.Selector, b.Namespace, pod) && Serving(pod) {
			healthy++
		}
	}
	for _, rs := range sets {
		if selects(b.Spec.Selector, b.Namespace, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: rs.Namespace, Labels: rs.Spec.Template.Labels}}) {
			expected += *rs.Spec.Replicas
		}
	}
	spare, err := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, int(expected), true)
	require.NoError(h.t, err)
	was := b.Status
	build.Counted(healthy, max(0, expected-int32(spare)), expected)(b) //nolint:gosec // A test's numbers are small.
	changed = was.CurrentHealthy != healthy || was.ExpectedPods != expected || was.DisruptionsAllowed != b.Status.DisruptionsAllowed
	if changed {
		require.NoError(h.t, h.Status().Update(h.t.Context(), b))
	}
	return changed
}

// Start makes each pod that has no node Ready on that one, and reports whether there were any.
func (h *Harness) Start(node string) bool {
	h.t.Helper()
	pending := slices.DeleteFunc(h.Pods(h.t, client.InNamespace(metav1.NamespaceDefault)), func(p corev1.Pod) bool { return p.Spec.NodeName != "" })
	for _, pod := range pending {
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}
		require.NoError(h.t, h.SubResource("binding").Create(h.t.Context(), &pod, binding))
		h.EditStatus(h.t, &pod, func() { pod.Status = build.Pod("", node).Status })
	}
	return len(pending) > 0
}

// Scale plays a person who scales a Deployment, and its controller.
func (h *Harness) Scale(deployment, replicaSet string, replicas int32) {
	h.t.Helper()
	d := build.Deployment(deployment, 1)
	h.Edit(h.t, d, func() { d.Spec.Replicas = &replicas })
	h.EditStatus(h.t, d, func() {
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	})
	h.ScaleReplicaSet(replicaSet, replicas)
}

// ScaleReplicaSet does what a rollout does to one.
func (h *Harness) ScaleReplicaSet(name string, replicas int32) {
	h.t.Helper()
	rs := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	h.Edit(h.t, rs, func() { rs.Spec.Replicas = &replicas })
}

// StartRollout plays a Deployment's controller after a change to the template. It returns the new ReplicaSet's name.
func (h *Harness) StartRollout(deployment, hash string) string {
	h.t.Helper()
	d := build.Deployment(deployment, 1)
	h.EditStatus(h.t, d, func() { d.Status.Replicas = d.Status.UpdatedReplicas + 1 })
	rs := build.ReplicaSet(d)
	rs.Name = deployment + "-" + hash
	rs.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	rs.Spec.Selector.MatchLabels = rs.Spec.Template.Labels
	h.create(rs)
	return rs.Name
}

// EndRollout scales the old ReplicaSet to zero.
func (h *Harness) EndRollout(deployment, old string) {
	h.t.Helper()
	h.ScaleReplicaSet(old, 0)
	d := build.Deployment(deployment, 1)
	h.EditStatus(h.t, d, func() { d.Status.Replicas = d.Status.UpdatedReplicas })
}
