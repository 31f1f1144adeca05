package httpprovider_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/providers/httpprovider"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/pkg/provider/providertest"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

var node = provider.Node{Name: "a"}

func serve(t *testing.T, api http.Handler) string {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	return server.URL
}

func mustNew(t *testing.T, config httpprovider.Config) *httpprovider.Provider {
	t.Helper()
	p, err := httpprovider.New(config)
	require.NoError(t, err)
	return p
}

func connect(t *testing.T, api http.Handler) *httpprovider.Provider {
	return mustNew(t, httpprovider.Config{URL: serve(t, api), Token: cloud.Token})
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestConformance(t *testing.T) {
	for name, machine := range map[string]cloud.Machine{
		"every operation": {CanReset: true},
		"no reset":        {},
		"look-ups only":   {Cannot: []provider.Operation{provider.Reapply, provider.Restart, provider.PowerOff, provider.Delete}},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, providertest.TestProvider(t.Context(), harness(t, machine)))
		})
	}
}

func harness(t *testing.T, machine cloud.Machine) providertest.Harness {
	sim := cloud.New(cloud.Hooks{})
	made := 0
	newName := func() string {
		made++
		return fmt.Sprint("name-", made)
	}
	return providertest.Harness{
		Provider: connect(t, sim),
		States:   []provider.State{provider.Running, provider.Stopped, provider.Failed, provider.Changing, provider.Gone},
		NewMachine: func(state provider.State) provider.Node {
			name := newName()
			sim.Set(cloud.Machine{Name: name, State: state, Cannot: machine.Cannot, CanReset: machine.CanReset})
			return provider.Node{Name: name, ProviderID: cloud.ProviderID(name)}
		},
		Foreign: []provider.Node{{Name: "theirs", ProviderID: "gce://project/zone/theirs"}},
		Restarts: func(node provider.Node) (n int) {
			for _, call := range sim.Calls() {
				if call.Machine == node.Name && (call.Operation == "Restart" || call.Operation == "Reset") {
					n++
				}
			}
			return n
		},
		NewPool: func() string {
			name := newName()
			sim.AddPool(name)
			return name
		},
		NodeOf: func(id string) provider.Node {
			return provider.Node{Name: strings.TrimPrefix(id, cloud.ProviderID("")), ProviderID: id}
		},
		WithAPI: func(api http.Handler) provider.Provider { return connect(t, api) },
	}
}

func TestAStateAloneIsAnAnswer(t *testing.T) {
	m, err := connect(t, answer(200, `{"state": "Running"}`)).Lookup(t.Context(), node)
	require.NoError(t, err)
	assert.Equal(t, provider.Machine{
		State: provider.Running, ID: "a",
		Cannot: []provider.Operation{provider.Reapply, provider.Restart, provider.Reset, provider.PowerOff, provider.Delete},
	}, m)
}

func TestLookupErrors(t *testing.T) {
	for want, api := range map[string]http.Handler{
		`the answer has no known state: "gone"`:  answer(200, `{"state": "gone"}`),
		"404 Not Found":                          answer(404, `{"state": "Gone", "code": "NotMine"}`),
		"503 Service Unavailable: BMC is asleep": answer(503, `{"message": "BMC is\nasleep"}`),
		"the answer is over 1048576 bytes":       answer(200, `{"state": "Gone"}`+strings.Repeat(" ", 1<<20)),
		"want status 200, got 302 Found":         http.RedirectHandler(serve(t, answer(200, `{"state": "Gone"}`)), http.StatusFound),
	} {
		_, err := connect(t, api).Lookup(t.Context(), node)
		assert.EqualError(t, err, "GET /machines/a: "+want)
	}
}

func TestOnly202AcceptsAnOperation(t *testing.T) {
	err := connect(t, answer(200, "")).PowerOff(t.Context(), node)
	assert.EqualError(t, err, "POST /machines/a/poweroff: want status 202, got 200 OK")
}

func TestAPoolCannotBeSmallerThanItsMachines(t *testing.T) {
	_, err := connect(t, answer(200, `{"size": 1, "providerIDs": ["a", "b"]}`)).Pool(t.Context(), "web")
	assert.EqualError(t, err, "GET /pools/web: the answer needs a size of at least its 2 providerIDs")
}

func TestNamesStayInTheirSegment(t *testing.T) {
	requests := make(chan string, 4)
	p := mustNew(t, httpprovider.Config{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.RequestURI
		w.WriteHeader(http.StatusAccepted)
	})) + "/v1/"})

	require.NoError(t, p.Remove(t.Context(), "a/b", provider.Node{Name: "c?d", ProviderID: "x://e&f"}))
	assert.Equal(t, "/v1/pools/a%2Fb/machines/c%3Fd/remove?providerID=x%3A%2F%2Fe%26f", <-requests)
	for _, name := range []string{"", ".", ".."} {
		assert.ErrorContains(t, p.Grow(t.Context(), name, 1), "is not a valid name")
	}
}

func TestTheTokenFileCanRotate(t *testing.T) {
	path := file(t, "old")
	p := mustNew(t, httpprovider.Config{URL: serve(t, cloud.New(cloud.Hooks{})), TokenFile: path})
	_, err := p.Lookup(t.Context(), node)
	require.ErrorContains(t, err, "401 Unauthorized")
	require.NotErrorIs(t, err, provider.ErrRefused)

	require.NoError(t, os.WriteFile(path, []byte(cloud.Token+"\n"), 0o600))
	_, err = p.Lookup(t.Context(), node)
	assert.NoError(t, err)
}

func TestCAFile(t *testing.T) {
	server := httptest.NewTLSServer(answer(200, `{"state": "Running"}`))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})

	_, err := mustNew(t, httpprovider.Config{URL: server.URL}).Lookup(t.Context(), node)
	require.ErrorContains(t, err, "certificate")
	_, err = mustNew(t, httpprovider.Config{URL: server.URL, CAFile: file(t, string(ca))}).Lookup(t.Context(), node)
	assert.NoError(t, err)
}

// New sends nothing, so none of these hosts is contacted.
func TestNew(t *testing.T) {
	const secure, plain = "https://bmc.invalid", "http://bmc.invalid"
	for _, config := range []httpprovider.Config{
		{URL: plain},
		{URL: secure, Token: "t"},
		{URL: "http://localhost:8080", Token: "t"},
		{URL: "http://[::1]:8080", Token: "t"},
	} {
		mustNew(t, config)
	}
	for _, bad := range []struct {
		config httpprovider.Config
		want   string
	}{
		{httpprovider.Config{}, "must have the form"},
		{httpprovider.Config{URL: "bmc.invalid:443"}, "must have the form"},
		{httpprovider.Config{URL: "https://me@bmc.invalid"}, "no user, query or fragment"},
		{httpprovider.Config{URL: secure + "?a=b"}, "no user, query or fragment"},
		{httpprovider.Config{URL: plain, Token: "t"}, "over plain http"},
		{httpprovider.Config{URL: "http://localhost.invalid", TokenFile: file(t, "t")}, "over plain http"},
		{httpprovider.Config{URL: plain, CAFile: "ca"}, "needs an https URL"},
		{httpprovider.Config{URL: secure, Token: "t", TokenFile: "f"}, "not both"},
		{httpprovider.Config{URL: secure, TokenFile: file(t, "\n")}, "is empty"},
		{httpprovider.Config{URL: secure, TokenFile: t.TempDir()}, "read the token"},
		{httpprovider.Config{URL: secure, CAFile: file(t, "text")}, "no PEM certificate"},
	} {
		_, err := httpprovider.New(bad.config)
		assert.ErrorContains(t, err, bad.want)
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	const secret = "hunter2"
	echo := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer(401, fmt.Sprintf(`{"message": "%s may not get %s"}`, r.Header.Get("Authorization"), r.RequestURI))(w, r)
	}))
	for _, config := range []httpprovider.Config{{URL: echo, Token: secret}, {URL: echo, TokenFile: file(t, secret)}, {URL: echo + "/" + secret}} {
		_, err := mustNew(t, config).Lookup(t.Context(), node)
		require.ErrorContains(t, err, "may not get")
		assert.NotContains(t, err.Error(), secret)
	}
	_, err := httpprovider.New(httpprovider.Config{URL: echo, TokenFile: secret})
	require.ErrorContains(t, err, "no such file")
	assert.NotContains(t, err.Error(), secret, "the token may have been given in place of its file")
}
