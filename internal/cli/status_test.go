package cli

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// badNight has a partitioned node with a stateful pod, a Ready orphan, a drain that is stuck and one that is queued.
func badNight(t *testing.T) *functiontest.Harness {
	r := functiontest.ForCommands(t)
	r.Settings.MaxUnavailable = intstr.FromInt32(2)
	r.Nodes("db-1", "edge-1")
	for _, name := range []string{"web-1", "web-2", "web-3"} {
		r.Put(build.Node(name, build.Label("pool", "web")))
	}
	r.Put(
		leading(), build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_MAX_UNAVAILABLE": "2"}),
		build.Pod("db-0", "db-1", build.Stateful), build.Pod("shop-1", "db-1"), build.Policy("db", 0, ""), build.Policy("shop", 0, ""),
		build.Pod("api-1", "web-1"), build.PDB("api", "api", build.Counted(1, 1, 1)),
	)
	r.Machine("edge-1", provider.Gone)
	r.Settle()
	r.Fail("db-1")
	r.Put(build.Drain("kernel", "web-1", v1alpha1.NodeDrainSpec{}))
	r.Settle()
	r.EditNode("web-2", build.Annotation(v1alpha1.AnnotationReboot, "boot-0"))
	r.Put(build.Group("web", v1alpha1.NodeGroupSpec{MaxUnavailable: new(intstr.FromInt32(2)), Size: new(int32(4))}))
	r.Settle()

	// Far enough on for all that was done to be the same number of minutes ago.
	later := time.Now().Add(10 * time.Minute)
	onClock(t, func() time.Time { return later })
	return r
}

func TestStatusAndWhy(t *testing.T) {
	r := badNight(t)
	goldenAtEachWidth(t, r, "status", 0, "status")
	goldenAtEachWidth(t, r, "group", 0, "status", "web")
	goldenAtEachWidth(t, r, "why", 0, "why", "db-1", "--verbose")

	out, _ := execute(t, r, "why", "edge-1", "-o", "yaml")
	assert.Contains(t, out, "allowed: false")
	assert.Contains(t, out, "the provider has no machine for it")
	out, _ = execute(t, r, "why", "web-1", "-v")
	assert.Regexp(t, `waits +kernel: PDB default/api can never allow an eviction`, out)

	r.Cloud.Fail(http.StatusTooManyRequests)
	r.Step("remedy", "web-3")
	out, _ = execute(t, r, "why", "web-3", "-v")
	assert.Regexp(t, `guard +denies +Node web-3 is Ready, and the provider cannot say`, out)
	assert.Contains(t, out, "it cannot be looked up: ")

	r.Cloud.Fail(0)
	r.Put(build.Node("other", build.With(func(n *corev1.Node) { n.Spec.ProviderID = "elsewhere://other" })))
	r.Settle("record", "remedy")
	out, _ = execute(t, r, "status")
	assert.Regexp(t, `Unclaimed +the provider does not manage other`, out)
}

func TestAViewerSeesWhatAnAdministratorSeesAndChangesNothing(t *testing.T) {
	r := badNight(t)
	r.Kubectl(t, "create", "clusterrolebinding", "viewer", "--clusterrole", "nodekeeper-viewer", "--user", "ada")
	t.Cleanup(func() {
		assert.NoError(t, r.Clientset.RbacV1().ClusterRoleBindings().Delete(context.Background(), "viewer", metav1.DeleteOptions{}))
	})
	cluster.Eventually(t, "the role to apply", func() bool {
		_, code := execute(t, r, "history", "--as", "ada")
		return code == 0
	})
	for _, command := range []string{"status", "status web", "why db-1", "why web-1", "history", "plan web-2 --then Reboot"} {
		want, _ := execute(t, r, strings.Fields(command)...)
		got, _ := execute(t, r, strings.Fields(command+" --as ada")...)
		assert.Equal(t, want, got, command)
	}
	for _, command := range []string{"drain web-3", "release web-1", "freeze --reason x", "fence db-1 --yes"} {
		out, _ := execute(t, r, strings.Fields(command+" --as ada")...)
		assert.Contains(t, out, "forbidden", command)
	}
}

func TestFenceAsksFirstAndThenLetsStatefulPodsGo(t *testing.T) {
	r := badNight(t)
	for _, answer := range []string{"", "n\n", "db-1\n"} {
		_, code := launch(t, r.Kubeconfig, answer, "fence", "db-1").wait()
		assert.Equal(t, 1, code)
		assert.Empty(t, r.Settle("fence", "failover"))
	}
	out, code := launch(t, r.Kubeconfig, "Yes\r\n", "fence", "db-1", "--wait=false").wait()
	assert.Zero(t, code)
	golden(t, "fence", out)
	assert.Subset(t, r.Settle("fence", "failover"), []string{"fence Node db-1", "force-delete Pod default/db-0"})
}

func TestFenceSucceedsOnlyOnceTheNodeIsFenced(t *testing.T) {
	r := badNight(t)
	var ahead atomic.Int64
	onClock(t, func() time.Time { return time.Now().Add(time.Duration(ahead.Add(int64(10 * time.Second)))) })
	out, code := execute(t, r, "fence", "db-1", "--yes")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "your confirmation is recorded, but db-1 has not been fenced")

	onClock(t, time.Now)
	out, code = serve(t, r, launch(t, r.Kubeconfig, "", "fence", "db-1", "--yes"))
	assert.Zero(t, code)
	assert.Contains(t, out, "Fenced.")
}

func TestFenceRefusesWhileTheKubeletRenewsItsLease(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1")
	r.Fail("n1")
	r.RenewLease("n1", time.Hour)
	out, code := execute(t, r, "fence", "n1", "--yes")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "the kubelet of n1 renewed its Lease moments ago")
	assert.NotContains(t, r.Node("n1").Annotations, v1alpha1.AnnotationPoweredOff)
}

func TestStatusOfAGroupAgreesWithTheGroupsOwnCounts(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Settings.MaxUnavailable = intstr.FromInt32(5)
	inPool := build.Label("pool", "web")
	r.Put(build.Node("drained", inPool), build.Node("ready", inPool),
		build.Node("uninitialised", inPool, build.Taint("node.cloudprovider.kubernetes.io/uninitialized", corev1.TaintEffectNoSchedule)),
		build.Drain("d", "drained", v1alpha1.NodeDrainSpec{}), build.Group("web", v1alpha1.NodeGroupSpec{Size: new(int32(4))}))
	r.Cloud.Set(cloud.Machine{Name: "late", Pool: "web", State: provider.Running})
	r.Settle()
	out, _ := execute(t, r, "status", "web")
	for _, row := range []string{`drained .* draining`, `ready .* ready`, `uninitialised .* joining`, `sim://late .* joining`} {
		assert.Regexp(t, "(?m)^"+row+"$", out)
	}

	r.Advance(time.Hour)
	r.Settle()
	onClock(t, r.Now)
	out, _ = execute(t, r, "status", "web")
	for _, row := range []string{`  ! not in service, for no planned reason: uninitialised`, `uninitialised .* not ready`, `sim://late .* did not join`} {
		assert.Regexp(t, "(?m)^"+row+"$", out)
	}
}

func TestWhyShowsARepairBeforeItIsMade(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Settings.Repair = true
	r.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_REPAIR": "true", "NODEKEEPER_PROVIDER": "aws"}))
	r.Nodes("n1", "n2", "n3")
	r.Fail("n1")
	r.Settle()
	r.Advance(6 * time.Minute)
	onClock(t, r.Now)
	out, _ := execute(t, r, "why", "n1", "-v")
	assert.Regexp(t, `would +restart the machine of Node n1`, out)

	r.EditNode("n1", build.Cordoned)
	out, _ = execute(t, r, "why", "n1", "-v")
	assert.Regexp(t, `waits +the node is not Ready; no Restart, because the node is cordoned`, out)
	assert.Empty(t, r.Operations())
}

func TestAProviderThatTheProgramLacksIsReported(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_PROVIDER": "awss"}))
	out, _ := execute(t, r, "status")
	assert.Contains(t, out, `has a mistake: NODEKEEPER_PROVIDER="awss": write one of`)
}

func TestStatusShowsTheStormBrakeAsTheFunctionsSeeIt(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2", "n3")
	r.Fail("n1")
	r.Fail("n2")
	r.Settle()
	r.Recover("n1")
	out, _ := execute(t, r, "status")
	assert.Contains(t, out, "has yet to record the end of the storm")
	r.Settle()
	out, _ = execute(t, r, "status")
	assert.Contains(t, out, "Storm brake  off")
}
