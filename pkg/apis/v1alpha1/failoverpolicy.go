package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FailoverPolicy is a team's consent to have its pods force-deleted from a failed node, so that they
// start elsewhere. Where several select a pod, the consent of any one is enough.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=nodekeeper
// +kubebuilder:printcolumn:name="After",type=string,JSONPath=`.spec.after`
// +kubebuilder:printcolumn:name="Require power-off",type=string,JSONPath=`.spec.requirePowerOff`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Warning",type=string,JSONPath=`.status.warnings[0]`
// +kubebuilder:subresource:status
type FailoverPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods may be deleted, and when.
	Spec FailoverPolicySpec `json:"spec"`
	// Status says if the policy covers nothing.
	// +optional
	Status Audit `json:"status,omitzero"`
}

// Audit is the part of a status that the function audit keeps.
type Audit struct {
	// Warnings says why the object may not do what it was written for, such as that it selects nothing.
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`
}

// FailoverPolicyList is a list of FailoverPolicies.
//
// +kubebuilder:object:root=true
type FailoverPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FailoverPolicy `json:"items"`
}

// RequirePowerOff says which pods wait for proof that their machine is off.
// +kubebuilder:validation:Enum=Stateful;Always;Never
type RequirePowerOff string

// The values of spec.requirePowerOff.
const (
	PowerOffStateful RequirePowerOff = "Stateful"
	PowerOffAlways   RequirePowerOff = "Always"
	PowerOffNever    RequirePowerOff = "Never"
)

// FailoverPolicySpec says which pods may be deleted from a failed node, and when.
type FailoverPolicySpec struct {
	// Selector picks pods in the policy's namespace. An empty one, {}, picks them all.
	// It can have up to 32 matchLabels, and 16 matchExpressions of up to 64 values each.
	Selector metav1.LabelSelector `json:"selector"`
	// After is how long the node must have been not Ready, such as 0s or 2m.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 0s, 30s or 2m"
	// +optional
	After *metav1.Duration `json:"after,omitempty"`
	// RequirePowerOff says which pods wait for proof that the machine is off: Stateful (those with a persistent volume, or whose
	// controller may give them a fixed identity, as a StatefulSet does), Always, or Never, which risks two copies running at
	// once.
	// +kubebuilder:default=Stateful
	// +optional
	RequirePowerOff RequirePowerOff `json:"requirePowerOff,omitempty"`
}

// ClusterFailoverPolicy is a FailoverPolicy for many namespaces. It does not apply to a pod that its own namespace has a policy for.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:printcolumn:name="After",type=string,JSONPath=`.spec.after`
// +kubebuilder:printcolumn:name="Require power-off",type=string,JSONPath=`.spec.requirePowerOff`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Warning",type=string,JSONPath=`.status.warnings[0]`
// +kubebuilder:subresource:status
type ClusterFailoverPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods may be deleted, and when.
	Spec ClusterFailoverPolicySpec `json:"spec"`
	// Status says if the policy covers nothing.
	// +optional
	Status Audit `json:"status,omitzero"`
}

// ClusterFailoverPolicyList is a list of ClusterFailoverPolicies.
//
// +kubebuilder:object:root=true
type ClusterFailoverPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterFailoverPolicy `json:"items"`
}

// ClusterFailoverPolicySpec says in which namespaces a FailoverPolicySpec applies.
type ClusterFailoverPolicySpec struct {
	// NamespaceSelector picks the namespaces. An empty one, {}, picks them all.
	NamespaceSelector  metav1.LabelSelector `json:"namespaceSelector"`
	FailoverPolicySpec `json:",inline"`
}
