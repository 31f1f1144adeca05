package hosted_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/app/hosted"
)

func TestABadKubeconfigIsNotQuoted(t *testing.T) {
	const secret = "hunter2hunter2"
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte("token: *"+secret), 0o600))
	for _, value := range []string{path, "users:\n- user:\n    token: " + secret} {
		t.Setenv("KUBECONFIG", value)
		_, err := hosted.Handler(t.Context(), nil)
		require.ErrorContains(t, err, "KUBECONFIG")
		assert.NotContains(t, err.Error(), secret)
	}
}
