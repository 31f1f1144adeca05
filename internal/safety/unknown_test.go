package safety_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestAFaultThatMakesItsNodeFlapStillTakesItOut(t *testing.T) {
	for _, status := range []corev1.ConditionStatus{corev1.ConditionFalse, corev1.ConditionUnknown} {
		t.Run(string(status), func(t *testing.T) {
			s := newFixture(t, 1, six[:3])
			s.Put(build.HealthPolicy(10 * time.Second))
			s.SetFault(true, "n1")
			for range 3 {
				s.pass(3 * time.Second)
				s.SetReady("n1", status)
				s.pass(time.Second)
				s.SetReady("n1", corev1.ConditionTrue)
			}
			s.Settle()
			assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
		})
	}
}

func TestALongSilenceDoesNotCountTowardsAFault(t *testing.T) {
	s := newFixture(t, 1, six[:3])
	s.Put(build.HealthPolicy(5 * time.Minute))
	s.SetFault(true, "n1")
	s.pass(time.Minute)
	s.Fail("n1")
	s.pass(time.Hour)
	s.Recover("n1")
	s.pass(3 * time.Minute)
	assert.Empty(t, s.cordoned(six[:3]), "the condition may be left from before")
	s.pass(65 * time.Second)
	assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
}

func TestADetectorThatFallsSilentReleasesNoNode(t *testing.T) {
	silences := map[string]func(s fixture){
		"Unknown": func(s fixture) {
			s.SetCondition(s.t, "n1", corev1.NodeCondition{Type: build.Fault, Status: corev1.ConditionUnknown})
		},
		"gone": func(s fixture) { s.Report("n1", func(n *corev1.NodeStatus) { n.Conditions = n.Conditions[:1] }) },
	}
	for name, fallSilent := range silences {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, 1, six[:3])
			s.Put(build.HealthPolicy(0, v1alpha1.ThenHold, v1alpha1.ThenReboot))
			s.SetFault(true, "n1")
			s.Settle()
			fallSilent(s)
			s.pass(time.Hour)
			assert.Equal(t, []string{"n1"}, s.cordoned(six[:3]))
			assert.Empty(t, s.Operations())
			assert.Equal(t, []string{"Drain n1 NeedsPerson"}, s.History(t))

			s.SetFault(false, "n1")
			s.pass(10 * time.Minute)
			assert.Empty(t, s.cordoned(six[:3]))
		})
	}
}

const (
	firing = `{"status": "success", "data": {"resultType": "vector", "result": [{"metric": {"alertname": "Outage"}, "value": [1, "1"]}]}}`
	quiet  = `{"status": "success", "data": {"resultType": "vector", "result": []}}`
)

// prometheus returns what sets the answer to every query. The empty answer is a 503.
func (s fixture) prometheus() (answer func(body string)) {
	var current atomic.Pointer[string]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if *current.Load() == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, *current.Load())
	}))
	s.t.Cleanup(server.Close)
	s.Settings.PrometheusURL = server.URL
	return func(body string) {
		current.Store(&body)
		s.Step("query", "")
	}
}

// rebootUnderWay has a reboot that has cordoned n1, and has yet to evict its pod.
func rebootUnderWay(t *testing.T) fixture {
	s := newFixture(t, 1, six[:3])
	s.Put(build.Pod("web-1", "n1"))
	s.request("n1", spec{Then: v1alpha1.ThenReboot})
	s.Step("drain", "n1")
	s.Put(build.Freeze(v1alpha1.FreezeSpec{WhileQuery: "ALERTS"}))
	return s
}

func TestAFreezeHoldsUntilAWholeAnswerSaysOtherwise(t *testing.T) {
	for name, first := range map[string]string{"it was Active": firing, "it has never been answered": ""} {
		t.Run(name, func(t *testing.T) {
			s := rebootUnderWay(t)
			answer := s.prometheus()
			answer(first)
			answer("")
			s.pass(11 * time.Minute)
			assert.Equal(t, []string{"web-1"}, s.Running())
			assert.ElementsMatch(t, []string{"Reboot n1 Stuck", "Query Freeze/stop NeedsPerson"}, s.History(t), "a person is told")

			answer(quiet)
			s.Settle()
			assert.Empty(t, s.Running())
		})
	}
}

func TestAQuietAnswerStandsWhileTheQueryFailsButNotWhileNobodyAsks(t *testing.T) {
	s := rebootUnderWay(t)
	answer := s.prometheus()
	answer(quiet)
	s.Advance(time.Hour - time.Minute)
	s.Settle("drain")
	assert.Equal(t, []string{"web-1"}, s.Running())

	answer("")
	s.Settle("drain")
	assert.Empty(t, s.Running(), "Prometheus may have been on the node")
}

func TestAProviderThatErrsForASecondProvesNothing(t *testing.T) {
	s := withDatabase(t)
	s.Epoch = time.Now()
	s.Fail("n1")
	s.Machine("n1", provider.Stopped)
	for range 4 {
		s.Step("remedy", "n1")
		s.Settle("fence", "failover")
		s.Advance(250 * time.Millisecond)
	}
	s.Machine("n1", provider.Running)
	s.pass(time.Minute)
	assert.Equal(t, []string{"db-0"}, s.Running())

	s.Machine("n1", provider.Stopped)
	s.Settle()
	assert.Empty(t, s.Running())
}

var shutDown = build.Taint(nodes.TaintShutdown, corev1.TaintEffectNoSchedule)

func TestTheShutdownTaintIsNoProofAgainstTheProvider(t *testing.T) {
	s := withDatabase(t)
	s.Fail("n1")
	s.EditNode("n1", shutDown)
	s.Machine("n1", provider.Changing)
	s.Settle("fence", "failover")
	assert.Equal(t, []string{"db-0"}, s.Running(), "the provider has yet to be asked")

	s.pass(6 * time.Minute)
	assert.Equal(t, []string{"db-0"}, s.Running())
	assert.Equal(t, []string{"Fence n1 NeedsPerson"}, s.History(t))
}

func TestTheShutdownTaintAloneIsProofOnlyWhereItMeansOff(t *testing.T) {
	for scheme, left := range map[string][]string{"vsphere": {"db-0"}, "aws": {"db-0"}, "azure": {"db-0"}, "hcloud": nil, "openstack": nil} {
		t.Run(scheme, func(t *testing.T) {
			s := withDatabase(t, build.With(func(n *corev1.Node) { n.Spec.ProviderID = scheme + "://" + n.Name }))
			s.Settings.ProviderName = ""
			s.Fail("n1")
			s.EditNode("n1", shutDown)
			s.pass(time.Minute)
			assert.Equal(t, left, s.Running())
			s.pass(4 * time.Minute)
			assert.Equal(t, left != nil, slices.Contains(s.History(t), "Fence n1 NeedsPerson"))
		})
	}
}

// withInventory has lost the line of n1, whose kubelet is alive.
func withInventory(t *testing.T) fixture {
	s := fixture{functiontest.New(t), t}
	s.Settings.ProviderName = "static"
	s.Nodes(six[:3]...)
	inventory := build.Inventory(six[:3]...)
	s.Put(inventory, build.Pod("db-0", "n1", build.Stateful), build.Policy("db", 0, ""))
	s.Settle()
	s.Edit(t, inventory, func() { inventory.Data = build.Inventory("n2", "n3").Data })
	s.Settle()
	return s
}

func TestALineThatLeftTheInventoryWhileItsNodeWasReadyProvesNothing(t *testing.T) {
	s := withInventory(t)
	s.Fail("n1")
	s.pass(3 * time.Second)
	s.pass(time.Hour)
	assert.Equal(t, []string{"db-0"}, s.Running())
	assert.Equal(t, []string{"Fence n1 NeedsPerson", "Fence n1 NeedsPerson"}, s.History(t), "one names the pod, and one the dispute")

	s.EditNode("n1", build.With(func(n *corev1.Node) {
		nodes.Annotate(n, v1alpha1.AnnotationPoweredOff, nodes.NewFenceConfirmation(n, "ada"))
	}))
	s.Settle()
	assert.Empty(t, s.Running())
}

func TestAProviderThatCalledALiveMachineOffIsNotBelievedUntilItHasFoundItAgain(t *testing.T) {
	for _, state := range []provider.State{provider.Stopped, provider.Gone} {
		t.Run(string(state), func(t *testing.T) {
			s := withDatabase(t)
			s.Put(build.Pod("web-2", "n2"))
			for _, name := range []string{"n1", "n2"} {
				s.Machine(name, state)
				s.Step("remedy", name)
				s.Advance(10 * time.Second)
				s.RenewLease(name, 40*time.Second)
			}
			s.Nodes("n4")
			s.Advance(time.Minute)
			s.Fail("n1", "n2")
			s.pass(3 * time.Second)
			s.pass(10 * time.Minute)
			assert.Equal(t, []string{"db-0", "web-2"}, s.Running())
			require.True(t, s.Has(t, build.Node("n2")), "its kubelet would not register again")

			s.Machine("n1", provider.Running)
			s.Settle()
			s.Machine("n1", provider.Stopped)
			s.pass(3 * time.Second)
			assert.Equal(t, []string{"web-2"}, s.Running())
		})
	}
}
