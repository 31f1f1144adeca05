package long

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestAProgramOfOnesOwnGetsTheSourceTheSettingsAndDryRun(t *testing.T) {
	s, dir := simulation.Bare(t), t.TempDir()
	goTool := func(args ...string) string { return runIn(t, cluster.Path("examples/rack"), nil, "go", args...) }
	assert.NotRegexp(t, "aws-sdk-go|azure-sdk-for-go", goTool("list", "-deps", "."))
	rack := filepath.Join(dir, "rack")
	goTool("build", "-o", rack, ".")
	t.Setenv("TEST_NODEKEEPER", rack)

	node := build.Node("n1")
	s.Add(t, node, build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
	s.MarkFailed("n1")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "n1"), []byte("off\n"), 0o600))
	s.Settings = []string{"NODEKEEPER_PROVIDER=rack", "RACK_DIR=" + dir}

	why, err := s.Command(t, rack, "why", "n1", "--verbose").CombinedOutput()
	require.NoError(t, err, string(why))
	assert.Regexp(t, `inspect +would +label Node n1: it is unreachable`, string(why))

	dryRun := s.Run("NODEKEEPER_DRY_RUN=true")
	cluster.Eventually(t, "the report", func() bool { return strings.Contains(dryRun.Log(), `"dryRun":true,"actions":[{"function":"inspect"`) })
	require.Zero(t, dryRun.Stop(t))
	s.Load(t, node)
	assert.NotContains(t, node.Labels, "example.com/inspect")

	s.Run()
	s.AwaitNode("n1", "to be labelled", func(n *corev1.Node) bool { return n.Labels["example.com/inspect"] == "true" })
	s.AwaitGone(build.Pod("db-0", "n1")) // only the rack provider's answer can have freed it
}
