package notice_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var instance = cloud.InstanceID("n1")

// fixture is the instance n1 and two bystanders. It is also a provider that has lifecycle hooks.
type fixture struct {
	*functiontest.Harness
	t     *testing.T
	calls []string
}

func newFixture(t *testing.T) *fixture {
	s := &fixture{Harness: functiontest.New(t), t: t}
	s.Put(build.Node("n1", build.OnEC2), build.Node("n2"), build.Node("n3"))
	s.UseProvider(s)
	s.after(0)
	return s
}

func (s *fixture) Lookup(_ context.Context, node provider.Node) (provider.Machine, error) {
	m, _ := s.Cloud.Get(node.Name)
	return provider.Machine{State: m.State}, nil
}

func (s *fixture) CompleteHook(_ context.Context, _ provider.Node, hook provider.Hook) error {
	s.calls = append(s.calls, "complete "+hook.Name)
	return nil
}

func (s *fixture) ExtendHook(_ context.Context, _ provider.Node, hook provider.Hook) error {
	s.calls = append(s.calls, "extend "+hook.Name)
	return nil
}

func (s *fixture) PendingHooks(context.Context, provider.Node) ([]provider.Hook, error) {
	return nil, nil
}

// after lets time pass and the functions settle, and reports whether n1 is then cordoned.
func (s *fixture) after(d time.Duration) bool {
	s.t.Helper()
	s.Advance(d)
	s.Settle("record", "remedy", "notice", "drain", "finish", "release")
	return s.Node("n1").Spec.Unschedulable
}

func (s *fixture) drains() []v1alpha1.NodeDrain {
	var list v1alpha1.NodeDrainList
	require.NoError(s.t, s.List(s.t.Context(), &list))
	return list.Items
}

func (s *fixture) stop() {
	s.t.Helper()
	s.Machine("n1", provider.Stopped)
	s.Fail("n1")
	require.True(s.t, s.after(2*time.Minute))
	s.Machine("n1", provider.Running)
}

func TestANodeThatComesBackAfterANoticeIsReleased(t *testing.T) {
	spot := func(s *fixture) {
		s.Notify(build.Notice("EC2 Instance Rebalance Recommendation", s.Now(), `"instance-id": "`+instance+`"`))
		s.Notify(build.SpotWarning(instance, s.Now()))
	}
	warmPool := func(s *fixture) { s.Notify(build.LifecycleAction(instance, "drain", s.Now())) }
	restart := func(s *fixture) {
		s.stop()
		s.Boot("n1")
		s.Recover("n1")
	}
	for name, tc := range map[string]struct{ leave, comeBack func(*fixture) }{
		"a Spot stop": {spot, restart},
		"hibernation, which keeps the boot ID": {spot, func(s *fixture) {
			s.stop()
			s.Recover("n1")
		}},
		"an interruption that never came": {spot, func(s *fixture) { s.Advance(10 * time.Minute) }},
		"a stop by hand":                  {func(s *fixture) { s.Notify(build.StateChange(instance, "stopping", s.Now())) }, restart},
		"a warm pool":                     {warmPool, restart},
		"a warm pool that keeps it running": {warmPool, func(s *fixture) {
			require.True(s.t, s.after(24*time.Hour))
			s.Notify(leftWarmPool(s.Now()))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			tc.leave(s)
			require.True(t, s.after(0))
			require.True(t, s.after(time.Minute))
			tc.comeBack(s)
			assert.False(t, s.after(time.Second))
			assert.Empty(t, s.drains())
		})
	}
}

func TestARebootDoesNotReleaseAMachineThatIsStillToGo(t *testing.T) {
	for name, notice := range map[string]func(now time.Time) string{
		"Spot":        func(now time.Time) string { return build.SpotWarning(instance, now) },
		"termination": func(now time.Time) string { return build.LifecycleAction(instance, "drain", now) },
		"retirement": func(now time.Time) string {
			return regexp.MustCompile(`AWS_EC2_\w+`).ReplaceAllString(build.Maintenance(instance, "open", now, now), "AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			s.Notify(notice(s.Now()))
			require.True(t, s.after(0))
			s.Boot("n1")
			assert.True(t, s.after(time.Minute))
		})
	}
}

func TestALifecycleNoticeCountsForAsLongAsItsHookMayWait(t *testing.T) {
	s := newFixture(t)
	late := build.LifecycleAction(instance, "drain", s.Now().Add(time.Second))
	s.Advance(time.Hour)
	s.Notify(late)
	require.True(t, s.after(time.Minute))

	s.Notify(leftWarmPool(s.Now()))
	require.False(t, s.after(time.Second))
	s.Notify(late)
	assert.False(t, s.after(time.Second), "the instance has come back since")
}

func leftWarmPool(now time.Time) string {
	return build.Notice("EC2 Instance Launch Successful", now, `"EC2InstanceId": "`+instance+`", "Origin": "WarmPool", "Destination": "AutoScalingGroup"`)
}

func TestAPersonsDrainOutlastsTheNotices(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Drain("by-hand", "n1", v1alpha1.NodeDrainSpec{}))
	s.Notify(build.SpotWarning(instance, s.Now()))
	s.after(0)
	s.Boot("n1")
	assert.True(t, s.after(time.Hour))
	require.Len(t, s.drains(), 1)
	assert.Equal(t, "by-hand", s.drains()[0].Name)
}

func TestAHookGetsHeartbeatsWhileItsDrainLasts(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Pod("web-1", "n1"))
	s.Notify(build.LifecycleAction(instance, "drain", s.Now()))
	s.Settle("drain")
	for range 3 {
		s.Advance(20 * time.Second)
		s.Step("notice", "n1")
		assert.WithinRange(t, s.NextLook("notice", "n1"), s.Now().Add(-time.Second), s.Now().Add(20*time.Second))
	}
	s.ShutDown()
	s.Settle("drain")
	s.after(20 * time.Second)
	assert.Equal(t, []string{"extend drain", "extend drain", "extend drain", "complete drain"}, s.calls)
}

func TestAnotherToolsHookIsNeitherExtendedNorCompleted(t *testing.T) {
	s := newFixture(t)
	s.Settings.LifecycleHooks = []string{"drain"}
	s.Notify(build.LifecycleAction(instance, "ship-logs", s.Now()))
	s.Step("notice", "n1")
	assert.True(t, s.after(0), "the machine is going all the same")
	assert.Empty(t, s.calls)
}

func TestMaintenanceIsDrainedForInGoodTimeWithinTheBudget(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Drain("other", "n2", v1alpha1.NodeDrainSpec{}))
	s.Notify(build.Maintenance(instance, "upcoming", s.Now().Add(14*24*time.Hour), s.Now()))
	assert.False(t, s.after(14*24*time.Hour-4*time.Hour-time.Minute))
	assert.Equal(t, v1alpha1.WaitingForNotBefore, s.drains()[0].Status.WaitingFor)

	assert.False(t, s.after(time.Minute), "n2 has the only slot")
	s.Remove(t, build.Drain("other", "n2", v1alpha1.NodeDrainSpec{}))
	assert.True(t, s.after(0))

	s.Boot("n1")
	assert.True(t, s.after(time.Hour), "a reboot before the maintenance is not the maintenance")
	assert.True(t, s.after(3*time.Hour))
	s.Boot("n1")
	assert.False(t, s.after(time.Minute))
	assert.False(t, s.after(time.Minute))
	assert.Empty(t, s.drains())
}

func TestTheLatestWordOnMaintenanceCounts(t *testing.T) {
	for name, later := range map[string]func(*fixture) string{
		"closed": func(s *fixture) string { return build.Maintenance(instance, "closed", s.Now(), s.Now()) },
		"moved": func(s *fixture) string {
			return build.Maintenance(instance, "upcoming", s.Now().Add(48*time.Hour), s.Now())
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			first := build.Maintenance(instance, "upcoming", s.Now().Add(time.Hour), s.Now())
			s.Notify(first)
			require.True(t, s.after(time.Minute))
			s.Notify(later(s))
			s.Notify(first)
			assert.False(t, s.after(0))
			assert.Equal(t, name == "moved", s.after(44*time.Hour))
		})
	}
}

func TestAMaintenanceDrainThatAPersonReleasesIsNotMadeAgain(t *testing.T) {
	s := newFixture(t)
	maintenance := build.Maintenance(instance, "upcoming", s.Now().Add(time.Hour), s.Now())
	s.Notify(maintenance)
	require.True(t, s.after(0))
	s.Remove(t, &s.drains()[0])
	s.Notify(maintenance)
	assert.False(t, s.after(time.Minute))
}

func TestMaintenanceIsDrainedForEvenIfNoSlotComesFree(t *testing.T) {
	s := newFixture(t)
	s.Put(build.Drain("other", "n2", v1alpha1.NodeDrainSpec{}))
	s.after(0)
	s.Notify(build.Maintenance(instance, "upcoming", s.Now().Add(48*time.Hour), s.Now()))
	assert.False(t, s.after(46*time.Hour))
	assert.True(t, s.after(time.Hour))
}

func TestAStopAndAStartWeeksAheadDoNotCancelTheDrain(t *testing.T) {
	s := newFixture(t)
	s.Notify(build.Maintenance(instance, "upcoming", s.Now().Add(48*time.Hour), s.Now()))
	s.after(time.Minute)
	s.Machine("n1", provider.Stopped)
	s.Fail("n1")
	s.after(2 * time.Minute)
	s.Machine("n1", provider.Running)
	s.Recover("n1")
	assert.False(t, s.after(time.Hour))
	assert.True(t, s.after(44*time.Hour))
}

func TestAdviceThatNothingFollowsExpires(t *testing.T) {
	s := newFixture(t)
	s.Notify(build.Notice("EC2 Instance Rebalance Recommendation", s.Now(), `"instance-id": "`+instance+`"`))
	assert.True(t, s.after(59*time.Minute))
	assert.False(t, s.after(2*time.Minute))
	assert.Empty(t, s.drains())
}

func TestAWSHealthMayNameAnInstanceByItsARN(t *testing.T) {
	s := newFixture(t)
	start := s.Now().Add(time.Hour)
	s.Notify(build.Maintenance("arn:aws:ec2:us-east-1:123456789012:volume/"+instance, "upcoming", start, s.Now()))
	assert.False(t, s.after(time.Minute))

	arn := "arn:aws-us-gov:ec2:us-gov-west-1:123456789012:instance/" + instance
	s.Notify(build.Maintenance(arn, "upcoming", start, s.Now()))
	assert.True(t, s.after(time.Minute))

	s.Notify(strings.Replace(build.Maintenance(arn, "upcoming", start, s.Now()), arn+`"`, arn+`", "status": "RESOLVED"`, 1))
	assert.False(t, s.after(time.Minute))
}
