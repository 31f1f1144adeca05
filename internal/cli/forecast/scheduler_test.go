package forecast_test

import (
	"cmp"
	"fmt"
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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// randomCluster has the real API server, scheduler and drain function. The test plays the kubelets and the controllers.
type randomCluster struct {
	*functiontest.Harness
	t     *testing.T
	rand  *rand.Rand
	nodes []string
	syncs int
}

// TestTheForecastAgreesWithTheScheduler tries the seeds from 1 to TEST_CLUSTERS. The forecast may be too wary, since
// the scheduler picks among equal nodes at random, but must never say that a drain finishes when it does not.
func TestTheForecastAgreesWithTheScheduler(t *testing.T) {
	options := cluster.Options{Uncached: true, Scheduler: true}
	cluster.Shared(t, options) // without the programs, this skips the whole test
	last, err := strconv.ParseUint(cmp.Or(os.Getenv("TEST_CLUSTERS"), "10"), 10, 32)
	require.NoError(t, err)
	outcomes, samePending := map[string]uint64{}, 0
	for seed := range last {
		t.Run(fmt.Sprint("seed=", seed+1), func(t *testing.T) {
			c := &randomCluster{Harness: functiontest.On(t, cluster.Shared(t, options)), t: t, rand: rand.New(rand.NewPCG(seed+1, 0))}
			c.populate()
			req := c.request()
			result, err := forecast.Make(t.Context(), c.Cluster, req, time.Now())
			require.NoError(t, err)
			finishes, pending := c.drain(req)

			outcomes[fmt.Sprintf("forecast finishes=%t, drain finishes=%t", result.Blocked() == 0, finishes)]++
			assert.False(t, result.Blocked() == 0 && !finishes, "%+v was foreseen to finish, but these stay Pending: %v", req.Nodes, sets.List(pending))
			if finishes && result.Blocked() == 0 && foreseenPending(result).Equal(pending) {
				samePending++
			}
		})
	}
	fmt.Printf("%d clusters: %v; of those that finished as foreseen, %d left just the foreseen workloads Pending\n", last, outcomes, samePending)
	agreed := outcomes["forecast finishes=true, drain finishes=true"] + outcomes["forecast finishes=false, drain finishes=false"]
	assert.GreaterOrEqual(t, 10*agreed, 7*last, "a forecast that always says block would be safe, and useless")
}

func foreseenPending(result forecast.Result) sets.Set[string] {
	apps := sets.New[string]()
	for _, node := range result.Nodes {
		for _, risk := range node.Risks {
			if risk.Reason == "NoRoom" {
				apps.Insert(strings.TrimPrefix(risk.Owner, "Deployment default/"))
			}
		}
	}
	return apps
}

func pick[T any](c *randomCluster, among ...T) T { return among[c.rand.IntN(len(among))] }

func (c *randomCluster) populate() {
	c.Epoch, c.Settings.MaxUnavailable = time.Now(), intstr.FromString("100%")
	for i := range 3 + c.rand.IntN(4) {
		options := []build.Option{cpus(pick(c, "4", "4", "8")), inZone(pick(c, "a", "b", "c")), build.Label("disk", pick(c, "ssd", "ssd", "hdd"))}
		if c.rand.IntN(8) == 0 {
			options = append(options, build.Taint("dedicated", corev1.TaintEffectNoSchedule))
		}
		c.nodes = append(c.nodes, fmt.Sprint("n", i+1))
		c.Put(build.Node(c.nodes[i], options...))
	}
	c.syncScheduler()
	for i := range 3 + c.rand.IntN(4) {
		app := fmt.Sprint("app", i)
		options := []build.Option{cpus(pick(c, "100m", "500m", "1", "1500m"))}
		for range c.rand.IntN(3) {
			options = append(options, c.constraint(app, fmt.Sprint("app", c.rand.IntN(i+1))))
		}
		c.Deploy(build.Deployment(app, pick[int32](c, 1, 1, 2, 3, 4), options...))
		switch c.rand.IntN(12) {
		case 0:
			c.Put(build.PDB(app, app, build.NoneUnavailable))
		case 1, 2, 3, 4, 5, 6, 7:
			c.Put(build.PDB(app, app))
		}
	}
	c.settle()
}

func (c *randomCluster) constraint(app, other string) build.Option {
	key := pick(c, corev1.LabelHostname, corev1.LabelTopologyZone)
	return pick(c, awayFrom(app, key), awayFrom(other, corev1.LabelHostname), beside(other, key), hostPort(pick[int32](c, 80, 443)),
		spread(app, key, corev1.NodeInclusionPolicyIgnore), spread(app, key, corev1.NodeInclusionPolicyHonor),
		build.Spec(func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disk": "ssd"} }),
		build.Spec(func(s *corev1.PodSpec) {
			s.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
		}))
}

// request is for one node, for two together, or for three in turn.
func (c *randomCluster) request() forecast.Request {
	req := forecast.Request{Nodes: c.nodes[:pick(c, 1, 1, 2, 3)], Settings: c.Settings, AtOnce: 1, Spec: v1alpha1.NodeDrainSpec{Surge: new(c.rand.IntN(3) == 0)}}
	if len(req.Nodes) == 3 {
		req.Spec.Then = v1alpha1.ThenReboot
	}
	return req
}

// drain reports whether every drain finished, and which apps had more pods Pending after one than before it.
func (c *randomCluster) drain(req forecast.Request) (finishes bool, pending sets.Set[string]) {
	batch, pending := len(req.Nodes), sets.New[string]()
	if req.Spec.Then == v1alpha1.ThenReboot {
		batch = 1
	}
	for names := range slices.Chunk(req.Nodes, batch) {
		before := c.pendingByApp()
		for _, name := range names {
			c.Put(build.Drain(name, name, v1alpha1.NodeDrainSpec{Surge: req.Spec.Surge}))
			c.Step("drain", name)
			c.EditNode(name, build.Taint(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule))
		}
		c.syncScheduler()
		for idle := 0; idle < 2; idle++ {
			if did := c.Settle("drain"); c.settle() || len(did) > 0 {
				idle = -1
			}
			c.Advance(6 * time.Second)
		}
		for app, n := range c.pendingByApp() {
			if n > before[app] {
				pending.Insert(app)
			}
		}
		for _, name := range names {
			d := build.Drain(name, name, v1alpha1.NodeDrainSpec{})
			c.Load(c.t, d)
			if d.Status.Phase != v1alpha1.PhaseDrained {
				return false, pending
			}
			if batch < len(req.Nodes) {
				c.release(d)
			}
		}
	}
	return true, pending
}

func (c *randomCluster) release(d *v1alpha1.NodeDrain) {
	c.Remove(c.t, d)
	c.Settle("release")
	c.EditNode(d.Name, build.With(func(n *corev1.Node) { n.Spec.Taints = n.Spec.Taints[:len(n.Spec.Taints)-1] }))
	c.syncScheduler()
	c.settle()
}

func (c *randomCluster) pendingByApp() map[string]int {
	counts := map[string]int{}
	for _, pod := range c.Pods(c.t, cluster.On("")) {
		counts[pod.Labels["app"]]++
	}
	return counts
}

// settle plays Kubernetes until nothing changes. As there, a replacement is first tried while the old pod is still terminating.
func (c *randomCluster) settle() (changed bool) {
	for moved := true; moved; changed = changed || moved {
		moved = c.Reconcile()
		moved = c.schedule() || moved
		moved = len(c.ShutDown()) > 0 || moved
	}
	return changed
}

// schedule has the scheduler try each pod that has no node, and starts those that it binds. One that it has
// already refused is made afresh, because its own next try could be ten seconds away.
func (c *randomCluster) schedule() (started bool) {
	refused := func(p corev1.Pod) bool { return len(p.Status.Conditions) > 0 }
	for _, pod := range c.Pods(c.t, cluster.On("")) {
		if refused(pod) && c.Delete(c.t.Context(), &pod, client.Preconditions{ResourceVersion: &pod.ResourceVersion}) == nil {
			c.Put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, OwnerReferences: pod.OwnerReferences}, Spec: pod.Spec})
		}
	}
	cluster.Eventually(c.t, "the scheduler to try each pod", func() bool { return len(slices.DeleteFunc(c.Pods(c.t, cluster.On("")), refused)) == 0 })
	for _, pod := range c.Pods(c.t) {
		if pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil {
			started = true
			c.EditStatus(c.t, &pod, func() { pod.Status = build.Pod("", "").Status })
		}
	}
	return started
}

// syncScheduler waits until the scheduler has seen each change to Nodes so far, by having it bind a pod to a new one.
func (c *randomCluster) syncScheduler() {
	c.syncs++
	name := fmt.Sprint("probe-", c.syncs)
	node := build.Node(name, build.Taint("probe", corev1.TaintEffectNoSchedule), build.With(func(n *corev1.Node) { n.Labels = map[string]string{name: ""} }))
	probe := build.Pod("kube-system/"+name, "", build.Bare, build.Tolerant, build.With(func(p *corev1.Pod) {
		p.Spec.NodeSelector, p.Status = node.Labels, corev1.PodStatus{}
	}))
	c.Add(c.t, node, probe)
	cluster.Eventually(c.t, "the scheduler to see the nodes", func() bool { return c.Has(c.t, probe) && probe.Spec.NodeName != "" })
	c.Remove(c.t, probe, node)
}
