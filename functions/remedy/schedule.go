package remedy

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const (
	routine = 2 * time.Hour
	// minRetryDelay doubles with each failed look-up, up to maxRetryDelay.
	minRetryDelay, maxRetryDelay = 15 * time.Second, 16 * time.Minute
)

// schedule says when the next look-up is due, and why. A look-up that finds no change writes
// nothing, so the times follow from the clock and the node's UID, not from a stored last check.
func schedule(s state, now time.Time) (plan function.Plan, why string) {
	status := s.record.Status
	failed := findFailure(&status, lookup)
	period, unhealthy := lookupPeriod(s, now)
	renewal := renewalDue(s.node, status)
	switch {
	case kube.DecodeError(s.record) != nil:
		return plan, "its NodeMachine cannot be decoded"
	case s.listed != "" && string(s.listed) != string(status.State) && (failed == nil || s.listed != provider.Gone):
		return plan, "the inventory has changed"
	case s.lookUpRequest() != status.AskedFor:
		return plan, "a person has asked for it"
	case status.State != "" && !s.deleted && status.AskedDuring != nodes.FailureID(s.node):
		return plan, "the node's readiness has changed"
	case failed != nil:
		wait := min(minRetryDelay<<min(max(failed.Attempts, 1)-1, 10), maxRetryDelay)
		if !nodes.Ready(s.node) || s.suspicion.grounds != "" {
			wait = min(wait, period)
		}
		if retry := failed.LastAttemptTime.Add(wait); now.Before(retry) {
			plan.Optional, plan.Again = true, retry
		}
		return plan, fmt.Sprintf("look-up %d failed", failed.Attempts)
	case status.State == "":
		return plan, "the NodeMachine is new"
	case s.inherited:
		return plan, "a dry run stored the last answer"
	case status.Early != nil && !nodes.Ready(s.node):
		return plan, "Kubernetes has now marked the node"
	case status.Silence != "" && status.ConfirmedAt == nil, s.awaitsSecondAnswer():
		if due := secondAnswerDue(status); now.Before(due) {
			plan.Optional, plan.Again = true, due
		}
		return plan, "proof of power-off takes a second answer"
	case !renewal.IsZero() && !now.Before(renewal):
		return plan, "the proof of power-off is about to expire"
	case s.suspicion.grounds != "":
		return s.suspicion.lookUps(now), s.suspicion.grounds
	case unhealthy:
		plan = machines.Every(period, s.node.UID, now)
		plan.LookAgain(renewal)
		return plan, "the node or its machine is not healthy"
	}
	return machines.Every(routine, s.node.UID, now), "it is checked every 2h"
}

// secondAnswerDue returns when the provider may be asked for the answer that completes a proof.
func secondAnswerDue(status v1alpha1.NodeMachineStatus) time.Time {
	return cmp.Or(status.FirstAnswerAt, &metav1.MicroTime{}).Add(nodes.ProofTakes)
}

// renewalDue returns when the proof of power-off must be renewed, or zero if there is none that could expire.
func renewalDue(node *corev1.Node, status v1alpha1.NodeMachineStatus) time.Time {
	if status.ConfirmedAt == nil || nodes.HasTaint(node, v1alpha1.TaintOutOfService) {
		return time.Time{}
	}
	return status.ConfirmedAt.Add(nodes.ProofLasts / 2)
}

func (s state) downSince(now time.Time) time.Time {
	return nodes.Evidence{Node: s.node, Record: s.record}.DownSince(now)
}

// lookupPeriod gets longer as a failure gets older, because most failures end within minutes, and the others can last for weeks.
func lookupPeriod(s state, now time.Time) (period time.Duration, unhealthy bool) {
	status := s.record.Status
	var since time.Time
	if status.Since != nil && status.State != v1alpha1.MachineRunning && status.State != v1alpha1.MachineUnclaimed {
		since = status.Since.Time
	}
	if failed := s.downSince(now); !nodes.Ready(s.node) && failed.After(since) {
		since = failed
	}
	switch age := now.Sub(since); {
	case since.IsZero():
		// One more look-up clears what is left of a failure that has ended.
		return 15 * time.Second, status.Repair != nil || status.Message != ""
	case age < 15*time.Minute, s.deleted:
		return 15 * time.Second, true
	case age < 2*time.Hour:
		return time.Minute, true
	}
	return 5 * time.Minute, true
}
