package remedy

import (
	"cmp"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// observe copies the provider's answer into the NodeMachine's status. The field Silence is the ID of the outage.
func (d *decision) observe() {
	state := v1alpha1.MachineState(d.machine.State)
	if d.unclaimed {
		state = v1alpha1.MachineUnclaimed
	}
	d.status.Disputed = isOff(state) && d.disputed() || (d.machine.Partial || state == v1alpha1.MachineUnknown) && d.status.Disputed
	// A BMC that misses an answer now and then must not keep putting a repair off.
	if state != d.status.State && (!mayRun(state) || !mayRun(d.status.State)) {
		d.status.Since = new(metav1.NewTime(d.answered().Time).Rfc3339Copy())
	}
	d.status.State = state
	d.status.ProviderState, d.status.Silence = text.Cut(d.machine.Detail, 128), ""
	d.status.Message, d.status.NeedsPerson = "", false
	d.status.StateNow, d.status.LastSeenAt = "", nil
	// While it is off, a machine's second method is not waited for.
	if !isOff(state) {
		d.status.Warning = text.Cut(d.machine.Warning, 512)
	}
	d.clearFailure(lookup)
	if isOff(state) && !d.status.Disputed {
		d.status.Silence = d.outageID(state)
	}
	switch renewal := renewalDue(d.node, d.record.Status); {
	case d.status.Silence == "":
		d.status.ConfirmedAt = nil
	case !nodes.SameOutage(d.node, d.record.Status.Silence):
		d.status.ConfirmedAt, d.status.FirstAnswerAt = nil, d.answered()
	case d.status.ConfirmedAt == nil && d.isSecondAnswer(), !renewal.IsZero() && !d.now.Time.Before(renewal):
		d.status.ConfirmedAt = &d.now
	}
	d.observeEarly()
	if d.status.Silence == "" && d.status.Early == nil {
		d.status.FirstAnswerAt = nil
	}
	switch state {
	case v1alpha1.MachineUnclaimed:
		d.status.Operations = nil
	case v1alpha1.MachineGone:
		// The ID stays: that the provider once reported the machine is what makes Gone a proof.
	default:
		d.status.MachineID, d.status.Operations = text.Cut(cmp.Or(d.machine.ID, d.node.Name), 512), d.operations
	}
	if state == v1alpha1.MachineGone && nodes.Ready(d.node) && d.status.Early == nil {
		d.status.Message, d.warning = readyOrphan, "ReadyOrphan"
	}
	if d.status.Disputed && nodes.Unreachable(d.node) && !d.deleted {
		d.needsPerson("Fence", nodes.Disputed+": "+nodes.FenceAdvice(d.node))
	}
}

// noteAsked starts the back-off afresh when the node fails or recovers, since its BMC has most likely done the same.
func (d *decision) noteAsked() {
	d.status.AskedFor = d.lookUpRequest()
	if during := nodes.FailureID(d.node); !d.deleted && during != d.status.AskedDuring {
		d.status.AskedDuring = during
		d.clearFailure(lookup)
	}
}

// observeFailure keeps the last answer, and marks it as old.
func (d *decision) observeFailure() {
	d.countFailure(lookup, text.Cause(d.err))
	d.status.NeedsPerson = d.status.NeedsPerson && !nodes.Ready(d.node) && !nodes.HasFenceConfirmation(d.node)
	d.reason, d.warning = "the look-up failed: "+text.Cause(d.err), "LookupFailed"
	d.status.Disputed = d.status.Disputed || errors.Is(d.err, provider.ErrDisputed)
	if errors.Is(d.err, provider.ErrDisputed) && nodes.HasTaint(d.node, v1alpha1.TaintOutOfService) {
		d.needsPerson("PowerOff", d.node.Name+" is fenced, yet its machine is on, so its pods may be running twice: power it off now")
	}
	d.status.StateNow, d.status.LastSeenAt = v1alpha1.MachineUnknown, cmp.Or(d.status.LastSeenAt, d.status.ConfirmedAt, d.status.Since)
	// A kubelet that is heard from shows that its machine still runs.
	if d.status.State == v1alpha1.MachineRunning && d.status.LastSeenAt != nil && d.lease != nil && d.lease.RenewedAfter(d.status.LastSeenAt.Time) {
		d.status.LastSeenAt = new(metav1.NewTime(d.lease.RenewedAt()).Rfc3339Copy())
	}
}

func mayRun(state v1alpha1.MachineState) bool {
	return state == v1alpha1.MachineRunning || state == v1alpha1.MachineUnknown
}

func isOff(state v1alpha1.MachineState) bool {
	return state == v1alpha1.MachineStopped || state == v1alpha1.MachineGone
}

func (d *decision) answered() *metav1.MicroTime {
	return new(metav1.NewMicroTime(d.asked.Add(d.took).Truncate(time.Microsecond)))
}

// isSecondAnswer reports whether the provider was asked long enough after its first answer for this one to count.
func (d *decision) isSecondAnswer() bool { return !d.asked.Before(secondAnswerDue(d.record.Status)) }

// disputed reports whether the kubelet has been alive since the provider began to call its machine off. A machine that really
// goes off leaves its Node reading Ready for a while, but no line leaves an inventory that fast.
func (d *decision) disputed() bool {
	switch last := d.record.Status; {
	case d.deleted:
		return last.Disputed
	case d.ProviderName == static.Name && nodes.Ready(d.node):
		return true
	case last.Disputed:
		return true
	case !isOff(last.State) || last.Since == nil:
		return false
	case d.lease == nil:
		return false
	case d.lease.Renewal != "":
		return d.lease.RenewedAfter(last.Since.Time)
	}
	// Without a Lease, all that is known is that Kubernetes would have marked a dead node sooner.
	lastReady := d.asked
	if !nodes.Ready(d.node) {
		lastReady = d.downSince(d.asked)
	}
	return lastReady.After(d.record.Status.Since.Add(suspectFor))
}

// outageID identifies the outage that the answer is proof for. There is none if the Node was deleted while Ready, and
// its machine was only taken out of the inventory, or was already said to be gone while its kubelet was alive.
func (d *decision) outageID(state v1alpha1.MachineState) string {
	last := d.record.Status
	unproven := d.ProviderName == static.Name || (last.State == v1alpha1.MachineGone && last.Silence == "")
	if d.deleted && !d.record.Spec.NotReadyOrUnreachable && state == v1alpha1.MachineGone && unproven {
		return ""
	}
	return nodes.OutageID(d.node)
}
