package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Phase is the stage that a NodeDrain has reached.
// +kubebuilder:validation:Enum=Queued;Draining;Drained;TimedOut;Finishing;Completed;Failed
type Phase string

// The values of status.phase.
const (
	PhaseQueued    Phase = "Queued"
	PhaseDraining  Phase = "Draining"
	PhaseDrained   Phase = "Drained"
	PhaseTimedOut  Phase = "TimedOut"
	PhaseFinishing Phase = "Finishing"
	PhaseCompleted Phase = "Completed"
	PhaseFailed    Phase = "Failed"
)

// A NodeDrain's conditions.
const (
	// ConditionDrained is True once the node is empty or gone.
	ConditionDrained = "Drained"
	// ConditionCompleted is True once a post-drain action is proven done.
	ConditionCompleted = "Completed"
)

// NodeDrainStatus is how far a drain has come.
type NodeDrainStatus struct {
	// Phase is Queued, Draining, Drained or TimedOut; and, with a post-drain action, Finishing, Completed or Failed.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// NodeUID is the Node that the drain first saw, and the only one that it acts on.
	// +optional
	NodeUID types.UID `json:"nodeUID,omitempty"`
	// BootID is the node's boot ID when a Reboot started, or while it is queued. A drain that is restored from a backup
	// completes if the node has another.
	// +optional
	BootID string `json:"bootID,omitempty"`

	// KubeletVersion is the version that an Update is after.
	// +optional
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// StartedAt is when the node was cordoned.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// Urgent says that just the timeout is left before spec.deadline, so that the drain is treated as if it had spec.urgent.
	// +optional
	Urgent bool `json:"urgent,omitempty"`

	// HeldSince is when the safety check began to block the drain. Its deadlines do not run meanwhile.
	// +optional
	HeldSince *metav1.Time `json:"heldSince,omitempty"`

	// HeldFor is how much longer the timeout is: for earlier waits on the safety check, for time in which nodekeeper was down,
	// to start again after a storm, and while a group's drain waits for a pod that has opted out.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration"
	// +optional
	HeldFor *metav1.Duration `json:"heldFor,omitempty"`

	// InterruptedUntil is the end of the last storm or downtime that the deadlines allow for.
	// +optional
	InterruptedUntil *metav1.Time `json:"interruptedUntil,omitempty"`

	// ForcedAt is when onTimeout: Force began to delete pods.
	// +optional
	ForcedAt *metav1.Time `json:"forcedAt,omitempty"`
	// ForcedUntil is when a forced drain times out after all. It moves on with the grace periods of the pods deleted.
	// +optional
	ForcedUntil *metav1.Time `json:"forcedUntil,omitempty"`
	// PodsTotal is the most pods that the drain has had to move.
	// +optional
	PodsTotal int32 `json:"podsTotal,omitempty"`
	// PodsLeft counts the pods that have yet to leave.
	// +optional
	PodsLeft *int32 `json:"podsLeft,omitempty"`
	// WaitingFor is what the drain needs before it can cordon its node, if anything: NotBefore, Slot, Cluster (a remote
	// one), Provider, SafetyCheck (as under a Freeze), MarksAnnotation (a damaged one), or a write that is being refused: LedgerWrite or NodeWrite.
	// It is Hook while it waits for a DrainHook, in any phase.
	// +optional
	WaitingFor WaitingFor `json:"waitingFor,omitempty"`
	// RefusedEvictions lists the pods whose last eviction the API server refused. At most 20 are listed.
	// +listType=atomic
	// +optional
	RefusedEvictions []RefusedEviction `json:"refusedEvictions,omitempty"`
	// Blockers says in words what the drain waits for, with what needs a person first. At most 20 are listed.
	// +listType=atomic
	// +optional
	Blockers []Blocker `json:"blockers,omitempty"`
	// LeftBehind names pods that the drain gave up waiting for, as on a dead node. At most 20 are listed.
	// +listType=atomic
	// +optional
	LeftBehind []string `json:"leftBehind,omitempty"`
	// NotSurged names the pods that needed a surge and could not have one, or whose replacement took too long, each with the reason. At most 20 are listed.
	// +listType=atomic
	// +optional
	NotSurged []string `json:"notSurged,omitempty"`
	// Claims names the PersistentVolumeClaims of the pods that had to move. The drain waits for their volumes to detach.
	// +listType=atomic
	// +optional
	Claims []string `json:"claims,omitempty"`
	// Progress has the times by which evictions are paced, while the phase is Draining.
	// +optional
	Progress *Progress `json:"progress,omitempty"`
	// Roll is a snapshot of the pods on the node, which tells them from pods that come back.
	// +optional
	Roll *Roll `json:"roll,omitempty"`
	// Finish is the progress of the post-drain action.
	// +optional
	Finish *Finish `json:"finish,omitempty"`
	// Conditions has Drained and, with a post-drain action, Completed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WaitingFor is what a drain needs before it can cordon its node.
// +kubebuilder:validation:Enum=NotBefore;Slot;Hook;Cluster;Provider;SafetyCheck;MarksAnnotation;LedgerWrite;NodeWrite
type WaitingFor string

// The values of status.waitingFor.
const (
	WaitingForNotBefore       WaitingFor = "NotBefore"
	WaitingForSlot            WaitingFor = "Slot"
	WaitingForHook            WaitingFor = "Hook"
	WaitingForCluster         WaitingFor = "Cluster"
	WaitingForProvider        WaitingFor = "Provider"
	WaitingForSafetyCheck     WaitingFor = "SafetyCheck"
	WaitingForMarksAnnotation WaitingFor = "MarksAnnotation"
	WaitingForLedgerWrite     WaitingFor = "LedgerWrite"
	WaitingForNodeWrite       WaitingFor = "NodeWrite"
)

// Progress has the times by which a drain paces its evictions.
type Progress struct {
	// ChangedAt is when podsLeft last changed.
	ChangedAt metav1.Time `json:"changedAt"`
	// StalledWave is the last wave that PodDisruptionBudgets have blocked for too long. Later waves no longer wait for those.
	// +optional
	StalledWave int32 `json:"stalledWave,omitempty"`
	// AttemptedAt is when evictions were last attempted behind PodDisruptionBudgets that allow none.
	// +optional
	AttemptedAt *metav1.Time `json:"attemptedAt,omitempty"`
	// Replacements lists the surged pods whose replacements are Ready.
	// +listType=atomic
	// +optional
	Replacements []Replacement `json:"replacements,omitempty"`
}

// Replacement says since when a surged pod has had a Ready replacement.
type Replacement struct {
	// Pod is the surged pod's namespace and name, such as "shop/web-5d8f7-x2k9q".
	Pod string `json:"pod"`
	// ReadyAt is when the drain first saw the replacement Ready.
	ReadyAt metav1.Time `json:"readyAt"`
}

// RefusedEviction is an eviction that the API server did not accept.
type RefusedEviction struct {
	// Pod is the pod's namespace and name, such as "shop/web-0".
	Pod string `json:"pod"`
	// Cause is the API server's answer.
	Cause string `json:"cause"`
	// SurgeDenied says that what was refused was the patch that surges the pod.
	// +optional
	SurgeDenied bool `json:"surgeDenied,omitempty"`
}

// Blocker is one thing in a drain's way.
type Blocker struct {
	// Reason is the kind of obstacle, in one word.
	Reason string `json:"reason"`
	// Object is the thing in the way, such as "PodDisruptionBudget shop/web".
	// +optional
	Object string `json:"object,omitempty"`
	// Owner is the workload behind it, such as "Deployment shop/web".
	// +optional
	Owner string `json:"owner,omitempty"`
	// Message says what is wrong.
	Message string `json:"message"`
	// Fix says what would free the drain.
	// +optional
	Fix string `json:"fix,omitempty"`
	// NeedsPerson says that waiting will not remove it.
	// +optional
	NeedsPerson bool `json:"needsPerson,omitempty"`
}

// Roll is a snapshot of a node's pods. A pod is in it if it is older than newest, or is listed in uids.
type Roll struct {
	// Round counts the snapshots taken, one for each round of evictions.
	Round int32 `json:"round"`
	// Newest is when the youngest pod was created.
	// +optional
	Newest *metav1.Time `json:"newest,omitempty"`
	// UIDs lists the start of the UID of each pod that was created in that very second.
	// +listType=atomic
	// +optional
	UIDs []string `json:"uids,omitempty"`
}

// Finish is the progress of a NodeDrain's post-drain action.
type Finish struct {
	// Deadline is when the action fails if it has not been proven done.
	Deadline metav1.Time `json:"deadline"`
	// BootID is the node's boot ID beforehand.
	// +optional
	BootID string `json:"bootID,omitempty"`
	// MachineID is the provider's ID of the machine before a Destroy.
	// +optional
	MachineID string `json:"machineID,omitempty"`
	// RebootRequest is the request that the group's rebootWhen condition was making beforehand, or empty if it made none.
	// +optional
	RebootRequest *string `json:"rebootRequest,omitempty"`
	// Reported has, for each of the group's readyWhen conditions, when it was last reported before the action took effect, by
	// the node's clock. Only a later report counts.
	// +optional
	Reported map[string]metav1.Time `json:"reported,omitempty"`
	// ByPod says that a one-shot pod does the work, not the provider.
	// +optional
	ByPod bool `json:"byPod,omitempty"`
	// HardReset says that the provider resets the machine, without shutting it down.
	// +optional
	HardReset bool `json:"hardReset,omitempty"`

	// AttemptedAt is recorded before each request to the provider.
	// +optional
	AttemptedAt *metav1.Time `json:"attemptedAt,omitempty"`
	// Accepted says that the request was taken, so it is never made again.
	// +optional
	Accepted bool `json:"accepted,omitempty"`
	// PodFailedAt is when the reboot pod was first seen to have failed.
	// +optional
	PodFailedAt *metav1.Time `json:"podFailedAt,omitempty"`

	// LastError is the answer to the last request, if that failed.
	// +optional
	LastError string `json:"lastError,omitempty"`
}
