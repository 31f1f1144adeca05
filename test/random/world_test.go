package random_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cloud"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/functiontest"
)

const (
	// pool is the group, and the pool, of the workers.
	pool = "w"
	// staleNode is left over from an earlier registration of the machine w-1.
	staleNode = "stale"
	// single is the Deployment of one replica, in the runs whose drains surge.
	single = "api"
)

// machine is the truth about one machine and its kubelet.
type machine struct {
	name string
	// A machine that is cut off or not Ready still runs its pods.
	off, cut, notReady, gone bool
	// rebooting lasts from a request until the new boot.
	rebooting, diesOnReboot bool
	// wrongOnce makes the next look-up say Stopped. It happens to a machine at most once.
	wrongOnce, wasWrong bool
	// lastOff is when the machine was last off in the node's present outage, which began at downSince.
	lastOff, downSince time.Time
}

// world plays Kubernetes' controllers, the kubelets, the cloud and the people.
type world struct {
	*functiontest.Harness
	checker
	t     *testing.T
	rand  *rand.Rand
	trace []string
	// mu lets one of a step's calls through at a time.
	mu sync.Mutex

	machines                        map[string]*machine
	serial, operations              int
	faulty, providerDown, poolsDown bool
	// event is the one being handled. Its process is killed after writesLeft more writes.
	event      functiontest.Event
	writesLeft int
}

func newWorld(t *testing.T, seed uint64, checked map[string]int) *world {
	w := &world{Harness: functiontest.On(t, sharedCluster(t)), t: t, rand: rand.New(rand.NewPCG(seed, 0)), machines: map[string]*machine{}}
	w.checker = checker{checked: checked, size: map[string]int{}, inFlight: map[string]string{}, broken: map[string]time.Time{}, repairs: map[string]time.Time{}}
	w.Epoch, w.Intercept, w.Creator = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC), w.intercept, w.store
	w.Settings.MaxUnavailable, w.Settings.Repair, w.Settings.AutoFence = intstr.FromInt32(pick[int32](w, 1, 1, 2, 3)), !w.oneIn(3), !w.oneIn(4)

	if role := pick(w, "", "control-plane", "etcd"); role != "" {
		w.size[role] = pick(w, 2, 3, 3, 3)
		for i := range w.size[role] {
			w.join(fmt.Sprint("c-", i+1), build.Label("node-role.kubernetes.io/"+role, "true"))
		}
	}
	workers := pick[int32](w, 3, 4)
	for i := range workers {
		w.join(fmt.Sprint("w-", i+1), build.Label("pool", pool))
		w.addPod(fmt.Sprint("w-", i+1), pick(w, "web", "db"))
	}
	if w.Settings.Surge = w.oneIn(2); w.Settings.Surge {
		w.Deploy(build.Deployment(single, 1), pick(w, "w-1", "w-3"))
	}
	w.store(build.Policy("web", 0, ""), build.Policy("db", 0, ""), build.Policy(single, 0, ""),
		build.Group(pool, v1alpha1.NodeGroupSpec{Size: &workers, MaxUnavailable: new(intstr.FromInt32(pick[int32](w, 1, 2)))}))
	w.note("node budget %s, repair %t, automatic fencing %t, surge %t, control plane %v",
		&w.Settings.MaxUnavailable, w.Settings.Repair, w.Settings.AutoFence, w.Settings.Surge, w.size)
	w.deliver(5)
	w.trace, w.faulty = w.trace[:1], true
	return w
}

func pick[T any](w *world, among ...T) T { return among[w.rand.IntN(len(among))] }

func (w *world) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace, w.Now().Format("15:04:05 ")+fmt.Sprintf(format, args...))
}

// store creates objects with a UID and a time that follow from the seed, so that a run can be replayed.
func (w *world) store(objects ...client.Object) {
	for _, obj := range objects {
		w.serial++
		obj.SetUID(types.UID(fmt.Sprintf("%08d", w.serial)))
		obj.SetCreationTimestamp(metav1.NewTime(w.Now()))
		obj.SetGeneration(1)
		w.Store(w.t, obj)
	}
}

// redateDrains gives the drains that a group or a health policy has just made the time of the world's clock.
func (w *world) redateDrains() {
	for _, d := range w.drains() {
		if d.CreationTimestamp.Time.Before(w.Epoch) {
			w.store(&d)
		}
	}
}

func (w *world) join(name string, options ...build.Option) {
	node := build.Node(name, options...)
	w.machines[name] = &machine{name: name, diesOnReboot: w.serial < 10 && w.oneIn(5)}
	w.Skew[name] = pick(w, 0, 0, time.Hour, -time.Hour)
	w.Cloud.Set(cloud.Machine{Name: name, Pool: node.Labels["pool"]})
	w.store(node)
}

func (w *world) addPod(node, app string, options ...build.Option) {
	if app == "db" {
		options = append(options, build.Stateful)
	}
	w.store(build.Pod(fmt.Sprint(app, "-", w.serial), node, options...))
}

func (w *world) sortedMachines() []*machine {
	return slices.SortedFunc(maps.Values(w.machines), func(a, b *machine) int { return cmp.Compare(a.name, b.name) })
}

func (w *world) nodes() []corev1.Node {
	var list corev1.NodeList
	require.NoError(w.t, w.List(w.t.Context(), &list))
	return list.Items
}

func (w *world) node(name string) *corev1.Node {
	if node := build.Node(name); w.Has(w.t, node) {
		return node
	}
	return nil
}

func (w *world) pods(node string) []corev1.Pod { return w.Pods(w.t, cluster.On(node)) }

func (w *world) drains() []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(w.t, w.List(w.t.Context(), &list))
	return list.Items
}

func (w *world) group() *v1alpha1.NodeGroup {
	group := build.Group(pool, v1alpha1.NodeGroupSpec{})
	w.Load(w.t, group)
	return group
}

func (w *world) deleteDrain(d *v1alpha1.NodeDrain) {
	w.note("a person deletes NodeDrain %s, which is %s", d.Name, d.Status.Phase)
	delete(w.broken, d.Name)
	w.Remove(w.t, d)
}

// applyOperations does to the machines what the cloud has just been asked to.
func (w *world) applyOperations() {
	calls := w.Cloud.Calls()
	for _, call := range calls[w.operations:] {
		switch m := w.machines[call.Machine]; call.Operation {
		case "Create":
			w.join(call.Machine, build.Label("pool", pool))
		case "Restart":
			m.rebooting = true
		case "PowerOff":
			m.off, m.lastOff = true, w.Now()
		case "Delete":
			m.off, m.gone, m.lastOff = true, true, w.Now()
		}
	}
	w.operations = len(calls)
}

// mark sets the Node's Ready condition as the machine's state calls for, and renews a live kubelet's Lease.
func (w *world) mark(m *machine) {
	node := w.node(m.name)
	if node == nil {
		return
	}
	want := corev1.ConditionTrue
	switch {
	case m.off || m.cut || m.rebooting:
		want = corev1.ConditionUnknown
	case m.notReady:
		want, m.lastOff = corev1.ConditionFalse, time.Time{}
		w.RenewLease(m.name, 40*time.Second)
	default:
		m.lastOff, m.downSince = time.Time{}, time.Time{}
	}
	if want != corev1.ConditionTrue {
		m.downSince = cmp.Or(m.downSince, w.Now())
	}
	if node.Status.Conditions[0].Status != want {
		w.note("%s has Ready=%s", m.name, want)
		if w.Recover(m.name); want != corev1.ConditionTrue {
			w.SetReady(m.name, want)
			w.EditNode(m.name, build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule))
		}
	}
}

// pass lets time pass, in which machines boot, and kubelets and Kubernetes remove pods.
func (w *world) pass(d time.Duration) {
	w.Advance(d)
	for _, m := range w.sortedMachines() {
		if m.off {
			m.lastOff = w.Now()
		}
		if m.rebooting && !m.off && d > time.Second {
			w.boot(m)
		}
		if d > time.Second || m.notReady {
			w.mark(m)
		}
	}
	for _, pod := range w.Pods(w.t) {
		m := w.machines[pod.Spec.NodeName]
		if m != nil && ((pod.DeletionTimestamp != nil && !m.off && !m.cut) || (d > time.Minute && w.node(m.name) == nil)) {
			w.Remove(w.t, &pod)
		}
	}
	if w.Settings.Surge {
		w.Reconcile()
		w.schedule()
	}
}

func (w *world) schedulable() []corev1.Node {
	return slices.DeleteFunc(w.nodes(), func(n corev1.Node) bool { return !ready(n) || n.Spec.Unschedulable })
}

// schedule starts the pods that have no node. While there are faults, it often finds no room.
func (w *world) schedule() {
	if open := w.schedulable(); len(open) > 0 && (!w.faulty || w.oneIn(2)) {
		if node := pick(w, open...).Name; w.Start(node) {
			w.note("a replica of %s starts on %s", single, node)
		}
	}
}

func (w *world) boot(m *machine) {
	if m.rebooting = false; m.diesOnReboot {
		w.note("%s does not survive its reboot", m.name)
		m.off, m.lastOff, m.gone = true, w.Now(), w.oneIn(2)
		w.Machine(m.name, map[bool]provider.State{true: provider.Gone, false: provider.Stopped}[m.gone])
		return
	}
	m.notReady, m.cut = false, false
	w.rebooted(m.name)
	if w.node(m.name) != nil {
		w.Boot(m.name)
	}
}

func (w *world) heal(m *machine) {
	if m.gone {
		return
	}
	w.Machine(m.name, provider.Running)
	if m.off {
		m.off, m.diesOnReboot = false, false
		w.boot(m)
	}
	m.cut, m.notReady = false, false
	w.mark(m)
}
