package remedy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// known returns n nodes, n1 and so on, whose machines are on record.
func known(t *testing.T, n int) *functiontest.Harness {
	t.Helper()
	r := functiontest.New(t)
	for i := range n {
		r.Nodes(fmt.Sprint("n", i+1))
	}
	r.Settle("record", "remedy")
	return r
}

// after moves the clock on, takes one step on a node, and returns its NodeMachine's status.
func after(t *testing.T, r *functiontest.Harness, d time.Duration, name string) v1alpha1.NodeMachineStatus {
	t.Helper()
	r.Advance(d)
	r.Step("remedy", name)
	return status(t, r, name)
}

func status(t *testing.T, r *functiontest.Harness, name string) v1alpha1.NodeMachineStatus {
	t.Helper()
	record := build.Record(name)
	r.Load(t, record)
	return record.Status
}

func isCloud(req *http.Request) bool { return !strings.HasPrefix(req.URL.Path, "/api") }

// loseOperations keeps every operation from reaching the cloud. Look-ups still do.
func loseOperations(r *functiontest.Harness) {
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if isCloud(req) && req.Method != http.MethodGet {
			return nil, errors.New("lost")
		}
		return send()
	}
}

func TestTheRecordFollowsTheProviderAndOnlyChangesAreWritten(t *testing.T) {
	r := known(t, 2)
	running := status(t, r, "n1")
	assert.Equal(t, v1alpha1.MachineRunning, running.State)
	assert.NotEmpty(t, running.MachineID)
	assert.NotEmpty(t, running.ProviderState)
	assert.Equal(t, []string{"Delete", "PowerOff", "Reapply", "Restart"}, running.Operations)

	r.Writes()
	assert.Equal(t, running, after(t, r, 2*time.Hour, "n1"))
	assert.Empty(t, r.Writes())

	for _, state := range []provider.State{provider.Changing, provider.Stopped, provider.Gone} {
		r.Machine("n1", state)
		now := after(t, r, time.Minute, "n1")
		assert.EqualValues(t, state, now.State)
		assert.Equal(t, running.MachineID, now.MachineID)
	}
}

func TestAnotherProvidersNodeIsUnclaimedNotGone(t *testing.T) {
	r := functiontest.New(t)
	r.Add(t, build.Node("n1", build.With(func(n *corev1.Node) { n.Spec.ProviderID = "metal://n1" })))
	r.Settle("record", "remedy")
	assert.Equal(t, v1alpha1.MachineUnclaimed, status(t, r, "n1").State)
}

func TestAnErrorChangesNothingButTheFailureCount(t *testing.T) {
	r := known(t, 2)
	before := status(t, r, "n1")
	for i, code := range []int{http.StatusInternalServerError, http.StatusTooManyRequests, http.StatusForbidden, http.StatusNotFound} {
		r.Cloud.Fail(code)
		now := after(t, r, 0, "n1")
		require.Len(t, now.FailedOperations, 1)
		assert.Equal(t, "Lookup", now.FailedOperations[0].Type)
		assert.EqualValues(t, i+1, now.FailedOperations[0].Attempts)
		assert.Contains(t, now.FailedOperations[0].LastError, strconv.Itoa(code))
		assert.Equal(t, v1alpha1.MachineUnknown, now.StateNow)
		assert.Equal(t, before.Since, now.LastSeenAt)
		now.FailedOperations, now.StateNow, now.LastSeenAt = nil, "", nil
		assert.Equal(t, before, now)
	}
	retry := functiontest.Event{Function: "remedy", Subject: "n1"}
	assert.NotContains(t, r.Due("remedy"), retry, "it backs off")
	r.Advance(2 * time.Minute)
	assert.Contains(t, r.Due("remedy"), retry)

	r.Cloud.Fail(0)
	assert.Equal(t, before, after(t, r, 0, "n1"))
}

func TestAnEditOfTheInventoryDoesNotWaitForTheTimer(t *testing.T) {
	r, inventory := functiontest.New(t), build.Inventory("n1", "n2")
	r.Settings.ProviderName = "static"
	r.Nodes("n1", "n2")
	r.Put(inventory)
	r.Settle("record", "remedy")
	r.Edit(t, inventory, func() { inventory.Data["machines"] = "n2" })
	assert.Equal(t, []string{"update NodeMachine n1"}, r.Settle("remedy"))
	assert.Equal(t, v1alpha1.MachineGone, status(t, r, "n1").State)
}

func TestAFailedMachineIsReappliedEvenUnderAReadyNode(t *testing.T) {
	r := known(t, 2)
	r.Machine("n1", provider.Failed)
	assert.Equal(t, []string{"enter ConfigMap nodekeeper/nodekeeper-repairs", "update NodeMachine n1", "reapply the machine of Node n1"}, r.Step("remedy", "n1").Did(), "on record first")
	now := after(t, r, 0, "n1")
	assert.Equal(t, v1alpha1.MachineRunning, now.State)
	assert.Empty(t, now.FailedOperations)
	assert.Empty(t, now.Message)
}

func TestReappliesThatLeaveTheMachineFailedBackOff(t *testing.T) {
	r := known(t, 2)
	r.Machine("n1", provider.Failed)
	r.Cloud.StayFailed("n1", true)
	now := after(t, r, 0, "n1")
	for i, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute, 8 * time.Minute, 2 * time.Hour, 2 * time.Hour} {
		require.Len(t, now.FailedOperations, 1)
		attempt := now.FailedOperations[0]
		assert.Equal(t, v1alpha1.FailedOperation{
			Type: "Reapply", Attempts: int32(i + 1), LastError: "the machine is still Failed", LastAttemptTime: attempt.LastAttemptTime,
		}, attempt)
		assert.Equal(t, "provisioning has failed; the next reapply is at "+text.Time(attempt.LastAttemptTime.Add(wait)), now.Message)
		assert.Equal(t, now, after(t, r, wait-45*time.Second, "n1"))
		assert.Len(t, r.Operations(), i+1)
		now = after(t, r, 45*time.Second, "n1")
	}

	r.Machine("n1", provider.Changing)
	assert.Len(t, after(t, r, 0, "n1").FailedOperations, 1, "a reapply that is still running is no recovery")
	r.Machine("n1", provider.Running)
	assert.Empty(t, after(t, r, 0, "n1").FailedOperations)
}

func TestAReapplysErrorIsKept(t *testing.T) {
	r := known(t, 2)
	r.Machine("n1", provider.Failed)
	loseOperations(r)
	require.ErrorContains(t, r.Try("remedy", "n1").Err, "reapply the machine of Node n1: ")
	failures := after(t, r, 0, "n1").FailedOperations
	require.Len(t, failures, 1)
	assert.EqualValues(t, 1, failures[0].Attempts)
	assert.Contains(t, failures[0].LastError, "502")
}

func TestEightStepsAtOnceReapplyOnce(t *testing.T) {
	r := known(t, 2)
	r.Machine("n1", provider.Failed)
	r.Cloud.StayFailed("n1", true)
	var steps sync.WaitGroup
	for range 8 {
		steps.Go(func() { assert.NoError(t, r.Try("remedy", "n1").Err) })
	}
	steps.Wait()
	assert.Equal(t, []string{"Reapply n1"}, r.Operations())
}

func TestAStateIsRecordedEvenWhenTheNodesCannotBeCounted(t *testing.T) {
	r := known(t, 2)
	r.Machine("n1", provider.Failed)
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if req.URL.Path == "/api/v1/nodes" {
			return nil, errors.New("no answer")
		}
		return send()
	}
	assert.Equal(t, "provisioning has failed; no reapply, because the storm brake is on: the nodes cannot be counted (safety promise 11): check the network and the control plane", after(t, r, 0, "n1").Message)
	assert.Empty(t, r.Operations())
}

func TestKubectlShowsAnOldAnswerAsUnknown(t *testing.T) {
	r := known(t, 2)
	r.Cloud.Fail(http.StatusBadGateway)
	after(t, r, 0, "n1")
	table := r.Kubectl(t, "get", "nodemachines")
	assert.Regexp(t, `n1 +Unknown +\d+s`, table)
	assert.Regexp(t, `n2 +Running`, table)
}

func TestTheBackOffEndsWhenTheNodeIsBackOrAPersonAsks(t *testing.T) {
	r, retry := known(t, 2), functiontest.Event{Function: "remedy", Subject: "n1"}
	r.Fail("n1")
	r.Cloud.Fail(http.StatusBadGateway)
	for range 6 {
		after(t, r, 0, "n1")
	}
	require.NotContains(t, r.Due("remedy"), retry)
	r.Recover("n1")
	require.Contains(t, r.Due("remedy"), retry)
	assert.EqualValues(t, 1, after(t, r, 0, "n1").FailedOperations[0].Attempts)

	record := build.Record("n1")
	r.Edit(t, record, func() { record.Annotations = map[string]string{v1alpha1.AnnotationLookUp: "now"} })
	require.Contains(t, r.Due("remedy"), retry)
	after(t, r, 0, "n1")
	assert.NotContains(t, r.Due("remedy"), retry)
}

// answering is a provider whose answer about n1 a test sets.
type answering struct {
	state provider.State
	err   error
}

func (a *answering) Lookup(_ context.Context, node provider.Node) (provider.Machine, error) {
	if node.Name != "n1" {
		return provider.Machine{State: provider.Running}, nil
	}
	return provider.Machine{State: a.state, Partial: true}, a.err
}

func TestAnOutletThatWasOffUnderARunningMachineIsNoProofLater(t *testing.T) {
	r, p := known(t, 3), &answering{err: provider.ErrDisputed}
	r.UseProvider(p)
	r.Put(build.Policy("db", 0, ""), build.Pod("db-0", "n1", build.Stateful))
	after(t, r, 0, "n1")

	r.Fail("n1")
	for _, state := range []provider.State{provider.Running, provider.Unknown, provider.Stopped, provider.Stopped, provider.Stopped} {
		*p = answering{state: state}
		after(t, r, 10*time.Second, "n1")
		r.Settle()
	}
	assert.Equal(t, []string{"db-0"}, r.Running())
}

func TestAPersonIsCalledIfAFencedMachineTurnsOutToBeOn(t *testing.T) {
	r := known(t, 3)
	r.Fail("n1")
	r.Machine("n1", provider.Stopped)
	r.Settle()
	r.UseProvider(&answering{err: provider.ErrDisputed})
	assert.Contains(t, after(t, r, time.Minute, "n1").Message, "its pods may be running twice")
	assert.Contains(t, r.History(t), "PowerOff n1 NeedsPerson")
}
