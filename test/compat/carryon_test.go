package compat_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestStoredDrainsCarryOn(t *testing.T) {
	eachRelease(t, "drains.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.Cloud.Set(cloud.Machine{Name: "rebooting-by-pod", Cannot: []provider.Operation{provider.Restart}})

		r.Settle()
		assert.Equal(t, map[string]v1alpha1.Phase{
			"queued": "Queued", "draining": "Draining", "held": "Drained", "timed-out": "TimedOut", "emptied": "Finishing",
			"rebooting": "Finishing", "rebooting-by-pod": "Finishing", "completed": "Completed", "failed": "Failed",
		}, phases(t, r), "the ledger's seven slots are still taken")

		r.Boot("rebooting")
		r.Boot("rebooting-by-pod")
		r.Remove(t, build.PDB("web", "web"), build.Drain("held", "held", v1alpha1.NodeDrainSpec{}))
		r.Settle()
		r.ShutDown()
		r.Settle()
		assert.Equal(t, map[string]v1alpha1.Phase{
			"queued": "Drained", "draining": "Drained", "timed-out": "TimedOut", "emptied": "Finishing",
			"rebooting": "Completed", "rebooting-by-pod": "Completed", "completed": "Completed", "failed": "Failed",
		}, phases(t, r))
		assert.Equal(t, []string{"Delete emptied"}, r.Operations(), "no node is rebooted a second time")
		for _, name := range []string{"held", "rebooting", "rebooting-by-pod"} {
			assert.False(t, r.Node(name).Spec.Unschedulable, name)
			assert.Empty(t, r.Node(name).Annotations, name)
		}
		assert.True(t, r.Node("failed").Spec.Unschedulable)
	})
}

func TestStoredFailuresCarryOn(t *testing.T) {
	eachRelease(t, "failures.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.Settle()
		assert.ElementsMatch(t, []string{"db-0", "agent-2"}, r.Running(), "the confirmation frees db-2, and the pod that came back is known")
		assert.Empty(t, r.Operations(), "the restart and the reapply are remembered")

		r.Recover("fenced")
		r.Advance(5 * time.Minute)
		r.Settle()
		assert.Empty(t, r.Node("fenced").Spec.Taints)
		assert.False(t, r.Has(t, build.Record("gone")))
		assert.Equal(t, []string{"PowerOff repairing"}, r.Operations(), "the repair ledger leaves no room for another machine")
	})
}

func TestAMachineStoredAsGoneWhileItsKubeletLivedIsNoProof(t *testing.T) {
	r := restore(t, "testdata/3eac75a/failures.yaml")
	r.Recover("fenced") // Otherwise the next failure would be a storm.
	r.Put(build.Pod("db-3", "orphan", build.Stateful))
	r.RenewLease("orphan", 40*time.Second)
	r.Advance(time.Minute)
	r.Fail("orphan")
	pass(r, 2*time.Minute)
	assert.Contains(t, r.Running(), "db-3")
}

func TestStoredGroupsCarryOn(t *testing.T) {
	eachRelease(t, "groups.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.Settle()
		r.Boot("rolling-1")
		r.ShutDown()
		group := build.Group("running", v1alpha1.NodeGroupSpec{})
		r.Edit(t, group, func() { group.Spec.Labels, group.Spec.Taints = nil, nil })
		r.Settle()
		assert.ElementsMatch(t, []string{"Restart rolling-2", "Delete shrinking-3"}, r.Operations())
		assert.NotContains(t, r.Node("running-1").Labels, "team", "the label is still known to be the group's")
		assert.Equal(t, []corev1.Taint(nil), r.Node("running-1").Spec.Taints)
	})
}

func TestStoredEvictionsCarryOn(t *testing.T) {
	eachRelease(t, "evictions.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.ShutDown()
		r.Start("spare")
		pass(r, 2*time.Minute)
		assert.ElementsMatch(t, []string{"cache-1", "web-h-2"}, r.Running(), "the surged pod goes, now that its replacement is Ready")

		r.Remove(t, build.Freeze(v1alpha1.FreezeSpec{}))
		r.Settle()
		r.ShutDown()
		r.Settle()
		assert.Equal(t, map[string]v1alpha1.Phase{
			"forced": "Drained", "frozen": "Drained", "surging": "Drained", "sprae": "Drained",
		}, phases(t, r), "the wait for the safety check has not used up the time-out of frozen")
	})
}

// hookCompleter is a provider that notes the lifecycle hooks that it completes.
type hookCompleter struct {
	provider.Provider
	completed []provider.Hook
}

func (p *hookCompleter) CompleteHook(_ context.Context, _ provider.Node, hook provider.Hook) error {
	p.completed = append(p.completed, hook)
	return nil
}

func TestStoredNoticesCarryOn(t *testing.T) {
	eachRelease(t, "notices.yaml", func(t *testing.T, r *functiontest.Harness) {
		hooks := &hookCompleter{Provider: r.Provider(nil)}
		r.UseProvider(hooks)
		r.ShutDown()
		r.Settle()
		assert.Equal(t, []provider.Hook{{Pool: "asg", Name: "drain", Token: "t-drain"}}, hooks.completed)

		pass(r, time.Hour)
		assert.False(t, r.Node("spot").Spec.Unschedulable, "the interruption never came")
		assert.True(t, r.Node("scheduled").Spec.Unschedulable, "its maintenance is four hours away")
	})
}

func TestAStoredEarlyFenceCarriesOn(t *testing.T) {
	eachRelease(t, "early.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.Put(build.Policy("db", 0, ""))
		pass(r, 3*time.Second)
		assert.Empty(t, r.Running())

		r.Machine("early", provider.Running)
		r.RenewLease("early", 40*time.Second)
		r.Settle()
		assert.Empty(t, r.Node("early").Spec.Taints)
	})
}

func TestAStoredDryRunIsNoProofAndNoRequest(t *testing.T) {
	eachRelease(t, "dry-run.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.DryRun = true
		r.Settle("drain")
		r.DryRun = false
		r.Settle("failover", "fence")
		assert.Equal(t, []string{"db-0"}, r.Running())

		pass(r, 3*time.Second)
		assert.Empty(t, r.Running(), "the provider has been asked again")
		assert.Equal(t, map[string]v1alpha1.Phase{"sick": "Drained", "well": "Queued"}, phases(t, r))
	})
}

func TestStoredRolloutsCarryOn(t *testing.T) {
	eachRelease(t, "rollouts.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.EditNode("no-days-1", build.Annotation(v1alpha1.AnnotationReboot, "boot-0"))
		pass(r, 10*time.Minute)
		assert.Equal(t, []string{"Restart returning-2"}, r.Operations())

		r.Boot("returning-2")
		pass(r, 2*time.Hour)
		assert.Equal(t, []string{"Restart returning-2", "Restart window-1"}, r.Operations(),
			"served-1 is not rebooted again, stopped stays stopped, and a window with no days never opens")
		assert.Equal(t, []string{"lingering-1"}, r.Running(), "a node that has its NoExecute taint is not drained for it")

		require.NoError(t, r.DeleteAllOf(t.Context(), &v1alpha1.NodeDrain{}, client.MatchingLabels{v1alpha1.LabelGroup: "stopped"}))
		r.Boot("stopped-1")
		r.Settle()
		assert.Contains(t, r.Operations(), "Restart stopped-2")
	})
}

func TestAStoredHealthPolicyCarriesOn(t *testing.T) {
	eachRelease(t, "health.yaml", func(t *testing.T, r *functiontest.Harness) {
		receiver := functiontest.NewReceiver(t, "127.0.0.1")
		r.Settings.NotifyURL = receiver.URL
		r.Boot("healing")
		r.SetFault(false, "broken", "healing")
		pass(r, 10*time.Minute)
		assert.False(t, r.Node("healing").Spec.Unschedulable)
		assert.True(t, r.Node("broken").Spec.Unschedulable, "only a person releases it")
		assert.Empty(t, r.Operations())
		assert.NotZero(t, receiver.Count("healing"))
		assert.Zero(t, receiver.Count("broken"), "a person has been told of it already")
	})
}

func TestStoredFreezesCarryOn(t *testing.T) {
	eachRelease(t, "freezes.yaml", func(t *testing.T, r *functiontest.Harness) {
		r.Put(build.Drain("inactive", "inactive", v1alpha1.NodeDrainSpec{}))
		r.Settle("drain")
		assert.Equal(t, map[string]v1alpha1.Phase{"active": "Queued", "failed": "Queued", "inactive": "Drained"}, phases(t, r))

		r.Settle("query")
		freeze := &v1alpha1.Freeze{ObjectMeta: metav1.ObjectMeta{Name: "active"}}
		r.Load(t, freeze)
		assert.Equal(t, v1alpha1.QueryActive, freeze.Status.LastAnswer, "the stored answer stands while there is no Prometheus")
	})
}
