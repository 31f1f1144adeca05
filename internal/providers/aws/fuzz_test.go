package aws

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func FuzzProviderID(f *testing.F) {
	for _, id := range []string{"aws:///us-west-2a/i-0abc", "aws://i-0abc", "aws:///us-west-21a/i-0abc", "aws:///us-west-2a/x/fargate", "gce://a"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		p := &Provider{region: "us-west-2"}
		if found, err := p.instanceOf(provider.Node{ProviderID: id}); err == nil {
			require.True(t, strings.HasSuffix(id, "/"+found.id))
			require.Regexp(t, `^(us-west-2\D|$)`, found.zone)
			again, err := p.instanceOf(provider.Node{ProviderID: found.providerID()})
			require.NoError(t, err)
			require.Equal(t, found, again)
		}
	})
}
