//go:build nodes

package nodes_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// installEarly turns early failover on, and returns what tells nodekeeper, as EC2 would, that a node's machine has stopped.
func (env environment) installEarly(suspectAfter string) (notify func(node string)) {
	env.settings = maps.Clone(env.settings)
	env.settings["NODEKEEPER_SUSPECT_AFTER"] = suspectAfter
	env.install(cluster.Path("."))
	if !env.onKnative() {
		env.Kubectl(env.T, "rollout", "restart", "--namespace", cluster.Namespace, "deployment/nodekeeper")
		env.awaitReady()
	}
	require.NoError(env.T, client.IgnoreAlreadyExists(env.Create(env.T.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "nodekeeper-intake-caller"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: "default"}},
	})))
	token := strings.TrimSpace(env.Kubectl(env.T, "create", "token", "--namespace", namespace, "default", "--audience", "nodekeeper.io"))
	return func(node string) {
		// The Service would also send it to a replica on the dead node.
		answer, err := simulation.Post("http://"+env.leader().Status.PodIP+":8080", event.CloudNotice,
			build.StateChange(cloud.InstanceID(node), "stopped", time.Now()), "Authorization", "Bearer "+token)
		require.NoError(env.T, err)
		require.Equal(env.T, http.StatusOK, answer.Status, answer.Body)
	}
}

// cutPower turns a node off, and has the provider say so.
func (env environment) cutPower(node string) {
	env.power("off", node)
	env.machine(node, provider.Stopped)
}

func earlyFailover(t *testing.T, env environment) {
	env.needsPowerSwitch()
	if env.onKnative() {
		t.Skip("skipped, because the notice is posted to the leader of a plain install")
	}
	notify := env.installEarly("6s")
	node := env.bystander()
	env.place(db("early-db"), node)

	env.power("cut", node)
	notify(node)
	env.AwaitNotReady(node)
	env.power("heal", node)
	env.restore(node)
	require.Equal(t, []string{node}, env.writers("early-db"), "a pulled cable and a wrong notice move nothing")

	env.AwaitServing("early-db", 1)
	env.cutPower(node)
	moved := env.AwaitServing("early-db", 1, node)[0]
	cluster.Eventually(t, "the Event of an early fence", func() bool {
		return strings.Contains(strings.Join(env.Events(t, node), "\n"), "it still reads Ready")
	})
	env.restore(node)
	assert.Equal(t, []string{node, moved.Spec.NodeName}, env.writers("early-db"))
}
