package hack_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// setup-go forbids a switch of toolchain, so a tool such as ko cannot fetch the later patch release that it needs.
func TestTheWorkflowsInstallTheLatestPatchReleaseOfGo(t *testing.T) {
	module, err := os.ReadFile("../go.mod")
	require.NoError(t, err)
	minor := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(string(module))[1]
	paths, err := filepath.Glob("../.github/workflows/*")
	require.NoError(t, err)
	checked := 0
	for _, path := range paths {
		var workflow struct {
			Jobs map[string]struct {
				Steps []struct {
					Uses string
					With map[string]any
				}
			}
		}
		raw, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(raw, &workflow))
		for _, job := range workflow.Jobs {
			for _, step := range job.Steps {
				if strings.HasPrefix(step.Uses, "actions/setup-go@") {
					assert.Subset(t, step.With, map[string]any{"go-version": minor + ".x", "check-latest": true}, path)
					checked++
				}
			}
		}
	}
	assert.NotZero(t, checked)
}
