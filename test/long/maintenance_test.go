package long

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestDeleteNodeGetsPastTheGuard(t *testing.T) {
	s := simulation.Bare(t)
	s.Settings = nil
	node := build.Node("n1", build.Cordoned)
	s.Add(t, node, build.Pod("web-1", "n1"))
	s.Guard()
	require.ErrorContains(t, s.Delete(t.Context(), node), "denied the request")

	s.Run()
	drain := build.Drain("n1", "n1", v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenDeleteNode, SkipPods: build.App("web"), AllowBarePods: true})
	s.Add(t, drain)
	s.AwaitPhase(drain, v1alpha1.PhaseCompleted)
	assert.False(t, s.Has(t, node))
}

// crashingGroup is a group whose nodekeeper keeps being killed.
type crashingGroup struct {
	*simulation.Simulation
	group    *v1alpha1.NodeGroup
	instance *simulation.Instance
	random   *rand.Rand
	// killAt is how many lines the instance's log has when it is next killed. Each step logs one.
	killAt, kills int
}

func TestAGroupIsMaintainedWhileNodekeeperIsKilledAtRandom(t *testing.T) {
	const replicas, maxUnavailable, version = 8, 3, "v1.31.6"
	seed, err := strconv.ParseUint(os.Getenv("TEST_SEED"), 10, 64)
	if err != nil {
		seed = rand.Uint64()
	}
	t.Logf("the kills follow TEST_SEED=%d", seed)

	s := simulation.Own(t)
	controlPlane, workers := simulation.Names("cp", 3), simulation.Names("worker", 12)
	s.Nodes(controlPlane, build.Label("pool", "main"), build.ControlPlane)
	s.Nodes(workers, build.Label("pool", "main"))
	s.NewNode = []build.Option{build.With(func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = version })}
	s.RunUpdatePods()
	o := &crashingGroup{Simulation: s, random: rand.New(rand.NewPCG(seed, 0)), group: build.Group("main", v1alpha1.NodeGroupSpec{
		Size: new(int32(15)), MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
	})}
	s.Add(t, build.PodTemplate("nodekeeper-update"), build.Deployment("shop", replicas), build.PDB("shop", "shop"), o.group)
	s.AwaitServing("shop", replicas)
	watch := s.Watch("shop")
	o.instance = s.Run("NODEKEEPER_LEASE_DURATION=2s", "NODEKEEPER_REAP_AFTER=0s", "NODEKEEPER_MAX_UNAVAILABLE=50%")
	o.planKill()
	defer o.explainFailure()

	s.Edit(t, o.group, func() { o.group.Spec.KubeletVersion = version })
	o.killUntilDone("the rolling update", 15, func(n corev1.Node) bool { return n.Status.NodeInfo.KubeletVersion == version })

	// Paused, so that the rollout finds all the requests at once.
	s.Edit(t, o.group, func() { o.group.Spec.Paused = true })
	for _, node := range o.nodes() {
		s.Edit(t, &node, func() { build.Annotation(v1alpha1.AnnotationReboot, node.Status.NodeInfo.BootID)(&node) })
	}
	s.Edit(t, o.group, func() { o.group.Spec.Paused = false })
	o.killUntilDone("the rolling reboot", 15, func(n corev1.Node) bool { return n.Status.NodeInfo.BootID != n.Annotations[v1alpha1.AnnotationReboot] })

	flagged := build.Node("worker-5")
	s.Edit(t, flagged, func() { build.Annotation(v1alpha1.AnnotationReplace, "true")(flagged) })
	o.killUntilDone("the replacement", 15, func(n corev1.Node) bool { return n.Name != flagged.Name })
	for _, size := range []int32{17, 14} {
		s.Edit(t, o.group, func() { o.group.Spec.Size = &size })
		o.killUntilDone("a size of "+strconv.Itoa(int(size)), int(size), func(corev1.Node) bool { return true })
	}

	s.AwaitServing("shop", replicas)
	seen := watch.Stop()
	assert.LessOrEqual(t, seen.MostOut, maxUnavailable, seen.Worst)
	assert.Equal(t, 1, seen.MostControlPlaneOut, "control-plane nodes out at once")
	assert.Equal(t, replicas-1, seen.FewestServing, "the PDB")
	require.Len(t, seen.Cordons, 15+15+1+3)
	assert.Equal(t, controlPlane, seen.Cordons[:3], "the update's first nodes")
	assert.Equal(t, controlPlane, seen.Cordons[15:18], "the reboot's first nodes")

	boots, calls := map[string]int{}, []cloud.Call{{Operation: "Delete", Machine: flagged.Name}}
	for _, name := range slices.Concat(controlPlane, workers) {
		boots[name], calls = 1, append(calls, cloud.Call{Operation: "Restart", Machine: name})
	}
	for _, name := range simulation.Names("main-new", 3) {
		calls = append(calls, cloud.Call{Operation: "Create", Machine: name}, cloud.Call{Operation: "Delete", Machine: name})
	}
	assert.Equal(t, boots, seen.Boots)
	assert.ElementsMatch(t, calls, s.Cloud.Calls())
	assert.GreaterOrEqual(t, o.kills, 3)
}

func (o *crashingGroup) nodes() []corev1.Node {
	var list corev1.NodeList
	require.NoError(o.T, o.List(o.T.Context(), &list))
	return list.Items
}

// killUntilDone kills nodekeeper now and then, until the group is Running with so many nodes, each as wanted.
// It waits for one node at a time, so that a slow machine does not run out of patience over a whole rollout.
func (o *crashingGroup) killUntilDone(what string, size int, wanted func(corev1.Node) bool) {
	o.T.Helper()
	for left := math.MaxInt; left > 0; {
		before := left
		cluster.Eventually(o.T, what+" to move on", func() bool {
			o.killIfDue()
			o.skipBackOffs()
			o.skipLostEvictions()
			left = o.left(size, wanted)
			return left < before
		})
	}
	o.T.Logf("%s is done, after %d kills in all", what, o.kills)
}

// left counts what remains to wait for: each node that is not yet as wanted, and then the group becoming Running.
func (o *crashingGroup) left(size int, wanted func(corev1.Node) bool) int {
	o.Load(o.T, o.group)
	status, nodes := o.group.Status, o.nodes()
	atRest := status.ObservedGeneration == o.group.Generation && status.State == v1alpha1.GroupRunning && len(nodes) == size &&
		!slices.ContainsFunc(nodes, func(n corev1.Node) bool { return n.Spec.Unschedulable || !simulation.IsReady(&n) })
	left := len(slices.DeleteFunc(nodes, wanted))
	if left == 0 && atRest {
		return 0
	}
	return left + 1
}

func (o *crashingGroup) killIfDue() {
	o.instance.MustBeRunning(o.T)
	if o.logged() >= o.killAt {
		o.instance.Kill()
		o.instance.Restart(o.T)
		o.kills++
		o.planKill()
	}
}

func (o *crashingGroup) logged() int { return strings.Count(o.instance.Log(), "\n") }

// planKill counts in steps, not in seconds, so that kills fall where there is work, on a machine of any speed.
func (o *crashingGroup) planKill() { o.killAt = o.logged() + 15 + o.random.IntN(60) }

// skipBackOffs plays the clock. A kill between recording a restart and asking for it costs five minutes.
func (o *crashingGroup) skipBackOffs() {
	var list v1alpha1.NodeDrainList
	require.NoError(o.T, o.List(o.T.Context(), &list))
	for _, d := range list.Items {
		finish := d.Status.Finish
		if d.Spec.Then != v1alpha1.ThenReboot || finish == nil || finish.AttemptedAt == nil || slices.Contains(o.Cloud.Calls(), cloud.Call{Operation: "Restart", Machine: d.Spec.NodeName}) {
			continue
		}
		// By now, no call can still be in flight.
		if age := time.Since(finish.AttemptedAt.Time); age > 10*time.Second && age < 5*time.Minute {
			finish.AttemptedAt.Time = finish.AttemptedAt.Add(-5 * time.Minute)
			o.backdate(&d)
		}
	}
}

// skipLostEvictions does the same for Kubernetes. A kill in the middle of an eviction can leave the
// pod running and its PDB spent, which then stays so for two minutes.
func (o *crashingGroup) skipLostEvictions() {
	budget := build.PDB("shop", "shop")
	o.Load(o.T, budget)
	for pod, at := range budget.Status.DisruptedPods {
		if age := time.Since(at.Time); age > 10*time.Second && age < 2*time.Minute {
			budget.Status.DisruptedPods[pod] = metav1.NewTime(at.Add(-2 * time.Minute))
			o.backdate(budget)
		}
	}
}

func (o *crashingGroup) backdate(obj client.Object) {
	o.T.Logf("skipping the wait of %T %s", obj, obj.GetName())
	if err := o.Status().Update(o.T.Context(), obj); !apierrors.IsConflict(err) {
		require.NoError(o.T, client.IgnoreNotFound(err))
	}
}

func (o *crashingGroup) explainFailure() {
	if o.T.Failed() {
		out, _ := o.TryKubectl(o.T, "get", "nodegroups,nodedrains,nodes,poddisruptionbudgets,pods", "--all-namespaces")
		o.T.Logf("%s", out)
	}
}
