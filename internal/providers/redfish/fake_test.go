package redfish_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/providers/redfish"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const systemsPath = "/redfish/v1/Systems"

type system struct {
	uuid, power string
	allows      []string
	resets      []string
}

// bmc serves the parts of DMTF's ServiceRoot and ComputerSystem schemas that the provider reads.
type bmc struct {
	mu      sync.Mutex
	systems map[string]*system
	// openBMC lists the reset types only in a resource of their own, as bmcweb does.
	openBMC bool
}

func newBMC() *bmc { return &bmc{systems: map[string]*system{}} }

func uuidOf(n int) string { return fmt.Sprintf("4c4c4544-0042-3510-8051-%012d", n) }

func (b *bmc) add(power string, allows ...string) provider.Node {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := len(b.systems) + 1
	name := fmt.Sprint("metal-", n)
	b.systems[name] = &system{uuid: uuidOf(n), power: power, allows: allows}
	return provider.Node{Name: name, SystemUUID: uuidOf(n)}
}

func (b *bmc) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	name, action, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, systemsPath+"/"), "/")
	user, password, _ := r.BasicAuth()
	switch s := b.systems[name]; {
	case r.URL.Path == "/redfish/v1/":
		_, _ = fmt.Fprintf(w, `{"@odata.id": "/redfish/v1/", "Systems": {"@odata.id": %q}}`, systemsPath)
	case user != "fence" || password != "0123":
		reject(w, http.StatusUnauthorized, "The credentials are wrong.")
	case r.URL.Path == systemsPath:
		var members []string
		for name := range b.systems {
			members = append(members, `{"@odata.id": "`+systemsPath+"/"+name+`"}`)
		}
		_, _ = fmt.Fprintf(w, `{"Members@odata.count": %d, "Members": [%s]}`, len(members), strings.Join(members, ","))
	case s == nil:
		reject(w, http.StatusNotFound, "There is no such resource.")
	case action == "ResetActionInfo":
		allows, _ := json.Marshal(s.allows)
		_, _ = fmt.Fprintf(w, `{"@odata.id": %q, "Parameters": [{"Name": "ResetType", "DataType": "String", "AllowableValues": %s}]}`, r.URL.Path, allows)
	case r.Method == http.MethodGet && b.openBMC:
		_, _ = fmt.Fprintf(w, `{"@odata.id": %q, "UUID": %q, "PowerState": %q, "Actions": {"#ComputerSystem.Reset":
			{"target": "%[1]s/Actions/ComputerSystem.Reset", "@Redfish.ActionInfo": "%[1]s/ResetActionInfo"}}}`, r.URL.Path, s.uuid, s.power)
	case r.Method == http.MethodGet:
		allows, _ := json.Marshal(s.allows)
		_, _ = fmt.Fprintf(w, `{"@odata.id": %q, "UUID": %q, "PowerState": %q,
			"OperatingSystem": {"@odata.id": "%[1]s/OperatingSystem"}, "Actions": {"#ComputerSystem.Reset":
			{"target": "%[1]s/Actions/ComputerSystem.Reset", "ResetType@Redfish.AllowableValues": %[4]s}}}`, systemsPath+"/"+name, s.uuid, s.power, allows)
	case action == "Actions/ComputerSystem.Reset":
		s.reset(w, r)
	default:
		reject(w, http.StatusMethodNotAllowed, "The method is not allowed.")
	}
}

func (s *system) reset(w http.ResponseWriter, r *http.Request) {
	var request struct{ ResetType string }
	_ = json.NewDecoder(r.Body).Decode(&request)
	if s.power == "Off" && request.ResetType == "ForceOff" {
		reject(w, http.StatusConflict, "The server is already powered off.")
		return
	}
	s.resets, s.power = append(s.resets, request.ResetType), "On"
	if request.ResetType == "ForceOff" {
		s.power = "Off"
	}
	w.WriteHeader(http.StatusNoContent)
}

func reject(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error": {"code": "Base.1.8.GeneralError", "message": "See ExtendedInfo.", "@Message.ExtendedInfo": [{"Message": %q}]}}`, message)
}

func serve(t *testing.T, api http.Handler) *httptest.Server {
	server := httptest.NewTLSServer(api)
	t.Cleanup(server.Close)
	return server
}

// entry is one machine of an inventory.
func entry(server *httptest.Server, node, uuid string) string {
	return fmt.Sprintf("  - {node: %s, url: %q, uuid: %s, fingerprint: %x}\n", node, server.URL, uuid, sha256.Sum256(server.Certificate().Raw))
}

const heading = "username: fence\npassword: 0123\nmachines:\n"

// connect returns a provider whose inventory has each system that the BMC has at the time, and one that it lacks.
func (b *bmc) connect(t *testing.T, api http.Handler) *redfish.Provider {
	server := serve(t, api)
	p, err := redfish.New(func() ([]byte, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		list := []string{heading, entry(server, "moved", uuidOf(999))}
		for _, name := range slices.Sorted(maps.Keys(b.systems)) {
			list = append(list, entry(server, name, b.systems[name].uuid))
		}
		return []byte(strings.Join(list, "")), nil
	})
	require.NoError(t, err)
	return p
}

func open(inventory string) (*redfish.Provider, error) {
	return redfish.New(func() ([]byte, error) { return []byte(inventory), nil })
}
