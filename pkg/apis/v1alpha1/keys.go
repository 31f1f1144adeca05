package v1alpha1

// Node annotations that people set.
const (
	// AnnotationAllowDelete, set to "true", lets a Node be deleted past the guard.
	AnnotationAllowDelete = "nodekeeper.io/allow-delete"
	// AnnotationReplace, set to "true", asks the node's group to replace its machine.
	AnnotationReplace = "nodekeeper.io/replace"
	// AnnotationReboot asks the node's group for a reboot, for as long as its value is the node's boot ID.
	AnnotationReboot = "nodekeeper.io/reboot"
	// AnnotationPoweredOff is a manual confirmation that the machine is off. `nodekeeper fence` writes it.
	AnnotationPoweredOff = "nodekeeper.io/powered-off"
)

// AnnotationDoNotDisrupt has drains wait until the pod that has it has finished. It is "true", or a duration from the pod's start.
const AnnotationDoNotDisrupt = "nodekeeper.io/do-not-disrupt"

// Node annotations that nodekeeper sets.
const (
	// AnnotationMarks records each mark that nodekeeper has put on a Node for a while, and who owns it.
	AnnotationMarks = "nodekeeper.io/marks"
	// AnnotationOverridden records the values of the labels and annotations that marks have replaced, so that they can be put back.
	AnnotationOverridden = "nodekeeper.io/overridden"
	// AnnotationConformed records the labels and taints that a Node has from its group.
	AnnotationConformed = "nodekeeper.io/conformed"
	// AnnotationOutageUntil is the deadline of a planned reboot or update.
	AnnotationOutageUntil = "nodekeeper.io/outage-until"
	// AnnotationFailoverRoll records which pods were on a failed node, to tell them from pods that come back.
	AnnotationFailoverRoll = "nodekeeper.io/failover-roll"
	// AnnotationRebootedFor records the request of a group's rebootWhen condition that a reboot was sent for, so that it is served once.
	AnnotationRebootedFor = "nodekeeper.io/rebooted-for"
	// AnnotationNeedsPerson names the function that has called a person for a failed node's pods.
	AnnotationNeedsPerson = "nodekeeper.io/needs-person"
	// AnnotationPrefixWaiting, followed by a function's name, says why that function waits on a failed node.
	AnnotationPrefixWaiting = "waiting.nodekeeper.io/"
)

// Labels.
const (
	// LabelGroup names the NodeGroup of a Node, or the one that asked for a NodeDrain.
	LabelGroup = "nodekeeper.io/group"
	// LabelTier is "control-plane" or "worker" on each Node of a group.
	LabelTier = "nodekeeper.io/tier"
	// LabelHealthPolicy names the NodeHealthPolicy that asked for a NodeDrain.
	LabelHealthPolicy = "nodekeeper.io/health-policy"
	// LabelCause is on the NodeDrains that nodekeeper made, and says why. nodekeeper deletes no others.
	LabelCause = "nodekeeper.io/cause"
	// LabelOneShot is on a reboot, update or hook pod. Its value is the UID of the NodeDrain or the DrainHook.
	LabelOneShot = "nodekeeper.io/one-shot"
	// LabelHook names the DrainHook of a pod.
	LabelHook = "nodekeeper.io/hook"
)

// What nodekeeper records on a pod that it surges.
const (
	// LabelSurged takes the place of the label pod-template-hash, and has its value.
	LabelSurged = "nodekeeper.io/surged"
	// AnnotationSurgedFrom names the ReplicaSet that the pod belonged to.
	AnnotationSurgedFrom = "nodekeeper.io/surged-from"
	// AnnotationSurgedBy names the NodeDrain. One of a remote cluster is written CLUSTER/NAME. It is empty for another tool's drain.
	AnnotationSurgedBy = "nodekeeper.io/surged-by"
	// AnnotationSurgedAt is when the surge began.
	AnnotationSurgedAt = "nodekeeper.io/surged-at"
	// LabelAssisted is on a pod that another tool has asked to evict, while its replacement starts.
	LabelAssisted = "nodekeeper.io/assisted"
	// AnnotationEvictionRequest says who has asked for that, and when.
	AnnotationEvictionRequest = "nodekeeper.io/eviction-request"
)

const (
	// AnnotationHook is a cloud's lifecycle hook, to be completed when the NodeDrain that has it ends.
	AnnotationHook = "nodekeeper.io/lifecycle-hook"
	// AnnotationRequestedBy says who asked for a NodeDrain. A ValidatingAdmissionPolicy lets nobody give another's name.
	AnnotationRequestedBy = "nodekeeper.io/requested-by"
	// AnnotationAbandon stops the wait for a post-drain action that is in flight, if it is "true" on the NodeDrain.
	AnnotationAbandon = "nodekeeper.io/abandon"
	// AnnotationRetry starts a NodeDrain that has timed out again, if its value is the drain's status.startedAt.
	AnnotationRetry = "nodekeeper.io/retry"
	// AnnotationReleased lets go of the node of a NodeDrain that has failed or timed out, if its value is the drain's status.startedAt.
	// The drain stays, and so its rollout stays stopped.
	AnnotationReleased = "nodekeeper.io/released"
	// AnnotationDryRun is on a NodeDrain that was made during a dry run. The drain waits until someone removes it.
	AnnotationDryRun = "nodekeeper.io/dry-run"
	// AnnotationCheckpoint has what an object must remember, since a restore from a backup loses its status, UID and creation time.
	AnnotationCheckpoint = "nodekeeper.io/checkpoint"
	// AnnotationAllowShrink lets a NodeGroup remove more than half of its machines, if it is "true" on the group.
	AnnotationAllowShrink = "nodekeeper.io/allow-shrink"
	// FinalizerFinishing keeps a NodeDrain, and so its node's cordon, while its post-drain action is in flight.
	FinalizerFinishing = "nodekeeper.io/finishing"
	// TaintOutOfService makes Kubernetes free a node's pods and volumes. It is set only on proof of power-off.
	TaintOutOfService = "node.kubernetes.io/out-of-service"
)
