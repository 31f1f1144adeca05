package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// LifecycleConditions are the conditions by which any tool tells others what it is doing to a node (KEP-5683).
var LifecycleConditions = []corev1.NodeConditionType{
	corev1.NodeMaintenancePlanned, corev1.NodeDrainInProgress, corev1.NodeDrained, corev1.NodeMaintenanceInProgress,
}

// OwnReason is the reason of the lifecycle conditions that nodekeeper has written. The admission policy nodekeeper-node-status goes by it too.
const OwnReason = "Nodekeeper"

// IsOwn reports whether nodekeeper has written the condition.
func IsOwn(c corev1.NodeCondition) bool {
	return c.Reason == OwnReason && slices.Contains(LifecycleConditions, c.Type)
}

// IsOthers reports whether another writer says, by the condition, that it is or may be at work on the node.
func IsOthers(c corev1.NodeCondition) bool {
	return c.Reason != OwnReason && slices.Contains(LifecycleConditions, c.Type) && c.Status != corev1.ConditionFalse
}
