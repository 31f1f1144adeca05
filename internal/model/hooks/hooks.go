// Package hooks says which DrainHooks cover a drain, and whether they have passed. The function hook is what runs them.
package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// PassLasts is how long a pod's pass counts before a cordon. The cluster can change while a drain waits for another hook.
const PassLasts = 2 * time.Minute

// Rule returns the access that it takes to read the hooks.
func Rule() rbacv1.PolicyRule { return kube.Allow("list", "drainhooks") }

// List returns the hooks, by name.
func List(ctx context.Context, r client.Reader) (all []*v1alpha1.DrainHook, err error) {
	var list v1alpha1.DrainHookList
	err = kube.List(ctx, r, &list)
	for i := range list.Items {
		all = append(all, &list.Items[i])
	}
	slices.SortFunc(all, func(a, b *v1alpha1.DrainHook) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// Selector returns the hook's nodes, or why the hook cannot be used. It then selects every node, as a protection that cannot be read is on.
func Selector(h *v1alpha1.DrainHook) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(h.Spec.NodeSelector, &metav1.LabelSelector{}))
	err = cmp.Or(kube.DecodeError(h), err)
	if err != nil {
		return labels.Everything(), err
	}
	return selector, nil
}

// Check is one point in one drain, at which hooks must pass.
type Check struct {
	At   v1alpha1.HookPoint
	Node *corev1.Node
	Then v1alpha1.Then
	// UID is the drain's. It is empty for a fenced node that has come back.
	UID types.UID
}

// Occasion names the drain and the boot that a result is for.
func (c Check) Occasion() string {
	return fmt.Sprintf("%s/%.64s", cmp.Or(c.UID, "fence"), c.Node.Status.NodeInfo.BootID)
}

// Covers reports whether the hook must pass the check. One that cannot be decoded keeps drains from starting.
func (c Check) Covers(h *v1alpha1.DrainHook) bool {
	selector, _ := Selector(h)
	forAction := len(h.Spec.Then) == 0 || slices.Contains(h.Spec.Then, c.Then)
	return cmp.Or(h.Spec.At, v1alpha1.BeforeCordon) == c.At && forAction && selector.Matches(labels.Set(c.Node.Labels))
}

// Run returns the hook's run for the check, or nil. A run of an earlier spec does not count.
func (c Check) Run(h *v1alpha1.DrainHook) *v1alpha1.HookRun {
	for i, run := range h.Status.Runs {
		if run.Node == c.Node.Name && run.Occasion == c.Occasion() && run.Generation == h.Generation {
			return &h.Status.Runs[i]
		}
	}
	return nil
}

// OthersOut returns the hook's nodes, other than that one, that are cordoned or not Ready.
func OthersOut(ctx context.Context, r client.Reader, h *v1alpha1.DrainHook, node string) ([]string, error) {
	selector, _ := Selector(h)
	states, err := nodes.ReadStates(ctx, r, selector, kube.Live)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(states)), func(name string) bool {
		return name == node || states[name].Virtual || (states[name].Ready && !states[name].Cordoned)
	}), err
}

// Stale reports whether a run from before a cordon no longer counts, given the other nodes that are out now. An approval always does.
func Stale(run v1alpha1.HookRun, out []string, now time.Time) bool {
	expired := run.State == v1alpha1.HookPassed && !now.Before(run.ChangedAt.Add(PassLasts))
	disturbed := slices.ContainsFunc(out, func(name string) bool { return !slices.Contains(run.AlreadyOut, name) })
	return run.ApprovedBy == "" && (expired || disturbed)
}

// Verdict is what the hooks say to a check. With no blocker, all have passed.
type Verdict struct {
	Blockers []v1alpha1.Blocker
	// Failure says how a hook has failed, if one has and is not tried again by itself.
	Failure string
}

// Passed reports whether the drain may go on.
func (v Verdict) Passed() bool { return len(v.Blockers) == 0 }

// The reasons of blockers.
const (
	ReasonPending  = "HookPending"
	ReasonApproval = "AwaitingApproval"
	ReasonFailed   = "HookFailed"
)

// Judge reads the hooks that cover the check.
func (c Check) Judge(ctx context.Context, r client.Reader, now time.Time) (v Verdict, err error) {
	all, err := List(ctx, r)
	for _, h := range all {
		if !c.Covers(h) {
			continue
		}
		run := c.Run(h)
		if run != nil && run.State == v1alpha1.HookPassed && c.At == v1alpha1.BeforeCordon {
			out, err := OthersOut(ctx, r, h, c.Node.Name)
			if err != nil {
				return v, err
			}
			if Stale(*run, out, now) {
				run = nil
			}
		}
		if run != nil && run.State == v1alpha1.HookPassed {
			continue
		}
		blocker := c.blocker(h, run)
		if blocker.Reason == ReasonFailed {
			v.Failure = cmp.Or(v.Failure, blocker.Message)
		}
		v.Blockers = append(v.Blockers, blocker)
	}
	order := []string{ReasonFailed, ReasonApproval, ReasonPending}
	slices.SortStableFunc(v.Blockers, func(a, b v1alpha1.Blocker) int { return slices.Index(order, a.Reason) - slices.Index(order, b.Reason) })
	return v, err
}

// JudgeDrain is [Check.Judge] for a drain. An urgent one waits for no hook, and hooks do not run in a remote cluster.
func JudgeDrain(ctx context.Context, r client.Reader, at v1alpha1.HookPoint, d *v1alpha1.NodeDrain, node *corev1.Node, now time.Time) (Verdict, error) {
	if drains.Urgent(d) || d.Spec.Cluster != "" {
		return Verdict{}, nil
	}
	return Check{At: at, Node: node, Then: d.Spec.Then, UID: d.UID}.Judge(ctx, r, now)
}

func (c Check) blocker(h *v1alpha1.DrainHook, run *v1alpha1.HookRun) v1alpha1.Blocker {
	_, invalid := Selector(h)
	switch {
	case invalid != nil:
		return v1alpha1.Blocker{
			Reason: ReasonPending, Object: text.Object(h), Message: "hook " + h.Name + " cannot be used: " + text.Cause(invalid), Fix: "fix or delete it", NeedsPerson: true,
		}
	case run != nil:
		return Describe(h, *run)
	}
	b := v1alpha1.Blocker{Reason: ReasonPending, Object: text.Object(h), Message: "hook " + h.Name + " has yet to run"}
	if c.At == v1alpha1.BeforeRelease && !nodes.Ready(c.Node) {
		b.Message = "hook " + h.Name + " runs once the node is Ready"
	}
	return b
}

// Describe says what a run that has not passed is waiting for, and what would free it.
func Describe(h *v1alpha1.DrainHook, run v1alpha1.HookRun) v1alpha1.Blocker {
	approve := "`nodekeeper approve " + run.Node + " " + h.Name + "`"
	b := v1alpha1.Blocker{Reason: ReasonPending, Object: text.Object(h)}
	switch {
	case run.State == v1alpha1.HookAwaitingApproval:
		b.Reason, b.Message, b.Fix = ReasonApproval, "hook "+h.Name+" waits for approval", "run "+approve
	case run.State == v1alpha1.HookFailed:
		b.Reason, b.Message = ReasonFailed, "hook "+h.Name+" has failed: "+run.LastFailure
		b.Fix = "run `nodekeeper release " + run.Node + "` if it has a drain that has failed; then " + approve
		if run.Pod != "" {
			b.Fix += ", or delete the hook's pod to run it again"
		}
	case run.State == v1alpha1.HookQueued:
		b.Message, b.Fix = "hook "+h.Name+" has yet to run: "+run.Message, "wait, or overrule it with "+approve
	case run.LastFailure != "":
		b.Message, b.Fix = "hook "+h.Name+" has not passed: "+run.LastFailure, "it is tried again; or overrule it with "+approve
	default:
		b.Message = "hook " + h.Name + " has not passed: " + run.Message
	}
	b.NeedsPerson = b.Reason != ReasonPending
	return b
}
