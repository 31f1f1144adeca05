// Package provider defines how nodekeeper asks about, and acts on, the machine behind a Node.
//
// A provider implements [Provider] and any of the optional interfaces. Every method must return
// when its context ends. A method that changes a machine starts the change and does not wait for it.
package provider

import (
	"context"
	"errors"
)

// State is a machine's condition, in the terms that nodekeeper acts on.
type State string

const (
	// Running means powered on.
	Running State = "Running"
	// Stopped means powered off, and is taken as proof that nothing on the machine writes to a volume.
	Stopped State = "Stopped"
	// Failed means that provisioning has failed. The machine may be running.
	Failed State = "Failed"
	// Changing covers starting, stopping, updating and any state that the provider does not know.
	Changing State = "Changing"
	// Unknown means that the provider cannot tell whether the machine runs, but can still power it off, as at a PDU.
	Unknown State = "Unknown"
	// Gone means that the API itself says that the machine does not exist. Anything less is an error.
	Gone State = "Gone"
)

// Operation names something that can be done to a machine.
type Operation string

// The operations, one for each optional interface.
const (
	Reapply  Operation = "Reapply"
	Restart  Operation = "Restart"
	Reset    Operation = "Reset"
	PowerOff Operation = "PowerOff"
	Delete   Operation = "Delete"
)

var (
	// ErrNotMine means that the Node's machine is not this provider's. It says nothing about the machine.
	ErrNotMine = errors.New("the provider does not manage this node")
	// ErrRefused marks an operation that the API turned down and that repeating will not help,
	// such as one that is forbidden or unsupported. Time-outs and throttling are never refusals.
	ErrRefused = errors.New("refused")
	// ErrDisputed marks a look-up in which something called a running machine off. Until the provider finds
	// the machine running with no such doubt, Stopped is then no proof.
	ErrDisputed = errors.New("the answers disagree")
)

// Node is what a provider is told about a Kubernetes Node.
type Node struct {
	Name       string
	ProviderID string
	// SystemUUID is what the kubelet reports. It can be a reason to doubt which machine this is, but never the way to find one.
	SystemUUID string
}

// Machine is a provider's answer about one machine.
type Machine struct {
	State State
	// ID is the provider's own name for the machine. It may be empty when State is Gone.
	ID string
	// Detail is the provider's own name for the state, such as "PowerState/deallocated".
	Detail string
	// Cannot lists operations that the provider implements, but not for this machine.
	Cannot []Operation
	// Warning says why the provider might not be able to prove the machine off, as in "it has no fallback".
	Warning string
	// Partial says that something which could dispute the answer was not heard. Such an answer does not settle an [ErrDisputed].
	Partial bool
}

// Provider answers for the machines behind Nodes.
type Provider interface {
	// Lookup returns the node's machine, [ErrNotMine], or an error if the answer is unknown.
	Lookup(ctx context.Context, node Node) (Machine, error)
}

// Reapplier retries the provisioning of a Failed machine.
type Reapplier interface {
	Reapply(ctx context.Context, node Node) error
}

// Restarter reboots a machine gracefully: its operating system is asked to shut down first.
// A restart is not safe to repeat, so it must be sent at most once for each call.
type Restarter interface {
	Restart(ctx context.Context, node Node) error
}

// Resetter reboots a machine at once, as its reset button would. That works on a machine that has hung, and loses unwritten data.
// A reset must be sent at most once for each call, and must not power on a machine that is Stopped.
type Resetter interface {
	Reset(ctx context.Context, node Node) error
}

// Stopper powers a machine off. Doing so to a Stopped machine is no error.
type Stopper interface {
	PowerOff(ctx context.Context, node Node) error
}

// Deleter destroys a machine. Doing so to one that is Gone is no error.
type Deleter interface {
	Delete(ctx context.Context, node Node) error
}

// Pool is a set of like machines that a provider can add to, such as an Auto Scaling group.
type Pool struct {
	// Size counts the machines that exist or have been ordered. It is at least len(ProviderIDs).
	Size int
	// ProviderIDs lists, for each machine that is not being destroyed, the spec.providerID that its Node has or will have.
	ProviderIDs []string
	// Warnings names, in a sentence each, the pool's settings under which the cloud may remove a machine without a drain.
	Warnings []string
	// ProvisioningError is why a machine that has been ordered could not be made, such as a quota. Size counts such
	// a machine while the cloud keeps trying, and ProviderIDs does not list it. No more are ordered meanwhile.
	ProvisioningError string
}

// Scaler adds machines to pools and removes them. Grow and Remove are safe to repeat.
type Scaler interface {
	// Pool describes the named pool. A pool that does not exist is an error, never an empty pool.
	Pool(ctx context.Context, name string) (Pool, error)
	// Grow orders machines until the pool's Size is at least size. It never removes one.
	Grow(ctx context.Context, pool string, size int) error
	// Remove destroys the node's machine and lowers the pool's Size by one, so that nothing replaces it.
	// It returns [ErrNotMine] for a machine that exists outside the pool.
	Remove(ctx context.Context, pool string, node Node) error
}

// Hook is a cloud's pause before it terminates a machine, such as an Auto Scaling lifecycle hook.
type Hook struct {
	Pool  string `json:"pool"`
	Name  string `json:"name"`
	Token string `json:"token,omitempty"`
}

// HookCompleter lets a paused termination go on. Completing a hook that has ended is no error.
type HookCompleter interface {
	CompleteHook(ctx context.Context, node Node, hook Hook) error
}

// HookKeeper looks after a paused termination until it can go on.
type HookKeeper interface {
	HookCompleter
	// ExtendHook restarts the hook's time-out. Extending a hook that has ended is no error.
	ExtendHook(ctx context.Context, node Node, hook Hook) error
	// PendingHooks returns the hooks, without tokens, on which the machine's termination may be waiting, or none if it is not paused.
	PendingHooks(ctx context.Context, node Node) ([]Hook, error)
}
