package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeDrain is a request to empty a node. It runs once, against the Node that it first saw.
// Deleting it releases the node.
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

	// Spec is the request. Only reason, urgent, notBefore, deadline, timeout, onTimeout, surge, delay, waitForPods,
	// skipWaitForDeleteTimeoutSeconds, hardReset, allowLocalVolumeLoss and ignoreNotFound can be changed.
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

// Then is a post-drain action.
// +k8s:enum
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
// +kubebuilder:validation:XValidation:rule="self.then == 'Reboot' || !has(self.hardReset) || !self.hardReset",message="hardReset is only for then: Reboot"
// +kubebuilder:validation:XValidation:rule="self.then == 'Hold' || !has(self.forTaints)",message="forTaints is only for then: Hold"
// +kubebuilder:validation:XValidation:rule="!has(self.notBefore) || !has(self.deadline) || self.notBefore < self.deadline",message="notBefore must be earlier than the deadline"
// +kubebuilder:validation:XValidation:rule="self.nodeName == oldSelf.nodeName && self.then == oldSelf.then && (has(self.allowBarePods) && self.allowBarePods) == (has(oldSelf.allowBarePods) && oldSelf.allowBarePods) && (has(self.nodeUID) ? has(oldSelf.nodeUID) && self.nodeUID == oldSelf.nodeUID : !has(oldSelf.nodeUID)) && (has(self.bootID) ? has(oldSelf.bootID) && self.bootID == oldSelf.bootID : !has(oldSelf.bootID)) && (has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster : !has(oldSelf.cluster)) && (has(self.kubeletVersion) ? has(oldSelf.kubeletVersion) && self.kubeletVersion == oldSelf.kubeletVersion : !has(oldSelf.kubeletVersion)) && (has(self.maxGracePeriodSeconds) ? has(oldSelf.maxGracePeriodSeconds) && self.maxGracePeriodSeconds == oldSelf.maxGracePeriodSeconds : !has(oldSelf.maxGracePeriodSeconds)) && (has(self.skipPods) ? has(oldSelf.skipPods) && self.skipPods == oldSelf.skipPods : !has(oldSelf.skipPods)) && (has(self.onlyPods) ? has(oldSelf.onlyPods) && self.onlyPods == oldSelf.onlyPods : !has(oldSelf.onlyPods)) && (has(self.forTaints) ? has(oldSelf.forTaints) && self.forTaints == oldSelf.forTaints : !has(oldSelf.forTaints))",message="only reason, urgent, notBefore, deadline, timeout, onTimeout, surge, delay, waitForPods, skipWaitForDeleteTimeoutSeconds, hardReset, allowLocalVolumeLoss and ignoreNotFound can be changed; create another NodeDrain for the rest"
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
	// IgnoreNotFound makes the drain Drained if no Node has the name. Without this or nodeUID, it fails, since the name may be misspelt.
	// +optional
	IgnoreNotFound bool `json:"ignoreNotFound,omitempty"`

	// BootID limits the request to one boot: if the node has rebooted since, the request completes without acting.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	BootID string `json:"bootID,omitempty"`
	// Cluster hands the request to the instance whose NODEKEEPER_CLUSTER is this. Empty means this cluster.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// Reason says why, for the history, for notifications, and for the Events of the pods that are moved.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`
	// Then is the post-drain action. Hold keeps the node cordoned until this object is deleted; Reboot and Update uncordon it
	// when it is Ready again; DeleteNode deletes the Node; Destroy removes the machine.
	// +kubebuilder:default=Hold
	// +optional
	Then Then `json:"then,omitempty"`
	// HardReset has the provider reset the machine for then: Reboot, without shutting it down. Without it, only the machine of
	// an unreachable node is reset.
	// +optional
	HardReset bool `json:"hardReset,omitempty"`

	// KubeletVersion is the target of then: Update, such as v1.34.3. It defaults to that of the node's group.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$`
	// +optional
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// NotBefore is the earliest time at which the node is cordoned. Until then the drain takes no slot, and does not hold its node.
	// +optional
	NotBefore *metav1.Time `json:"notBefore,omitempty"`

	// Deadline is when the machine goes, drained or not. The drain goes ahead of those that have none, becomes urgent when
	// just its timeout is left, and times out at the deadline.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`

	// Timeout is how long evictions may take, such as 90s or 2h. It is counted from the cordon, or from the end of the
	// delay if the drain is not urgent.
	// +kubebuilder:default="60m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 30m or 2h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// OnTimeout is what happens when time runs out: Stay leaves the node cordoned, Release uncordons it, and Force deletes the
	// pods that are left, whatever their PodDisruptionBudgets say.
	// +kubebuilder:default=Stay
	// +optional
	OnTimeout OnTimeout `json:"onTimeout,omitempty"`
	// Urgent starts the drain without waiting for a slot in the node budget, and overrides pods' opt-outs. It never
	// overrides a PodDisruptionBudget. The timeout is then taken for the time that the machine has left.
	// +optional
	Urgent bool `json:"urgent,omitempty"`
	// Surge starts a replacement before it evicts a Deployment's last Ready replica, or a pod whose PodDisruptionBudget can
	// never allow an eviction. If true, the drain would rather wait than cause an outage. If left out, NODEKEEPER_SURGE
	// decides: by default a last replica is surged, and is evicted all the same if its replacement takes too long.
	// +optional
	Surge *bool `json:"surge,omitempty"`
	// Delay is a wait between taking the node out of load balancers and the first eviction, such as 30s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('24h')",message="must be a duration of at most 24h, such as 30s or 2m"
	// +optional
	Delay *metav1.Duration `json:"delay,omitempty"`
	// SkipWaitForDeleteTimeoutSeconds stops the wait for a pod that is still terminating this long after its grace period.
	// +kubebuilder:validation:Minimum=1
	// +optional
	SkipWaitForDeleteTimeoutSeconds *int32 `json:"skipWaitForDeleteTimeoutSeconds,omitempty"`
	// MaxGracePeriodSeconds caps the time that each pod has to shut down. Without it, pods keep their own.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxGracePeriodSeconds *int64 `json:"maxGracePeriodSeconds,omitempty"`
	// AllowBarePods evicts pods that have no controller, which nothing will re-create. It also lets
	// Destroy and DeleteNode go ahead with skipped pods still on the node.
	// +optional
	AllowBarePods bool `json:"allowBarePods,omitempty"`
	// AllowLocalVolumeLoss lets Destroy and DeleteNode go ahead although a bound PersistentVolume can be used only on this node.
	// +optional
	AllowLocalVolumeLoss bool `json:"allowLocalVolumeLoss,omitempty"`

	// ForTaints, if set, leaves every pod that tolerates all of these taints without a time limit. A NodeGroup sets it
	// when it makes room for a NoExecute taint.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	ForTaints *[]Taint `json:"forTaints,omitempty"`

	// SkipPods selects pods to leave on the node. It must not be empty.
	// +optional
	SkipPods *metav1.LabelSelector `json:"skipPods,omitempty"`
	// OnlyPods, if set, leaves every pod that it does not select.
	// +optional
	OnlyPods *metav1.LabelSelector `json:"onlyPods,omitempty"`

	// WaitForPods selects pods that are left to finish, as if they had the annotation nodekeeper.io/do-not-disrupt. It must not be empty.
	// +optional
	WaitForPods *metav1.LabelSelector `json:"waitForPods,omitempty"`
}
