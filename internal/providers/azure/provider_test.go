package azure_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/providers/azure"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
)

var node = provider.Node{ProviderID: standalone + "vm"}

// connect returns a provider whose Resource Manager is api, on loopback.
func connect(t *testing.T, api http.Handler) *azure.Provider {
	server := httptest.NewTLSServer(api)
	t.Cleanup(server.Close)
	return azure.NewWithCredential(&azfake.TokenCredential{}, azcore.ClientOptions{
		Transport: server.Client(),
		Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: server.URL, Audience: server.URL},
		}},
	})
}

func reject(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"error": {"code": "`+code+`", "message": "the\nreason"}}`)
	}
}

func TestConformance(t *testing.T) {
	for kind, prefix := range map[string]string{"standalone": standalone, "scale set": inScaleSet} {
		t.Run(kind, func(t *testing.T) {
			require.NoError(t, providertest.TestProvider(t.Context(), harness(t, prefix)))
		})
	}
}

func harness(t *testing.T, prefix string) providertest.Harness {
	s := newSubscription()
	return providertest.Harness{
		Provider: s.provider(),
		States:   []provider.State{provider.Running, provider.Stopped, provider.Failed, provider.Changing, provider.Gone},
		NewMachine: func(state provider.State) provider.Node {
			return s.add(prefix, map[provider.State]*fakeVM{
				provider.Running:  {provisioning: "Succeeded", power: "running"},
				provider.Stopped:  {provisioning: "Succeeded", power: "deallocated"},
				provider.Failed:   {provisioning: "Failed", power: "running"},
				provider.Changing: {provisioning: "Updating", power: "starting"},
			}[state])
		},
		Foreign: []provider.Node{{Name: "bare"}, {ProviderID: "aws:///us-east-1a/i-0123"}, {ProviderID: "azure://unmanaged"}},
		OutOfReach: []provider.Node{
			{ProviderID: strings.Replace(prefix, "/sub/", "/other/", 1) + "1"},
			{ProviderID: strings.Replace(prefix, "/rg/", "/other/", 1) + "1"},
			{ProviderID: prefix},
			{ProviderID: prefix + "1/extensions/agent"},
			{ProviderID: inScaleSet + "set_1"},
		},
		Restarts: func(node provider.Node) int { return s.vmOf(node).restarts },
		NewPool:  func() string { return s.addSet(prefix) },
		NodeOf:   func(id string) provider.Node { return provider.Node{ProviderID: id} },
		WithAPI:  func(api http.Handler) provider.Provider { return connect(t, api) },
	}
}

func TestStates(t *testing.T) {
	s := newSubscription()
	for _, tc := range []struct {
		provisioning, power string
		want                provider.State
		detail              string
	}{
		{"Succeeded", "running", provider.Running, "PowerState/running"},
		{"Succeeded", "stopped", provider.Stopped, "PowerState/stopped"},
		{"Succeeded", "hibernated", provider.Changing, "PowerState/hibernated"},
		{"Succeeded", "deallocating", provider.Changing, "PowerState/deallocating"},
		{"Succeeded", "", provider.Changing, "PowerState/unknown"},
		{"Failed", "", provider.Failed, "PowerState/unknown, ProvisioningState/Failed"},
		{"Failed", "stopping", provider.Changing, "PowerState/stopping, ProvisioningState/Failed"},
		{"Failed", "stopped", provider.Stopped, "PowerState/stopped, ProvisioningState/Failed"},
		{"Failed", "deallocated", provider.Stopped, "PowerState/deallocated, ProvisioningState/Failed"},
		{"Updating", "deallocated", provider.Changing, "PowerState/deallocated, ProvisioningState/Updating"},
		{"Deleting", "running", provider.Changing, "PowerState/running, ProvisioningState/Deleting"},
	} {
		m, err := s.provider().Lookup(t.Context(), s.add(standalone, &fakeVM{provisioning: tc.provisioning, power: tc.power}))
		require.NoError(t, err)
		assert.Equal(t, tc.want, m.State, tc.detail)
		assert.Equal(t, tc.detail, m.Detail)
	}
}

func TestProviderIDsIgnoreCase(t *testing.T) {
	s := newSubscription()
	m, err := s.provider().Lookup(t.Context(), s.add(strings.ToLower(inScaleSet), &fakeVM{provisioning: "Succeeded", power: "running"}))
	require.NoError(t, err)
	assert.Equal(t, provider.Running, m.State)
	assert.Equal(t, []provider.Operation{provider.Reapply}, m.Cannot)
}

func TestGoneInResourceManagersOwnFormat(t *testing.T) {
	for _, code := range []string{"ResourceNotFound", "NotFound", "ParentResourceNotFound"} {
		m, err := connect(t, reject(http.StatusNotFound, code)).Lookup(t.Context(), node)
		require.NoError(t, err)
		assert.Equal(t, provider.Machine{State: provider.Gone, Detail: code}, m)
	}
}

func TestErrors(t *testing.T) {
	for want, api := range map[string]http.Handler{
		"refused: 403 AuthorizationFailed": reject(403, "AuthorizationFailed"),
		"refused: 409 ScopeLocked":         reject(409, "ScopeLocked"),
		"409 OperationNotAllowed":          reject(409, "OperationNotAllowed"),
		"429 OperationNotAllowed":          reject(429, "OperationNotAllowed"),
		"404 ResourceGroupNotFound":        reject(404, "ResourceGroupNotFound"),
	} {
		assert.EqualError(t, connect(t, api).Delete(t.Context(), node), "delete rg/vm: "+want+": the reason")
	}
}

func TestAConflictIsNoPowerOff(t *testing.T) {
	s := newSubscription()
	err := s.provider().PowerOff(t.Context(), s.add(standalone, &fakeVM{provisioning: "Deleting", power: "running"}))
	assert.EqualError(t, err, "power off rg/1: 409 OperationNotAllowed")
}

func TestACredentialsFailureIsOneLine(t *testing.T) {
	credential := &azfake.TokenCredential{}
	credential.SetError(errors.New("authentication failed\n--------\nthe secret has expired"))
	_, err := azure.NewWithCredential(credential, azcore.ClientOptions{Transport: newSubscription()}).Lookup(t.Context(), node)
	assert.EqualError(t, err, "look up rg/vm: authentication failed the secret has expired")
}
