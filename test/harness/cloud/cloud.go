// Package cloud simulates a cloud behind the http provider's contract, for tests and the demo.
//
// It knows nothing of Kubernetes: [Hooks] tell its owner when to start and stop nodes.
package cloud

import (
	"encoding/hex"
	"net/http"
	"slices"
	"sync"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Token is the bearer token that every request must carry.
const Token = "simulated-cloud" //nolint:gosec // It guards only a simulation.

const scheme, ec2Prefix = "sim://", "aws:///simulated/i-"

// ProviderID returns the spec.providerID of the named machine's Node.
// The cloud disowns a Node whose providerID is set and has another scheme.
func ProviderID(name string) string { return scheme + name }

// InstanceID returns the name by which an EC2 notice knows a machine.
func InstanceID(name string) string { return "i-" + hex.EncodeToString([]byte(name)) }

// EC2ProviderID is a providerID that both the cloud and an EC2 notice take for the named machine's.
func EC2ProviderID(name string) string { return ec2Prefix + hex.EncodeToString([]byte(name)) }

// Machine is one simulated machine. It has the name of its Node.
type Machine struct {
	Name, Pool string
	State      provider.State
	Cannot     []provider.Operation
	// CanReset gives the machine a hard reset too, which fires the hook Restarted.
	CanReset bool
}

func (m Machine) supports(op provider.Operation) bool {
	return !slices.Contains(m.Cannot, op) && (op != provider.Reset || m.CanReset)
}

// Call is a request that had an effect. One that was turned down, or found its work done, is not a Call.
type Call struct {
	// Operation is Reapply, Restart, Reset, PowerOff, Delete or Create. Removal from a pool is a Delete.
	Operation string
	Machine   string
}

// Hooks report what requests do to machines. Each may be nil. They run before the request is
// answered and may call the Cloud's methods.
type Hooks struct {
	Created, Restarted, PoweredOff, Deleted func(Machine)
}

// Cloud is an [http.Handler] that holds machines and pools. It is safe for concurrent use.
type Cloud struct {
	hooks  Hooks
	routes http.Handler

	mu       sync.Mutex
	machines map[string]Machine
	pools    map[string]int // how many machines each pool has been grown by
	broken   map[string]bool
	calls    []Call
	failWith int
}

// New returns a cloud with no machines and no pools.
func New(hooks Hooks) *Cloud {
	c := &Cloud{hooks: hooks, machines: map[string]Machine{}, pools: map[string]int{}, broken: map[string]bool{}}
	c.routes = c.newRoutes()
	return c
}

// Set adds or replaces a machine, and adds its pool. An empty State means Running. It fires no hook.
func (c *Cloud) Set(m Machine) {
	if m.Pool != "" {
		c.AddPool(m.Pool)
	}
	if m.State == provider.Gone {
		c.Forget(m.Name)
		return
	}
	if m.State == "" {
		m.State = provider.Running
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.machines[m.Name] = m
}

// Forget makes a machine Gone. It fires no hook.
func (c *Cloud) Forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.machines, name)
}

// Get returns the named machine, unless it is Gone.
func (c *Cloud) Get(name string) (Machine, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m, ok := c.machines[name]
	return m, ok
}

// AddPool adds an empty pool, if there is none of that name.
func (c *Cloud) AddPool(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.pools[name]; !ok {
		c.pools[name] = 0
	}
}

// StayFailed sets whether a Reapply leaves the named machine Failed.
func (c *Cloud) StayFailed(name string, stay bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken[name] = stay
}

// Fail answers every request with the given HTTP status, until Fail(0).
func (c *Cloud) Fail(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failWith = status
}

// Calls returns the calls so far, oldest first.
func (c *Cloud) Calls() []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}
