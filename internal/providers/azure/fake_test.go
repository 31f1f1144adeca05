package azure_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9/fake"

	"github.com/nodekeeper/nodekeeper/internal/providers/azure"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	standalone = "azure:///subscriptions/sub/resourceGroups/rg/providers/Microsoft.Compute/virtualMachines/"
	inScaleSet = "azure:///subscriptions/sub/resourceGroups/rg/providers/Microsoft.Compute/virtualMachineScaleSets/set/virtualMachines/"
)

type fakeVM struct {
	provisioning, power string
	restarts            int
	// id and set are those of a scale set's member.
	id, set string
}

// subscription holds the VMs, by name or instance ID, behind the SDK's fake servers.
type subscription struct {
	vms     map[string]*fakeVM
	sets    map[string]*armcompute.VirtualMachineScaleSet
	made    int
	servers *fake.ServerFactoryTransport
}

func newSubscription() *subscription {
	s := &subscription{vms: map[string]*fakeVM{}, sets: map[string]*armcompute.VirtualMachineScaleSet{}}
	s.servers = fake.NewServerFactoryTransport(&fake.ServerFactory{
		VirtualMachinesServer:           s.standaloneServer(),
		VirtualMachineScaleSetVMsServer: s.scaleSetServer(),
		VirtualMachineScaleSetsServer:   s.setsServer(),
	})
	return s
}

func (s *subscription) provider() *azure.Provider {
	return azure.NewWithCredential(&azfake.TokenCredential{}, azcore.ClientOptions{Transport: s})
}

// add makes a VM, or only a name for one if vm is nil.
func (s *subscription) add(prefix string, vm *fakeVM) provider.Node {
	s.made++
	name := fmt.Sprint(s.made)
	if vm != nil {
		s.vms[name] = vm
	}
	return provider.Node{Name: "node-" + name, ProviderID: prefix + name}
}

func (s *subscription) vmOf(node provider.Node) *fakeVM { return s.vms[path.Base(node.ProviderID)] }

// Do plays Resource Manager's front door, as the fake servers ignore the subscription.
func (s *subscription) Do(req *http.Request) (*http.Response, error) {
	switch {
	case !strings.HasPrefix(req.URL.Path, "/subscriptions/sub/"):
		return notFound(req, "SubscriptionNotFound"), nil
	case !strings.HasPrefix(req.URL.Path, "/subscriptions/sub/resourceGroups/rg/"):
		return notFound(req, "ResourceGroupNotFound"), nil
	default:
		return s.servers.Do(req)
	}
}

func notFound(req *http.Request, code string) *http.Response {
	return &http.Response{Request: req, StatusCode: http.StatusNotFound, Header: http.Header{"X-Ms-Error-Code": {code}}, Body: http.NoBody}
}

func (vm *fakeVM) statuses(expand *armcompute.InstanceViewTypes) []*armcompute.InstanceViewStatus {
	if vm.power == "" || expand == nil {
		return nil
	}
	if vm.power == "hibernated" {
		return []*armcompute.InstanceViewStatus{{Code: new("PowerState/deallocated")}, {Code: new("HibernationState/Hibernated")}}
	}
	return []*armcompute.InstanceViewStatus{{Code: new("ProvisioningState/" + vm.provisioning)}, {Code: new("PowerState/" + vm.power)}}
}

func get[T any](s *subscription, name, missing string, view func(*fakeVM) T) (resp azfake.Responder[T], errResp azfake.ErrorResponder) {
	if vm, ok := s.vms[name]; ok {
		resp.SetResponse(http.StatusOK, view(vm), nil)
	} else {
		errResp.SetResponseError(http.StatusNotFound, missing)
	}
	return resp, errResp
}

// begin applies an operation at once, but never reports its end: the provider must not wait for that.
func begin[T any](s *subscription, op provider.Operation, name string) (resp azfake.PollerResponder[T], errResp azfake.ErrorResponder) {
	vm, ok := s.vms[name]
	switch {
	case !ok:
		errResp.SetResponseError(http.StatusNotFound, "ResourceNotFound")
	case op == provider.Delete:
		delete(s.vms, name)
	case vm.power == "deallocated" || vm.provisioning == "Deleting":
		errResp.SetResponseError(http.StatusConflict, "OperationNotAllowed")
	case op == provider.PowerOff:
		vm.power = "stopped"
	case op == provider.Restart:
		vm.restarts++
	case op == provider.Reapply:
		vm.provisioning = "Succeeded"
	}
	resp.AddNonTerminalResponse(http.StatusAccepted, nil)
	return resp, errResp
}

func (s *subscription) standaloneServer() fake.VirtualMachinesServer {
	type (
		got       = armcompute.VirtualMachinesClientGetResponse
		reapplied = armcompute.VirtualMachinesClientReapplyResponse
		restarted = armcompute.VirtualMachinesClientRestartResponse
		stopped   = armcompute.VirtualMachinesClientPowerOffResponse
		deleted   = armcompute.VirtualMachinesClientDeleteResponse
	)
	return fake.VirtualMachinesServer{
		NewListPager: s.listFlexible,
		Get: func(_ context.Context, _, name string, o *armcompute.VirtualMachinesClientGetOptions) (azfake.Responder[got], azfake.ErrorResponder) {
			return get(s, name, "ResourceNotFound", func(vm *fakeVM) got {
				return got{VirtualMachine: armcompute.VirtualMachine{ID: &name, Properties: &armcompute.VirtualMachineProperties{
					ProvisioningState: &vm.provisioning,
					InstanceView:      &armcompute.VirtualMachineInstanceView{Statuses: vm.statuses(o.Expand)},
				}}}
			})
		},
		BeginReapply: func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginReapplyOptions) (azfake.PollerResponder[reapplied], azfake.ErrorResponder) {
			return begin[reapplied](s, provider.Reapply, name)
		},
		BeginRestart: func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginRestartOptions) (azfake.PollerResponder[restarted], azfake.ErrorResponder) {
			return begin[restarted](s, provider.Restart, name)
		},
		BeginPowerOff: func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginPowerOffOptions) (azfake.PollerResponder[stopped], azfake.ErrorResponder) {
			return begin[stopped](s, provider.PowerOff, name)
		},
		BeginDelete: func(_ context.Context, _, name string, _ *armcompute.VirtualMachinesClientBeginDeleteOptions) (azfake.PollerResponder[deleted], azfake.ErrorResponder) {
			return begin[deleted](s, provider.Delete, name)
		},
	}
}

func (s *subscription) scaleSetServer() fake.VirtualMachineScaleSetVMsServer {
	type (
		got       = armcompute.VirtualMachineScaleSetVMsClientGetResponse
		restarted = armcompute.VirtualMachineScaleSetVMsClientRestartResponse
		stopped   = armcompute.VirtualMachineScaleSetVMsClientPowerOffResponse
		deleted   = armcompute.VirtualMachineScaleSetVMsClientDeleteResponse
	)
	return fake.VirtualMachineScaleSetVMsServer{
		NewListPager: s.listUniform,
		Get: func(_ context.Context, _, _, id string, o *armcompute.VirtualMachineScaleSetVMsClientGetOptions) (azfake.Responder[got], azfake.ErrorResponder) {
			return get(s, id, "NotFound", func(vm *fakeVM) got {
				return got{VirtualMachineScaleSetVM: armcompute.VirtualMachineScaleSetVM{ID: &id, Properties: &armcompute.VirtualMachineScaleSetVMProperties{
					ProvisioningState: &vm.provisioning,
					InstanceView:      &armcompute.VirtualMachineScaleSetVMInstanceView{Statuses: vm.statuses(o.Expand)},
				}}}
			})
		},
		BeginRestart: func(_ context.Context, _, _, id string, _ *armcompute.VirtualMachineScaleSetVMsClientBeginRestartOptions) (azfake.PollerResponder[restarted], azfake.ErrorResponder) {
			return begin[restarted](s, provider.Restart, id)
		},
		BeginPowerOff: func(_ context.Context, _, _, id string, _ *armcompute.VirtualMachineScaleSetVMsClientBeginPowerOffOptions) (azfake.PollerResponder[stopped], azfake.ErrorResponder) {
			return begin[stopped](s, provider.PowerOff, id)
		},
		BeginDelete: func(_ context.Context, _, _, id string, _ *armcompute.VirtualMachineScaleSetVMsClientBeginDeleteOptions) (azfake.PollerResponder[deleted], azfake.ErrorResponder) {
			return begin[deleted](s, provider.Delete, id)
		},
	}
}
