package cluster_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// One module at another version would have a first `make demo` compile all of client-go twice.
func TestEtcdAndKwokShareTheirLibrariesWithNodekeeper(t *testing.T) {
	versions := func(dir, packages string) map[string]string {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-C", cluster.Path(dir), "-deps", "-f", "{{with .Module}}{{.Path}}@{{.Version}}{{end}}", packages).Output()
		require.NoError(t, err)
		modules := map[string]string{}
		for _, module := range strings.Fields(string(out)) {
			path, version, _ := strings.Cut(module, "@")
			modules[path] = version
		}
		return modules
	}
	own, tools := versions(".", "./cmd/kubectl-nodekeeper"), versions("test/tools", "tool")
	require.Contains(t, own, "k8s.io/client-go")
	require.Contains(t, tools, "k8s.io/client-go")
	for path, version := range own {
		if theirs, shared := tools[path]; shared {
			assert.Equal(t, version, theirs, "go.mod and test/tools/go.mod must agree on %s", path)
		}
	}
}
