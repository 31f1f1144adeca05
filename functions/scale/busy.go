package scale

import (
	"context"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// decideWithPods reads the pods of only those nodes whose turn has come, until enough of them are idle.
func (f scaler) decideWithPods(ctx context.Context, r client.Reader, s state, pool answer, now time.Time) (*decision, error) {
	for {
		p := f.decide(s, pool, now)
		if len(p.unread) == 0 {
			return p, nil
		}
		wanted := groups.MaxUnavailable(s.group, len(s.nodes))
		for i := 0; i < len(p.unread) && wanted > 0; i++ {
			onNode, err := pods.OnNode(ctx, r, p.unread[i].Name)
			if err != nil {
				return nil, err
			}
			s.pods[p.unread[i].Name] = onNode
			if busy, _ := p.busy(p.unread[i]); busy == nil {
				wanted--
			}
		}
	}
}

// busy returns what the member's drain would only wait for, as far as its pods have been read, and when that expires.
func (p *decision) busy(m *member) (*v1alpha1.Blocker, time.Time) {
	var spec v1alpha1.NodeDrainSpec
	if m.Needs(p.now) == members.NeedsTaint {
		spec.ForTaints = new(groups.EvictingTaints(p.group, m.Node))
	}
	return eviction.Input{Spec: drains.WithTemplate(spec, p.group.Spec.Drain), Node: m.Node, Pods: p.pods[m.Name], OwnNamespace: p.Namespace}.Busy(p.now)
}

// standing says whether a member whose turn has come may be cordoned.
type standing int

const (
	unread standing = iota
	idle
	passedOver
	// overdue is busy, but the group's patience has run out.
	overdue
)

// standingOf also starts the wait for a member that is busy. Its time runs on if other pods take the place of those that finish.
func (p *decision) standingOf(m *member) standing {
	if _, read := p.pods[m.Name]; !read {
		p.unread = append(p.unread, m)
		return unread
	}
	busy, expires := p.busy(m)
	if busy == nil {
		return idle
	}
	if listed(p.status.PassedOver, m) == nil {
		p.status.PassedOver = append(p.status.PassedOver, v1alpha1.NodeSince{Name: m.Name, Since: metav1.NewTime(p.now).Rfc3339Copy()})
	}
	p.plan.LookAgain(expires)
	until := p.brake.Restarted(listed(p.status.PassedOver, m).Since.Time).Add(groups.Patience(p.group))
	if !p.now.Before(until) {
		return overdue
	}
	p.plan.LookAgain(until)
	p.wait("%s is passed over until %s at the latest, because %s", m.Name, text.Time(until), busy.Message)
	return passedOver
}

// inTurn yields the members that may go now, in order. A busy one would keep its slot for long, so it comes only when no other waits for one.
func (p *decision) inTurn(some []*member, mayGo func(*member) bool) iter.Seq[*member] {
	return func(yield func(*member) bool) {
		var last []*member
		othersWait := false
		for _, m := range some {
			if !mayGo(m) {
				othersWait = othersWait || (!p.roomFor(m) && listed(p.status.PassedOver, m) == nil)
				continue
			}
			switch p.standingOf(m) {
			case unread:
				othersWait = true
			case overdue:
				last = append(last, m)
			case idle:
				if !yield(m) {
					return
				}
			}
		}
		for _, m := range last {
			if othersWait || (mayGo(m) && !yield(m)) {
				return
			}
		}
	}
}
