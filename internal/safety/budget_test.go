package safety_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestNodesThatEnteredWhileNotReadyQueueAgainWhenTheyRecover(t *testing.T) {
	for _, bystanders := range []int{0, 9} {
		t.Run(fmt.Sprint(bystanders, " other nodes"), func(t *testing.T) {
			all := simulation.Names("n", 8+bystanders)
			s, names := newFixture(t, 1, all), all[:8]
			for _, name := range names {
				s.request(name, spec{Then: v1alpha1.ThenReboot})
			}
			s.Fail(names...)
			s.Settle("drain")
			s.Advance(5 * time.Minute)
			s.Settle("drain")
			for _, name := range slices.Backward(names) {
				s.Recover(name)
				s.Settle("drain")
			}
			s.Settle()
			assert.Equal(t, []string{"n-1"}, s.cordoned(names))
			assert.Equal(t, []string{"Restart n-1"}, s.Operations())
			assert.Contains(t, s.state("n-2"), "Queued: the cluster may have 1 node out at once, and has n-1")

			s.Boot("n-1")
			s.Settle()
			assert.Equal(t, []string{"n-2"}, s.cordoned(names))
		})
	}
}

// Neither can queue again, since its request may have reached the machine, and so each would wait for the other.
func TestActionsThatWereTriedAndAreThenHeldFailAtTheirDeadline(t *testing.T) {
	s := newFixture(t, 2, simulation.Names("n", 5))
	s.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if strings.HasSuffix(req.URL.Path, "/delete") {
			return nil, errors.New("the cloud is down")
		}
		return send()
	}
	for _, node := range []string{"n-1", "n-2"} {
		s.request(node, spec{Then: v1alpha1.ThenDestroy})
		s.Settle("drain")
		s.Step("finish", node)
		require.Error(t, s.Try("finish", node).Err)
	}
	s.Intercept, s.Settings.MaxUnavailable = nil, intstr.FromInt32(1)
	s.Advance(time.Minute)
	s.Settle()
	assert.Contains(t, s.state("n-1"), "Finishing: the cluster may have 1 node out at once, and has n-2")

	s.Advance(s.Settings.FinishTimeout)
	s.Settle()
	assert.Regexp(t, "^Failed: the Destroy was not proven done by .*safety promise 1", s.state("n-1"))
	assert.Empty(t, s.Operations())
}

func TestAHeldNodeThatRecoversWithinTheBudgetKeepsItsSlot(t *testing.T) {
	s := newFixture(t, 1, simulation.Names("n", 5))
	s.Fail("n-2")
	s.request("n-1", spec{})
	s.request("n-2", spec{})
	s.Settle("drain")
	s.Remove(t, s.drainOf("n-1"))
	s.Recover("n-2")
	s.Settle()

	s.Settings.MaxUnavailable = intstr.FromInt32(0)
	s.Settle()
	assert.Equal(t, "Drained", s.state("n-2"), "someone may be working on it")
}

func TestEvictionsPauseWhileAnotherFailureFillsTheBudgetAndTheTimeoutWithThem(t *testing.T) {
	s := newFixture(t, 1, simulation.Names("n", 3))
	s.Put(build.Pod("web-1", "n-1"))
	s.request("n-1", spec{Timeout: &metav1.Duration{Duration: 10 * time.Minute}, OnTimeout: v1alpha1.OnTimeoutForce})
	s.Step("drain", "n-1")
	s.Fail("n-2")
	s.Settle()
	s.Advance(time.Hour)
	s.Settle()
	assert.Equal(t, "Draining: the cluster may have 1 node out at once, and has n-2 (not Ready) (safety promise 1): "+
		"release a node, raise NODEKEEPER_MAX_UNAVAILABLE, or set spec.urgent", s.state("n-1"))
	assert.Equal(t, []string{"web-1"}, s.Running())

	s.Recover("n-2")
	assert.Equal(t, []string{"evict Pod default/web-1"}, s.Settle("drain"), "and not deleted past its PodDisruptionBudget")
}

func TestALatePodIsEvictedBeforeTheMachineIsDestroyed(t *testing.T) {
	s := newFixture(t, 1, simulation.Names("n", 2))
	s.request("n-1", spec{Then: v1alpha1.ThenDestroy})
	s.Settle("drain")
	s.whenNext(http.MethodPatch, "/nodes/n-1", func() { s.Put(build.Pod("late-1", "n-1")) })
	assert.Contains(t, s.Settle(), "evict Pod default/late-1")
	assert.Empty(t, s.Operations())
	s.ShutDown()
	s.Settle()
	assert.Equal(t, []string{"Delete n-1"}, s.Operations())
}

func TestSkippedPodsHoldOnlyTheRemovalOfALiveNode(t *testing.T) {
	const held = " would take down the skipped pods default/agent-1, default/web-1 (safety promise 4): move or delete them, or make the request again with spec.allowBarePods"
	for _, c := range []struct {
		spec spec
		dead bool
		want string
	}{
		{spec: spec{Then: v1alpha1.ThenDestroy}, want: "Drained: Destroy" + held},
		{spec: spec{Then: v1alpha1.ThenDeleteNode}, want: "Drained: DeleteNode" + held},
		{spec: spec{Then: v1alpha1.ThenDestroy, AllowBarePods: true}, want: "Finishing: the machine is being destroyed"},
		{spec: spec{Then: v1alpha1.ThenDestroy}, dead: true, want: "Finishing: the machine is being destroyed"},
		{spec: spec{Then: v1alpha1.ThenReboot}, want: "Finishing: a restart was requested"},
	} {
		s := newFixture(t, 1, simulation.Names("n", 2))
		s.Put(build.Pod("web-1", "n-1"), build.Pod("agent-1", "n-1", build.Label("cluster.x-k8s.io/drain", "skip")), build.Pod("logs-1", "n-1", build.Daemon))
		if c.dead {
			s.Fail("n-1")
		}
		c.spec.SkipPods = build.App("web")
		s.request("n-1", c.spec)
		s.Settle("drain", "finish")
		assert.Contains(t, s.state("n-1"), c.want)
	}
}

func TestOfTwoActionsThatStartTogetherOnANodeTheOlderGoesFirst(t *testing.T) {
	s := newFixture(t, 1, simulation.Names("n", 2))
	s.Put(build.Drain("a", "n-1", spec{Then: v1alpha1.ThenReboot}), build.Drain("b", "n-1", spec{Then: v1alpha1.ThenReboot}))
	s.Settle("drain")
	s.whenNext(http.MethodPut, "/a/status", func() { s.Intercept = nil; s.Step("finish", "b") })
	s.Step("finish", "a")
	s.Settle()
	assert.Equal(t, []string{"Restart n-1"}, s.Operations())
	assert.Equal(t, "the Reboot of NodeDrain a is in flight on the node (safety promise 4)", s.drains()[1].Status.Blockers[0].Message)
}
