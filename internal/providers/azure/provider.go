// Package azure answers for Azure virtual machines, alone or in scale sets.
package azure

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// Provider talks to Azure Resource Manager. Each Node's providerID names its subscription.
type Provider struct {
	credential azcore.TokenCredential
	options    arm.ClientOptions
}

var _ interface {
	provider.Provider
	provider.Reapplier
	provider.Restarter
	provider.Stopper
	provider.Deleter
	provider.Scaler
} = (*Provider)(nil)

// New uses the SDK's default chain of credentials. It makes no network call.
func New(_ context.Context) (*Provider, error) {
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, fmt.Errorf("find Azure credentials: %w", explain(err))
	}
	return NewWithCredential(credential, azcore.ClientOptions{Cloud: cloudOf(os.Getenv("AZURE_AUTHORITY_HOST"))}), nil
}

// NewWithCredential uses the given credential, and the cloud and transport in options.
func NewWithCredential(credential azcore.TokenCredential, options azcore.ClientOptions) *Provider {
	// The SDK would repeat a restart, and sleep through a step's time. A failed step is run again anyway.
	options.Retry.MaxRetries = -1
	return &Provider{credential, arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true}}
}

// cloudOf returns the cloud that accepts the tokens of an authority.
func cloudOf(authorityHost string) cloud.Configuration {
	switch strings.Trim(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(authorityHost)), "https://"), "/") {
	case "login.chinacloudapi.cn", "login.partner.microsoftonline.cn":
		return cloud.AzureChina
	case "login.microsoftonline.us":
		return cloud.AzureGovernment
	}
	return cloud.AzurePublic
}

// Lookup implements [provider.Provider].
func (p *Provider) Lookup(ctx context.Context, node provider.Node) (provider.Machine, error) {
	var machine provider.Machine
	err := p.call(node, "look up", func(vm vm) (err error) {
		machine, err = vm.get(ctx)
		if apiErr := parse(err); apiErr.isGone() {
			machine, err = provider.Machine{State: provider.Gone, Detail: apiErr.code}, nil
		}
		return err
	})
	return machine, err
}

// Reapply implements [provider.Reapplier].
func (p *Provider) Reapply(ctx context.Context, node provider.Node) error {
	return p.call(node, "reapply", func(vm vm) error { return vm.reapply(ctx) })
}

// Restart implements [provider.Restarter].
func (p *Provider) Restart(ctx context.Context, node provider.Node) error {
	return p.call(node, "restart", func(vm vm) error { return vm.restart(ctx) })
}

// PowerOff implements [provider.Stopper]. It skips the guest's shutdown, as the guest has stopped answering.
func (p *Provider) PowerOff(ctx context.Context, node provider.Node) error {
	return p.call(node, "power off", func(vm vm) error {
		err := vm.powerOff(ctx)
		// Azure will not power off a VM that is deallocated.
		if parse(err).status == http.StatusConflict && isStopped(ctx, vm) {
			return nil
		}
		return err
	})
}

// Delete implements [provider.Deleter].
func (p *Provider) Delete(ctx context.Context, node provider.Node) error {
	return p.call(node, "delete", func(vm vm) error {
		if err := vm.delete(ctx); !parse(err).isGone() && !parse(err).isInactive() {
			return err
		}
		return nil
	})
}

// call runs do on the node's VM, and explains its error.
func (p *Provider) call(node provider.Node, verb string, do func(vm) error) error {
	vm, err := p.find(node.ProviderID)
	if err != nil {
		return err
	}
	if err := do(vm); err != nil {
		return fmt.Errorf("%s %s: %w", verb, vm, explain(err))
	}
	return nil
}

func isStopped(ctx context.Context, vm vm) bool {
	machine, err := vm.get(ctx)
	return err == nil && machine.State == provider.Stopped
}
