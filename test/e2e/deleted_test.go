package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// The test plays the cloud controller, which deletes a vanished machine's Node as soon as it is not Ready.
func TestAStatefulPodAndItsVolumeLeaveANodeThatIsDeletedAtOnce(t *testing.T) {
	for name, guarded := range map[string]bool{"the guard gives fencing a moment": true, "there is no guard": false} {
		t.Run(name, func(t *testing.T) {
			s := simulation.Own(t)
			s.Nodes(simulation.Names("worker", 3))
			s.Volume("db")
			s.Place(build.StatefulSet("db", build.Claim("db")), 1, "worker-1")
			s.AwaitAttached("db")
			s.AwaitNode("worker-1", "to use the volume", func(n *corev1.Node) bool { return len(n.Status.VolumesInUse)*len(n.Status.VolumesAttached) > 0 })
			s.Add(t, build.Policy("db", 0, ""))
			keeper := s.Run()
			s.AwaitMachine("worker-1", v1alpha1.MachineRunning)
			if guarded {
				s.Guard()
			} else {
				require.Zero(t, keeper.Stop(t))
			}

			s.Cloud.Forget("worker-1")
			s.Partition("worker-1")
			s.AwaitNotReady("worker-1")
			s.Remove(t, build.Node("worker-1"))
			deleted := time.Now()
			if !guarded {
				keeper = s.Run()
			}

			s.AwaitAttached("db", "worker-1")
			t.Logf("the volume was attached elsewhere %.1f s after the deletion", time.Since(deleted).Seconds())
			s.AwaitGone(build.Record("worker-1"))
			assert.Equal(t, guarded, strings.Contains(keeper.Log(), `"verb":"fence"`), "the Node was there to be fenced")
		})
	}
}
