package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Freeze stops nodekeeper from disrupting nodes. Releasing a node, and the guard, always work.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Scope",type=string,JSONPath=`.spec.scope`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Query",type=string,JSONPath=`.status.query`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type Freeze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what is frozen, and why.
	Spec FreezeSpec `json:"spec"`
	// Status is Prometheus' last answer. It is empty without spec.whileQuery.
	// +optional
	Status FreezeStatus `json:"status,omitzero"`
}

// FreezeList is a list of Freezes.
//
// +kubebuilder:object:root=true
type FreezeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Freeze `json:"items"`
}

// FreezeScope says which operations a Freeze blocks.
// +kubebuilder:validation:Enum=Planned;All
type FreezeScope string

// The values of spec.scope.
const (
	FreezePlanned FreezeScope = "Planned"
	FreezeAll     FreezeScope = "All"
)

// FreezeSpec says what is frozen, and why.
//
// +kubebuilder:validation:XValidation:rule="!has(self.whileQuery) || self.scope == 'Planned'",message="whileQuery is only for scope: Planned, because a failed node can itself set an alert off"
type FreezeSpec struct {
	// Reason is shown by everything that waits on the freeze.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason"`
	// NodeSelector picks the nodes. Without it, every node is frozen.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// Until is when the freeze ends. Without it, the freeze lasts until it is deleted.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// Scope is Planned, which blocks repairs and the drains that are not urgent; or All, which also blocks urgent drains,
	// failover, fencing and reaping.
	// +kubebuilder:default=Planned
	// +optional
	Scope FreezeScope `json:"scope,omitempty"`
	// WhileQuery is PromQL for NODEKEEPER_PROMETHEUS_URL. With it, the freeze is active only while the query has a result.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	WhileQuery string `json:"whileQuery,omitempty"`
}

// QueryState is how a Freeze's query was last answered.
// +kubebuilder:validation:Enum=Active;Inactive;Failed
type QueryState string

// The values of status.query.
const (
	QueryActive   QueryState = "Active"
	QueryInactive QueryState = "Inactive"
	QueryFailed   QueryState = "Failed"
)

// FreezeStatus is Prometheus' last answer.
type FreezeStatus struct {
	// ObservedGeneration is the generation of the spec whose query was run.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Query is Active if it had a result, Inactive if it had none, or Failed.
	// +optional
	Query QueryState `json:"query,omitempty"`
	// LastAnswer is Active or Inactive, as the query was last answered before it Failed. That answer stands until there is another.
	// +optional
	LastAnswer QueryState `json:"lastAnswer,omitempty"`

	// FailingSince is when the query began to fail.
	// +optional
	FailingSince *metav1.Time `json:"failingSince,omitempty"`

	// Message is one series of the result, or why the query failed.
	// +optional
	Message string `json:"message,omitempty"`
	// CheckedAt is when that answer was last stored. An Inactive answer counts for two minutes.
	// +optional
	CheckedAt *metav1.Time `json:"checkedAt,omitempty"`
}
