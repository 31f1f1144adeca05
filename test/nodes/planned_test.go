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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func (env environment) assertEmpty(t *testing.T, node string) {
	for _, pod := range env.Pods(t, cluster.On(node)) {
		owner := metav1.GetControllerOf(&pod)
		assert.True(t, pod.Status.Phase != corev1.PodRunning || owner.Kind == "DaemonSet" || owner.Kind == "Node", "%s is still on %s", pod.Name, node)
	}
}

func (env environment) release(node string) {
	assert.Contains(env.T, env.run(env.cli("release", node)), "released")
	env.AwaitNode(node, "to take pods", func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 })
}

func upgradeInTheMiddleOfADrain(t *testing.T, env environment) {
	node := env.workers[0]
	env.install(os.Getenv("TEST_RELEASED"), "surge")
	env.place(web("held"), node)
	budget := build.PDB(namespace+"/held", "held", build.NoneUnavailable)
	drain := build.Drain("upgrade", node, v1alpha1.NodeDrainSpec{})
	env.Add(t, budget, drain)
	cluster.Eventually(t, "the drain to be held", func() bool {
		return env.Has(t, drain) && len(drain.Status.Blockers) > 0 && drain.Status.Blockers[0].Reason == "BudgetNeverAllows"
	})
	before := env.guardImage()

	env.install(cluster.Path("."), "surge")
	env.Kubectl(t, "delete", "clusterrole,clusterrolebinding", "nodekeeper-surge", "nodekeeper-surge-reader", "nodekeeper-surge-release")
	require.NotEqual(t, before, env.guardImage())
	env.AwaitPhase(drain, v1alpha1.PhaseDraining)
	env.Remove(t, budget)
	env.AwaitPhase(drain, v1alpha1.PhaseDrained)
	env.assertEmpty(t, node)
	env.release(node)
}

func (env environment) guardImage() string {
	return env.Kubectl(env.T, "get", "--namespace", cluster.Namespace, "deployment/nodekeeper-guard", "--output", "jsonpath={..image}")
}

// drainEachNode begins with the leader's. Between them, the nodes run both replicas of nodekeeper and of the guard.
func drainEachNode(t *testing.T, env environment) {
	nodes := env.workers
	if env.hasSource() {
		first := slices.Index(nodes, env.leader().Spec.NodeName)
		nodes = slices.Concat(nodes[first:], nodes[:first])
	}
	for i, node := range nodes {
		assert.Contains(t, env.run(env.cli("drain", node)), node+": Drained")
		env.assertEmpty(t, node)
		assert.Contains(t, env.tryDelete(nodes[(i+1)%len(nodes)]), "denied the request", "the guard still answers")
		env.release(node)
	}
}

func surgeASingleReplicaTenTimes(t *testing.T, env environment) {
	moveTenTimes(t, env, func(node string) {
		assert.Contains(t, env.run(env.cli("drain", node, "--pod-selector", "app=solo")), node+": Drained")
		env.release(node)
	})
}

// assistKubectlTenTimes empties whole nodes, so the webhook and nodekeeper's leader are evicted along with the replica.
func assistKubectlTenTimes(t *testing.T, env environment) {
	env.install(cluster.Path("."), "assist")
	moveTenTimes(t, env, func(node string) {
		assert.Contains(t, env.Kubectl(t, "drain", node, "--ignore-daemonsets"), "nodekeeper is starting a replacement")
		env.Kubectl(t, "uncordon", node)
	})
	assert.Contains(t, env.run(env.cli("history")), "Assisted")
	env.install(cluster.Path("."))
	env.Kubectl(t, "delete", "--filename", cluster.Path("deploy/assist/roles.yaml"))
}

func moveTenTimes(t *testing.T, env environment, drain func(node string)) {
	env.place(single("solo"), env.workers[0])
	requests := env.send("solo", listenQueue)
	for range 10 {
		drain(env.nodeOf("solo"))
	}
	requests.requireNoneFailed(t, "solo")
}

func guardRefusesAReadyOrphan(t *testing.T, env environment) {
	node := env.workers[0]
	env.machine(node, provider.Gone)
	defer env.machine(node, provider.Running)
	out, err := env.TryKubectl(t, "delete", "node", node)
	require.Error(t, err)
	assert.Contains(t, out, "Node "+node+" is still Ready, yet the provider has no machine for it")
}

func abandonAFailedReboot(t *testing.T, env environment) {
	node, template := env.workers[0], build.PodTemplate("nodekeeper-reboot")
	setScript := func(script string) (was string) {
		env.Edit(t, template, func() {
			args := template.Template.Spec.Containers[0].Args
			was, args[0] = args[0], script
		})
		return was
	}
	defer setScript(setScript("echo this host refuses to reboot; exit 1"))

	drain := build.Drain("failed-reboot", node, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	env.Add(t, drain)
	cluster.Eventually(t, "status to quote the pod", func() bool {
		return strings.Contains(env.run(env.cli("status")), "exit code 1: this host refuses to reboot")
	})
	require.Error(t, env.cli("release", node).Run(), "the node may yet reboot")
	env.run(env.cli("release", node, "--abandon"))
	env.AwaitGone(drain)
	env.AwaitNode(node, "to take pods", func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 })
}

// rollingReboot also moves a single replica whose PDB allows no eviction.
func rollingReboot(t *testing.T, env environment) {
	env.needsPowerSwitch()
	budget := build.PDB(namespace+"/guarded", "guarded", build.NoneUnavailable)
	env.place(single("guarded"), env.workers[0])
	env.Add(t, budget)
	defer env.Remove(t, budget)
	requests := env.send("guarded", listenQueue)
	watch, boots := env.Watch("shop"), map[string]int{}
	for _, name := range env.workers {
		node := build.Node(name)
		env.Edit(t, node, func() { build.Annotation(v1alpha1.AnnotationReboot, node.Status.NodeInfo.BootID)(node) })
		boots[name] = 1
	}
	group := build.Group("workers", v1alpha1.NodeGroupSpec{Drain: &v1alpha1.DrainTemplate{Surge: new(true)}, Selector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn, Values: env.workers},
	}}})
	env.Add(t, group)
	for _, name := range env.workers {
		env.AwaitNode(name, "to be rebooted and released", func(n *corev1.Node) bool {
			return n.Status.NodeInfo.BootID != n.Annotations[v1alpha1.AnnotationReboot] && len(n.Spec.Taints) == 0
		})
	}
	cluster.Eventually(t, "the group to finish", func() bool { return env.Has(t, group) && group.Status.State == v1alpha1.GroupRunning })

	for _, name := range env.workers {
		env.AwaitNode(name, "to lose its lifecycle conditions", func(n *corev1.Node) bool { return len(lifecycleConditions(n)) == 0 })
	}
	requests.requireNoneFailed(t, "guarded")
	seen := watch.Stop()
	assert.Equal(t, boots, seen.Boots)
	assert.Equal(t, 1, seen.MostOut, seen.Worst)
	env.Remove(t, group)
	env.awaitReady()
}

func lifecycleConditions(node *corev1.Node) []corev1.NodeCondition {
	return slices.DeleteFunc(slices.Clone(node.Status.Conditions), func(c corev1.NodeCondition) bool { return c.Reason != "Nodekeeper" })
}

// conditionsOutliveTheKubelet compares whole conditions, times included, so one that was lost and written again would differ.
func conditionsOutliveTheKubelet(t *testing.T, env environment) {
	env.needsPowerSwitch()
	node := env.workers[1]
	env.run(env.cli("drain", node))
	before := env.AwaitNode(node, "to say that it is drained", func(n *corev1.Node) bool {
		return slices.ContainsFunc(lifecycleConditions(n), func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeDrained })
	})

	// The kubelet puts its own condition right with its next heartbeat.
	env.SetCondition(t, node, corev1.NodeCondition{Type: corev1.NodePIDPressure, Status: corev1.ConditionUnknown})
	after := env.AwaitNode(node, "to post its status", func(n *corev1.Node) bool {
		return !slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Status == corev1.ConditionUnknown })
	})
	assert.ElementsMatch(t, lifecycleConditions(before), lifecycleConditions(after))

	env.run(env.cli("drain", node, "--then", "Reboot"))
	after = env.AwaitNode(node, "to have ended its maintenance", func(n *corev1.Node) bool { return len(lifecycleConditions(n)) == 2 })
	assert.NotEqual(t, before.Status.NodeInfo.BootID, after.Status.NodeInfo.BootID)
	assert.ElementsMatch(t, lifecycleConditions(before), lifecycleConditions(after))

	env.release(node)
	env.AwaitNode(node, "to lose its lifecycle conditions", func(n *corev1.Node) bool { return len(lifecycleConditions(n)) == 0 })
}

func uninstallAndInstallAgain(t *testing.T, env environment) {
	node, checkout := env.workers[0], cluster.Path(".")
	env.run(env.cli("drain", node))
	env.make(checkout, "undeploy", env.overlay)
	require.False(t, env.installed())
	env.AwaitNode(node, "to be released", func(n *corev1.Node) bool {
		return !n.Spec.Unschedulable && n.Annotations[v1alpha1.AnnotationMarks] == ""
	})
	assert.Equal(t, "<nil>", env.tryDelete(node))

	// Applying the same again must work too, once Kubernetes and Knative have added their own fields.
	for range 2 {
		env.make(checkout, "deploy", env.overlay)
		env.awaitReady()
	}
	assert.Contains(t, env.run(env.cli("drain", node)), node+": Drained")
	env.release(node)
}
