package safety_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

var six = []string{"n1", "n2", "n3", "n4", "n5", "n6"}

// pass settles, lets time pass, and settles again.
func (s fixture) pass(d time.Duration) {
	s.t.Helper()
	s.Settle()
	s.Advance(d)
	s.Settle()
}

// downFor lets time pass with nodekeeper stopped.
func (s fixture) downFor(d time.Duration, meanwhile func()) {
	stopped := s.Now()
	meanwhile()
	s.Advance(d)
	s.Resume(stopped)
}

func (s fixture) recover(names ...string) {
	for _, name := range names {
		s.Recover(name)
	}
}

// withQueue has a pod on each node. A PDB keeps the drain of n1 in the one slot, and the others' reboots queue behind it.
func withQueue(t *testing.T, names []string, queued ...string) fixture {
	s := newFixture(t, 1, names)
	s.Put(build.Pod("held-1", "n1"), build.PDB("held", "held", build.NoneUnavailable, build.Counted(1, 1, 1)), build.Pod("nodekeeper/own-1", "n1", restricted))
	for _, name := range names[1:] {
		s.Put(build.Pod("web-"+name, name))
	}
	s.request("n1", spec{})
	s.Settle()
	for _, name := range queued {
		s.request(name, spec{Then: v1alpha1.ThenReboot})
	}
	s.Settle()
	return s
}

var restricted = build.Spec(func(s *corev1.PodSpec) { s.Containers = build.PodTemplate("own").Template.Spec.Containers })

func TestNothingMovesWhileEveryKubeletIsSilent(t *testing.T) {
	s := withQueue(t, six[:4], "n2", "n3", "n4")
	before := s.Running()

	// Kubernetes marks them one after another.
	for _, name := range []string{"n2", "n3", "n4", "n1"} {
		s.Fail(name)
		s.pass(2 * time.Second)
	}
	s.pass(time.Hour)

	assert.Equal(t, before, s.Running())
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:4]))
	assert.Empty(t, s.Operations())
	assert.Contains(t, s.state("n2"), "Queued: the storm brake is on")
	assert.Contains(t, s.state("n1"), "Draining: the storm brake is on")
	assert.Contains(t, s.History(t), "Reboot n2 Stuck", "a person is told")
}

func TestTheFirstNodeOfAStormIsToldByTheOthersLeases(t *testing.T) {
	for name, othersRenew := range map[string]bool{"alone": true, "with the others": false} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 1, six[:3])
			s.Put(build.Pod("web-1", "n1"), build.Pod("api-1", "n1"), build.Policy("web", 0, ""))
			for _, name := range six[:3] {
				s.RenewLease(name, 40*time.Second)
				s.Advance(4 * time.Second)
			}
			s.Advance(40 * time.Second)
			if othersRenew {
				s.RenewLease("n2", 40*time.Second)
				s.RenewLease("n3", 40*time.Second)
			}
			s.Fail("n1")
			s.request("n1", spec{})
			s.Settle()

			if othersRenew {
				assert.Empty(t, s.Running())
			} else {
				assert.Equal(t, []string{"api-1", "web-1"}, s.Running())
			}
		})
	}
}

func TestANodeThatStillReadsReadyIsNotDrainedWhileAStormGathers(t *testing.T) {
	s := newFixture(t, 2, six[:3])
	s.Put(build.Pod("web-1", "n2"))
	for _, name := range six[:3] {
		s.RenewLease(name, 40*time.Second)
	}
	s.Advance(50 * time.Second)
	s.Fail("n1")
	s.request("n2", spec{})
	s.Settle()
	assert.Equal(t, []string{"web-1"}, s.Running())

	s.RenewLease("n2", 40*time.Second)
	s.RenewLease("n3", 40*time.Second)
	s.Settle()
	assert.Empty(t, s.Running())
}

func TestASilentNodeNeedsASlotUntilItIsProvenOffOrKubernetesWouldEvictItsPods(t *testing.T) {
	s := withQueue(t, six, "n2", "n3")
	s.Fail("n2", "n3")
	s.pass(4 * time.Minute)
	assert.Equal(t, []string{"n1"}, s.cordoned(six))
	assert.Contains(t, s.state("n2"), "its own node may still be running, so it goes ahead once that has been not Ready for 5m")

	s.Machine("n3", provider.Stopped)
	s.pass(3 * time.Second)
	assert.Equal(t, []string{"n1", "n3"}, s.cordoned(six))

	s.pass(time.Minute)
	assert.Equal(t, []string{"Restart n2"}, s.Operations())
}

func TestTheLastNodesGetTimeToComeBack(t *testing.T) {
	outages := map[string]func(s fixture){
		"from a storm": func(s fixture) {
			s.Fail(six...)
			s.pass(10 * time.Minute)
			s.recover("n1", "n2", "n3")
		},
		"from a storm that nodekeeper missed": func(s fixture) {
			s.downFor(10*time.Minute, func() { s.Fail(six...) })
			s.recover("n1", "n2", "n3")
		},
	}
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			s := withQueue(t, six, "n5", "n6")
			s.Settings.Repair = true
			s.Put(build.Policy("web", 0, ""))
			before := s.Running()

			outage(s)
			s.pass(3 * time.Second)
			assert.Equal(t, before, s.Running())
			assert.Empty(t, s.Operations())

			s.SetReady("n5", corev1.ConditionFalse)
			s.pass(3 * time.Second)
			assert.Equal(t, before, s.Running(), "a kubelet that has just come back may say at first that it is not Ready")

			s.recover("n5", "n6")
			s.pass(time.Minute)
			assert.NotContains(t, s.Running(), "web-n4", "a node that stays away is failed over after all")
			assert.Empty(t, s.Operations(), "the time before a repair has started again")
			s.pass(4 * time.Minute)
			assert.Equal(t, []string{"Restart n4"}, s.Operations())
		})
	}
}

func TestAChangeOfLeaderDelaysNoFailover(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.Put(build.Pod("web-1", "n1"), build.Policy("web", 10*time.Second, ""))
	s.downFor(20*time.Second, func() { s.Fail("n1") })
	s.Settle()
	assert.Empty(t, s.Running())
}

func TestAPolicysAfterStartsAgainWhenTheBrakeLifts(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.Put(build.Pod("web-1", "n1"), build.Policy("web", 3*time.Minute, ""))
	s.Fail("n1", "n2")
	s.pass(time.Hour)
	s.Recover("n2")
	s.pass(2 * time.Minute)
	assert.Equal(t, []string{"web-1"}, s.Running())
	s.pass(time.Minute)
	assert.Empty(t, s.Running())
}

// forcing has a drain that a PDB has held for 8 of the 10 minutes after which it deletes the pod.
func forcing(t *testing.T, urgent bool) fixture {
	s := newFixture(t, 3, six[:3])
	s.Put(build.Pod("held-1", "n1"), build.PDB("held", "held", build.NoneUnavailable, build.Counted(1, 1, 1)))
	s.request("n1", spec{Timeout: &metav1.Duration{Duration: 10 * time.Minute}, OnTimeout: v1alpha1.OnTimeoutForce, Urgent: urgent})
	s.pass(8 * time.Minute)
	return s
}

func TestADrainsTimeoutDoesNotCountNodekeepersDowntime(t *testing.T) {
	s := forcing(t, false)
	s.downFor(time.Hour, func() {})
	s.pass(time.Minute)
	s.downFor(30*time.Second, func() {})
	s.pass(45 * time.Second)
	assert.Equal(t, []string{"held-1"}, s.Running())
	s.pass(20 * time.Second)
	assert.Empty(t, s.Running())
}

func TestAnUrgentDrainsTimeoutDoesCountIt(t *testing.T) {
	s := forcing(t, true)
	s.downFor(time.Hour, func() {})
	s.Settle()
	assert.Empty(t, s.Running())
}

func TestADrainsTimeoutStartsAgainAfterAStorm(t *testing.T) {
	s := forcing(t, false)
	s.Fail("n2", "n3")
	s.pass(5 * time.Minute)
	s.recover("n2", "n3")
	s.pass(9 * time.Minute)
	assert.Equal(t, []string{"held-1"}, s.Running())
	s.pass(65 * time.Second)
	assert.Empty(t, s.Running())
}

func TestARebootDoesNotFailForTheTimeThatNodekeeperWasDown(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle("drain")
	s.Step("finish", "n1")
	s.downFor(time.Hour, func() {})
	s.Settle()
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
	assert.Contains(t, s.state("n1"), "Finishing")
}

func TestARebootThatAStormHidesDoesNotFail(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle()
	s.Fail(six[:3]...)
	s.pass(time.Hour)
	s.recover("n2", "n3")
	s.pass(time.Minute)
	s.Boot("n1")
	s.Recover("n1")
	s.Settle()
	assert.Equal(t, "Completed", s.state("n1"))
}

func TestAFaultsTimeStartsAgainAfterDowntime(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.Put(build.HealthPolicy(5 * time.Minute))
	s.SetFault(true, "n1")
	s.pass(time.Minute)
	s.downFor(time.Hour, func() {})
	s.pass(4 * time.Minute)
	assert.Empty(t, s.cordoned(six[:3]))
	s.pass(time.Minute)
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
}

func TestSilentMembersOfTheControlPlaneAreNotTakenDown(t *testing.T) {
	ways := map[string]func(s fixture){
		"a repair":         func(s fixture) { s.Settings.Repair = true },
		"a reapply":        func(s fixture) { s.Machine("c1", provider.Failed) },
		"an urgent reboot": func(s fixture) { s.request("c1", spec{Then: v1alpha1.ThenReboot, Urgent: true}) },
		"a Destroy":        func(s fixture) { s.request("c1", spec{Then: v1alpha1.ThenDestroy}) },
		"a stale duplicate": func(s fixture) {
			s.Put(build.Node("old", build.Unreachable, build.With(func(n *corev1.Node) { n.Spec.ProviderID = s.Node("c1").Spec.ProviderID })))
			s.request("old", spec{Then: v1alpha1.ThenDestroy})
		},
	}
	for name, takeDown := range ways {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 3, []string{"c1", "c2", "c3"}, build.ControlPlane)
			s.Nodes(six...)
			s.Fail("c1", "c2")
			takeDown(s)
			for range 4 {
				s.pass(6 * time.Minute)
			}
			assert.Empty(t, s.Operations())
			assert.Regexp(t, "NeedsPerson|Stuck", s.History(t), "a person is told")
		})
	}
}

func TestOneSilentMemberOfThreeIsRepairedButNotTheOnlyOne(t *testing.T) {
	for members, want := range map[int][]string{3: {"Restart n1"}, 2: nil, 1: nil} {
		t.Run(six[members-1], func(t *testing.T) {
			s := newFixture(t, 1, six[:members], build.ControlPlane)
			s.Nodes("w1", "w2")
			s.Settings.Repair = true
			s.Fail("n1")
			s.pass(6 * time.Minute)
			assert.Equal(t, want, s.Operations())
		})
	}
}

func TestAMemberWhoseLeaseHasJustStoppedIsNotCountedOn(t *testing.T) {
	s := newFixture(t, 1, six[:3], build.ControlPlane)
	s.RenewLease("n2", 40*time.Second)
	s.Advance(30 * time.Second)
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Settle()
	assert.Contains(t, s.state("n1"), "wait for n2 (its kubelet has stopped renewing its Lease)")

	s.RenewLease("n2", 40*time.Second)
	s.Settle()
	assert.Equal(t, []string{"Restart n1"}, s.Operations())
}
