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
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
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
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
	r.Put(build.Node("n1", build.Cordoned), build.Pod("api-1", "n1"), build.PDB("api", "api", build.Counted(1, 1, 1)))
	out, code := serve(t, r, launch(t, r.Kubeconfig, "", "drain", "n1", "--timeout=1s"))
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "✗ PDB default/api can never allow an eviction")
	assert.Contains(t, out, "To retry: run `nodekeeper drain` again, with the same flags\nTo release: nodekeeper release n1")

	out, _ = serve(t, r, launch(t, r.Kubeconfig, "", "release", "n1"))
	assert.Equal(t, "n1: still cordoned, but not by nodekeeper: `kubectl uncordon n1` undoes that\n", out)
}

func TestDrainSaysWhenNothingPicksTheRequestUp(t *testing.T) {
	r := functiontest.ForCommands(t)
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
	assert.Contains(t, out, "run `nodekeeper drain` again once NODEKEEPER_DRY_RUN is off")
	out, _ = execute(t, r, "status")
	assert.Regexp(t, `(?m)^Dry run +on`, out)
}

func TestKubectlsFlagsKeepTheirMeaning(t *testing.T) {
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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

func TestDrainHoldsANodeThatAPolicyHasTakenOut(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(build.HealthPolicy(0, v1alpha1.ThenReboot), build.Pod("web-1", "n1"))
	r.SetFault(false, "n2", "n3")
	r.SetFault(true, "n1")
	r.Settle()
	require.True(t, r.Node("n1").Spec.Unschedulable)

	out, _ := execute(t, r, "drain", "n1", "--reason", "swapping a DIMM", "--wait=false")
	assert.NotContains(t, out, "attached")
	r.ShutDown()
	r.Settle()
	assert.Empty(t, r.Operations())
	r.SetFault(false, "n1")
	r.Settle()
	r.Advance(time.Hour)
	r.Settle()
	assert.True(t, r.Node("n1").Spec.Unschedulable)
	for _, entry := range r.Disruptions(t) {
		assert.Equal(t, entry.RequestedBy == "admin", entry.Reason == "swapping a DIMM", entry)
	}
}

func TestANodeThatWasUncordonedByHandIsDrainedAfresh(t *testing.T) {
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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
	r := functiontest.ForCommands(t)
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

func TestDrainNamesThePodsThatLoseEmptyDirDataAndAsksOnATerminal(t *testing.T) {
	const names, asks = "these pods lose their emptyDir data: default/cache-1", "Drain all the same? [y/N]"
	for name, c := range map[string]struct {
		width         int
		answer, flag  string
		named, drains bool
	}{
		"a yes":            {width: 120, answer: "y\n", named: true, drains: true},
		"a no":             {width: 120, answer: "n\n", named: true},
		"no answer":        {width: 120, named: true},
		"a pipe":           {named: true, drains: true},
		"the flag":         {width: 120, flag: "--delete-emptydir-data", drains: true},
		"a pod that stays": {width: 120, flag: "--skip-pods=app=cache", drains: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := functiontest.ForCommands(t)
			r.Put(build.Node("n1"), build.Pod("cache-1", "n1", scratch), build.Pod("proxy-1", "n1", build.Daemon, scratch), build.Pod("web-1", "n1"))
			onTerminal(t, c.width)
			out, code := launch(t, r.Kubeconfig, c.answer, strings.Fields("drain n1 --wait=false "+c.flag)...).wait()
			assert.Equal(t, c.named, strings.Contains(out, names+"\n"), out)
			assert.Equal(t, c.named && c.width > 0, strings.Contains(out, asks), out)
			assert.Equal(t, c.drains, len(requests(t, r)) == 1, out)
			assert.Equal(t, c.drains, code == 0, out)
			assert.Equal(t, !c.drains, strings.Contains(out, "give --delete-emptydir-data"), out)
		})
	}
}

func TestAHardResetAndTheLossOfVolumesCanBeAllowedLater(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	for _, args := range []string{
		"n1 --then=Reboot", "n1 --then=Reboot --hard-reset", "n1 --then=Reboot",
		"n2 --then=Destroy", "n2 --then=Destroy --allow-local-volume-loss", "n2 --then=Destroy",
	} {
		out, code := execute(t, r, strings.Fields("drain --wait=false "+args)...)
		require.Zero(t, code, out)
	}
	require.Len(t, requests(t, r), 2)
	for _, d := range requests(t, r) {
		assert.Equal(t, d.Spec.NodeName == "n1", d.Spec.HardReset)
		assert.Equal(t, d.Spec.NodeName == "n2", d.Spec.AllowLocalVolumeLoss)
	}
}

func TestADrainThatADryRunSawIsAskedForAgain(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1")
	execute(t, r, "drain", "n1", "--wait=false")
	d := &requests(t, r)[0]
	r.Edit(t, d, func() { metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.AnnotationDryRun, "true") })

	out, _ := execute(t, r, "status")
	assert.Contains(t, out, "a dry run saw this request, so it waits until you run `nodekeeper drain` again")
	out, code := execute(t, r, "drain", "--attach", "n1")
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "error: a dry run saw the request")
	assert.Contains(t, requests(t, r)[0].Annotations, v1alpha1.AnnotationDryRun)

	again := launch(t, r.Kubeconfig, "", "drain", "n1")
	again.await(t, "n1: Queued\n")
	out, code = serve(t, r, again)
	assert.Zero(t, code, out)
	require.Len(t, requests(t, r), 1)
	assert.NotContains(t, requests(t, r)[0].Annotations, v1alpha1.AnnotationDryRun)
}
