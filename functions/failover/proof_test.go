package failover_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

const unproven = " must not run twice, and there is no proof of power-off: " + advice + " (safety promise 5)"

func TestOnAPartitionedNodeStatelessPodsMoveAndStatefulOnesWait(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"), build.Pod("web-set", "n1", build.Stateful), build.Pod("web-volume", "n1", build.Claim("data")),
		build.Policy("bold", 0, v1alpha1.PowerOffNever), build.Pod("bold-0", "n1", build.Stateful),
		build.Policy("wary", 0, v1alpha1.PowerOffAlways), build.Pod("wary-1", "n1"))
	r.Fail("n1")
	r.Settle()
	r.Advance(24 * time.Hour)
	r.Settle()
	assert.Equal(t, []string{"wary-1", "web-set", "web-volume"}, r.Running())
	reason := "default/wary-1, default/web-set, default/web-volume" + unproven
	assert.Equal(t, reason, note(r))
	assert.Contains(t, strings.Join(r.Events(t, "n1"), "\n"), reason)

	r.Machine("n1", provider.Stopped)
	r.Step("remedy", "n1")
	r.Settle()
	assert.Empty(t, r.Running())
	assert.Empty(t, note(r))
}

func TestOnceTheNodeIsFencedStatefulPodsGoAtOnce(t *testing.T) {
	r := start(t, build.Policy("db", time.Hour, v1alpha1.PowerOffStateful), build.Pod("db-0", "n1", build.Stateful))
	r.Fail("n1")
	r.Machine("n1", provider.Stopped)
	r.Settle("record", "remedy")
	assert.Empty(t, r.Settle("failover"))

	r.Step("fence", "n1")
	out := r.Step("failover", "n1")
	require.Equal(t, []string{"force-delete Pod default/db-0"}, out.Did())
	assert.Contains(t, out.Taken[0].Evidence, "; the provider says that the machine is stopped")
}

func TestTheOldProofIsVoidOnceTheMachineHasBeenBack(t *testing.T) {
	r := start(t)
	r.Fail("n1")
	r.Machine("n1", provider.Stopped)
	r.Settle("record", "remedy")

	r.Machine("n1", provider.Running)
	r.Recover("n1")
	r.Put(build.Pod("web-0", "n1", build.Stateful))
	r.Fail("n1")
	assert.Equal(t, []string{"explain Node n1"}, r.Settle("failover", "fence"), "though the record still says Stopped")
	assert.Equal(t, "default/web-0"+unproven, note(r))
}

func TestARecordThatCannotBeKeptUpToDateIsNoProof(t *testing.T) {
	r := start(t, build.Pod("web-0", "n1", build.Stateful))
	r.Fail("n1")
	r.Machine("n1", provider.Stopped)
	r.Settle("record", "remedy")
	r.Cloud.Fail(http.StatusInternalServerError)
	r.Step("remedy", "n1")
	assert.Equal(t, []string{"explain Node n1"}, r.Settle("failover"))

	r.Cloud.Fail(0)
	r.Step("remedy", "n1")
	assert.Contains(t, r.Settle("failover"), "force-delete Pod default/web-0")
}

func TestTheWrongAccountDisturbsNoStatefulPodAndNoReadyNode(t *testing.T) {
	r := start(t, build.Pod("web-0", "n1", build.Stateful))
	r.Settle()
	r.Fail("n1")
	for _, name := range []string{"n1", "n2", "n3"} {
		r.Machine(name, provider.Gone)
	}
	ready := r.Node("n2")
	for range 2 {
		r.Step("remedy", "n1")
		r.Step("remedy", "n2")
		r.Settle()
		r.Advance(time.Hour)
	}
	assert.Equal(t, []string{"web-0"}, r.Running())
	assert.False(t, nodes.HasTaint(r.Node("n1"), v1alpha1.TaintOutOfService))
	assert.Equal(t, ready.ResourceVersion, r.Node("n2").ResourceVersion)
	assert.Contains(t, r.Events(t, "n1"), "Warning LookupFailed: update NodeMachine n1: the look-up failed: "+machines.ErrWrongAccount.Error())
}

func TestTheBrakeHoldsWhenMostNodesFailAndSaysSo(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"), build.Pod("web-2", "n2"), build.Policy("bold", 0, v1alpha1.PowerOffNever), build.Pod("bold-0", "n1"))
	r.Fail("n1", "n2")
	r.Settle()
	assert.Len(t, r.Running(), 3)
	assert.Equal(t, "default/bold-0, default/web-1 blocked, because the storm brake is on: more than half of the nodes are not Ready: "+advice, note(r))

	r.Machine("n2", provider.Stopped)
	r.Step("remedy", "n2")
	r.Settle()
	assert.Equal(t, []string{"bold-0", "web-1"}, r.Running(), "proof passes the brake")

	r.Recover("n2")
	r.Settle()
	r.Advance(time.Minute)
	r.Settle("failover")
	assert.Empty(t, r.Running())
}

func TestTheBrakeIsOnWhileTheNodesCannotBeCounted(t *testing.T) {
	r := start(t, build.Pod("web-1", "n1"))
	r.Fail("n1")
	failRequests(r, http.MethodGet, "/api/v1/nodes")
	assert.Equal(t, []string{"explain Node n1"}, r.Step("failover", "n1").Did())
	assert.Equal(t, "default/web-1 blocked, because the storm brake is on: the nodes cannot be counted: "+advice, note(r))
}
