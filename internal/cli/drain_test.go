package cli

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/functiontest"
)

func requests(t *testing.T, r *functiontest.Harness) []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(t, r.List(t.Context(), &list))
	return list.Items
}

// serve plays nodekeeper until the command ends.
func serve(t *testing.T, r *functiontest.Harness, command *invocation) (string, int) {
	cluster.Eventually(t, "the command to end", func() bool {
		r.Settle("drain", "finish", "release", "scale", "fence")
		select {
		case <-command.done:
			return true
		default:
			return false
		}
	})
	return command.wait()
}

func TestDrainDetachesAttachesAndIsReleased(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	r.Put(build.Pod("debug", "n1", build.Bare))
	// However slow the first step is, the command must not remark on it.
	now := time.Now()
	onClock(t, func() time.Time { return now })

	first := launch(t, r.Kubeconfig, "", "drain", "n1")
	first.await(t, "n1: Queued\n")
	r.Step("drain", requests(t, r)[0].Name)
	first.await(t, "n1: Draining\n")
	r.Advance(time.Minute)
	r.Settle("drain")
	first.await(t, "no controller")
	first.interrupt()
	out, code := first.wait()
	assert.Equal(t, 130, code)

	second := launch(t, r.Kubeconfig, "", "drain", "n1", "--urgent")
	second.await(t, "no controller")
	require.Len(t, requests(t, r), 1)
	assert.True(t, requests(t, r)[0].Spec.Urgent)
	r.Remove(t, build.Pod("debug", "n1"))
	rest, code := serve(t, r, second)
	assert.Zero(t, code)

	given, code := serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1"))
	assert.Zero(t, code)
	assert.False(t, r.Node("n1").Spec.Unschedulable)
	golden(t, "drain-pipe", out+"---\n"+rest+"---\n"+given)
}

func TestADrainThatTimesOutSaysWhy(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("n1", build.Cordoned), build.Pod("api-1", "n1"), build.PDB("api", "api", build.Counted(1, 1, 1)))
	out, code := serve(t, r, launch(t, r.Kubeconfig, "", "drain", "n1", "--timeout=1s"))
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "✗ PDB default/api can never allow an eviction")
	assert.Contains(t, out, "To retry: run `nodekeeper drain` again, with the same flags\nTo release: nodekeeper release n1")

	out, _ = serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1"))
	assert.Equal(t, "n1: still cordoned, but not by nodekeeper: `kubectl uncordon n1` undoes that\n", out)
}

func TestDrainSaysWhenNothingPicksTheRequestUp(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	var ahead atomic.Int64
	onClock(t, func() time.Time { return time.Now().Add(time.Duration(ahead.Add(int64(time.Second)))) })

	out, code := execute(t, r, "drain", "n1")
	assert.Equal(t, 1, code)
	golden(t, "drain-ignored", out)

	r.Put(build.ConfigMap("nodekeeper-settings", map[string]string{"NODEKEEPER_DRY_RUN": "true"}))
	out, code = execute(t, r, "drain", "n1")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "error: nodekeeper is in a dry run")
	out, _ = execute(t, r, "status")
	assert.Regexp(t, `(?m)^Dry run +on`, out)
}

func TestKubectlsFlagsKeepTheirMeaning(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("n1", build.Label("pool", "old")), build.Pod("proxy-1", "n1", build.Daemon), build.Pod("cache-1", "n1", scratch))

	for flag, want := range map[string]string{
		"--ignore-daemonsets=false":    "error: nothing was drained: --ignore-daemonsets is false, and DaemonSets run default/proxy-1\n",
		"--delete-emptydir-data=false": "error: nothing was drained: default/cache-1 would lose emptyDir data, and --delete-emptydir-data is false\n",
		"--dry-run":                    "n1: the drain should finish\n",
		"--dry-run=server":             "n1: the drain should finish\n",
	} {
		out, _ := execute(t, r, "drain", "n1", flag)
		assert.Contains(t, out, want)
		assert.Empty(t, requests(t, r), flag)
	}

	out, code := execute(t, r, "drain", "-l", "pool=old", "--wait=false", "-o", "yaml",
		"--ignore-daemonsets", "--delete-emptydir-data", "--force", "--grace-period=0", "--timeout=0", "--pod-selector=app!=db")
	assert.Zero(t, code)
	assert.Contains(t, out, "kind: NodeDrainList")
	assert.Equal(t, v1alpha1.NodeDrainSpec{
		NodeName: "n1", NodeUID: r.Node("n1").UID, Then: v1alpha1.ThenHold, OnTimeout: v1alpha1.OnTimeoutStay,
		AllowBarePods: true, MaxGracePeriodSeconds: new(int64(1)), Timeout: &metav1.Duration{Duration: noTimeout},
		OnlyPods: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "NotIn", Values: []string{"db"}}}},
	}, requests(t, r)[0].Spec)
}

func TestASecondRebootInAnotherWayIsRefused(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	for range 2 {
		_, code := execute(t, r, "drain", "n1", "--then=reboot", "--wait=false")
		assert.Zero(t, code)
	}
	out, code := execute(t, r, "drain", "n1", "--then=reboot", "--force")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "already asks for Reboot")
	require.Len(t, requests(t, r), 1)
	assert.Equal(t, "boot-0", requests(t, r)[0].Spec.BootID)
}

func TestAttachingAgainRebootsNoNodeTwice(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2")
	r.Settle()
	execute(t, r, "drain", "n1", "n2", "--then=Reboot", "--wait=false")
	for _, node := range []string{"n1", "n2"} {
		r.Settle()
		out, _ := execute(t, r, "drain", "n1", "n2", "--then=Reboot", "--wait=false")
		assert.Equal(t, 2, strings.Count(out, "attached to"), out)
		r.Boot(node)
		r.Settle()
	}
	out, code := execute(t, r, "drain", "--attach", "n1", "n2")
	assert.Zero(t, code, out)
	assert.Empty(t, r.Settle())
	assert.Equal(t, []string{"Restart n1", "Restart n2"}, r.Operations())
}

func TestANodeThatWasUncordonedByHandIsDrainedAfresh(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	serve(t, r, launch(t, r.Kubeconfig, "", "drain", "n1"))
	r.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	r.Put(build.Pod("web-1", "n1", build.Spec(func(s *corev1.PodSpec) { s.TerminationGracePeriodSeconds = new(int64(0)) })))

	_, code := serve(t, r, launch(t, r.Kubeconfig, "", "drain", "n1"))
	assert.Zero(t, code)
	assert.Empty(t, r.Running())
	assert.True(t, r.Node("n1").Spec.Unschedulable)
}

func TestATerminalShowsABarAndTheFix(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2")
	onTerminal(t, 80)
	command := launch(t, r.Kubeconfig, "", "drain", "n1", "n2")
	command.await(t, "Queued")
	r.Settle("drain")
	command.await(t, "n1  ████████████  Drained\n"+
		"\x1b[Kn2  ░░░░░░░░░░░░  Queued     the cluster may have 1 node out at once, and has n…\n"+
		"\x1b[Kfix: release a node, raise NODEKEEPER_MAX_UNAVAILABLE, or set spec.urgent\n")
	command.interrupt()
}

func TestReleaseFailsWhileARebootIsInFlightUnlessItIsAbandoned(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}))
	r.Settle()

	out, code := serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1"))
	assert.Equal(t, "n1: still cordoned until its Reboot has ended; to stop waiting for that, run `nodekeeper release n1 --abandon`\n", out)
	assert.Equal(t, 1, code)

	out, code = serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1", "--abandon"))
	assert.Equal(t, "n1: released, but a Reboot that was already sent may still happen\n", out)
	assert.Zero(t, code)
	assert.False(t, r.Node("n1").Spec.Unschedulable)
}

func TestReleaseFailsIfAGroupAsksForTheNodeAgain(t *testing.T) {
	r := functiontest.New(t)
	group := build.Group("web", v1alpha1.NodeGroupSpec{})
	r.Put(build.Node("n1", build.Label("pool", "web"), build.Annotation(v1alpha1.AnnotationReboot, "boot-0")), build.Pod("bare", "n1", build.Bare), group)
	r.Settle()

	// The test plays nodekeeper, and may be slow to.
	usual := askAgainWithin
	askAgainWithin = time.Hour
	out, code := serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1"))
	askAgainWithin = usual
	assert.Contains(t, out, "n1: not released, because NodeGroup web has asked for it again")
	assert.Equal(t, 1, code)

	r.Put(build.Freeze(v1alpha1.FreezeSpec{}))
	out, code = serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1"))
	assert.Equal(t, "n1: released; NodeGroup web takes it out again if it still has cause to\n", out)
	assert.Zero(t, code)
	assert.False(t, r.Node("n1").Spec.Unschedulable)
}
