package reap_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const reaped = "reap Node n1"

// known returns nodes whose machines the provider has reported.
func known(t *testing.T, names ...string) *functiontest.Harness {
	t.Helper()
	r := functiontest.New(t)
	r.Nodes(names...)
	r.Settle("record", "remedy")
	return r
}

// lose makes a node fail and its machine vanish, and lets remedy see that.
func lose(r *functiontest.Harness, name string) {
	r.Fail(name)
	r.Machine(name, provider.Gone)
	r.Step("remedy", name)
	r.Settle("remedy")
}

// reason lets reap do all that it will, and returns why it has kept n1.
func reason(r *functiontest.Harness) string {
	r.Settle("reap")
	return r.Node("n1").Annotations["waiting.nodekeeper.io/reap"]
}

func goneFor(t *testing.T, r *functiontest.Harness, d time.Duration) string {
	t.Helper()
	record := build.Record("n1")
	r.Load(t, record)
	return text.Time(record.Status.Since.Add(d))
}

func TestANodeIsDeletedAMinuteAfterItsMachineHasGone(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	r.Fail("n1")
	r.Advance(time.Hour)
	assert.Equal(t, "nothing to do: the machine is not known to be gone", r.Step("reap", "n1").Reason)

	r.Machine("n1", provider.Gone)
	r.Step("remedy", "n1")
	r.Settle("remedy")
	assert.Equal(t, "the machine is gone, and the Node will be deleted at "+goneFor(t, r, time.Minute), reason(r))
	r.Advance(time.Minute)
	assert.Equal(t, []string{reaped, "remove NodeMachine n1"}, r.Settle("reap", "cleanup"))
	assert.False(t, r.Has(t, build.Node("n1")))
}

func TestAReadyOrphanIsReportedAndHoldsUpNothingElse(t *testing.T) {
	r := functiontest.New(t)
	r.Settings.ProviderName = "static"
	r.Nodes("n1", "n2", "orphan")
	r.Put(build.Inventory("n2"))
	r.Fail("n1")
	r.Settle()
	r.Advance(time.Hour)
	assert.Contains(t, r.Settle(), reaped)

	const message = "the node is Ready, yet the provider has no machine for it: fix the inventory or the provider's settings"
	record := build.Record("orphan")
	r.Load(t, record)
	assert.Equal(t, message, record.Status.Message)
	assert.Contains(t, r.Events(t, "orphan"), "Warning ReadyOrphan: update NodeMachine orphan: "+message)
	assert.Equal(t, "nothing to do: the node is Ready", r.Step("reap", "orphan").Reason)
}

func TestNothingIsReapedWithoutAClearAnswer(t *testing.T) {
	for name, arrange := range map[string]func(*functiontest.Harness){
		"the cloud API fails":      func(r *functiontest.Harness) { r.Cloud.Fail(http.StatusInternalServerError) },
		"a proxy answers 404":      func(r *functiontest.Harness) { r.Cloud.Fail(http.StatusNotFound) },
		"there is no provider":     func(r *functiontest.Harness) { r.Settings.ProviderName = "" },
		"the inventory is missing": func(r *functiontest.Harness) { r.Settings.ProviderName = "static" },
		"the inventory is empty":   func(r *functiontest.Harness) { r.Settings.ProviderName = "static"; r.Put(build.Inventory()) },
		"the inventory is another cluster's": func(r *functiontest.Harness) {
			r.Settings.ProviderName = "static"
			r.Put(build.Inventory("elsewhere-1"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := known(t, "n1", "n2", "n3", "n4")
			arrange(r)
			lose(r, "n1")
			lose(r, "n2")
			r.Advance(24 * time.Hour)
			assert.Empty(t, r.Settle("reap"))
		})
	}
}

func TestTheProviderIsAskedAgainJustBeforeTheDeletion(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	lose(r, "n1")
	r.Advance(time.Minute)
	r.Cloud.Fail(http.StatusForbidden)
	require.ErrorContains(t, r.Try("reap", "n1").Err, "confirming with the provider: ")

	r.Cloud.Fail(0)
	r.Machine("n1", provider.Stopped)
	assert.Equal(t, "waiting: the provider now says that the machine is Stopped", r.Step("reap", "n1").Reason)
}

func TestTheDeletionWaitsOnceEveryOtherMachineHasGoneToo(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	lose(r, "n1")
	r.Advance(time.Minute)
	r.Machine("n2", provider.Gone)
	r.Machine("n3", provider.Gone)
	assert.Contains(t, r.Step("reap", "n1").Reason, "waiting: the provider says that this machine is gone, but so it says of every other node")
}

func TestANodeThatTurnsReadyAtTheLastMomentStays(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	lose(r, "n1")
	r.Advance(time.Minute)
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == http.MethodDelete {
			r.Recover("n1")
		}
		return send()
	}
	assert.Equal(t, "nothing to do: the node is Ready", r.Step("reap", "n1").Reason)
}

func TestANodeThatIsJoiningOrAliveStays(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	lose(r, "n1")
	r.Advance(time.Hour)
	r.RenewLease("n1", time.Minute)
	assert.Equal(t, "the provider has no machine, yet the kubelet is still renewing its Lease", reason(r))

	r.Advance(time.Hour)
	r.EditNode("n1", build.Taint("node.cloudprovider.kubernetes.io/uninitialized", corev1.TaintEffectNoSchedule))
	assert.Equal(t, "the node is still joining: the cloud controller has not initialised it", reason(r))
}

func TestInAStormANodeStaysForFifteenMinutes(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	r.Fail("n2")
	lose(r, "n1")
	r.Advance(14 * time.Minute)
	assert.Equal(t, "the Node stays, because the storm brake is on: more than half of the nodes are not Ready", reason(r), "its proof has expired")
	r.Settle("remedy")
	assert.Equal(t, "the storm brake is on: more than half of the nodes are not Ready, so the Node stays until "+goneFor(t, r, 15*time.Minute), reason(r))
	r.Advance(time.Minute)
	r.Settle("remedy")
	assert.Equal(t, []string{reaped}, r.Settle("reap"))
}

func TestFencingGetsABoundedTimeToFreeTheVolumes(t *testing.T) {
	r := known(t, "n1", "n2", "n3")
	r.Put(build.Pod("db-0", "n1", build.Stateful))
	lose(r, "n1")
	r.Advance(time.Minute)
	r.Settle("remedy")
	assert.Equal(t, "fencing has until "+goneFor(t, r, 3*time.Minute)+" to free the node's volumes", reason(r))
	r.Advance(2 * time.Minute)
	r.Settle("remedy")
	assert.Equal(t, []string{reaped}, r.Settle("reap"))
}

func TestAMachineNeverReportedIsNoProofAndALateConfirmationStillGetsItsFence(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1", "n2", "n3")
	r.Put(build.Pod("db-0", "n1", build.Claim("data")))
	r.Report("n1", func(s *corev1.NodeStatus) { s.VolumesAttached = []corev1.AttachedVolume{{Name: "data"}} })
	r.Step("record", "n1")
	lose(r, "n1")
	r.Advance(time.Hour)
	assert.Equal(t, "default/db-0 must not run twice, and there is no proof of power-off: "+
		"if you know that the machine is off, run `nodekeeper fence n1` (safety promise 5)", reason(r))

	r.EditNode("n1", build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	}))
	assert.Equal(t, "a user has confirmed that the machine is off, and the function fence has yet to taint the node", reason(r))
	r.Step("fence", "n1")
	r.Remove(t, build.Pod("db-0", ""))
	assert.Contains(t, reason(r), "fencing has until ")

	r.Report("n1", func(s *corev1.NodeStatus) { s.VolumesAttached = nil })
	assert.Equal(t, []string{reaped}, r.Settle("reap"))
}
