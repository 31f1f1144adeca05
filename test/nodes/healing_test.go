//go:build nodes

package nodes_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/app/sentinel"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func (env environment) bootID(name string) string {
	return env.AwaitNode(name, "to exist", func(*corev1.Node) bool { return true }).Status.NodeInfo.BootID
}

// rebootForTheSentinelFile does what a kured user does: nothing but let the package manager leave its file.
func rebootForTheSentinelFile(t *testing.T, env environment) {
	env.needsPowerSwitch()
	node, group := env.bystander(), build.Group("all", v1alpha1.NodeGroupSpec{RebootWhen: sentinel.Condition})
	group.Spec.Selector = metav1.LabelSelector{}
	boot, watch := env.bootID(node), env.Watch("shop")
	env.install(cluster.Path("."), "sentinel")
	env.Add(t, group, build.Pod(namespace+"/apt", node, build.Bare, build.Spec(func(s *corev1.PodSpec) {
		s.RestartPolicy = corev1.RestartPolicyNever
		s.Volumes = []corev1.Volume{{Name: "run", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/run"}}}}
		s.Containers[0].Image, s.Containers[0].Command = "busybox:1.37.0", []string{"touch", "/host/reboot-required"}
		s.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "run", MountPath: "/host"}}
	}), build.With(func(p *corev1.Pod) { p.Status = corev1.PodStatus{} })))

	env.AwaitNode(node, "to be rebooted, released and asking no more", func(n *corev1.Node) bool {
		return n.Status.NodeInfo.BootID != boot && len(n.Spec.Taints) == 0 && nodes.Condition(n, sentinel.Condition).Status == corev1.ConditionFalse
	})
	cluster.Eventually(t, "the group to finish", func() bool { return env.Has(t, group) && group.Status.State == v1alpha1.GroupRunning })
	assert.Equal(t, map[string]int{node: 1}, watch.Stop().Boots)
	assert.Contains(t, env.run(env.cli("history", node)), "why: the node has had the condition RebootRequired")
	env.Remove(t, group)
	env.Kubectl(t, "delete", "--wait=false", "--filename", cluster.Path("deploy/sentinel/daemonset.yaml"), "--filename", cluster.Path("deploy/sentinel/access.yaml"))
	env.awaitReady()
}

// healOneNodeAndHoldAnother plays the detector, which on the second node goes on reporting the fault after the reboot.
func healOneNodeAndHoldAnother(t *testing.T, env environment) {
	env.needsPowerSwitch()
	cured, broken, watch := env.workers[1], env.workers[2], env.Watch("shop")
	report := func(node string, status corev1.ConditionStatus) {
		env.SetCondition(t, node, corev1.NodeCondition{Type: build.Fault, Status: status})
	}
	policy := build.HealthPolicy(time.Second, v1alpha1.ThenReboot)
	policy.Spec.HealthyFor = &metav1.Duration{Duration: 10 * time.Second}
	env.Add(t, policy)

	boot := env.bootID(cured)
	report(cured, corev1.ConditionTrue)
	assert.True(t, env.AwaitNode(cured, "to be rebooted", func(n *corev1.Node) bool { return n.Status.NodeInfo.BootID != boot }).Spec.Unschedulable)
	report(cured, corev1.ConditionFalse)
	env.restore(cured)

	report(broken, corev1.ConditionTrue)
	cluster.Eventually(t, "the notification", func() bool { return env.receiver.Count("needs a person: Drain of "+broken) > 0 })
	assert.Regexp(t, broken+` +disks +NeedsPerson`, env.run(env.cli("status")))
	assert.Contains(t, env.run(env.cli("why", broken)), "nodekeeper release "+broken)
	assert.Equal(t, map[string]int{cured: 1, broken: 1}, watch.Stop().Boots)

	report(broken, corev1.ConditionFalse)
	env.release(broken)
	env.Remove(t, policy)
	env.awaitReady()
	assert.Equal(t, 1, env.receiver.Count("needs a person"))
}

// prometheusAddress is on the cluster's own network.
const prometheusAddress = "10.77.0.1:9090"

// freezeWhileAQueryHasAResult asks Prometheus about a target that the test then stops.
func freezeWhileAQueryHasAResult(t *testing.T, env environment) {
	env.needsPowerSwitch()
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer target.Close()
	cluster.Prometheus(t, prometheusAddress, target.Listener.Addr().String(), "[]")
	node, freeze := env.bystander(), build.Freeze(v1alpha1.FreezeSpec{WhileQuery: "up == 1"})
	env.Add(t, freeze)
	cluster.Eventually(t, "the query to have a result", func() bool { return env.Has(t, freeze) && freeze.Status.Query == v1alpha1.QueryActive })

	d := build.Drain("frozen", node, v1alpha1.NodeDrainSpec{})
	env.Add(t, d)
	cluster.Eventually(t, "the drain to be held", func() bool { return env.Has(t, d) && len(d.Status.Blockers) > 0 })
	assert.Contains(t, d.Status.Blockers[0].Message, freeze.Spec.Reason)
	assert.Equal(t, v1alpha1.PhaseQueued, d.Status.Phase)

	target.Close()
	env.AwaitPhase(d, v1alpha1.PhaseDrained)
	env.release(node)
	env.Remove(t, freeze)
	env.awaitReady()
}
