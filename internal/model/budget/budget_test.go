package budget_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

type drain = v1alpha1.NodeDrain

var (
	now          = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	ready        = nodes.State{Ready: true}
	cordoned     = nodes.State{Ready: true, Cordoned: true}
	dead         = nodes.State{}
	controlPlane = nodes.State{Ready: true, ControlPlane: true}
)

// of returns a drain that is named for its node.
func of(node string, changes ...func(*drain)) *drain {
	d := build.Drain(node, node, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenHold})
	d.CreationTimestamp = metav1.NewTime(now)
	for _, change := range changes {
		change(d)
	}
	d.UID = types.UID(d.Name)
	return d
}

func urgent(d *drain) { d.Spec.Urgent = true }
func older(d *drain)  { d.CreationTimestamp.Time = now.Add(-time.Minute) }
func reboot(d *drain) { d.Spec.Then = v1alpha1.ThenReboot }
func second(d *drain) { d.Name += "-again" }

func in(phase v1alpha1.Phase) func(*drain) { return func(d *drain) { d.Status.Phase = phase } }

func waitingFor(what v1alpha1.WaitingFor) func(*drain) {
	return func(d *drain) { d.Status.WaitingFor = what }
}

func state(limit string, states nodes.States, entered []*drain, others ...*drain) budget.State {
	s := budget.State{Nodes: states, Drains: slices.Concat(entered, others)}
	s.Settings.MaxUnavailable = intstr.Parse(limit)
	for _, d := range entered {
		s.Ledger.Entries = append(s.Ledger.Entries, budget.Entry{Drain: d.Name, UID: d.UID, Node: d.Spec.NodeName})
	}
	return s
}

func TestWhenTheDrainOfNodeAMayStart(t *testing.T) {
	const starts, full = "", "the cluster may have 1 node out at once, and has "
	drained := in(v1alpha1.PhaseDrained)
	released := func(d *drain) { d.Status.Phase, d.Spec.OnTimeout = v1alpha1.PhaseTimedOut, v1alpha1.OnTimeoutRelease }
	nodeGone := func(d *drain) { d.Status.Conditions = []metav1.Condition{{Type: "Drained", Reason: "NodeGone"}} }
	for name, c := range map[string]struct {
		a, b           nodes.State
		limit          string
		urgent         bool
		entered, other *drain
		want           string
	}{
		"nothing is out":           {a: ready, b: ready, want: starts},
		"another is cordoned":      {a: ready, b: cordoned, want: full + "b (cordoned)"},
		"another is dead":          {a: ready, b: dead, want: full + "b (not Ready)"},
		"another is dead, urgent":  {a: ready, b: dead, urgent: true, want: starts},
		"both are dead":            {a: dead, b: dead, want: starts},
		"both are cordoned":        {a: cordoned, b: cordoned, want: starts},
		"cordoned, another dead":   {a: cordoned, b: dead, want: full + "b (not Ready)"},
		"another has just entered": {a: ready, b: ready, entered: of("b"), want: full + "b (NodeDrain b)"},
		"another is drained":       {a: cordoned, b: cordoned, entered: of("b", drained), want: full + "b (NodeDrain b)"},
		"one node counts once":     {a: ready, b: nodes.State{Cordoned: true}, limit: "2", entered: of("b", drained), want: starts},
		"its node has a slot":      {a: cordoned, b: dead, entered: of("a", second, drained), want: starts},
		"a limit of none":          {a: ready, b: ready, limit: "0", want: "the cluster may have 0 nodes out at once"},
		"a share is rounded up":    {a: ready, b: dead, limit: "51%", want: starts},
		"one of the control plane": {
			a: controlPlane, b: controlPlane, limit: "100%", entered: of("b"),
			want: "the control plane may have 1 node out at once, and has b (NodeDrain b)",
		},
		"a worker beside it": {a: ready, b: controlPlane, limit: "100%", entered: of("b"), want: starts},

		"the holder was uncordoned by hand": {a: ready, b: ready, entered: of("b", drained), want: starts},
		"the holder released its node":      {a: ready, b: ready, entered: of("b", released), want: starts},
		"the holder is still cordoned":      {a: ready, b: cordoned, entered: of("b", released), want: full + "b (cordoned)"},
		"the holder's Node was replaced":    {a: cordoned, b: cordoned, entered: of("b", drained, nodeGone), want: starts},
		"the holder's Node has gone":        {a: ready, b: ready, entered: of("z"), want: starts},
		"the ledger has lost the holder":    {a: cordoned, b: cordoned, other: of("b", in(v1alpha1.PhaseDraining)), want: full + "b (NodeDrain b)"},

		"a younger one waits too":   {a: ready, b: ready, other: of("b"), want: starts},
		"an older one waits too":    {a: ready, b: ready, other: of("b", older, waitingFor("Slot")), want: full + "b (NodeDrain b)"},
		"an urgent one waits too":   {a: ready, b: ready, other: of("b", urgent), want: full + "b (NodeDrain b)"},
		"an older one cannot start": {a: ready, b: ready, other: of("b", older, waitingFor("MarksAnnotation")), want: starts},
		"the cluster has come back": {a: ready, b: ready, other: of("b", older, waitingFor("Cluster")), want: full + "b (NodeDrain b)"},
	} {
		self := of("a")
		self.Spec.Urgent = c.urgent
		some := func(ds ...*drain) []*drain { return slices.DeleteFunc(ds, func(d *drain) bool { return d == nil }) }
		s := state(cmp.Or(c.limit, "1"), nodes.States{"a": c.a, "b": c.b}, some(c.entered), some(c.other, self)...)
		got := starts
		if blocker := s.Admit(self, now).Blocker; blocker != nil {
			got = blocker.Message
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestOneSwapEntersEveryPlainDrainThatHasRoom(t *testing.T) {
	a, states := of("a"), nodes.States{"a": ready, "b": ready, "c": ready, "d": ready, "e": ready}
	s := state("4", states, nil, a, of("b", reboot), of("c"), of("d"), of("e", urgent))
	s.Ledger.Entries = []budget.Entry{{Drain: "deleted", UID: "deleted", Node: "d"}}
	s.Ledger.Entries = s.Admit(a, now).Entries
	assert.Equal(t, []budget.Entry{{Drain: "e", UID: "e", Node: "e"}, {Drain: "a", UID: "a", Node: "a"}, {Drain: "c", UID: "c", Node: "c"}}, s.Ledger.Entries)
	assert.Zero(t, s.Admit(a, now), "it is in")
}

func TestAPausedGroupHoldsOnlyItsOwnDrains(t *testing.T) {
	own := of("a", func(d *drain) { d.Labels = map[string]string{v1alpha1.LabelGroup: "db", v1alpha1.LabelCause: "reboot"} })
	users, states := of("b"), nodes.States{"a": ready, "b": ready}
	s := state("1", states, nil, own, users)
	s.Groups = []budget.Group{{NodeGroup: build.Group("db", v1alpha1.NodeGroupSpec{Paused: true}), Nodes: states}}
	assert.Equal(t, "GroupClosed", s.Admit(own, now).Blocker.Reason)
	assert.Equal(t, []budget.Entry{{Drain: "b", UID: "b", Node: "b"}}, s.Admit(users, now).Entries)
}
