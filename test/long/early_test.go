package long

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func isFenced(n *corev1.Node) bool { return nodes.HasTaint(n, v1alpha1.TaintOutOfService) }

func TestAVolumeMovesBeforeKubernetesNoticesAndOnlyFromAMachineThatIsOff(t *testing.T) {
	t.Parallel()
	s := simulation.New(t, cluster.Start(t, cluster.Options{Live: true, NodeGrace: 10 * time.Minute, NodeLease: 8 * time.Second}))
	s.Nodes([]string{"off", "cut", "spare"})
	for _, node := range []string{"off", "cut"} {
		s.Volume("db-" + node)
		s.Add(t, build.Policy("db-"+node, 0, ""))
		s.Place(build.StatefulSet("db-"+node, build.Claim("db-"+node)), 1, node)
		s.AwaitAttached("db-" + node)
	}
	var lookUps atomic.Int32
	s.Settings = append(s.Settings, "NODEKEEPER_SUSPECT_AFTER=3s", s.SlowCloud(func(_ context.Context, machine string) {
		if machine == "cut" {
			lookUps.Add(1)
		}
	}))
	first := s.Run()
	cluster.Eventually(t, "a heartbeat", func() bool {
		return s.Has(t, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: "cut"}})
	})
	s.Partition("cut")
	cluster.Eventually(t, "the silent node's machine to be looked up", func() bool { return lookUps.Load() >= 2 })
	first.Stop(t)
	second := s.Run()

	s.PowerOff("off")
	s.AwaitAttached("db-off", "off")
	s.AwaitNode("off", "to be fenced while it reads Ready", func(n *corev1.Node) bool { return isFenced(n) && simulation.IsReady(n) })
	status, err := s.Command(t, cluster.Binary(t), "status").Output()
	require.NoError(t, err)
	assert.Contains(t, string(status), "fenced early")
	s.PowerOn("off")
	s.AwaitNode("off", "to lose its taint", func(n *corev1.Node) bool { return !isFenced(n) })

	assert.Equal(t, "cut", s.AwaitAttached("db-cut"))
	// Stopping writes the Events that are still queued.
	second.Stop(t)
	for _, name := range []string{"cut", "spare"} {
		s.AwaitNode(name, "to be as it was", func(n *corev1.Node) bool { return !isFenced(n) })
		assert.NotContains(t, strings.Join(s.Events(t, name), "\n"), "Fence")
	}
}

func TestWhenEveryLeaseGoesQuietTheLookUpsKeepToTheirRate(t *testing.T) {
	const rate, burstSeconds = 10, 5
	s, names := simulation.Bare(t), simulation.Names("node", 60)
	r := functiontest.On(t, s.Cluster)
	for _, name := range names {
		s.Add(t, build.Node(name))
		s.Cloud.Set(cloud.Machine{Name: name})
		r.Step("record", name)
		r.RenewLease(name, 4*time.Second)
	}
	var lookUps atomic.Int32
	start := time.Now()
	s.Run("NODEKEEPER_SUSPECT_AFTER=3s", fmt.Sprint("NODEKEEPER_PROVIDER_RATE=", rate), s.SlowCloud(func(context.Context, string) { lookUps.Add(1) }))
	cluster.Eventually(t, "more look-ups than there are nodes", func() bool { return int(lookUps.Load()) > len(names)+20 })
	made, remedysShare := float64(lookUps.Load()), float64(machines.FailedNodes+machines.Routine)
	assert.LessOrEqual(t, made, remedysShare*rate*(burstSeconds+time.Since(start).Seconds()))
	for _, name := range names {
		require.False(t, isFenced(r.Node(name)))
	}
}
