package announce_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// announced returns the types of the node's conditions that are True, other than Ready.
func announced(h *functiontest.Harness) (types []string) {
	h.Settle("announce")
	for _, c := range h.Node("n1").Status.Conditions {
		if c.Status == corev1.ConditionTrue && c.Type != corev1.NodeReady {
			types = append(types, string(c.Type))
		}
	}
	return slices.Sorted(slices.Values(types))
}

func TestTheConditionsFollowARebootAndGoWithIt(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("n1"), build.Pod("web-1", "n1"), build.Pod("agent-1", "n1", build.Daemon))
	notBefore := metav1.NewTime(h.Now().Add(time.Hour))
	h.Put(build.Drain("d", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot, NotBefore: &notBefore, Reason: "new kernel"}))
	h.Settle()
	assert.Equal(t, []string{"MaintenancePlanned"}, announced(h))
	told := []string{"Warning MaintenancePlanned: plan to move Pod default/web-1: Reboot by NodeDrain d, not before " + text.Time(notBefore.Time) + ": new kernel"}
	assert.Equal(t, told, h.Events(t, "web-1"))
	assert.Empty(t, h.Events(t, "agent-1"))

	h.Advance(time.Hour)
	h.Settle()
	assert.Equal(t, []string{"DrainInProgress", "MaintenancePlanned"}, announced(h))
	assert.Equal(t, 1, strings.Count(strings.Join(h.Events(t, "web-1"), ""), "MaintenancePlanned"))

	h.ShutDown()
	h.Settle("drain")
	assert.Equal(t, []string{"Drained", "MaintenancePlanned"}, announced(h))
	h.Settle()
	assert.Equal(t, []string{"Drained", "MaintenanceInProgress", "MaintenancePlanned"}, announced(h))

	h.Boot("n1")
	h.Settle()
	assert.Len(t, h.Node("n1").Status.Conditions, 1)
}

func TestAnotherWritersConditionStaysAndKeepsAGroupAway(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("n1", build.Label("pool", "g")))
	theirs := corev1.NodeCondition{Type: corev1.NodeDrained, Status: corev1.ConditionTrue, Reason: "AdminRequested"}
	h.SetCondition(t, "n1", theirs)
	h.SetCondition(t, "n1", corev1.NodeCondition{Type: corev1.NodeMaintenancePlanned, Status: corev1.ConditionFalse, Reason: "AdminRequested"})
	d := build.Drain("d", "n1", v1alpha1.NodeDrainSpec{})
	h.Put(d)
	h.Settle()
	assert.Equal(t, []string{"Drained", "MaintenancePlanned"}, announced(h))

	h.Remove(t, d)
	group := build.Group("g", v1alpha1.NodeGroupSpec{})
	h.Put(group)
	h.EditNode("n1", build.Annotation(v1alpha1.AnnotationReboot, "boot-0"))
	h.Settle()
	assert.Equal(t, []corev1.NodeCondition{theirs}, h.Node("n1").Status.Conditions[1:])
	h.Load(t, group)
	assert.Equal(t, []string{"another tool is working on n1 (the condition Drained)"}, group.Status.Waiting)
}

func TestNodekeeperCanChangeNothingElseInANodesStatus(t *testing.T) {
	h := functiontest.New(t)
	h.Nodes("n1")
	h.SetCondition(t, "n1", corev1.NodeCondition{Type: corev1.NodeDrained, Status: corev1.ConditionTrue, Reason: "AdminRequested"})
	for _, account := range []string{"nodekeeper", "nodekeeper-announce"} {
		c, err := kube.Connect(h.As(t, account), nil, 1000)
		require.NoError(t, err)
		patch := func(body string) error {
			return c.Status().Patch(t.Context(), build.Node("n1"), client.RawPatch(types.StrategicMergePatchType, []byte(body)), client.DryRunAll)
		}
		require.NoError(t, patch(`{"status": {"conditions": [{"type": "DrainInProgress", "status": "True", "reason": "Nodekeeper"}]}}`))
		for _, body := range []string{
			`{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Nodekeeper"}]}}`,
			`{"status": {"conditions": [{"type": "Ready", "$patch": "delete"}]}}`,
			`{"status": {"conditions": [{"type": "Drained", "$patch": "delete"}]}}`,
			`{"status": {"conditions": [{"type": "Drained", "status": "True", "reason": "Nodekeeper"}]}}`,
			`{"status": {"conditions": [{"type": "DrainInProgress", "status": "True", "reason": "AdminRequested"}]}}`,
			`{"status": {"nodeInfo": {"bootID": "another"}}}`,
			`{"status": {"capacity": null}}`,
			`{"status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.1"}]}}`,
			`{"metadata": {"labels": {"a": "b"}}}`,
		} {
			assert.ErrorContains(t, patch(body), "only its own lifecycle conditions", body)
		}
	}
}

func TestAPodThatOnlyAPersonCanMoveGetsOneEvent(t *testing.T) {
	h := functiontest.New(t)
	h.Put(build.Node("n1"), build.Pod("debug", "n1", build.Bare), build.Drain("d", "n1", v1alpha1.NodeDrainSpec{}))
	h.Settle()
	h.Advance(2 * time.Minute)
	h.Settle()
	events := h.Events(t, "debug")
	require.Len(t, events, 1)
	assert.Contains(t, events[0], "Warning NeedsPerson: need a person for Pod default/debug")
	assert.Equal(t, []string{"Drain n1 Stuck"}, h.History(t))
}
