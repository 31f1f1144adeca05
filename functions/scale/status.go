package scale

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const maxReasons = 20

func (p *pass) count() {
	s := &p.status
	var failed []string
	joining := p.onOrder() > 0 || slices.ContainsFunc(s.Joining, func(m v1alpha1.JoiningMachine) bool {
		return m.Node == "" && p.now.Before(m.Since.Add(p.JoinTimeout))
	})
	for _, m := range p.members {
		s.Nodes++
		if p.outdated(m) {
			s.Outdated++
		}
		activity := p.countActivity(m)
		switch {
		case m.inService:
			s.Ready++
		case activity:
		case p.justJoined(m):
			joining = true
		default:
			failed = append(failed, m.Name)
		}
	}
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

// countActivity counts what the member's drain is doing, and reports whether that explains an outage.
func (p *pass) countActivity(m member) bool {
	if m.drain == nil || m.drain.Status.Phase == v1alpha1.PhaseFailed {
		return false
	}
	switch finishing := m.drain.Status.Phase == v1alpha1.PhaseFinishing; {
	case finishing && m.drain.Spec.Then == v1alpha1.ThenReboot:
		p.status.Rebooting++
	case finishing && m.drain.Spec.Then == v1alpha1.ThenUpdate:
		p.status.Updating++
	default:
		p.status.Draining++
	}
	return drains.Phase(m.drain) != v1alpha1.PhaseQueued
}

// justJoined tells a node that has never been Ready, and still has time, from one that has failed.
func (p *pass) justJoined(m member) bool {
	deadline := m.CreationTimestamp.Add(p.JoinTimeout)
	if !p.now.Before(deadline) {
		return false
	}
	p.plan.LookAgain(deadline)
	ready := nodes.Condition(m.Node, corev1.NodeReady)
	neverReady := ready.Status != corev1.ConditionUnknown && nodes.NotReadySince(m.Node).Sub(m.CreationTimestamp.Time) < time.Minute
	return nodes.Joining(m.Node) || nodes.Ready(m.Node) || neverReady
}

// report writes the status first. As a compare-and-swap, it keeps a step from acting on a spec that has since changed.
func (p *pass) report() {
	p.status.Waiting = text.Cap(p.plan.Waiting, maxReasons)
	if equality.Semantic.DeepEqual(p.status, p.group.Status) {
		return
	}
	p.stored.Status = p.status
	evidence := fmt.Sprintf("it is %s, with %d of %s Ready", p.status.State, p.status.Ready, text.Count(int(p.status.Nodes), "node"))
	write := step.New("report on", p.group, evidence, func(ctx context.Context, c client.Client) error { return c.Status().Update(ctx, p.stored) })
	write.Basis += p.group.ResourceVersion
	if write.Report = p.status.State == p.group.Status.State; !write.Report && p.status.State == v1alpha1.GroupDegraded {
		write.Warning = string(v1alpha1.GroupDegraded)
	}
	p.plan.Actions = slices.Insert(p.plan.Actions, 0, write)
}
