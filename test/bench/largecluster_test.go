package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

const podsPerNode = 4

// largeCluster is a large cluster of inert objects: two cores cannot run its controllers and kubelets too.
type largeCluster struct {
	*simulation.Simulation
	b     *testing.B
	names []string
	taken int
}

func newLargeCluster(b *testing.B, size int) *largeCluster {
	f := withoutPods(b, size)
	f.Add(b, build.Policy("web", 0, ""))
	f.addPods(f.names)
	return f
}

func withoutPods(b *testing.B, size int) *largeCluster {
	f := &largeCluster{Simulation: simulation.New(b, cluster.Start(b, cluster.Options{Audit: true})), b: b, names: simulation.Names("node", size)}
	f.Settings = append(f.Settings, "NODEKEEPER_MAX_UNAVAILABLE=50%", "NODEKEEPER_PROVIDER_RATE=100000")
	var nodes, records []client.Object
	first := f.recordOf("template")
	for _, name := range f.names {
		f.Cloud.Set(cloud.Machine{Name: name, State: provider.Running})
		n, record := node(name), &v1alpha1.NodeMachine{}
		require.NoError(b, json.Unmarshal(bytes.ReplaceAll(first, []byte("template"), []byte(name)), record))
		n.UID, n.CreationTimestamp, record.UID = uuid.NewUUID(), record.CreationTimestamp, uuid.NewUUID()
		record.Spec.NodeUID = n.UID
		nodes, records = append(nodes, n), append(records, record)
	}
	f.Store(b, append(nodes, records...)...)
	return f
}

// recordOf returns, as JSON, the NodeMachine that nodekeeper makes for a node. Making thousands that way would take minutes.
func (f *largeCluster) recordOf(name string) []byte {
	f.Cloud.Set(cloud.Machine{Name: name, State: provider.Running})
	f.Add(f.b, node(name))
	keeper, record := f.Run(), build.Record(name)
	f.AwaitMachine(name, v1alpha1.MachineRunning)
	require.Zero(f.b, keeper.Stop(f.b))
	f.Load(f.b, record)
	f.Remove(f.b, record, node(name))
	raw, err := json.Marshal(record)
	require.NoError(f.b, err)
	return raw
}

// asStored returns a pod with all that the API server adds to it.
func (f *largeCluster) asStored(p *corev1.Pod) *corev1.Pod {
	f.Add(f.b, p)
	f.Remove(f.b, p)
	return p
}

// copyOf returns another pod like p, for Store. The two share their maps and lists.
func copyOf(p *corev1.Pod, name, node string) *corev1.Pod {
	another := *p
	another.Name, another.Spec.NodeName, another.UID = name, node, uuid.NewUUID()
	return &another
}

func (f *largeCluster) addPods(nodes []string) {
	template := f.asStored(pod("none", 0))
	var all []client.Object
	for _, name := range nodes {
		for i := range podsPerNode {
			all = append(all, copyOf(template, podName(name, i), name))
		}
	}
	f.Store(f.b, all...)
}

func podName(node string, i int) string { return fmt.Sprintf("web-%s-%d", node, i) }

// node has about the bulk of a real one: labels, conditions and a list of images.
func node(name string) *corev1.Node {
	n := build.Node(name)
	for i := range 12 {
		n.Labels[fmt.Sprintf("example.com/label-%d", i)] = "some-value"
	}
	for _, t := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: t, Status: corev1.ConditionFalse, Message: "the kubelet has no such pressure"})
	}
	for i := range 20 {
		n.Status.Images = append(n.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("example.invalid/image-%d@sha256:%s", i, strings.Repeat("0", 64))}})
	}
	return n
}

// pod goes as soon as it is evicted, since there is no kubelet to see it off.
func pod(node string, i int) *corev1.Pod {
	return build.Pod(podName(node, i), node, build.Label("pod-template-hash", "5d8f7c9b6d"), build.Spec(func(s *corev1.PodSpec) {
		s.TerminationGracePeriodSeconds = new(int64(0))
		for j := range 10 {
			s.Containers[0].Env = append(s.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: "some value of a usual length"})
		}
	}))
}

// take returns nodes that no measurement has used yet.
func (f *largeCluster) take(n int) []string {
	f.taken += n
	return f.names[f.taken-n : f.taken]
}

func (f *largeCluster) patchReady(name, fields string) error {
	patch := fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", `+fields+`}]}}`, time.Now().UTC().Format(time.RFC3339))
	return f.Status().Patch(f.b.Context(), build.Node(name), client.RawPatch(types.StrategicMergePatchType, []byte(patch)))
}

func (f *largeCluster) heartbeat(name string) error {
	return f.patchReady(name, `"lastHeartbeatTime": %q`)
}

func (f *largeCluster) fail(names ...string) {
	taint := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]}}`))
	each(f.b, len(names), 16, func(i int) error {
		return errors.Join(f.patchReady(names[i], `"status": "Unknown", "lastTransitionTime": %q`), f.Patch(f.b.Context(), build.Node(names[i]), taint))
	})
}

// restore undoes fail.
func (f *largeCluster) restore(names ...string) {
	untaint := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"taints": null}}`))
	each(f.b, len(names), 16, func(i int) error {
		return errors.Join(f.patchReady(names[i], `"status": "True", "lastTransitionTime": %q`), f.Patch(f.b.Context(), build.Node(names[i]), untaint))
	})
}

func (f *largeCluster) awaitEmpty(names ...string) {
	for _, name := range names {
		cluster.Eventually(f.b, name+" to be empty", func() bool { return len(f.Pods(f.b, cluster.On(name))) == 0 })
	}
}
