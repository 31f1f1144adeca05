package cli

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestWhyAnswersFirst(t *testing.T) {
	r := badNight(t)
	r.Put(build.Pod("cache-0", "web-3", build.Stateful), build.Pod("cart-1", ""))
	r.Settle()
	var screens string
	onTerminal(t, 80)
	for _, subject := range strings.Fields("db-1 web-1 web-2 web-3 edge-1 pod/default/db-0 pod/default/shop-1 pod/default/cache-0 pod/default/api-1 pod/default/cart-1 pod/default/db0 pod/db-0") {
		out, _ := execute(t, r, "why", subject)
		screens += "$ nodekeeper why " + subject + "\n" + out + "\n"
	}
	golden(t, "why-first", regexp.MustCompile(`down for \w+`).ReplaceAllString(screens, "down for 1m"))
}

func TestADeadBMCIsNotSaidToBeRunning(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(leading(), build.Pod("db-0", "n1", build.Stateful))
	r.Settle()
	r.RenewLease("n1", time.Second)
	out, _ := execute(t, r, "fence", "n1")
	assert.Contains(t, out, "n1 still reads Ready, and its kubelet was last heard from")

	r.Fail("n1")
	r.Cloud.Fail(http.StatusBadGateway)
	for _, cause := range []string{"the provider has not answered since the node failed", "it cannot be looked up"} {
		out, _ = execute(t, r, "status")
		assert.Regexp(t, `n1 +\S+ +Unknown +last seen Running \d+s ago`, out)
		out, _ = execute(t, r, "why", "n1")
		assert.Contains(t, out, cause)
		r.Settle()
	}
	cluster.Eventually(t, "the Lease to run out", func() bool {
		out, _ = execute(t, r, "fence", "n1")
		return strings.Contains(out, "The machine's state is Unknown; last seen Running")
	})
	out, _ = execute(t, r, "history", "n2")
	assert.Equal(t, "The history has nothing on n2.\n", out)
	for _, subject := range []string{"n1", "pod/default/db-0"} {
		out, _ = execute(t, r, "history", subject)
		assert.Contains(t, out, "default/db-0: still on n1")
	}

	execute(t, r, "fence", "n1", "--yes", "--wait=false")
	r.Advance(time.Minute)
	r.Settle()
	out, _ = execute(t, r, "why", "pod/default/db-0")
	assert.Contains(t, out, "leave the machine off")
}

func TestWhyDoesNotTakeAFencedMachineThatRunsToBeOff(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(leading(), build.Pod("db-0", "n1", build.Stateful))
	r.Settle()
	r.Fail("n1")
	r.Settle()
	execute(t, r, "fence", "n1", "--yes", "--wait=false")
	r.Advance(time.Minute)
	r.Settle()
	out, _ := execute(t, r, "why", "n1")
	assert.Contains(t, out, "the provider says that the machine is running")
	assert.NotContains(t, out, "leave the machine off")

	r.Remove(t, build.Pod("db-0", ""))
	r.Settle()
	out, _ = execute(t, r, "why", "n1")
	assert.Contains(t, out, "the provider says that the machine is running")
	assert.NotContains(t, out, "power it on")
}

func TestCheckWarnsOfWhatIsNotCovered(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	r.Put(leading(), build.ConfigMap(settings.ConfigMap, map[string]string{"NODEKEEPER_INSTALLED_BY": "helm"}))
	r.Put(build.Pod("db-0", "n1", build.Stateful), build.Pod("queue-0", "n1", build.Stateful), build.Policy("queue", 0, v1alpha1.PowerOffNever), build.Policy("dbb", 0, ""))
	out, _ := execute(t, r, "check")
	assert.Contains(t, out, `FailoverPolicy default/dbb: it selects no pod; did you mean "app=db"?`)
	assert.Regexp(t, `StatefulSet default/db could stay down after a power cut, because nothing can prove its machine off\s+fix: set the Helm value settings.NODEKEEPER_PROVIDER`, out)
	assert.NotContains(t, out, "default/queue")

	warned := []finding{pass(""), warn("", "")}
	assert.EqualValues(t, 0, exitCodeOf(warned, false))
	assert.EqualValues(t, 2, exitCodeOf(warned, true))
}

func TestEveryScreenFitsEightyColumnsWithLongNames(t *testing.T) {
	r, long := functiontest.ForCommands(t), "ip-10-100-100-101.eu-central-1.compute.internal.corp.example-0"
	workload := strings.Repeat("payments", 7)
	r.Nodes(long+"1", long+"2", "n3", "n4", "n5")
	r.Settings.MaxUnavailable = intstr.FromInt32(2)
	r.Put(build.Pod(workload+"-0", long+"1", build.Stateful), build.Pod(workload+"x-1", long+"2"), build.PDB(workload, workload+"x", build.Counted(1, 1, 1)))
	r.Put(build.Group(workload, v1alpha1.NodeGroupSpec{}), build.Drain(long, long+"2", v1alpha1.NodeDrainSpec{}))
	r.Settle()
	r.Fail(long + "1")
	r.Settle()
	onTerminal(t, 80)
	commands := [][]string{
		{"status"}, {"status", workload}, {"check"}, {"history"}, {"plan"}, {"plan", long + "2"}, {"plan", "--group", workload}, {"why", long + "1", "-v"}, {"why", long + "2"},
		{"why", long}, {"why", "pod/default/" + workload + "-0"}, {"why", "pod/default/" + workload + "x-1"}, {"fence", long + "2"}, {"--help"},
	}
	for _, cmd := range newRoot(app.Extensions{}).Commands() {
		commands = append(commands, []string{cmd.Name(), "--help"})
	}
	for _, args := range commands {
		out, _ := execute(t, r, args...)
		require.NotEmpty(t, out)
		for line := range strings.Lines(out) {
			assert.LessOrEqual(t, utf8.RuneCountInString(line), 81, "%v: %s", args, line)
		}
	}
}

func TestStatusGoesByTheSettingsThatTheLeaderRunsWith(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	r.Put(build.ConfigMap(settings.ConfigMap, map[string]string{"NODEKEEPER_MAX_UNAVAILABLE": "2"}))
	running := function.DefaultSettings()
	running.MaxUnavailable = intstr.FromInt32(7)
	ctx, stop := context.WithCancel(t.Context())
	var election sync.WaitGroup
	defer election.Wait()
	defer stop()
	election.Go(func() {
		assert.NoError(t, engine.RunElection(ctx, r.Config, running, time.Minute, func(context.Context, time.Time) {}))
	})

	cluster.Eventually(t, "the leader's budget", func() bool {
		out, _ := execute(t, r, "status")
		return strings.Contains(out, "of 7 allowed") && strings.Contains(out, staleSettings)
	})
}

func TestCheckHasAFailedMachineLookedUpAgain(t *testing.T) {
	r := functiontest.ForCommands(t)
	r.Nodes("n1", "n2")
	lease := leading()
	lease.Spec.HolderIdentity = new(engine.Identity("pod-1", function.Settings{}))
	r.Put(lease, build.ConfigMap(settings.ConfigMap, map[string]string{"NODEKEEPER_PROVIDER": "http", "NODEKEEPER_HTTP_URL": "https://cloud.invalid"}))
	r.Settle()
	r.Cloud.Fail(http.StatusBadGateway)
	r.Step("remedy", "n1")
	r.Cloud.Fail(0)

	askWithin = cluster.WaitLimit
	defer func() { askWithin = time.Millisecond }()
	check := launch(t, r.Kubeconfig, "", "check")
	cluster.Eventually(t, "check to end", func() bool {
		r.Settle("remedy")
		return strings.Contains(check.output(), "provider")
	})
	assert.Contains(t, check.output(), "http has answered for all 2 nodes")
}
