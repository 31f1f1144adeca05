package random_test

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// changeFaults plays a detector, and whoever writes the health policy.
func (w *world) changeFaults(present []*machine) {
	policy := build.HealthPolicy(pick(w, 0, time.Minute), pick(w, []v1alpha1.Then{"Hold", "Reboot"}, []v1alpha1.Then{"Reboot"}, []v1alpha1.Then{"Reboot", "Destroy"})...)
	if !w.Has(w.t, policy) {
		w.note("a person makes a health policy with the steps %v", policy.Spec.Rules[0].Steps)
		w.store(policy)
	}
	what := pick(w, "finds a fault", "finds a fault", "finds a fault", "finds faults everywhere", "finds none", "loses its policy")
	w.note("the detector %s (%s)", what, present[0].name)
	for i, m := range present {
		if what == "finds none" || what == "finds faults everywhere" || (what == "finds a fault" && i == 0) {
			w.setFault(m, what != "finds none")
		}
	}
	if what == "loses its policy" {
		w.Remove(w.t, policy)
		for _, m := range w.machines {
			m.rebootedForFault = false
		}
	}
}

func (w *world) setFault(m *machine, broken bool) {
	m.hasFault, m.rebootedForFault = broken, m.rebootedForFault && broken
	w.SetFault(broken, m.name)
}

// findFault gives a machine a fault that no reboot cures, and makes sure that a policy acts on it.
func (w *world) findFault(m *machine) {
	policy := build.HealthPolicy(0, pick(w, []v1alpha1.Then{"Reboot"}, []v1alpha1.Then{"Reboot", "Destroy"})...)
	if !w.Has(w.t, policy) {
		w.store(policy)
	}
	w.note("the detector finds a fault (%s)", m.name)
	w.setFault(m, true)
}

func (w *world) changeFreeze([]*machine) {
	freeze := build.Freeze(v1alpha1.FreezeSpec{})
	if w.Has(w.t, freeze) {
		w.note("a person unfreezes")
		w.Remove(w.t, freeze)
		return
	}
	freeze.Spec.Scope = pick(w, v1alpha1.FreezePlanned, v1alpha1.FreezeAll)
	switch w.rand.IntN(4) {
	case 0:
		freeze.Spec.Until = &metav1.Time{Time: w.Now().Add(5 * time.Minute)}
	case 1:
		freeze.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"pool": pool}}
	case 2:
		freeze.Spec.Scope, freeze.Spec.WhileQuery = v1alpha1.FreezePlanned, "up"
	}
	w.note("a person freezes: %+v", freeze.Spec)
	w.store(freeze)
}

// checkNotFrozen is for every irreversible step. No Prometheus answers here, so a freeze with a query holds all planned work.
func (w *world) checkNotFrozen(name string, urgent bool, what string) {
	freeze, node := build.Freeze(v1alpha1.FreezeSpec{}), w.node(name)
	if !w.Has(w.t, freeze) {
		return
	}
	spec := freeze.Spec
	covered := spec.NodeSelector == nil || node == nil || node.Labels["pool"] == pool
	active := spec.Until == nil || w.Now().Before(spec.Until.Time)
	w.promise(6, !covered || !active || (urgent && spec.Scope == "Planned"), "%s on %s, under a freeze", what, name)
}

func faulty(node corev1.Node) bool {
	return ready(node) && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == build.Fault && c.Status == corev1.ConditionTrue
	})
}

// checkHealthStep requires a policy, a detector that can be believed, and no storm.
func (w *world) checkHealthStep(d *v1alpha1.NodeDrain) {
	w.checked["health step"]++
	all, matching, down := w.nodes(), 0, 0
	for _, node := range all {
		if faulty(node) {
			matching++
		} else if !ready(node) {
			down++
		}
	}
	most := func(n int) bool { return n > 1 && 2*n > len(all) }
	w.promise(6, w.Has(w.t, build.HealthPolicy(0)) && !most(matching) && !most(down), "%s goes ahead, with %d nodes faulty and %d down of %d", d.Name, matching, down, len(all))
}

// endFaults lifts the freeze, and has the detector find nothing.
func (w *world) endFaults() {
	w.Remove(w.t, build.Freeze(v1alpha1.FreezeSpec{}))
	for _, m := range w.inCluster() {
		if m.hasFault {
			w.setFault(m, false)
		}
	}
}
