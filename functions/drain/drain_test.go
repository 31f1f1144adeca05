package drain_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

type (
	spec   = v1alpha1.NodeDrainSpec
	sender = func() (*http.Response, error)
)

// world is a harness with the node n1.
type world struct {
	*functiontest.Harness
	t *testing.T
}

func newWorld(t *testing.T, pods ...*corev1.Pod) world {
	w := world{functiontest.New(t), t}
	w.Nodes("n1")
	for _, pod := range pods {
		w.Put(pod)
	}
	return w
}

func pod(name string, options ...build.Option) *corev1.Pod { return build.Pod(name, "n1", options...) }

func (w world) settle() []string { return w.Settle("drain", "release") }

// drain creates the NodeDrain d, of n1, and takes it as far as it goes.
func (w world) drain(s spec) []string {
	w.Put(build.Drain("d", "n1", s))
	return w.settle()
}

// start creates the NodeDrain d, and stops before its first eviction.
func (w world) start() {
	w.Put(build.Drain("d", "n1", spec{}))
	w.Step("drain", "d")
}

func (w world) edit(name string, change func(*spec)) {
	d := build.Drain(name, "", spec{})
	w.Edit(w.t, d, func() { change(&d.Spec) })
}

func (w world) delete(name string) { w.Remove(w.t, build.Drain(name, "", spec{})) }

func (w world) status(name string) v1alpha1.NodeDrainStatus {
	d := build.Drain(name, "", spec{})
	w.Load(w.t, d)
	return d.Status
}

func (w world) phase(name string) v1alpha1.Phase { return w.status(name).Phase }

// condition returns the condition Drained of d.
func (w world) condition() string {
	c := meta.FindStatusCondition(w.status("d").Conditions, v1alpha1.ConditionDrained)
	require.NotNil(w.t, c)
	return string(c.Status) + " " + c.Reason + ": " + c.Message
}

func (w world) blockers(name string) (lines []string) {
	for _, b := range w.status(name).Blockers {
		lines = append(lines, b.Reason+": "+b.Message)
	}
	return lines
}

// answer makes the requests that match get a status and a body, in place of the API server's.
func (w world) answer(match func(*http.Request) bool, status int, body string) {
	w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
		if !match(req) {
			return send()
		}
		return &http.Response{
			StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)), Request: req,
		}, nil
	}
}

func path(suffix string) func(*http.Request) bool {
	return func(req *http.Request) bool {
		return req.Method != http.MethodGet && strings.HasSuffix(req.URL.Path, suffix)
	}
}

const denial = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403,"message":"the policy says no"}`

func grace(seconds int64) build.Option {
	return build.Spec(func(s *corev1.PodSpec) { s.TerminationGracePeriodSeconds = &seconds })
}

func (w world) gracePeriods() map[string]int64 {
	periods := map[string]int64{}
	for _, p := range w.Pods(w.t) {
		if p.DeletionGracePeriodSeconds != nil {
			periods[p.Name] = *p.DeletionGracePeriodSeconds
		}
	}
	return periods
}

// attach attaches a volume to n1. It has a claim of the same name.
func (w world) attach(volume string) *storagev1.VolumeAttachment {
	attachment := build.Attachment(volume, "n1")
	w.Put(attachment, build.BoundClaim(volume, volume))
	return attachment
}

func TestADrainCordonsEvictsAndIsReleased(t *testing.T) {
	w := newWorld(t, pod("web-1"), pod("agent-1", build.Daemon), pod("etcd-1", build.Mirror), pod("job-1", build.Succeeded), build.Pod("web-2", "n2"))

	assert.Equal(t, []string{
		"enter ConfigMap nodekeeper/nodekeeper-ledger", "cordon Node n1", "set Draining on NodeDrain d", "evict Pod default/web-1",
	}, w.drain(spec{}))
	assert.True(t, w.Node("n1").Spec.Unschedulable)
	assert.Contains(t, w.Node("n1").Labels, corev1.LabelNodeExcludeBalancers)
	assert.Equal(t, []string{"PodTerminating: pod default/web-1 is shutting down"}, w.blockers("d"))
	assert.Equal(t, new(int32(1)), w.status("d").PodsLeft)

	w.ShutDown()
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
	assert.Equal(t, "True Empty: no pod is left that has to move", w.condition())
	assert.Equal(t, []string{"agent-1", "etcd-1", "job-1", "web-2"}, w.Running())

	w.delete("d")
	assert.Equal(t, []string{"release Node n1"}, w.settle())
	assert.False(t, w.Node("n1").Spec.Unschedulable)
	assert.Equal(t, build.Node("n1").Labels, w.Node("n1").Labels)
	assert.Empty(t, w.Node("n1").Annotations)
}

var critical = build.Spec(func(s *corev1.PodSpec) { s.PriorityClassName = "system-cluster-critical" })

func TestEachWaveHasShutDownBeforeTheNextGoes(t *testing.T) {
	restricted := build.Spec(func(s *corev1.PodSpec) { s.Containers = build.PodTemplate("any").Template.Spec.Containers })
	w := newWorld(t, pod("nodekeeper/source-1", restricted), pod("kube-system/dns-1"), pod("mesh-1", critical), pod("web-1"))

	w.drain(spec{})
	for _, wave := range [][]string{{"web-1"}, {"mesh-1", "dns-1"}, {"source-1"}} {
		assert.Equal(t, wave, w.ShutDown())
		w.settle()
	}
	assert.Equal(t, v1alpha1.PhaseDrained, w.phase("d"))
	assert.EqualValues(t, 4, w.status("d").PodsTotal)
}

func TestDrainedWaitsOnlyForTheVolumesOfThePodsThatLeft(t *testing.T) {
	w := newWorld(t, pod("db-0", build.Claim("data")), pod("agent-1", build.Daemon, build.Claim("logs")))
	data := w.attach("data")
	w.attach("logs")

	w.drain(spec{})
	w.ShutDown()
	w.settle()
	assert.Equal(t, []string{"VolumeAttached: volume data is still attached to the node"}, w.blockers("d"))

	w.Remove(t, data)
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
}

func TestPodsKeepTheirGracePeriodUnlessTheRequestCapsIt(t *testing.T) {
	for limit, want := range map[*int64]map[string]int64{nil: {"slow-1": 600, "quick-1": 5}, new(int64(60)): {"slow-1": 60, "quick-1": 5}} {
		w := newWorld(t, pod("slow-1", grace(600)), pod("quick-1", grace(5)))
		w.drain(spec{MaxGracePeriodSeconds: limit})
		assert.Equal(t, want, w.gracePeriods())
	}
}

func TestWhatTheRequestSkipsStays(t *testing.T) {
	w := newWorld(t, pod("cache-1"), pod("debug", build.Bare))
	w.drain(spec{SkipPods: build.App("cache"), AllowBarePods: true})
	assert.Equal(t, []string{"debug"}, w.ShutDown())
	w.settle()
	assert.Equal(t, v1alpha1.PhaseDrained, w.phase("d"))
}

func TestASelectorThatCannotBeMeantFailsBeforeTheCordon(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	assert.Equal(t, []string{"set Failed on NodeDrain d"}, w.drain(spec{SkipPods: &metav1.LabelSelector{}}))
	assert.Equal(t, []string{"CannotBeDone: spec.skipPods is empty, which would skip every pod: leave it out"}, w.blockers("d"))
}

func TestUrgentOverridesOptOutsButNeverABudgetOrABarePod(t *testing.T) {
	w := newWorld(t, pod("train-1", build.RunsOnce, build.Annotation("karpenter.sh/do-not-disrupt", "true")), pod("web-1"), pod("debug", build.Bare))
	w.Put(build.PDB("web", "web", build.Counted(2, 2, 3)))

	w.drain(spec{})
	assert.Equal(t, []v1alpha1.Blocker{{
		Reason: "BarePod", Object: "Pod default/debug", Message: "pod default/debug has no controller, so nothing would re-create it",
		Fix: "delete it, or annotate it cluster-autoscaler.kubernetes.io/safe-to-evict=true", NeedsPerson: true,
	}, {
		Reason: "OptOut", Object: "Pod default/train-1", Owner: "ReplicaSet default/train",
		Message: "pod default/train-1 opts out with karpenter.sh/do-not-disrupt=true", Fix: "wait for it to finish, remove that mark, or set spec.urgent",
	}, {
		Reason: "DisruptionBudget", Object: "PodDisruptionBudget default/web", Owner: "ReplicaSet default/web",
		Message: "PDB default/web allows no more evictions now: it needs 2 of 3 pods Ready", Fix: "its other pods must become Ready",
	}}, w.status("d").Blockers)

	w.edit("d", func(s *spec) { s.Urgent = true })
	assert.Equal(t, []string{"evict Pod default/train-1"}, w.settle())
}

func TestAnEventIsDueExactlyWhenABudgetOpens(t *testing.T) {
	w, budget := newWorld(t, pod("web-1"), pod("web-2"), pod("web-3")), build.PDB("web", "web", build.Counted(3, 2, 3))
	w.stopClock()
	w.Put(budget)

	w.drain(spec{})
	assert.Equal(t, []string{"web-1"}, w.ShutDown())
	assert.Empty(t, w.settle())
	assert.Empty(t, w.Due("drain"))

	w.EditStatus(t, budget, func() { build.Counted(3, 2, 3)(budget) })
	assert.Equal(t, []string{"evict Pod default/web-2"}, w.settle())
}

func TestANodeUncordonedInTheMiddleIsCordonedBeforeAnyEviction(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	w.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	assert.Equal(t, []string{"cordon Node n1"}, w.Step("drain", "d").Did())
}

func TestALabelThatDoesNotStickHoldsUpNoEviction(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	w.EditNode("n1", build.With(func(n *corev1.Node) { delete(n.Labels, corev1.LabelNodeExcludeBalancers) }))
	assert.Equal(t, []string{"cordon Node n1", "evict Pod default/web-1"}, w.Step("drain", "d").Did())
}

func TestAMissingNodeIsDrainedAndALaterOneIsLeftAlone(t *testing.T) {
	w := world{functiontest.New(t), t}
	w.drain(spec{IgnoreNotFound: true})
	assert.Equal(t, "True NodeNotFound: there is no Node n1", w.condition())
	w.Nodes("n1")
	assert.Empty(t, w.settle())
}

func TestADrainOfAnotherClusterIsLeftToItsInstance(t *testing.T) {
	w := newWorld(t)
	assert.Empty(t, w.drain(spec{Cluster: "edge"}))
}
