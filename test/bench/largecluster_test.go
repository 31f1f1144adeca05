package bench

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cloud"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/simulation"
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
	f := &largeCluster{Simulation: simulation.New(b, cluster.Start(b, cluster.Options{Audit: true})), b: b, names: simulation.Names("node", size)}
	f.Settings = append(f.Settings, "NODEKEEPER_MAX_UNAVAILABLE=50%", "NODEKEEPER_PROVIDER_RATE=100000")
	f.Add(b, build.Policy("web", 0, ""))
	each(b, size, 16, func(i int) error {
		name := f.names[i]
		f.Cloud.Set(cloud.Machine{Name: name, State: provider.Running})
		err := f.Create(b.Context(), node(name))
		for j := range podsPerNode {
			// Binding, as the scheduler does it, is what gives a pod its condition PodScheduled.
			p := pod(name, j)
			p.Spec.NodeName = ""
			err = errors.Join(err, f.Create(b.Context(), p),
				f.SubResource("binding").Create(b.Context(), p, &corev1.Binding{ObjectMeta: p.ObjectMeta, Target: corev1.ObjectReference{Name: name}}))
		}
		return err
	})
	return f
}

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
	return build.Pod(fmt.Sprintf("web-%s-%d", node, i), node, build.Label("pod-template-hash", "5d8f7c9b6d"), build.Spec(func(s *corev1.PodSpec) {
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

func (f *largeCluster) awaitEmpty(names ...string) {
	for _, name := range names {
		cluster.Eventually(f.b, name+" to be empty", func() bool { return len(f.Pods(f.b, cluster.On(name))) == 0 })
	}
}
