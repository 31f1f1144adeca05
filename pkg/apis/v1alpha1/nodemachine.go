package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeMachine is nodekeeper's record of the machine behind the Node of the same name.
// It has no owner, so it outlives the Node and makes a missed deletion visible.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status['stateNow','state']`
// +kubebuilder:printcolumn:name="Last seen",type=date,JSONPath=`.status.lastSeenAt`
// +kubebuilder:printcolumn:name="Not ready",type=boolean,JSONPath=`.spec.notReadyOrUnreachable`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Error",type=string,JSONPath=`.status.failedOperations[0].lastError`
// +kubebuilder:printcolumn:name="Machine",type=string,JSONPath=`.status.machineID`,priority=1
// +kubebuilder:printcolumn:name="Detail",type=string,JSONPath=`.status.providerState`,priority=1
type NodeMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what Kubernetes says of the Node.
	Spec NodeMachineSpec `json:"spec"`
	// Status is what the provider says of the machine. It is empty without a provider.
	// +optional
	Status NodeMachineStatus `json:"status,omitzero"`
}

// AnnotationLookUp on a NodeMachine has its machine looked up once for each new value.
const AnnotationLookUp = "nodekeeper.io/look-up"

// NodeMachineList is a list of NodeMachines.
//
// +kubebuilder:object:root=true
type NodeMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeMachine `json:"items"`
}

// NodeMachineSpec is copied from the Node.
type NodeMachineSpec struct {
	// NodeUID is the Node that this is the record of.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="nodeUID cannot be changed"
	NodeUID types.UID `json:"nodeUID"`
	// Hostname is the Node's kubernetes.io/hostname label, or else its name.
	// +optional
	Hostname string `json:"hostname,omitempty"`
	// ProviderID is the Node's spec.providerID.
	// +optional
	ProviderID string `json:"providerID,omitempty"`
	// NotReadyOrUnreachable is true while the Node is not Ready or has the unreachable taint.
	// +optional
	NotReadyOrUnreachable bool `json:"notReadyOrUnreachable"`

	// NotReady times the Node's present failure without relying on the node's own clock.
	// +optional
	NotReady *NotReady `json:"notReady,omitempty"`

	// ShutdownOutage identifies the outage in which the cloud controller's shutdown taint was first seen, by the
	// node's last heartbeat. The taint is proof of power-off only until the node's next heartbeat.
	// +optional
	ShutdownOutage string `json:"shutdownOutage,omitempty"`
}

// NotReady is the start of a Node's failure.
type NotReady struct {
	// Since is when nodekeeper first saw it.
	Since metav1.Time `json:"since"`

	// Transition is the lastTransitionTime of the Node's Ready condition, which tells one failure from the next.
	Transition string `json:"transition"`
}

// MachineState is the provider's answer about a machine.
// +kubebuilder:validation:Enum=Running;Stopped;Failed;Changing;Unknown;Gone;Unclaimed
type MachineState string

// The values of status.state.
const (
	MachineRunning   MachineState = "Running"
	MachineStopped   MachineState = "Stopped"
	MachineFailed    MachineState = "Failed"
	MachineChanging  MachineState = "Changing"
	MachineUnknown   MachineState = "Unknown"
	MachineGone      MachineState = "Gone"
	MachineUnclaimed MachineState = "Unclaimed"
)

// NodeMachineStatus is what the provider last said, and what was done about it.
type NodeMachineStatus struct {
	// StateNow is Unknown while look-ups fail, since state may then be out of date. Otherwise it is left out.
	// +optional
	StateNow MachineState `json:"stateNow,omitempty"`
	// LastSeenAt is set with stateNow, and is when the machine was last known to be in its state.
	// +optional
	LastSeenAt *metav1.Time `json:"lastSeenAt,omitempty"`
	// State is the last answer: Running, Stopped, Failed, Changing, Unknown or Gone; or Unclaimed if the machine is not the provider's.
	// +optional
	State MachineState `json:"state,omitempty"`
	// Since is when the state was first seen.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// ProviderState is the provider's own name for the state.
	// +optional
	ProviderState string `json:"providerState,omitempty"`
	// MachineID is the provider's name for the machine. It is empty if the provider has never reported one.
	// +optional
	MachineID string `json:"machineID,omitempty"`
	// Operations lists what the provider can do to this machine.
	// +listType=atomic
	// +optional
	Operations []string `json:"operations,omitempty"`
	// Warning says why the provider might not be able to prove this machine off.
	// +optional
	Warning string `json:"warning,omitempty"`
	// AskedDuring identifies the Node's failure during which the provider was last asked. It is empty if the Node was Ready.
	// +optional
	AskedDuring string `json:"askedDuring,omitempty"`
	// AskedFor is the value that the annotation nodekeeper.io/look-up had when the provider was last asked.
	// +optional
	AskedFor string `json:"askedFor,omitempty"`
	// Silence identifies the outage in which the state was seen, by the node's last heartbeat.
	// The state is proof of power-off only until the node's next heartbeat.
	// +optional
	Silence string `json:"silence,omitempty"`
	// FirstAnswerAt is when the first answer of a proof of power-off came. The second must be asked for at least 2 s later.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$`
	// +optional
	FirstAnswerAt *metav1.MicroTime `json:"firstAnswerAt,omitempty"`

	// Disputed says that the provider has called the machine stopped or gone while its kubelet was alive. That is no proof of
	// power-off until the provider has found the machine again.
	// +optional
	Disputed bool `json:"disputed,omitempty"`

	// ConfirmedAt is when a further look-up in that outage last found the machine stopped or gone too.
	// Until the node is fenced, the state is proof only for two minutes from then.
	// +optional
	ConfirmedAt *metav1.Time `json:"confirmedAt,omitempty"`
	// Early has the answers that the machine is stopped or gone while its Node still reads Ready. It needs NODEKEEPER_SUSPECT_AFTER.
	// +optional
	Early *EarlyProof `json:"early,omitempty"`
	// DryRun says that a dry run stored this answer. Nothing acts on it until the provider has been asked again.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Message says what is wrong, or what a repair waits for.
	// +optional
	Message string `json:"message,omitempty"`
	// NeedsPerson says that only a person can end the wait that message tells of.
	// +optional
	NeedsPerson bool `json:"needsPerson,omitempty"`
	// FailedOperations lists look-ups and reapplies that have not succeeded yet.
	// +listType=map
	// +listMapKey=type
	// +optional
	FailedOperations []FailedOperation `json:"failedOperations,omitempty"`
	// Repair is the repair that is under way.
	// +optional
	Repair *Repair `json:"repair,omitempty"`
}

// EarlyProof is proof of power-off that does not wait for Kubernetes to mark the Node.
type EarlyProof struct {
	// Renewal identifies the kubelet's last renewal of its Lease before the first answer. A further renewal voids the proof.
	Renewal string `json:"renewal"`
	// ConfirmedAt is when a second look-up agreed, after the Lease was late or a cloud's notice had come.
	// +optional
	ConfirmedAt *metav1.Time `json:"confirmedAt,omitempty"`
}

// FailedOperation counts the attempts at one kind of operation.
type FailedOperation struct {
	// Type is Lookup or Reapply.
	Type string `json:"type"`
	// Attempts counts the attempts so far.
	Attempts int32 `json:"attempts"`
	// LastError is how the last attempt ended.
	// +optional
	LastError string `json:"lastError,omitempty"`
	// LastAttemptTime is when the last attempt began.
	LastAttemptTime metav1.Time `json:"lastAttemptTime"`
}

// Repair is the progress of a restart, and then a power-off, of a machine whose node stays not Ready.
type Repair struct {
	// Operation is the last one asked for: Restart or PowerOff.
	Operation string `json:"operation"`
	// Attempts counts the requests for that operation.
	Attempts int32 `json:"attempts"`
	// AttemptedAt is recorded before each request.
	AttemptedAt metav1.Time `json:"attemptedAt"`
	// Accepted says that the provider took the last request.
	// +optional
	Accepted bool `json:"accepted,omitempty"`
	// BootID is the node's boot ID before the repair.
	// +optional
	BootID string `json:"bootID,omitempty"`
	// LastError is the answer to the last request, if that failed.
	// +optional
	LastError string `json:"lastError,omitempty"`
}
