package safety_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var confirmed = build.With(func(n *corev1.Node) {
	nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
})

// withDatabase returns three nodes, with a stateful pod on n1 whose policy waits for proof.
func withDatabase(t *testing.T, options ...build.Option) fixture {
	s := newFixture(t, 1, six[:3], options...)
	s.Put(build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
	return s
}

func TestFencingDoesNotGoByTheNodesOwnClock(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		s := withDatabase(t)
		s.Skew["n1"] = skew
		s.SetReady("n1", corev1.ConditionFalse)
		s.RenewLease("n1", 24*time.Hour)
		s.EditNode("n1", confirmed)
		assert.Empty(t, s.Settle("fence"), "the kubelet is alive, with a skew of %s", skew)

		s.Advance(time.Minute)
		assert.Equal(t, []string{"fence Node n1"}, s.Settle("fence"), "it has died, with a skew of %s", skew)
	}
}

func TestRepairDoesNotGoByTheNodesOwnClock(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		s := newFixture(t, 1, six[:3])
		s.Settings.Repair, s.Skew["n1"] = true, skew
		s.Advance(time.Hour)
		s.SetReady("n1", corev1.ConditionFalse)
		s.Step("remedy", "n1")
		s.Settle()
		assert.Empty(t, s.Operations(), skew)
		s.Advance(s.Settings.RepairAfter)
		s.Settle()
		assert.Equal(t, []string{"Restart n1"}, s.Operations(), skew)
	}
}

func TestOneAnswerOfStoppedDeletesNothing(t *testing.T) {
	s := withDatabase(t)
	s.Fail("n1")
	s.Machine("n1", provider.Stopped)
	s.Step("remedy", "n1")
	s.Settle("failover", "fence")
	s.Machine("n1", provider.Running)
	s.Settle()
	assert.Equal(t, []string{"db-0"}, s.Running())
	assert.NotContains(t, s.Node("n1").Annotations, v1alpha1.AnnotationMarks)
}

func TestProofThatWasRecordedLongAgoMustBeRenewed(t *testing.T) {
	s := withDatabase(t)
	s.Fail("n1")
	s.Machine("n1", provider.Stopped)
	s.Settle("remedy")
	s.Advance(time.Hour)
	s.Settle("failover")
	assert.Equal(t, []string{"db-0"}, s.Running(), "the machine may have been started while nodekeeper was down")
	s.Settle("remedy", "failover")
	assert.Empty(t, s.Running())
}

func TestAKubeletThatComesBackDuringTheLookUpIsNotFenced(t *testing.T) {
	s := withDatabase(t)
	s.Fail("n1")
	s.Machine("n1", provider.Stopped)
	s.Settle("remedy")
	s.whenNext(http.MethodGet, "/machines/n1", func() { s.RenewLease("n1", time.Minute) })
	assert.Contains(t, s.Step("fence", "n1").Reason, "there is no proof of power-off (safety promise 5)")
}

func TestAShutdownTaintIsNoProofOnceTheKubeletHasSpoken(t *testing.T) {
	s := withDatabase(t)
	s.Settings.ProviderName = ""
	s.Fail("n1")
	s.EditNode("n1", build.Taint(nodes.TaintShutdown, corev1.TaintEffectNoSchedule))
	s.Settle("record")
	s.SetReady("n1", corev1.ConditionFalse)
	s.Advance(time.Minute)
	s.SetReady("n1", corev1.ConditionUnknown)
	s.Settle()
	assert.Equal(t, []string{"db-0"}, s.Running())
}

func TestAKubeletCannotDeclareOrLengthenItsOwnPlannedOutage(t *testing.T) {
	farAhead := build.Annotation(v1alpha1.AnnotationOutageUntil, "2999-01-01T00:00:00Z")
	s := newFixture(t, 2, six[:5])
	s.request("n2", spec{Then: v1alpha1.ThenReboot})
	s.Settle()
	s.Put(build.Policy("web", 0, ""), build.Pod("web-1", "n1"), build.Pod("web-2", "n2"))
	s.EditNode("n1", farAhead)
	s.EditNode("n2", farAhead)
	s.Fail("n1", "n2")
	s.Settle("failover")
	assert.Equal(t, []string{"web-2"}, s.Running())
	s.Advance(s.Settings.FinishTimeout)
	s.Settle("failover")
	assert.Empty(t, s.Running())
}
