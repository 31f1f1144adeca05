package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestANewLeaderCountsNoTimeInWhichNobodyLed(t *testing.T) {
	s := simulation.Bare(t)
	s.Add(t, build.Node("n1"), build.Node("n2", build.Unreachable), build.Node("n3"), build.Policy("web", 0, ""), build.Pod("web-2", "n2"),
		build.Pod("held-1", "n1"), build.PDB("held", "held", build.NoneUnavailable, build.Counted(1, 1, 1)))
	stopped := time.Now().Add(-time.Hour)
	s.Add(t, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "nodekeeper"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(stopped))},
	})
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Timeout: &metav1.Duration{Duration: 10 * time.Minute}, OnTimeout: v1alpha1.OnTimeoutForce})
	d.Status = v1alpha1.NodeDrainStatus{Phase: v1alpha1.PhaseDraining, StartedAt: new(metav1.NewTime(stopped.Add(-time.Minute)))}
	s.Add(t, d)

	s.Run("NODEKEEPER_PROVIDER=none", "NODEKEEPER_MAX_UNAVAILABLE=2")
	cluster.Eventually(t, "the drain to allow for the downtime", func() bool { return s.Has(t, d) && d.Status.HeldFor != nil })
	assert.InDelta(t, time.Hour, d.Status.HeldFor.Duration, float64(2*time.Minute))
	assert.Nil(t, d.Status.ForcedAt)

	node := build.Node("n2")
	cluster.Eventually(t, "failover to wait", func() bool {
		return s.Has(t, node) && node.Annotations[v1alpha1.AnnotationPrefixWaiting+"failover"] != ""
	})
	assert.Contains(t, node.Annotations[v1alpha1.AnnotationPrefixWaiting+"failover"], "nodekeeper's own downtime has just ended")
}

func TestASourceRecordsTheTimeInWhichItCannotDeliver(t *testing.T) {
	s := simulation.Bare(t)
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer broker.Close()
	s.Add(t, build.Node("n1"))
	source := s.Start("nodekeeper-source", []string{"K_SINK=" + broker.URL}, "source")
	defer source.Kill()

	var recorded nodes.Interruptions
	cluster.Eventually(t, "the record", func() bool {
		var err error
		recorded, err = nodes.ReadInterruptions(t.Context(), s, function.DefaultSettings())
		require.NoError(t, err)
		return len(recorded.Entries) == 2
	})
	assert.Equal(t, nodes.CauseUndelivered, recorded.Entries[1].Cause)
	assert.Zero(t, recorded.CalmSince(), "the source has seen the cluster all along, so no failover waits")
}
