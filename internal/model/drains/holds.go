package drains

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Automatic reports whether a NodeGroup or a NodeHealthPolicy made the drain.
func Automatic(d *v1alpha1.NodeDrain) bool {
	return GroupOf(d) != "" || d.Labels[v1alpha1.LabelHealthPolicy] != ""
}

// HeldByPerson says who may be working on the node, or is nil. No group or policy acts on such a node.
// A drain that reboots, updates or removes its node leaves nobody to work on it, unless it has gone wrong.
func HeldByPerson(node *corev1.Node, all []*v1alpha1.NodeDrain) *v1alpha1.Blocker {
	for _, d := range slices.SortedFunc(slices.Values(all), ByName) {
		itsNode := d.Spec.NodeName == node.Name && cmp.Or(About(d).NodeUID, node.UID) == node.UID
		keeps := !ActionOf(d.Spec.Then).Acts() || Finished(d)
		if !itsNode || Automatic(d) || notices.LedTo(d) || !keeps || !HoldsNode(d, node.Spec.Unschedulable) {
			continue
		}
		message := "NodeDrain " + d.Name + " holds " + node.Name
		if who := cmp.Or(d.Annotations[v1alpha1.AnnotationRequestedBy], d.Annotations[history.AnnotationClaimedBy]); who != "" {
			message += " for " + text.Cut(who, 256)
		}
		return &v1alpha1.Blocker{Message: message, Fix: "when the work on it is done, run `kubectl delete nodedrain " + d.Name + "`"}
	}
	if nodes.CordonedByHand(node) {
		return &v1alpha1.Blocker{Message: "someone has cordoned " + node.Name + " by hand", Fix: "when the work on it is done, run `kubectl uncordon " + node.Name + "`"}
	}
	return nil
}

// MarksDamaged is the blocker of a drain whose node's marks cannot be read.
func MarksDamaged(node *corev1.Node, damage error) v1alpha1.Blocker {
	return v1alpha1.Blocker{Reason: "MarksDamaged", Object: text.Object(node), Message: text.Cut(damage.Error(), 600), NeedsPerson: true}
}
