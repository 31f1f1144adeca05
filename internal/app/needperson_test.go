package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// onCall is a cluster of three nodes, and whoever gets its notifications.
type onCall struct {
	*functiontest.Harness
	t        *testing.T
	receiver *functiontest.Receiver
}

func newOnCall(t *testing.T) onCall {
	c := onCall{functiontest.New(t), t, functiontest.NewReceiver(t, "127.0.0.1")}
	c.Settings.NotifyURL = c.receiver.URL
	for _, name := range []string{"n1", "n2", "n3"} {
		c.Put(build.Node(name, build.Label("pool", "g"), build.OnEC2))
	}
	c.Settle()
	return c
}

// pass lets time go by in stretches, so that a timer which starts in one can run out in the next.
func (c onCall) pass(stretches ...time.Duration) {
	c.Settle()
	for _, d := range stretches {
		c.Advance(d)
		c.Settle()
	}
}

// series returns what the alerts for a person would see now.
func (c onCall) series() (all []string) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(unchecked(func(out chan<- prometheus.Metric) { gauges(out).needPerson(c.t.Context(), c, c.Now()) }))
	families, err := registry.Gather()
	require.NoError(c.t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			line := strings.TrimPrefix(family.GetName(), "nodekeeper_")
			for _, label := range metric.GetLabel() {
				line += " " + label.GetValue()
			}
			all = append(all, strings.TrimSpace(line))
		}
	}
	return all
}

func (c onCall) askForReboot(group v1alpha1.NodeGroupSpec) {
	c.EditNode("n1", build.Annotation(v1alpha1.AnnotationReboot, c.Node("n1").Status.NodeInfo.BootID))
	c.Put(build.Group("g", group))
}

// replace fails the database over without a fence, and gives it a replacement on that node that does not start.
func (c onCall) replace(node string) {
	c.Put(build.Pod("db-0", "n1", build.Stateful, build.Claim("data")), build.Policy("db", 0, ""))
	c.Settings.AutoFence = false
	c.Fail("n1")
	c.Machine("n1", provider.Stopped)
	c.Settle()
	require.Empty(c.t, c.Running())
	c.Put(build.Pod("db-0", node, build.Stateful, build.Claim("data"), build.With(func(p *corev1.Pod) { p.Status = corev1.PodStatus{Phase: corev1.PodPending} })))
}

func (c onCall) startReplacement() {
	pod := build.Pod("db-0", "n2", build.Stateful)
	c.Remove(c.t, pod)
	c.Put(pod)
}

var (
	optsOut    = build.Annotation(v1alpha1.AnnotationDoNotDisrupt, "true")
	noPatience = v1alpha1.NodeGroupSpec{Rollout: v1alpha1.Rollout{Patience: &metav1.Duration{}}}
)

var waitsForAPerson = map[string]struct {
	begin, end func(onCall)
	// says is in the notification, and pod is the one that gets an Event. Some waits have no pod.
	says, pod string
	series    string
	// notInDryRun is set if the wait needs a deletion or a drain, which a dry run never begins.
	notInDryRun bool
}{
	"no proof of power-off": {
		begin: func(c onCall) {
			c.Put(build.Pod("db-0", "n1", build.Stateful))
			c.Fail("n1")
		},
		end:  func(c onCall) { c.Recover("n1") },
		says: "default/db-0 .*nodekeeper fence n1", pod: "db-0", series: "pods_need_person n1",
	},
	"a frozen failover": {
		begin: func(c onCall) {
			c.Put(build.Pod("web-1", "n1"), build.Policy("web", 0, ""), build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll}))
			c.Fail("n1")
		},
		end:  func(c onCall) { c.Remove(c.t, build.Freeze(v1alpha1.FreezeSpec{})) },
		says: "default/web-1 .*nodekeeper unfreeze", pod: "web-1", series: "pods_need_person n1",
	},
	"no node for the replacement": {
		begin: func(c onCall) { c.replace("") },
		end:   onCall.startReplacement,
		says:  "default/db-0 .*no other can take it", pod: "db-0", series: "pods_need_person n1", notInDryRun: true,
	},
	"a volume that stays attached, with no automatic fence": {
		begin: func(c onCall) {
			c.Put(build.Attachment("pv", "n1"), build.BoundClaim("data", "pv"))
			c.replace("n2")
		},
		end:  onCall.startReplacement,
		says: "default/db-0 .*still attached.*nodekeeper fence n1", pod: "db-0", series: "pods_need_person n1", notInDryRun: true,
	},
	"a repair that would lose data": {
		begin: func(c onCall) {
			c.Settings.Repair = true
			c.Put(build.Volume("data", corev1.LabelHostname, "n1"))
			c.Fail("n1")
		},
		end:  func(c onCall) { c.Recover("n1") },
		says: "PowerOff of n1.*local volumes", series: "node_needs_person n1",
	},
	"damaged marks": {
		begin: func(c onCall) { c.EditNode("n1", build.Cordoned, build.Annotation(v1alpha1.AnnotationMarks, "{")) },
		end: func(c onCall) {
			c.EditNode("n1", build.With(func(n *corev1.Node) { delete(n.Annotations, v1alpha1.AnnotationMarks) }))
		},
		says: "Release of n1.*nodekeeper.io/marks", series: "node_needs_person n1",
	},
	"a pod with no controller": {
		begin: func(c onCall) {
			c.Put(build.Pod("debug", "n1", build.Bare), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Timeout: &metav1.Duration{Duration: time.Hour}}))
		},
		end:  func(c onCall) { c.Remove(c.t, build.Pod("debug", "")) },
		says: "default/debug has no controller", pod: "debug", series: "needs_person NodeDrain d", notInDryRun: true,
	},
	"an approval": {
		begin: func(c onCall) {
			c.Put(build.Pod("web-1", "n1"), build.Hook("ask", v1alpha1.BeforeCordon, build.ByApproval), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
		},
		end:  func(c onCall) { c.Approve("ask") },
		says: "nodekeeper approve n1 ask", pod: "web-1", series: "needs_person NodeDrain d", notInDryRun: true,
	},
	"an approval before a release": {
		begin: func(c onCall) {
			drain := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
			c.Put(build.Hook("ask", v1alpha1.BeforeRelease, build.ByApproval), drain)
			c.Settle()
			c.Remove(c.t, drain)
		},
		end:  func(c onCall) { c.Approve("ask") },
		says: "nodekeeper approve n1 ask", series: "node_needs_person n1", notInDryRun: true,
	},
	"a rollout, and an opt-out that never ends": {
		begin: func(c onCall) {
			c.Put(build.Pod("web-1", "n1", optsOut))
			c.askForReboot(noPatience)
		},
		end:  func(c onCall) { c.Remove(c.t, build.Pod("web-1", "")) },
		says: "default/web-1 opts out.*remove that mark", pod: "web-1", series: "needs_person NodeDrain n1-reboot",
	},
	"a rollout, and a node that is cordoned by hand": {
		begin: func(c onCall) {
			c.EditNode("n1", build.Cordoned)
			c.askForReboot(v1alpha1.NodeGroupSpec{})
		},
		end:  func(c onCall) { c.Kubectl(c.t, "uncordon", "n1") },
		says: "kubectl uncordon n1", series: "needs_person NodeGroup g",
	},
	"a rollout, and a cordon by hand that fills the node budget": {
		begin: func(c onCall) {
			c.EditNode("n2", build.Cordoned, build.Label("pool", "other"))
			c.askForReboot(v1alpha1.NodeGroupSpec{})
		},
		end:  func(c onCall) { c.Kubectl(c.t, "uncordon", "n2") },
		says: "kubectl uncordon n2", series: "needs_person NodeDrain n1-reboot",
	},
	"a replacement in a group with no size": {
		begin: func(c onCall) {
			c.EditNode("n1", build.Annotation(v1alpha1.AnnotationReplace, "true"))
			c.Put(build.Group("g", v1alpha1.NodeGroupSpec{}))
		},
		end:  func(c onCall) { c.EditNode("n1", build.Annotation(v1alpha1.AnnotationReplace, "false")) },
		says: "NodeGroup/g.*needs spec.size", series: "needs_person NodeGroup g",
	},
	"a fault on a node that is cordoned by hand": {
		begin: func(c onCall) {
			c.EditNode("n1", build.Cordoned)
			c.Put(build.HealthPolicy(0, v1alpha1.ThenReboot))
			c.SetFault(true, "n1")
		},
		end:  func(c onCall) { c.SetFault(false, "n1") },
		says: "kubectl uncordon n1", series: "needs_person NodeHealthPolicy disks",
	},
	"a suspected detector": {
		begin: func(c onCall) {
			c.Put(build.HealthPolicy(0, v1alpha1.ThenReboot))
			c.SetFault(true, "n1", "n2", "n3")
		},
		end:  func(c onCall) { c.SetFault(false, "n1", "n2", "n3") },
		says: "NodeHealthPolicy/disks.*suspected", series: "needs_person NodeHealthPolicy disks",
	},
	"a health policy that is not valid": {
		begin: func(c onCall) {
			policy := build.HealthPolicy(0, v1alpha1.ThenReboot)
			policy.Spec.Drain = &v1alpha1.DrainTemplate{}
			policy.Spec.Drain.SkipPods = &metav1.LabelSelector{MatchLabels: map[string]string{"not a key": "x"}}
			c.Put(policy)
		},
		end:  func(c onCall) { c.Remove(c.t, build.HealthPolicy(0)) },
		says: "NodeHealthPolicy/disks.*not valid", series: "needs_person NodeHealthPolicy disks",
	},
	"a fault that has no step left": {
		begin: func(c onCall) {
			c.Put(build.HealthPolicy(0, v1alpha1.ThenHold))
			c.SetFault(true, "n1")
		},
		end:  func(c onCall) { c.SetFault(false, "n1") },
		says: "no step left", series: "node_needs_person n1 disks", notInDryRun: true,
	},
	"a query that fails": {
		begin: func(c onCall) { c.Put(build.Freeze(v1alpha1.FreezeSpec{WhileQuery: "ALERTS"})) },
		end: func(c onCall) {
			freeze := build.Freeze(v1alpha1.FreezeSpec{})
			c.Edit(c.t, freeze, func() { freeze.Spec.WhileQuery = "" })
		},
		says: "Freeze/stop.*cannot be run", series: "needs_person Freeze stop",
	},
}

func TestAWaitForAPersonHasANotificationAnEventAndAnAlert(t *testing.T) {
	for name, wait := range waitsForAPerson {
		t.Run(name, func(t *testing.T) {
			c := newOnCall(t)
			wait.begin(c)
			c.pass(6*time.Minute, 6*time.Minute, time.Minute)

			assert.Regexp(t, "(needs a person|stuck): .*"+wait.says, strings.Join(c.receiver.Messages(), "\n"))
			assert.Equal(t, 1, c.receiver.Count("needs a person:")+c.receiver.Count("stuck:"), c.receiver.Messages())
			if wait.pod != "" {
				assert.Equal(t, 1, strings.Count(fmt.Sprint(c.Events(t, wait.pod)), "Warning NeedsPerson"), c.Events(t, wait.pod))
			}
			require.Len(t, c.series(), 1)
			assert.Contains(t, c.series()[0], wait.series)

			wait.end(c)
			c.Settle()
			c.ShutDown()
			c.pass(time.Second)
			assert.Empty(t, c.series(), "the alert ends with the wait")
		})
	}
}

func TestAWaitThatBeganInADryRunCallsWhenThatEnds(t *testing.T) {
	for name, wait := range waitsForAPerson {
		if wait.notInDryRun {
			continue
		}
		t.Run(name, func(t *testing.T) {
			c := newOnCall(t)
			c.DryRun = true
			wait.begin(c)
			c.pass(6*time.Minute, 6*time.Minute)
			c.DryRun = false
			c.pass(6*time.Minute, 6*time.Minute, time.Minute)

			assert.Equal(t, 1, c.receiver.Count("needs a person:")+c.receiver.Count("stuck:"), c.receiver.Messages())
			assert.Len(t, c.series(), 1)
		})
	}
}

func TestAWaitThatEndsByItselfCallsNobody(t *testing.T) {
	for name, begin := range map[string]func(onCall){
		"a rollout, and a Job": func(c onCall) {
			c.Put(build.Pod("job-1", "n1", optsOut, build.RunsOnce))
			c.askForReboot(noPatience)
		},
		"a replacement whose volume is free": func(c onCall) { c.replace("n2") },
		"a replacement whose volume is shared": func(c onCall) {
			claim := build.BoundClaim("data", "pv")
			claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
			c.Put(build.Attachment("pv", "n1"), claim)
			c.replace("n2")
		},
		"a paused group": func(c onCall) {
			c.EditNode("n1", build.Cordoned)
			c.askForReboot(v1alpha1.NodeGroupSpec{Paused: true})
		},
		"a frozen reap": func(c onCall) {
			c.Put(build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll}))
			c.Fail("n1")
			c.Machine("n1", provider.Gone)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newOnCall(t)
			begin(c)
			c.pass(4*time.Minute, 4*time.Minute)
			assert.Zero(t, c.receiver.Count("needs a person:")+c.receiver.Count("stuck:"), c.receiver.Messages())
			assert.Empty(t, c.series())
		})
	}
}
