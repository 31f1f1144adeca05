package hooks

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// ForRelease returns the check that a node must pass before the owner's marks come off. A fenced node has booted again.
func ForRelease(node *corev1.Node, owner nodes.MarkOwner) Check {
	c := Check{At: v1alpha1.BeforeRelease, Node: node, Then: cmp.Or(owner.Then, v1alpha1.ThenHold), UID: owner.UID}
	if owner.Fence {
		c.Then = v1alpha1.ThenReboot
	}
	return c
}

// keepers returns the owners of the marks that keep work off a node. On one that a person has cordoned, a drain has only the last of those.
func keepers(node *corev1.Node) (owners []nodes.MarkOwner) {
	marks, _ := nodes.MarksOf(node)
	for _, owner := range slices.Concat(marks[nodes.OutOfService], marks[nodes.Cordon], marks[nodes.ExcludeFromLoadBalancers]) {
		if !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}

// KeepOut takes a node from before and after a release. It marks it again, for each owner that kept pods off it and whose
// hooks have yet to pass. A cordon also takes the place of a fence's taint, which would keep the node's DaemonSets from coming back.
func KeepOut(ctx context.Context, r client.Reader, before, after *corev1.Node, now time.Time) (_ *corev1.Node, blockers []v1alpha1.Blocker, err error) {
	staying := keepers(after)
	for _, owner := range keepers(before) {
		// Whoever uncordons a node by hand overrules its hooks.
		if slices.Contains(staying, owner) || (!before.Spec.Unschedulable && !owner.Fence) {
			continue
		}
		check := ForRelease(before, owner)
		verdict, err := check.Judge(ctx, r, now)
		if err == nil && !verdict.Passed() {
			blockers = append(blockers, verdict.Blockers...)
			after, err = nodes.AddMarks(after, nodes.MarkOwner{Hooks: true, UID: check.UID, Then: check.Then}, now, nodes.Cordon, nodes.ExcludeFromLoadBalancers)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return after, blockers, nil
}

// KeptOutFor returns the checks for which a node is being kept out. There are none while a drain or a fence has the node too.
func KeptOutFor(node *corev1.Node) (checks []Check) {
	for _, owner := range keepers(node) {
		if !owner.Hooks {
			return nil
		}
		checks = append(checks, ForRelease(node, owner))
	}
	return checks
}

// Unpassed says what would keep a node out if all its marks were taken off now.
func Unpassed(ctx context.Context, r client.Reader, node *corev1.Node, now time.Time) ([]v1alpha1.Blocker, error) {
	_, blockers, err := KeepOut(ctx, r, node, &corev1.Node{}, now)
	return blockers, err
}

// NeedsPerson reports whether a node is being kept out by a hook that has failed, waits for approval or cannot be used.
func NeedsPerson(ctx context.Context, r client.Reader, node *corev1.Node) bool {
	return slices.ContainsFunc(KeptOutFor(node), func(c Check) bool {
		verdict, _ := c.Judge(ctx, r, time.Time{})
		return len(drains.NeedPerson(verdict.Blockers)) > 0
	})
}
