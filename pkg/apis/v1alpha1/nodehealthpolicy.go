package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeHealthPolicy takes a node that is Ready but has a fault out of service, and tries to cure it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name becomes a label value, so it can have at most 63 characters"
// +kubebuilder:printcolumn:name="Unhealthy",type=integer,JSONPath=`.status.unhealthy`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=`.status.waiting[0]`
type NodeHealthPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what a fault is, and what to do about it.
	Spec NodeHealthPolicySpec `json:"spec"`
	// Status has the nodes that have had a fault in the last day.
	// +optional
	Status NodeHealthPolicyStatus `json:"status,omitzero"`
}

// NodeHealthPolicyList is a list of NodeHealthPolicies.
//
// +kubebuilder:object:root=true
type NodeHealthPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeHealthPolicy `json:"items"`
}

// NodeHealthPolicySpec says what a fault is, and what to do about it.
type NodeHealthPolicySpec struct {
	// Selector picks the Nodes. An empty one, {}, picks them all.
	Selector metav1.LabelSelector `json:"selector"`
	// Rules are the faults. Where several are due on a node, the first is acted on.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	Rules []HealthRule `json:"rules"`
	// HealthyFor is how long a node must be Ready, with no rule matching, before it is released.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 90s or 10m"
	// +optional
	HealthyFor *metav1.Duration `json:"healthyFor,omitempty"`
	// MaxPerHour is how many nodes the policy may take out in any hour. It is the only cap on urgent rules.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=500
	// +optional
	MaxPerHour *int32 `json:"maxPerHour,omitempty"`
	// Drain is a template for the NodeDrains that the policy makes. An onTimeout of Release counts as Stay.
	// +optional
	Drain *DrainTemplate `json:"drain,omitempty"`
}

// HealthRule is one fault, or one way in which a platform announces maintenance.
//
// +kubebuilder:validation:XValidation:rule="[has(self.condition), has(self.label), has(self.taint)].exists_one(x, x)",message="a rule needs exactly one of condition, label and taint"
// +kubebuilder:validation:XValidation:rule="!has(self.deadlineFromLabel) || !self.deadlineFromLabel || has(self.label)",message="deadlineFromLabel needs label"
type HealthRule struct {
	// Name identifies the rule.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	Name string `json:"name"`
	// Condition is the Node condition that shows the fault.
	// +optional
	Condition ConditionMatch `json:"condition,omitzero"`

	// Label is the Node label that shows it, in place of a condition.
	// +optional
	Label *KeyMatch `json:"label,omitempty"`

	// Taint is the taint that shows it, in place of a condition.
	// +optional
	Taint *KeyMatch `json:"taint,omitempty"`

	// Urgent says that the machine is about to go, so that its drain is urgent. Such a rule may match most nodes at once, as
	// in a wave of preemptions. A kubelet can forge what it matches, so maxPerHour still applies.
	// +optional
	Urgent bool `json:"urgent,omitempty"`

	// DeadlineFromLabel says that the label's value is the time at which the machine goes, in Unix seconds. The node is
	// taken out NODEKEEPER_DRAIN_AHEAD before then, by a drain with that deadline.
	// +optional
	DeadlineFromLabel bool `json:"deadlineFromLabel,omitempty"`
	// For is how long it must match without a break.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 0s, 30s or 5m"
	// +optional
	For *metav1.Duration `json:"for,omitempty"`
	// Steps are the remediation steps, as values of a NodeDrain's spec.then. The next is taken each time that the fault stays or comes back.
	// +kubebuilder:default={Hold}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Steps []Then `json:"steps,omitempty"`
}

// KeyMatch describes a label or a taint.
type KeyMatch struct {
	// Key is its key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Key string `json:"key"`

	// Value, if set, is the value that it must have.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Value string `json:"value,omitempty"`
}

// ConditionMatch describes a Node condition.
type ConditionMatch struct {
	// Type is the condition's type.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	// +kubebuilder:validation:XValidation:rule="self != 'Ready'",message="a policy is for nodes that are Ready; NODEKEEPER_REPAIR is for the others"
	Type corev1.NodeConditionType `json:"type"`
	// Status is the one that means a fault: "True", "False" or "Unknown", in quotes.
	// +kubebuilder:validation:Enum="True";"False";"Unknown"
	Status corev1.ConditionStatus `json:"status"`
	// Reason, if set, is a regular expression that must match some part of the condition's reason.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="''.matches(self) || !''.matches(self)",message="must be a regular expression"
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message is the same, for the first 1,024 bytes of its message.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="''.matches(self) || !''.matches(self)",message="must be a regular expression"
	// +optional
	Message string `json:"message,omitempty"`
}

// NodeHealthPolicyStatus is what a policy knows and has done.
type NodeHealthPolicyStatus struct {
	Audit `json:",inline"`

	// Unhealthy counts the nodes that have a fault now, or are out of service for one.
	// +optional
	Unhealthy int32 `json:"unhealthy"`
	// Nodes lists those, and the nodes that have had a remediation step in the last day. At most 500 are listed.
	// +listType=map
	// +listMapKey=name
	// +optional
	Nodes []NodeHealth `json:"nodes,omitempty"`
	// TakenOut lists when each node of the last hour was taken out, for maxPerHour.
	// +listType=atomic
	// +optional
	TakenOut []metav1.Time `json:"takenOut,omitempty"`
	// Suspected has a line for each rule that matches so many nodes that nothing more is done for it.
	// +listType=atomic
	// +optional
	Suspected []string `json:"suspected,omitempty"`
	// Waiting says what is blocked, with what needs a person first. At most 20 reasons are listed.
	// +listType=atomic
	// +optional
	Waiting []string `json:"waiting,omitempty"`
	// NeedsPerson says that the policy cannot act on a fault until a person has cleared the way.
	// +optional
	NeedsPerson bool `json:"needsPerson,omitempty"`
}

// HealthState is how far a policy has come with a node.
// +kubebuilder:validation:Enum=InService;Healing;Held;NeedsPerson
type HealthState string

// The values of a node's state.
const (
	HealthInService   HealthState = "InService"
	HealthHealing     HealthState = "Healing"
	HealthHeld        HealthState = "Held"
	HealthNeedsPerson HealthState = "NeedsPerson"
)

// NodeHealth is what a policy remembers of one node.
type NodeHealth struct {
	// Name is the Node's.
	Name string `json:"name"`
	// UID is the Node's.
	UID types.UID `json:"uid"`
	// State is InService; Healing, while the node is out; Held, if the fault has outlasted a last step of Hold or its detector is silent; or
	// NeedsPerson, from which only a person releases it.
	State HealthState `json:"state"`
	// Message says what the node waits for.
	// +optional
	Message string `json:"message,omitempty"`
	// Faults has the rules that match now, or have had a step.
	// +listType=map
	// +listMapKey=rule
	// +optional
	Faults []Fault `json:"faults,omitempty"`
	// HealthySince is when nodekeeper first saw that no rule matches.
	// +optional
	HealthySince *metav1.Time `json:"healthySince,omitempty"`
	// Hold is the NodeDrain that keeps the node out.
	// +optional
	Hold *HealthDrain `json:"hold,omitempty"`
	// Step is the remediation step that is under way.
	// +optional
	Step *HealthDrain `json:"step,omitempty"`
	// StepEndedAt is when the last step ended, while the node is out.
	// +optional
	StepEndedAt *metav1.Time `json:"stepEndedAt,omitempty"`
}

// Fault is one rule's record on one node.
type Fault struct {
	// Rule is the rule's name.
	Rule string `json:"rule"`
	// Since is when nodekeeper first saw it match. It is empty while it is known not to.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// UnknownSince is when it stopped being known whether the rule matches: the condition is Unknown or has gone, or the node is unreachable.
	// +optional
	UnknownSince *metav1.Time `json:"unknownSince,omitempty"`

	// Steps counts the remediation steps that have been taken for it.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Steps int32 `json:"steps,omitempty"`
}

// HealthDrain is a NodeDrain that a policy has decided to make.
type HealthDrain struct {
	// Name is the NodeDrain's. A step of Hold has that of the hold.
	Name string `json:"name"`
	// Rule is the rule that it is for.
	Rule string `json:"rule"`
	// Then is its post-drain action.
	Then Then `json:"then"`
	// Created says that it has been seen, so that it is not made again once a person has deleted it.
	// +optional
	Created bool `json:"created,omitempty"`
	// DryRun says that a dry run decided on it. It is decided again afterwards, within maxPerHour.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}
