package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeDrain is a request to empty a node. It runs once, against the Node that it first saw.
// Deleting it gives the node back.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name="Then",type=string,JSONPath=`.spec.then`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Pods left",type=integer,JSONPath=`.status.podsLeft`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Blocker",type=string,JSONPath=`.status.blockers[0].message`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`,priority=1
type NodeDrain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the request. Only urgent, timeout and onTimeout can be changed.
	Spec NodeDrainSpec `json:"spec"`
	// Status is how far the drain has come, and what is in its way.
	// +optional
	Status NodeDrainStatus `json:"status,omitzero"`
}

// NodeDrainList is a list of NodeDrains.
//
// +kubebuilder:object:root=true
type NodeDrainList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeDrain `json:"items"`
}

// Then is what follows a drain.
// +kubebuilder:validation:Enum=Hold;Reboot;Update;DeleteNode;Destroy
type Then string

// The values of spec.then.
const (
	ThenHold       Then = "Hold"
	ThenReboot     Then = "Reboot"
	ThenUpdate     Then = "Update"
	ThenDeleteNode Then = "DeleteNode"
	ThenDestroy    Then = "Destroy"
)

// OnTimeout is what happens to a drain that runs out of time.
// +kubebuilder:validation:Enum=Stay;Release;Force
type OnTimeout string

// The values of spec.onTimeout.
const (
	OnTimeoutStay    OnTimeout = "Stay"
	OnTimeoutRelease OnTimeout = "Release"
	OnTimeoutForce   OnTimeout = "Force"
)

// NodeDrainSpec says which node to empty, how, and what to do afterwards.
//
// +kubebuilder:validation:XValidation:rule="self.then != 'Destroy' || has(self.nodeUID)",message="then: Destroy needs nodeUID, so that it cannot hit a later node of the same name"
// +kubebuilder:validation:XValidation:rule="self.then == 'Update' || !has(self.kubeletVersion)",message="kubeletVersion is only for then: Update"
// +kubebuilder:validation:XValidation:rule="self.nodeName == oldSelf.nodeName && self.then == oldSelf.then && (has(self.allowBarePods) && self.allowBarePods) == (has(oldSelf.allowBarePods) && oldSelf.allowBarePods) && (has(self.nodeUID) ? has(oldSelf.nodeUID) && self.nodeUID == oldSelf.nodeUID : !has(oldSelf.nodeUID)) && (has(self.bootID) ? has(oldSelf.bootID) && self.bootID == oldSelf.bootID : !has(oldSelf.bootID)) && (has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster : !has(oldSelf.cluster)) && (has(self.kubeletVersion) ? has(oldSelf.kubeletVersion) && self.kubeletVersion == oldSelf.kubeletVersion : !has(oldSelf.kubeletVersion)) && (has(self.maxGracePeriodSeconds) ? has(oldSelf.maxGracePeriodSeconds) && self.maxGracePeriodSeconds == oldSelf.maxGracePeriodSeconds : !has(oldSelf.maxGracePeriodSeconds)) && (has(self.skipPods) ? has(oldSelf.skipPods) && self.skipPods == oldSelf.skipPods : !has(oldSelf.skipPods)) && (has(self.onlyPods) ? has(oldSelf.onlyPods) && self.onlyPods == oldSelf.onlyPods : !has(oldSelf.onlyPods))",message="only urgent, timeout and onTimeout can be changed; create another NodeDrain for the rest"
type NodeDrainSpec struct {
	// NodeName is the Node to empty.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	NodeName string `json:"nodeName"`
	// NodeUID limits the request to one Node: if another has the name, nothing is done. Required for Destroy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Type=string
	// +optional
	NodeUID types.UID `json:"nodeUID,omitempty"`
	// BootID limits the request to one boot: if the node has rebooted since, the request completes without acting.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	BootID string `json:"bootID,omitempty"`
	// Cluster hands the request to the instance whose NODEKEEPER_CLUSTER is this. Empty means this cluster.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// Then is what follows: Hold keeps the node cordoned until this object is deleted; Reboot and Update
	// give it back when it is Ready again; DeleteNode deletes the Node; Destroy removes the machine.
	// +kubebuilder:default=Hold
	// +optional
	Then Then `json:"then,omitempty"`
	// KubeletVersion is the target of then: Update, such as v1.34.3. It defaults to that of the node's group.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$`
	// +optional
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// Timeout is how long evictions may take, counted from the cordon, such as 90s or 2h.
	// +kubebuilder:default="60m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 30m or 2h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// OnTimeout is what happens then: Stay leaves the node cordoned, Release gives it back, and
	// Force deletes the pods that are left, whatever their disruption budgets say.
	// +kubebuilder:default=Stay
	// +optional
	OnTimeout OnTimeout `json:"onTimeout,omitempty"`
	// Urgent starts the drain without waiting for a slot, and overrides other tools' opt-outs.
	// It never overrides a disruption budget.
	// +optional
	Urgent bool `json:"urgent,omitempty"`
	// MaxGracePeriodSeconds caps the time that each pod has to shut down. Without it, pods keep their own.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxGracePeriodSeconds *int64 `json:"maxGracePeriodSeconds,omitempty"`
	// AllowBarePods evicts pods that have no controller, which nothing will re-create. It also lets
	// Destroy and DeleteNode go ahead with skipped pods still on the node.
	// +optional
	AllowBarePods bool `json:"allowBarePods,omitempty"`
	// SkipPods selects pods to leave on the node. It must not be empty.
	// +optional
	SkipPods *metav1.LabelSelector `json:"skipPods,omitempty"`
	// OnlyPods, if set, leaves every pod that it does not select.
	// +optional
	OnlyPods *metav1.LabelSelector `json:"onlyPods,omitempty"`
}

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
	// ConditionCompleted is True once a `then` other than Hold is proven done.
	ConditionCompleted = "Completed"
)

// NodeDrainStatus is how far a drain has come.
type NodeDrainStatus struct {
	// Phase is Queued, Draining, Drained or TimedOut; and, for a `then`, Finishing, Completed or Failed.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// NodeUID is the Node that the drain first saw, and the only one that it acts on.
	// +optional
	NodeUID types.UID `json:"nodeUID,omitempty"`
	// KubeletVersion is the version that an Update is after.
	// +optional
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// StartedAt is when the node was cordoned.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// HeldSince is when the safety check began to hold the drain. Its deadlines do not run meanwhile.
	// +optional
	HeldSince *metav1.Time `json:"heldSince,omitempty"`

	// HeldFor is how long the safety check has held it before. The timeout is longer by that much.
	// +optional
	HeldFor *metav1.Duration `json:"heldFor,omitempty"`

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
	// Blockers is what the drain waits for, with what needs a person first. At most 20 are listed.
	// +listType=atomic
	// +optional
	Blockers []Blocker `json:"blockers,omitempty"`
	// LeftBehind names pods that the drain gave up waiting for, as on a dead node. At most 20 are listed.
	// +listType=atomic
	// +optional
	LeftBehind []string `json:"leftBehind,omitempty"`
	// Roll tells the pods that were on the node from those that came back.
	// +optional
	Roll *Roll `json:"roll,omitempty"`
	// Finish is the progress of the `then`.
	// +optional
	Finish *Finish `json:"finish,omitempty"`
	// Conditions holds Drained and, for a `then`, Completed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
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
}

// Roll is a roll call of a node's pods. A pod is on it if it is older than newest, or is listed.
type Roll struct {
	// Round counts the roll calls taken.
	Round int32 `json:"round"`
	// Newest is when the youngest pod was created.
	// +optional
	Newest *metav1.Time `json:"newest,omitempty"`
	// UIDs holds the start of the UID of each pod that was created in that very second.
	// +listType=atomic
	// +optional
	UIDs []string `json:"uids,omitempty"`
}

// Finish is the progress of a NodeDrain's `then`.
type Finish struct {
	// Deadline is when the `then` fails if it has not been proven done.
	Deadline metav1.Time `json:"deadline"`
	// BootID is the node's boot ID beforehand.
	// +optional
	BootID string `json:"bootID,omitempty"`
	// RebootRequest is the request that the group's rebootWhen condition was making beforehand, or empty if it made none.
	// +optional
	RebootRequest *string `json:"rebootRequest,omitempty"`
	// ByPod says that a one-shot pod does the work, not the provider.
	// +optional
	ByPod bool `json:"byPod,omitempty"`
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
