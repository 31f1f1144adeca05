package random_test

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

// change makes one thing happen, to a machine that still has its Node.
func (w *world) change() {
	present := w.present()
	if len(present) > 0 {
		pick(w, w.failMachine, w.failMachine, w.healMachines, w.partition, w.requestDrains, w.requestDrains, w.editGroup, w.editGroup, w.changeProvider, w.changeOther,
			w.changeFaults, w.changeFreeze, w.changeByHand, w.changeRollout, w.changeRollout)(present)
	}
}

func (w *world) failMachine(present []*machine) {
	m := present[0]
	how := pick(w, "loses power", "loses power", "vanishes", "is cut off", "reports not Ready", "is started again, but cut off")
	w.note("%s %s", m.name, how)
	switch how {
	case "loses power", "vanishes":
		w.losePower(m, how == "vanishes")
	case "is cut off":
		m.cut = true
	case "reports not Ready":
		m.notReady = true
	default:
		m.off, m.cut, m.newBoot = false, true, m.newBoot || m.off
		w.Machine(m.name, provider.Running)
	}
	if w.oneIn(3) {
		w.markLate(m, 0)
	}
	w.mark(m)
	if m.gone && w.oneIn(2) {
		w.note("the cloud controller deletes %s", m.name)
		w.Remove(w.t, build.Node(m.name))
	}
}

func (w *world) healMachines(present []*machine) {
	w.note("machines recover")
	for _, m := range present[:1+w.rand.IntN(len(present))] {
		w.heal(m)
	}
}

// partition cuts many nodes off, or ends that.
func (w *world) partition(present []*machine) {
	cut := !slices.ContainsFunc(present, func(m *machine) bool { return m.cut })
	w.note("the network is partitioned: %t", cut)
	for _, m := range present {
		m.cut = cut && !w.oneIn(4)
		w.mark(m)
	}
}

func (w *world) requestDrains(present []*machine) {
	then := pick(w, v1alpha1.ThenReboot, v1alpha1.ThenReboot, v1alpha1.ThenReboot, v1alpha1.ThenHold, v1alpha1.ThenDestroy, v1alpha1.ThenDeleteNode)
	if then != v1alpha1.ThenReboot || w.oneIn(2) {
		present = present[:1]
	}
	for _, m := range present[:min(4, len(present))] {
		w.request(m.name, then)
	}
}

func (w *world) request(node string, then v1alpha1.Then) {
	spec := v1alpha1.NodeDrainSpec{Then: then, Urgent: w.oneIn(6), AllowBarePods: w.oneIn(6)}
	spec.AllowLocalVolumeLoss = w.oneIn(4)
	spec.HardReset = w.oneIn(4) && then == v1alpha1.ThenReboot
	if w.oneIn(6) {
		spec.Timeout, spec.OnTimeout = &metav1.Duration{Duration: time.Minute}, pick(w, v1alpha1.OnTimeoutForce, v1alpha1.OnTimeoutRelease, v1alpha1.OnTimeoutStay)
	}
	w.addTimes(&spec)
	w.ask(node, spec)
}

func (w *world) editGroup(present []*machine) {
	w.editGroupSo(present, pick(w, "lowers the size", "lowers the size", "puts the size back", "puts the size back", "asks for reboots", "asks for reboots",
		"takes the reboots back", "flags a machine", "slips in the size", "mistypes the selector", "pauses, and adds a NoExecute taint",
		"adds a NoExecute taint", "puts the group right"))
}

func (w *world) editGroupSo(present []*machine, what string) {
	group := w.group()
	edit := func(change func(*v1alpha1.NodeGroupSpec)) { w.Edit(w.t, group, func() { change(&group.Spec) }) }
	w.note("a person %s", what)
	switch what {
	case "lowers the size":
		edit(func(s *v1alpha1.NodeGroupSpec) { s.Size = new(max(*s.Size-1, 2)) })
	case "puts the size back":
		w.poolsDown = w.oneIn(2)
		edit(func(s *v1alpha1.NodeGroupSpec) { s.Size = new(int32(4)) })
	case "slips in the size":
		edit(func(s *v1alpha1.NodeGroupSpec) { s.Size = new(int32(0)) })
	case "mistypes the selector":
		edit(func(s *v1alpha1.NodeGroupSpec) { s.Selector.MatchLabels["pool"] = "typo" })
	case "pauses, and adds a NoExecute taint", "adds a NoExecute taint":
		edit(func(s *v1alpha1.NodeGroupSpec) {
			s.Paused, s.Taints = what != "adds a NoExecute taint", []v1alpha1.Taint{{Key: "moving", Effect: corev1.TaintEffectNoExecute}}
		})
	case "puts the group right":
		edit(func(s *v1alpha1.NodeGroupSpec) { s.Paused, s.Taints, s.Selector.MatchLabels["pool"] = false, nil, pool })
	case "flags a machine":
		w.EditNode(present[0].name, build.Annotation(v1alpha1.AnnotationReplace, pick(w, "true", "true", "true", "false", "no")))
	case "asks for reboots":
		for _, m := range present {
			w.EditNode(m.name, build.Annotation(v1alpha1.AnnotationReboot, w.Node(m.name).Status.NodeInfo.BootID))
		}
	default:
		for _, m := range present {
			w.EditNode(m.name, build.Annotation(v1alpha1.AnnotationReboot, ""))
		}
	}
}

func (w *world) changeProvider(present []*machine) {
	m := present[0]
	what := pick(w, "goes down", "recovers", "recovers", "is about to err", "is about to err", "fails to provision machines")
	w.note("the provider %s", what)
	switch what {
	case "goes down", "recovers":
		w.providerDown, w.poolsDown = what == "goes down", false
	case "is about to err":
		m.cut, m.aboutToErr = true, true
		w.mark(m)
	default:
		for _, m := range present {
			if !m.off {
				w.Machine(m.name, provider.Failed)
				// This is what a routine look-up would find, within two hours.
				record := build.Record(m.name)
				_ = w.Status().Patch(w.t.Context(), record, client.RawPatch(types.MergePatchType, []byte(`{"status": {"state": "Failed"}}`)))
			}
		}
	}
}

func (w *world) changeOther(present []*machine) {
	m, drains := present[0], w.drains()
	what := pick(w, "a pod is bound late", "a pod is bound late", "a pod asks to be skipped", "a stale Node turns up", "a stale Node turns up", "a person fences", "a person gives up",
		"a person gives up", "the single replica's node is drained", "the single replica's node is drained", "the Deployment is scaled to zero, or back",
		"the Deployment rolls out", "another tool drains the single replica's node")
	w.note("%s (%s)", what, m.name)
	switch what {
	case "a pod is bound late":
		if len(drains) > 0 && w.machines[drains[0].Spec.NodeName] != nil {
			m = w.machines[drains[0].Spec.NodeName]
		}
		w.addPod(m.name, pick(w, "web", "db"))
	case "a pod asks to be skipped":
		w.addPod(m.name, "agent", build.Label("cluster.x-k8s.io/drain", "skip"))
	case "a stale Node turns up":
		if w.node(staleNode) == nil {
			w.store(build.Node(staleNode, build.Unreachable, build.With(func(n *corev1.Node) { n.Spec.ProviderID = cloud.ProviderID("w-1") })))
		}
		if w.oneIn(2) {
			w.request(staleNode, v1alpha1.ThenDestroy)
		}
	case "the single replica's node is drained":
		w.drainTheSingleReplica()
	case "the Deployment is scaled to zero, or back":
		if w.hasSingle() && !w.rollingOut() {
			w.Scale(single, w.replicaSet, 1-w.replicasOf(w.replicaSet))
		}
	case "another tool drains the single replica's node":
		w.evictAsAnotherTool()
	case "the Deployment rolls out":
		w.startRollout()
	case "a person fences":
		w.fenceByHand(present)
	default:
		if len(drains) > 0 {
			w.deleteDrain(new(pick(w, drains...)))
		}
	}
}
