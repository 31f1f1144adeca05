//go:build nodes

package nodes_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func TestPostgres(t *testing.T) {
	env := newEnvironment(t)
	env.needsPowerSwitch()
	env.run(exec.CommandContext(t.Context(), cluster.Path("test/nodes/images.sh"), env.dir))
	env.install(cluster.Path("."), "hooks")
	defer env.describeFailure()
	db := env.startDatabase()
	env.applyHook("replica-lag")
	env.applyHook("after-reboot")
	env.mountDisks(true)
	for _, scenario := range []struct {
		name string
		play func(*testing.T, environment, *database)
	}{
		{"lag", aRollingRebootWaitsForTheReplica},
		{"failed-check", aFailedCheckStopsTheRollout},
		{"power-cut", powerCutUnderThePrimary},
		{"pulled-cable", pulledCableUnderThePrimary},
		{"other-examples", cephATicketAndAPerson},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			scenario.play(t, env.on(t), db)
			db.requireWhole(t)
		})
	}
	// This ruins the database, so it comes last.
	t.Run("two-primaries-would-be-seen", func(t *testing.T) {
		env := env.on(t)
		env.power("cut", env.nodeOf(primary))
		env.Kubectl(t, "delete", "statefulset", replica, "--namespace", "db", "--wait=false")
		env.Kubectl(t, "cordon", env.nodeOf(primary))
		env.Kubectl(t, "delete", "pod", primary+"-0", "--namespace", "db", "--force")
		cluster.Eventually(t, "a pod that was force-deleted by hand to run twice", func() bool { return db.mostPrimaries.Load() == 2 })
	})
}

func (env environment) applyHook(example string) {
	env.Kubectl(env.T, "apply", "--filename", cluster.Path("examples/hooks/"+example+".yaml"))
}

// mountDisks puts the file that after-reboot.yaml looks for on every node, or takes it away.
func (env environment) mountDisks(mounted bool) {
	for _, node := range env.workers {
		folder := filepath.Join(env.dir, node, "mnt/data")
		require.NoError(env.T, os.RemoveAll(folder))
		if mounted {
			require.NoError(env.T, os.MkdirAll(filepath.Join(folder, ".mounted"), 0o755))
		}
	}
}

func (env environment) awaitStatus(text string) {
	env.T.Helper()
	cluster.Eventually(env.T, "status to say "+text, func() bool { return strings.Contains(env.run(env.cli("status")), text) })
}

// rebootAll returns a group of all the nodes, each of which asks for a reboot.
func (env environment) rebootAll() *v1alpha1.NodeGroup {
	for _, name := range env.workers {
		node := build.Node(name)
		env.Edit(env.T, node, func() { build.Annotation(v1alpha1.AnnotationReboot, node.Status.NodeInfo.BootID)(node) })
	}
	group := build.Group("all", v1alpha1.NodeGroupSpec{Selector: metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelOSStable: "linux"}}})
	env.Add(env.T, group)
	return group
}

// progress returns the nodes that have had the reboot which they asked for, and those that are cordoned.
func (env environment) progress() (rebooted, cordoned []string) {
	for _, node := range env.nodes() {
		if node.Status.NodeInfo.BootID != node.Annotations[v1alpha1.AnnotationReboot] {
			rebooted = append(rebooted, node.Name)
		}
		if node.Spec.Unschedulable {
			cordoned = append(cordoned, node.Name)
		}
	}
	return rebooted, cordoned
}

// awaitFailures waits until a hook has failed that many times in a row.
func (env environment) awaitFailures(name string, failures int32) {
	env.T.Helper()
	hook := build.Hook(name, "")
	cluster.Eventually(env.T, "hook "+name+" to fail", func() bool {
		return env.Has(env.T, hook) && len(hook.Status.Runs) == 1 && hook.Status.Runs[0].Failures >= failures
	})
}

func aRollingRebootWaitsForTheReplica(t *testing.T, env environment, db *database) {
	db.must(t, replica, "select pg_wal_replay_pause()")
	watch, group := env.Watch(primary), env.rebootAll()
	env.awaitFailures("replica-caught-up", 2)
	env.awaitStatus("bytes behind")
	rebooted, cordoned := env.progress()
	require.Empty(t, append(rebooted, cordoned...))

	db.must(t, replica, "select pg_wal_replay_resume()")
	for count := 1; count <= len(env.workers); count++ {
		cluster.Eventually(t, fmt.Sprint(count, " nodes to be rebooted"), func() bool {
			rebooted, cordoned = env.progress()
			return len(rebooted) >= count && (count < len(env.workers) || len(cordoned) == 0)
		})
	}
	seen := watch.Stop()
	assert.Equal(t, 1, seen.MostOut, seen.Worst)
	env.Remove(t, group)
	env.awaitReady()
}

func aFailedCheckStopsTheRollout(t *testing.T, env environment, _ *database) {
	env.mountDisks(false)
	group := env.rebootAll()
	env.awaitStatus("/mnt/data is not mounted on")
	env.awaitStatus("the rollout has stopped")
	cluster.Eventually(t, "a person to be told", func() bool { return env.receiver.Count("/mnt/data is not mounted on") > 0 })
	rebooted, cordoned := env.progress()
	require.Len(t, rebooted, 1)
	require.Equal(t, rebooted, cordoned)

	// The disk is mended, and the check is run again by deleting its pod.
	env.Remove(t, group)
	env.mountDisks(true)
	out, _ := env.cli("release", rebooted[0]).CombinedOutput()
	require.Contains(t, string(out), "still cordoned until its hooks pass")
	env.Kubectl(t, "delete", "pods", "--namespace", cluster.Namespace, "--selector", v1alpha1.LabelHook+"=disk-mounted")
	env.restore(rebooted...)
}

func powerCutUnderThePrimary(_ *testing.T, env environment, _ *database) {
	node := env.nodeOf(primary)
	env.cutPower(node)
	env.AwaitServing(primary, 1, node)
	env.restore(node)
}

func pulledCableUnderThePrimary(t *testing.T, env environment, db *database) {
	node := env.nodeOf(primary)
	env.power("cut", node)
	env.awaitStatus(primary + "-0 must not run twice")
	env.power("heal", node)
	env.restore(node)
	db.requireWhole(t)

	// This time the cable is not found. Someone pulls the plug, and says so.
	node = env.nodeOf(primary)
	env.power("cut", node)
	env.awaitStatus(primary + "-0 must not run twice")
	env.power("off", node)
	env.run(env.cli("fence", node, "--yes"))
	env.AwaitServing(primary, 1, node)
	env.restore(node)
}

func cephATicketAndAPerson(t *testing.T, env environment, _ *database) {
	var approved atomic.Bool
	listener, err := net.Listen("tcp", "10.77.0.1:0")
	require.NoError(t, err)
	tickets := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/CHG-7" && approved.Load() {
			_, _ = fmt.Fprint(w, `{"state": "approved"}`)
		}
	})}}
	tickets.Start()
	defer tickets.Close()
	env.Kubectl(t, "apply", "--filename", cluster.Path("test/nodes/testdata/rook.yaml"))
	env.Kubectl(t, "wait", "--for", "condition=Established", "crd/cephclusters.ceph.rook.io")
	env.Kubectl(t, "apply", "--filename", cluster.Path("test/nodes/testdata/ceph.yaml"))
	for _, example := range []string{"ceph-health", "change-ticket", "approval"} {
		env.applyHook(example)
	}
	template, approval := build.PodTemplate("change-ticket"), build.Hook("sign-off", "")
	env.Edit(t, template, func() { template.Template.Spec.Containers[0].Env[0].Value = tickets.URL })
	env.Edit(t, approval, func() { approval.Spec.Then = nil })

	node := env.workers[1]
	drain := build.Drain("examples", node, v1alpha1.NodeDrainSpec{Reason: "new disk; $(reboot) CHG-7/../x"})
	env.Add(t, drain)
	env.awaitStatus("hook sign-off waits for approval")
	env.run(env.cli("approve", node))
	env.awaitStatus("CHG-7 is not approved")
	approved.Store(true)
	cluster.Eventually(t, "kubectl to be waiting", func() bool {
		pods := env.Pods(t, client.MatchingLabels{v1alpha1.LabelHook: "ceph-healthy"})
		return len(pods) == 1 && pods[0].Status.Phase == corev1.PodRunning
	})
	_, cordoned := env.progress()
	require.Empty(t, cordoned)

	env.Kubectl(t, "patch", "cephcluster/rook-ceph", "--namespace", "rook-ceph", "--type", "merge", "--patch", `{"status": {"ceph": {"health": "HEALTH_OK"}}}`)
	env.AwaitPhase(drain, v1alpha1.PhaseDrained)
	env.release(node)
}
