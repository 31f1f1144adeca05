package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// NodeGroup says what a pool of nodes should be. Of two groups that select one node, the older has it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodekeeper
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name becomes a label value, so it can have at most 63 characters"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Outdated",type=integer,JSONPath=`.status.outdated`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=`.status.waiting[0]`
type NodeGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the pool should be.
	Spec NodeGroupSpec `json:"spec"`
	// Status is what it is, and what it waits for.
	// +optional
	Status NodeGroupStatus `json:"status,omitzero"`
}

// NodeGroupList is a list of NodeGroups.
//
// +kubebuilder:object:root=true
type NodeGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeGroup `json:"items"`
}

// NodeGroupSpec is what a pool of nodes should be.
//
// +kubebuilder:validation:XValidation:rule="!has(self.maxAge) || has(self.size)",message="maxAge needs size, since nodekeeper orders the replacements"
type NodeGroupSpec struct {
	// Selector picks the group's Nodes. Labels that a group has set do not count. No group has a Fargate or virtual-kubelet Node.
	Selector metav1.LabelSelector `json:"selector"`
	// Labels are given to each node. A label that someone else has set is left alone.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are given to each node. A taint that someone else has set is left alone.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=key
	// +listMapKey=effect
	// +optional
	Taints []Taint `json:"taints,omitempty"`
	// Size is how many machines the provider should run. Without it, the group is left to its autoscaler.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=5000
	// +optional
	Size *int32 `json:"size,omitempty"`
	// Pool is the provider's name for the machines, such as an Auto Scaling group's. It defaults to the group's name.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Pool string `json:"pool,omitempty"`
	// MaxAge, such as 720h, has machines replaced once their Nodes are older. At most maxUnavailable are replaced at a time. It needs size.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('2h')",message="must be at least 2h, and is in hours: 720h is 30 days"
	// +optional
	MaxAge *metav1.Duration `json:"maxAge,omitempty"`

	// KubeletVersion, such as v1.34.3, is rolled out to each node that reports another. With a suffix, as in
	// v1.34.3+k3s2, only that build will do.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$`
	// +optional
	KubeletVersion string `json:"kubeletVersion,omitempty"`
	// MaxUnavailable is how many of the group's nodes may be out at once: a number, or a percentage, rounded up.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 2147483647 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a number from 1 to 2147483647, or a percentage such as 10% with no space"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MinReadySeconds is how long a node that is new, or has been drained, must be in service before the next takes its turn.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// Rollout sets the order in which the nodes take their turns.
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`

	// Drain is a template for the NodeDrains that the group makes. A change does not reach those that exist.
	// +optional
	Drain *DrainTemplate `json:"drain,omitempty"`
	// Paused starts nothing new, and adds no NoExecute taint. A node whose post-drain action has not been sent is released, and keeps its turn.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// Window limits when the group may drain a node, send its post-drain action, or order a machine.
	// +optional
	Window *Window `json:"window,omitempty"`
	// RebootWhen names a Node condition that asks for a reboot by becoming True.
	// +optional
	RebootWhen corev1.NodeConditionType `json:"rebootWhen,omitempty"`
	// ReadyWhen names Node conditions that must be True, besides Ready, before a node counts as back in service.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	ReadyWhen []corev1.NodeConditionType `json:"readyWhen,omitempty"`
}

// Rollout sets the order in which a group's nodes take their turns.
type Rollout struct {
	// TopologyKey is a Node label, such as that of a rack. The nodes that are out together share its value. The default is topology.kubernetes.io/zone.
	// +kubebuilder:validation:MaxLength=316
	// +optional
	TopologyKey string `json:"topologyKey,omitempty"`

	// Patience is how long a busy node is passed over: one whose drain would wait for a pod that has opted out. After that
	// it is cordoned, so that it empties by itself. The default is 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 0s, 30m or 24h"
	// +optional
	Patience *metav1.Duration `json:"patience,omitempty"`
}

// DrainTemplate has the fields of a NodeDrain that a group or a health policy may set.
type DrainTemplate struct {
	// Timeout is how long evictions may take. The default is 60m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 30m or 2h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// OnTimeout is Stay, Release or Force. The default is Stay. A drain that times out stops the rollout.
	// +optional
	OnTimeout OnTimeout `json:"onTimeout,omitempty"`
	// Surge starts a replacement first, where an eviction would cause an outage. The default is NODEKEEPER_SURGE.
	// +optional
	Surge *bool `json:"surge,omitempty"`
	// Delay is a wait between taking the node out of load balancers and the first eviction.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('24h')",message="must be a duration of at most 24h, such as 30s or 2m"
	// +optional
	Delay *metav1.Duration `json:"delay,omitempty"`
	// SkipWaitForDeleteTimeoutSeconds stops the wait for a pod that is still terminating this long after its grace period.
	// +kubebuilder:validation:Minimum=1
	// +optional
	SkipWaitForDeleteTimeoutSeconds *int32 `json:"skipWaitForDeleteTimeoutSeconds,omitempty"`
	// MaxGracePeriodSeconds caps the time that each pod has to shut down.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxGracePeriodSeconds *int64 `json:"maxGracePeriodSeconds,omitempty"`
	// AllowBarePods evicts pods that have no controller, and lets a machine be destroyed with skipped pods on it.
	// +optional
	AllowBarePods bool `json:"allowBarePods,omitempty"`
	// AllowLocalVolumeLoss lets a machine be destroyed although a bound PersistentVolume can be used only there.
	// +optional
	AllowLocalVolumeLoss bool `json:"allowLocalVolumeLoss,omitempty"`

	// HardReset has the provider reset the machine for each reboot, without shutting it down.
	// +optional
	HardReset bool `json:"hardReset,omitempty"`

	// SkipPods selects pods to leave on the node. It must not be empty.
	// +optional
	SkipPods *metav1.LabelSelector `json:"skipPods,omitempty"`
	// OnlyPods, if set, leaves every pod that it does not select.
	// +optional
	OnlyPods *metav1.LabelSelector `json:"onlyPods,omitempty"`

	// WaitForPods selects pods that are left to finish. It must not be empty.
	// +optional
	WaitForPods *metav1.LabelSelector `json:"waitForPods,omitempty"`
}

// Taint is a taint that a group gives its nodes.
type Taint struct {
	// Key is the taint's key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Key string `json:"key"`
	// Value is the taint's value.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Value string `json:"value,omitempty"`
	// Effect is NoSchedule, PreferNoSchedule or NoExecute. A node gets a NoExecute taint only once the group has
	// drained the pods that it would evict.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`
}

// Day is a day of the week.
// +kubebuilder:validation:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
type Day string

// Window is a weekly maintenance window.
type Window struct {
	// Days are those on which the window opens. Leave it out for every day. To stop a group, set spec.paused.
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	// +optional
	Days []Day `json:"days,omitempty"`
	// Start is when it opens, such as "22:00".
	// +kubebuilder:validation:Pattern=`^([01]?[0-9]|2[0-3]):[0-5][0-9]$`
	Start string `json:"start"`
	// End is when it closes. One that is not after the start falls on the next day.
	// +kubebuilder:validation:Pattern=`^([01]?[0-9]|2[0-3]):[0-5][0-9]$`
	End string `json:"end"`
	// TimeZone is an IANA name, such as Europe/Zurich.
	// +kubebuilder:default=UTC
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// GroupState sums a group up.
// +kubebuilder:validation:Enum=Running;Maintaining;Degraded
type GroupState string

// The values of status.state.
const (
	GroupRunning     GroupState = "Running"
	GroupMaintaining GroupState = "Maintaining"
	GroupDegraded    GroupState = "Degraded"
)

// NodeGroupStatus is what a group is now. `nodekeeper status GROUP` shows each machine.
type NodeGroupStatus struct {
	Audit `json:",inline"`

	// ObservedGeneration is the generation of the spec that this describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// State is Degraded if a node is not Ready for no planned reason, else Maintaining if anything is
	// joining, draining, rebooting or updating, else Running.
	// +optional
	State GroupState `json:"state,omitempty"`
	// Machines counts those that the provider runs or has on order. It is set only with spec.size.
	// +optional
	Machines int32 `json:"machines,omitempty"`
	// PoolError is why the provider's machines could not be counted.
	// +optional
	PoolError string `json:"poolError,omitempty"`
	// OrderError is why the provider did not take the order for the machines that are missing.
	// +optional
	OrderError string `json:"orderError,omitempty"`
	// ProvisioningError is why the provider cannot make a machine whose order it has taken. No more are ordered meanwhile.
	// +optional
	ProvisioningError string `json:"provisioningError,omitempty"`
	// PoolWarnings names the pool's settings under which the cloud may remove a machine without a drain.
	// +listType=atomic
	// +optional
	PoolWarnings []string `json:"poolWarnings,omitempty"`
	// Nodes counts the group's Nodes.
	// +optional
	Nodes int32 `json:"nodes"`
	// Ready counts those that are in service.
	// +optional
	Ready int32 `json:"ready"`
	// Outdated counts those that still need an update, a reboot or replacing.
	// +optional
	Outdated int32 `json:"outdated"`
	// Draining counts those that are being emptied or removed.
	// +optional
	Draining int32 `json:"draining,omitempty"`
	// Rebooting counts those that are being rebooted.
	// +optional
	Rebooting int32 `json:"rebooting,omitempty"`
	// Updating counts those that are being updated.
	// +optional
	Updating int32 `json:"updating,omitempty"`
	// ControlPlane is how many control-plane nodes the group had when it was last at its size.
	// It is never shrunk below a majority of that.
	// +optional
	ControlPlane int32 `json:"controlPlane,omitempty"`
	// Joining lists the machines that have no Node in the group.
	// +listType=atomic
	// +optional
	Joining []JoiningMachine `json:"joining,omitempty"`
	// OutsidePool names the group's Nodes that have no machine in the pool. They do not count towards its size.
	// +listType=atomic
	// +optional
	OutsidePool []string `json:"outsidePool,omitempty"`
	// MatchesBuild says that a suffix of spec.kubeletVersion is rolled out too. A group that was stored before nodekeeper
	// compared suffixes lacks it until its spec is edited.
	// +optional
	MatchesBuild bool `json:"matchesBuild,omitempty"`
	// Returning lists the nodes that have yet to be in service for spec.minReadySeconds.
	// +listType=atomic
	// +optional
	Returning []ReturningNode `json:"returning,omitempty"`
	// PassedOver lists the nodes that were busy when their turn came, and since when. spec.rollout.patience counts from then.
	// +listType=atomic
	// +optional
	PassedOver []NodeSince `json:"passedOver,omitempty"`

	// Expired lists the nodes that are being replaced because of spec.maxAge, and since when.
	// +listType=atomic
	// +optional
	Expired []NodeSince `json:"expired,omitempty"`

	// Waiting says what is blocked, and what would free it, with what needs a person first. At most 20 reasons are listed.
	// +listType=atomic
	// +optional
	Waiting []string `json:"waiting,omitempty"`
	// NeedsPerson says that only a person can end one of those waits.
	// +optional
	NeedsPerson bool `json:"needsPerson,omitempty"`
}

// NodeSince is a node, and the time at which its group listed it.
type NodeSince struct {
	// Name is the Node's.
	Name string `json:"name"`

	// Since is when it was listed.
	Since metav1.Time `json:"since"`
}

// ReturningNode is a node that is new or has been drained, and still counts as unavailable in its group's rollout.
type ReturningNode struct {
	// Name is the Node's.
	Name string `json:"name"`
	// InServiceSince is when the group first saw it in service. It is empty while the node is not.
	// +optional
	InServiceSince *metav1.Time `json:"inServiceSince,omitempty"`
}

// JoiningMachine is a machine of the pool that has no Node in the group.
type JoiningMachine struct {
	// ProviderID is the one that its Node will have.
	ProviderID string `json:"providerID"`
	// Node names the Node that it already has, if the group's selector misses that.
	// +optional
	Node string `json:"node,omitempty"`

	// Since is when the machine was first seen without a Node.
	Since metav1.Time `json:"since"`
}
