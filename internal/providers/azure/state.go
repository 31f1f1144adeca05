package azure

import (
	"errors"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// describe turns Azure's account of a VM into a Machine.
func describe(id, provisioning string, statuses []*armcompute.InstanceViewStatus, cannot ...provider.Operation) (provider.Machine, error) {
	if id == "" || provisioning == "" {
		return provider.Machine{}, errors.New("the answer describes no virtual machine")
	}
	power := powerState(statuses)
	detail := "PowerState/" + power
	if !strings.EqualFold(provisioning, "Succeeded") {
		detail += ", ProvisioningState/" + provisioning
	}
	return provider.Machine{State: state(strings.ToLower(provisioning), power), ID: id, Detail: detail, Cannot: cannot}, nil
}

func powerState(statuses []*armcompute.InstanceViewStatus) string {
	// Such a VM reads deallocated, but its pods go on when it is started.
	if slices.ContainsFunc(statuses, func(s *armcompute.InstanceViewStatus) bool {
		return strings.EqualFold(deref(deref(s).Code), "HibernationState/Hibernated")
	}) {
		return "hibernated"
	}
	for _, status := range statuses {
		if power, ok := strings.CutPrefix(strings.ToLower(deref(deref(status).Code)), "powerstate/"); ok {
			return power
		}
	}
	return "unknown"
}

func state(provisioning, power string) provider.State {
	failed := provisioning == "failed"
	switch {
	case !failed && provisioning != "succeeded":
		// The power state is only the last one known, and the operation under way may be a start.
		return provider.Changing
	case power == "stopped" || power == "deallocated":
		// This outranks Failed, because a reapply can power the VM on.
		return provider.Stopped
	case failed && (power == "running" || power == "unknown"):
		return provider.Failed
	case power == "running":
		return provider.Running
	default:
		return provider.Changing
	}
}

// deref reads one of the SDK's optional fields.
func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
