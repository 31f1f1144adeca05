package azure

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzProviderID(f *testing.F) {
	const group = "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/"
	for _, id := range []string{group + "virtualMachines/vm", group + "virtualMachineScaleSets/set/virtualMachines/3", group, group + "virtualMachines/..", "aws://i-0abc"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		found, err := (&Provider{}).find(id)
		if err != nil {
			return
		}
		require.Equal(t, path.Base(id), path.Base(found.String()))
		// A server would resolve these, and so act on another resource.
		for segment := range strings.SplitSeq(id, "/") {
			require.NotContains(t, []string{".", ".."}, segment)
		}
	})
}
