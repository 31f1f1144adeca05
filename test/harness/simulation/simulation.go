// Package simulation runs a live control plane, a simulated cloud whose machines are kwok nodes, and the built nodekeeper
// under the accounts that ship.
package simulation

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// Simulation is one test's cluster and cloud.
type Simulation struct {
	*cluster.Cluster
	T        cluster.T
	Cloud    *cloud.Cloud
	CloudURL string
	// Settings are given to each nodekeeper that is started, as NAME=value.
	Settings []string
	// NewNode is applied to the Node of each machine that the cloud creates.
	NewNode []build.Option

	ctx        context.Context
	background sync.WaitGroup
}

// New puts a cloud behind the cluster. The cluster need not be live, but only a live one has kubelets.
func New(t cluster.T, c *cluster.Cluster) *Simulation {
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	s := &Simulation{Cluster: c, T: t, ctx: ctx}
	disconnect := func(m cloud.Machine) { s.Partition(m.Name) }
	s.Cloud = cloud.New(cloud.Hooks{
		Created:    func(m cloud.Machine) { s.background.Go(func() { s.join(m) }) },
		Restarted:  func(m cloud.Machine) { s.background.Go(func() { s.Reboot(m.Name) }) },
		PoweredOff: disconnect, Deleted: disconnect,
	})
	server := httptest.NewServer(s.Cloud)
	t.Cleanup(func() {
		server.Close()
		cancel()
		s.background.Wait()
	})
	s.CloudURL = server.URL
	s.Settings = []string{"NODEKEEPER_PROVIDER=http", "NODEKEEPER_HTTP_URL=" + server.URL, "NODEKEEPER_HTTP_TOKEN=" + cloud.Token}
	return s
}

// check reports a failure of the simulation, from any goroutine.
func (s *Simulation) check(err error) {
	if client.IgnoreNotFound(err) != nil && s.ctx.Err() == nil {
		assert.Fail(s.T, "the simulation failed", "%v", err)
	}
}

func kwokNode(name string, options ...build.Option) *corev1.Node {
	node := build.Node(name, append(options, build.Label("kubelet", "kwok"),
		build.Annotation("volumes.kubernetes.io/controller-managed-attach-detach", "true"))...)
	node.Status.Conditions, node.Status.NodeInfo.BootID = nil, string(uuid.NewUUID())
	return node
}

// Nodes starts machines, in the pool that their label "pool" names, and waits until their Nodes take pods.
func (s *Simulation) Nodes(names []string, options ...build.Option) {
	s.T.Helper()
	for _, name := range names {
		node := kwokNode(name, options...)
		s.Cloud.Set(cloud.Machine{Name: name, Pool: node.Labels["pool"], State: provider.Running})
		s.Add(s.T, node)
	}
	for _, name := range names {
		s.awaitJoined(name)
	}
}

// Join registers the Node of a machine that is already in the cloud, and waits until it takes pods.
func (s *Simulation) Join(name string) {
	s.T.Helper()
	s.Add(s.T, kwokNode(name))
	s.awaitJoined(name)
}

func (s *Simulation) awaitJoined(name string) {
	s.T.Helper()
	s.AwaitNode(name, "to be Ready", func(n *corev1.Node) bool {
		return IsReady(n) && !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	})
}

// Names returns PREFIX-1 to PREFIX-n.
func Names(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d", prefix, i+1)
	}
	return names
}

func (s *Simulation) join(m cloud.Machine) {
	s.check(s.Create(s.ctx, kwokNode(m.Name, append(slices.Clone(s.NewNode), build.Label("pool", m.Pool))...)))
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// Partition cuts a node off: its kubelet falls silent, and its machine runs on.
func (s *Simulation) Partition(name string) {
	s.check(s.Patch(s.ctx, build.Node(name), mergePatch(`{"metadata":{"labels":{"kubelet":null}}}`)))
}

// Reconnect undoes Partition.
func (s *Simulation) Reconnect(name string) {
	s.check(s.Patch(s.ctx, build.Node(name), mergePatch(`{"metadata":{"labels":{"kubelet":"kwok"}}}`)))
}

// PowerOff stops a machine, behind nodekeeper's back.
func (s *Simulation) PowerOff(name string) {
	s.power(name, provider.Stopped)
	s.Partition(name)
}

// PowerOn undoes PowerOff.
func (s *Simulation) PowerOn(name string) {
	s.power(name, provider.Running)
	s.Reconnect(name)
}

func (s *Simulation) power(name string, state provider.State) {
	machine, _ := s.Cloud.Get(name)
	machine.State = state
	s.Cloud.Set(machine)
}

// bootTime is how long a simulated machine is down for when it reboots.
const bootTime = 300 * time.Millisecond

// Reboot goes as a graceful shutdown does: the kubelet stops its pods, says that it is not Ready, and comes back with a new boot ID.
func (s *Simulation) Reboot(name string) {
	s.Partition(name)
	s.stopPods(name)
	now := metav1.Now().UTC().Format(time.RFC3339)
	down := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"False","lastTransitionTime":%q,"lastHeartbeatTime":%[1]q}]}}`, now)
	s.check(s.Status().Patch(s.ctx, build.Node(name), client.RawPatch(types.StrategicMergePatchType, []byte(down))))
	time.Sleep(bootTime)
	s.check(s.Status().Patch(s.ctx, build.Node(name), mergePatch(`{"status":{"nodeInfo":{"bootID":%q}}}`, uuid.NewUUID())))
	s.Reconnect(name)
}

func (s *Simulation) stopPods(node string) {
	const stopped = `{"status":{"conditions":[{"type":"Ready","status":"False"},{"type":"ContainersReady","status":"False"}]}}`
	var list corev1.PodList
	s.check(s.List(s.ctx, &list, client.MatchingFields{"spec.nodeName": node, "status.phase": string(corev1.PodRunning)}))
	for _, pod := range list.Items {
		s.check(s.Status().Patch(s.ctx, &pod, client.RawPatch(types.StrategicMergePatchType, []byte(stopped))))
	}
}

// every runs a stand-in's loop until the test ends.
func (s *Simulation) every(period time.Duration, act func() error) {
	s.background.Go(func() {
		for ; s.ctx.Err() == nil; time.Sleep(period) {
			if err := act(); !apierrors.IsConflict(err) {
				s.check(err)
			}
		}
	})
}

// RunUpdatePods stands in for the script of an update pod: it gives the node the version that the pod was told.
func (s *Simulation) RunUpdatePods() {
	done := map[types.UID]bool{}
	s.every(100*time.Millisecond, func() error {
		var list corev1.PodList
		err := s.List(s.ctx, &list, client.InNamespace(cluster.Namespace), client.HasLabels{v1alpha1.LabelOneShot})
		for _, pod := range list.Items {
			for _, env := range pod.Spec.Containers[0].Env {
				if env.Name == "KUBELET_VERSION" && strings.HasPrefix(env.Value, "v") && !done[pod.UID] {
					done[pod.UID] = true
					s.check(s.Status().Patch(s.ctx, build.Node(pod.Spec.NodeName), mergePatch(`{"status":{"nodeInfo":{"kubeletVersion":%q}}}`, env.Value)))
				}
			}
		}
		return err
	})
}
