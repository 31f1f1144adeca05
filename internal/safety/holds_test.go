package safety_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const rebootRequired corev1.NodeConditionType = "RebootRequired"

func (s fixture) askForReboot(names ...string) {
	for _, name := range names {
		s.SetCondition(s.t, name, corev1.NodeCondition{Type: rebootRequired, Status: corev1.ConditionTrue})
	}
}

func personsDrain() *v1alpha1.NodeDrain {
	d := build.Drain("fix-the-fan", "n1", spec{})
	build.Annotation(v1alpha1.AnnotationRequestedBy, "admin")(d)
	return d
}

// automaticReboots has the ways in which n1 comes to be rebooted with nobody asking.
var automaticReboots = map[string]func(s fixture){
	"a health rule": func(s fixture) {
		s.Put(build.HealthPolicy(0, v1alpha1.ThenReboot))
		s.SetFault(true, "n1")
	},
	"the sentinel": func(s fixture) {
		s.Put(build.Group("g", v1alpha1.NodeGroupSpec{RebootWhen: rebootRequired}))
		s.askForReboot("n1")
	},
}

func TestANodeThatAPersonHoldsIsNotRebootedUnderTheirHands(t *testing.T) {
	holds := map[string]struct {
		take, letGo func(s fixture)
		says        string
	}{
		"their NodeDrain": {
			func(s fixture) { s.Put(personsDrain()) },
			func(s fixture) { s.Remove(s.t, personsDrain()) },
			"NodeDrain fix-the-fan holds n1 for admin",
		},
		"their cordon": {
			func(s fixture) { s.EditNode("n1", build.Cordoned) },
			func(s fixture) { s.Kubectl(s.t, "uncordon", "n1") },
			"someone has cordoned n1 by hand",
		},
	}
	for cause, ask := range automaticReboots {
		for name, hold := range holds {
			t.Run(cause+" and "+name, func(t *testing.T) {
				s := newFixture(t, 2, six[:3], inPool)
				hold.take(s)
				s.Settle()
				ask(s)
				s.pass(time.Hour)
				assert.Empty(t, s.Operations())
				assert.Regexp(t, "NeedsPerson[^}]*"+hold.says, s.Disruptions(t))

				hold.letGo(s)
				s.Settle()
				assert.Equal(t, []string{"Restart n1"}, s.Operations())
			})
		}
	}
}

func TestAPersonCanStillTakeANodeThatIsBeingDrainedForAReboot(t *testing.T) {
	for cause, ask := range automaticReboots {
		t.Run(cause, func(t *testing.T) {
			s := newFixture(t, 1, six[:3], inPool)
			ask(s)
			s.Settle("health", "scale", "drain")
			s.Put(personsDrain())
			s.Settle()
			assert.Empty(t, s.Operations())
			assert.Regexp(t, "NodeDrain fix-the-fan holds n1 for admin", s.drains())
		})
	}
}

func TestANodeIsNotHandedOverInTheMiddleOfItsReboot(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle()
	d := personsDrain()
	s.Put(d)
	s.Settle()
	s.Load(t, d)
	assert.Equal(t, v1alpha1.PhaseQueued, d.Status.Phase)

	s.Boot("n1")
	s.Settle()
	s.Load(t, d)
	assert.Equal(t, v1alpha1.PhaseDrained, d.Status.Phase)
}

func TestAGroupDoesNotRemoveAMachineThatAPersonHolds(t *testing.T) {
	s := newFixture(t, 3, six[:3], inPool)
	s.EditNode("n3", build.Cordoned)
	s.Put(build.Group("g", v1alpha1.NodeGroupSpec{Size: new(int32(2))}))
	s.pass(time.Hour)
	assert.Empty(t, s.Operations())
	assert.Contains(t, s.waiting()[0], "n3 waits, because someone has cordoned n3 by hand")
}

func TestAHoldThatSharedAnUrgentDrainsSlotKeepsItsNodeWhenThatEnds(t *testing.T) {
	s := functiontest.New(t)
	s.Nodes("n1", "n2", "n3")
	hold, urgent := build.Drain("hold", "n2", v1alpha1.NodeDrainSpec{}), build.Drain("urgent", "n2", v1alpha1.NodeDrainSpec{Urgent: true})
	for _, d := range []*v1alpha1.NodeDrain{build.Drain("first", "n1", v1alpha1.NodeDrainSpec{}), urgent, hold} {
		s.Put(d)
		s.Settle()
	}
	s.Load(t, hold)
	require.Equal(t, v1alpha1.PhaseDrained, hold.Status.Phase)
	s.Remove(t, urgent)
	s.Settle()
	assert.True(t, s.Node("n2").Spec.Unschedulable, "someone was told that it is theirs to work on")
}
