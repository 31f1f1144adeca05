package redfish_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// mockup serves one of DMTF's mock-ups, which has an index.json for each path, and keeps the actions that it is sent.
type mockup struct {
	dir     string
	actions []string
}

func (m *mockup) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		body, _ := io.ReadAll(r.Body)
		m.actions = append(m.actions, r.URL.Path+" "+string(body))
		w.WriteHeader(http.StatusNoContent)
		return
	}
	http.ServeFile(w, r, m.file(r.URL.Path))
}

func (m *mockup) file(path string) string {
	return filepath.Join(m.dir, strings.TrimPrefix(path, "/redfish/v1"), "index.json")
}

type publishedSystem struct {
	UUID, PowerState string
	Actions          map[string]struct{ Target string }
	Members          []struct {
		Path string `json:"@odata.id"`
	}
}

func (m *mockup) read(t *testing.T, path string) (s publishedSystem) {
	content, err := os.ReadFile(m.file(path))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &s))
	return s
}

func TestEverySystemInDMTFsMockups(t *testing.T) {
	dir := os.Getenv("REDFISH_MOCKUPS")
	if dir == "" {
		t.Skip("skipped, because REDFISH_MOCKUPS does not name the folder mockups of DMTF's Redfish-Publications")
	}
	collections, _ := filepath.Glob(filepath.Join(dir, "*/Systems/index.json"))
	require.NotEmpty(t, collections)
	outcomes := map[string]int{}
	for _, collection := range collections {
		bmc, uses := &mockup{dir: filepath.Join(collection, "../..")}, map[string]int{}
		members := bmc.read(t, systemsPath).Members
		for _, member := range members {
			uses[bmc.read(t, member.Path).UUID]++
		}
		for _, member := range members {
			t.Run(filepath.Base(bmc.dir)+member.Path, func(t *testing.T) {
				s := bmc.read(t, member.Path)
				outcomes[bmc.powerOff(t, s, uses[s.UUID] > 1)]++
			})
		}
	}
	t.Log(outcomes)
	assert.Positive(t, outcomes["powered off"])
}

// powerOff requires that the system is powered off if it can be told from the others and has the action, and that nothing is sent if not.
func (m *mockup) powerOff(t *testing.T, s publishedSystem, shared bool) (outcome string) {
	m.actions = nil
	node, target := provider.Node{Name: "metal-1"}, s.Actions["#ComputerSystem.Reset"].Target
	p, err := open(heading + entry(serve(t, m), node.Name, s.UUID))
	if strings.Trim(s.UUID, "0-") == "" {
		require.ErrorContains(t, err, "its uuid must be")
		return "has no UUID"
	}
	require.NoError(t, err)
	machine, err := p.Lookup(t.Context(), node)
	powerOffErr := p.PowerOff(t.Context(), node)
	if shared {
		require.ErrorContains(t, powerOffErr, "of the BMC's systems have the uuid")
		assert.Empty(t, m.actions)
		return "shares its UUID"
	}
	require.NoError(t, err)
	assert.Equal(t, map[string]provider.State{"On": provider.Running, "Off": provider.Stopped}[s.PowerState], machine.State)
	if target == "" {
		assert.Contains(t, machine.Cannot, provider.PowerOff)
		require.ErrorIs(t, powerOffErr, provider.ErrRefused)
		return "has no reset"
	}
	require.NoError(t, powerOffErr)
	assert.Equal(t, []string{target + ` {"ResetType":"ForceOff"}`}, m.actions)
	return "powered off"
}
