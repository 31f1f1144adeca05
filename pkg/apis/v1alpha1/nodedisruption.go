package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeDisruption is one entry of the history that `nodekeeper history` shows. Only nodekeeper writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:selectablefield:JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name="What",type=string,JSONPath=`.spec.what`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.spec.outcome`
// +kubebuilder:printcolumn:name="Started",type=date,JSONPath=`.spec.startedAt`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type NodeDisruption struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what happened.
	Spec NodeDisruptionSpec `json:"spec"`
}

// NodeDisruptionList is a list of NodeDisruptions.
//
// +kubebuilder:object:root=true
type NodeDisruptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeDisruption `json:"items"`
}

// Outcome is how a disruption has ended, or how it stands.
type Outcome string

// The values of spec.outcome, besides the phases of a NodeDrain.
const (
	OutcomeStuck        Outcome = "Stuck"
	OutcomeNeedsPerson  Outcome = "NeedsPerson"
	OutcomeCancelled    Outcome = "Cancelled"
	OutcomeNodeNotReady Outcome = "NodeNotReady"
	OutcomeNodeReady    Outcome = "NodeReady"
	OutcomeNodeDeleted  Outcome = "NodeDeleted"
	OutcomeDryRun       Outcome = "DryRun"
	OutcomeAssisted     Outcome = "Assisted"
	OutcomeApproved     Outcome = "Approved"
	OutcomeDown         Outcome = "Down"
	OutcomeRecovered    Outcome = "Recovered"
	OutcomeNotRecovered Outcome = "NotRecovered"
)

// NodeDisruptionSpec is what happened to a node.
type NodeDisruptionSpec struct {
	// NodeName is the Node's. A call for a person that is about another object has its KIND/NAME.
	NodeName string `json:"nodeName"`
	// NodeUID is the Node's, if there was one.
	// +optional
	NodeUID types.UID `json:"nodeUID,omitempty"`
	// Cluster names the remote cluster that the node is in, if it is in one.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// What is Drain, or a drain's post-drain action; or, with no drain, Failover, Fence, Reap, Restart, PowerOff, Reapply or Eviction.
	// An entry that only tells a person of a wait can also have Query, Release, Request, Storm or Upkeep. Hook is for a DrainHook.
	// Outage is for a failed node's workloads, from when it fell silent until they served again.
	What string `json:"what"`
	// Drain names the NodeDrain, if there was one.
	// +optional
	Drain string `json:"drain,omitempty"`
	// RequestedBy says who asked.
	// +optional
	RequestedBy string `json:"requestedBy,omitempty"`
	// Verified says that the API server has authenticated requestedBy. Otherwise it is only a claim.
	// +optional
	Verified bool `json:"verified"`
	// Reason is the drain's spec.reason, or the evidence that nodekeeper acted on.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Outcome is the drain's phase, or Stuck, NeedsPerson or Cancelled. With no drain, it is NodeNotReady, and then NodeReady
	// or NodeDeleted; or NeedsPerson. Another tool's drain is Assisted, and a hook can be Approved. DryRun means that nothing was done.
	// An outage is Down, and then Recovered or NotRecovered.
	Outcome Outcome `json:"outcome"`
	// Message says more about the outcome.
	// +optional
	Message string `json:"message,omitempty"`
	// StartedAt is when the node was cordoned, or the request made if it never was; or when the operation took place.
	StartedAt metav1.Time `json:"startedAt"`
	// ChangedAt is when the outcome last changed.
	ChangedAt metav1.Time `json:"changedAt"`
	// Ended says that the disruption is over, since changedAt.
	// +optional
	Ended bool `json:"ended,omitempty"`

	// Outage is set if what is Outage.
	// +optional
	Outage *Outage `json:"outage,omitempty"`
}

// Outage says what became of a failed node's pods.
type Outage struct {
	// Pods lists up to 50 of those that a controller replaces, stateful ones first. Jobs' pods are left out.
	// +listType=atomic
	Pods []DownPod `json:"pods"`
	// MorePods counts the rest.
	// +optional
	MorePods int32 `json:"morePods,omitempty"`
	// Waits says what the first pod that was still down waited for. Each lasts until the next begins.
	// +listType=atomic
	Waits []OutageWait `json:"waits"`
	// NodeBackAt is when the node was seen to be Ready again, or deleted.
	// +optional
	NodeBackAt *metav1.Time `json:"nodeBackAt,omitempty"`
}

// DownPod is a pod that was on a node when it failed.
type DownPod struct {
	// Namespace is the pod's.
	Namespace string `json:"namespace"`
	// Name is the pod's.
	Name string `json:"name"`
	// UID is the pod's.
	UID types.UID `json:"uid"`
	// Owner is its workload, such as "StatefulSet shop/db".
	Owner string `json:"owner"`
	// Stateful says that it has a fixed identity or a lasting volume.
	// +optional
	Stateful bool `json:"stateful,omitempty"`
	// TemplateHash is set for a Deployment's pod.
	// +optional
	TemplateHash string `json:"templateHash,omitempty"`
	// GoneAt is when it made way for a replacement.
	// +optional
	GoneAt *metav1.Time `json:"goneAt,omitempty"`
	// Replacement names the pod that has taken its place.
	// +optional
	Replacement string `json:"replacement,omitempty"`
	// Node is where the replacement runs, or the same node if the pod came back with it.
	// +optional
	Node string `json:"node,omitempty"`
	// NeedsPerson says that the replacement cannot start until a person acts.
	// +optional
	NeedsPerson bool `json:"needsPerson,omitempty"`
	// ServingAt is when it, or its replacement, was Ready again.
	// +optional
	ServingAt *metav1.Time `json:"servingAt,omitempty"`
}

// OutageWait is one stretch of an outage.
type OutageWait struct {
	// For completes the words "waiting for".
	For string `json:"for"`
	// Since is when the wait began.
	Since metav1.Time `json:"since"`
}
