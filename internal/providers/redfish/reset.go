package redfish

import (
	"fmt"
	"slices"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// resetTypes has no forced type for Restart to fall back on, since that would reset a healthy machine unasked.
// PowerOff is forced, because a graceful shutdown does nothing to a machine that has hung.
var resetTypes = map[provider.Operation][]redfish.ResetType{
	provider.Restart:  {redfish.GracefulRestartResetType},
	provider.Reset:    {redfish.ForceRestartResetType, redfish.PowerCycleResetType},
	provider.PowerOff: {redfish.ForceOffResetType},
}

// actionInfo is where OpenBMC lists the values that an action takes.
type actionInfo struct {
	common.Entity
	Parameters []struct {
		Name            string
		AllowableValues []redfish.ResetType
	}
}

// allowedResets takes a system that does not say, or whose list cannot be read, to allow them all. The BMC can still refuse.
func (s *computerSystem) allowedResets() []redfish.ResetType {
	action := s.Actions.Reset
	if action.Target == "" {
		return nil
	}
	if len(action.Allows) > 0 {
		return action.Allows
	}
	if action.Info != "" {
		info, err := common.GetObject[actionInfo](s.GetClient(), action.Info)
		for i := 0; err == nil && i < len(info.Parameters); i++ {
			if p := info.Parameters[i]; p.Name == "ResetType" && len(p.AllowableValues) > 0 {
				return p.AllowableValues
			}
		}
	}
	return slices.Concat(resetTypes[provider.Restart], resetTypes[provider.Reset], resetTypes[provider.PowerOff])
}

// choose returns the first type for op that is allowed, or "".
func choose(allowed []redfish.ResetType, op provider.Operation) redfish.ResetType {
	for _, t := range resetTypes[op] {
		if slices.Contains(allowed, t) {
			return t
		}
	}
	return ""
}

func (s *computerSystem) reset(op provider.Operation) error {
	t := choose(s.allowedResets(), op)
	if t == "" {
		return fmt.Errorf("%w: the BMC allows none of %v", provider.ErrRefused, resetTypes[op])
	}
	// The ETag is the system's, and some BMCs turn down an action that has it.
	s.DisableEtagMatch(true)
	return s.Post(s.Actions.Reset.Target, struct{ ResetType redfish.ResetType }{t})
}
