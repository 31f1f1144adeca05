package random_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const (
	// pool is the group, and the pool, of the workers.
	pool = "w"
	// staleNode is left over from an earlier registration of the machine w-1.
	staleNode = "stale"
	// single is the Deployment of one replica, in the runs whose drains surge.
	single = "api"
)

// world plays Kubernetes' controllers, the kubelets, the cloud and the people.
type world struct {
	*functiontest.Harness
	checker
	truth
	t       *testing.T
	rand    *rand.Rand
	process *functiontest.Run
	opening incident
	// failures holds each kind of harm and each broken promise, once.
	trace, failures []string
	// mu lets one of a step's calls through at a time.
	mu sync.Mutex

	machines                        map[string]*machine
	serial, operations              int
	faulty, providerDown, poolsDown bool
	// slowProvider lets the world change during a call to the provider. That would too often spoil the opening incident.
	slowProvider bool
	// stopped says that nodekeeper is not running.
	stopped bool
	// replicaSet is the single replica's. During a rollout, oldReplicaSet is the one that it replaces.
	replicaSet, oldReplicaSet string
	// passed holds each hook, node and boot for which a hook has really passed. It is nil in a run that has no hooks.
	passed map[string]bool
	// event is the one being handled. If its process is doomed, that is killed after writesLeft more writes.
	event      functiontest.Event
	doomed     bool
	writesLeft int
	// dying says that the process is killed during the writes that it is now making in parallel.
	dying bool
}

// setup is what a run starts with, besides the settings.
type setup struct {
	// role is that of the control plane's members. With none, the control plane has no Nodes.
	role    string
	members int
	workers int32
	hooks   bool
}

func newWorld(t *testing.T, seed uint64, checked map[string]int) *world {
	w := &world{Harness: functiontest.New(t), t: t, rand: rand.New(rand.NewPCG(seed, 0)), machines: map[string]*machine{}}
	w.checker = checker{checked: checked, inFlight: map[string]string{}, broken: map[string]time.Time{}, repairs: map[string]time.Time{}}
	w.truth = truth{requested: sets.New[string](), rebootDone: sets.New[string](), stoppedBy: sets.New[string](), askedToEvict: sets.New[string]()}
	w.Epoch, w.Intercept, w.Creator = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC), w.intercept, w.store
	w.Settings.MaxUnavailable, w.Settings.Repair, w.Settings.AutoFence = intstr.FromInt32(pick[int32](w, 1, 1, 2, 3)), !w.oneIn(3), !w.oneIn(4)
	w.Settings.Surge, w.Settings.SuspectAfter = pick(w, function.SurgeOff, function.SurgeAuto, function.SurgeOn), pick(w, 0, 0, 15*time.Second)
	s := setup{role: pick(w, "", "control-plane", "etcd"), members: pick(w, 2, 3, 3, 3), workers: pick[int32](w, 3, 4), hooks: w.oneIn(6)}

	// Seeds take the incidents in turn, so that even a short range has them all.
	w.opening = incidents[seed%uint64(len(incidents))]
	if w.opening.prepare != nil {
		w.opening.prepare(w, &s)
	}
	w.populate(s)
	w.note("node budget %s, repair %t, automatic fencing %t, surge %s, early failover %s, %+v",
		&w.Settings.MaxUnavailable, w.Settings.Repair, w.Settings.AutoFence, w.Settings.Surge, w.Settings.SuspectAfter, s)
	w.process = w.Launch()
	w.deliver(5)
	w.trace, w.faulty = w.trace[:1], true
	return w
}

func (w *world) populate(s setup) {
	if s.hooks {
		w.addHooks()
	}
	if s.role != "" {
		for i := range s.members {
			w.join(fmt.Sprint("c-", i+1), build.Label("node-role.kubernetes.io/"+s.role, "true"))
		}
	}
	for i := range s.workers {
		w.join(fmt.Sprint("w-", i+1), build.Label("pool", pool))
		w.addPod(fmt.Sprint("w-", i+1), pick(w, "web", "db"))
	}
	if w.Settings.Surge != function.SurgeOff {
		// Admission would otherwise add these to a stored pod with its first patch.
		usual := build.Spec(func(s *corev1.PodSpec) {
			for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
				s.Tolerations = append(s.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))})
			}
		})
		w.Deploy(build.Deployment(single, 1, usual), pick(w, "w-1", "w-3"))
		w.replicaSet = single + "-h"
	}
	w.store(build.Policy("web", 0, ""), build.Policy("db", 0, ""), build.Policy(single, 0, ""),
		build.Group(pool, v1alpha1.NodeGroupSpec{Size: &s.workers, MaxUnavailable: new(intstr.FromInt32(pick[int32](w, 1, 2)))}))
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
	}
	w.Store(w.t, objects...)
}

// redateDrains gives the drains that a group or a health policy has just made the time of the world's clock.
func (w *world) redateDrains() {
	for _, d := range w.drains() {
		if d.CreationTimestamp.Time.Before(w.Epoch) {
			w.store(&d)
			w.rebootDone.Delete(d.Name) // An earlier drain may have had its name.
		}
	}
}

func (w *world) join(name string, options ...build.Option) {
	node := build.Node(name, options...)
	m := &machine{name: name, worker: node.Labels["pool"] == pool, member: roleOf(*node) != "", diesOnReboot: w.serial < 10 && w.oneIn(5)}
	w.machines[name] = m
	w.Skew[name] = pick(w, 0, 0, time.Hour, -time.Hour)
	w.Cloud.Set(cloud.Machine{Name: name, Pool: node.Labels["pool"], CanReset: w.oneIn(2)})
	w.store(node)
	w.renewLeases(w.Now(), m)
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

// present returns the machines that exist and still have their Nodes, in any order.
func (w *world) present() (present []*machine) {
	for _, node := range w.nodes() {
		m := w.machines[node.Name]
		if m != nil && !m.gone {
			present = append(present, m)
		}
	}
	w.rand.Shuffle(len(present), reflect.Swapper(present))
	return present
}

// only returns the machines that pass a test.
func only(among []*machine, passes func(*machine) bool) []*machine {
	return slices.DeleteFunc(slices.Clone(among), func(m *machine) bool { return !passes(m) })
}

func names(machines []*machine) (names []string) {
	for _, m := range machines {
		names = append(names, m.name)
	}
	return names
}

func (w *world) nodes() []corev1.Node {
	var list corev1.NodeList
	require.NoError(w.t, w.List(w.t.Context(), &list))
	return list.Items
}

func (w *world) node(name string) *corev1.Node {
	node := build.Node(name)
	if w.Has(w.t, node) {
		return node
	}
	return nil
}

func (w *world) pods(node string) []corev1.Pod {
	return w.Pods(w.t, cluster.On(node), client.InNamespace("default"))
}

// drains returns the NodeDrains in the order in which they were made. The name of a health policy's drain does not follow from the seed.
func (w *world) drains() []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(w.t, w.List(w.t.Context(), &list))
	slices.SortFunc(list.Items, func(a, b v1alpha1.NodeDrain) int { return cmp.Compare(a.UID, b.UID) })
	return list.Items
}

func (w *world) group() *v1alpha1.NodeGroup {
	group := build.Group(pool, v1alpha1.NodeGroupSpec{})
	w.Load(w.t, group)
	return group
}
