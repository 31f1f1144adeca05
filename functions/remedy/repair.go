package remedy

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	repairLedger = "nodekeeper-repairs"
	// maxRestartRequests bounds the restarts asked for without an answer, before the repair moves on.
	maxRestartRequests = 2
)

// repairEntry is one repair in the ledger that caps them.
type repairEntry struct {
	Node string    `json:"node"`
	UID  types.UID `json:"uid"`
	// Outage is when the node stopped being Ready, so that a step which is repeated does not count twice.
	Outage metav1.Time `json:"outage"`
	At     metav1.Time `json:"at"`
	// Reapply marks the reapplies of a machine, which count as one repair in any hour.
	Reapply bool `json:"reapply,omitempty"`
}

// recordedRepairs rebuilds the ledger's entries from the NodeMachines. Those know nothing of repairs that have ended.
func recordedRepairs(ctx context.Context, r client.Reader) (entries []repairEntry, err error) {
	var list v1alpha1.NodeMachineList
	err = kube.List(ctx, r, &list)
	for _, record := range list.Items {
		if repair := record.Status.Repair; repair != nil {
			entries = append(entries, repairEntry{Node: record.Name, UID: record.Spec.NodeUID, At: repair.AttemptedAt})
		}
		if last := findFailure(&record.Status, reapply); last != nil {
			entries = append(entries, repairEntry{Node: record.Name, UID: record.Spec.NodeUID, At: last.LastAttemptTime, Reapply: true})
		}
	}
	return entries, err
}

// repair restarts a running machine whose node stays not Ready. If that does not help it powers
// the machine off, which is the proof that lets its stateful pods go.
func (d *decision) repair() {
	state, last := d.status.State, d.status.Repair
	offDuringRestart := last != nil && last.Operation == string(provider.Restart) && state == v1alpha1.MachineStopped
	// A power-off ends a repair. If the machine is started again, what follows is a new one, under the caps.

	started := last != nil && last.Operation == string(provider.PowerOff) && mayRun(state) && !mayRun(d.record.Status.State)
	if state == v1alpha1.MachineGone || started {
		d.status.Repair, last = nil, nil
	}
	if !mayRun(state) && !offDuringRestart {
		return
	}
	op := d.nextRepair(offDuringRestart)
	if due := d.waitingSince().Add(d.RepairAfter); d.now.Time.Before(due) {
		d.status.Message = fmt.Sprintf("the node is not Ready; %s follows at %s unless it recovers", op, text.Time(due))
		return
	}
	switch obstacle := d.admit(op, last == nil); {
	case obstacle == "":
		d.request(op)
	case offDuringRestart:
		// The repair ends here, because a machine that is being restarted never counts as proof of power-off.
		d.status.Repair, d.reason = nil, "the machine has stayed off since its restart"
	default:
		d.blocked(op, fmt.Sprintf("the node is not Ready; no %s, because %s", op, obstacle))
	}
}

// waitingSince returns when anything last happened, so that a machine which has just been started has the time to boot.
func (d *decision) waitingSince() time.Time {
	times := []time.Time{d.interruptions.Restarted(d.downSince(d.now.Time))}
	if since := d.status.Since; since != nil {
		times = append(times, since.Time)
	}
	if last := d.status.Repair; last != nil {
		times = append(times, last.AttemptedAt.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// nextRepair returns the operation to ask for next.
func (d *decision) nextRepair(offDuringRestart bool) provider.Operation {
	switch last := d.status.Repair; {
	case last == nil && d.can(provider.Restart):
		return provider.Restart
	case last != nil && last.Operation == string(provider.Restart) && !last.Accepted && last.Attempts < maxRestartRequests && !offDuringRestart && d.can(provider.Restart):
		return provider.Restart
	default:
		return provider.PowerOff
	}
}

func (d *decision) request(op provider.Operation) {
	next := &v1alpha1.Repair{Operation: string(op), Attempts: 1, AttemptedAt: d.now, BootID: d.node.Status.NodeInfo.BootID}
	if last := d.status.Repair; last != nil && last.Operation == next.Operation {
		next.Attempts = last.Attempts + 1
	}
	d.status.Repair, d.warning = next, "Repair"
	d.status.Message = fmt.Sprintf("the node is not Ready; %s has been requested", op)
	verb := map[provider.Operation]string{provider.Restart: "restart", provider.PowerOff: "power off"}[op]
	d.operate(verb, op, "its node has not been Ready since "+text.Time(nodes.NotReadySince(d.node)), func(answer error) {
		d.status.Repair.Accepted = answer == nil
		if answer != nil {
			d.status.Repair.LastError = text.Cause(answer)
		}
	})
}

// enterLedger plans this repair's entry, or says which cap it would break.
func (d *decision) enterLedger(isReapply bool) (obstacle string) {
	mine := repairEntry{Node: d.node.Name, UID: d.node.UID, Outage: metav1.NewTime(nodes.NotReadySince(d.node)), At: d.now, Reapply: isReapply}
	// A repair is under way until its node is Ready or gone, or its restarts and power-off have all had their time.
	span := (maxRestartRequests + 1) * d.RepairAfter
	var kept []repairEntry
	var underWay []string
	lastHour := 0
	for _, e := range d.repairs.Entries {
		age := d.now.Sub(e.At.Time)
		// A further reapply takes the place of the machine's earlier one.
		if age >= max(span, time.Hour) || (isReapply && e.Reapply && e.UID == mine.UID) {
			continue
		}
		if !isReapply && !e.Reapply && e.UID == mine.UID && e.Outage.Equal(&mine.Outage) && age < d.RepairAfter {
			return ""
		}
		kept = append(kept, e)
		if d.stillFailing.Has(e.Node) && age < span && e.UID != mine.UID {
			underWay = append(underWay, e.Node)
		}
		if age < time.Hour {
			lastHour++
		}
	}
	switch {
	case len(underWay) >= d.RepairMaxAtOnce:
		return "NODEKEEPER_REPAIR_MAX_AT_ONCE is reached by " + text.List(underWay)
	case lastHour >= d.RepairMaxPerHour:
		return "NODEKEEPER_REPAIR_MAX_PER_HOUR is reached"
	}
	d.beforeWrite = append(d.beforeWrite, d.repairs.Swap(slices.Concat(kept, []repairEntry{mine}), "there is room for the repair of "+d.node.Name))
	return ""
}

// endRepair counts the repair as successful only if the boot ID shows that the restart took place.
func (d *decision) endRepair() {
	last := d.status.Repair
	d.status.Repair = nil
	switch {
	case last == nil || !nodes.Ready(d.node):
	case last.BootID == d.node.Status.NodeInfo.BootID:
		d.reason = "the node recovered by itself: its boot ID never changed"
	default:
		d.reason = "the node is Ready again, with a new boot ID"
	}
}
