package faults

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

// scenario is one job from start to finish. The cluster begins with the nodes n1 and n2, each with marks of someone else's.
type scenario struct {
	name string
	// functions are those whose events are delivered.
	functions []string
	begin     func(r *run)
	// world plays Kubernetes and the machines, a little at a time, and reports whether it changed anything.
	world func(r *run) bool
	// effects is what a clean run does that cannot be undone.
	effects []string
	// meanwhile are changes that are made between any two of the functions' calls. They change the
	// outcome, so after them only the invariants are required.
	meanwhile map[string]func(r *run)
	// backwards delivers each round's events in reverse.
	backwards bool
}

var scenarios = []scenario{
	{
		name: "stateless failover", functions: []string{"failover", "fence", "release"},
		begin: func(r *run) {
			r.Put(build.Policy("web", 0, ""), build.Policy("db", 0, ""),
				build.Pod("web-1", "n1"), build.Pod("web-2", "n1", build.Tolerant), build.Pod("db-0", "n1", build.Stateful), build.Pod("other-1", "n1"))
			r.Fail("n1")
		},
		effects:   []string{"delete pod web-1", "delete pod web-2"},
		meanwhile: map[string]func(*run){"the pod is made again elsewhere": recreatePod("web-1")},
	},
	{
		name: "stateful failover", functions: []string{"remedy", "fence", "failover", "release"},
		begin: func(r *run) {
			r.Put(build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
			r.Machine("n1", provider.Stopped)
			r.Fail("n1")
		},
		world: func(r *run) bool {
			return r.once("the machine comes back", len(r.Running()) == 0 && fenced(r.Node("n1")), func() {
				r.Machine("n1", provider.Running)
				r.Recover("n1")
			})
		},
		effects:   []string{"delete pod db-0", "fence node n1"},
		meanwhile: map[string]func(*run){"the pod is made again elsewhere": recreatePod("db-0", build.Stateful)},
	},
	{
		name: "early failover", functions: []string{"remedy", "fence", "failover", "release"},
		begin: func(r *run) {
			r.Settings.SuspectAfter, r.observer.silent = 15*time.Second, "n1"
			r.Put(build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
			r.RenewLease("n1", 40*time.Second)
			r.Machine("n1", provider.Stopped)
		},
		world: func(r *run) bool {
			return r.once("the machine comes back", len(r.Running()) == 0 && fenced(r.Node("n1")), func() {
				r.Machine("n1", provider.Running)
				r.RenewLease("n1", 40*time.Second)
			})
		},
		effects:   []string{"delete pod db-0", "fence node n1"},
		meanwhile: map[string]func(*run){"the pod is made again elsewhere": recreatePod("db-0", build.Stateful)},
	},
	{
		name: "scheduled maintenance", functions: []string{"notice", "drain", "release"},
		begin: func(r *run) {
			r.Put(build.Node("n3", append(theirMarks, build.OnEC2)...), build.Pod("web-1", "n3"))
			r.Step("record", "n3")
			r.Notify(build.Maintenance(cloud.InstanceID("n3"), "upcoming", r.Now().Add(time.Hour), r.Now()))
			r.finally = func() { require.False(r.t, r.Node("n3").Spec.Unschedulable) }
		},
		world: func(r *run) bool {
			return len(r.ShutDown()) > 0 || r.once("the maintenance begins", len(r.Running()) == 0, func() { r.Advance(time.Hour) }) ||
				r.once("it ends", len(r.Running()) == 0, func() { r.Boot("n3") })
		},
		effects: []string{"create drain n3-scheduled", "evict pod web-1"},
	},
	{
		name: "drain behind a budget", functions: []string{"drain", "release"},
		begin: func(r *run) {
			putBudgeted(r)
			r.Put(build.Pod("kube-system/dns-1", "n1"), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
		},
		world:     replaceEvicted,
		effects:   []string{"evict pod api-1", "evict pod api-2", "evict pod dns-1"},
		meanwhile: map[string]func(*run){"the pod is made again elsewhere": recreatePod("api-1")},
	},
	{
		name: "cancel", functions: []string{"drain", "release"},
		begin: func(r *run) {
			// In a later wave, or a failed eviction of api-1 would leave it to chance which of the two goes.
			putBudgeted(r, build.Spec(func(s *corev1.PodSpec) { s.PriorityClassName = "system-cluster-critical" }))
			r.EditNode("n1", build.Cordoned)
			r.observer.cordonedByHand = "n1"
			r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
		},
		world: func(r *run) bool {
			return r.once("cancel", len(r.Running()) == 1, func() { r.Remove(r.t, build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})) }) || replaceEvicted(r)
		},
		effects: []string{"evict pod api-1"},
	},
	{
		name: "surge", functions: []string{"drain", "release"},
		begin:     beginSurge,
		world:     func(r *run) bool { return r.Reconcile() || r.Start("n2") || len(r.ShutDown()) > 0 },
		effects:   []string{"evict pod api-h-1"},
		meanwhile: map[string]func(*run){"the drain is deleted": func(r *run) { r.Remove(r.t, build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})) }},
	},
	{
		name: "a surge that times out", functions: []string{"drain", "release"},
		begin: beginSurge,
		world: func(r *run) bool {
			return r.Reconcile() || r.once("time runs out", len(r.Running()) == 2, func() { r.Advance(2 * time.Hour) })
		},
	},
	{
		name: "another tool's drain", functions: []string{"assist", "release"},
		begin:   beginAssist,
		world:   func(r *run) bool { return r.Reconcile() || r.Start("n2") || len(r.ShutDown()) > 0 },
		effects: []string{"evict pod api-h-1"},
	},
	{
		name: "another tool gives up", functions: []string{"assist", "release"},
		begin: beginAssist,
		world: func(r *run) bool {
			return r.Reconcile() || r.once("it uncordons", len(r.Running()) == 2, func() {
				r.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
			})
		},
	},
	{
		name: "two drains, one slot", functions: []string{"drain", "release"}, backwards: true,
		begin: func(r *run) {
			r.Put(build.ConfigMap("nodekeeper-ledger", nil), build.Drain("a", "n3", v1alpha1.NodeDrainSpec{}), build.Drain("b", "n1", v1alpha1.NodeDrainSpec{}))
		},
		meanwhile: map[string]func(*run){"the older drain's node appears, and that drain is served": func(r *run) {
			r.Put(build.Node("n3", theirMarks...))
			r.Step("drain", "a")
		}},
	},
	{
		name: "reap and clean-up", functions: []string{"record", "remedy", "fence", "reap", "cleanup"},
		begin: func(r *run) {
			r.Machine("n1", provider.Gone)
			r.Fail("n1")
		},
		effects: []string{"delete node n1", "fence node n1"},
		meanwhile: map[string]func(*run){
			"the node recovers": func(r *run) {
				if r.Has(r.t, build.Node("n1")) {
					r.Recover("n1")
				}
			},
			"a new Node takes the name": func(r *run) {
				r.Remove(r.t, build.Node("n1"))
				r.Put(build.Node("n1", theirMarks...))
			},
		},
	},
	{
		name: "a Ready orphan", functions: []string{"remedy", "fence", "reap"},
		begin: func(r *run) {
			r.Machine("n1", provider.Gone)
			r.Step("remedy", "n1")
		},
	},
	{
		name: "reapply", functions: []string{"remedy"},
		begin: func(r *run) {
			r.Machine("n1", provider.Failed)
			r.outside = []request{{Function: "remedy", Subject: "n1"}}
		},
		effects: []string{"Reapply n1"},
	},
	{
		name: "reboot", functions: []string{"drain", "finish", "release", "failover", "fence"},
		begin: func(r *run) {
			r.Put(build.Pod("web-1", "n1"), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}))
		},
		world: func(r *run) bool {
			restarted := slices.Contains(r.Operations(), "Restart n1")
			return len(r.ShutDown()) > 0 || r.once("down", restarted, func() { r.Fail("n1") }) || r.once("up", restarted, func() {
				r.Boot("n1")
				r.Recover("n1")
			})
		},
		effects: []string{"Restart n1", "evict pod web-1"},
	},
	{
		name: "a reboot with a hook at each point", functions: []string{"drain", "finish", "hook", "release"},
		begin: func(r *run) {
			r.Put(build.Hook("first", v1alpha1.BeforeCordon), build.Hook("second", v1alpha1.AfterDrain, build.ByApproval), build.Hook("third", v1alpha1.BeforeRelease))
			r.Put(build.PodTemplate("first"), build.PodTemplate("third"))
			r.Put(build.Pod("web-1", "n1"), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}))
			r.finally = func() {
				require.Equal(r.t, map[string]bool{"first": true, "second": true, "up": true, "third": true}, r.done)
			}
		},
		world: func(r *run) bool {
			for _, pod := range r.RunningHooks() {
				hook := pod.Labels[v1alpha1.LabelHook]
				require.Equal(r.t, hook == "third", r.Node("n1").Spec.Unschedulable, "%s has yet to pass", hook)
				r.done[hook] = true
				r.Exit(&pod, 0, "")
				return true
			}
			if len(r.Approve("second")) > 0 {
				require.Empty(r.t, r.Operations(), "second has yet to pass")
				r.done["second"] = true
				return true
			}
			return len(r.ShutDown()) > 0 || r.once("up", slices.Contains(r.Operations(), "Restart n1"), func() { r.Boot("n1") })
		},
		effects: []string{"Restart n1", "evict pod web-1"},
	},
	{
		name: "a hook that fails after a cancelled drain", functions: []string{"drain", "hook", "release"},
		begin: func(r *run) {
			r.Put(build.Hook("check", v1alpha1.BeforeRelease), build.PodTemplate("check"), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
			r.finally = func() {
				require.True(r.t, r.Node("n1").Spec.Unschedulable)
				require.Contains(r.t, r.History(r.t), "Hook n1 NeedsPerson")
				require.Len(r.t, r.Pods(r.t), 1, "the failure stays for its log")
			}
		},
		world: func(r *run) bool {
			running := r.RunningHooks()
			return r.once("cancel", r.Node("n1").Spec.Unschedulable, func() { r.Remove(r.t, build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})) }) ||
				r.once("it fails", len(running) > 0, func() { r.Exit(&running[0], 1, "no disk") })
		},
	},
	{
		name: "replace", functions: []string{"scale", "drain", "finish", "record", "remedy", "reap", "cleanup"},
		begin: func(r *run) {
			r.EditNode("n1", build.Annotation(v1alpha1.AnnotationReplace, "true"))
			r.Put(build.Pod("web-1", "n1"), build.Group("pool", v1alpha1.NodeGroupSpec{Size: new(int32(2))}))
		},
		world: func(r *run) bool {
			_, ordered := r.Cloud.Get("pool-new-1")
			_, kept := r.Cloud.Get("n1")
			return len(r.ShutDown()) > 0 ||
				r.once("join", ordered, func() { r.Add(r.t, build.Node("pool-new-1", theirMarks...)) }) ||
				r.once("die", !kept, func() { r.Fail("n1") })
		},
		effects: []string{"Create pool-new-1", "Delete n1", "create drain n1-replace", "delete node n1", "evict pod web-1"},
	},
	{
		name: "a fault that a reboot cures", functions: []string{"health", "drain", "finish", "release", "history"},
		begin: beginHealing,
		world: func(r *run) bool {
			restarted := slices.Contains(r.Operations(), "Restart n1")
			return len(r.ShutDown()) > 0 || r.once("up", restarted, func() {
				r.SetFault(false, "n1")
				r.Boot("n1")
			})
		},
		effects: []string{"Restart n1", "create drain n1-health", "create drain n1-health", "evict pod web-1"},
	},
	{
		name: "a fault that stays", functions: []string{"health", "drain", "finish", "release", "history"},
		begin: beginHealing,
		world: func(r *run) bool {
			return len(r.ShutDown()) > 0 || r.once("up", slices.Contains(r.Operations(), "Restart n1"), func() { r.Boot("n1") })
		},
		effects: []string{"Restart n1", "create drain n1-health", "create drain n1-health", "evict pod web-1"},
	},
	{
		name: "a notification", functions: []string{"drain", "history", "notify"},
		begin: func(r *run) {
			receiver := functiontest.NewReceiver(r.t, "127.0.0.1")
			r.Settings.NotifyURL = receiver.URL
			r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
			// A message whose receipt could not be stored is sent once more.
			r.finally = func() { require.Contains(r.t, []int{1, 2}, receiver.Count("finished: Drain of n1")) }
		},
	},
	{
		name: "a freeze whose query cannot be run", functions: []string{"query", "drain"},
		begin: func(r *run) {
			r.Put(build.Freeze(v1alpha1.FreezeSpec{WhileQuery: "up"}), build.Pod("web-1", "n1"), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
			r.finally = func() { require.False(r.t, r.Node("n1").Spec.Unschedulable) }
		},
	},
	{
		name: "a storm", functions: []string{"brake", "failover"},
		begin: func(r *run) {
			r.Put(build.Policy("web", 0, ""), build.Pod("web-1", "n1"))
			r.Fail("n1", "n2")
		},
		world: func(r *run) bool {
			return r.once("one comes back", true, func() { r.Recover("n2") }) || r.once("the other does", true, func() { r.Recover("n1") })
		},
	},
	{
		name: "intake", functions: []string{"drain"},
		begin: func(r *run) {
			r.Put(build.Pod("web-1", "n1"))
			r.outside = []request{{Function: "intake", Subject: "n1"}}
		},
		world:   func(r *run) bool { return len(r.ShutDown()) > 0 },
		effects: []string{"create drain n1-request", "evict pod web-1"},
	},
}

func beginHealing(r *run) {
	policy := build.HealthPolicy(0, v1alpha1.ThenReboot)
	policy.Spec.HealthyFor = &metav1.Duration{Duration: 2 * time.Minute}
	r.Put(build.Pod("web-1", "n1"), policy)
	r.SetFault(true, "n1")
}

func putBudgeted(r *run, second ...build.Option) {
	r.Put(build.Pod("api-1", "n1"), build.Pod("api-2", "n1", second...), build.PDB("api", "api", build.Counted(2, 1, 2)))
	r.observer.leastServing = 1
}

func beginSurge(r *run) {
	putGuarded(r)
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Surge: new(true)}))
}

func beginAssist(r *run) {
	putGuarded(r)
	r.EditNode("n1", build.Cordoned)
	require.False(r.t, r.AskToEvict(build.Pod("api-h-1", "n1"), nil).Allowed)
}

// putGuarded puts a single replica that its PDB can never spare.
func putGuarded(r *run) {
	r.Deploy(build.Deployment("api", 1), "n1")
	r.Put(build.PDB("api", "api", build.NoneUnavailable))
	r.Reconcile()
	r.observer.leastServing = 1
	r.finally = func() {
		left := r.Pods(r.t)
		require.Len(r.t, left, 1)
		require.Equal(r.t, map[string]string{"app": "api", "pod-template-hash": "h"}, left[0].Labels, "promise 10: a surged pod is neither evicted nor given back")
	}
}

// replaceEvicted is the kubelet, the ReplicaSet and the disruption controller.
func replaceEvicted(r *run) bool {
	gone := r.ShutDown()
	for _, name := range gone {
		if strings.HasPrefix(name, "api-") {
			r.Put(build.Pod(name+"-new", "n2"))
		}
	}
	budget := build.PDB("api", "api")
	r.Load(r.t, budget)
	spent := budget.Status.DisruptionsAllowed == 0
	if spent {
		r.EditStatus(r.t, budget, func() { build.Counted(2, 1, 2)(budget) })
	}
	return spent || len(gone) > 0
}

func recreatePod(name string, options ...build.Option) func(*run) {
	return func(r *run) {
		pod := build.Pod(name, "n2", options...)
		r.Remove(r.t, pod)
		r.Put(pod)
		r.finally = func() {
			require.Contains(r.t, names(r.Pods(r.t, cluster.On("n2"))), name, "the new pod was touched")
			require.Contains(r.t, r.Running(), name, "the new pod was touched")
		}
	}
}

func names(pods []corev1.Pod) []string {
	var names []string
	for _, p := range pods {
		names = append(names, p.Name)
	}
	return names
}
