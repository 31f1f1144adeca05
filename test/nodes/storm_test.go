//go:build nodes

package nodes_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// everyKubeletGoesSilent is trouble that Kubernetes alone rides out, so it must cost no pod.
func everyKubeletGoesSilent(t *testing.T, env environment) {
	env.needsPowerSwitch()
	const (
		silentFor = 2 * time.Minute
		// Kubernetes looks at the nodes every 5 s, so it sees each come back by itself.
		apart = 6 * time.Second
		// This outlasts the minute that the last nodes get after a storm.
		afterwards = 75 * time.Second
	)
	first, others := env.workers[0], env.workers[1:]
	budget, policy := build.PDB(namespace+"/storm-held", "storm-held", build.NoneUnavailable), build.Policy(namespace+"/shop", 0, "")
	env.place(web("storm-held"), first)
	for _, node := range others {
		env.place(web("storm-web-"+node), node)
		env.place(db("storm-db-"+node), node)
	}
	// It leaves the other pods, so that it has no eviction of its own still to make.
	holder := build.Drain("storm-"+first, first, v1alpha1.NodeDrainSpec{OnlyPods: build.App("storm-held")})
	env.Add(t, budget, policy, holder)
	env.AwaitPhase(holder, v1alpha1.PhaseDraining)
	var queued []*v1alpha1.NodeDrain
	for _, node := range others {
		drain := build.Drain("storm-"+node, node, v1alpha1.NodeDrainSpec{})
		env.Add(t, drain)
		env.AwaitPhase(drain, v1alpha1.PhaseQueued)
		queued = append(queued, drain)
	}
	cluster.Eventually(t, "the pods of earlier scenarios to go", func() bool {
		return !slices.ContainsFunc(env.Pods(t), func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	})
	before, cordoned := env.podLives(), map[string]bool{}
	changes, err := env.Clientset.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	defer changes.Stop()
	// A watch also sees a cordon that is taken off again at once.
	watchFor := func(period time.Duration) {
		for end := time.After(period); ; {
			select {
			case <-end:
				return
			case change := <-changes.ResultChan():
				node, ok := change.Object.(*corev1.Node)
				require.True(t, ok, "the watch has ended: %v", change.Object)
				if node.Spec.Unschedulable {
					cordoned[node.Name] = true
				}
			}
		}
	}

	nodes := env.nodes()
	for _, node := range nodes {
		env.power("pause", node.Name)
	}
	watchFor(silentFor)
	for _, node := range nodes {
		record := build.Record(node.Name)
		env.Load(t, record)
		assert.True(t, record.Spec.NotReadyOrUnreachable, "nodekeeper has not seen %s go silent, so this shows nothing", node.Name)
	}
	// A node with a queued drain comes back last, when the storm is already over.
	for _, node := range nodes {
		env.power("resume", node.Name)
		env.AwaitNode(node.Name, "to be Ready", simulation.IsReady)
		watchFor(apart)
	}
	watchFor(afterwards)
	assert.Equal(t, map[string]bool{first: true}, cordoned, "only the drain that has the slot may cordon its node")
	require.Equal(t, before, env.podLives())

	for _, drain := range queued {
		env.Remove(t, drain)
	}
	env.Remove(t, budget, policy)
	env.AwaitPhase(holder, v1alpha1.PhaseDrained)
	env.release(first)
	env.awaitReady()
}

// podLives has a line for each pod in the cluster, which changes if the pod is restarted, replaced or deleted.
func (env environment) podLives() (lines []string) {
	for _, pod := range env.Pods(env.T) {
		var restarts int32
		for _, container := range pod.Status.ContainerStatuses {
			restarts += container.RestartCount
		}
		lines = append(lines, fmt.Sprintf("%s on %s: uid=%s restarts=%d terminating=%t", pod.Name, pod.Spec.NodeName, pod.UID, restarts, pod.DeletionTimestamp != nil))
	}
	return lines
}
