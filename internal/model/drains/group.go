package drains

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// The values of the cause label on a group's drains.
const (
	CauseUpdate  = "update"
	CauseReboot  = "reboot"
	CauseReplace = "replace"
	CauseSurplus = "surplus"
	CauseTaint   = "taint"
)

// GroupOf returns the name of the NodeGroup that made the drain, or "" if none did.
func GroupOf(d *v1alpha1.NodeDrain) string {
	if !Own(d) {
		return ""
	}
	return d.Labels[v1alpha1.LabelGroup]
}

// WithTemplate returns spec with the fields of a group's spec.drain, which may be nil.
func WithTemplate(spec v1alpha1.NodeDrainSpec, template *v1alpha1.DrainTemplate) v1alpha1.NodeDrainSpec {
	t := cmp.Or(template.DeepCopy(), &v1alpha1.DrainTemplate{})
	spec.Timeout, spec.OnTimeout, spec.Surge, spec.Delay = t.Timeout, t.OnTimeout, t.Surge, t.Delay
	spec.MaxGracePeriodSeconds, spec.SkipWaitForDeleteTimeoutSeconds = t.MaxGracePeriodSeconds, t.SkipWaitForDeleteTimeoutSeconds
	spec.AllowBarePods, spec.SkipPods, spec.OnlyPods, spec.WaitForPods = t.AllowBarePods, t.SkipPods, t.OnlyPods, t.WaitForPods
	spec.AllowLocalVolumeLoss, spec.HardReset = t.AllowLocalVolumeLoss, t.HardReset && ActionOf(spec.Then).Reboots
	// A taint evicts pods whether or not a drain skips them.
	if spec.ForTaints != nil {
		spec.SkipPods, spec.OnlyPods = nil, nil
	}
	return spec
}

// BrokeNode reports whether the drain is a group's reboot or update that was sent, and has failed or lost its Node.
// The group's rollout then waits until a person deletes the drain.
func BrokeNode(d *v1alpha1.NodeDrain, nodeExists bool) bool {
	failed := WentWrong(d) || (StateOf(d) == Finishing && !nodeExists)
	return GroupOf(d) != "" && !ActionOf(d.Spec.Then).Destroys() && Sent(d) && failed && d.DeletionTimestamp == nil
}

// RolloutStopped says that a drain has stopped its group's rollout.
func RolloutStopped(d *v1alpha1.NodeDrain) string {
	return fmt.Sprintf("the rollout has stopped, because NodeDrain %s is %s", d.Name, d.Status.Phase)
}

// GroupClosed says why the group that made the drain may not send its post-drain action now, or is "". The time is when that changes by itself.
func GroupClosed(ctx context.Context, r client.Reader, d *v1alpha1.NodeDrain, now time.Time) (reason string, until time.Time, err error) {
	if GroupOf(d) == "" || !ActionOf(d.Spec.Then).Acts() || Urgent(d) {
		return "", time.Time{}, nil
	}
	all, err := groups.List(ctx, r)
	for _, g := range all {
		if g.Name == GroupOf(d) {
			reason, until = groups.Closed(g, now)
		}
	}
	return reason, until, err
}

// GroupInput is what decides whether a group still wants its drains. A drain can wait for hours, and any of this may change meanwhile.
type GroupInput struct {
	Group   *v1alpha1.NodeGroup
	Members []*corev1.Node
	Drains  []*v1alpha1.NodeDrain
	// OutsidePool names the members that have no machine in the pool.
	OutsidePool []string
}

// Withdrawn says why the group no longer wants one of its drains, or is "" if it does.
func (g GroupInput) Withdrawn(d *v1alpha1.NodeDrain) string {
	i := slices.IndexFunc(g.Members, func(n *corev1.Node) bool { return n.Name == d.Spec.NodeName })
	if i < 0 {
		return "its node is no longer in the group"
	}
	switch node, cause := g.Members[i], d.Labels[v1alpha1.LabelCause]; {
	case cause == CauseUpdate && d.Spec.KubeletVersion != g.Group.Spec.KubeletVersion:
		return "the group's kubeletVersion has changed"
	case cause == CauseReboot && groups.RebootRequest(g.Group, node) == "":
		return "no reboot is asked for any more"
	case cause == CauseTaint && !slices.Equal(ptr.Deref(d.Spec.ForTaints, nil), groups.EvictingTaints(g.Group, node)):
		return "its node has the taints now, or they have changed"
	case cause == CauseReplace && !groups.Flagged(g.Group, node):
		return "its node is no longer flagged for replacement"
	case cause == CauseReplace, cause == CauseSurplus:
		return g.stillNeeded(node, cause)
	}
	return ""
}

func (g GroupInput) stillNeeded(node *corev1.Node, cause string) string {
	if g.Group.Spec.Size == nil {
		return "the group no longer has a size"
	}
	staying, serving, failed := 0, 0, false
	for _, other := range g.machines() {
		held := g.holding(other)
		if slices.ContainsFunc(held, func(d *v1alpha1.NodeDrain) bool { return ActionOf(d.Spec.Then).Destroys() }) {
			continue
		}
		staying++
		if groups.InService(g.Group, other) {
			serving++
		} else if len(held) == 0 && controlplane.Has(other) == controlplane.Has(node) {
			failed = groups.InService(g.Group, node)
		}
	}
	switch size := int(*g.Group.Spec.Size); {
	case staying < size, cause == CauseReplace && failed && serving < size:
		return "the group needs its machine after all"
	case cause == CauseSurplus && failed:
		return "another node has failed, and should go first"
	case cause == CauseSurplus:
		return g.ShrinksTooFar()
	}
	return ""
}

// ShrinksTooFar says why the group's size needs a person's consent, or is "". Such a size is usually a typing mistake.
func (g GroupInput) ShrinksTooFar() string {
	have := len(g.machines())
	surplus := have - int(*g.Group.Spec.Size)
	if surplus <= 1 || 2*surplus <= have || fact.Requests(g.Group.Annotations, v1alpha1.AnnotationAllowShrink) {
		return ""
	}
	return fmt.Sprintf("a size of %d would remove %d of %d machines, which needs `kubectl annotate nodegroup %s %s=true`",
		*g.Group.Spec.Size, surplus, have, g.Group.Name, v1alpha1.AnnotationAllowShrink)
}

// machines returns the members that count towards the size. One that is flagged is about to be replaced.
func (g GroupInput) machines() []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(g.Members), func(n *corev1.Node) bool { return groups.Flagged(g.Group, n) || slices.Contains(g.OutsidePool, n.Name) })
}

func (g GroupInput) holding(node *corev1.Node) (held []*v1alpha1.NodeDrain) {
	for _, d := range g.Drains {
		if d.Spec.NodeName == node.Name && cmp.Or(About(d).NodeUID, node.UID) == node.UID && HoldsNode(d, node.Spec.Unschedulable) {
			held = append(held, d)
		}
	}
	return held
}
