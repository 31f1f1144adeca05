package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const maxReasons = 20

func (p *decision) count() {
	s := &p.status
	var failed []string
	joining := p.onOrder() > 0 || slices.ContainsFunc(s.Joining, func(m v1alpha1.JoiningMachine) bool {
		return members.StateWithoutNode(m, p.JoinTimeout, p.now) == members.Joining
	})
	activities := map[members.State]int32{}
	for _, m := range p.members {
		s.Nodes++
		activities[m.Activity()]++
		if m.Needs(p.now) != "" {
			s.Outdated++
		}
		if m.InService {
			s.Ready++
		}
		if state := m.State(p.JoinTimeout, p.now); state == members.NotReady {
			failed = append(failed, m.Name)
		} else if state == members.Joining {
			joining = true
			p.plan.LookAgain(m.CreationTimestamp.Add(p.JoinTimeout))
		}
	}
	s.Draining, s.Rebooting, s.Updating = activities[members.Draining], activities[members.Rebooting], activities[members.Updating]
	switch {
	case len(failed) > 0:
		s.State = v1alpha1.GroupDegraded
		p.wait("not in service, for no planned reason: %s", text.List(failed))
	case joining || s.Draining+s.Rebooting+s.Updating > 0:
		s.State = v1alpha1.GroupMaintaining
	default:
		s.State = v1alpha1.GroupRunning
	}
}

// report writes the status first. As a compare-and-swap, it keeps a step from acting on a spec that has since changed.
func (p *decision) report() {
	// Whoever has paused the group wants nothing of it for now.
	if p.group.Spec.Paused {
		clear(p.calls)
	}
	// `nodekeeper status` shows only the first reason.
	slices.SortStableFunc(p.plan.Waiting, func(a, b string) int { return fact.FalseFirst(p.calls[a].About == nil, p.calls[b].About == nil) })
	p.status.Waiting = text.Cap(p.plan.Waiting, maxReasons)
	p.status.NeedsPerson = len(p.calls) > 0
	for _, list := range [][]v1alpha1.NodeSince{p.status.PassedOver, p.status.Expired} {
		slices.SortFunc(list, func(a, b v1alpha1.NodeSince) int { return cmp.Compare(a.Name, b.Name) })
	}
	if equality.Semantic.DeepEqual(p.status, p.group.Status) {
		if !p.DryRun && kube.DecodeError(p.group) == nil {
			p.plan.Actions = append(p.plan.Actions, writes.Checkpoint(p.stored, lasting(p.status))...)
		}
		return
	}
	p.stored.Status = p.status
	evidence := fmt.Sprintf("it is %s, with %d of %s Ready", p.status.State, p.status.Ready, text.Count(int(p.status.Nodes), "node"))
	write := function.NewAction("report on", p.group, evidence, func(ctx context.Context, c client.Client) error { return c.Status().Update(ctx, p.stored) })
	write.Basis += p.group.ResourceVersion
	write.Quiet = p.status.State == p.group.Status.State
	if !write.Quiet && p.status.State == v1alpha1.GroupDegraded {
		write.Warning = string(v1alpha1.GroupDegraded)
	}
	if warnings := p.status.PoolWarnings; write.Warning == "" && len(warnings) > 0 && !slices.Equal(warnings, p.group.Status.PoolWarnings) {
		write.Quiet, write.Warning, write.Evidence = false, "PoolWarning", strings.Join(warnings, "; ")
	}
	var calls []function.Action
	for _, reason := range p.status.Waiting {
		made := p.group.Status.NeedsPerson && slices.Contains(p.group.Status.Waiting, reason)
		if call, needed := p.calls[reason]; needed && !made {
			calls = append(calls, call.Actions(p.now)...)
		}
	}
	p.plan.Actions = slices.Concat(calls, []function.Action{write}, p.plan.Actions)
}

// lasting returns the part of the status that could not be worked out again after a restore.
func lasting(status v1alpha1.NodeGroupStatus) v1alpha1.NodeGroupStatus {
	// A restored group starts again from the first generation, which must not look like an edit.
	kept := v1alpha1.NodeGroupStatus{ObservedGeneration: 1, ControlPlane: status.ControlPlane, MatchesBuild: status.MatchesBuild, Expired: status.Expired}
	for _, n := range status.Returning {
		kept.Returning = append(kept.Returning, v1alpha1.ReturningNode{Name: n.Name})
	}
	return kept
}
