package drain_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var optedOut = build.Annotation("karpenter.sh/do-not-disrupt", "true")

// stopClock makes time pass only by Advance, from a whole second.
func (w world) stopClock() { w.Epoch = time.Now().Truncate(time.Second) }

// after lets time pass, and returns what is then done.
func (w world) after(d time.Duration) []string {
	w.Advance(d)
	return w.settle()
}

// attemptsOver returns the seconds at which an eviction is sent, as that many pass.
func (w world) attemptsOver(seconds int) (at []int) {
	for second := 0; second <= seconds; second += 5 {
		w.settle()
		if w.evictions() > 0 {
			at = append(at, second)
		}
		w.Advance(5 * time.Second)
	}
	return at
}

func TestAnOperatorsWebhookSeesAttemptsThatBackOff(t *testing.T) {
	w := newWorld(t, pod("kafka-0", build.OwnedBy("StrimziPodSet")))
	w.stopClock()
	w.Put(build.PDB("kafka", "kafka", build.Counted(3, 3, 3)), build.Drain("d", "n1", spec{}))
	w.answer(path("/eviction"), http.StatusForbidden, denial)

	assert.Equal(t, []int{0, 5, 10, 20, 40, 80, 140, 200}, w.attemptsOver(200))
	assert.Equal(t, []string{"BudgetNeverAllows: PDB default/kafka can never allow an eviction: it needs 3 of 3 pods"}, w.blockers("d"))

	w.Remove(t, pod("kafka-0"))
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
}

func TestAnAttemptIsMadeBehindEveryKindOfClosedPDB(t *testing.T) {
	justClosed := func(w world) build.Option {
		return build.With(func(b *policyv1.PodDisruptionBudget) {
			b.Status.Conditions = []metav1.Condition{{
				Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason, LastTransitionTime: metav1.NewTime(w.Now()),
			}}
		})
	}
	for name, c := range map[string]struct {
		pod   *corev1.Pod
		count build.Option
		twice bool
		want  []int
	}{
		"closed for now":     {pod("vm-1"), build.Counted(2, 2, 3), false, []int{5}},
		"counting no pods":   {pod("vm-1"), build.Counted(0, 0, 0), false, []int{0, 5}},
		"two of them":        {pod("vm-1"), build.Counted(3, 2, 3), true, []int{0, 5}},
		"the pod opts out":   {pod("vm-1", optedOut), build.Counted(1, 1, 1), false, nil},
		"the pod is bare":    {pod("vm-1", build.Bare), build.Counted(1, 1, 1), false, nil},
		"its wave is behind": {pod("vm-1", critical), build.Counted(1, 1, 1), false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.pod, pod("debug", build.Bare))
			w.stopClock()
			w.Put(build.PDB("vm", "vm", c.count, justClosed(w)), build.Drain("d", "n1", spec{}))
			if c.twice {
				w.Put(build.PDB("migration", "vm", c.count))
			}
			assert.Equal(t, c.want, w.attemptsOver(5))
			assert.Len(t, w.Running(), 2)
		})
	}
}

func TestAWaveThatOnlyPDBsHoldLetsTheNextGo(t *testing.T) {
	for timeout, stall := range map[time.Duration]time.Duration{time.Hour: time.Minute, 90 * time.Second: 30 * time.Second} {
		w, storage := newWorld(t, pod("storage-1"), pod("web-1"), pod("kube-system/client-1"), pod("kube-system/client-2")), build.PDB("storage", "storage", build.Counted(1, 1, 1))
		clients := build.PDB("kube-system/client", "client", build.Counted(2, 1, 2))
		w.stopClock()
		w.Put(storage, clients)
		w.drain(spec{Timeout: &metav1.Duration{Duration: timeout}})

		w.Advance(10 * time.Second)
		require.Equal(t, []string{"web-1"}, w.ShutDown())
		w.settle()
		assert.Empty(t, w.after(stall-time.Second), "web-1's leaving was progress")
		assert.Equal(t, []string{"evict Pod kube-system/client-1"}, w.after(time.Second))

		w.ShutDown()
		w.EditStatus(t, clients, func() { build.Counted(2, 1, 2)(clients) })
		assert.Equal(t, []string{"evict Pod kube-system/client-2"}, w.settle(), "a wave that has started does not wait again")

		w.ShutDown()
		w.Remove(t, storage)
		assert.Equal(t, []string{"evict Pod default/storage-1"}, w.settle())
	}
}

func TestAWebhooksRefusalStrandsNoLaterWave(t *testing.T) {
	w := newWorld(t, pod("storage-1"), pod("kube-system/client-1"))
	w.answer(path("/storage-1/eviction"), http.StatusForbidden, denial)
	w.drain(spec{})
	assert.Equal(t, []string{"evict Pod kube-system/client-1"}, w.after(time.Minute))
}

func TestAPodThatIsShuttingDownOrOptsOutHoldsLaterWaves(t *testing.T) {
	for _, holder := range []*corev1.Pod{pod("db-0", grace(3600)), pod("train-1", optedOut), pod("debug", build.Bare)} {
		w := newWorld(t, holder, pod("storage-1"), pod("kube-system/dns-1"))
		w.Put(build.PDB("storage", "storage", build.Counted(1, 1, 1)))
		w.drain(spec{})
		assert.Empty(t, w.after(59*time.Minute+50*time.Second), holder.Name)
	}
}

func TestLaterWavesGoInTimeWhenTheMachineIsAboutToGo(t *testing.T) {
	w := newWorld(t, pod("db-0", grace(3600)), pod("kube-system/dns-1"), pod("kube-system/ingress-1", grace(300)))
	w.stopClock()
	w.drain(spec{Urgent: true, Timeout: &metav1.Duration{Duration: 2 * time.Minute}})

	assert.Empty(t, w.after(39*time.Second))
	assert.Equal(t, []string{"evict Pod kube-system/ingress-1"}, w.after(time.Second), "the first wave had a third of the time to itself")
	assert.Empty(t, w.after(44*time.Second))
	assert.Equal(t, []string{"evict Pod kube-system/dns-1"}, w.after(time.Second), "its 30 s and 5 s to spare")
}

func TestALabelThatIncludesTheNodeInLoadBalancersIsOverriddenAndPutBack(t *testing.T) {
	for value, whileDrained := range map[string]string{"false": "true", "0": "true", "": "", "yes": "yes"} {
		w := newWorld(t)
		w.EditNode("n1", build.Label(corev1.LabelNodeExcludeBalancers, value))
		before := w.Node("n1")
		w.drain(spec{})
		assert.Equal(t, whileDrained, w.Node("n1").Labels[corev1.LabelNodeExcludeBalancers])

		w.delete("d")
		w.settle()
		assert.Equal(t, before.Labels, w.Node("n1").Labels)
		assert.Empty(t, w.Node("n1").Annotations)
	}
}

func TestAVolumeThatNoEvictedPodUsedIsNotWaitedFor(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.attach("leaked")
	w.drain(spec{})
	w.ShutDown()
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
}

func TestPodsThatOtherToolsLeaveOnTheNodeStay(t *testing.T) {
	perNode := build.Annotation("cluster-autoscaler.kubernetes.io/daemonset-pod", "true")
	w := newWorld(t,
		pod("agent-1", build.OwnedBy("ExtendedDaemonSetReplicaSet"), perNode), pod("static-1", build.OwnedBy("Node")), pod("db-0", build.Stateful, perNode),
		pod("kafka-0", build.OwnedBy("StrimziPodSet"), build.Claim("data"), perNode),
		pod("batch-1", build.Annotation("cluster-autoscaler.kubernetes.io/safe-to-evict", "on-completion")))
	w.drain(spec{})
	assert.Equal(t, []string{"db-0", "kafka-0"}, w.ShutDown())
	w.settle()
	assert.Equal(t, []string{"OptOut: pod default/batch-1 opts out with cluster-autoscaler.kubernetes.io/safe-to-evict=on-completion"}, w.blockers("d"))
}

func TestAPodWhoseDaemonSetIsGoneCountsAsBare(t *testing.T) {
	orphaned := func() world {
		lookAlike := build.With(func(p *corev1.Pod) { p.OwnerReferences[0].APIVersion = "apps.kruise.io/v1alpha1" })
		w := newWorld(t, pod("old-1", build.Daemon), pod("logs-1", build.Daemon), pod("kruise-1", build.Daemon, lookAlike))
		w.Remove(t, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "old"}})
		return w
	}
	w := orphaned()
	w.drain(spec{})
	assert.Equal(t, []string{"BarePod: pod default/old-1 belongs to a DaemonSet that no longer exists, so nothing would re-create it"}, w.blockers("d"))

	w = orphaned()
	w.Put(pod("kube-system/dns-1"))
	w.drain(spec{})
	assert.Empty(t, w.ShutDown(), "it holds later waves")

	w = orphaned()
	w.drain(spec{AllowBarePods: true})
	assert.Equal(t, []string{"old-1"}, w.ShutDown())
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())

	w = orphaned()
	w.answer(func(req *http.Request) bool { return strings.HasSuffix(req.URL.Path, "/daemonsets") }, http.StatusForbidden, denial)
	w.drain(spec{})
	assert.Equal(t, v1alpha1.PhaseDrained, w.phase("d"), "a role that cannot read DaemonSets leaves their pods")
}

func TestAMisspeltNodeNameIsObvious(t *testing.T) {
	w := newWorld(t)
	w.Nodes("worker-1")
	w.Put(build.Drain("d", "wroker-1", spec{}))
	w.settle()
	const mistake = `nothing was drained, because there is no Node wroker-1; did you mean "worker-1"?`
	assert.Equal(t, "False NodeNotFound: there is no Node wroker-1", w.condition())
	assert.Contains(t, w.Kubectl(t, "get", "nodedrains"), mistake)
	assert.Equal(t, []string{"Warning Failed: set Failed on NodeDrain d: " + mistake}, w.Events(t, "d"))
}
