package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DrainHook is a check that drains must pass: a pod that exits with 0, or a person's approval.
// An urgent drain, a failover and a fence never wait for one.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name may have at most 63 characters, because it is a label of the hook's pods"
// +kubebuilder:printcolumn:name="At",type=string,JSONPath=`.spec.at`
// +kubebuilder:printcolumn:name="Template",type=string,JSONPath=`.spec.podTemplate`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.status.runs[0].node`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.runs[0].state`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DrainHook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which drains the hook covers, and what it runs.
	Spec DrainHookSpec `json:"spec"`
	// Status has the checks that are under way.
	// +optional
	Status DrainHookStatus `json:"status,omitzero"`
}

// DrainHookList is a list of DrainHooks.
//
// +kubebuilder:object:root=true
type DrainHookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DrainHook `json:"items"`
}

// HookPoint is the point in a drain at which a hook is checked.
// +kubebuilder:validation:Enum=BeforeCordon;AfterDrain;BeforeRelease
type HookPoint string

// The values of spec.at.
const (
	BeforeCordon  HookPoint = "BeforeCordon"
	AfterDrain    HookPoint = "AfterDrain"
	BeforeRelease HookPoint = "BeforeRelease"
)

// DrainHookSpec says which drains a hook covers, and what it runs.
//
// +kubebuilder:validation:XValidation:rule="has(self.podTemplate) || !has(self.onNode) || !self.onNode",message="onNode needs a podTemplate"
type DrainHookSpec struct {
	// NodeSelector picks the nodes. Without it, every node is covered.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// Then picks the drains by their spec.then. Without it, every drain is covered. A fenced node that has come back counts as a Reboot.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	// +optional
	Then []Then `json:"then,omitempty"`
	// At is BeforeCordon; AfterDrain, which is on the empty node; or BeforeRelease, which is before the node takes pods again.
	At HookPoint `json:"at"`
	// PodTemplate names a PodTemplate in nodekeeper's namespace. Without it, the hook waits for `nodekeeper approve NODE`.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('nodekeeper-')",message="names that begin with nodekeeper- are for the pods that reboot and update a node"
	// +optional
	PodTemplate string `json:"podTemplate,omitempty"`
	// OnNode runs the pod on the node itself.
	// +optional
	OnNode bool `json:"onNode,omitempty"`
	// Timeout is how long the hook has to pass, for each node, such as 90s or 2h.
	// +kubebuilder:default="30m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 90s, 30m or 2h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// DrainHookStatus has the checks that are under way.
type DrainHookStatus struct {
	Audit `json:",inline"`

	// Runs has an entry for each check that is under way, or whose result is still needed.
	// +listType=atomic
	// +optional
	Runs []HookRun `json:"runs,omitempty"`
	// Approvals is written by `nodekeeper approve`. A ValidatingAdmissionPolicy lets nobody give another's name.
	// +listType=atomic
	// +optional
	Approvals []HookApproval `json:"approvals,omitempty"`
	// Pods counts the pods that the hook has been given. Each has its number in its name.
	// +optional
	Pods int64 `json:"pods,omitempty"`
	// LastFailedPod is kept for its log.
	// +optional
	LastFailedPod string `json:"lastFailedPod,omitempty"`
}

// HookState is how a check stands.
// +kubebuilder:validation:Enum=Queued;AwaitingApproval;Running;Retrying;Passed;Failed
type HookState string

// The states of a check.
const (
	HookQueued           HookState = "Queued"
	HookAwaitingApproval HookState = "AwaitingApproval"
	HookRunning          HookState = "Running"
	HookRetrying         HookState = "Retrying"
	HookPassed           HookState = "Passed"
	HookFailed           HookState = "Failed"
)

// HookRun is one hook's check of one node.
type HookRun struct {
	// Node is the Node's name.
	Node string `json:"node"`
	// Occasion names the one drain and the one boot that the result is for.
	Occasion string `json:"occasion"`
	// Generation is that of the spec which was checked.
	Generation int64 `json:"generation"`
	// State is Queued, AwaitingApproval, Running, Retrying, Passed or Failed.
	State HookState `json:"state"`
	// Since is when the hook's timeout began to run.
	Since metav1.Time `json:"since"`
	// ChangedAt is when the state last changed.
	ChangedAt metav1.Time `json:"changedAt"`
	// Pod is the latest attempt's.
	// +optional
	Pod string `json:"pod,omitempty"`
	// Failures counts the attempts that have failed.
	// +optional
	Failures int32 `json:"failures,omitempty"`
	// Message says how the latest attempt is doing.
	// +optional
	Message string `json:"message,omitempty"`
	// LastFailure says how the last attempt failed, with the end of its output.
	// +optional
	LastFailure string `json:"lastFailure,omitempty"`
	// ApprovedBy is who approved it, if that is why it has passed.
	// +optional
	ApprovedBy string `json:"approvedBy,omitempty"`
	// AlreadyOut names the hook's other nodes that have been cordoned or not Ready since before the attempt. If any other is, a pass
	// before the cordon does not count.
	// +listType=atomic
	// +optional
	AlreadyOut []string `json:"alreadyOut,omitempty"`
}

// HookApproval is a person's approval of one run.
type HookApproval struct {
	// Node is the run's.
	Node string `json:"node"`
	// Occasion is the run's.
	Occasion string `json:"occasion"`
	// By is the approver's name.
	By string `json:"by"`
}
