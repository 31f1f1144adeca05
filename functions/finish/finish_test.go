package finish_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// fixture is the node n1 in the pool g, two bystanders, and the NodeDrain d once it is requested.
type fixture struct {
	*functiontest.Harness
	t *testing.T
}

func newFixture(t *testing.T, options ...build.Option) fixture {
	s := fixture{functiontest.New(t), t}
	s.Put(build.Node("n1", append(options, build.Label("pool", "g"))...))
	s.Nodes("n2", "n3")
	return s
}

// request takes the drain as far as it goes without finish.
func (s fixture) request(spec v1alpha1.NodeDrainSpec) {
	spec.NodeUID = s.Node("n1").UID
	s.Put(build.Drain("d", "n1", spec))
	s.Settle("record", "remedy", "drain")
}

func (s fixture) drain() *v1alpha1.NodeDrain {
	d := build.Drain("d", "", v1alpha1.NodeDrainSpec{})
	s.Load(s.t, d)
	return d
}

// expect settles, and checks the drain's phase and the message of its blocker.
func (s fixture) expect(phase v1alpha1.Phase, message string) {
	s.t.Helper()
	s.Settle()
	status, blocker := s.drain().Status, ""
	if len(status.Blockers) > 0 {
		blocker = status.Blockers[0].Message
	}
	assert.Equal(s.t, message, blocker)
	require.Equal(s.t, phase, status.Phase)
}

func (s fixture) oneShots() []corev1.Pod { return s.Pods(s.t, client.InNamespace(cluster.Namespace)) }

// lose fails each request whose path ends so, before or after it takes effect.
func (s fixture) lose(suffix string, takesEffect bool) {
	s.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.Method == http.MethodGet || !strings.HasSuffix(req.URL.Path, suffix) {
			return send()
		}
		if takesEffect {
			if resp, err := send(); err == nil {
				_ = resp.Body.Close()
			}
		}
		return nil, errors.New("lost")
	}
}

// loseOnce has finish begin, and fail at its request.
func (s fixture) loseOnce(suffix string, takesEffect bool) {
	s.t.Helper()
	s.Step("finish", "d")
	s.lose(suffix, takesEffect)
	require.Error(s.t, s.Try("finish", "d").Err)
	s.Intercept = nil
}

func TestAThenThatCannotBeDoneFailsBeforeTheCordon(t *testing.T) {
	s := newFixture(t)
	s.Settings.ProviderName = ""
	for want, spec := range map[string]v1alpha1.NodeDrainSpec{
		"Reboot needs the PodTemplate nodekeeper/nodekeeper-reboot: add the component deploy/maintenance":       {Then: "Reboot"},
		"Update needs the PodTemplate nodekeeper/nodekeeper-update: add the component deploy/maintenance":       {Then: "Update", KubeletVersion: "v1.31.6"},
		"there is no version to update to: set spec.kubeletVersion here or on the node's group":                 {Then: "Update"},
		"v1.31.5 to v1.30.0 is a minor downgrade: replace the node instead":                                     {Then: "Update", KubeletVersion: "v1.30.0"},
		"no provider can delete this machine: set NODEKEEPER_PROVIDER to one that can, or use then: DeleteNode": {Then: "Destroy"},
	} {
		version := s.Node("n1").ResourceVersion
		s.request(spec)
		s.expect(v1alpha1.PhaseFailed, want)
		assert.Equal(t, version, s.Node("n1").ResourceVersion, "the Node was written")
		s.Remove(t, s.drain())
	}
}

func TestDeleteNodeExemptsTheNodeFromTheGuardAndKeepsTheMachine(t *testing.T) {
	s := newFixture(t, build.Finalizer("example.com/slow"))
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDeleteNode})
	s.expect(v1alpha1.PhaseFinishing, "the Node is being deleted")
	assert.Equal(t, "true", s.Node("n1").Annotations[v1alpha1.AnnotationAllowDelete])

	s.EditNode("n1", build.With(func(n *corev1.Node) { n.Finalizers = nil }))
	s.expect(v1alpha1.PhaseCompleted, "")
	assert.Empty(t, s.Operations())
}

func TestDeleteNodeLeavesAStatefulPodThatMayStillRun(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Pod("db-0", "n1", build.Stateful))
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDeleteNode, SkipPods: build.App("db")})
	s.expect(v1alpha1.PhaseDrained, "default/db-0 could run twice if the Node were deleted (safety promise 5)")
	assert.Nil(t, s.Node("n1").DeletionTimestamp)
}

const destroying = "the machine is being destroyed, and the Node has yet to be reaped"

func TestDestroyRemovesAnUnreachableMachineAndCompletesOnceItIsReaped(t *testing.T) {
	s := newFixture(t)
	s.Fail("n1")
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.expect(v1alpha1.PhaseFinishing, destroying)
	assert.Equal(t, []string{"Delete n1"}, s.Operations())

	s.Advance(2 * time.Minute)
	s.expect(v1alpha1.PhaseCompleted, "")
	assert.False(t, s.Has(t, build.Node("n1")))
}

func TestDestroyGoesThroughThePoolOfAGroupWithASize(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{Size: new(int32(1)), Paused: true}))
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.expect(v1alpha1.PhaseFinishing, destroying)
	assert.Contains(t, s.Writes(), "POST /pools/g/machines/n1/remove")
}

// recreated is a cloud that has made each machine again.
type recreated struct{}

func (recreated) Lookup(context.Context, provider.Node) (provider.Machine, error) {
	return provider.Machine{State: provider.Running, ID: "another"}, nil
}

func TestDestroyCompletesWhenTheCloudRecreatesTheMachineUnderItsName(t *testing.T) {
	s := newFixture(t)
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.expect(v1alpha1.PhaseFinishing, destroying)
	s.Boot("n1")
	s.expect(v1alpha1.PhaseFinishing, destroying)
	s.UseProvider(recreated{})
	s.Step("remedy", "n1")
	s.expect(v1alpha1.PhaseCompleted, "")
	assert.False(t, s.Node("n1").Spec.Unschedulable)
}

func TestDestroySparesALaterNodeOfTheSameName(t *testing.T) {
	s := newFixture(t)
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.Step("finish", "d")
	s.Remove(t, s.Node("n1"))
	s.Nodes("n1")
	s.expect(v1alpha1.PhaseFailed, "the Node was deleted before the Destroy was done; nothing more was done to its machine")
	assert.Empty(t, s.Operations())
}

func TestDestroyDoesNotClaimAMachineThatTheProviderFailedToDelete(t *testing.T) {
	s := newFixture(t)
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.loseOnce("/delete", false)
	s.Remove(t, s.Node("n1"))
	s.expect(v1alpha1.PhaseFailed, "the Node was deleted, but its machine may still exist, because the provider failed: "+s.drain().Status.Finish.LastError)
}

func TestDestroyWhoseAnswerWasLostCompletes(t *testing.T) {
	s := newFixture(t)
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.loseOnce("/delete", true)
	s.Fail("n1")
	s.expect(v1alpha1.PhaseFinishing, destroying)
	s.Advance(2 * time.Minute)
	s.expect(v1alpha1.PhaseCompleted, "")
}

func TestNothingIsDoneToANodeThatSomeoneHasUncordoned(t *testing.T) {
	s := newFixture(t)
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDestroy})
	s.Step("finish", "d")
	s.EditNode("n1", build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	s.expect(v1alpha1.PhaseFailed, "someone uncordoned the node after it was drained, so it may have pods again")
	assert.Empty(t, s.Operations())
}

func TestAPlannedOutageIsLeftAloneUntilItsDeadline(t *testing.T) {
	s := newFixture(t)
	s.Settings.Repair = true
	s.Put(build.Pod("web-1", "n1"), build.Policy("web", 0, ""))
	s.request(v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot, SkipPods: build.App("web")})
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	assert.Equal(t, "true", s.Node("n1").Annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"])
	assert.Equal(t, "true", s.Node("n1").Labels["remediation.medik8s.io/exclude-from-remediation"])

	s.Fail("n1")
	s.Advance(10 * time.Minute)
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	assert.Equal(t, []string{"Restart n1"}, s.Operations(), "repair")
	s.Machine("n1", provider.Stopped)
	s.Advance(10 * time.Minute)
	s.expect(v1alpha1.PhaseFinishing, rebooting)
	assert.Equal(t, []string{"web-1"}, s.Running(), "failover")
	assert.Len(t, s.Node("n1").Spec.Taints, 1, "fencing")

	s.Advance(11 * time.Minute)
	deadline := s.drain().Status.Finish.Deadline.UTC().Format(time.RFC3339)
	s.expect(v1alpha1.PhaseFailed, "the Reboot was not proven done by "+deadline+": "+rebooting)
	assert.Empty(t, s.Running())
	assert.Len(t, s.Node("n1").Spec.Taints, 2)
	assert.True(t, s.Node("n1").Spec.Unschedulable, "a failure leaves the node out")
}
