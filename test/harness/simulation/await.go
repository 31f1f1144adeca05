package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

// IsReady reports whether a node has Ready=True.
func IsReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// IsServing reports whether a pod is Ready and not on its way out.
func IsServing(pod corev1.Pod) bool { return staysAndIs(corev1.PodReady, pod) }

func staysAndIs(condition corev1.PodConditionType, pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// Poke changes an object so that its controller looks at it again, and reads it afresh.
func (s *Simulation) Poke(obj client.Object) {
	s.T.Helper()
	s.Edit(s.T, obj, func() { build.Annotation("example.invalid/poke", time.Now().String())(obj) })
}

// AwaitNode waits until a node exists and is as wanted.
func (s *Simulation) AwaitNode(name, what string, wanted func(*corev1.Node) bool) *corev1.Node {
	s.T.Helper()
	node := build.Node(name)
	cluster.Eventually(s.T, name+" "+what, func() bool { return s.Has(s.T, node) && wanted(node) })
	return node
}

// AwaitNotReady waits for Kubernetes to notice that a node has died. It watches, and so returns
// at that very moment: times are measured from it.
func (s *Simulation) AwaitNotReady(name string) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.T.Context(), cluster.WaitLimit)
	defer cancel()
	nodes := toolscache.NewListWatchFromClient(s.Clientset.CoreV1().RESTClient(), "nodes", "", fields.OneTermEqualSelector("metadata.name", name))
	_, err := watchtools.UntilWithSync(ctx, nodes, &corev1.Node{}, nil, func(change watch.Event) (bool, error) {
		return !IsReady(change.Object.(*corev1.Node)), nil
	})
	require.NoError(s.T, err, "waiting for %s to be marked not Ready", name)
}

// AwaitUncordoned waits until a node has been released.
func (s *Simulation) AwaitUncordoned(name string) {
	s.T.Helper()
	s.AwaitNode(name, "to be released", func(n *corev1.Node) bool { return !n.Spec.Unschedulable })
}

// AwaitGone waits until an object does not exist.
func (s *Simulation) AwaitGone(obj client.Object) {
	s.T.Helper()
	cluster.Eventually(s.T, fmt.Sprintf("%T %s to go", obj, obj.GetName()), func() bool { return !s.Has(s.T, obj) })
}

// AwaitPhase waits until a drain is in a phase.
func (s *Simulation) AwaitPhase(d *v1alpha1.NodeDrain, phase v1alpha1.Phase) {
	s.T.Helper()
	cluster.Eventually(s.T, fmt.Sprintf("NodeDrain %s to be %s", d.Name, phase), func() bool { return s.Has(s.T, d) && d.Status.Phase == phase })
}

// AwaitMachine waits until a node's record has a state.
func (s *Simulation) AwaitMachine(name string, state v1alpha1.MachineState) {
	s.T.Helper()
	record := build.Record(name)
	cluster.Eventually(s.T, fmt.Sprintf("machine %s to be %s", name, state), func() bool { return s.Has(s.T, record) && record.Status.State == state })
}

// AwaitServing waits until just n pods of an app are serving, none of them on the nodes to avoid.
func (s *Simulation) AwaitServing(app string, n int, avoid ...string) (serving []corev1.Pod) {
	s.T.Helper()
	cluster.Eventually(s.T, fmt.Sprintf("%d pods of %s to serve", n, app), func() bool {
		serving = slices.DeleteFunc(s.Pods(s.T, client.MatchingLabels{"app": app}), func(p corev1.Pod) bool {
			return !IsServing(p) || slices.Contains(avoid, p.Spec.NodeName)
		})
		return len(serving) == n
	})
	return serving
}

// Place starts a workload with all its pods on one node, by keeping the others cordoned meanwhile.
func (s *Simulation) Place(workload client.Object, replicas int, node string) {
	s.T.Helper()
	var all corev1.NodeList
	s.check(s.List(s.ctx, &all))
	others := slices.DeleteFunc(all.Items, func(n corev1.Node) bool { return n.Name == node || n.Spec.Unschedulable })
	cordon := func(on bool) {
		for i := range others {
			s.check(s.Patch(s.ctx, &others[i], mergePatch(`{"spec":{"unschedulable":%t}}`, on)))
		}
		for _, other := range others {
			s.AwaitNode(other.Name, "to be tainted to match", func(n *corev1.Node) bool {
				return on == slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
			})
		}
	}
	cordon(true)
	s.Add(s.T, workload)
	s.AwaitServing(workload.GetName(), replicas)
	cordon(false)
}
