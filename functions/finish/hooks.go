package finish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/notices"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// completeHook lets a cloud go on with the termination that it paused for this drain. Another tool's hook is left to that tool.
func (d *decision) completeHook() []function.Action {
	hook, ours := notices.Hook(d.drain, d.Settings)
	if !ours || (d.node == nil && hook.Token == "") {
		return nil
	}
	// A token identifies the termination by itself, so it can go on even if the Node has been deleted.
	node := cmp.Or(d.node, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: d.drain.Spec.NodeName}})
	evidence := "the drain is " + string(d.status.Phase)
	return []function.Action{function.NewAction("complete the lifecycle hook of", node, evidence, func(ctx context.Context, _ client.Client) error {
		completer, ok := d.Provider.(provider.HookCompleter)
		if !ok {
			return function.DeclinedError("the provider has no lifecycle hooks")
		}
		return leaveIfRefused(complete(ctx, completer, node, hook))
	})}
}

func complete(ctx context.Context, p provider.HookCompleter, node *corev1.Node, hook provider.Hook) error {
	return machines.Call(ctx, machines.CompleteHook, func(ctx context.Context) error { return p.CompleteHook(ctx, machines.Ref(node), hook) })
}

func leaveIfRefused(err error) error {
	if isRefusal(err) {
		return function.DeclinedError("the lifecycle hook is left to time out: " + text.Cause(err))
	}
	return err
}

// destroying waits for the machine to go. Where the cloud can pause a termination, it keeps checking for that.
func (d *decision) destroying() function.Plan {
	record, fix := d.prerequisites.Record, ""
	mayPause := record != nil && record.Status.State == v1alpha1.MachineRunning && slices.Contains(record.Status.Operations, machines.CompleteHook)
	if mayPause {
		fix = "if it waits on a lifecycle hook that is meant for nodekeeper, name that in NODEKEEPER_LIFECYCLE_HOOKS"
	}
	plan := d.wait("Destroying", "the machine is being destroyed, and the Node has yet to be reaped", fix)
	if mayPause {
		check := function.NewAction("check the lifecycle hooks of", d.node, "its machine still runs", d.checkHooks)
		check.Quiet = true
		timing := machines.Every(notices.HookPeriod, d.drain.UID, d.now)
		plan.Actions, plan.Tick, plan.Again = append(plan.Actions, check), timing.Tick, timing.Again
	}
	return plan
}

// checkHooks completes the hooks that are named as nodekeeper's, since the node is drained. The others have
// time-outs of their own, so the drain's deadline is put off for as long as the termination waits.
func (d *decision) checkHooks(ctx context.Context, c client.Client) error {
	keeper, ok := d.Provider.(provider.HookKeeper)
	if !ok || !d.limiter.Allow(d.node.Name) {
		return function.DeclinedError("")
	}
	var hooks []provider.Hook
	err := machines.Call(ctx, "PendingHooks", func(ctx context.Context) (err error) {
		hooks, err = keeper.PendingHooks(ctx, machines.Ref(d.node))
		return err
	})
	if len(hooks) == 0 {
		return cmp.Or(leaveIfRefused(err), error(function.DeclinedError("")))
	}
	if d.status.Finish.Deadline.Sub(d.now) < d.FinishTimeout/2 {
		later := v1alpha1.Finish{Deadline: metav1.NewTime(d.now.Add(d.FinishTimeout)).Rfc3339Copy()}
		err = writes.MergeStatus(ctx, c, d.writer.Drain, v1alpha1.NodeDrainStatus{Finish: &later})
	}
	for _, hook := range hooks {
		if slices.Contains(d.LifecycleHooks, hook.Name) {
			err = errors.Join(err, complete(ctx, keeper, d.node, hook))
		}
	}
	return leaveIfRefused(err)
}
