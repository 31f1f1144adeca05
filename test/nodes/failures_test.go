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
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
)

// bystander returns a worker that does not run the leader. It is never the first, whose name cluster.sh's own kube-proxy uses.
func (l environment) bystander() string {
	if l.hasSource() && l.leader().Spec.NodeName == l.workers[1] {
		return l.workers[2]
	}
	return l.workers[1]
}

// failOver cuts the power of nodes, and checks that a stateless and a stateful pod on the first of them start elsewhere.
func (l environment) failOver(app string, nodes ...string) {
	l.place(web(app+"-web"), nodes[0])
	l.place(db(app+"-db"), nodes[0])
	for _, node := range nodes {
		l.power("off", node)
		l.machine(node, provider.Stopped)
	}
	l.AwaitNotReady(nodes[0])
	marked := time.Now()
	l.AwaitServing(app+"-web", 1, nodes...)
	moved := l.AwaitServing(app+"-db", 1, nodes...)[0]
	l.T.Logf("both pods served again %.1f s after Kubernetes marked the node", time.Since(marked).Seconds())

	l.AwaitNode(nodes[0], "to be fenced", func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1alpha1.TaintOutOfService })
	})
	assert.Equal(l.T, nodes[0], l.writers(app + "-db")[0])
	assert.Len(l.T, l.writers(app+"-db"), 2, "it moved once, to %s", moved.Spec.NodeName)
}

// powerCut takes the Broker down too, if there is one and the source can do without it.
func powerCut(t *testing.T, l environment) {
	l.needsPowerSwitch()
	nodes, brokers := []string{l.bystander()}, l.Pods(t, client.MatchingLabels{"eventing.knative.dev/brokerRole": "ingress"})
	withBroker := len(brokers) > 0 && l.hasSource()
	if withBroker {
		if nodes = append(nodes, brokers[0].Spec.NodeName); slices.Contains(l.workers, nodes[1]) {
			nodes = nodes[1:]
		}
	}
	l.failOver("power-cut", nodes...)
	if withBroker {
		cluster.Eventually(t, "status to say that delivery fails", func() bool { return strings.Contains(l.run(l.cli("status")), "Delivery") })
	}
	l.restore(nodes...)
}

func leaderDies(t *testing.T, l environment) {
	l.needsPowerSwitch()
	if !l.hasSource() {
		t.Skip("skipped, because this overlay has no leader")
	}
	leader := l.leader()
	l.failOver("leader-dies", leader.Spec.NodeName)
	assert.NotEqual(t, leader.Name, l.leader().Name)
	l.restore(leader.Spec.NodeName)
}

func pulledCable(t *testing.T, l environment) {
	l.needsPowerSwitch()
	node := l.bystander()
	l.place(web("cable-web"), node)
	l.place(db("cable-db"), node)

	l.power("cut", node)
	l.AwaitServing("cable-web", 1, node)
	cluster.Eventually(t, "the stateful pod to wait", func() bool {
		return strings.Contains(l.run(l.cli("status")), "cable-db-0 must not run twice")
	})
	cluster.Eventually(t, "the guard to keep the Node", func() bool { return strings.Contains(l.tryDelete(node), "cable-db-0 may still be running there") })
	assert.Equal(t, []string{node}, l.writers("cable-db"))

	// Someone pulls the plug, and the provider never learns of it.
	l.power("off", node)
	l.run(l.cli("fence", node, "--yes"))
	moved := l.AwaitServing("cable-db", 1, node)[0]
	l.restore(node)
	assert.Equal(t, []string{node, moved.Spec.NodeName}, l.writers("cable-db"))
}

func vanishedMachine(t *testing.T, l environment) {
	l.needsPowerSwitch()
	node := l.bystander()
	l.place(db("vanished-db"), node)
	l.Load(t, build.Record(node))

	l.power("off", node)
	l.machine(node, provider.Gone)
	l.AwaitGone(build.Node(node))
	l.AwaitGone(build.Record(node))
	l.AwaitServing("vanished-db", 1, node)
	assert.Empty(t, l.Pods(t, cluster.On(node)))
	l.restore(node)
}
