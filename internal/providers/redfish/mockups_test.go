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
	http.ServeFile(w, r, filepath.Join(m.dir, strings.TrimPrefix(r.URL.Path, "/redfish/v1"), "index.json"))
}

func TestEverySystemInDMTFsMockups(t *testing.T) {
	dir := os.Getenv("REDFISH_MOCKUPS")
	if dir == "" {
		t.Skip("skipped, because REDFISH_MOCKUPS does not name the folder mockups of DMTF's Redfish-Publications")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*/Systems/*/index.json"))
	require.NotEmpty(t, files)
	for _, file := range files {
		var published struct {
			UUID, PowerState string
			Actions          map[string]struct{ Target string }
		}
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(content, &published))
		t.Run(strings.TrimPrefix(filepath.Dir(file), dir), func(t *testing.T) {
			bmc, node := &mockup{dir: filepath.Join(file, "../../..")}, provider.Node{Name: "metal-1"}
			p, err := open(heading + entry(serve(t, bmc), node.Name, published.UUID))
			if published.UUID == "" {
				require.ErrorContains(t, err, "its uuid must be")
				return
			}
			require.NoError(t, err)
			machine, err := p.Lookup(t.Context(), node)
			t.Log(published, machine, err)
			require.NoError(t, err)
			assert.Equal(t, map[string]provider.State{"On": provider.Running, "Off": provider.Stopped}[published.PowerState], machine.State)
			require.NoError(t, p.PowerOff(t.Context(), node))
			assert.Equal(t, []string{published.Actions["#ComputerSystem.Reset"].Target + ` {"ResetType":"ForceOff"}`}, bmc.actions)
		})
	}
}
