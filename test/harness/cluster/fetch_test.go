package cluster_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// fetch runs the script without conda, against a release site whose programs hold their own names.
func fetch(t *testing.T, tampered string, env ...string) (dir, out string, err error) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name, isSum := strings.CutSuffix(path.Base(r.URL.Path), ".sha256"); {
		case isSum:
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(name)))
		case name == tampered:
			fmt.Fprint(w, "something else")
		default:
			fmt.Fprint(w, name)
		}
	}))
	defer site.Close()
	dir = t.TempDir()
	cmd := exec.CommandContext(t.Context(), cluster.Path("test/tools/fetch.sh"), "kube-apiserver", dir)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CONDA=none", "KUBERNETES_RELEASES=" + site.URL}, env...)
	printed, err := cmd.CombinedOutput()
	return dir, string(printed), err
}

func TestKubernetesComesFromTheReleaseWithoutConda(t *testing.T) {
	dir, out, err := fetch(t, "")
	require.NoError(t, err, out)
	content, err := os.ReadFile(filepath.Join(dir, "kube-scheduler"))
	require.NoError(t, err)
	assert.Equal(t, "kube-scheduler", string(content))

	again, out, err := fetch(t, "kubectl", "KUBERNETES_BIN="+dir)
	require.NoError(t, err, "a folder that is named comes first: %s", out)
	assert.FileExists(t, filepath.Join(again, "kubectl"))
}

func TestADownloadThatDoesNotMatchItsSumIsNotUsed(t *testing.T) {
	dir, out, err := fetch(t, "kube-apiserver")
	require.Error(t, err)
	assert.Contains(t, out, "kube-apiserver does not match its SHA-256")
	assert.NoFileExists(t, filepath.Join(dir, "kube-apiserver"))
}
