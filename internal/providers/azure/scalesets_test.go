package azure_test

import (
	"context"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9/fake"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const scaleSets = "/subscriptions/sub/resourceGroups/rg/providers/Microsoft.Compute/virtualMachineScaleSets/"

// addSet makes an empty scale set. It is flexible if its VMs are to be standalone.
func (s *subscription) addSet(prefix string) string {
	s.made++
	name, mode := "set-"+strconv.Itoa(s.made), armcompute.OrchestrationModeUniform
	if prefix == standalone {
		mode = armcompute.OrchestrationModeFlexible
	}
	s.sets[name] = &armcompute.VirtualMachineScaleSet{
		ID: new(scaleSets + name), Etag: new("1"), SKU: &armcompute.SKU{Name: new("Standard_D2s_v5"), Capacity: new(int64(0))},
		Properties: &armcompute.VirtualMachineScaleSetProperties{OrchestrationMode: &mode},
	}
	return scaleSets + name
}

// resize gives the resource group in upper case, as Azure often does.
func (s *subscription) resize(name string, capacity int64) {
	set, prefix := s.sets[name], standalone
	if *set.Properties.OrchestrationMode == armcompute.OrchestrationModeUniform {
		prefix = "azure://" + *set.ID + "/virtualMachines/"
	}
	for range capacity - *set.SKU.Capacity {
		vm := &fakeVM{provisioning: "Succeeded", power: "running", set: name}
		vm.id = strings.Replace(strings.TrimPrefix(s.add(prefix, vm).ProviderID, "azure://"), "/rg/", "/RG/", 1)
	}
	set.SKU.Capacity, set.Etag = &capacity, new(*set.Etag+"1")
}

func (s *subscription) setsServer() fake.VirtualMachineScaleSetsServer {
	type (
		got     = armcompute.VirtualMachineScaleSetsClientGetResponse
		updated = armcompute.VirtualMachineScaleSetsClientUpdateResponse
		deleted = armcompute.VirtualMachineScaleSetsClientDeleteInstancesResponse
	)
	return fake.VirtualMachineScaleSetsServer{
		Get: func(_ context.Context, _, name string, _ *armcompute.VirtualMachineScaleSetsClientGetOptions) (resp azfake.Responder[got], errResp azfake.ErrorResponder) {
			if set := s.sets[name]; set != nil {
				resp.SetResponse(http.StatusOK, got{VirtualMachineScaleSet: *set}, nil)
			} else {
				errResp.SetResponseError(http.StatusNotFound, "ResourceNotFound")
			}
			return resp, errResp
		},
		BeginUpdate: func(_ context.Context, _, name string, update armcompute.VirtualMachineScaleSetUpdate, o *armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions) (resp azfake.PollerResponder[updated], errResp azfake.ErrorResponder) {
			if o == nil || *o.IfMatch != *s.sets[name].Etag {
				errResp.SetResponseError(http.StatusPreconditionFailed, "PreconditionFailed")
				return resp, errResp
			}
			s.resize(name, *update.SKU.Capacity)
			resp.SetTerminalResponse(http.StatusOK, updated{}, nil)
			return resp, errResp
		},
		BeginDeleteInstances: func(_ context.Context, _, name string, ids armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs, _ *armcompute.VirtualMachineScaleSetsClientBeginDeleteInstancesOptions) (azfake.PollerResponder[deleted], azfake.ErrorResponder) {
			s.resize(name, *s.sets[name].SKU.Capacity-1)
			return begin[deleted](s, provider.Delete, *ids.InstanceIDs[0])
		},
	}
}

// pages gives each VM of a scale set a page of its own, after an empty one.
func pages[Page any](s *subscription, set string, page func(*fakeVM) Page) (resp azfake.PagerResponder[Page]) {
	resp.AddPage(http.StatusOK, *new(Page), nil)
	for _, name := range slices.Sorted(maps.Keys(s.vms)) {
		if s.vms[name].set == set {
			resp.AddPage(http.StatusOK, page(s.vms[name]), nil)
		}
	}
	return resp
}

type (
	uniformPage  = armcompute.VirtualMachineScaleSetVMsClientListResponse
	flexiblePage = armcompute.VirtualMachinesClientListResponse
)

func (s *subscription) listUniform(_, set string, _ *armcompute.VirtualMachineScaleSetVMsClientListOptions) azfake.PagerResponder[uniformPage] {
	return pages(s, set, func(vm *fakeVM) (page uniformPage) {
		page.Value = []*armcompute.VirtualMachineScaleSetVM{{ID: &vm.id, Properties: &armcompute.VirtualMachineScaleSetVMProperties{ProvisioningState: &vm.provisioning}}}
		return page
	})
}

func (s *subscription) listFlexible(_ string, o *armcompute.VirtualMachinesClientListOptions) azfake.PagerResponder[flexiblePage] {
	set := path.Base(strings.TrimSuffix(*o.Filter, "'"))
	return pages(s, set, func(vm *fakeVM) (page flexiblePage) {
		page.Value = []*armcompute.VirtualMachine{{ID: &vm.id, Properties: &armcompute.VirtualMachineProperties{
			ProvisioningState: &vm.provisioning, VirtualMachineScaleSet: &armcompute.SubResource{ID: s.sets[set].ID},
		}}}
		return page
	})
}

func TestAScaleSetNamesItsVMsAsTheirNodesDoAndLeavesOutThoseBeingDeleted(t *testing.T) {
	s := newSubscription()
	set := s.addSet(inScaleSet)
	s.resize(path.Base(set), 2)
	s.vms["3"].provisioning = "Deleting"
	s.resize(path.Base(set), 1)

	pool, err := s.provider().Pool(t.Context(), set)
	require.NoError(t, err)
	assert.Equal(t, provider.Pool{Size: 1, ProviderIDs: []string{"azure://" + set + "/virtualMachines/2"}}, pool)
	require.NoError(t, s.provider().Remove(t.Context(), set, provider.Node{ProviderID: "azure://" + set + "/virtualMachines/3"}))
	assert.EqualValues(t, 1, *s.sets[path.Base(set)].SKU.Capacity)
}

func TestAScaleSetThatReplacesVMsByItselfIsWarnedOf(t *testing.T) {
	s := newSubscription()
	set := s.addSet(inScaleSet)
	properties := s.sets[path.Base(set)].Properties
	properties.AutomaticRepairsPolicy = &armcompute.AutomaticRepairsPolicy{Enabled: new(true)}
	properties.ResiliencyPolicy = &armcompute.ResiliencyPolicy{AutomaticZoneRebalancingPolicy: &armcompute.AutomaticZoneRebalancingPolicy{Enabled: new(true)}}
	pool, err := s.provider().Pool(t.Context(), set)
	require.NoError(t, err)
	require.Len(t, pool.Warnings, 2)
	assert.Contains(t, pool.Warnings[0], "may replace a VM while it reboots")
	assert.Contains(t, pool.Warnings[1], "may delete a VM that is not drained")
}

func TestOverprovisioningAndAutomaticUpgradesAreWarnedOf(t *testing.T) {
	s := newSubscription()
	set := s.addSet(inScaleSet)
	properties := s.sets[path.Base(set)].Properties
	warnings := func(overprovision bool, mode armcompute.UpgradeMode, osUpgrades bool) []string {
		properties.Overprovision = &overprovision
		properties.UpgradePolicy = &armcompute.UpgradePolicy{Mode: &mode, AutomaticOSUpgradePolicy: &armcompute.AutomaticOSUpgradePolicy{EnableAutomaticOSUpgrade: &osUpgrades}}
		pool, err := s.provider().Pool(t.Context(), set)
		require.NoError(t, err)
		return pool.Warnings
	}
	assert.Empty(t, warnings(false, armcompute.UpgradeModeManual, false))
	for _, mode := range []armcompute.UpgradeMode{armcompute.UpgradeModeAutomatic, armcompute.UpgradeModeRolling} {
		all := warnings(true, mode, true)
		require.Len(t, all, 3)
		assert.Contains(t, all[0], "overprovisioning")
		assert.Contains(t, all[1], "upgrade policy")
		assert.Contains(t, all[2], "OS image upgrades")
	}
}

func TestAnInactiveVMIsDeletedButNotGone(t *testing.T) {
	p := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, `{"error": {"code": "InvalidParameter", "target": "instanceIds",
			"message": "The provided instanceId 3 is not an active Virtual Machine Scale Set VM instanceId."}}`)
	}))
	vm := provider.Node{ProviderID: inScaleSet + "3"}
	require.NoError(t, p.Delete(t.Context(), vm))
	require.Error(t, p.PowerOff(t.Context(), vm))
	m, err := p.Lookup(t.Context(), vm)
	require.Error(t, err)
	assert.Empty(t, m.State)
	assert.ErrorIs(t, connect(t, reject(http.StatusBadRequest, "InvalidParameter")).Delete(t.Context(), vm), provider.ErrRefused)
}
