// Package event names nodekeeper's CloudEvents and defines their payloads.
package event

import "k8s.io/apimachinery/pkg/types"

// Type is a CloudEvent type. Types are matched exactly.
type Type string

const (
	// NodeNotReady is about a Node whose Ready is False, Unknown or absent, or that has the unreachable taint.
	// With early failover, it is also about a Node that still reads Ready although its machine is proven off.
	NodeNotReady Type = "io.nodekeeper.node-not-ready"
	// NodeDeleted is about a Node UID that is gone.
	NodeDeleted Type = "io.nodekeeper.node-deleted"
	// NodeChanged is about a Node whose record, lifecycle conditions, or group's labels and taints are out of date.
	NodeChanged Type = "io.nodekeeper.node-changed"
	// NodeDrained is about a drained NodeDrain whose post-drain action is still to be done.
	NodeDrained Type = "io.nodekeeper.node-drained"
	// NodeReleased is about a Node with a mark of nodekeeper's that nothing needs any more.
	NodeReleased Type = "io.nodekeeper.node-released"
	// DrainRequested is about a NodeDrain that can move. With no Data.Drain it asks for a new one.
	DrainRequested Type = "io.nodekeeper.drain-requested"
	// EvictionRequested is about a Node with a pod that another tool has asked to evict, and that needs a replacement first.
	EvictionRequested Type = "io.nodekeeper.eviction-requested"
	// HookDue says that a DrainHook has a check to start or to follow. It names no object.
	HookDue Type = "io.nodekeeper.hook-due"
	// MachineDue says that it is time to ask the provider about a Node's machine.
	MachineDue Type = "io.nodekeeper.machine-due"
	// OutageChanged is about a Node whose pods' outage has begun, moved on or ended.
	OutageChanged Type = "io.nodekeeper.outage-changed"
	// GroupChanged is about a NodeGroup that is not as its spec says.
	GroupChanged Type = "io.nodekeeper.group-changed"
	// CloudNotice carries a cloud's warning about a machine. Its data is an EventBridge envelope, not a [Data].
	CloudNotice Type = "io.nodekeeper.cloud-notice"
	// NoticeDue is about a Node for which a cloud's earlier notice now calls for a step.
	NoticeDue Type = "io.nodekeeper.notice-due"
	// Alerts carries Alertmanager's webhook. Its data is that webhook's body, not a [Data].
	Alerts Type = "io.nodekeeper.alerts"
	// HealthChanged says that a NodeHealthPolicy has a step to take. It names no object, nor do the next five.
	HealthChanged Type = "io.nodekeeper.health-changed"
	// BrakeChanged says that a storm has begun or ended, and that this is yet to be recorded.
	BrakeChanged Type = "io.nodekeeper.brake-changed"
	// QueryDue says that it is time to run the queries of the Freezes.
	QueryDue Type = "io.nodekeeper.query-due"
	// AuditDue says that it is time to look for policies, groups and hooks that cover nothing.
	AuditDue Type = "io.nodekeeper.audit-due"
	// HistoryDue says that an entry of the history is out of date.
	HistoryDue Type = "io.nodekeeper.history-due"
	// NotificationDue says that the history has something that a person has yet to be told.
	NotificationDue Type = "io.nodekeeper.notification-due"
	// StepTaken is the reply of a function that changed something. Its data is a [Step].
	StepTaken Type = "io.nodekeeper.step-taken"
)

// Data is an event's payload. It only names objects: a function reads them afresh.
type Data struct {
	Node string `json:"node,omitempty"`
	// NodeUID limits the event to one Node. Without it, the event means whichever Node has the name now.
	NodeUID types.UID `json:"nodeUID,omitempty"`
	Drain   string    `json:"drain,omitempty"`
	Group   string    `json:"group,omitempty"`
}

// Subject is the CloudEvent subject: the node's name, or else the group's or the drain's.
func (d Data) Subject() string {
	switch {
	case d.Node != "":
		return d.Node
	case d.Group != "":
		return d.Group
	}
	return d.Drain
}

// Step is the payload of [StepTaken].
type Step struct {
	Data
	// DryRun says that the actions were only planned.
	DryRun  bool     `json:"dryRun,omitempty"`
	Actions []Action `json:"actions"`
}

// Action says what was done, to what, and on which evidence.
type Action struct {
	Function string `json:"function,omitempty"`
	Verb     string `json:"verb"`
	// Object is a kind and a name, such as "Pod shop/web-0".
	Object   string `json:"object"`
	Evidence string `json:"evidence,omitempty"`
}

// String returns the action as a short sentence.
func (a Action) String() string {
	if a.Evidence == "" {
		return a.Verb + " " + a.Object
	}
	return a.Verb + " " + a.Object + ": " + a.Evidence
}
