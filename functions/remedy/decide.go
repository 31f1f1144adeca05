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

	"github.com/nodekeeper/nodekeeper/internal/machines"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/step"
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

// decision holds an observation, and the NodeMachine status and the operation that follow from it.
type decision struct {
	repairer
	observation
	now    metav1.Time
	after  *v1alpha1.NodeMachine
	status *v1alpha1.NodeMachineStatus
	// reason is the evidence for the status write. If warning is set, its Kubernetes Event is a Warning.
	reason, warning string
	// first holds the actions before the status write, and call those after it, so that an attempt is stored before it is made.
	first, call []function.Action
	// check is set if an operation is planned.
	check *safety.Request
}

// decide works out the NodeMachine's new status, and the operation that is due, if any. It reads and writes nothing.
func (m repairer) decide(f observation, now time.Time) *decision {
	t := &decision{repairer: m, observation: f, now: metav1.NewTime(now).Rfc3339Copy(), after: f.record.DeepCopy()}
	t.status = &t.after.Status
	if f.err != nil {
		t.countFailure(lookup, text.Cause(f.err))
		t.reason, t.warning = "the look-up failed: "+text.Cause(f.err), "LookupFailed"
	} else {
		t.observe()
		t.planOperation()
	}

	return t
}

func (t *decision) plan() function.Plan {
	plan := function.Plan{Object: t.node, About: nodes.About(t.node), Idle: "the machine is still " + string(t.status.State)}
	if t.status.Message != "" {
		plan.Waiting = []string{t.status.Message}
	}
	if !equality.Semantic.DeepEqual(t.status, &t.record.Status) {
		write := function.NewAction("update", t.record, cmp.Or(t.reason, t.status.Message, "the machine is "+string(t.status.State)), t.write)
		write.Warning = t.warning
		if t.onlyRenewsProof() {
			write.Verb, write.Report = "report on", true
		}
		plan.Actions = slices.Concat(t.first, []function.Action{write}, t.call)
	}
	return plan
}

func (t *decision) onlyRenewsProof() bool {
	was := t.record.Status
	was.ConfirmedAt = t.status.ConfirmedAt
	return t.record.Status.ConfirmedAt != nil && equality.Semantic.DeepEqual(t.status, &was)
}

func (t *decision) write(ctx context.Context, c client.Client) error {
	return c.Status().Update(ctx, t.after)
}

// observe copies the provider's answer into the NodeMachine's status.
func (t *decision) observe() {
	state := v1alpha1.MachineState(t.machine.State)
	if t.unclaimed {
		state = v1alpha1.MachineUnclaimed
	}
	if state != t.status.State {
		t.status.State, t.status.Since = state, &t.now
	}
	t.status.ProviderState, t.status.Silence, t.status.Message = text.Cut(t.machine.Detail, 128), "", ""
	t.clearFailure(lookup)

	if state == v1alpha1.MachineStopped || state == v1alpha1.MachineGone {
		t.status.Silence = t.outageID(state)
	}
	switch renewal := renewalDue(t.node, t.record.Status); {
	case t.status.Silence == "" || !nodes.SameOutage(t.node, t.record.Status.Silence):
		t.status.ConfirmedAt = nil
	case t.status.ConfirmedAt == nil, !renewal.IsZero() && !t.now.Time.Before(renewal):
		t.status.ConfirmedAt = &t.now
	}
	switch state {
	case v1alpha1.MachineUnclaimed:
		t.status.Operations = nil
	case v1alpha1.MachineGone:
		// The ID stays: that the provider once reported the machine is what makes Gone a proof.
	default:
		t.status.MachineID, t.status.Operations = text.Cut(cmp.Or(t.machine.ID, t.node.Name), 512), t.operations
	}
	if state == v1alpha1.MachineGone && nodes.Ready(t.node) {
		t.status.Message, t.warning = readyOrphan, "ReadyOrphan"
	}
}

// outageID identifies the outage that the answer is proof for. There is none if the Node was deleted while Ready, and
// its machine was only taken out of the inventory, or was already said to be gone while its kubelet was alive.
func (t *decision) outageID(state v1alpha1.MachineState) string {
	last := t.record.Status
	unproven := t.ProviderName == static.Name || (last.State == v1alpha1.MachineGone && last.Silence == "")
	if t.deleted && !t.record.Spec.NotReadyOrUnreachable && state == v1alpha1.MachineGone && unproven {
		return ""
	}
	return nodes.OutageID(t.node)
}

func (t *decision) planOperation() {
	if t.deleted {
		return
	}
	if state := t.status.State; state != v1alpha1.MachineFailed && state != v1alpha1.MachineChanging {
		t.clearFailure(reapply)
	}
	if nodes.Ready(t.node) || !t.Repair {
		t.endRepair()
	}
	switch {
	case t.status.State == v1alpha1.MachineFailed:
		t.reapply()
	case t.Repair && !nodes.Ready(t.node):
		t.repair()
	}
}

// reapplyBackoff is the wait after that many attempts: 1, 2, 4 and 8 minutes, and then 2 hours.
func reapplyBackoff(attempts int32) time.Duration {
	if attempts >= 5 {
		return 2 * time.Hour
	}
	return time.Minute << max(attempts-1, 0)
}

func (t *decision) reapply() {
	const stillFailed = "the machine is still Failed"
	if !t.can(provider.Reapply) {
		t.status.Message = "provisioning has failed, and the provider cannot reapply this machine"
		return
	}
	if last := findFailure(t.status, reapply); last != nil {
		if retry := last.LastAttemptTime.Add(reapplyBackoff(last.Attempts)); t.now.Time.Before(retry) {
			t.status.Message = "provisioning has failed; the next reapply is at " + text.Time(retry)
			return
		}
	}
	if obstacle := t.obstacle(provider.Reapply, true); obstacle != "" {
		t.status.Message = "provisioning has failed; no reapply, because " + obstacle
		return
	}
	// The attempt counts as failed until a look-up shows otherwise.
	attempt := t.countFailure(reapply, stillFailed)
	t.status.Message = "provisioning has failed; the next reapply is at " + text.Time(t.now.Add(reapplyBackoff(attempt.Attempts)))
	t.operate("reapply", provider.Reapply, "its provisioning has failed", func(answer error) {
		if answer != nil {
			findFailure(t.status, reapply).LastError = text.Cause(answer)
		}
	})
}

var steps = map[provider.Operation]safety.Step{provider.Restart: safety.Restart, provider.PowerOff: safety.PowerOff, provider.Reapply: safety.Reapply}

// operate plans a call to the provider. Afterwards, note puts the answer in the NodeMachine's status.
func (t *decision) operate(verb string, op provider.Operation, evidence string, note func(answer error)) {
	call := function.NewAction(verb+" the machine of", t.node, evidence, func(ctx context.Context, c client.Client) error {
		answer, before := machines.Do(ctx, t.Provider, op, t.node), t.status.DeepCopy()
		if note(answer); equality.Semantic.DeepEqual(before, t.status) {
			return answer
		}
		return errors.Join(answer, step.MergeStatus(ctx, c, t.after, v1alpha1.NodeMachineStatus{
			FailedOperations: t.status.FailedOperations, Repair: t.status.Repair,
		}))
	})
	if op == provider.Reapply {
		call = metrics.Count(metrics.Reapplies, call)
	}
	t.check = &safety.Request{Env: t.Env, Step: steps[op], Node: t.node, Now: t.now.Time}
	t.call = append(t.call, t.check.Guard(call, func(ctx context.Context, c client.Client) error {
		t.status.Repair, t.status.FailedOperations, t.status.Message = t.record.Status.Repair, t.record.Status.FailedOperations, ""
		return t.write(ctx, c)
	}))
}

func (t *decision) can(op provider.Operation) bool { return slices.Contains(t.operations, string(op)) }

// obstacle says why the operation must wait, or is "". One that counts towards the caps is then planned into the ledger.
func (t *decision) obstacle(op provider.Operation, counts bool) string {
	switch {
	case !t.can(op):
		return "the provider cannot do that to this machine"
	case t.hold != nil:
		if t.hold.Reason == safety.ReasonDuplicate {
			t.warning = t.hold.Reason
		}
		return t.hold.String()
	case counts:
		return t.enterLedger(op == provider.Reapply)
	}
	return ""
}

func findFailure(status *v1alpha1.NodeMachineStatus, kind string) *v1alpha1.FailedOperation {
	if i := slices.IndexFunc(status.FailedOperations, func(f v1alpha1.FailedOperation) bool { return f.Type == kind }); i >= 0 {
		return &status.FailedOperations[i]
	}
	return nil
}

func (t *decision) countFailure(kind, cause string) *v1alpha1.FailedOperation {
	if findFailure(t.status, kind) == nil {
		t.status.FailedOperations = append(t.status.FailedOperations, v1alpha1.FailedOperation{Type: kind})
	}
	failure := findFailure(t.status, kind)
	failure.Attempts, failure.LastError, failure.LastAttemptTime = failure.Attempts+1, cause, t.now
	return failure
}

func (t *decision) clearFailure(kind string) {
	t.status.FailedOperations = slices.DeleteFunc(t.status.FailedOperations, func(f v1alpha1.FailedOperation) bool { return f.Type == kind })
}
