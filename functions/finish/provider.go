package finish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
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

func (d *decision) reboot() function.Plan {
	switch finish := d.status.Finish; {
	case finish.ByPod:
		return d.byPod()
	case finish.Accepted:
		return d.wait("Rebooting", "a restart was requested, and the boot ID has not changed yet", "")
	// Only a node that is Ready on its old boot shows that a restart did not get through.
	case finish.AttemptedAt != nil && !nodes.Ready(d.node):
		return d.writer.Wait(d.status, d.unanswered("it is not asked again while the node is not Ready, because it may be restarting"))
	}
	return d.byProvider("reboot", restartBackoff, d.restart)
}

func (d *decision) destroy() function.Plan {
	switch finish, record := d.status.Finish, d.prerequisites.Record; {
	case finish.Accepted:
		return d.destroying()
	case finish.AttemptedAt != nil && record != nil && record.Status.State == v1alpha1.MachineGone:
		return function.Plan{Actions: []function.Action{d.accept("its machine is gone")}}
	}
	return d.byProvider("destroy", destroyBackoff, d.deleteMachine)
}

// byProvider makes the call, once it has recorded that it is about to.
func (d *decision) byProvider(verb string, backoff time.Duration, call func(context.Context) error) function.Plan {
	finish := d.status.Finish
	attempted := finish.AttemptedAt != nil
	switch {
	case attempted && d.now.Before(finish.AttemptedAt.Add(backoff)):
		plan := d.writer.Wait(d.status, d.askedAgain(backoff))
		plan.Again = finish.AttemptedAt.Add(backoff)
		return plan
	case d.drain.DeletionTimestamp != nil:
		return d.fail("Cancelled", "the NodeDrain was deleted before the provider took the request")
	case !d.node.Spec.Unschedulable:
		return d.uncordoned()
	case d.action().Restarts() && nodes.HasTaint(d.node, v1alpha1.TaintOutOfService):
		return d.fail("Fenced", "the node is fenced, and a restart could power it on")
	case d.objection != nil:
		return d.blocked()
	case attempted && d.wayHasChanged():
		return d.chooseAgain()
	}
	outage, err := d.announceOutage()
	if err != nil {
		return d.waitForMarks(err)
	}

	unsent := d.status.DeepCopy()
	finish.AttemptedAt, finish.LastError = new(metav1.NewTime(d.now).Rfc3339Copy()), ""
	// The blocker goes in with the attempt, so that saying it later cannot race with a call in flight.
	d.status.Blockers = []v1alpha1.Blocker{d.askedAgain(backoff)}
	attempt := d.writer.Set(d.status, "the provider is about to be asked")
	send := function.NewAction(verb, d.node, "NodeDrain "+d.drain.Name+" has emptied it", func(ctx context.Context, c client.Client) error {
		return d.recordAnswer(ctx, c, call(ctx))
	})
	undo := func(ctx context.Context, c client.Client) error { return d.writer.Write(ctx, c, unsent) }
	return function.Plan{Actions: append(slices.Concat(outage, attempt), d.check.Guard(send, undo))}
}

func (d *decision) askedAgain(backoff time.Duration) v1alpha1.Blocker {
	return d.unanswered("it is asked again at " + text.Time(d.status.Finish.AttemptedAt.Add(backoff)) + " if nothing comes of it")
}

func (d *decision) unanswered(next string) v1alpha1.Blocker {
	blocker := v1alpha1.Blocker{Reason: "ProviderAsked", Object: text.Object(d.node), Message: "the provider has been asked, and has yet to answer", Fix: next}
	if cause := d.status.Finish.LastError; cause != "" {
		blocker.Reason, blocker.Message = "ProviderError", "the provider failed: "+cause
	}
	return blocker
}

func (d *decision) restart(ctx context.Context) error {
	if d.status.Finish.HardReset {
		return machines.Do(ctx, d.Provider, provider.Reset, d.node)
	}
	return machines.Do(ctx, d.Provider, provider.Restart, d.node)
}

// deleteMachine goes through the pool of a group that nodekeeper sizes, or the provider would replace the machine by itself.
func (d *decision) deleteMachine(ctx context.Context) error {
	if scaler, ok := d.Provider.(provider.Scaler); ok && d.prerequisites.Group != nil && d.prerequisites.Group.Spec.Size != nil {
		err := machines.Call(ctx, "Remove", func(ctx context.Context) error {
			return scaler.Remove(ctx, groups.Pool(d.prerequisites.Group), machines.Ref(d.node))
		})
		if !errors.Is(err, provider.ErrNotMine) {
			return err
		}
	}
	return machines.Do(ctx, d.Provider, provider.Delete, d.node)
}

func isRefusal(err error) bool {
	return errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrNotMine)
}

func (d *decision) recordAnswer(ctx context.Context, c client.Client, answer error) error {
	switch {
	case answer == nil:
		return d.accepted(ctx, c)
	case isRefusal(answer):
		return d.refused(ctx, c, answer)
	}
	err := d.mergeFinish(ctx, c, v1alpha1.Finish{LastError: text.Cause(answer)})
	return errors.Join(fmt.Errorf("the provider failed: %w", answer), err)
}

// accept records, on other evidence than an answer, that the request was taken.
func (d *decision) accept(evidence string) function.Action {
	action := function.NewAction("report on", d.drain, evidence, d.accepted)
	action.Quiet = true
	return action
}

func (d *decision) accepted(ctx context.Context, c client.Client) error {
	return d.mergeFinish(ctx, c, v1alpha1.Finish{Accepted: true})
}

func (d *decision) mergeFinish(ctx context.Context, c client.Client, update v1alpha1.Finish) error {
	update.Deadline = d.status.Finish.Deadline
	return writes.MergeStatus(ctx, c, d.writer.Drain, v1alpha1.NodeDrainStatus{Finish: &update})
}

func (d *decision) refused(ctx context.Context, c client.Client, refusal error) error {
	drains.Fail(d.status, "Refused", text.Cause(refusal), d.now)
	if err := d.writer.Write(ctx, c, d.status); err != nil {
		return err
	}
	return function.DeclinedError("the request was refused, and the NodeDrain has failed: " + text.Cause(refusal))
}

// failIfForbidden fails the drain when admission turns the action down, so that a person is told and it is not tried for ever.
func (d *decision) failIfForbidden(action function.Action) function.Action {
	do := action.Do
	action.Do = func(ctx context.Context, c client.Client) error {
		err := do(ctx, c)
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return d.refused(ctx, c, err)
		}
		return err
	}
	return action
}
