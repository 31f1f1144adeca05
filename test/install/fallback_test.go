package install_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// startSource starts the source with an overlay's arguments, account and roles.
func startSource(t *testing.T, s *simulation.Simulation, overlay, sinkURL string, settings ...string) *simulation.Instance {
	m := render(t, overlay)
	cluster.Binary(t)
	lent := m.where(func(obj *unstructured.Unstructured) bool {
		return strings.HasPrefix(obj.GetName(), "nodekeeper-source-")
	})
	apply(t, s.Cluster, lent)
	t.Cleanup(func() {
		for _, binding := range lent {
			assert.NoError(t, s.Delete(context.WithoutCancel(t.Context()), binding))
		}
	})
	pod := podOf(t, m.of("Deployment.apps").named("nodekeeper")[0])
	return s.Start(pod.ServiceAccountName, append(settings, "K_SINK="+sinkURL), pod.Containers[0].Args...)
}

func isFenced(n *corev1.Node) bool { return nodes.HasTaint(n, corev1.TaintNodeOutOfService) }

func awaitFailover(t *testing.T, s *simulation.Simulation, pod *corev1.Pod) {
	s.AwaitNode(pod.Spec.NodeName, "to be fenced", isFenced)
	cluster.Eventually(t, "the pod to be deleted", func() bool { return !s.Has(t, pod) })
}

func TestInProcessFailoverAndFenceNeedNoBroker(t *testing.T) {
	s, web := simulation.Bare(t), build.Pod("web-1", "dead")
	s.Add(t, build.Node("alive-1"), build.Node("alive-2"), build.Policy("web", 0, ""), web,
		build.Node("dead", build.Unreachable, build.Taint("node.cloudprovider.kubernetes.io/shutdown", corev1.TaintEffectNoSchedule)))
	startSource(t, s, "knative/in-process", newSink(t, http.StatusServiceUnavailable).URL, "NODEKEEPER_PROVIDER=none")
	awaitFailover(t, s, web)
}

// The Broker may have nowhere to run until that node is back.
func TestAFencedNodeGoesBackIntoServiceWithoutTheBroker(t *testing.T) {
	s, db, node := simulation.Bare(t), build.Pod("db-0", "dead", build.Stateful), build.Node("dead", build.Unreachable)
	s.Cloud.Set(cloud.Machine{Name: "dead", State: provider.Stopped})
	s.Cloud.Set(cloud.Machine{Name: "alive"})
	s.Add(t, build.Node("alive"), node, build.Policy("db", 0, ""), db)
	startSource(t, s, "knative/default", newSink(t, http.StatusServiceUnavailable).URL)
	awaitFailover(t, s, db)

	s.EditStatus(t, node, func() { node.Status.Conditions = build.Node("dead").Status.Conditions })
	s.AwaitNode("dead", "to lose its taint", func(n *corev1.Node) bool { return !isFenced(n) })
}

func TestAStatefulPodFailsOverHoweverTheBrokerFails(t *testing.T) {
	for cause, broken := range map[string]http.HandlerFunc{
		"the sink answered 503":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"did not act within 15s": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) },
		"no answer within 15s": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		t.Run(cause, func(t *testing.T) {
			s, db := simulation.Bare(t), build.Pod("db-0", "dead", build.Stateful)
			s.Cloud.Set(cloud.Machine{Name: "dead", State: provider.Stopped})
			s.Cloud.Set(cloud.Machine{Name: "alive"})
			s.Add(t, build.Node("alive"), build.Node("dead", build.Unreachable), build.Policy("db", 0, ""), db)
			broker := httptest.NewServer(broken)
			t.Cleanup(broker.Close)

			source := startSource(t, s, "knative/default", broker.URL)
			awaitFailover(t, s, db)
			assert.Contains(t, source.Metrics(), "\nnodekeeper_delivery_failing 1\n")
			cluster.Eventually(t, "status to say that delivery fails", func() bool {
				out, err := s.Command(t, cluster.Binary(t), "status").CombinedOutput()
				require.NoError(t, err, string(out))
				return strings.Contains(string(out), "Delivery") && strings.Contains(string(out), cause)
			})
		})
	}
}
