package random_test

import (
	"cmp"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// These are Kubernetes' defaults: a kubelet's Lease, and how long after its last renewal the Node is marked Unknown.
const leaseDuration, gracePeriod = 40 * time.Second, 50 * time.Second

// machine is the truth about one machine and its kubelet.
type machine struct {
	name string
	// A worker is in the group's pool. A member has a vote in the control plane, until it is removed on request.
	worker, member bool
	// A machine that is cut off or not Ready still runs its pods, and still votes.
	off, cut, notReady, gone bool
	// staysCut says that a reboot does not bring the kubelet back, as when its certificate has expired.
	staysCut bool
	// rebooting lasts from a request until the new boot, and newBoot from then until the kubelet has reported it.
	rebooting, newBoot, diesOnReboot bool
	// podsStopped lasts from a power-off or a reboot until the kubelet reaches the API server, and so learns what to run.
	podsStopped bool
	// aboutToErr makes the provider say Stopped from the next look-up until errsUntil. It happens to a machine at most once.
	aboutToErr bool
	errsUntil  time.Time
	// lastOff is when the machine was last off in the node's present outage, which began at downSince.
	lastOff, downSince time.Time
	// The kubelet has been silent since silentSince. Kubernetes marks its Node at markAt, or at once if that is zero.
	silentSince, markAt, renewedAt time.Time
	// These say that a health policy has rebooted the machine for its present fault, and a repair for its present outage.
	hasFault, rebootedForFault, rebootedForOutage bool
	// hasData says that a bound PersistentVolume is on the machine's own disk.
	hasData bool
	// emptiedBy is the drain that last took pods off the machine, or rebooted it, since its Node was cordoned.
	emptiedBy string
	byHand
}

func (m *machine) running() bool { return !m.off && !m.rebooting }

func (m *machine) silent() bool { return m.cut || !m.running() }

// markedSilent reports whether Kubernetes has noticed the silence.
func (m *machine) markedSilent() bool {
	return m.silent() && !m.silentSince.IsZero() && m.markAt.IsZero()
}

func (m *machine) well() bool { return !m.silent() && !m.notReady }

// applyOperations does to the machines what the cloud has just been asked to.
func (w *world) applyOperations() {
	calls := w.Cloud.Calls()
	for _, call := range calls[w.operations:] {
		m := w.machines[call.Machine]
		switch call.Operation {
		case "Create":
			w.join(call.Machine, build.Label("pool", pool))
		case "Restart", "Reset":
			w.judgeReboot(m)
			m.rebooting, m.podsStopped = true, true
		case "PowerOff":
			w.judgeShutdown(m, "is powered off")
			w.losePower(m, false)
		case "Delete":
			w.judgeDestruction(m)
			w.losePower(m, true)
			m.member = false
		}
	}
	w.operations = len(calls)
}

func (w *world) losePower(m *machine, forGood bool) {
	m.off, m.gone, m.podsStopped, m.lastOff = true, forGood, true, w.Now()
	m.rebootedForOutage = false
	if forGood {
		w.Machine(m.name, provider.Gone)
		return
	}
	w.Machine(m.name, provider.Stopped)
}

func (w *world) boot(m *machine) {
	m.rebooting = false
	if m.diesOnReboot {
		w.note("%s does not survive its reboot", m.name)
		w.losePower(m, w.oneIn(2))
		return
	}
	m.notReady, m.cut, m.newBoot = false, m.cut && m.staysCut, true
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

// markLate gives a kubelet that is going silent the time that Kubernetes really takes to notice, and that much more.
func (w *world) markLate(m *machine, more time.Duration) {
	if m.silent() && m.silentSince.IsZero() {
		m.markAt = w.Now().Add(gracePeriod + more)
	}
}

// mark sets the Node's Ready condition as the machine's state calls for.
func (w *world) mark(m *machine) {
	if m.silent() {
		w.markSilent(m)
		return
	}
	m.silentSince, m.markAt, m.lastOff, m.podsStopped, m.staysCut = time.Time{}, time.Time{}, time.Time{}, false, false
	if m.newBoot {
		w.reportBoot(m)
	}
	if m.renewedAt.Before(w.Now()) {
		w.renewLeases(w.Now(), m)
	}
	if m.notReady {
		m.downSince = cmp.Or(m.downSince, w.Now())
		w.setReady(m, corev1.ConditionFalse)
		return
	}
	m.downSince, m.declaredOff, m.rebootedForOutage = time.Time{}, false, false
	w.setReady(m, corev1.ConditionTrue)
}

func (w *world) markSilent(m *machine) {
	m.silentSince = cmp.Or(m.silentSince, w.Now())
	if w.Now().Before(m.markAt) {
		return
	}
	m.markAt, m.downSince = time.Time{}, cmp.Or(m.downSince, w.Now())
	// Most failures skip the wait for Kubernetes. The Lease of a Node that reads Unknown has run out all the same.
	lastHeartbeat := w.Now().Add(-gracePeriod)
	if m.renewedAt.After(lastHeartbeat) {
		w.renewLeases(lastHeartbeat, m)
	}
	w.setReady(m, corev1.ConditionUnknown)
}

func (w *world) reportBoot(m *machine) {
	m.newBoot, m.emptiedBy = false, ""
	w.rebooted(m.name)
	if w.node(m.name) != nil {
		w.Boot(m.name)
	}
}

func (w *world) setReady(m *machine, want corev1.ConditionStatus) {
	node := w.node(m.name)
	if node == nil || node.Status.Conditions[0].Status == want {
		return
	}
	w.note("%s has Ready=%s", m.name, want)
	w.Recover(m.name)
	if want != corev1.ConditionTrue {
		w.SetReady(m.name, want)
		w.EditNode(m.name, build.Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule))
	}
}

// renewLeases stores the kubelets' Leases as an API server would have at that time.
func (w *world) renewLeases(at time.Time, machines ...*machine) {
	var leases []client.Object
	for _, m := range machines {
		m.renewedAt = at
		leases = append(leases, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: corev1.NamespaceNodeLease, Name: m.name,
				ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubelet", Operation: metav1.ManagedFieldsOperationUpdate, Time: new(metav1.NewTime(at))}},
			},
			Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(at.Add(w.Skew[m.name]))), LeaseDurationSeconds: new(int32(leaseDuration.Seconds()))},
		})
	}
	if len(leases) > 0 {
		w.Store(w.t, leases...)
	}
}
