package gce

import (
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func FuzzProviderID(f *testing.F) {
	for _, id := range []string{"gce://p/europe-west1-b/vm", "gce://example.com:p/z/vm", "gce://../z/vm", "gce://p/z/vm?x", "aws:///i-1"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		i, err := instanceOf(provider.Node{ProviderID: id})
		if err != nil {
			return
		}
		require.Equal(t, id, i.providerID())
		// A server would resolve dots, and so act on another resource.
		resource := i.project + "/" + i.path()
		require.Equal(t, resource, path.Clean("/" + resource)[1:])
	})
}
