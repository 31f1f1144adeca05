package outage_test

import (
	"slices"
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
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// newCluster has a database and a web server on n1, which has just renewed its Lease for the last time.
func newCluster(t *testing.T) *functiontest.Harness {
	h := functiontest.New(t)
	h.Nodes("n1", "n2", "n3")
	h.Put(build.Pod("db-0", "n1", build.Stateful))
	h.Settle()
	h.RenewLease("n1", 40*time.Second)
	return h
}

func waits(e v1alpha1.NodeDisruptionSpec) (all []string) {
	for _, w := range e.Outage.Waits {
		all = append(all, w.For)
	}
	return all
}

func setReady(t *testing.T, h *functiontest.Harness, name string, status corev1.ConditionStatus) {
	pod := build.Pod(name, "")
	h.EditStatus(t, pod, func() {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(h.Now())}}
	})
}

func TestAnOutageRunsFromTheLastHeartbeatUntilThePodServes(t *testing.T) {
	h := newCluster(t)
	h.Put(build.Policy("db", 0, ""))
	silent := h.Now()
	h.Advance(50 * time.Second)
	h.Fail("n1")
	h.Settle()
	h.Advance(15 * time.Second)
	h.Settle()
	h.Advance(100 * time.Second)
	h.Machine("n1", provider.Stopped)
	h.Settle()
	require.Empty(t, h.Running())

	h.Put(build.Pod("db-0", "n2", build.Stateful))
	setReady(t, h, "db-0", corev1.ConditionFalse)
	h.Settle()
	require.Equal(t, v1alpha1.OutcomeDown, h.Outages(t, "n1")[0].Outcome)
	h.Advance(8 * time.Second)
	setReady(t, h, "db-0", corev1.ConditionTrue)
	served := h.Now()
	h.Advance(time.Minute)
	h.Settle()

	require.Len(t, h.Outages(t, "n1"), 1)
	e := h.Outages(t, "n1")[0]
	assert.Equal(t, v1alpha1.OutcomeRecovered, e.Outcome)
	assert.WithinDuration(t, silent, e.StartedAt.Time, 3*time.Second)
	assert.WithinDuration(t, served, e.ChangedAt.Time, 3*time.Second)
	assert.Equal(t, "n2", e.Outage.Pods[0].Node)
	assert.Subset(t, waits(e), []string{"Kubernetes to mark the node", "proof that the machine is off", "a person to confirm that the machine is off", "the new pod to be Ready"})
}

func TestAPodThatIsFailedOverAtOnceIsStillFollowed(t *testing.T) {
	h := newCluster(t)
	h.Put(build.Policy("db", 0, v1alpha1.PowerOffNever))
	h.Fail("n1")
	h.Settle("record", "failover")
	require.Empty(t, h.Running())
	require.Len(t, h.Outages(t, "n1"), 1)

	h.Settle()
	h.Advance(11 * time.Minute)
	h.Settle()
	assert.Contains(t, h.Outages(t, "n1")[0].Message, "default/db-0: deleted, and not replaced")
	assert.Equal(t, v1alpha1.OutcomeNotRecovered, h.Outages(t, "n1")[0].Outcome)
}

// The harness finds its subjects as a new leader does, so no timer of an earlier step helps it.
func TestAnOutageEndsEvenIfNothingElseIsLeftOfItsNode(t *testing.T) {
	h := newCluster(t)
	h.Put(build.Policy("db", 0, v1alpha1.PowerOffNever))
	h.Fail("n1")
	h.Settle()
	h.Remove(t, h.Node("n1"), build.Record("n1"))
	h.Settle()

	h.Put(build.Pod("db-0", "n2", build.Stateful))
	h.Settle()
	assert.Equal(t, v1alpha1.OutcomeRecovered, h.Outages(t, "n1")[0].Outcome)
}

func TestAPersonIsCalledIfNoNodeCanTakeTheDatabase(t *testing.T) {
	h := newCluster(t)
	h.Put(build.Policy("db", 0, v1alpha1.PowerOffNever))
	h.Fail("n1")
	h.Settle()
	h.Put(build.Pod("db-0", "", build.Stateful))
	setReady(t, h, "db-0", corev1.ConditionFalse)
	h.Settle()
	require.NotContains(t, h.History(t), "Failover n1 NeedsPerson")
	h.Advance(4 * time.Minute)
	h.Settle()
	assert.Contains(t, h.History(t), "Failover n1 NeedsPerson")
	assert.Contains(t, strings.Join(h.Events(t, "db-0"), ""), "no other can take it")
}

func TestAPodThatStallsLaterGetsACallOfItsOwn(t *testing.T) {
	h := newCluster(t)
	h.Put(build.Pod("db-1", "n1", build.Stateful), build.Policy("db", 0, v1alpha1.PowerOffNever))
	h.Fail("n1")
	h.Settle("record", "failover")
	for _, name := range []string{"db-0", "db-1"} {
		h.Put(build.Pod(name, "", build.Stateful, build.Unready))
	}
	h.Settle()
	entry := &v1alpha1.NodeDisruptionList{}
	require.NoError(t, h.List(t.Context(), entry))
	outage := &entry.Items[slices.IndexFunc(entry.Items, func(e v1alpha1.NodeDisruption) bool { return e.Spec.Outage != nil })]
	h.Edit(t, outage, func() { outage.Spec.Outage.Pods[1].GoneAt.Time = h.Now().Add(2 * time.Minute) })

	h.Advance(4 * time.Minute)
	h.Settle()
	require.NotContains(t, strings.Join(h.Events(t, "db-1"), ""), "no other can take it")
	h.Advance(2 * time.Minute)
	h.Settle()
	assert.Contains(t, strings.Join(h.Events(t, "db-1"), ""), "no other can take it")
}

func TestEachReplicaHasAReplacementOfItsOwn(t *testing.T) {
	h := newCluster(t)
	h.Remove(t, build.Pod("db-0", ""))
	h.Put(build.Pod("web-1", "n1"), build.Pod("web-2", "n1"), build.Policy("web", 0, ""))
	h.Fail("n1")
	h.Settle()
	h.Put(build.Pod("web-3", "n2"))
	h.Settle()
	require.False(t, h.Outages(t, "n1")[0].Ended)
	h.Put(build.Pod("web-4", "n3"))
	h.Settle()
	e := h.Outages(t, "n1")[0]
	assert.True(t, e.Ended)
	assert.Equal(t, "web-3 web-4", e.Outage.Pods[0].Replacement+" "+e.Outage.Pods[1].Replacement)
}

func TestANodeThatComesBackAndFailsAgainHasTwoOutages(t *testing.T) {
	h := newCluster(t)
	for range 2 {
		h.Fail("n1")
		h.Settle()
		h.Advance(time.Minute)
		h.Recover("n1")
		h.Settle()
		h.Advance(time.Hour)
	}
	require.Len(t, h.Outages(t, "n1"), 2)
	for _, e := range h.Outages(t, "n1") {
		assert.Contains(t, e.Message, "came back with its node")
	}
}

func TestAStormIsNoOutage(t *testing.T) {
	h := newCluster(t)
	h.Fail("n1", "n2")
	h.Settle()
	assert.Empty(t, h.Outages(t, "n1"))
}
