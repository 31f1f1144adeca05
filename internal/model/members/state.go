package members

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// State sums up one machine of a group.
type State string

// The states.
const (
	Ready     State = "ready"
	Queued    State = "queued"
	Draining  State = "draining"
	Rebooting State = "rebooting"
	Updating  State = "updating"
	Joining   State = "joining"
	// NotReady is a node that is out of service for no planned reason.
	NotReady State = "not ready"
	// Abandoned is a machine that got no Node within NODEKEEPER_JOIN_TIMEOUT.
	Abandoned State = "did not join"
	// Unselected is a machine of the pool whose Node the group's selector misses.
	Unselected State = "not selected"
)

// Activity returns what the member's drain is doing: Draining, Rebooting, Updating, or "" for nothing.
func (m Member) Activity() State {
	if m.Drain == nil {
		return ""
	}
	switch state, action := drains.StateOf(m.Drain), drains.ActionOf(m.Drain.Spec.Then); {
	case state == drains.Failed:
		return ""
	case state == drains.Finishing && action.Updates:
		return Updating
	case state == drains.Finishing && action.Restarts():
		return Rebooting
	}
	return Draining
}

// State returns the member's state. A drain that is still queued does not explain why its node is out of service.
func (m Member) State(joinTimeout time.Duration, now time.Time) State {
	queued := m.Drain != nil && drains.StateOf(m.Drain) == drains.Queued
	switch activity := m.Activity(); {
	case activity != "" && !queued:
		return activity
	case m.InService && queued:
		return Queued
	case m.InService:
		return Ready
	case now.Before(m.CreationTimestamp.Add(joinTimeout)) && m.neverInService():
		return Joining
	}
	return NotReady
}

// neverInService tells a new node that is still starting from one that has failed.
func (m Member) neverInService() bool {
	neverReady := nodes.Condition(m.Node, corev1.NodeReady).Status != corev1.ConditionUnknown &&
		nodes.NotReadySince(m.Node).Sub(m.CreationTimestamp.Time) < time.Minute
	return nodes.Joining(m.Node) || nodes.Ready(m.Node) || neverReady
}

// StateWithoutNode returns the state of a machine of the pool that has no Node in the group.
func StateWithoutNode(m v1alpha1.JoiningMachine, joinTimeout time.Duration, now time.Time) State {
	switch {
	case m.Node != "":
		return Unselected
	case now.Before(m.Since.Add(joinTimeout)):
		return Joining
	}
	return Abandoned
}
