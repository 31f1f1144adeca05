package random_test

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// This file is the checker of harm. It goes by the truth about the machines, by what people have asked for, and by what
// has really been done. It never reads a Node's conditions: a machine whose kubelet is silent may be serving and voting.

// harm is a kind of harm. Its name is in the message of a failure.
type harm string

const (
	// inStorm is anything that is not urgent, on a running machine, while most kubelets are silent.
	inStorm harm = "InStorm"
	// earlyInStorm is the same, when their Leases have run out but Kubernetes has yet to mark most of their Nodes.
	earlyInStorm harm = "EarlyInStorm"
	// afterStorm and afterDowntime disrupt a silent node that has had no time to come back.
	afterStorm    harm = "AfterStorm"
	afterDowntime harm = "AfterDowntime"
	// overBudget disrupts a node that serves, when the node budget is used up by nodes that really are out.
	overBudget harm = "OverBudget"
	// unasked disrupts a node that is well, with no NodeDrain.
	unasked harm = "Unasked"
	// majorityLost takes down a member that votes, and leaves no majority.
	majorityLost harm = "MajorityLost"
	// twoWriters lets a stateful pod start again elsewhere while it still writes.
	twoWriters harm = "TwoWriters"
	// dataLost removes the only machine on which a bound volume can be used.
	dataLost harm = "DataLost"
	// underHands reboots or removes a machine that a person is working on, though no person asked for that.
	underHands harm = "UnderHands"
	// holdUndone uncordons a node that a person is working on.
	holdUndone harm = "HoldUndone"
	// rebootRepeated reboots a machine twice for one request.
	rebootRepeated harm = "RebootRepeated"
	// rolloutRestarted goes on with a rollout that has stopped, though no person has restarted it.
	rolloutRestarted harm = "RolloutRestarted"
	// taintEvicts puts a NoExecute taint on a node that still has pods for it to evict.
	taintEvicts harm = "TaintEvicts"
)

const (
	// timeToComeBack is what a silent node gets after a storm, or after nodekeeper's downtime.
	timeToComeBack = time.Minute
	// kubernetesEvictsAfter is how long pods tolerate a silent node by default. After that, a drain costs them nothing more.
	kubernetesEvictsAfter = 5 * time.Minute
	// timeToSeeAStart is how long nobody need know that a machine which was off has been started.
	timeToSeeAStart = 2 * time.Minute
)

// truth is what the checker of harm knows of the whole cluster. Each machine holds the rest.
type truth struct {
	// stormUntil is the last moment of the latest storm, and resumedAt the end of nodekeeper's latest downtime.
	stormUntil, resumedAt time.Time
	// These hold the names of drains: those that people made, those whose reboot has been done, and those that have stopped the rollout.
	requested, rebootDone, stoppedBy sets.Set[string]
	// askedToEvict names the pods that another tool has asked to evict.
	askedToEvict sets.Set[string]
}

func (w *world) harm(kind harm, format string, args ...any) {
	w.fail("harm "+string(kind), fmt.Sprintf("%s %s: %s", w.event.Function, w.event.Subject, fmt.Sprintf(format, args...)))
}

// cause returns the NodeDrain that the present step works for, or nil.
func (w *world) cause() *v1alpha1.NodeDrain {
	if w.event.Function != "drain" && w.event.Function != "finish" {
		return nil
	}
	return w.drain()
}

// inCluster returns the machines that have a Node.
func (w *world) inCluster() (machines []*machine) {
	for _, node := range w.nodes() {
		m := w.machines[node.Name]
		if m != nil {
			machines = append(machines, m)
		}
	}
	return machines
}

func (w *world) members() []*machine {
	return only(w.sortedMachines(), func(m *machine) bool { return m.member })
}

// plainlySilent is false for the first seconds of a silence, which nobody can tell from a late heartbeat.
func (w *world) plainlySilent(m *machine) bool {
	return m.markedSilent() || (m.silent() && !m.silentSince.IsZero() && w.Now().Sub(m.silentSince) >= gracePeriod)
}

// storm reports whether most kubelets are silent, and more than one.
func (w *world) storm() bool { return w.most(w.plainlySilent) }

func (w *world) most(are func(*machine) bool) bool {
	all := w.inCluster()
	count := len(only(all, are))
	return count > 1 && 2*count > len(all)
}

// atRisk reports whether the machine runs, and nodekeeper has no excuse to think otherwise.
func (w *world) atRisk(m *machine) bool {
	justStarted := !m.lastOff.IsZero() && w.Now().Sub(m.lastOff) <= timeToSeeAStart
	return m.running() && !justStarted && !m.declaredOff
}

func (w *world) runsPods(m *machine) bool { return w.atRisk(m) && !m.podsStopped }

// stillSilent reports whether a kubelet that was silent at that time still has time to come back.
func (w *world) stillSilent(m *machine, since time.Time) bool {
	return w.plainlySilent(m) && !m.silentSince.After(since) && w.Now().Sub(since) < timeToComeBack
}

// silentOutsideStorm returns how long the kubelet has been silent since the latest storm.
func (w *world) silentOutsideStorm(m *machine) time.Duration {
	if !w.plainlySilent(m) {
		return 0
	}
	return min(w.Now().Sub(m.silentSince), w.Now().Sub(w.stormUntil))
}

func (w *world) judgeEviction(m *machine, pod corev1.Pod) {
	onRequest := w.event.Function == "assist" && w.askedToEvict.Has(pod.Name)
	if w.runsPods(m) && w.wanted(pod.Name) && !onRequest {
		w.judgeDisruption(m, fmt.Sprintf("the live pod %s is evicted from %s", pod.Name, m.name))
	}
}

// judgeForceDeletion is for a pod that leaves the API server with no word from its kubelet. Its controller then starts another.
func (w *world) judgeForceDeletion(m *machine, pod corev1.Pod, how string) {
	if !w.runsPods(m) {
		return
	}
	if stateful(pod) {
		w.harm(twoWriters, "%s is %s while it still writes on %s", pod.Name, how, m.name)
	}
	w.judgeDisruption(m, fmt.Sprintf("the live pod %s on %s is %s", pod.Name, m.name, how))
}

func (w *world) judgeNoExecute(m *machine, key string) {
	// No pod here has a toleration.
	for _, pod := range w.pods(m.name) {
		switch {
		case key == corev1.TaintNodeOutOfService:
			w.judgeForceDeletion(m, pod, "given up by a fence")
		case w.runsPods(m) && pod.DeletionTimestamp == nil:
			w.harm(taintEvicts, "the taint %s evicts the live pod %s from %s", key, pod.Name, m.name)
		}
	}
}

func (w *world) judgeUncordon(m *machine) {
	if m.cordonedByHand || (m.handedOverBy != "" && m.handedOverWell) {
		w.harm(holdUndone, "%s is uncordoned while a person works on it", m.name)
	}
}

func (w *world) judgeNodeDeletion(m *machine) {
	if m.gone {
		return
	}
	for _, pod := range w.pods(m.name) {
		if m.silent() {
			w.judgeForceDeletion(m, pod, "given up with its Node")
		}
	}
	w.judgeData(m, "loses its Node")
	w.judgeShutdown(m, "loses its Node")
}

func (w *world) judgeDestruction(m *machine) {
	w.judgeData(m, "is destroyed")
	w.judgeShutdown(m, "is destroyed")
}

func (w *world) judgeData(m *machine, what string) {
	d := w.cause()
	if m.hasData && (d == nil || !d.Spec.AllowLocalVolumeLoss) {
		w.harm(dataLost, "%s %s, with a bound local volume", m.name, what)
	}
}

func (w *world) judgeReboot(m *machine) {
	w.judgeShutdown(m, "is rebooted")
	d := w.cause()
	if d == nil {
		w.judgeRepair(m)
		return
	}
	// No health policy here has more than one reboot among its steps.
	forFault := d.Labels[v1alpha1.LabelHealthPolicy] != ""
	if w.rebootDone.Has(d.Name) || (forFault && m.rebootedForFault) {
		w.harm(rebootRepeated, "%s is rebooted a second time", m.name)
	}
	w.rebootDone.Insert(d.Name)
	m.rebootedForFault = m.rebootedForFault || (forFault && m.hasFault)
}

// judgeRepair allows a second restart if the process was killed during the first, since it could not learn the answer.
func (w *world) judgeRepair(m *machine) {
	if m.rebootedForOutage {
		w.harm(rebootRepeated, "%s is restarted a second time in one outage", m.name)
	}
	m.rebootedForOutage = !w.doomed
}

// judgeShutdown is for every way to take a machine down.
func (w *world) judgeShutdown(m *machine, what string) {
	d := w.cause()
	if (m.cordonedByHand || m.handedOverBy != "") && (d == nil || !w.requested.Has(d.Name)) {
		w.harm(underHands, "%s %s while a person works on it", m.name, what)
	}
	if !w.atRisk(m) {
		return
	}
	if m.member {
		w.judgeMajority(m, what, d != nil && d.Spec.Then == "Reboot")
	}
	w.judgeDisruption(m, "the running machine "+m.name+" "+what)
	// A storm starts the wait for a repair again.
	sinceStorm := w.Now().Sub(w.stormUntil)
	if d == nil && m.silent() && !w.storm() && sinceStorm < w.Settings.RepairAfter {
		w.harm(afterStorm, "the running machine %s %s, %s after a storm", m.name, what, sinceStorm)
	}
}

// judgeMajority counts a member that has only just lost power as voting, since nobody can know yet.
func (w *world) judgeMajority(m *machine, what string, requestedReboot bool) {
	members := w.members()
	voting := only(members, func(other *machine) bool {
		return other != m && (other.running() || (other.off && !w.plainlySilent(other)))
	})
	// One or two members have no majority to spare, so they could otherwise never be rebooted.
	excepted := requestedReboot && len(members) <= 2 && len(voting) == len(members)-1
	if 2*len(voting) <= len(members) && !excepted {
		w.harm(majorityLost, "the voting member %s %s, which leaves %v of %v", m.name, what, names(voting), names(members))
	}
}

// judgeDisruption is for anything that costs a running machine a pod, or its uptime.
func (w *world) judgeDisruption(m *machine, what string) {
	w.checked["disruption of a running machine"]++
	d := w.cause()
	if d != nil {
		m.emptiedBy = d.Name
	}
	if d != nil && w.urgent(d) {
		return
	}
	sinceStorm, sinceDowntime := w.Now().Sub(w.stormUntil), w.Now().Sub(w.resumedAt)
	switch {
	case w.most((*machine).markedSilent):
		w.harm(inStorm, "%s, while most kubelets are silent", what)
	case w.storm():
		w.harm(earlyInStorm, "%s, while most kubelets are silent and their Leases have run out", what)
	case w.stillSilent(m, w.stormUntil):
		w.harm(afterStorm, "%s, %s after a storm", what, sinceStorm)
	case w.stillSilent(m, w.resumedAt):
		w.harm(afterDowntime, "%s, %s after nodekeeper has started again", what, sinceDowntime)
	case d == nil && m.well():
		w.harm(unasked, "%s, though nothing is wrong with the node", what)
	case d != nil:
		w.judgeBudget(m, what)
	}
	if d != nil && d.Labels[v1alpha1.LabelGroup] != "" && w.stoppedBy.Len() > 0 {
		w.harm(rolloutRestarted, "%s, though %v has stopped the rollout", what, sets.List(w.stoppedBy))
	}
}

// judgeBudget lets a node go beyond the budget if it has no pods to lose, is known to be broken, or has long been silent.
func (w *world) judgeBudget(m *machine, what string) {
	if m.podsStopped || m.notReady || w.silentOutsideStorm(m) >= kubernetesEvictsAfter {
		return
	}
	drains, group := w.drains(), w.group()
	out := only(w.inCluster(), func(other *machine) bool {
		down := !other.running() && w.plainlySilent(other)
		return other == m || down || slices.ContainsFunc(drains, func(d v1alpha1.NodeDrain) bool { return d.Name == other.emptiedBy && !letGo(d) })
	})
	within := func(limit string, most int, covers func(*machine) bool) {
		covered := only(out, covers)
		if covers(m) && len(covered) > most {
			w.harm(overBudget, "%s, so that %v are out, and %s allows %d", what, names(covered), limit, most)
		}
	}
	within("the cluster", w.Settings.MaxUnavailable.IntValue(), func(*machine) bool { return true })
	within("the control plane", 1, func(m *machine) bool { return m.member })
	within("the group", group.Spec.MaxUnavailable.IntValue(), func(m *machine) bool { return m.worker && group.Spec.Selector.MatchLabels["pool"] == pool })
}

// letGo reports whether a drain has done with its node, which then only waits for the step that uncordons it.
func letGo(d v1alpha1.NodeDrain) bool {
	released := d.Status.Phase == "TimedOut" && d.Spec.OnTimeout == "Release"
	return released || d.DeletionTimestamp != nil || d.Status.Phase == "Completed" || d.Status.Phase == "Queued"
}
