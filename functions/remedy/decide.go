package remedy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// The types in status.failedOperations.
const (
	lookup  = nodes.LookupFailure
	reapply = string(provider.Reapply)
)

const readyOrphan = "the node is Ready, yet the provider has no machine for it: fix the inventory or the provider's settings"

// decision has an observation, and the NodeMachine status and the operation that follow from it.
type decision struct {
	repairer
	observation
	// asked is when the step began, and now is the same as a status stores it.
	asked  time.Time
	now    metav1.Time
	after  *v1alpha1.NodeMachine
	status *v1alpha1.NodeMachineStatus
	// reason is the evidence for the status write. If warning is set, its Kubernetes Event is a Warning.
	reason, warning string
	// These come before and after the status write, so that an attempt is stored before it is made.
	beforeWrite, afterWrite []function.Action
	// check is set if an operation is planned.
	check *safety.Request
}

// decide works out the NodeMachine's new status, and the operation that is due, if any. It reads and writes nothing.
func (rp repairer) decide(f observation, now time.Time) *decision {
	d := &decision{repairer: rp, observation: f, asked: now, now: metav1.NewTime(now).Rfc3339Copy(), after: f.record.DeepCopy()}
	d.status = &d.after.Status
	if kube.DecodeError(f.record) != nil {
		d.distrustRecord()
	}
	if f.inherited {
		d.record = d.record.DeepCopy()
		d.record.Status.Silence, d.status.Silence, d.status.ConfirmedAt, d.status.MachineID, d.status.DryRun = "", "", nil, "", false
		d.record.Status.Early, d.record.Status.Disputed = nil, false
	}
	d.noteAsked()
	if f.err != nil {
		d.observeFailure()
	} else {
		d.observe()
		d.planOperation()
	}
	if rp.DryRun {
		d.keepOnlyTheAnswer()
	}
	return d
}

// keepOnlyTheAnswer takes the operations out of a dry run's status, since a later step would go on from one that is stored.
func (d *decision) keepOnlyTheAnswer() {
	stored := d.record.Status.DeepCopy()
	d.clearFailure(reapply)
	if attempts := findFailure(stored, reapply); attempts != nil {
		d.status.FailedOperations = append(d.status.FailedOperations, *attempts)
	}
	d.status.Repair = stored.Repair
	if len(d.afterWrite) > 0 {
		d.status.Message = "this is a dry run, so it does not " + d.afterWrite[0].Verb + " " + d.afterWrite[0].Object
	}
	d.status.DryRun = stored.DryRun || !equality.Semantic.DeepEqual(d.status, stored)
}

// distrustRecord is for a NodeMachine that has lost a field in decoding. Its earlier answer no longer counts towards
// a proof, and a stopped machine is taken to be in the middle of a restart, since that may be what was lost.
func (d *decision) distrustRecord() {
	d.record = d.record.DeepCopy()
	d.record.Status.Silence, d.record.Status.Early, d.status.ConfirmedAt = "", nil, nil
	if d.status.Repair == nil && d.machine.State == provider.Stopped {
		d.status.Repair = &v1alpha1.Repair{Operation: string(provider.Restart), Attempts: 1, AttemptedAt: d.now, Accepted: true}
	}
}

func (d *decision) plan() function.Plan {
	plan := function.Plan{Object: d.node, About: nodes.About(d.node), Idle: "the machine is still " + string(d.status.State)}
	if d.status.Message != "" {
		plan.Waiting = []string{d.status.Message}
	}
	if !equality.Semantic.DeepEqual(d.status, &d.record.Status) || kube.DecodeError(d.record) != nil {
		write := function.NewAction("update", d.record, cmp.Or(d.reason, d.status.Message, "the machine is "+string(d.status.State)), d.write)
		write.Warning, write.InDryRun = d.warning, d.DryRun
		if d.nothingNew() {
			write.Verb, write.Quiet = "report on", true
		}
		plan.Actions = slices.Concat(d.beforeWrite, []function.Action{write}, d.afterWrite)
	} else if d.DryRun {
		plan.Actions = d.afterWrite
	}
	return plan
}

// nothingNew reports whether the status says only that the same answer has been given again.
func (d *decision) nothingNew() bool {
	was := d.record.Status
	was.AskedDuring, was.AskedFor = d.status.AskedDuring, d.status.AskedFor
	if was.ConfirmedAt != nil {
		was.ConfirmedAt = d.status.ConfirmedAt
	}
	return kube.DecodeError(d.record) == nil && equality.Semantic.DeepEqual(d.status, &was)
}

func (d *decision) write(ctx context.Context, c client.Client) error {
	return c.Status().Update(ctx, d.after)
}

// needsPerson sets the message, and has a person told of it once in each outage. One who has confirmed that the machine is off knows already.
func (d *decision) needsPerson(what, message string) {
	d.status.Message = message
	d.status.NeedsPerson = !d.DryRun && !nodes.HasFenceConfirmation(d.node)
	if d.status.NeedsPerson && (message != d.record.Status.Message || !d.record.Status.NeedsPerson) {
		call := history.Call{About: d.node, What: what, Occasion: text.Time(nodes.NotReadySince(d.node)), Message: message}
		d.beforeWrite = append(d.beforeWrite, call.Action(d.asked))
		d.warning = cmp.Or(d.warning, string(v1alpha1.OutcomeNeedsPerson))
	}
}

// blocked says why an operation waits.
func (d *decision) blocked(op provider.Operation, message string) {
	d.status.Message = message
	if !d.can(op) || (d.objection != nil && d.objection.NeedsPerson) {
		d.needsPerson(string(op), message)
	}
}

func (d *decision) planOperation() {
	if d.deleted {
		return
	}
	if state := d.status.State; state != v1alpha1.MachineFailed && state != v1alpha1.MachineChanging {
		d.clearFailure(reapply)
	}
	if nodes.Ready(d.node) || !d.Repair {
		d.endRepair()
	}
	switch {
	case d.status.State == v1alpha1.MachineFailed:
		d.reapply()
	case d.Repair && !nodes.Ready(d.node):
		d.repair()
	}
}

// reapplyBackoff is the wait after that many attempts: 1, 2, 4 and 8 minutes, and then 2 hours.
func reapplyBackoff(attempts int32) time.Duration {
	if attempts >= 5 {
		return 2 * time.Hour
	}
	return time.Minute << max(attempts-1, 0)
}

func (d *decision) reapply() {
	const stillFailed = "the machine is still Failed"
	if !d.can(provider.Reapply) {
		d.needsPerson(reapply, "provisioning has failed, and the provider cannot reapply this machine: repair or replace it")
		return
	}
	if last := findFailure(d.status, reapply); last != nil {
		if retry := last.LastAttemptTime.Add(reapplyBackoff(last.Attempts)); d.now.Time.Before(retry) {
			d.status.Message = "provisioning has failed; the next reapply is at " + text.Time(retry)
			return
		}
	}
	if obstacle := d.admit(provider.Reapply, true); obstacle != "" {
		d.blocked(provider.Reapply, "provisioning has failed; no reapply, because "+obstacle)
		return
	}
	// The attempt counts as failed until a look-up shows otherwise.
	attempt := d.countFailure(reapply, stillFailed)
	d.status.Message = "provisioning has failed; the next reapply is at " + text.Time(d.now.Add(reapplyBackoff(attempt.Attempts)))
	d.operate("reapply", provider.Reapply, "its provisioning has failed", func(answer error) {
		if answer != nil {
			findFailure(d.status, reapply).LastError = text.Cause(answer)
		}
	})
}

var operations = map[provider.Operation]safety.Operation{provider.Restart: safety.Restart, provider.PowerOff: safety.PowerOff, provider.Reapply: safety.Reapply}

// operate plans a call to the provider. Afterwards, note puts the answer in the NodeMachine's status.
func (d *decision) operate(verb string, op provider.Operation, evidence string, note func(answer error)) {
	call := function.NewAction(verb+" the machine of", d.node, evidence, func(ctx context.Context, c client.Client) error {
		answer, before := machines.Do(ctx, d.Provider, d.way(op), d.node), d.status.DeepCopy()
		note(answer)
		if equality.Semantic.DeepEqual(before, d.status) {
			return answer
		}
		return errors.Join(answer, writes.MergeStatus(ctx, c, d.after, v1alpha1.NodeMachineStatus{
			FailedOperations: d.status.FailedOperations, Repair: d.status.Repair,
		}))
	})
	call.Disruption = string(op)
	if op == provider.Reapply {
		call = metrics.Count(metrics.Reapplies, call)
	}
	d.check = &safety.Request{Env: d.Env, Operation: operations[op], Node: d.node, Now: d.now.Time}
	d.afterWrite = append(d.afterWrite, d.check.Guard(call, func(ctx context.Context, c client.Client) error {
		d.status.Repair, d.status.FailedOperations, d.status.Message = d.record.Status.Repair, d.record.Status.FailedOperations, ""
		return d.write(ctx, c)
	}))
}

func (d *decision) can(op provider.Operation) bool {
	return slices.Contains(d.operations, string(d.way(op)))
}

// way makes a repair's restart a hard reset where the provider has one, since a machine that hangs does not shut down.
func (d *decision) way(op provider.Operation) provider.Operation {
	if op == provider.Restart && slices.Contains(d.operations, string(provider.Reset)) {
		return provider.Reset
	}
	return op
}

// admit returns why the operation must wait, or "". If it may go ahead and counts towards the caps, admit plans its ledger entry.
func (d *decision) admit(op provider.Operation, counts bool) string {
	switch {
	case !d.can(op):
		return "the provider cannot do that to this machine"
	case d.objection != nil:
		if d.objection.Reason == safety.ReasonDuplicate {
			d.warning = d.objection.Reason
		}
		return d.objection.String()
	case counts:
		return d.enterLedger(op == provider.Reapply)
	}
	return ""
}

func findFailure(status *v1alpha1.NodeMachineStatus, kind string) *v1alpha1.FailedOperation {
	if i := slices.IndexFunc(status.FailedOperations, func(f v1alpha1.FailedOperation) bool { return f.Type == kind }); i >= 0 {
		return &status.FailedOperations[i]
	}
	return nil
}

func (d *decision) countFailure(kind, cause string) *v1alpha1.FailedOperation {
	if findFailure(d.status, kind) == nil {
		d.status.FailedOperations = append(d.status.FailedOperations, v1alpha1.FailedOperation{Type: kind})
	}
	failure := findFailure(d.status, kind)
	failure.Attempts, failure.LastError, failure.LastAttemptTime = failure.Attempts+1, cause, d.now
	return failure
}

func (d *decision) clearFailure(kind string) {
	d.status.FailedOperations = slices.DeleteFunc(d.status.FailedOperations, func(f v1alpha1.FailedOperation) bool { return f.Type == kind })
}
