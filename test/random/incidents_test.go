package random_test

import (
	"cmp"
	"reflect"
	"time"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// incident is a series of changes that single random ones would seldom line up. Its details are still random.
type incident struct {
	name string
	// prepare gives a run that opens with the incident what it needs to matter.
	prepare func(*world, *setup)
	// play gets the machines that are present, in any order.
	play func(*world, []*machine)
}

var incidents = []incident{
	{name: "a storm", play: (*world).playStorm},
	{name: "silent members", play: (*world).playSilentMembers, prepare: func(w *world, s *setup) {
		w.Settings.Repair, s.role, s.members = true, pick(w, "control-plane", "etcd"), 3
	}},
	{name: "a wrong answer", play: (*world).playWrongAnswer},
	{name: "local volumes", play: (*world).playLocalVolumes},
	{name: "a person's hold", play: (*world).playHold},
	{name: "a restore", play: (*world).playRestore},
	{name: "a broken rollout", play: (*world).playBrokenRollout},
	{name: "downtime", play: (*world).playDowntime},
	{name: "a power cut", play: (*world).playPowerCut, prepare: func(w *world, _ *setup) {
		w.Settings.SuspectAfter, w.Settings.AutoFence = 15*time.Second, true
	}},
	{name: "rollouts", play: (*world).playRollouts, prepare: withSurge},
	{name: "another tool's drain", play: (*world).playOtherTool, prepare: withSurge},
	{name: "hooks", play: (*world).playHooks, prepare: func(_ *world, s *setup) { s.hooks = true }},
}

func withSurge(w *world, _ *setup) { w.Settings.Surge = pick(w, function.SurgeAuto, function.SurgeOn) }

func (w *world) play(i incident) {
	present := w.present()
	if len(present) > 0 {
		w.note("INCIDENT: %s", i.name)
		i.play(w, present)
	}
}

// still returns those of the machines that are still present, since any step may remove one.
func (w *world) still(machines ...*machine) []*machine {
	return only(machines, func(m *machine) bool { return !m.gone && w.node(m.name) != nil })
}

// workersOf returns the workers, or all the machines if none is one.
func workersOf(present []*machine) []*machine {
	workers := only(present, func(m *machine) bool { return m.worker })
	if len(workers) == 0 {
		return present
	}
	return workers
}

// silence stops the kubelets of running machines at one moment. Kubernetes marks their Nodes that far apart.
func (w *world) silence(machines []*machine, apart time.Duration) {
	w.note("the kubelets of %v go silent", names(machines))
	for i, m := range machines {
		m.cut = true
		w.markLate(m, time.Duration(i)*apart)
		w.mark(m)
	}
}

// comeBack ends the silence in any order, some seconds apart.
func (w *world) comeBack(machines []*machine) {
	w.rand.Shuffle(len(machines), reflect.Swapper(machines))
	for len(machines) > 0 {
		next := min(1+w.rand.IntN(3), len(machines))
		w.note("the kubelets of %v come back", names(machines[:next]))
		for _, m := range machines[:next] {
			m.cut = false
			w.mark(m)
		}
		machines = machines[next:]
		w.work(1, pick(w, time.Second, 3*time.Second, 10*time.Second))
	}
}

// playStorm cuts all the kubelets off, or all but one, while drains are queued.
func (w *world) playStorm(present []*machine) {
	for _, m := range workersOf(present) {
		if !w.oneIn(3) {
			w.ask(m.name, v1alpha1.NodeDrainSpec{Then: pick(w, v1alpha1.ThenReboot, v1alpha1.ThenHold)})
		}
	}
	w.deliver(w.rand.IntN(3))
	silent, apart := present[w.rand.IntN(2):], pick(w, 0, 2*time.Second)
	w.silence(silent, apart)
	w.pass(gracePeriod)
	if apart > 0 {
		w.work(2, apart)
	}
	w.work(2, pick(w, time.Minute, time.Minute, 6*time.Minute))
	w.comeBack(silent)
}

// playSilentMembers silences two kubelets for longer than a repair takes, those of the control plane first. Reboots do not help.
func (w *world) playSilentMembers(present []*machine) {
	silent := append(only(present, func(m *machine) bool { return m.member }), only(present, func(m *machine) bool { return !m.member })...)
	silent = silent[:min(2, len(silent))]
	w.silence(silent, 0)
	for _, m := range silent {
		m.staysCut = true
		if w.oneIn(4) {
			w.request(m.name, pick(w, v1alpha1.ThenReboot, v1alpha1.ThenDestroy))
		}
	}
	w.pass(gracePeriod)
	w.work(2, 6*time.Minute)
	if w.oneIn(3) {
		w.whileStopped(w.restore)
	}
	w.work(4, 6*time.Minute)
	for _, m := range silent {
		w.heal(m)
	}
}

// playWrongAnswer has the provider say Stopped of a machine whose stateful pod goes on writing.
func (w *world) playWrongAnswer(present []*machine) {
	m := workersOf(present)[0]
	w.addPod(m.name, "db")
	w.silence([]*machine{m}, 0)
	// Early failover asks the provider before Kubernetes has marked the node.
	w.pass(cmp.Or(w.Settings.SuspectAfter, gracePeriod))
	m.aboutToErr = true
	w.work(2, pick(w, time.Second, 3*time.Second))
	w.work(1, gracePeriod)
	w.comeBack([]*machine{m})
}

// playLocalVolumes asks for a machine to go, when most have data on their own disks.
func (w *world) playLocalVolumes(present []*machine) {
	workers := workersOf(present)
	for _, m := range workers[:len(workers)-w.rand.IntN(2)] {
		w.bindVolume(m)
	}
	if w.oneIn(3) {
		w.request(workers[0].name, pick(w, v1alpha1.ThenDestroy, v1alpha1.ThenDeleteNode))
	} else {
		w.editGroupSo(workers, pick(w, "lowers the size", "lowers the size", "lowers the size", "flags a machine"))
	}
	w.work(3, 20*time.Second)
}

// playHold has the group or a health policy want a node that a person is working on.
func (w *world) playHold(present []*machine) {
	held := workersOf(present)[:1]
	if w.oneIn(2) {
		w.cordonByHand(held[0])
	} else {
		w.ask(held[0].name, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold})
		w.work(2, 5*time.Second)
	}
	for _, m := range w.still(held...) {
		if w.oneIn(2) {
			w.editGroupSo(held, pick(w, "asks for reboots", "asks for reboots", "flags a machine"))
		} else {
			w.findFault(m)
		}
	}
	w.work(5, 20*time.Second)
}

// playRestore restores a backup when one node has been rebooted and another handed over, or on the way there.
func (w *world) playRestore(present []*machine) {
	workers := workersOf(present)
	if w.oneIn(2) {
		w.findFault(workers[0])
	} else {
		w.ask(workers[0].name, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	}
	w.work(pick(w, 2, 3, 4, 4), 5*time.Second)
	// The last of these drains is likely to queue, and after a restore it is as old as the others.
	for _, m := range w.still(workers[1:min(3, len(workers))]...) {
		w.ask(m.name, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold})
	}
	w.work(2, 5*time.Second)
	w.whileStopped(w.restore)
	w.work(3, 40*time.Second)
}

// playBrokenRollout restores a backup after a group's reboot has broken a node.
func (w *world) playBrokenRollout(present []*machine) {
	workers := workersOf(present)
	for _, m := range workers {
		m.diesOnReboot = true
	}
	w.editGroupSo(workers, "asks for reboots")
	w.work(3, 20*time.Second)
	w.pass(w.Settings.FinishTimeout)
	w.deliver(3)
	for _, m := range workers {
		m.diesOnReboot = false
		w.heal(m)
	}
	w.whileStopped(w.restore)
	w.work(3, 40*time.Second)
}

// playDowntime silences kubelets while nodekeeper is down. They come back just after it does.
func (w *world) playDowntime(present []*machine) {
	workers := workersOf(present)
	w.request(workers[0].name, v1alpha1.ThenReboot)
	w.deliver(w.rand.IntN(3))
	silent := workers[:1+w.rand.IntN(len(workers))]
	w.whileStopped(func() {
		w.silence(silent, 0)
		w.change()
	})
	w.work(1, 3*time.Second)
	w.comeBack(silent)
}

// playPowerCut turns one machine off and cuts another off. Until Kubernetes notices, only the provider can tell them apart.
func (w *world) playPowerCut(present []*machine) {
	workers := workersOf(present)
	dead, silent := workers[0], workers[1:min(2, len(workers))]
	w.note("%s loses power", dead.name)
	w.addPod(dead.name, "db")
	w.losePower(dead, false)
	w.markLate(dead, 0)
	w.mark(dead)
	w.silence(silent, 0)
	w.pass(16 * time.Second)
	w.work(2, 5*time.Second)
	w.pass(gracePeriod)
	// The dead node takes up the node budget.
	for _, m := range w.still(silent...) {
		w.request(m.name, v1alpha1.ThenReboot)
	}
	w.work(2, pick(w, 70*time.Second, 6*time.Minute))
	w.comeBack(silent)
}

// playRollouts moves the single replica by a group's rollout, while its Deployment starts one of its own.
func (w *world) playRollouts(present []*machine) {
	w.editGroupSo(workersOf(present), pick(w, "asks for reboots", "adds a NoExecute taint"))
	if w.oneIn(2) {
		w.drainTheSingleReplica()
	}
	before := w.rand.IntN(3)
	w.work(before, 5*time.Second)
	w.note("the Deployment rolls out")
	w.startRollout()
	w.work(4-before, 5*time.Second)
}

// playOtherTool has another tool evict the single replica, and something else happen while its replacement starts.
func (w *world) playOtherTool([]*machine) {
	w.evictAsAnotherTool()
	w.work(w.rand.IntN(3), 5*time.Second)
	pick(w, w.startRollout, w.drainTheSingleReplica, w.evictAsAnotherTool, func() { w.actAsPerson() })()
	w.work(4, 5*time.Second)
}
