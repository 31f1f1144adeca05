package drain_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

const surgeWeb, evictWeb, endSurge = "surge Pod default/web-h-1", "evict Pod default/web-h-1", "end the surge of Pod default/web-h-1"

var surging = spec{Surge: new(true)}

// withWeb has the nodes n1 and n2, and the Deployment web with one replica on n1.
func withWeb(t *testing.T, options ...build.Option) world {
	w := newWorld(t)
	w.stopClock()
	w.Nodes("n2")
	w.Deploy(build.Deployment("web", 1, options...), "n1")
	return w
}

// startReplacements plays Kubernetes until the new pods are Ready on n2, and returns what nodekeeper then does.
func (w world) startReplacements() []string {
	w.Reconcile()
	w.Start("n2")
	w.Reconcile()
	return w.settle()
}

func (w world) web() *corev1.Pod {
	p := pod("web-h-1")
	w.Load(w.t, p)
	return p
}

func TestTheLastReplicaIsEvictedOnlyWhenItsReplacementServes(t *testing.T) {
	for minReady, wait := range map[int32]time.Duration{0: 3 * time.Second, 20: 20 * time.Second} {
		w := withWeb(t, build.With(func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = minReady }))
		assert.Contains(t, w.drain(surging), surgeWeb)
		assert.Equal(t, map[string]string{"app": "web", v1alpha1.LabelSurged: "h"}, w.web().Labels, "Services still select it")

		w.Reconcile()
		require.Equal(t, "Deployment", metav1.GetControllerOf(w.web()).Kind)
		assert.Empty(t, w.after(time.Minute), "it is not taken for a bare pod")
		assert.Equal(t, []string{"ReplacementNotReady: pod default/web-h-1 keeps serving until its replacement is Ready: web-h-2 is Pending"}, w.blockers("d"))

		assert.Empty(t, w.startReplacements())
		assert.Empty(t, w.after(wait-time.Second))
		assert.Equal(t, []string{evictWeb}, w.after(time.Second))
		w.ShutDown()
		assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
	}
}

func TestTheSettingIsTheDefaultForDrainsThatDoNotSay(t *testing.T) {
	for _, c := range []struct {
		setting function.SurgeMode
		field   *bool
		want    string
	}{
		{function.DefaultSettings().Surge, nil, surgeWeb},
		{function.SurgeOn, nil, surgeWeb},
		{function.SurgeOff, nil, evictWeb},
		{function.SurgeOn, new(false), evictWeb},
		{function.SurgeOff, new(true), surgeWeb},
	} {
		w := withWeb(t)
		w.Settings.Surge = c.setting
		assert.Contains(t, w.drain(spec{Surge: c.field}), c.want)
	}
}

func TestASurgeFreesReplicasBehindAPDBThatAllowsNone(t *testing.T) {
	w := newWorld(t)
	w.stopClock()
	w.Nodes("n2")
	w.Deploy(build.Deployment("web", 3), "n1", "n1", "n2")
	w.Put(build.PDB("web", "web", build.NoneUnavailable))
	w.Reconcile()

	assert.Equal(t, []string{surgeWeb}, w.drain(surging)[3:], "one at a time")
	assert.Equal(t, []string{"Normal Surge: surge Pod default/web-h-1 on n1, for NodeDrain d: its replacement must be Ready before it goes"}, w.Events(t, "web-h-1"))
	assert.Empty(t, w.attemptsOver(10), "no eviction is attempted meanwhile")
	w.startReplacements()
	assert.Equal(t, []string{evictWeb, "surge Pod default/web-h-2"}, w.after(3*time.Second))
	w.startReplacements()
	assert.Equal(t, []string{"evict Pod default/web-h-2"}, w.after(3*time.Second))
}

func TestOnlyAPodWhoseEvictionWouldLeaveNoReplicaIsSurged(t *testing.T) {
	for name, c := range map[string]struct {
		other string
		n2    []build.Option
		want  []string
	}{
		"another serves elsewhere":     {"n2", nil, []string{evictWeb}},
		"the other's node is cordoned": {"n2", []build.Option{build.Cordoned}, []string{surgeWeb}},
		"both are here":                {"n1", nil, []string{evictWeb, "surge Pod default/web-h-2"}},
	} {
		w := newWorld(t)
		w.Settings.MaxUnavailable = intstr.FromInt32(2)
		w.Put(build.Node("n2", c.n2...))
		w.Deploy(build.Deployment("web", 2), "n1", c.other)
		assert.Equal(t, c.want, w.drain(surging)[3:], name)
	}
}

func TestASurgeIsDeclinedWhereTwoCopiesAreNotKnownToBeSafe(t *testing.T) {
	deployment := func(change func(*appsv1.Deployment)) []build.Option { return []build.Option{build.With(change)} }
	for why, c := range map[string]struct {
		options []build.Option
		arrange func(world)
	}{
		"its Deployment has the strategy Recreate": {options: deployment(func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType })},
		"its Deployment has maxSurge: 0": {options: deployment(func(d *appsv1.Deployment) {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromString("0%"))}
		})},
		"it is annotated nodekeeper.io/surge=false": {options: deployment(func(d *appsv1.Deployment) {
			d.Spec.Template.Annotations = map[string]string{"nodekeeper.io/surge": "False"}
		})},
		"it has a persistent volume": {options: []build.Option{build.Claim("data")}},
		"its Deployment names this node": {options: []build.Option{build.Spec(func(s *corev1.PodSpec) {
			s.NodeSelector = map[string]string{corev1.LabelHostname: "n1"}
		})}},
		"its pod affinity would keep its replacement on this node": {options: []build.Option{build.Spec(func(s *corev1.PodSpec) {
			term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: build.App("web")}
			s.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}}
		})}},
		"its replacement would need the same ResourceClaim": {options: []build.Option{build.Spec(func(s *corev1.PodSpec) {
			s.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new("gpu")}}
		})}},
		"Service canary selects pod-template-hash": {arrange: func(w world) {
			w.Put(&corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "canary", Labels: map[string]string{"app": "web"}},
				Spec:       corev1.ServiceSpec{Selector: w.web().Labels, ClusterIP: corev1.ClusterIPNone},
			})
		}},
		"its PDB selects pod-template-hash": {arrange: func(w world) {
			w.Put(build.PDB("web", "web", build.With(func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector.MatchLabels = w.web().Labels })))
		}},
	} {
		w := withWeb(t, c.options...)
		// An earlier API server drops the field.
		if strings.Contains(why, "ResourceClaim") && !w.AtLeast(t, "1.34") {
			continue
		}
		if c.arrange != nil {
			c.arrange(w)
		}
		w.Reconcile()
		assert.Contains(t, w.drain(surging), evictWeb, why)
		assert.Equal(t, []string{"default/web-h-1: " + why}, w.status("d").NotSurged)
	}
}

func TestAReplacementThatNeverBecomesReadyIsABlockerWithItsCause(t *testing.T) {
	w, replacement := withWeb(t), pod("web-h-2")
	w.drain(surging)
	rs := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web-h"}}
	w.EditStatus(t, rs, func() {
		rs.Status.Conditions = []appsv1.ReplicaSetCondition{{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Message: "exceeded quota"}}
	})
	w.settle()
	assert.Contains(t, w.blockers("d")[0], "it cannot be created: exceeded quota")

	w.EditStatus(t, rs, func() { rs.Status.Conditions = nil })
	w.Reconcile()
	for cause, status := range map[string]corev1.PodStatus{
		"web-h-2 cannot be scheduled: no room": {Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "no room"}}},
		"web-h-2 has its container main in ImagePullBackOff": {ContainerStatuses: []corev1.ContainerStatus{
			{Name: "main", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}},
		}},
	} {
		w.EditStatus(t, replacement, func() { replacement.Status = status })
		assert.Empty(t, w.settle())
		assert.Contains(t, w.blockers("d")[0], cause)
	}

	assert.Equal(t, []string{"set TimedOut on NodeDrain d", endSurge}, w.after(time.Hour))
	w.Reconcile()
	assert.Equal(t, []string{"web-h-1"}, w.Running(), "the old pod is adopted again, and the new one is deleted")
	assert.Empty(t, w.web().Annotations)
}

func TestADrainThatStopsGivesTheLabelBack(t *testing.T) {
	for name, stop := range map[string]func(world){
		"it is deleted": func(w world) { w.delete("d") },
		"it is deleted, and its node released by hand": func(w world) {
			w.delete("d")
			w.EditNode("n1", build.With(func(n *corev1.Node) { n.Annotations, n.Spec.Unschedulable = nil, false }))
		},
		"it no longer surges": func(w world) { w.edit("d", func(s *spec) { s.Surge = new(false) }) },
	} {
		w := withWeb(t)
		before := w.web().Labels
		w.drain(surging)
		stop(w)
		assert.Contains(t, w.Settle("release"), endSurge, name)
		assert.Equal(t, before, w.web().Labels)
	}
}

func TestAPodWhoseSurgeHasJustEndedIsNotTakenForABarePod(t *testing.T) {
	w := withWeb(t)
	w.drain(surging)
	w.Reconcile()
	w.delete("d")
	assert.Contains(t, w.Settle("release"), endSurge)
	// The ReplicaSet controller has not yet seen the label come back.
	did := w.drain(spec{Surge: new(true), AllowBarePods: true})
	assert.Contains(t, did, surgeWeb)
	assert.NotContains(t, did, evictWeb)
}

func TestASecondDrainAlsoWaitsForTheReplacement(t *testing.T) {
	w := withWeb(t)
	w.drain(surging)
	w.Reconcile()
	w.Put(build.Drain("plain", "n1", spec{}))
	assert.NotContains(t, append(w.settle(), w.after(time.Minute)...), evictWeb)
	assert.Contains(t, w.blockers("plain")[0], w.blockers("d")[0])

	w.startReplacements()
	assert.Contains(t, w.after(3*time.Second), evictWeb)
}

func TestAPodWhoseReplacementCouldLandOnTheNodeIsNotSurged(t *testing.T) {
	w := withWeb(t, build.Tolerant)
	assert.Contains(t, w.drain(surging), evictWeb)
	assert.Contains(t, w.status("d").NotSurged[0], "it tolerates the cordon")
}

func TestAnUrgentDrainStopsWaitingInTimeForTheGracePeriod(t *testing.T) {
	urgent := spec{Surge: new(true), Urgent: true, Timeout: &metav1.Duration{Duration: 2 * time.Minute}}
	w := withWeb(t)
	assert.Contains(t, w.drain(urgent), surgeWeb)
	assert.Empty(t, w.after(84*time.Second))
	assert.Equal(t, []string{evictWeb}, w.after(time.Second))

	w = withWeb(t, grace(300))
	assert.Contains(t, w.drain(urgent), evictWeb)
	assert.Contains(t, w.status("d").NotSurged[0], "its grace period takes all the time")
}

func TestByDefaultALongGracePeriodLeavesAReplacementHalfOfTheTimeAndTheBlockerSaysSo(t *testing.T) {
	w := withWeb(t, grace(3600))
	assert.Contains(t, w.drain(spec{Timeout: &metav1.Duration{Duration: 2 * time.Minute}}), surgeWeb)
	assert.Empty(t, w.after(58*time.Second))
	assert.Contains(t, w.status("d").Blockers[0].Message, "it is evicted without one by ")
	assert.Contains(t, w.status("d").Blockers[0].Fix, "with --surge or")
	assert.Equal(t, []string{evictWeb}, w.after(2*time.Second))
}

func TestASurgedPodFailsOverAsItsReplicaSetsPodsDo(t *testing.T) {
	w := withWeb(t)
	w.Put(build.Policy("web", 0, ""))
	w.drain(surging)
	w.Reconcile()
	w.Fail("n1")
	assert.Contains(t, w.Settle("failover"), "force-delete Pod default/web-h-1")
}

func TestADelayComesBetweenTheLoadBalancersAndTheFirstEviction(t *testing.T) {
	minutes := func(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Minute} }
	for name, c := range map[string]struct {
		spec  spec
		grace int64
		lasts time.Duration
	}{
		"in full, whatever the time-out":   {spec{Delay: minutes(5), Timeout: minutes(1)}, 30, 301 * time.Second},
		"urgent, for a third of the time":  {spec{Delay: minutes(5), Timeout: minutes(2), Urgent: true}, 30, 40 * time.Second},
		"urgent, with a long grace period": {spec{Delay: minutes(5), Timeout: minutes(2), Urgent: true}, 100, 15 * time.Second},
	} {
		w := newWorld(t, pod("web-1", grace(c.grace)))
		w.stopClock()
		assert.Len(t, w.drain(c.spec), 3, name)
		assert.Contains(t, w.Node("n1").Labels, corev1.LabelNodeExcludeBalancers)
		assert.Equal(t, "Delay", w.status("d").Blockers[0].Reason)
		assert.Empty(t, w.after(c.lasts-time.Second), name)
		assert.Equal(t, []string{"evict Pod default/web-1"}, w.after(time.Second), name)
		w.ShutDown()
		assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle(), name)
	}

	w := newWorld(t, pod("ingress-1", build.Daemon))
	w.drain(spec{Delay: minutes(1)})
	assert.Equal(t, v1alpha1.PhaseDraining, w.phase("d"), "a DaemonSet's pod may still be getting requests")
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.after(61*time.Second))
}
