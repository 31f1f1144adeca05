package metrics_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

const rules = "../../deploy/monitoring/alerts.yaml"

func TestAlertsFireWhenTheyShould(t *testing.T) {
	for _, args := range [][]string{{"check", "rules", rules}, {"test", "rules", "testdata/alerts_test.yaml"}} {
		out, err := exec.CommandContext(t.Context(), cluster.Program(t, "promtool"), args...).CombinedOutput()
		require.NoError(t, err, string(out))
	}
}

func TestAlertsUseOnlyMetricsThatExist(t *testing.T) {
	var defined []string
	for _, d := range metrics.Definitions {
		defined = append(defined, d.Name)
	}
	content, err := os.ReadFile(rules)
	require.NoError(t, err)
	used := regexp.MustCompile(`nodekeeper_\w+`).FindAllString(string(content), -1)
	require.NotEmpty(t, used)
	assert.Subset(t, defined, used)
}
