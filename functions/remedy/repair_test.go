package remedy_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const patience = 5 * time.Minute

var (
	confirmation = build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	})
	restarted = []string{"Restart n1"}
	stopped   = []string{"Restart n1", "PowerOff n1"}
)

// withFailedNode returns n nodes with repairs on, of which n1 has just failed.
func withFailedNode(t *testing.T, n int) *functiontest.Harness {
	t.Helper()
	r := known(t, n)
	r.Settings.Repair = true
	r.Fail("n1")
	return r
}

func TestRepairIsOptIn(t *testing.T) {
	r := known(t, 2)
	r.Fail("n1")
	assert.Nil(t, after(t, r, time.Hour, "n1").Repair)
	assert.Empty(t, r.Operations())
}

func TestANodeThatStaysDownIsRestartedAndThenPoweredOff(t *testing.T) {
	r := withFailedNode(t, 2)
	r.Put(build.Policy("db", 0, v1alpha1.PowerOffStateful), build.Pod("db-0", "n1", build.Stateful))
	due := nodes.NotReadySince(r.Node("n1")).Add(patience)
	assert.Equal(t, "the node is not Ready; Restart follows at "+text.Time(due)+" unless it recovers", after(t, r, 0, "n1").Message)

	assert.True(t, after(t, r, patience, "n1").Repair.Accepted)
	after(t, r, patience-time.Minute, "n1")
	r.Settle()
	assert.Equal(t, restarted, r.Operations())
	assert.Equal(t, []string{"db-0"}, r.Running(), "a restart is no proof")

	after(t, r, time.Minute, "n1")
	assert.Equal(t, v1alpha1.MachineStopped, after(t, r, time.Hour, "n1").State)
	r.Settle()
	assert.Equal(t, stopped, r.Operations())
	assert.Empty(t, r.Running())
}

func TestAMachineThatOnlyItsOutletsAnswerForIsPoweredOff(t *testing.T) {
	r := withFailedNode(t, 2)
	r.Cloud.Set(cloud.Machine{Name: "n1", State: provider.Unknown, Cannot: []provider.Operation{provider.Restart}})
	after(t, r, 0, "n1")
	r.Cloud.Set(cloud.Machine{Name: "n1", State: provider.Running})
	after(t, r, patience/2, "n1")
	assert.Empty(t, r.Operations())
	r.Cloud.Set(cloud.Machine{Name: "n1", State: provider.Unknown, Cannot: []provider.Operation{provider.Restart}})
	after(t, r, patience/2+time.Second, "n1")
	assert.Equal(t, []string{"PowerOff n1"}, r.Operations())
}

func TestARestartIsCreditedOnlyWithANewBootID(t *testing.T) {
	for reason, boots := range map[string]bool{"the node is Ready again, with a new boot ID": true, "the node recovered by itself: its boot ID never changed": false} {
		r := withFailedNode(t, 2)
		after(t, r, patience, "n1")
		if boots {
			r.Boot("n1")
		}
		r.Recover("n1")
		assert.Nil(t, after(t, r, 0, "n1").Repair)
		assert.Contains(t, r.Events(t, "n1"), "Normal Remedy: update NodeMachine n1: "+reason)
	}
}

func TestAMachineThatIsOffInMidRestartIsNoProofUntilItStaysOff(t *testing.T) {
	r := withFailedNode(t, 2)
	after(t, r, patience, "n1")
	r.Cloud.Set(cloud.Machine{Name: "n1", State: provider.Stopped, Cannot: []provider.Operation{provider.PowerOff}})
	after(t, r, time.Minute, "n1")
	assert.Empty(t, r.Settle("fence"))

	after(t, r, patience, "n1")
	assert.Equal(t, []string{"fence Node n1"}, r.Settle("fence"))
}

func TestARestartThatGetsNoAnswerIsAskedForTwiceAtMost(t *testing.T) {
	r := withFailedNode(t, 2)
	loseOperations(r)
	var asked []string
	for range 3 {
		r.Advance(patience)
		require.Error(t, r.Try("remedy", "n1").Err)
		repair := after(t, r, 0, "n1").Repair
		assert.Contains(t, repair.LastError, "502")
		asked = append(asked, fmt.Sprint(repair.Operation, " ", repair.Attempts))
	}
	assert.Equal(t, []string{"Restart 1", "Restart 2", "PowerOff 1"}, asked)
}

func TestAMachineThatSomeoneHasJustStartedGetsTheTimeToBoot(t *testing.T) {
	r := withFailedNode(t, 2)
	r.Settings.RepairMaxPerHour = 1
	after(t, r, patience, "n1")
	after(t, r, patience, "n1")
	after(t, r, patience, "n1")
	require.Equal(t, stopped, r.Operations())

	r.Machine("n1", provider.Running)
	assert.Contains(t, after(t, r, patience, "n1").Message, "Restart follows at ")
	assert.Equal(t, "the node is not Ready; no Restart, because NODEKEEPER_REPAIR_MAX_PER_HOUR is reached", after(t, r, patience, "n1").Message)
	assert.Equal(t, stopped, r.Operations())
}

func TestAnOldRestartDoesNotShortenTheNextOutagesWait(t *testing.T) {
	r := withFailedNode(t, 2)
	after(t, r, patience, "n1")
	r.Recover("n1")
	r.Advance(time.Hour)
	r.Fail("n1")
	after(t, r, 0, "n1")
	assert.Equal(t, restarted, r.Operations())
}

func TestANodeThatRecoversDuringTheLookUpIsNotRestarted(t *testing.T) {
	r := withFailedNode(t, 2)
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if isCloud(req) {
			r.Recover("n1")
		}
		return send()
	}
	assert.Equal(t, "the node is not Ready; no Restart, because it has only just recovered (safety promise 6): it follows only if the node fails again", after(t, r, patience, "n1").Message)
	assert.Empty(t, r.Operations())
}

func TestWhatStopsARepairIsNamed(t *testing.T) {
	r := withFailedNode(t, 3)
	r.Advance(patience)
	plain := r.Node("n1")
	undo := build.With(func(n *corev1.Node) { n.Spec, n.Labels, n.Annotations = *plain.Spec.DeepCopy(), plain.Labels, nil })
	const (
		fencing     = "the node is being fenced, and this could power it on (safety promise 6): once its pods have moved, repair the machine by hand"
		maintenance = "the node is in planned maintenance (safety promise 6): wait for its NodeDrain, or run `nodekeeper release n1`"
	)
	for _, c := range []struct {
		node build.Option
		want string
	}{
		{build.Taint("node.cloudprovider.kubernetes.io/uninitialized", corev1.TaintEffectNoSchedule), "the node is still joining (safety promise 6): wait for the cloud controller to initialise it"},
		{build.Annotation(v1alpha1.AnnotationOutageUntil, r.PlanOutage("n1", time.Hour)), maintenance},
		{build.Annotation(v1alpha1.AnnotationMarks, `{"cordon": [{"drain": "d"}]}`), maintenance},
		{build.Cordoned, "the node is cordoned, so someone may be working on it (safety promise 6): if nobody is, run `kubectl uncordon n1`"},
		{build.Taint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule), "another tool is working on the node (karpenter.sh/disrupted) (safety promise 6): wait for that tool, or remove its mark"},
		{build.Taint(v1alpha1.TaintOutOfService, corev1.TaintEffectNoExecute), fencing},
		{confirmation, fencing},
	} {
		r.EditNode("n1", undo, c.node)
		assert.Equal(t, "the node is not Ready; no Restart, because "+c.want, after(t, r, 0, "n1").Message)
	}

	r.Machine("n1", provider.Failed)
	assert.Equal(t, "provisioning has failed; no reapply, because "+fencing, after(t, r, 0, "n1").Message)

	r.Machine("n1", provider.Running)
	r.EditNode("n1", undo)
	r.Fail("n2")
	after(t, r, 0, "n1")
	assert.Equal(t, "the node is not Ready; no Restart, because the storm brake is on: more than half of the nodes are not Ready (safety promise 11): check the network and the control plane",
		after(t, r, patience, "n1").Message)
	assert.Empty(t, r.Operations())
}

func TestRepairsAreCappedAtOnceAndPerHour(t *testing.T) {
	r := withFailedNode(t, 4)
	r.Settings.RepairMaxPerHour = 2
	r.Fail("n2")
	after(t, r, patience, "n1")
	assert.Equal(t, "the node is not Ready; no Restart, because NODEKEEPER_REPAIR_MAX_AT_ONCE is reached by n1", after(t, r, 0, "n2").Message)

	r.Recover("n1")
	after(t, r, 0, "n2")
	r.Recover("n2")
	r.Fail("n3")
	assert.Equal(t, "the node is not Ready; no Restart, because NODEKEEPER_REPAIR_MAX_PER_HOUR is reached", after(t, r, patience, "n3").Message)
	after(t, r, time.Hour, "n3")
	assert.Equal(t, []string{"Restart n1", "Restart n2", "Restart n3"}, r.Operations())
}

func TestRepairsThatStartTogetherKeepToTheCap(t *testing.T) {
	r := withFailedNode(t, 4)
	r.Fail("n2")
	r.Advance(patience)
	var steps sync.WaitGroup
	for i := range 8 {
		steps.Go(func() { assert.NoError(t, r.Try("remedy", fmt.Sprint("n", i%2+1)).Err) })
	}
	steps.Wait()
	assert.Len(t, r.Operations(), 1)
}

func TestADamagedLedgerOfRepairsIsRebuiltFromTheNodeMachines(t *testing.T) {
	r, ledger := withFailedNode(t, 5), build.ConfigMap("nodekeeper-repairs", nil)
	r.Fail("n2")
	after(t, r, patience, "n1")
	r.Edit(t, ledger, func() { ledger.Data["ledger"] = "{" })
	assert.Contains(t, after(t, r, 0, "n2").Message, "NODEKEEPER_REPAIR_MAX_AT_ONCE is reached by n1")
	r.Recover("n1")
	after(t, r, 0, "n2")
	assert.Equal(t, []string{"Restart n1", "Restart n2"}, r.Operations())
	assert.Contains(t, strings.Join(r.Events(t, "n2"), "\n"), "Warning LedgerRebuilt")
}

func TestANodeMachineThatCannotBeDecodedIsNoProof(t *testing.T) {
	r := known(t, 3)
	r.Put(build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
	r.Fail("n1")
	r.Machine("n1", provider.Stopped)
	r.Settle("record", "remedy")
	r.Corrupt(t, "NodeMachine", "n1", "yesterday", "status", "repair", "attemptedAt")

	r.Settle("failover", "fence")
	assert.Equal(t, []string{"db-0"}, r.Running())
	r.Settings.Repair = true
	r.Settle()
	assert.Equal(t, []string{"db-0"}, r.Running(), "the repair that was lost may have been a restart")
	r.Advance(patience)
	r.Settle()
	assert.Empty(t, r.Running())
}
