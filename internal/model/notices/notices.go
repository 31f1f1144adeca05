// Package notices has what the functions that follow up a cloud's notices must agree on.
package notices

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// The causes of the drains that notices lead to.
const (
	Spot      = "spot"
	Rebalance = "rebalance"
	Lifecycle = "lifecycle"
	Stopping  = "stopping"
	Scheduled = "scheduled"
)

// LedTo reports whether a notice is the drain's cause.
func LedTo(d *v1alpha1.NodeDrain) bool {
	return slices.Contains([]string{Spot, Rebalance, Lifecycle, Stopping, Scheduled}, d.Labels[v1alpha1.LabelCause])
}

// HookPeriod is how often a lifecycle hook is seen to. The shortest time-out that one can have is 30 s.
const HookPeriod = 20 * time.Second

// annotation is on a NodeMachine. Only intake writes it.
const annotation = "nodekeeper.io/notices"

// Stored is what a cloud has said about a machine, for other functions to act on later.
type Stored struct {
	// StoppedAfter is the last renewal of the kubelet's Lease before the notice that the machine has stopped.
	StoppedAfter string `json:"stoppedAfter,omitempty"`
	// LeftWarmPool is when the machine last went from a warm pool back into service.
	LeftWarmPool time.Time     `json:"leftWarmPool,omitzero"`
	Maintenance  []Maintenance `json:"maintenance,omitempty"`
}

// Maintenance is one scheduled event, as its latest notice describes it.
type Maintenance struct {
	ID    string    `json:"id"`
	Kind  string    `json:"kind"`
	Start time.Time `json:"start"`
	// Until is when it is taken to be over, if no notice has said so.
	Until  time.Time `json:"until"`
	Closed bool      `json:"closed,omitempty"`
	// Sent orders the notices of one event, which a queue may deliver in any order.
	Sent time.Time `json:"sent"`
}

// Of returns what is stored on a NodeMachine, which may be nil. A damaged annotation is read as empty.
func Of(record *v1alpha1.NodeMachine) (stored Stored) {
	if record == nil || record.Annotations[annotation] == "" || json.Unmarshal([]byte(record.Annotations[annotation]), &stored) != nil {
		return Stored{}
	}
	return stored
}

// Store returns the action, if one is needed, that stores this on the NodeMachine.
func (s Stored) Store(record *v1alpha1.NodeMachine, evidence string) []function.Action {
	after := record.DeepCopy()
	raw, _ := json.Marshal(s) // its times came from JSON
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, annotation, string(raw))
	return function.Patch("note a notice on", record, after, evidence)
}

// Hook returns the lifecycle hook that waits for a drain, if there is one and it is nodekeeper's.
func Hook(d *v1alpha1.NodeDrain, settings function.Settings) (hook provider.Hook, ours bool) {
	if json.Unmarshal([]byte(d.Annotations[v1alpha1.AnnotationHook]), &hook) != nil {
		return hook, false
	}
	return hook, len(settings.LifecycleHooks) == 0 || slices.Contains(settings.LifecycleHooks, hook.Name)
}
