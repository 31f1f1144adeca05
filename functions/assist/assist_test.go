package assist_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const surgeWeb, evictWeb = "surge Pod default/web-h-1", "evict Pod default/web-h-1"

var giveBack = []string{"stop assisting Pod default/web-h-1", "end the surge of Pod default/web-h-1"}

// world has the Deployment web, whose one replica is on the cordoned node n1.
type world struct {
	*functiontest.Harness
	t *testing.T
}

func newWorld(t *testing.T, options ...build.Option) world {
	w := world{functiontest.New(t), t}
	w.Epoch = time.Now().Truncate(time.Second)
	w.Put(build.Node("n1", build.Cordoned), build.Node("n2"))
	w.Deploy(build.Deployment("web", 1, options...), "n1")
	return w
}

func (w world) web() *corev1.Pod {
	pod := build.Pod("web-h-1", "n1")
	w.Load(w.t, pod)
	return pod
}

func (w world) after(d time.Duration) []string {
	w.Advance(d)
	w.Reconcile()
	return w.Settle("assist", "release")
}

// refusal asks for web's eviction, and returns the message of the 429.
func (w world) refusal() string {
	w.t.Helper()
	answer := w.AskToEvict(w.web(), nil)
	require.False(w.t, answer.Allowed, answer.Warnings)
	require.EqualValues(w.t, http.StatusTooManyRequests, answer.Result.Code)
	return answer.Result.Message
}

func (w world) surge() {
	w.t.Helper()
	w.refusal()
	require.Equal(w.t, []string{surgeWeb}, w.after(0))
	w.Reconcile()
}

func TestAnEvictionWaitsForTheReplacementAndIsThenCarriedOut(t *testing.T) {
	for _, closed := range []bool{false, true} {
		w := newWorld(t)
		if closed {
			w.Put(build.PDB("web", "web", build.NoneUnavailable))
			w.Reconcile()
		}
		assert.Contains(t, w.refusal(), "nodekeeper is starting a replacement for pod default/web-h-1 first. Keep trying")
		w.surge()
		assert.Equal(t, "Deployment", metav1.GetControllerOf(w.web()).Kind)
		assert.Empty(t, w.after(time.Minute))
		assert.Contains(t, w.refusal(), "web-h-2 is Pending")

		w.Start("n2")
		assert.Empty(t, w.after(0))
		assert.Contains(t, w.refusal(), "until traffic reaches its replacement")
		assert.Equal(t, []string{evictWeb}, w.after(3*time.Second))
		assert.True(t, w.AskToEvict(w.web(), nil).Allowed)

		entries := w.Disruptions(t)
		require.Len(t, entries, 1)
		assert.Equal(t, functiontest.Evictor, entries[0].RequestedBy)
		assert.True(t, entries[0].Verified)
		assert.Equal(t, v1alpha1.OutcomeAssisted, entries[0].Outcome)
	}
}

func TestTheWebhookLetsThroughWhatItCannotOrMustNotHelp(t *testing.T) {
	optOut := build.Label("nodekeeper.io/assist", "false")
	for name, c := range map[string]struct {
		options []build.Option
		arrange func(world)
		asked   metav1.DeleteOptions
		warning string
	}{
		"the node is in service": {arrange: func(w world) { w.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false })) }},
		"another replica serves": {arrange: func(w world) {
			w.Scale("web", "web-h", 2)
			w.Reconcile()
			w.Start("n2")
		}},
		"the pod is not Ready": {arrange: func(w world) {
			pod := w.web()
			w.EditStatus(t, pod, func() { pod.Status.Conditions = nil })
		}},
		"the pod opts out": {arrange: func(w world) {
			pod := w.web()
			w.Edit(t, pod, func() { build.Annotation("nodekeeper.io/assist", " False")(pod) })
		}},
		"the namespace opts out": {arrange: func(w world) {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
			w.Edit(t, namespace, func() { optOut(namespace) })
		}},
		"the evictor's dry run": {asked: metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}},
		"nodekeeper's dry run":  {arrange: func(w world) { w.DryRun = true }},
		"it means another pod":  {asked: metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(types.UID("other"))}}},
		"a freeze":              {arrange: func(w world) { w.Put(build.Freeze(v1alpha1.FreezeSpec{})) }, warning: "nodekeeper has frozen n1"},
		"a declined surge": {
			options: []build.Option{build.With(func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType })},
			warning: "goes without a replacement, because its Deployment has the strategy Recreate",
		},
	} {
		w := newWorld(t, c.options...)
		if c.arrange != nil {
			c.arrange(w)
		}
		before := w.web()
		answer := w.AskToEvict(before, &c.asked)
		assert.True(t, answer.Allowed, name)
		assert.Equal(t, before, w.web(), name)
		if c.warning == "" {
			assert.Empty(t, answer.Warnings, name)
		} else if assert.Len(t, answer.Warnings, 1, name) {
			assert.Contains(t, answer.Warnings[0], c.warning)
		}
		w.Kubectl(t, "label", "namespace", "default", "nodekeeper.io/assist-")
	}
}

func TestTheWebhookFailsOpenAtEachOfItsCalls(t *testing.T) {
	w := newWorld(t)
	for failing := 1; ; failing++ {
		calls := 0
		w.Intercept = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			calls++
			if calls == failing {
				return nil, errors.New("the API server is away")
			}
			return send()
		}
		answer := w.AskToEvictThrough(w.Connect("guard"), w.web(), nil)
		if calls < failing {
			assert.False(t, answer.Allowed)
			assert.Greater(t, failing, 5)
			return
		}
		assert.True(t, answer.Allowed, "call %d", failing)
		assert.Contains(t, answer.Warnings[0], "nodekeeper cannot start a replacement first")
	}
}

func TestEvictionsPassAfterTheTimeOutAndNodekeeperCausesNoOutageItself(t *testing.T) {
	w := newWorld(t, build.With(func(d *appsv1.Deployment) { d.Spec.ProgressDeadlineSeconds = new(int32(30)) }))
	before := w.web()
	w.surge()
	assert.Empty(t, w.after(99*time.Second))
	w.refusal()
	assert.Empty(t, w.after(time.Second))
	assert.True(t, w.AskToEvict(w.web(), nil).Allowed)

	assert.Equal(t, giveBack, w.after(10*time.Minute), "the evictor has gone away")
	assert.Equal(t, before.Labels, w.web().Labels)
}

func TestThePodIsGivenBackWhenTheDrainStops(t *testing.T) {
	for name, stop := range map[string]func(world){
		"an uncordon": func(w world) { w.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false })) },
		"a freeze":    func(w world) { w.Put(build.Freeze(v1alpha1.FreezeSpec{})) },
	} {
		w := newWorld(t)
		w.EditNode("n1", build.Finalizer("karpenter.sh/termination"))
		before := w.web()
		w.surge()
		stop(w)
		assert.Equal(t, giveBack, w.after(0), name)
		assert.Equal(t, before.Labels, w.web().Labels)
		assert.Empty(t, w.web().Annotations)
		w.Reconcile()
		assert.Equal(t, []string{"web-h-1"}, w.Running())
		w.EditNode("n1", build.With(func(n *corev1.Node) { n.Finalizers = nil }))
	}
}

func TestKarpenterIsToldToLeaveTheSurgedPodUntilTheTimeOut(t *testing.T) {
	w := newWorld(t)
	w.EditNode("n1", build.Finalizer("karpenter.sh/termination"), build.Taint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule),
		build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	defer w.EditNode("n1", build.With(func(n *corev1.Node) { n.Finalizers = nil }))
	pod := w.web()
	w.EditStatus(t, pod, func() { pod.Status.StartTime = new(metav1.NewTime(w.Now().Add(-time.Hour))) })
	w.surge()
	assert.Equal(t, "1h1m40s", w.web().Annotations["karpenter.sh/do-not-disrupt"])

	w.Start("n2")
	w.after(0)
	assert.Equal(t, []string{evictWeb}, w.after(3*time.Second), "Karpenter has stopped asking")
}

func TestTwoReplicasOnTheNodeNeverBothGo(t *testing.T) {
	w := newWorld(t)
	w.Scale("web", "web-h", 2)
	w.Reconcile()
	w.Start("n1")
	for _, pod := range w.Pods(t) {
		assert.False(t, w.AskToEvict(&pod, nil).Allowed, "an evictor asks for both at once")
	}
	for range 3 {
		w.after(5 * time.Second)
	}
	assert.True(t, functiontest.Serving(w.Pods(t, cluster.On("n1"))[1]))
	w.Start("n2")
	w.after(0)
	w.after(3 * time.Second)
	w.ShutDown()
	assert.Empty(t, w.Pods(t, cluster.On("n1")))
}

func TestTheEvictorsGracePeriodIsKept(t *testing.T) {
	w := newWorld(t)
	require.False(t, w.AskToEvict(w.web(), &metav1.DeleteOptions{GracePeriodSeconds: new(int64(7))}).Allowed)
	w.after(0)
	w.Reconcile()
	w.Start("n2")
	w.after(0)
	w.after(3 * time.Second)
	assert.Equal(t, new(int64(7)), w.web().DeletionGracePeriodSeconds)
}
