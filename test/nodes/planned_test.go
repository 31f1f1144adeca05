//go:build nodes

package nodes_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
)

func (l environment) assertEmpty(t *testing.T, node string) {
	for _, pod := range l.Pods(t, cluster.On(node)) {
		owner := metav1.GetControllerOf(&pod)
		assert.True(t, pod.Status.Phase != corev1.PodRunning || owner.Kind == "DaemonSet" || owner.Kind == "Node", "%s is still on %s", pod.Name, node)
	}
}

func (l environment) release(node string) {
	assert.Contains(l.T, l.run(l.cli("release", node)), "released")
	l.AwaitNode(node, "to take pods", func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 })
}

func upgradeInTheMiddleOfADrain(t *testing.T, l environment) {
	node := l.workers[0]
	l.install(os.Getenv("TEST_RELEASED"))
	l.place(web("held"), node)
	budget := build.Budget(namespace+"/held", "held", build.With(func(b *policyv1.PodDisruptionBudget) { b.Spec.MaxUnavailable = new(intstr.FromInt32(0)) }))
	drain := build.Drain("upgrade", node, v1alpha1.NodeDrainSpec{})
	l.Add(t, budget, drain)
	cluster.Eventually(t, "the drain to be held", func() bool {
		return l.Has(t, drain) && len(drain.Status.Blockers) > 0 && drain.Status.Blockers[0].Reason == "BudgetNeverAllows"
	})
	before := l.guardImage()

	l.install(cluster.Path("."))
	require.NotEqual(t, before, l.guardImage())
	l.AwaitPhase(drain, v1alpha1.PhaseDraining)
	l.Remove(t, budget)
	l.AwaitPhase(drain, v1alpha1.PhaseDrained)
	l.assertEmpty(t, node)
	l.release(node)
}

func (l environment) guardImage() string {
	return l.Kubectl(l.T, "get", "--namespace", cluster.Namespace, "deployment/nodekeeper-guard", "--output", "jsonpath={..image}")
}

// drainEachNode begins with the leader's. Between them, the nodes run both replicas of nodekeeper and of the guard.
func drainEachNode(t *testing.T, l environment) {
	nodes := l.workers
	if l.hasSource() {
		first := slices.Index(nodes, l.leader().Spec.NodeName)
		nodes = slices.Concat(nodes[first:], nodes[:first])
	}
	for i, node := range nodes {
		assert.Contains(t, l.run(l.cli("drain", node)), node+": Drained")
		l.assertEmpty(t, node)
		assert.Contains(t, l.tryDelete(nodes[(i+1)%len(nodes)]), "denied the request", "the guard still answers")
		l.release(node)
	}
}

func guardRefusesAReadyOrphan(t *testing.T, l environment) {
	node := l.workers[0]
	l.machine(node, provider.Gone)
	defer l.machine(node, provider.Running)
	out, err := l.TryKubectl(t, "delete", "node", node)
	require.Error(t, err)
	assert.Contains(t, out, "Node "+node+" is still Ready, yet the provider has no machine for it")
}

func abandonAFailedReboot(t *testing.T, l environment) {
	node, template := l.workers[0], build.PodTemplate("nodekeeper-reboot")
	setScript := func(script string) (was string) {
		l.Edit(t, template, func() {
			args := template.Template.Spec.Containers[0].Args
			was, args[0] = args[0], script
		})
		return was
	}
	defer setScript(setScript("echo this host refuses to reboot; exit 1"))

	drain := build.Drain("failed-reboot", node, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	l.Add(t, drain)
	cluster.Eventually(t, "status to quote the pod", func() bool {
		return strings.Contains(l.run(l.cli("status")), "exit code 1: this host refuses to reboot")
	})
	require.Error(t, l.cli("release", node).Run(), "the node may yet reboot")
	l.run(l.cli("release", node, "--abandon"))
	l.AwaitGone(drain)
	l.AwaitNode(node, "to take pods", func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 })
}

func rollingReboot(t *testing.T, l environment) {
	l.needsPowerSwitch()
	watch, boots := l.Watch("shop"), map[string]int{}
	for _, name := range l.workers {
		node := build.Node(name)
		l.Edit(t, node, func() { build.Annotation(v1alpha1.AnnotationReboot, node.Status.NodeInfo.BootID)(node) })
		boots[name] = 1
	}
	group := build.Group("workers", v1alpha1.NodeGroupSpec{Selector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn, Values: l.workers},
	}}})
	l.Add(t, group)
	for _, name := range l.workers {
		l.AwaitNode(name, "to be rebooted and released", func(n *corev1.Node) bool {
			return n.Status.NodeInfo.BootID != n.Annotations[v1alpha1.AnnotationReboot] && len(n.Spec.Taints) == 0
		})
	}
	cluster.Eventually(t, "the group to finish", func() bool { return l.Has(t, group) && group.Status.State == v1alpha1.GroupRunning })

	seen := watch.Stop()
	assert.Equal(t, boots, seen.Boots)
	assert.Equal(t, 1, seen.MostOut, seen.Worst)
	l.Remove(t, group)
	l.awaitReady()
}

func uninstallAndInstallAgain(t *testing.T, l environment) {
	node, checkout := l.workers[0], cluster.Path(".")
	l.run(l.cli("drain", node))
	l.make(checkout, "undeploy", l.overlay)
	require.False(t, l.installed())
	l.AwaitNode(node, "to be released", func(n *corev1.Node) bool {
		return !n.Spec.Unschedulable && n.Annotations[v1alpha1.AnnotationMarks] == ""
	})
	assert.Equal(t, "<nil>", l.tryDelete(node))

	// Applying the same again must work too, once Kubernetes and Knative have added their own fields.
	for range 2 {
		l.make(checkout, "deploy", l.overlay)
		l.awaitReady()
	}
	assert.Contains(t, l.run(l.cli("drain", node)), node+": Drained")
	l.release(node)
}
