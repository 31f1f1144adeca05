package cloud

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

var errNoPool = errors.New("no such pool")

// operate carries out op, and returns the machine if that had an effect.
// Given a pool, it acts only on a member.
func (c *Cloud) operate(op provider.Operation, name, pool string) ([]Machine, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	m, exists := c.machines[name]
	_, poolExists := c.pools[pool]
	switch {
	case pool != "" && !poolExists:
		return nil, errNoPool
	case !exists && op == provider.Delete:
		return nil, nil
	case !exists:
		return nil, fmt.Errorf("%s does not exist", name)
	case pool != "" && m.Pool != pool:
		return nil, provider.ErrNotMine
	case !m.supports(op):
		return nil, fmt.Errorf("%s does not support %s", name, op)
	case m.State == provider.Stopped && (op == provider.Restart || op == provider.Reset):
		return nil, fmt.Errorf("%s is powered off", name)
	case m.State == provider.Stopped && op == provider.PowerOff:
		return nil, nil
	}

	m.State = c.stateAfter(op, m)
	if m.State == provider.Gone {
		delete(c.machines, name)
	} else {
		c.machines[name] = m
	}
	c.calls = append(c.calls, Call{Operation: string(op), Machine: name})
	return []Machine{m}, nil
}

func (c *Cloud) stateAfter(op provider.Operation, m Machine) provider.State {
	switch {
	case op == provider.Delete:
		return provider.Gone
	case op == provider.PowerOff:
		return provider.Stopped
	case op == provider.Reapply && m.State == provider.Failed && !c.broken[m.Name]:
		return provider.Running
	default:
		return m.State
	}
}

// grow brings a pool up to size, and returns the machines that it made.
func (c *Cloud) grow(pool string, size int) ([]Machine, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if _, ok := c.pools[pool]; !ok {
		return nil, errNoPool
	}
	var created []Machine
	for range size - len(c.members(pool)) {
		m := Machine{Name: c.unusedName(pool), Pool: pool, State: provider.Running}
		c.machines[m.Name] = m
		c.calls = append(c.calls, Call{Operation: "Create", Machine: m.Name})
		created = append(created, m)
	}
	return created, nil
}

func (c *Cloud) unusedName(pool string) string {
	for {
		c.pools[pool]++
		name := fmt.Sprintf("%s-new-%d", pool, c.pools[pool])
		if _, taken := c.machines[name]; !taken {
			return name
		}
	}
}

// members returns the sorted providerIDs of a pool. The caller holds the lock.
func (c *Cloud) members(pool string) []string {
	ids := []string{}
	for _, m := range c.machines {
		if m.Pool == pool {
			ids = append(ids, ProviderID(m.Name))
		}
	}
	slices.Sort(ids)
	return ids
}
