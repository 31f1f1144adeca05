package safety_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var inPool = build.Label("pool", "g")

func TestAGroupThatShrinksPicksAMachineWithNoLocalVolume(t *testing.T) {
	s := newFixture(t, 1, six[:3], inPool)
	s.Put(build.Volume("data", corev1.LabelHostname, "n3"), build.Group("g", v1alpha1.NodeGroupSpec{Size: new(int32(2))}))
	s.Settle()
	assert.Equal(t, []string{"Delete n2"}, s.Operations())
}

func TestAGroupWithOnlySuchMachinesWaitsAndNamesTheClaims(t *testing.T) {
	s := newFixture(t, 1, six[:2], inPool)
	s.Put(build.Volume("a", corev1.LabelHostname, "n1"), build.Volume("b", corev1.LabelHostname, "n2"), build.Group("g", v1alpha1.NodeGroupSpec{Size: new(int32(1))}))
	s.Settle()
	assert.Empty(t, s.cordoned(six[:2]))
	assert.Equal(t, []string{"destroying n2 would lose the local volumes of the claims default/b (safety promise 4): " +
		"move the data and delete the claims, or set spec.drain.allowLocalVolumeLoss"}, s.waiting())
	assert.Equal(t, []string{"Destroy n2 NeedsPerson"}, s.History(t))

	s.editGroup(func(g *v1alpha1.NodeGroup) { g.Spec.Drain = &v1alpha1.DrainTemplate{AllowLocalVolumeLoss: true} })
	s.Settle()
	assert.Equal(t, []string{"Delete n2"}, s.Operations())
}

func TestARemovalWaitsForALocalVolumeUntilItsLossIsAllowed(t *testing.T) {
	for _, then := range []v1alpha1.Then{v1alpha1.ThenDestroy, v1alpha1.ThenDeleteNode} {
		t.Run(string(then), func(t *testing.T) {
			s := newFixture(t, 1, six[:3])
			s.Put(build.Volume("data", corev1.LabelHostname, "n1"))
			s.request("n1", spec{Then: then})
			s.pass(11 * time.Minute)
			assert.Equal(t, "Drained: "+string(then)+" would lose the local volumes of the claims default/data (safety promise 4): "+
				"move the data and delete the claims, or set spec.allowLocalVolumeLoss", s.state("n1"))
			assert.Equal(t, []string{string(then) + " n1 Stuck"}, s.History(t))

			d := s.drainOf("n1")
			s.Edit(t, d, func() { d.Spec.AllowLocalVolumeLoss = true })
			s.Settle()
			assert.Regexp(t, "^Finishing|^Completed", s.state("n1"))
		})
	}
}

func TestWhichVolumesWouldBeLostWithAMachine(t *testing.T) {
	released := build.With(func(pv *corev1.PersistentVolume) { pv.Status.Phase = corev1.VolumeReleased })
	for name, c := range map[string]struct {
		volume *corev1.PersistentVolume
		lost   bool
	}{
		"a driver's own key":         {build.Volume("data", "topology.topolvm.io/node", "n1"), true},
		"the only node of its zone":  {build.Volume("data", "topology.ebs.csi.aws.com/zone", "n1"), false},
		"one that another node has":  {build.Volume("data", "example.com/rack", "all"), false},
		"one of another node":        {build.Volume("data", corev1.LabelHostname, "n2"), false},
		"one whose claim is deleted": {build.Volume("data", corev1.LabelHostname, "n1", released), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 1, six[:2], build.Label("example.com/rack", "all"))
			s.EditNode("n1", build.Label("topology.topolvm.io/node", "n1"), build.Label("topology.ebs.csi.aws.com/zone", "n1"))
			s.Put(c.volume)
			s.request("n1", spec{Then: v1alpha1.ThenDestroy})
			s.Settle()
			assert.Equal(t, c.lost, len(s.Operations()) == 0)
		})
	}
}

func TestARepairDoesNotPowerOffACloudMachineWithLocalVolumes(t *testing.T) {
	s := newFixture(t, 1, six[:3], build.OnEC2)
	s.Settings.Repair = true
	s.Put(build.Volume("data", corev1.LabelHostname, "n1"))
	s.Fail("n1")
	s.pass(6 * time.Minute)
	s.pass(6 * time.Minute)
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.Contains(t, s.History(t), "PowerOff n1 NeedsPerson")
}
