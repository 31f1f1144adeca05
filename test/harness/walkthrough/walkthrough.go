// Package walkthrough is what the demo shows, and what the end-to-end tests require of each way to run.
package walkthrough

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// Settings shorten the one wait that would make the walkthrough drag.
var Settings = []string{"NODEKEEPER_REAP_AFTER=2s"}

// SetUp starts the walkthrough's machines and workloads.
func SetUp(s *simulation.Simulation) {
	s.Nodes([]string{"worker-1", "worker-2", "worker-3"}, build.Label("pool", "workers"))
	s.Nodes([]string{"db-1", "edge-1", "edge-2"})
	s.Volume("db")
	s.Add(s.T, build.Policy("web", 0, ""), build.Policy("db", 0, ""), build.PDB("api", "api"))
	s.Place(build.Deployment("web", 1), 1, "edge-1")
	s.Place(build.StatefulSet("db", build.Claim("db")), 1, "db-1")
	s.Place(build.Deployment("api", 10), 10, "worker-1")
	require.Equal(s.T, "db-1", s.AwaitAttached("db"))
}

type scenarios struct {
	*simulation.Simulation
	say func(format string, args ...any)
}

// Run goes through the scenarios, in a simulation that has been through SetUp and runs nodekeeper and the guard. It fails
// the test at the first that goes wrong.
func Run(s *simulation.Simulation, say func(format string, args ...any)) {
	t := scenarios{s, say}
	for _, name := range []string{"db-1", "edge-1", "edge-2"} {
		s.AwaitMachine(name, v1alpha1.MachineRunning)
	}
	for i, scenario := range []struct {
		title string
		play  func()
	}{
		{"A Node that is still Ready cannot be deleted, even though its machine is missing from the inventory", t.guard},
		{"A node dies, and its pod runs elsewhere", t.failover},
		{"A machine stops, and its StatefulSet's pod moves with its volume", t.fence},
		{"A drain goes as fast as its PDB lets it", t.drain},
		{"A single replica moves with no outage, although its PDB allows no eviction", t.surge},
		{"A freeze holds a drain until it is lifted", t.freeze},
		{"A node with a bad disk is drained, rebooted and put back", t.heal},
		{"The orphan dies, so it is reaped and its NodeMachine is cleaned up", t.reap},
		{"A group is rebooted, a node at a time", t.reboot},
	} {
		say("\n%d. %s", i+1, scenario.title)
		scenario.play()
	}
}

func since(t time.Time) string { return fmt.Sprintf("%.2f s", time.Since(t).Seconds()) }

func (t scenarios) guard() {
	t.Cloud.Forget("edge-2")
	began := time.Now()
	out, err := t.TryKubectl(t.T, "delete", "node", "edge-2")
	require.Error(t.T, err, "the deletion was allowed")
	_, denial, _ := strings.Cut(strings.TrimSpace(out), "denied the request: ")
	require.Contains(t.T, denial, "the provider has no machine for it", out)
	t.say("   $ kubectl delete node edge-2\n   %s", strings.ReplaceAll(denial, ". ", ".\n   "))
	t.say("   ✓ refused in %s", since(began))
}

func (t scenarios) failover() {
	t.Partition("edge-1")
	t.say("   edge-1 has stopped sending heartbeats; Kubernetes takes some seconds to notice")
	t.AwaitNotReady("edge-1")
	began := time.Now()
	moved := t.AwaitServing("web", 1, "edge-1")[0]
	t.say("   ✓ web runs on %s, %s after NotReady (Kubernetes alone waits 300 s)", moved.Spec.NodeName, since(began))
	t.Reconnect("edge-1")
	t.AwaitNode("edge-1", "to recover", simulation.IsReady)
}

func (t scenarios) fence() {
	t.PowerOff("db-1")
	t.say("   db-1 is off, and the cloud says so")
	t.AwaitNotReady("db-1")
	began := time.Now()
	node := t.AwaitAttached("db", "db-1")
	t.say("   ✓ db-0 and its volume are on %s, %s after NotReady (Kubernetes alone never moves it)", node, since(began))
	t.PowerOn("db-1")
	t.AwaitNode("db-1", "to lose its taints", func(n *corev1.Node) bool { return simulation.IsReady(n) && len(n.Spec.Taints) == 0 })
	t.say("   ✓ db-1 is back on, and its out-of-service taint is off")
}

func (t scenarios) drain() {
	watch := t.Watch("api")
	drain, began := build.Drain("worker-1", "worker-1", v1alpha1.NodeDrainSpec{}), time.Now()
	t.Add(t.T, drain)
	t.AwaitPhase(drain, v1alpha1.PhaseDrained)
	took := since(began)
	t.AwaitServing("api", 10, "worker-1")
	seen := watch.Stop()
	require.Equal(t.T, 9, seen.FewestServing, "the PDB was broken")
	t.say("   ✓ 10 pods left worker-1 in %s, and never fewer than %d were Ready", took, seen.FewestServing)
	t.Remove(t.T, drain)
	t.AwaitUncordoned("worker-1")
	t.say("   ✓ deleting the NodeDrain released the node")
}

func (t scenarios) surge() {
	shop, pdb := build.Deployment("shop", 1), build.PDB("shop", "shop", build.NoneUnavailable)
	t.Add(t.T, pdb)
	t.Place(shop, 1, "edge-1")
	watch := t.Watch("shop")
	drain, began := build.Drain("edge-1", "edge-1", v1alpha1.NodeDrainSpec{Surge: new(true)}), time.Now()
	t.Add(t.T, drain)
	t.AwaitPhase(drain, v1alpha1.PhaseDrained)
	took := since(began)
	require.Equal(t.T, 1, watch.Stop().FewestServing, "shop was down")
	t.say("   ✓ shop's replacement was Ready before the old pod left edge-1, in %s (kubectl drain never finishes)", took)
	t.Remove(t.T, drain, pdb, shop)
	t.AwaitUncordoned("edge-1")
}

func (t scenarios) freeze() {
	freeze, drain := build.Freeze(v1alpha1.FreezeSpec{}), build.Drain("frozen", "edge-1", v1alpha1.NodeDrainSpec{})
	t.Add(t.T, freeze, drain)
	cluster.Eventually(t.T, "the drain to wait", func() bool { return t.Has(t.T, drain) && len(drain.Status.Blockers) > 0 })
	require.Equal(t.T, "Frozen", drain.Status.Blockers[0].Reason)
	t.AwaitUncordoned("edge-1")
	t.say("   ✓ edge-1 is untouched, and its drain says: %s", drain.Status.Blockers[0].Message)
	t.Remove(t.T, freeze)
	began := time.Now()
	t.AwaitPhase(drain, v1alpha1.PhaseDrained)
	t.say("   ✓ it was drained %s after the freeze ended", since(began))
	t.Remove(t.T, drain)
	t.AwaitUncordoned("edge-1")
}

func (t scenarios) heal() {
	policy, node, began := build.HealthPolicy(0, v1alpha1.ThenReboot), build.Node("edge-1"), time.Now()
	policy.Spec.HealthyFor = &metav1.Duration{Duration: 2 * time.Second}
	t.Add(t.T, policy)
	t.Load(t.T, node)
	t.SetCondition(t.T, node.Name, corev1.NodeCondition{Type: build.Fault, Status: corev1.ConditionTrue})
	t.say("   edge-1 is Ready, but reports %s", build.Fault)
	t.AwaitNode(node.Name, "to be rebooted, and kept out", func(n *corev1.Node) bool {
		return n.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID && simulation.IsReady(n) && n.Spec.Unschedulable
	})
	t.SetCondition(t.T, node.Name, corev1.NodeCondition{Type: build.Fault, Status: corev1.ConditionFalse})
	t.AwaitUncordoned(node.Name)
	t.say("   ✓ the reboot cured it, and after 2 s of health it is back in service, %s after the fault", since(began))
	t.Remove(t.T, policy)
}

func (t scenarios) reap() {
	t.Partition("edge-2")
	t.AwaitNotReady("edge-2")
	began := time.Now()
	t.AwaitGone(build.Node("edge-2"))
	t.AwaitGone(build.Record("edge-2"))
	t.say("   ✓ the Node edge-2 and its NodeMachine are gone, %s after NotReady (NODEKEEPER_REAP_AFTER is 2s)", since(began))
	// The next scenario counts api's pods, and some were on edge-2.
	t.AwaitServing("api", 10, "edge-2")
}

func (t scenarios) reboot() {
	names, boots := simulation.Names("worker", 3), map[string]string{}
	for _, name := range names {
		node := build.Node(name)
		t.Edit(t.T, node, func() { build.Annotation(v1alpha1.AnnotationReboot, node.Status.NodeInfo.BootID)(node) })
		boots[name] = node.Status.NodeInfo.BootID
	}
	watch := t.Watch("api")
	group, began := build.Group("workers", v1alpha1.NodeGroupSpec{}), time.Now()
	t.Add(t.T, group)
	for _, name := range names {
		t.AwaitNode(name, "to be rebooted", func(n *corev1.Node) bool { return n.Status.NodeInfo.BootID != boots[name] && !n.Spec.Unschedulable })
	}
	cluster.Eventually(t.T, "the group to be Running", func() bool { return t.Has(t.T, group) && group.Status.State == v1alpha1.GroupRunning })
	seen := watch.Stop()
	require.Equal(t.T, 1, seen.MostOut, seen.Worst)
	require.GreaterOrEqual(t.T, seen.FewestServing, 9, "the PDB was broken")
	require.Equal(t.T, map[string]int{"worker-1": 1, "worker-2": 1, "worker-3": 1}, seen.Boots)
	t.say("   ✓ 3 nodes were drained, rebooted once and released in %s, never more than one out", since(began))
}
