package scale

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func (p *decision) minReady() time.Duration {
	return time.Duration(p.group.Spec.MinReadySeconds) * time.Second
}

// trackReturning lists in the status the nodes that are new or have been drained, until they have been in service for
// minReadySeconds without a break. It goes by nodekeeper's clock, because a node's conditions carry the node's own.
func (p *decision) trackReturning() {
	if p.minReady() == 0 {
		return
	}
	stored := map[string]*metav1.Time{}
	for _, n := range p.group.Status.Returning {
		stored[n.Name] = n.InServiceSince
	}
	for _, m := range p.members {
		since, listed := stored[m.Name]
		isNew := m.State(p.JoinTimeout, p.now) == members.Joining || p.now.Before(m.CreationTimestamp.Add(p.minReady()))
		switch {
		case m.Drain == nil && !listed && !isNew:
		case m.Drain != nil || !m.InService:
			p.expectReturn(m)
		default:
			since = cmp.Or(since, new(metav1.NewTime(p.now).Rfc3339Copy()))
			since = new(metav1.NewTime(p.brake.Restarted(since.Time)))
			if until := since.Add(p.minReady()); p.now.Before(until) {
				p.status.Returning = append(p.status.Returning, v1alpha1.ReturningNode{Name: m.Name, InServiceSince: since})
				p.plan.LookAgain(until)
			}
		}
	}
}

// expectReturn lists a node that is out of service, or is about to be.
func (p *decision) expectReturn(m member) {
	if p.minReady() > 0 && !p.isReturning(m) {
		p.status.Returning = append(p.status.Returning, v1alpha1.ReturningNode{Name: m.Name})
	}
}

func (p *decision) isReturning(m member) bool {
	return slices.ContainsFunc(p.status.Returning, func(n v1alpha1.ReturningNode) bool { return n.Name == m.Name })
}

func (p *decision) waitForReturning() {
	var names []string
	for _, m := range p.out {
		if m.Drain == nil {
			names = append(names, m.Name)
		}
	}
	if len(names) > 0 {
		p.wait("the next node waits for %s to be in service for %s", text.List(names), text.Duration(p.minReady()))
	}
}
