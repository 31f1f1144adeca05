package safety_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const frozen = "Freeze stop is on: incident 4711"

func TestAFrozenDrainDoesNotStartAndTakesNoSlot(t *testing.T) {
	r := functiontest.New(t)
	r.Put(build.Node("gpu", build.Label("app", "gpu")), build.Node("other"))
	held, free := build.Drain("a", "gpu", v1alpha1.NodeDrainSpec{}), build.Drain("b", "other", v1alpha1.NodeDrainSpec{})
	r.Put(build.Freeze(v1alpha1.FreezeSpec{NodeSelector: build.App("gpu"), Until: &metav1.Time{Time: r.Now().Add(time.Hour)}}), held, free)
	r.Settle()
	r.Load(t, held)
	assert.Contains(t, held.Status.Blockers[0].Message, frozen)
	assert.False(t, r.Node("gpu").Spec.Unschedulable)
	assert.True(t, r.Node("other").Spec.Unschedulable, "the one slot goes to the younger drain")

	r.Remove(t, free)
	r.Settle()
	assert.False(t, r.Node("gpu").Spec.Unschedulable)
	r.Advance(time.Hour)
	r.Settle()
	assert.True(t, r.Node("gpu").Spec.Unschedulable, "the freeze has ended by itself")
}

func TestAFreezeStopsEvictionsAndTheClockButNotARelease(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	d, freeze := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{OnTimeout: v1alpha1.OnTimeoutForce}), build.Freeze(v1alpha1.FreezeSpec{})
	r.Put(build.Pod("web-1", "n1"), build.Pod("api-1", "n1"), build.PDB("api", "api", build.Counted(1, 1, 2)), d)
	r.Step("drain", "d")
	r.Put(freeze)
	r.Settle()
	r.Advance(3 * time.Hour)
	r.Settle()
	assert.Len(t, r.Running(), 2)

	r.Remove(t, freeze)
	r.Settle()
	assert.Equal(t, []string{"api-1"}, r.Running(), "the frozen hours do not count towards the forced time-out")

	r.Put(build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll}))
	r.Remove(t, d)
	r.Settle()
	assert.False(t, r.Node("n1").Spec.Unschedulable)
}

func TestAFreezeStopsARebootAtTheLastMoment(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	d, freeze := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}), build.Freeze(v1alpha1.FreezeSpec{})
	r.Put(d)
	r.Settle("record", "remedy", "drain")
	r.Step("finish", "d")
	// The step has decided on the reboot, and is storing that it is about to send it.
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if strings.HasSuffix(req.URL.Path, "/status") && freeze.UID == "" {
			r.Put(freeze)
		}
		return send()
	}
	r.Settle()
	r.Advance(time.Hour)
	r.Settle()
	r.Load(t, d)
	require.Empty(t, r.Operations())
	assert.Contains(t, d.Status.Blockers[0].Message, frozen)

	r.Remove(t, freeze)
	r.Settle()
	assert.Equal(t, []string{"Restart n1"}, r.Operations())
}

func TestAFrozenRetryDoesNotRunOutOfTime(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	freeze := build.Freeze(v1alpha1.FreezeSpec{})
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot}))
	r.Settle("record", "remedy", "drain")
	r.Step("finish", "d")
	r.Cloud.Fail(http.StatusBadGateway)
	require.Error(t, r.Try("finish", "d").Err)
	r.Cloud.Fail(0)
	r.Put(freeze)
	for _, wait := range []time.Duration{6 * time.Minute, 2 * time.Hour} {
		r.Advance(wait)
		r.Settle()
	}
	require.Empty(t, r.Operations())
	r.Remove(t, freeze)
	r.Settle()
	assert.Equal(t, []string{"Restart n1"}, r.Operations())
}

func TestOnlyAFreezeOfAllHoldsUrgentDrainsFailoverFencingAndReaping(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("dead", "spot", "n3", "n4")
	r.Settle()
	freeze := build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll})
	r.Put(freeze, build.Policy("web", 0, ""), build.Pod("web-1", "dead"), build.Pod("web-2", "spot"), build.Drain("d", "spot", v1alpha1.NodeDrainSpec{Urgent: true}))
	r.Machine("dead", provider.Gone)
	r.Fail("dead")
	r.Settle()
	r.Advance(10 * time.Minute)
	r.Settle()
	assert.Len(t, r.Running(), 2)
	for name, subject := range map[string]string{"failover": "dead", "fence": "dead", "reap": "dead", "drain": "d"} {
		assert.Contains(t, r.Step(name, subject).Reason, frozen, name)
	}
	assert.Contains(t, r.Node("dead").Annotations[v1alpha1.AnnotationPrefixWaiting+"failover"], frozen)

	r.Edit(t, freeze, func() { freeze.Spec.Scope = v1alpha1.FreezePlanned })
	assert.Subset(t, r.Settle(), []string{"force-delete Pod default/web-1", "evict Pod default/web-2", "fence Node dead", "reap Node dead"})
}

func TestAFreezeHoldsRepairsAndAGroupsDisruptions(t *testing.T) {
	r := functiontest.New(t)
	r.Settings.Repair = true
	inPool, freeze := build.Label("pool", "web"), build.Freeze(v1alpha1.FreezeSpec{})
	group := build.Group("web", v1alpha1.NodeGroupSpec{Size: new(int32(2)), Taints: []v1alpha1.Taint{{Key: "moving", Effect: corev1.TaintEffectNoExecute}}})
	r.Put(freeze, build.Node("w1", inPool), build.Node("w2", inPool), build.Node("w3", inPool), build.Node("sick"), group)
	r.Fail("sick")
	r.Settle()
	r.Advance(10 * time.Minute)
	assert.NotContains(t, strings.Join(r.Settle(), "\n"), "NodeDrain")
	assert.Empty(t, r.Operations())
	assert.Empty(t, r.Node("w1").Spec.Taints)
	for name, subject := range map[string]string{"remedy": "sick", "scale": "web", "conform": "w1"} {
		assert.Contains(t, r.Step(name, subject).Reason, frozen, name)
	}

	r.Remove(t, freeze)
	assert.Contains(t, strings.Join(r.Settle(), "\n"), "create NodeDrain w3-surplus")
	assert.Equal(t, []string{"Restart sick"}, r.Operations())
	assert.Len(t, r.Node("w1").Spec.Taints, 1)
}

func TestAFreezeThatCannotBeDecodedHoldsEveryNode(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("n1")
	r.StoreYAML(t, `{apiVersion: nodekeeper.io/v1alpha1, kind: Freeze, metadata: {name: stop},
  spec: {reason: incident 4711, until: yesterday, nodeSelector: {matchExpressions: [{key: a, operator: Near}]}}}`)
	r.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
	r.Settle()
	assert.Contains(t, r.Step("drain", "d").Reason, frozen)
}
