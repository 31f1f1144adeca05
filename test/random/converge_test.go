package random_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// converge ends the faults, and plays a person who deals with whatever waits for one. All else must finish by itself.
func (w *world) converge() {
	w.note("the faults stop")
	w.faulty, w.providerDown, w.poolsDown = false, false, false
	w.Remove(w.t, build.Node(staleNode))
	w.endFaults()
	w.endRollouts()
	for _, m := range w.sortedMachines() {
		m.aboutToErr, m.errsUntil, m.diesOnReboot = false, time.Time{}, false
	}
	for round, idle := 0, 0; idle < w.quietRounds(); round++ {
		require.Less(w.t, round, 100, "promise 9: it does not converge")
		for _, m := range w.sortedMachines() {
			w.heal(m)
		}
		w.deleteTheLastNodes()
		idle++
		if w.deliverAndAnswer() || w.actAsPerson() {
			idle = 0
		}
		w.pass(6 * time.Minute)
	}
	w.checkConverged()
}

// deliverAndAnswer has hooks answer at once, since a pass would not last until the next round.
func (w *world) deliverAndAnswer() bool {
	moved := w.deliver(20)
	for w.answerHooks(true) {
		moved = true
		w.deliver(20)
	}
	return moved
}

// deleteTheLastNodes plays the person who must step in once every machine has gone, since that looks like the wrong account.
func (w *world) deleteTheLastNodes() {
	left := w.nodes()
	if len(left) > 1 && !slices.ContainsFunc(left, func(n corev1.Node) bool { return !w.machines[n.Name].gone }) {
		w.note("a person deletes the last Nodes")
		for _, node := range left {
			w.Remove(w.t, &node)
		}
	}
}

// quietRounds is how many rounds of six minutes must pass with no step. An action in flight, or a surge with
// no node for its replacement, may end only at its deadline.
func (w *world) quietRounds() int {
	if len(w.Pods(w.t, client.HasLabels{v1alpha1.LabelSurged})) > 0 || w.rollingOut() {
		return 2 + int(time.Hour/(6*time.Minute))
	}
	if slices.ContainsFunc(w.drains(), func(d v1alpha1.NodeDrain) bool { return d.Status.Phase == "Finishing" }) {
		return 2 + int(w.Settings.FinishTimeout/(6*time.Minute))
	}
	return 2
}

// actAsPerson ends the waits that only a person can end, and reports whether there were any.
func (w *world) actAsPerson() (acted bool) {
	for _, m := range w.sortedMachines() {
		if m.cordonedByHand {
			w.uncordonByHand(m)
			acted = true
		}
	}
	for _, d := range w.drains() {
		acted = w.attendTo(&d) || acted
	}
	return acted
}

// attendTo deals with a drain that has finished or waits for a person, and reports whether it was one.
func (w *world) attendTo(d *v1alpha1.NodeDrain) bool {
	reason := ""
	if len(d.Status.Blockers) > 0 {
		reason = d.Status.Blockers[0].Reason
	}
	m, pods := w.machines[d.Spec.NodeName], w.pods(d.Spec.NodeName)
	finished := slices.Contains([]v1alpha1.Phase{"Completed", "Failed", "TimedOut"}, d.Status.Phase) ||
		(d.Status.Phase == "Drained" && (d.Spec.Then == "Hold" || w.node(d.Spec.NodeName) == nil))
	orphaned := reason == "Withdrawn" && d.Labels[v1alpha1.LabelHealthPolicy] != ""
	blocked := slices.Contains([]string{"SkippedPods", "ControlPlaneMajority", "StatefulPods"}, reason)
	removes := d.Spec.Then == "Destroy" || d.Spec.Then == "DeleteNode"
	switch {
	// The group asks for the pods that its drain had to leave to be moved, and would only drain the node again.
	case d.Status.Phase == "Drained" && d.Spec.ForTaints != nil && w.group().Status.NeedsPerson && len(pods) > 0:
		w.Remove(w.t, &pods[0])
	case finished:
		w.deleteDrain(d)
		// A surge off the last node in service times out as often as it is tried, until its pod is given up.
		if d.Status.Phase == "TimedOut" && len(w.schedulable()) == 0 && len(pods) > 0 {
			w.Remove(w.t, &pods[0])
		}
	case blocked && d.Labels[v1alpha1.LabelGroup] != "" && len(pods) > 0:
		w.Remove(w.t, &pods[0])
	case blocked, orphaned:
		w.deleteDrain(d)
	case removes && reason != "" && m != nil && m.hasData:
		w.moveData(m)
	default:
		return false
	}
	return true
}
