package long

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// runIn runs a command in dir, with this process's environment and more, and returns what it printed.
func runIn(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	// Without cgo it shares the build cache of the image.
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "CGO_ENABLED=0", "MAKEFLAGS="), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// requirePlugin requires that kubectl finds a working nodekeeper in dir.
func requirePlugin(t *testing.T, s *simulation.Simulation, dir string) {
	t.Helper()
	s.Add(t, build.Node("worker-1"))
	env := []string{"PATH=" + dir, "KUBECONFIG=" + s.Kubeconfig, "HOME=" + dir}
	require.Contains(t, runIn(t, dir, env, cluster.Program(t, "kubectl"), "nodekeeper", "plan", "worker-1"), "worker-1: the drain should finish")
}

func TestAReleaseIsReproducibleAndEachOfItsFilesWorks(t *testing.T) {
	s, archive := simulation.Bare(t), "nodekeeper_v1.2.3_linux_"+runtime.GOARCH+".tar.gz"
	release := func() (dir string) {
		dir = t.TempDir()
		runIn(t, cluster.Path("."), nil, "make", "release", "VERSION=v1.2.3", "IMAGE=registry.example.com/nodekeeper", "CLI_PLATFORMS=linux/"+runtime.GOARCH, "DIST="+dir)
		return filepath.Join(dir, "v1.2.3")
	}
	dir := release()
	assert.Equal(t, 4, strings.Count(runIn(t, release(), nil, "sha256sum", "--check", filepath.Join(dir, "checksums.txt")), ": OK"))

	runIn(t, dir, nil, "tar", "-xzf", archive)
	assert.Contains(t, runIn(t, dir, nil, "./nodekeeper", "version"), "nodekeeper v1.2.3 ")
	require.NoError(t, os.Symlink("nodekeeper", filepath.Join(dir, "kubectl-nodekeeper")))
	requirePlugin(t, s, dir)

	content, err := os.ReadFile(filepath.Join(dir, archive))
	require.NoError(t, err)
	assert.Contains(t, runIn(t, dir, nil, "cat", "krew.yaml"), fmt.Sprintf("/v1.2.3/%s\n      sha256: \"%x\"", archive, sha256.Sum256(content)))

	const image = "registry.example.com/nodekeeper:v1.2.3"
	assert.Contains(t, runIn(t, dir, []string{"HOME=" + dir}, cluster.Program(t, "helm"), "template", "nodekeeper-1.2.3.tgz"), image)
	assert.Contains(t, s.Kubectl(t, "apply", "--server-side", "--dry-run=server", "--output=yaml", "--filename", filepath.Join(dir, "nodekeeper.yaml")), image)
}

// git takes the module's URL to this checkout's last commit, and the other modules come from Go's cache.
func TestGoInstallsThePluginFromItsGitURL(t *testing.T) {
	const module = "github.com/nodekeeper/nodekeeper"
	s, dir := simulation.Bare(t), t.TempDir()
	commit, cache := runIn(t, cluster.Path("."), nil, "git", "rev-parse", "HEAD"), runIn(t, dir, nil, "go", "env", "GOMODCACHE")
	runIn(t, dir, []string{
		"GOBIN=" + dir, "GOPROXY=file://" + strings.TrimSpace(cache) + "/cache/download", "GONOPROXY=" + module, "GOSUMDB=off", "GOFLAGS=-trimpath",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + cluster.Path(".") + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/cmd/kubectl-nodekeeper@"+strings.TrimSpace(commit))
	requirePlugin(t, s, dir)
}
