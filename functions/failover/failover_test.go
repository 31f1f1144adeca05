package failover_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const advice = "if you know that the machine is off, run `nodekeeper fence n1`"

// start returns three healthy nodes, and a policy for the app web that waits for nothing but proof.
func start(t *testing.T, objects ...client.Object) *functiontest.Harness {
	t.Helper()
	r := functiontest.New(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(append(objects, build.Policy("web", 0, v1alpha1.PowerOffStateful))...)
	return r
}

func note(r *functiontest.Harness) string {
	return r.Node("n1").Annotations["waiting.nodekeeper.io/failover"]
}

// before runs change once, just before the first request with that method is sent.
func before(r *functiontest.Harness, method string, change func()) {
	once := sync.OnceFunc(change)
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == method {
			once()
		}
		return send()
	}
}

func failRequests(r *functiontest.Harness, method, path string) {
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == method && req.URL.Path == path {
			return nil, errors.New("no answer")
		}
		return send()
	}
}

func TestOnlyConsentingPodsOnTheFailedNodeAreDeleted(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"), build.Pod("web-elsewhere", "n2"), build.Pod("other-1", "n1"),
		build.Pod("kube-system/web-foreign", "n1"), build.Pod("web-daemon", "n1", build.Daemon), build.Pod("web-mirror", "n1", build.Mirror),
		build.Pod("web-bare", "n1", build.Bare), build.Pod("web-done", "n1", build.Succeeded))
	assert.Equal(t, "nothing to do: the node is Ready", r.Step("failover", "n1").Reason)

	r.Fail("n1")
	assert.Equal(t, []string{"force-delete Pod default/web-1"}, r.Settle("failover"))
	assert.False(t, r.Has(t, build.Pod("web-1", "")), "with grace 0 it goes without its kubelet")
	assert.Len(t, r.Running(), 7)
	assert.Equal(t, []string{"Normal Failover: force-delete Pod default/web-1: FailoverPolicy web selects it, and n1 has not been Ready since " +
		text.Time(nodes.NotReadySince(r.Node("n1")))}, r.Events(t, "n1"))

	r.Writes()
	assert.Equal(t, "nothing to do: no FailoverPolicy selects a pod on the node", r.Step("failover", "n1").Reason)
	assert.Empty(t, r.Writes())
}

func TestAPodWaitsForTheShortestAfterOfItsPolicies(t *testing.T) {
	slow := build.Policy("all", time.Hour, v1alpha1.PowerOffNever)
	slow.Spec.Selector = metav1.LabelSelector{}
	r := start(t, slow, build.Policy("api", 2*time.Minute, v1alpha1.PowerOffStateful), build.Pod("api-1", "n1"))
	r.Fail("n1")

	due := nodes.NotReadySince(r.Node("n1")).Add(2 * time.Minute)
	assert.Equal(t, "waiting: default/api-1 may go at "+text.Time(due)+", as the policy says", r.Step("failover", "n1").Reason)
	r.Advance(2 * time.Minute)
	assert.Equal(t, []string{"force-delete Pod default/api-1"}, r.Settle("failover"))
}

func TestALateEventAboutARecoveredNodeDoesNothing(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.Fail("n1")
	r.SetReady("n1", corev1.ConditionTrue) // the taint is still on
	assert.Equal(t, "nothing to do: the node is Ready", r.Step("failover", "n1").Reason)
	assert.Equal(t, "nothing to do: there is no such Node", r.Step("failover", "n9").Reason)
}

func TestAnEventAboutAnEarlierNodeOfTheNameDoesNothing(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.Fail("n1")
	server := httptest.NewServer(r.Handler("failover"))
	defer server.Close()

	answer, err := simulation.Post(server.URL, event.NodeNotReady, `{"node": "n1", "nodeUID": "earlier"}`)
	require.NoError(t, err)
	assert.Equal(t, "nothing to do: there is no such Node", answer.Header.Get(function.ReasonHeader))
	assert.Equal(t, []string{"web-1"}, r.Running())
}

func TestNothingIsDeletedBeforeTheNoScheduleTaint(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Taints = nil }), build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute))
	r.SetReady("n1", corev1.ConditionUnknown)
	assert.Equal(t, "waiting: Kubernetes has not yet tainted the node NoSchedule, so a deleted pod could land on it again", r.Step("failover", "n1").Reason)
}

func TestAPlannedOutageHoldsFailoverUntilItsDeadline(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	until := r.PlanOutage("n1", 10*time.Minute)
	r.Fail("n1")
	assert.Equal(t, "waiting: the node is in a planned outage until "+until, r.Step("failover", "n1").Reason)
	r.Advance(10 * time.Minute)
	assert.Equal(t, []string{"force-delete Pod default/web-1"}, r.Settle("failover"))
}

func TestAPodRecreatedUnderItsNameIsSpared(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.Fail("n1")
	before(r, http.MethodDelete, func() {
		r.Remove(t, build.Pod("web-1", ""))
		r.Put(build.Pod("web-1", "n2"))
	})
	assert.Empty(t, r.Step("failover", "n1").Did())
	assert.Equal(t, []string{"web-1"}, r.Running())
}

func TestOnePodsFailureDoesNotStopTheRest(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"), build.Pod("web-2", "n1"), build.Pod("web-3", "n1"))
	r.Fail("n1")
	failRequests(r, http.MethodDelete, "/api/v1/namespaces/default/pods/web-1")
	require.ErrorContains(t, r.Try("failover", "n1").Err, "force-delete Pod default/web-1: ")
	assert.Equal(t, []string{"web-1"}, r.Running())
}

func TestATerminatingPodIsForcedOnceEvenIfAFinalizerKeepsIt(t *testing.T) {
	pod := build.Pod("web-1", "n1", build.Finalizer("example.com/keep"))
	r := start(t, pod)
	require.NoError(t, r.Delete(t.Context(), pod))
	r.Fail("n1")
	assert.Equal(t, []string{"force-delete Pod default/web-1"}, r.Settle("failover"))
	assert.True(t, r.Has(t, pod))
}

func TestAPodThatComesBackIsNotDeletedInALoop(t *testing.T) {
	unscheduled := build.With(func(p *corev1.Pod) { p.Status.Conditions = nil })
	for name, c := range map[string]struct {
		ready corev1.ConditionStatus
		pod   build.Option
	}{
		"it tolerates every taint":                   {corev1.ConditionUnknown, build.Tolerant},
		"it names the node":                          {corev1.ConditionUnknown, unscheduled},
		"it names a node whose kubelet is answering": {corev1.ConditionFalse, build.Label("any", "label")},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, build.Pod("web-1", "n1", c.pod))
			r.Fail("n1")
			r.SetReady("n1", c.ready)
			assert.Contains(t, r.Settle("failover"), "force-delete Pod default/web-1")

			r.Put(build.Pod("web-2", "n1", c.pod))
			assert.Equal(t, []string{"explain Node n1"}, r.Settle("failover"))
			assert.Equal(t, "default/web-2 came back to the failed node: stop ReplicaSet default/web from tolerating its taints or naming it", note(r))

			r.Advance(time.Minute)
			r.Recover("n1")
			r.Fail("n1")
			assert.Contains(t, r.Settle("failover"), "force-delete Pod default/web-2", "in the next outage")
		})
	}
}

func TestAPolicyWrittenDuringTheOutageCountsToo(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1", build.Tolerant), build.Pod("api-1", "n1", build.Tolerant))
	r.Fail("n1")
	r.Settle("failover")
	r.Put(build.Policy("api", 0, v1alpha1.PowerOffStateful))
	assert.Equal(t, []string{"force-delete Pod default/api-1"}, r.Settle("failover"))
}

func TestADryRunReportsOnceAndWritesOnlyTheHistory(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.Fail("n1")
	r.DryRun = true
	assert.Equal(t, []string{"force-delete Pod default/web-1"}, r.Step("failover", "n1").Did())
	assert.Equal(t, "waiting: this is a dry run, so it does not force-delete Pod default/web-1", r.Step("failover", "n1").Reason)
	assert.Equal(t, []string{"POST /apis/nodekeeper.io/v1alpha1/nodedisruptions"}, r.Writes())
}

func TestAnAPIServerThatIsDownGets503AndThenServiceResumes(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.Fail("n1")
	server := httptest.NewServer(r.Handler("failover"))
	defer server.Close()

	failRequests(r, http.MethodGet, "/api/v1/nodes/n1")
	answer, err := simulation.Post(server.URL, event.NodeNotReady, `{"node": "n1"}`)
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, answer.Status)
	assert.Contains(t, answer.Body, "failover: reading Node n1: ")

	r.Intercept = nil
	answer, err = simulation.Post(server.URL, event.NodeNotReady, `{"node": "n1"}`)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, answer.Status)
}

func TestPoliciesThatCannotBeReadHoldOnlyTheirOwnNamespace(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(build.Policy("web", 0, ""), build.Pod("web-1", "n1"), build.Policy("kube-system/dns", 0, ""), build.Pod("kube-system/dns-1", "n1"))
	r.Fail("n1")
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if strings.HasSuffix(req.URL.Path, "/kube-system/failoverpolicies") {
			return nil, errors.New("too slow")
		}
		return send()
	}
	assert.Equal(t, []string{"force-delete Pod default/web-1"}, r.Step("failover", "n1").Did())
	require.ErrorContains(t, r.Try("failover", "n1").Err, "too slow")
}

func TestPoliciesPastTheFirstMebibyteOfANamespaceAreNotUsed(t *testing.T) {
	var fat []client.Object
	for _, name := range simulation.Names("a", 5) {
		policy := build.Policy(name, 0, "")
		build.Annotation("example.com/fat", strings.Repeat("x", 250_000))(policy)
		fat = append(fat, policy)
	}
	r := start(t, append(fat, build.Pod("a-1", "n1", build.Label("app", "a-1")), build.Pod("web-1", "n1"))...)
	r.Fail("n1")
	r.Settle("failover")
	assert.Equal(t, []string{"web-1"}, r.Running())
}
