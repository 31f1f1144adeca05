package fence_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const advice = "if you know that the machine is off, run `nodekeeper fence n1`"

var (
	fenced       = []string{"fence Node n1"}
	confirmation = build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	})
)

// failed returns three nodes, of which n1 has failed and is on record with its machine in that state.
func failed(t *testing.T, state provider.State) *functiontest.Harness {
	t.Helper()
	r := functiontest.New(t)
	r.Nodes("n1", "n2", "n3")
	r.Step("record", "n1")
	r.Step("remedy", "n1")
	r.Fail("n1")
	r.Machine("n1", state)
	r.Step("remedy", "n1")
	r.Settle("remedy")
	return r
}

func outOfService(r *functiontest.Harness) (taints []string) {
	for _, taint := range r.Node("n1").Spec.Taints {
		if taint.Key == v1alpha1.TaintOutOfService {
			taints = append(taints, taint.ToString())
		}
	}
	return taints
}

func TestEachKindOfProofFencesTheNodeOnce(t *testing.T) {
	for proof, c := range map[string]struct {
		state provider.State
		node  []build.Option
	}{
		"the provider says that the machine is stopped":           {provider.Stopped, nil},
		"the provider says that the machine is gone":              {provider.Gone, nil},
		"a user has confirmed that the machine is off":            {provider.Running, []build.Option{confirmation}},
		"the cloud controller says that the machine is shut down": {provider.Running, []build.Option{build.Taint("node.cloudprovider.kubernetes.io/shutdown", corev1.TaintEffectNoSchedule)}},
	} {
		t.Run(proof, func(t *testing.T) {
			r := failed(t, c.state)
			r.EditNode("n1", c.node...)
			// The taint counts only where no provider has the machine.
			if nodes.HasTaint(r.Node("n1"), nodes.TaintShutdown) {
				r.Settings.ProviderName = ""
			}
			assert.Equal(t, fenced, r.Settle("fence"))
			assert.Equal(t, []string{"node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"}, outOfService(r))
			assert.Contains(t, strings.Join(r.Events(t, "n1"), "\n"), "Normal Fence: fence Node n1: "+proof+"; it has not been Ready since ")
			assert.Equal(t, "nothing to do: the node is already out of service", r.Step("fence", "n1").Reason)
		})
	}
}

func TestWithoutProofTheReasonNamesTheCommand(t *testing.T) {
	r := failed(t, provider.Running)
	for _, state := range []provider.State{provider.Running, provider.Changing, provider.Failed} {
		r.Machine("n1", state)
		r.Step("remedy", "n1")
		assert.Equal(t, "waiting: there is no proof of power-off: "+advice+" (safety promise 5)", r.Step("fence", "n1").Reason, state)
	}
}

func TestTheProviderIsAskedAgainJustBeforeTheTaint(t *testing.T) {
	r := failed(t, provider.Stopped)
	r.Cloud.Fail(http.StatusTooManyRequests)
	require.ErrorContains(t, r.Try("fence", "n1").Err, "confirming with the provider: ")

	r.Cloud.Fail(0)
	r.Machine("n1", provider.Running)
	assert.Equal(t, "waiting: the provider now says that the machine is Running", r.Step("fence", "n1").Reason)
	assert.Empty(t, outOfService(r))
}

func TestANodeThatRecoversDuringTheStepIsNotFenced(t *testing.T) {
	r := failed(t, provider.Stopped)
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == http.MethodPatch {
			r.Recover("n1")
		}
		return send()
	}
	assert.Equal(t, "nothing to do: the node is Ready", r.Step("fence", "n1").Reason)
	assert.Empty(t, outOfService(r))
}

func TestALiveLeaseOutranksEvenAManualConfirmation(t *testing.T) {
	r := failed(t, provider.Stopped)
	r.EditNode("n1", confirmation)
	r.RenewLease("n1", time.Minute)
	assert.Equal(t, "waiting: the kubelet is still renewing its Lease, so the machine is not off", r.Step("fence", "n1").Reason)
	r.Advance(time.Minute)
	assert.Equal(t, fenced, r.Settle("fence"))
}

// flannel does not tolerate the taint, and a machine with a new disk is not Ready until flannel has run on it.
func TestTheFenceEndsWhenTheKubeletIsBackThoughItsNodeIsNotReady(t *testing.T) {
	r := failed(t, provider.Running)
	r.Skew = map[string]time.Duration{"n1": time.Hour}
	r.RenewLease("n1", 40*time.Second)
	r.Advance(time.Minute)
	r.Machine("n1", provider.Stopped)
	r.Settle("remedy")
	require.Equal(t, fenced, r.Settle("remedy", "fence"))

	r.Advance(time.Minute)
	r.SetReady("n1", corev1.ConditionFalse)
	assert.Empty(t, r.Settle("release"), "the Lease is from before the fence, whatever the node's clock says")
	assert.WithinDuration(t, r.Now(), r.NextLook("release", "n1"), 10*time.Second, "no watch tells of a renewal")

	r.SetReady("n1", corev1.ConditionUnknown)
	r.RenewLease("n1", 40*time.Second)
	assert.Empty(t, r.Settle("release"), "the kubelet has yet to report")

	r.Machine("n1", provider.Running)
	r.SetReady("n1", corev1.ConditionFalse)
	assert.Equal(t, []string{"release Node n1"}, r.Settle("release", "fence"))
	assert.Empty(t, outOfService(r))
	r.Advance(time.Minute)
	assert.Empty(t, r.Settle("fence"), "the old proof does not count again")
}

func TestWithAutomaticFencingOffOnlyAPersonFences(t *testing.T) {
	r := failed(t, provider.Stopped)
	r.Settings.AutoFence = false
	assert.Equal(t, "waiting: the provider says that the machine is stopped, but automatic fencing is off: "+advice, r.Step("fence", "n1").Reason)
	r.EditNode("n1", confirmation)
	assert.Equal(t, fenced, r.Settle("fence"))
}

func TestInAPlannedOutageOnlyAPersonFences(t *testing.T) {
	r := failed(t, provider.Stopped)
	until := r.PlanOutage("n1", time.Hour)
	assert.Equal(t, "waiting: the node is in a planned outage until "+until, r.Step("fence", "n1").Reason)
	r.EditNode("n1", confirmation)
	assert.Equal(t, fenced, r.Settle("fence"))
}

func TestOnBareMetalAConfirmationGivenDuringShutdownFreesTheStatefulPod(t *testing.T) {
	r := functiontest.New(t)
	r.Settings.ProviderName = ""
	r.Nodes("n1", "n2", "n3")
	r.Put(build.Policy("db", time.Hour, v1alpha1.PowerOffStateful), build.Pod("db-0", "n1", build.Stateful))
	r.SetReady("n1", corev1.ConditionFalse)
	r.EditNode("n1", confirmation)
	r.Advance(time.Minute)
	r.Fail("n1")
	assert.Subset(t, r.Settle("fence", "failover"), []string{"fence Node n1", "force-delete Pod default/db-0"})
}

func TestTheTaintAndTheNotesComeOffOnlyWhenTheNodeIsReady(t *testing.T) {
	r := failed(t, provider.Running)
	r.Put(build.Policy("db", 0, v1alpha1.PowerOffStateful), build.Pod("db-0", "n1", build.Stateful, build.Tolerant))
	r.EditNode("n1", confirmation, build.Annotation("example.com/theirs", "stays"), build.Taint("example.com/theirs", corev1.TaintEffectNoExecute))
	r.Settle("fence", "failover")
	r.Put(build.Pod("db-0", "n1", build.Stateful, build.Tolerant))
	r.Settle("failover")
	assert.Equal(t, []string{"example.com/theirs", "nodekeeper.io/failover-roll", "nodekeeper.io/marks", "nodekeeper.io/powered-off", "waiting.nodekeeper.io/failover"},
		slices.Sorted(maps.Keys(r.Node("n1").Annotations)))

	r.Cloud.Fail(http.StatusInternalServerError)
	r.Step("remedy", "n1")
	assert.Equal(t, "waiting: the node stays out of service until its kubelet is back", r.Step("release", "n1").Reason)

	r.Recover("n1")
	assert.Equal(t, []string{"release Node n1"}, r.Settle("fence", "failover", "release"))
	assert.Empty(t, outOfService(r))
	assert.True(t, nodes.HasTaint(r.Node("n1"), "example.com/theirs"))
	assert.Equal(t, map[string]string{"example.com/theirs": "stays"}, r.Node("n1").Annotations)
}

func TestSomeoneElsesOutOfServiceTaintStays(t *testing.T) {
	r := failed(t, provider.Stopped)
	r.EditNode("n1", build.Taint(v1alpha1.TaintOutOfService, corev1.TaintEffectNoExecute))
	assert.Empty(t, r.Settle("fence"))
	r.Recover("n1")
	assert.Empty(t, r.Settle("release"))
	assert.Len(t, outOfService(r), 1)
}
