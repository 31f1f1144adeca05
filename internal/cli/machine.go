package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// machineView is what is known of a machine now. An old answer that it runs would talk a person out of fencing it.
type machineView struct {
	State v1alpha1.MachineState
	// was is the last answer, if that is out of date, and lastSeen is when it was last known to hold.
	was      v1alpha1.MachineState
	lastSeen *metav1.Time
	cause    string
}

func viewMachine(node *corev1.Node, status v1alpha1.NodeMachineStatus) machineView {
	old := machineView{State: v1alpha1.MachineUnknown, was: status.State, lastSeen: cmp.Or(status.LastSeenAt, status.Since)}
	switch {
	case lookupError(status) != "":
		old.cause = "it cannot be looked up: " + lookupError(status)
	case status.State == v1alpha1.MachineUnknown:
		return machineView{State: status.State, cause: status.ProviderState}
	case status.State == v1alpha1.MachineRunning && !nodes.Ready(node) && status.AskedDuring != nodes.FailureID(node):
		old.cause = "the provider has not answered since the node failed"
	default:
		return machineView{State: status.State}
	}
	return old
}

// seen says when the old answer last held, or is "".
func (m machineView) seen(now time.Time) string {
	if m.was == "" || m.was == v1alpha1.MachineUnknown || m.was == v1alpha1.MachineUnclaimed || m.lastSeen == nil {
		return ""
	}
	return "last seen " + string(m.was) + " " + age(m.lastSeen.Time, now) + " ago"
}

func (m machineView) describe(now time.Time) string {
	return join("; ", string(m.State), m.seen(now), m.cause)
}

// join leaves out the parts that are empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// lookupError returns why the last look-up of a machine failed, or "".
func lookupError(machine v1alpha1.NodeMachineStatus) string {
	for _, failure := range machine.FailedOperations {
		if failure.Type == nodes.LookupFailure {
			return failure.LastError
		}
	}
	return ""
}
