package scale

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// expire picks the oldest machines for replacement, a few at a time. Machines that were made together would otherwise all be ordered again at once.
func (p *decision) expire(f poolMembers, target int) {
	if p.group.Spec.MaxAge == nil {
		return
	}
	var old []*member
	for _, m := range f.keeping {
		if groups.TooOld(p.group, m.Node, p.now) {
			old = append(old, m)
		} else {
			p.plan.LookAgain(m.CreationTimestamp.Add(p.group.Spec.MaxAge.Duration))
		}
	}
	room := groups.MaxUnavailable(p.group, target) - len(f.toReplace) - len(f.leaving)
	if len(old) == 0 || room <= 0 {
		return
	}
	if len(f.keeping) != target || inService(f.keeping) != target {
		p.wait("a machine is replaced for its age only while the group has %s in service", text.Count(target, "other"))
		return
	}
	slices.SortStableFunc(old, func(a, b *member) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	// One that could not be removed would get its replacement all the same, and keep the rest waiting.
	mayGo := func(m *member) bool {
		return room > 0 && !p.heldByPerson(*m, v1alpha1.ThenDestroy) && m.Drain == nil && !p.hasLocalVolumes(m) && p.unobstructed(m)
	}
	for m := range p.inTurn(old, mayGo) {
		p.status.Expired = append(p.status.Expired, v1alpha1.NodeSince{Name: m.Name, Since: metav1.NewTime(p.now)})
		room--
	}
}
