package e2e

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// The other tests are only as good as the simulation's kubelets, and the watcher that judges by them.
func TestTheSimulationsPodsServeAgain(t *testing.T) {
	s := simulation.Live(t)
	s.Nodes([]string{"worker-1"})
	s.Add(t, build.Deployment("web", 1))
	pod := s.AwaitServing("web", 1)[0]

	// Until its next pass, the node controller does this to a pod that lands on a node that has just come back.
	watch := s.Watch("web")
	require.NoError(t, s.Status().Patch(t.Context(), &pod,
		client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))))
	require.False(t, simulation.IsServing(pod))
	assert.Equal(t, pod.UID, s.AwaitServing("web", 1)[0].UID)
	assert.Equal(t, 1, watch.Stop().FewestServing, "its containers ran throughout")

	watch = s.Watch("web")
	s.Reboot("worker-1")
	assert.Equal(t, pod.UID, s.AwaitServing("web", 1)[0].UID)
	assert.Zero(t, watch.Stop().FewestServing, "a reboot stops them")
}

func TestOnlyTheSimulationsPartitionedNodesMissHeartbeats(t *testing.T) {
	s, flapping := simulation.Live(t), simulation.Names("flapping", 10)
	s.Nodes(append(flapping, "steady"))
	var flaps sync.WaitGroup
	for _, name := range flapping {
		flaps.Go(func() {
			for range 20 {
				s.Reconnect(name)
				s.Partition(name)
			}
		})
	}
	flaps.Wait()

	heardAfter := func(name string, since metav1.MicroTime) bool {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: name}}
		return s.Has(t, lease) && since.Before(lease.Spec.RenewTime)
	}
	// The first round of heartbeats may have begun before the others fell silent.
	var since metav1.MicroTime
	for range 2 {
		since = metav1.NowMicro()
		cluster.Eventually(t, "the steady node's heartbeat", func() bool { return heardAfter("steady", since) })
	}
	for _, name := range flapping {
		assert.False(t, heardAfter(name, since), name)
	}
}
