package long

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/manual"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
	"github.com/nodekeeper/nodekeeper/test/harness/walkthrough"
)

// runbookCommands returns the shell blocks of the runbook, by the heading above each.
func runbookCommands(t *testing.T) map[string]string {
	commands := map[string]string{}
	for _, section := range regexp.MustCompile(`(?m)^##+ `).Split(manual.Pages(t)[cluster.Path("docs/runbook.md")], -1) {
		heading, _, _ := strings.Cut(section, "\n")
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
			commands[heading] += block[1]
		}
	}
	return commands
}

func TestEveryCommandInTheRunbookDoesWhatItSays(t *testing.T) {
	s := simulation.Own(t)
	s.Settings = append(s.Settings, "NODEKEEPER_MAX_UNAVAILABLE=100%")
	walkthrough.Publish(s)
	s.Add(t, build.PodTemplate("nodekeeper-reboot"))
	s.Nodes(simulation.Names("spare", 2))
	s.Run()
	s.Guard()

	var node string
	shell := func(script string) string {
		cmd := s.Command(t, "/bin/sh", "-ec", strings.ReplaceAll(script, "worker-1", node))
		cmd.Env, cmd.Stdin = append(cmd.Env, "PATH="+filepath.Dir(cluster.Binary(t))+":"+os.Getenv("PATH")), strings.NewReader("y\n")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", script, out)
		return string(out)
	}
	requestDrain := func(flags, blocker string) {
		shell("nodekeeper drain worker-1 --wait=false " + flags)
		cluster.Eventually(t, "the blocker "+blocker, func() bool {
			return strings.Contains(shell("kubectl get nodedrains --field-selector spec.nodeName=worker-1 -o yaml"), "reason: "+blocker)
		})
	}
	stuck := func(blocker string, options ...build.Option) func() {
		return func() {
			s.Add(t, build.Pod(node, node, append(options, build.Bare)...))
			requestDrain("", blocker)
		}
	}
	guarded := func(app string) func() {
		return func() {
			s.Add(t, build.PDB(app, app, build.NoneUnavailable))
			s.Place(build.Deployment(app, 1), 1, node)
			requestDrain("", "BudgetNeverAllows")
		}
	}
	moved := func(app string) func() {
		return func() { s.AwaitServing(app, 1, node); s.Remove(t, build.PDB(app, app)) }
	}
	podGone := func() { s.AwaitGone(build.Pod(node, node)) }
	uncordoned := func() { s.AwaitUncordoned(node) }
	nodeGone := func() { s.AwaitGone(build.Node(node)) }
	deployment := build.Deployment("nodekeeper/nodekeeper", 2)
	members := build.ConfigMap("nodekeeper-control-plane", map[string]string{"ledger": `{"version": 1, "entries": [{"node": "removed", "apiServer": true}]}`})

	cases := map[string]struct {
		given  func()
		prints string
		then   func()
	}{
		"See what is going on":            {prints: "the node is Ready"},
		"nodekeeper is not running":       {prints: "valid, in the namespace nodekeeper"},
		"Find out what it did":            {given: stuck("BarePod"), prints: "admin (verified)"},
		"Read the provider's last answer": {prints: "state: Running"},
		"Confirm that the machine is off": {prints: "Fenced.", then: func() { s.AwaitServing("db", 1, node) }, given: func() {
			s.Add(t, build.Policy("db", 0, ""))
			s.Place(build.StatefulSet("db"), 1, node)
			s.Partition(node)
			s.AwaitNotReady(node)
		}},
		"A drain is stuck": {given: stuck("BarePod"), prints: "fix: delete it"},
		"Skip the queue, and override do-not-disrupt annotations": {prints: "Drained", then: podGone, given: stuck("OptOut",
			build.Annotation("karpenter.sh/do-not-disrupt", "true"), build.Annotation("cluster-autoscaler.kubernetes.io/safe-to-evict", "true"))},
		"Evict pods that have no controller":                                 {given: stuck("BarePod"), prints: "Drained", then: podGone},
		"Move a single replica whose PodDisruptionBudget allows no eviction": {given: guarded("shop"), prints: "Drained", then: moved("shop")},
		"Delete the remaining pods, despite their PodDisruptionBudgets":      {given: guarded("api"), prints: "Drained", then: moved("api")},

		"Cancel the drain, and uncordon the node":  {given: stuck("BarePod"), prints: "released", then: uncordoned},
		"Stop waiting for a reboot or update":      {given: func() { requestDrain("--then Reboot", "PodRunning") }, prints: "may still happen", then: uncordoned},
		"Reset the recorded control-plane members": {given: func() { s.Add(t, members) }, prints: "deleted", then: func() { s.AwaitGone(members) }},
		"Drain the node, and then delete it":       {prints: "the Node is gone", then: nodeGone},
		"Delete it anyway":                         {prints: "deleted", then: nodeGone},
		"Stop it from acting":                      {prints: "Nothing is frozen"},
		"Stop its process": {given: func() { s.Add(t, deployment) }, prints: "scaled", then: func() {
			s.Load(t, deployment)
			assert.Zero(t, *deployment.Spec.Replicas)
		}},
	}
	commands := runbookCommands(t)
	require.ElementsMatch(t, slices.Collect(maps.Keys(cases)), slices.Collect(maps.Keys(commands)), "each section with a command needs a case here")
	for i, heading := range slices.Sorted(maps.Keys(cases)) {
		t.Log(heading)
		node = fmt.Sprint("node-", i)
		s.Cloud.Set(cloud.Machine{Name: node, State: provider.Running, Cannot: []provider.Operation{provider.Restart}})
		s.Join(node)
		s.AwaitMachine(node, v1alpha1.MachineRunning)
		c := cases[heading]
		if c.given != nil {
			c.given()
		}
		assert.Contains(t, shell(commands[heading]), c.prints, heading)
		if c.then != nil {
			c.then()
		}
	}
}
