package cloud_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/providers/httpprovider"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

func send(c *cloud.Cloud, method, path, body string) int {
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+cloud.Token)
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	return w.Code
}

func TestOnlyEffectsAreLoggedAndHooked(t *testing.T) {
	var c *cloud.Cloud
	var seen []string
	note := func(what string) func(cloud.Machine) {
		return func(m cloud.Machine) {
			c.Get(m.Name) // Would deadlock if hooks ran under the lock.
			seen = append(seen, what+" "+m.Name)
		}
	}
	c = cloud.New(cloud.Hooks{Created: note("created"), Restarted: note("restarted"), PoweredOff: note("off"), Deleted: note("deleted")})
	c.Set(cloud.Machine{Name: "a", Pool: "web"})

	for _, path := range []string{
		"/pools/web/grow", "/pools/web/grow",
		"/machines/a/restart",
		"/machines/a/poweroff", "/machines/a/poweroff", "/machines/a/restart",
		"/pools/web/machines/a/remove", "/machines/a/delete",
	} {
		send(c, http.MethodPost, path, `{"size": 2}`)
	}

	assert.Equal(t, []string{"created web-new-1", "restarted a", "off a", "deleted a"}, seen)
	assert.Equal(t, []cloud.Call{{"Create", "web-new-1"}, {"Restart", "a"}, {"PowerOff", "a"}, {"Delete", "a"}}, c.Calls())
}

func TestStayFailed(t *testing.T) {
	for stay, want := range map[bool]provider.State{true: provider.Failed, false: provider.Running} {
		c := cloud.New(cloud.Hooks{})
		c.Set(cloud.Machine{Name: "a", State: provider.Failed})
		c.StayFailed("a", stay)

		assert.Equal(t, http.StatusAccepted, send(c, http.MethodPost, "/machines/a/reapply", ""))
		m, _ := c.Get("a")
		assert.Equal(t, want, m.State)
	}
}

func TestFail(t *testing.T) {
	c := cloud.New(cloud.Hooks{})
	c.Fail(http.StatusBadGateway)
	assert.Equal(t, http.StatusBadGateway, send(c, http.MethodGet, "/machines/a", ""))
	c.Fail(0)
	assert.Equal(t, http.StatusOK, send(c, http.MethodGet, "/machines/a", ""))
}

func connect(t *testing.T, c *cloud.Cloud) provider.Provider {
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	p, err := httpprovider.New(httpprovider.Config{URL: server.URL, Token: cloud.Token})
	require.NoError(t, err)
	return p
}

func TestOnlyAMachineThatIsGivenAResetHasOne(t *testing.T) {
	var restarted []string
	c := cloud.New(cloud.Hooks{Restarted: func(m cloud.Machine) { restarted = append(restarted, m.Name) }})
	p := connect(t, c)
	for name, canReset := range map[string]bool{"plain": false, "metal": true} {
		c.Set(cloud.Machine{Name: name, CanReset: canReset})
		m, err := machines.Ask(t.Context(), p, build.Node(name))
		require.NoError(t, err)
		assert.Equal(t, canReset, slices.Contains(machines.Operations(p, m), "Reset"))
		assert.Equal(t, canReset, machines.Do(t.Context(), p, provider.Reset, build.Node(name)) == nil)
	}
	assert.Equal(t, []string{"metal"}, restarted)
	assert.Equal(t, []cloud.Call{{"Reset", "metal"}}, c.Calls())
}

// The alert NodekeeperProviderFailing is a ratio of these calls, so answers about Fargate's Nodes would hide an outage.
func TestACallAboutANodeThatIsNotTheProvidersIsNotCounted(t *testing.T) {
	p := connect(t, cloud.New(cloud.Hooks{}))
	counted := func() []string {
		w := httptest.NewRecorder()
		metrics.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		return regexp.MustCompile(`(?m)^nodekeeper_provider_calls_total.*`).FindAllString(w.Body.String(), -1)
	}
	before := counted()
	_, err := machines.Ask(t.Context(), p, build.Node("fargate-1", build.With(func(n *corev1.Node) { n.Spec.ProviderID = "other://1" })))
	require.ErrorIs(t, err, provider.ErrNotMine)
	assert.Equal(t, before, counted())
}
