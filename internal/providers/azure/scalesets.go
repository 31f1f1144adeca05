package azure

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

var scaleSetPattern = regexp.MustCompile(`(?i)^/subscriptions/([\w-]+)/resourceGroups/([^/]*[^/.])/providers/Microsoft\.Compute/virtualMachineScaleSets/([^/]*[^/.])$`)

// scaleSet is a Virtual Machine Scale Set, uniform or flexible, as it has just been read.
type scaleSet struct {
	armcompute.VirtualMachineScaleSet
	client                    *armcompute.VirtualMachineScaleSetsClient
	subscription, group, name string
	// members and leaving list providerIDs. The VMs that are being deleted are not members.
	members, leaving []string
}

func (s *scaleSet) size() int { return max(int(*s.SKU.Capacity), len(s.members)) }

// Pool implements [provider.Scaler]. A pool's name is a scale set's resource ID.
func (p *Provider) Pool(ctx context.Context, name string) (provider.Pool, error) {
	s, err := p.scaleSet(ctx, name)
	if err != nil {
		return provider.Pool{}, err
	}
	pool, properties := provider.Pool{Size: s.size(), ProviderIDs: s.members}, deref(s.Properties)
	if deref(deref(properties.AutomaticRepairsPolicy).Enabled) {
		pool.Warnings = append(pool.Warnings, "the scale set's automatic repairs may replace a VM while it reboots: suspend them for a rollout")
	}
	if deref(deref(deref(properties.ResiliencyPolicy).AutomaticZoneRebalancingPolicy).Enabled) {
		pool.Warnings = append(pool.Warnings, "after a removal, automatic zone rebalancing may delete a VM that is not drained: turn it off, or use a scale set for each zone")
	}
	if deref(properties.Overprovision) {
		pool.Warnings = append(pool.Warnings, "overprovisioning starts spare VMs, and may delete one that has joined and is not drained: turn it off")
	}
	upgrades := deref(properties.UpgradePolicy)
	if mode := deref(upgrades.Mode); mode == armcompute.UpgradeModeAutomatic || mode == armcompute.UpgradeModeRolling {
		pool.Warnings = append(pool.Warnings, "after a change to the scale set, its upgrade policy may restart VMs that are not drained: set the mode to Manual")
	}
	if deref(deref(upgrades.AutomaticOSUpgradePolicy).EnableAutomaticOSUpgrade) {
		pool.Warnings = append(pool.Warnings, "automatic OS image upgrades reimage VMs that are not drained: turn them off")
	}
	return pool, nil
}

// Grow implements [provider.Scaler]. The write is a compare-and-swap, so it cannot lower a capacity that has been raised meanwhile.
func (p *Provider) Grow(ctx context.Context, pool string, size int) error {
	s, err := p.scaleSet(ctx, pool)
	if err != nil || s.size() >= size {
		return err
	}
	sku := *s.SKU
	sku.Capacity = new(int64(size))
	_, err = s.client.BeginUpdate(ctx, s.group, s.name, armcompute.VirtualMachineScaleSetUpdate{SKU: &sku},
		&armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions{IfMatch: s.Etag})
	return s.explain("grow", err)
}

// Remove implements [provider.Scaler].
func (p *Provider) Remove(ctx context.Context, pool string, node provider.Node) error {
	if _, err := p.find(node.ProviderID); err != nil {
		return err
	}
	s, err := p.scaleSet(ctx, pool)
	isNode := func(id string) bool { return strings.EqualFold(id, node.ProviderID) }
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(s.leaving, isNode):
		return nil
	case slices.ContainsFunc(s.members, isNode):
		ids := armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: []*string{new(path.Base(node.ProviderID))}}
		_, err = s.client.BeginDeleteInstances(ctx, s.group, s.name, ids, nil)
		if parse(err).isInactive() {
			return nil
		}
		return s.explain("remove "+path.Base(node.ProviderID)+" from", err)
	}
	machine, err := p.Lookup(ctx, node)
	if err != nil || machine.State == provider.Gone {
		return err
	}
	return fmt.Errorf("%s is not in scale set %s: %w", path.Base(node.ProviderID), s.name, provider.ErrNotMine)
}

func (s *scaleSet) explain(verb string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s scale set %s/%s: %w", verb, s.group, s.name, explain(err))
}

func (p *Provider) scaleSet(ctx context.Context, id string) (s *scaleSet, err error) {
	match := scaleSetPattern.FindStringSubmatch(strings.TrimSpace(id))
	if match == nil {
		return nil, fmt.Errorf("%w: set the group's spec.pool to a scale set's resource ID, as `az vmss show --query id` prints it, and not %.80q", provider.ErrRefused, id)
	}
	s = &scaleSet{subscription: match[1], group: match[2], name: match[3]}
	s.client, err = armcompute.NewVirtualMachineScaleSetsClient(s.subscription, p.credential, &p.options)
	if err != nil {
		return nil, err
	}
	resp, err := s.client.Get(ctx, s.group, s.name, nil)
	s.VirtualMachineScaleSet = resp.VirtualMachineScaleSet
	if err == nil && deref(s.SKU).Capacity == nil {
		err = errors.New("the answer gives no capacity")
	}
	if err != nil {
		return nil, s.explain("read", err)
	}
	list := p.listUniform
	if deref(deref(s.Properties).OrchestrationMode) == armcompute.OrchestrationModeFlexible {
		list = p.listFlexible
	}
	err = list(ctx, s)
	slices.Sort(s.members)
	return s, s.explain("list the VMs of", err)
}

func (p *Provider) listUniform(ctx context.Context, s *scaleSet) error {
	client, err := armcompute.NewVirtualMachineScaleSetVMsClient(s.subscription, p.credential, &p.options)
	if err != nil {
		return err
	}
	return eachPage(ctx, client.NewListPager(s.group, s.name, nil), func(page armcompute.VirtualMachineScaleSetVMsClientListResponse) {
		for _, vm := range page.Value {
			s.add(deref(vm).ID, deref(deref(vm).Properties).ProvisioningState)
		}
	})
}

// listFlexible lists plain VMs, because those are the IDs that the Nodes of a flexible scale set have.
func (p *Provider) listFlexible(ctx context.Context, s *scaleSet) error {
	client, err := armcompute.NewVirtualMachinesClient(s.subscription, p.credential, &p.options)
	if err != nil {
		return err
	}
	options := &armcompute.VirtualMachinesClientListOptions{Filter: new("'virtualMachineScaleSet/id' eq '" + deref(s.ID) + "'")}
	return eachPage(ctx, client.NewListPager(s.group, options), func(page armcompute.VirtualMachinesClientListResponse) {
		for _, vm := range page.Value {
			if properties := deref(deref(vm).Properties); strings.EqualFold(deref(deref(properties.VirtualMachineScaleSet).ID), deref(s.ID)) {
				s.add(vm.ID, properties.ProvisioningState)
			}
		}
	})
}

var resourceGroup = regexp.MustCompile(`(?i)/resourceGroups/[^/]+`)

// add writes the resource group in lower case, as Azure's cloud controller does in a providerID.
func (s *scaleSet) add(id, provisioning *string) {
	providerID := "azure://" + resourceGroup.ReplaceAllLiteralString(deref(id), "/resourceGroups/"+strings.ToLower(s.group))
	if strings.EqualFold(deref(provisioning), "Deleting") {
		s.leaving = append(s.leaving, providerID)
	} else {
		s.members = append(s.members, providerID)
	}
}

func eachPage[Page any](ctx context.Context, pager *runtime.Pager[Page], visit func(Page)) error {
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}
