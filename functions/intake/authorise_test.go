package intake_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestTheNarrowRoleAllowsOnlyRequestsThroughIntake(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("worker-1")
	token := caller(t, r, "narrow", "nodekeeper-intake-caller")
	cluster.Eventually(t, "the binding to take effect", func() bool { return ask(r, `{"node": "worker-1"}`, "Authorization", token).Code == http.StatusOK })
	assert.Equal(t, http.StatusForbidden, ask(r, `{"node": "worker-1", "then": "Destroy"}`, "Authorization", token).Code)
	for _, verb := range []string{"create", "patch", "delete"} {
		assert.False(t, r.Allows(t, "narrow", cluster.Access{Verb: verb, Group: "nodekeeper.io", Resource: "nodedrains"}), verb)
	}
}

func TestATokenMayBeBoundToNodekeepersAudience(t *testing.T) {
	r := functiontest.New(t)
	r.Nodes("worker-1")
	unbound := caller(t, r, "bound", "nodekeeper-requester")
	status := func(token string) int { return ask(r, `{"node": "worker-1"}`, "Authorization", token).Code }
	boundTo := func(audience string) string {
		return "Bearer " + strings.TrimSpace(r.Kubectl(t, "--namespace", cluster.Namespace, "create", "token", "bound", "--audience", audience))
	}
	cluster.Eventually(t, "the binding to take effect", func() bool { return status(unbound) == http.StatusOK })
	assert.Equal(t, http.StatusNoContent, status(boundTo("nodekeeper.io")))
	assert.Equal(t, http.StatusUnauthorized, status(boundTo("vault")))

	r.Settings.IntakeRequireAudience = true
	assert.Equal(t, http.StatusNoContent, status(boundTo("nodekeeper.io")))
	for _, token := range []string{unbound, "Bearer " + r.Config.BearerToken} {
		assertRefused(t, ask(r, `{"node": "worker-1"}`, "Authorization", token), http.StatusUnauthorized, "Kubernetes does not accept the bearer token for the audience nodekeeper.io")
	}
}
