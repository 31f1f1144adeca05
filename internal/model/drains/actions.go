package drains

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Effect is what a post-drain action does to its node.
type Effect int

// The effects. That of an action which this build does not know is zero.
const (
	// HandsOver leaves the drained node to whoever asked for it.
	HandsOver Effect = iota + 1
	// Restarts takes the node down for a while. A one-shot pod can do that.
	Restarts
	// Removes takes the node away for good.
	Removes
)

// Action describes one value of spec.then.
type Action struct {
	Then v1alpha1.Then
	// Disruption is what the history calls it.
	Disruption string
	Effect     Effect
	// OnMachine says that it acts on the machine, and not only on the Node.
	OnMachine bool
	// Reboots says that a request is for one boot, and is done when the boot ID has changed.
	Reboots bool
	// Updates says that it changes the kubelet's version.
	Updates bool

	// feasibility refuses, before the node is cordoned, what the machine or the install lacks. Each action OnMachine has one.
	feasibility func(Prerequisites, *v1alpha1.NodeDrain, *corev1.Node) Feasibility
}

// Actions has a row for each value of spec.then. The code that carries one out is in the function finish.
var Actions = []Action{
	{Then: v1alpha1.ThenHold, Disruption: "Drain", Effect: HandsOver},
	{Then: v1alpha1.ThenReboot, Disruption: "Reboot", Effect: Restarts, OnMachine: true, Reboots: true, feasibility: Prerequisites.reboot},
	{Then: v1alpha1.ThenUpdate, Disruption: "Update", Effect: Restarts, OnMachine: true, Updates: true, feasibility: Prerequisites.update},
	{Then: v1alpha1.ThenDeleteNode, Disruption: "DeleteNode", Effect: Removes},
	{Then: v1alpha1.ThenDestroy, Disruption: "Destroy", Effect: Removes, OnMachine: true, feasibility: Prerequisites.destroy},
}

// ActionOf returns the row of an action. One that has none, as after a downgrade, is refused by [Prerequisites.Feasibility].
func ActionOf(then v1alpha1.Then) Action {
	for _, a := range Actions {
		if a.Then == then {
			return a
		}
	}
	return Action{Then: then, Disruption: string(then)}
}

// Acts reports whether there is anything to do once the node is drained.
func (a Action) Acts() bool { return a.Effect != HandsOver }

// Restarts reports whether the node goes down, and comes back.
func (a Action) Restarts() bool { return a.Effect == Restarts }

// Removes reports whether the node goes for good.
func (a Action) Removes() bool { return a.Effect == Removes }

// Destroys reports whether its machine goes too.
func (a Action) Destroys() bool { return a.Removes() && a.OnMachine }

// ActionNames lists the values of spec.then.
func ActionNames() (names []string) {
	for _, a := range Actions {
		names = append(names, string(a.Then))
	}
	return names
}

// ParseThen reads a value of spec.then as people type it: in any case, and with or without a dash.
func ParseThen(s string) (v1alpha1.Then, error) {
	for _, a := range Actions {
		if strings.EqualFold(strings.ReplaceAll(strings.TrimSpace(s), "-", ""), string(a.Then)) {
			return a.Then, nil
		}
	}
	return "", fmt.Errorf("%.40q is none of %v", s, ActionNames())
}
