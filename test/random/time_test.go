package random_test

import (
	"time"
)

// pass lets time pass. It stops wherever Kubernetes marks a Node, so that the Node gets the right time.
func (w *world) pass(d time.Duration) {
	end := w.Now().Add(d)
	for w.Now().Before(end) {
		next := end
		for _, m := range w.machines {
			if m.markAt.After(w.Now()) && m.markAt.Before(next) {
				next = m.markAt
			}
		}
		w.advance(next.Sub(w.Now()))
	}
	w.removePods(d)
	w.answerHooks(false)
	if w.hasSingle() {
		w.Reconcile()
		w.schedule()
		w.finishRollout()
	}
}

// advance moves the clock, while machines boot and live kubelets renew their Leases.
func (w *world) advance(d time.Duration) {
	w.deliverToBrake()
	if w.storm() {
		w.stormUntil = w.Now().Add(d)
	}
	w.Advance(d)
	machines := w.sortedMachines()
	w.renewLeases(w.Now(), only(machines, func(m *machine) bool { return !m.silent() })...)
	for _, m := range machines {
		if m.off {
			m.lastOff = w.Now()
		}
		if m.rebooting && !m.off && d > time.Second {
			w.boot(m)
		}
		if d > time.Second || !m.markAt.IsZero() {
			w.mark(m)
		}
	}
}

// deliverToBrake takes one step with no fault in it. The source sends an event again until it is handled, so no storm
// that lasts goes unrecorded while nodekeeper runs.
func (w *world) deliverToBrake() {
	if w.stopped {
		return
	}
	faulty := w.faulty
	w.faulty = false
	for _, e := range w.Due("brake") {
		w.step(e)
	}
	w.faulty = faulty
}

// removePods plays the kubelets, which end the pods that are terminating, and the collector of pods that have lost their Node.
func (w *world) removePods(passed time.Duration) {
	for _, pod := range w.Pods(w.t) {
		m := w.machines[pod.Spec.NodeName]
		if m != nil && ((pod.DeletionTimestamp != nil && !m.off && !m.cut) || (passed > time.Minute && w.node(m.name) == nil)) {
			w.Remove(w.t, &pod)
		}
	}
}

// work gives nodekeeper that many turns, with that much time after each.
func (w *world) work(turns int, each time.Duration) {
	for range turns {
		w.deliver(5)
		w.pass(each)
	}
}
