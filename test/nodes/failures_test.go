//go:build nodes

package nodes_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// bystander returns a worker that does not run the leader. It is never the first, whose name cluster.sh's own kube-proxy uses.
func (env environment) bystander() string {
	if env.hasSource() && env.leader().Spec.NodeName == env.workers[1] {
		return env.workers[2]
	}
	return env.workers[1]
}

// failOver cuts the power of nodes, and checks that a stateless and a stateful pod on the first of them start elsewhere.
func (env environment) failOver(app string, nodes ...string) {
	env.place(web(app+"-web"), nodes[0])
	env.place(db(app+"-db"), nodes[0])
	for _, node := range nodes {
		env.cutPower(node)
	}
	env.AwaitNotReady(nodes[0])
	marked := time.Now()
	env.AwaitServing(app+"-web", 1, nodes...)
	moved := env.AwaitServing(app+"-db", 1, nodes...)[0]
	env.T.Logf("both pods served again %.1f s after Kubernetes marked the node", time.Since(marked).Seconds())

	env.AwaitNode(nodes[0], "to be fenced", func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1alpha1.TaintOutOfService })
	})
	assert.Equal(env.T, nodes[0], env.writers(app + "-db")[0])
	assert.Len(env.T, env.writers(app+"-db"), 2, "it moved once, to %s", moved.Spec.NodeName)
}

// powerCut takes the Broker down too, if there is one and the source can do without it.
func powerCut(t *testing.T, env environment) {
	env.needsPowerSwitch()
	nodes, brokers := []string{env.bystander()}, env.Pods(t, client.MatchingLabels{"eventing.knative.dev/brokerRole": "ingress"})
	withBroker := len(brokers) > 0 && env.hasSource()
	if withBroker {
		nodes = append(nodes, brokers[0].Spec.NodeName)
		if slices.Contains(env.workers, nodes[1]) {
			nodes = nodes[1:]
		}
	}
	env.failOver("power-cut", nodes...)
	if withBroker {
		cluster.Eventually(t, "status to say that delivery fails", func() bool { return strings.Contains(env.run(env.cli("status")), "Delivery") })
	}
	env.restore(nodes...)
}

func leaderDies(t *testing.T, env environment) {
	env.needsPowerSwitch()
	if !env.hasSource() {
		t.Skip("skipped, because this overlay has no leader")
	}
	leader := env.leader()
	env.failOver("leader-dies", leader.Spec.NodeName)
	assert.NotEqual(t, leader.Name, env.leader().Name)
	env.restore(leader.Spec.NodeName)
}

func pulledCable(t *testing.T, env environment) {
	env.needsPowerSwitch()
	node := env.bystander()
	env.place(web("cable-web"), node)
	env.place(db("cable-db"), node)

	env.power("cut", node)
	env.AwaitServing("cable-web", 1, node)
	cluster.Eventually(t, "the stateful pod to wait", func() bool {
		return strings.Contains(env.run(env.cli("status")), "cable-db-0 must not run twice")
	})
	cluster.Eventually(t, "the guard to keep the Node", func() bool { return strings.Contains(env.tryDelete(node), "cable-db-0 may still be running there") })
	assert.Equal(t, []string{node}, env.writers("cable-db"))

	// Someone pulls the plug, and the provider never learns of it.
	env.power("off", node)
	env.run(env.cli("fence", node, "--yes"))
	moved := env.AwaitServing("cable-db", 1, node)[0]
	env.restore(node)
	assert.Equal(t, []string{node, moved.Spec.NodeName}, env.writers("cable-db"))
}

func vanishedMachine(t *testing.T, env environment) {
	env.needsPowerSwitch()
	node := env.bystander()
	env.place(db("vanished-db"), node)
	env.Load(t, build.Record(node))

	env.power("off", node)
	env.machine(node, provider.Gone)
	env.AwaitGone(build.Node(node))
	env.AwaitGone(build.Record(node))
	env.AwaitServing("vanished-db", 1, node)
	assert.Empty(t, env.Pods(t, cluster.On(node)))
	env.restore(node)
}
