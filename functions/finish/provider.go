package finish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/machines"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	// restartBackoff is long enough for a restart that did get through to show, so that there is no second one.
	restartBackoff = 5 * time.Minute
	// destroyBackoff can be short, because destroying is safe to repeat.
	destroyBackoff = 10 * time.Second
)

// byProvider asks for a restart or a deletion, once it has recorded that it is about to.
func (p *decision) byProvider() function.Plan {
	finish, reboot := p.status.Finish, p.drain.Spec.Then == v1alpha1.ThenReboot
	attempted := finish.AttemptedAt != nil
	verb, backoff, call := "destroy", destroyBackoff, p.destroy
	if reboot {
		verb, backoff, call = "reboot", restartBackoff, p.restart
	}
	switch {
	case finish.Accepted && !reboot:
		return p.wait("Destroying", "the machine is being destroyed, and the Node has yet to be reaped", "")
	case finish.Accepted:
		return p.wait("Rebooting", "a restart was requested, and the boot ID has not changed yet", "")
	case attempted && !reboot && p.prerequisites.Record != nil && p.prerequisites.Record.Status.State == v1alpha1.MachineGone:
		return function.Plan{Actions: []function.Action{p.accept("its machine is gone")}}
	// Only a node that is Ready on its old boot shows that a restart did not get through.
	case attempted && reboot && !nodes.Ready(p.node):
		return p.writer.Wait(p.status, p.unanswered("it is not asked again while the node is not Ready, because it may be restarting"))
	case attempted && p.now.Before(finish.AttemptedAt.Add(backoff)):
		plan := p.writer.Wait(p.status, p.askedAgain(backoff))
		plan.Again = finish.AttemptedAt.Add(backoff)
		return plan
	case p.drain.DeletionTimestamp != nil:
		return p.fail("Cancelled", "the NodeDrain was deleted before the provider took the request")
	case !p.node.Spec.Unschedulable:
		return p.uncordoned()
	case reboot && nodes.HasTaint(p.node, v1alpha1.TaintOutOfService):
		return p.fail("Fenced", "the node is fenced, and a restart could power it on")
	case p.hold != nil:
		return p.held()
	}
	outage, err := p.announceOutage()
	if err != nil {
		return p.wait("MarksDamaged", text.Cause(err), "")
	}

	unsent := p.status.DeepCopy()
	finish.AttemptedAt, finish.LastError = new(metav1.NewTime(p.now).Rfc3339Copy()), ""
	// The blocker goes in with the attempt, so that saying it later cannot race with a call in flight.
	p.status.Blockers = []v1alpha1.Blocker{p.askedAgain(backoff)}
	attempt := p.writer.Set(p.status, "the provider is about to be asked")
	send := function.NewAction(verb, p.node, "NodeDrain "+p.drain.Name+" has emptied it", func(ctx context.Context, c client.Client) error {
		return p.recordAnswer(ctx, c, call(ctx))
	})
	undo := func(ctx context.Context, c client.Client) error { return p.writer.Write(ctx, c, unsent) }
	return function.Plan{Actions: append(slices.Concat(outage, attempt), p.check.Guard(send, undo))}
}

func (p *decision) askedAgain(backoff time.Duration) v1alpha1.Blocker {
	return p.unanswered("it is asked again at " + text.Time(p.status.Finish.AttemptedAt.Add(backoff)) + " if nothing comes of it")
}

func (p *decision) unanswered(next string) v1alpha1.Blocker {
	blocker := v1alpha1.Blocker{Reason: "ProviderAsked", Object: text.Object(p.node), Message: "the provider has not answered", Fix: next}
	if cause := p.status.Finish.LastError; cause != "" {
		blocker.Reason, blocker.Message = "ProviderError", "the provider failed: "+cause
	}
	return blocker
}

func (p *decision) restart(ctx context.Context) error {
	return machines.Do(ctx, p.Provider, provider.Restart, p.node)
}

// destroy goes through the pool of a group that nodekeeper sizes, or the provider would replace the machine by itself.
func (p *decision) destroy(ctx context.Context) error {
	if scaler, ok := p.Provider.(provider.Scaler); ok && p.prerequisites.Group != nil && p.prerequisites.Group.Spec.Size != nil {
		err := machines.Call(ctx, "Remove", func(ctx context.Context) error {
			return scaler.Remove(ctx, groups.Pool(p.prerequisites.Group), machines.Ref(p.node))
		})
		if !errors.Is(err, provider.ErrNotMine) {
			return err
		}
	}
	return machines.Do(ctx, p.Provider, provider.Delete, p.node)
}

func isRefusal(err error) bool {
	return errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrNotMine)
}

func (p *decision) recordAnswer(ctx context.Context, c client.Client, answer error) error {
	switch {
	case answer == nil:
		return p.accepted(ctx, c)
	case isRefusal(answer):
		return p.refused(ctx, c, answer)
	}
	err := p.mergeFinish(ctx, c, v1alpha1.Finish{LastError: text.Cause(answer)})
	return errors.Join(fmt.Errorf("the provider failed: %w", answer), err)
}

// accept records, on other evidence than an answer, that the request was taken.
func (p *decision) accept(evidence string) function.Action {
	action := function.NewAction("report on", p.drain, evidence, p.accepted)
	action.Report = true
	return action
}

func (p *decision) accepted(ctx context.Context, c client.Client) error {
	return p.mergeFinish(ctx, c, v1alpha1.Finish{Accepted: true})
}

func (p *decision) mergeFinish(ctx context.Context, c client.Client, update v1alpha1.Finish) error {
	update.Deadline = p.status.Finish.Deadline
	return step.MergeStatus(ctx, c, p.writer.Drain, v1alpha1.NodeDrainStatus{Finish: &update})
}

func (p *decision) refused(ctx context.Context, c client.Client, refusal error) error {
	drains.Fail(p.status, "Refused", text.Cause(refusal), p.now)
	if err := p.writer.Write(ctx, c, p.status); err != nil {
		return err
	}
	return function.DeclinedError("the request was refused, and the NodeDrain has failed: " + text.Cause(refusal))
}

// failIfForbidden fails the drain when admission turns the action down, so that a person is told and it is not tried for ever.
func (p *decision) failIfForbidden(action function.Action) function.Action {
	do := action.Do
	action.Do = func(ctx context.Context, c client.Client) error {
		err := do(ctx, c)
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return p.refused(ctx, c, err)
		}
		return err
	}
	return action
}

// completeHook lets a cloud go on with the termination that it paused for this drain.
func (p *decision) completeHook() []function.Action {
	var hook provider.Hook
	if json.Unmarshal([]byte(p.drain.Annotations[v1alpha1.AnnotationHook]), &hook) != nil || (p.node == nil && hook.Token == "") {
		return nil
	}
	// A token identifies the termination by itself, so it can go on even if the Node has been deleted.
	node := cmp.Or(p.node, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: p.drain.Spec.NodeName}})
	evidence := "the drain is " + string(p.status.Phase)
	return []function.Action{function.NewAction("complete the lifecycle hook of", node, evidence, func(ctx context.Context, _ client.Client) error {
		completer, ok := p.Provider.(provider.HookCompleter)
		if !ok {
			return function.DeclinedError("the provider has no lifecycle hooks")
		}
		err := machines.Call(ctx, "CompleteHook", func(ctx context.Context) error { return completer.CompleteHook(ctx, machines.Ref(node), hook) })
		if isRefusal(err) {
			return function.DeclinedError("the lifecycle hook is left to time out: " + text.Cause(err))
		}
		return err
	})}
}
