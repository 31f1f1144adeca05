package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/manual"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestEveryManifestInTheManualApplies(t *testing.T) {
	s, applied := simulation.Bare(t), 0
	// A dry run creates no namespace for the objects that follow it.
	s.Kubectl(t, "create", "namespace", "nodekeeper-sentinel")
	for path, page := range manual.Pages(t) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
			// An overlay is written as if it lay beside the checkout.
			dir, example := t.TempDir(), strings.ReplaceAll(block[1], "../nodekeeper/", "checkout/")
			require.NoError(t, os.Symlink(cluster.Path("."), filepath.Join(dir, "checkout")))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(example), 0o600))
			how := []string{"-f", filepath.Join(dir, "kustomization.yaml")}
			switch {
			case strings.Contains(example, "/knative/"), strings.Contains(example, "/monitoring"):
				assert.Regexp(t, "kind: (Trigger|PodMonitor)", s.Kubectl(t, "kustomize", dir)) // this cluster lacks their CRDs
				continue
			case regexp.MustCompile(`(?m)^resources:`).MatchString(example):
				how = []string{"-k", dir}
			case !regexp.MustCompile(`(?m)^kind:`).MatchString(example):
				continue // a fragment of another tool's object
			}
			out, err := s.TryKubectl(t, append([]string{"apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict"}, how...)...)
			require.NoError(t, err, "%s: %s", path, out)
			applied++
		}
	}
	assert.GreaterOrEqual(t, applied, 6)
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := manual.Pages(t)
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err, path)
			assert.Contains(t, append(manual.Anchors(pages[target]), ""), link[2], "%s links to %s", path, link[0])
		}
	}
}
