package safety_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestADrainThatCannotBeDecodedKeepsItsNodeAndItsPlannedOutage(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("broken", "rebooting", "well-1", "well-2")
	failed := build.Drain("failed", "broken", v1alpha1.NodeDrainSpec{})
	r.Put(failed, build.Policy("web", 0, ""), build.Pod("web-1", "rebooting"))
	r.Settle()
	r.EditStatus(t, failed, func() { failed.Status.Phase = v1alpha1.PhaseFailed })
	r.PlanOutage("rebooting", time.Hour)
	r.Fail("rebooting")
	r.Corrupt(t, "NodeDrain", "failed", "yesterday", "status", "startedAt")
	r.Corrupt(t, "NodeDrain", "reboot-rebooting", "tomorrow", "status", "finish", "deadline")
	r.Settle()
	assert.True(t, r.Node("broken").Spec.Unschedulable)
	assert.Equal(t, []string{"web-1"}, r.Running())
	assert.Empty(t, r.Operations())
}
