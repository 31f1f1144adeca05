package httpprovider

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

type cannedAnswer struct {
	status int
	body   string
}

func (a cannedAnswer) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: a.status, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func FuzzAnswer(f *testing.F) {
	f.Add(200, `{"state": "Gone", "id": "a\u001b", "operations": ["Restart"]}`, "n1")
	f.Add(200, `{"size": 1, "providerIDs": ["a"]}`, "../pools")
	f.Add(422, `{"code": "NotMine", "message": "\n"}`, "..")
	f.Fuzz(func(t *testing.T, status int, body, name string) {
		p := &Provider{base: "http://example.invalid", client: &http.Client{Transport: cannedAnswer{status, body}}}
		if machine, err := p.Lookup(t.Context(), provider.Node{Name: name, ProviderID: name}); err == nil {
			require.Equal(t, http.StatusOK, status)
			require.Contains(t, []provider.State{provider.Running, provider.Stopped, provider.Failed, provider.Changing, provider.Unknown, provider.Gone}, machine.State)
			require.False(t, strings.ContainsFunc(machine.Detail, unicode.IsControl))
		}
		if pool, err := p.Pool(t.Context(), name); err == nil {
			require.GreaterOrEqual(t, pool.Size, len(pool.ProviderIDs))
		}
	})
}
