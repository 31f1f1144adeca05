package random_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// byHand is what people are doing with a machine.
type byHand struct {
	cordonedByHand bool
	// handedOverBy is the person's own drain that has said Drained, so that they are now at work on the machine.
	handedOverBy string
	// handedOverWell says that the node was well then. The drain of a failed node may have to queue again when it recovers.
	handedOverWell bool
	// declaredOff says that a person has fenced the node in its present outage, rightly or not.
	declaredOff bool
}

func (w *world) changeByHand(present []*machine) {
	m := present[0]
	cordoned := only(present, func(m *machine) bool { return m.cordonedByHand })
	switch {
	case w.oneIn(2):
		w.bindVolume(m)
	case len(cordoned) > 0:
		w.uncordonByHand(cordoned[0])
	default:
		w.cordonByHand(m)
	}
}

// ask makes a person's own NodeDrain.
func (w *world) ask(node string, spec v1alpha1.NodeDrainSpec) {
	spec.NodeUID = w.Node(node).UID
	d := build.Drain(fmt.Sprintf("d%03d", w.serial), node, spec)
	w.note("a person asks for %s: %s of %s, urgent %t", d.Name, spec.Then, node, spec.Urgent)
	w.requested.Insert(d.Name)
	w.store(d)
}

// readDrain plays the people who watch a drain. One starts work when their own says Drained. All see that a group's reboot has failed.
func (w *world) readDrain(name string) {
	d := build.Drain(name, "", v1alpha1.NodeDrainSpec{})
	if !w.Has(w.t, d) || d.DeletionTimestamp != nil {
		return
	}
	m := w.machines[d.Spec.NodeName]
	if d.Status.Phase == "Failed" && d.Labels[v1alpha1.LabelGroup] != "" && w.rebootDone.Has(name) {
		w.stoppedBy.Insert(name)
	}
	if d.Status.Phase != "Drained" || d.Spec.Then != "Hold" || !w.requested.Has(name) || m == nil || m.handedOverBy != "" {
		return
	}
	node := w.node(m.name)
	if node != nil && node.Spec.Unschedulable {
		w.note("a person starts work on %s, since %s is Drained", m.name, name)
		m.handedOverBy, m.handedOverWell = name, m.well()
	}
}

func (w *world) deleteDrain(d *v1alpha1.NodeDrain) {
	w.note("a person deletes NodeDrain %s, which is %s", d.Name, d.Status.Phase)
	delete(w.broken, d.Name)
	w.stoppedBy.Delete(d.Name)
	m := w.machines[d.Spec.NodeName]
	if m != nil && m.handedOverBy == d.Name {
		m.handedOverBy = ""
	}
	if m != nil && d.Labels[v1alpha1.LabelHealthPolicy] != "" {
		m.rebootedForFault = false // That asks the policy to try again.
	}
	w.Remove(w.t, d)
}

// cordonByHand leaves a node alone if nodekeeper was there first, since a second cordon changes nothing that anyone could see.
func (w *world) cordonByHand(m *machine) {
	node := w.Node(m.name)
	if node.Spec.Unschedulable || node.Annotations[v1alpha1.AnnotationMarks] != "" {
		return
	}
	w.note("a person cordons %s, to work on it", m.name)
	m.cordonedByHand = true
	w.EditNode(m.name, build.Cordoned)
}

func (w *world) uncordonByHand(m *machine) {
	w.note("a person uncordons %s", m.name)
	m.cordonedByHand, m.handedOverBy, m.emptiedBy = false, "", ""
	if w.node(m.name) != nil {
		w.EditNode(m.name, build.With(func(n *corev1.Node) { n.Spec.Unschedulable = false }))
	}
}

// fenceByHand is right about a machine that is off, and wrong about one whose kubelet is alive.
func (w *world) fenceByHand(present []*machine) {
	for _, m := range present {
		if !m.off && (!m.notReady || m.silent()) {
			continue
		}
		w.mark(m)
		m.declaredOff = true
		w.EditNode(m.name, build.With(func(n *corev1.Node) {
			nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
		}))
	}
}

// bindVolume puts data on the machine's own disk. No pod need be using it.
func (w *world) bindVolume(m *machine) {
	if m.hasData {
		return
	}
	w.note("a local volume is bound on %s", m.name)
	m.hasData = true
	w.store(localVolume(m.name))
}

func (w *world) moveData(m *machine) {
	w.note("a person moves the data off %s", m.name)
	m.hasData = false
	w.Remove(w.t, localVolume(m.name))
}

func localVolume(node string) *corev1.PersistentVolume {
	return build.Volume("disk-"+node, corev1.LabelHostname, node, build.With(func(v *corev1.PersistentVolume) {
		v.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/data"}}
	}))
}
