package azure

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// vm hides that Azure has two APIs for a virtual machine. Its operations start a change,
// and drop the poller that would wait for it.
type vm interface {
	fmt.Stringer
	get(ctx context.Context) (provider.Machine, error)
	reapply(ctx context.Context) error
	restart(ctx context.Context) error
	powerOff(ctx context.Context) error
	delete(ctx context.Context) error
}

// Resource IDs ignore case. A scale set's VMs are numbered; those of a flexible scale set have standalone IDs.
var providerIDPattern = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)/providers/Microsoft\.Compute/` +
	`(?:virtualMachines/([^/]+)|virtualMachineScaleSets/([^/]+)/virtualMachines/(\d+))$`)

// find returns the VM that a providerID names, without asking whether it exists.
func (p *Provider) find(providerID string) (vm, error) {
	if !strings.HasPrefix(strings.ToLower(providerID), "azure:///subscriptions/") {
		return nil, provider.ErrNotMine
	}
	match := providerIDPattern.FindStringSubmatch(providerID)
	// A server would resolve a "." or ".." in the request's path, and so act on another resource.
	if match == nil || slices.Contains(match, ".") || slices.Contains(match, "..") {
		return nil, fmt.Errorf("providerID %q names no virtual machine", providerID)
	}
	subscription, group, name, scaleSet, instance := match[1], match[2], match[3], match[4], match[5]
	if scaleSet != "" {
		client, err := armcompute.NewVirtualMachineScaleSetVMsClient(subscription, p.credential, &p.options)
		return scaleSetVM{client, group, scaleSet, instance}, err
	}
	client, err := armcompute.NewVirtualMachinesClient(subscription, p.credential, &p.options)
	return standaloneVM{client, group, name}, err
}

type standaloneVM struct {
	client      *armcompute.VirtualMachinesClient
	group, name string
}

func (v standaloneVM) String() string { return v.group + "/" + v.name }

func (v standaloneVM) get(ctx context.Context) (provider.Machine, error) {
	resp, err := v.client.Get(ctx, v.group, v.name,
		&armcompute.VirtualMachinesClientGetOptions{Expand: new(armcompute.InstanceViewTypesInstanceView)})
	if err != nil {
		return provider.Machine{}, err
	}
	properties := deref(resp.Properties)
	return describe(deref(resp.ID), deref(properties.ProvisioningState), deref(properties.InstanceView).Statuses)
}

func (v standaloneVM) reapply(ctx context.Context) error {
	_, err := v.client.BeginReapply(ctx, v.group, v.name, nil)
	return err
}

func (v standaloneVM) restart(ctx context.Context) error {
	_, err := v.client.BeginRestart(ctx, v.group, v.name, nil)
	return err
}

func (v standaloneVM) powerOff(ctx context.Context) error {
	_, err := v.client.BeginPowerOff(ctx, v.group, v.name,
		&armcompute.VirtualMachinesClientBeginPowerOffOptions{SkipShutdown: new(true)})
	return err
}

func (v standaloneVM) delete(ctx context.Context) error {
	_, err := v.client.BeginDelete(ctx, v.group, v.name, nil)
	return err
}

type scaleSetVM struct {
	client                    *armcompute.VirtualMachineScaleSetVMsClient
	group, scaleSet, instance string
}

func (v scaleSetVM) String() string { return v.group + "/" + v.scaleSet + "/" + v.instance }

func (v scaleSetVM) get(ctx context.Context) (provider.Machine, error) {
	resp, err := v.client.Get(ctx, v.group, v.scaleSet, v.instance,
		&armcompute.VirtualMachineScaleSetVMsClientGetOptions{Expand: new(armcompute.InstanceViewTypesInstanceView)})
	if err != nil {
		return provider.Machine{}, err
	}
	properties := deref(resp.Properties)
	return describe(deref(resp.ID), deref(properties.ProvisioningState), deref(properties.InstanceView).Statuses, provider.Reapply)
}

// reapply has no counterpart here. The nearest, an upgrade to the scale set's latest model, can change the VM's image.
func (scaleSetVM) reapply(context.Context) error {
	return fmt.Errorf("%w: Azure cannot reapply one VM of a scale set", provider.ErrRefused)
}

func (v scaleSetVM) restart(ctx context.Context) error {
	_, err := v.client.BeginRestart(ctx, v.group, v.scaleSet, v.instance, nil)
	return err
}

func (v scaleSetVM) powerOff(ctx context.Context) error {
	_, err := v.client.BeginPowerOff(ctx, v.group, v.scaleSet, v.instance,
		&armcompute.VirtualMachineScaleSetVMsClientBeginPowerOffOptions{SkipShutdown: new(true)})
	return err
}

func (v scaleSetVM) delete(ctx context.Context) error {
	_, err := v.client.BeginDelete(ctx, v.group, v.scaleSet, v.instance, nil)
	return err
}
