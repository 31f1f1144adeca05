package health_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// stepFor returns the post-drain action that a shipped policy takes for a GPU node with that condition, or "".
func stepFor(t *testing.T, policy string, c corev1.NodeCondition) v1alpha1.Then {
	w := shipped(t, policy)
	w.EditNode("n1", build.Label("nvidia.com/gpu.present", "true"))
	w.SetCondition(t, "n1", c)
	w.pass(time.Hour)
	var then v1alpha1.Then
	// A reboot is a second drain, beside the one that holds the node.
	for _, d := range w.drains() {
		if then != v1alpha1.ThenReboot {
			then = d.Spec.Then
		}
	}
	return then
}

func TestEKSsGPUFaultIsFoundAfterTheAgentHasOverwrittenItsReason(t *testing.T) {
	for message, want := range map[string]v1alpha1.Then{
		"detected XID-79 on the instance; DCGM detected issues in health check": v1alpha1.ThenReboot,
		"Discovered SRAM Uncorrectable Error":                                   v1alpha1.ThenReboot,
		"DCGM detected issues in health check":                                  "",
	} {
		t.Run(message, func(t *testing.T) {
			c := corev1.NodeCondition{Type: "AcceleratedHardwareReady", Status: corev1.ConditionFalse, Reason: "DCGMHealthCode120", Message: message}
			assert.Equal(t, want, stepFor(t, "eks", c))
		})
	}
}

func TestNVSentinelsFaultsAreRebootedOnlyWhereThatHelps(t *testing.T) {
	for _, c := range []struct {
		watch       corev1.NodeConditionType
		recommended string
		want        v1alpha1.Then
	}{
		{"GpuAllWatch", "COMPONENT_RESET", v1alpha1.ThenReboot},
		{"GpuNvswitchFatalWatch", "RESTART_BM", v1alpha1.ThenReboot},
		{"GpuSmWatch", "RESTART_VM", v1alpha1.ThenReboot},
		{"GpuMcuWatch", "RESTART_VM", v1alpha1.ThenReboot},
		{"GpuPmuWatch", "RESTART_VM", v1alpha1.ThenReboot},
		{"GpuThermalMarginWatch", "CONTACT_SUPPORT", v1alpha1.ThenHold},
		{"GpuPowerBrakeWatch", "CONTACT_SUPPORT", v1alpha1.ThenHold},
		{"GpuNvlinkWatch", "COMPONENT_RESET", v1alpha1.ThenReboot},
		{"GpuNvlinkWatch", "CONTACT_SUPPORT", ""},
	} {
		t.Run(string(c.watch)+" "+c.recommended, func(t *testing.T) {
			fault := corev1.NodeCondition{Type: c.watch, Status: corev1.ConditionTrue, Message: "ErrorCode:X GPU:0 Recommended Action=" + c.recommended + ";"}
			assert.Equal(t, c.want, stepFor(t, "nvidia", fault))
		})
	}
}
