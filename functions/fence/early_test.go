package fence_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

var failedOver = []string{"fence Node n1", "force-delete Pod default/db-0"}

// watched is a cluster with early failover on, in which every kubelet has just renewed its Lease and n1 has a stateful pod.
type watched struct{ *functiontest.Harness }

func newWatched(t *testing.T) watched {
	r := watched{functiontest.New(t)}
	r.Settings.SuspectAfter, r.Epoch = 15*time.Second, time.Now().Truncate(time.Second)
	r.Put(build.Node("n1", build.OnEC2), build.Node("n2"), build.Node("n3"))
	r.Put(build.Policy("db", time.Minute, ""), build.Pod("db-0", "n1", build.Stateful), build.Pod("unasked-1", "n1"))
	r.renew("n1")
	r.Settle("record", "remedy")
	return r
}

func (r watched) renew(name string) { r.RenewLease(name, 40*time.Second) }

// after lets time pass, and returns what is then done to Nodes and pods. It brings a look-up, whether or not one is due.
func (r watched) after(d time.Duration) (did []string) {
	r.Advance(d)
	r.Step("remedy", "n1")
	for _, action := range r.Settle("remedy", "fence", "failover", "release", "reap") {
		if strings.Contains(action, " Node ") || strings.Contains(action, " Pod ") {
			did = append(did, action)
		}
	}
	return did
}

func TestALateLeaseAndAStoppedMachineFailOverANodeThatReadsReady(t *testing.T) {
	for _, state := range []provider.State{provider.Stopped, provider.Gone} {
		t.Run(string(state), func(t *testing.T) {
			r := newWatched(t)
			r.Machine("n1", state)
			assert.Empty(t, r.after(14*time.Second-nodes.ProofTakes), "the Lease is not late yet")
			assert.Equal(t, failedOver, r.after(time.Second))
			assert.Equal(t, corev1.ConditionTrue, r.Node("n1").Status.Conditions[0].Status, "that is left to Kubernetes")
			assert.Contains(t, strings.Join(r.Events(t, "n1"), "\n"), "it still reads Ready, but has stopped renewing its Lease")
		})
	}
}

func TestTheSourceAsksForALookUpWhenTheLeaseIsLate(t *testing.T) {
	r := newWatched(t)
	assert.Equal(t, r.Now().Add(15*time.Second).UTC(), r.NextLook("remedy", "n1").UTC())
}

func TestACloudsNoticeSavesTheWaitButIsNoProof(t *testing.T) {
	r := newWatched(t)
	r.Notify(build.StateChange(cloud.InstanceID("n1"), "stopped", r.Now()))
	assert.Empty(t, r.after(time.Second), "the provider says that it runs")
	r.Machine("n1", provider.Stopped)
	assert.Equal(t, failedOver, r.after(time.Second))
}

func TestTheEarlyFenceStaysUntilTheLeaseIsRenewed(t *testing.T) {
	for name, meanwhile := range map[string]func(watched){
		"the Node always reads Ready": func(watched) {},
		"the setting is turned off":   func(r watched) { r.Settings.SuspectAfter = 0 },
		"Kubernetes notices": func(r watched) {
			r.Fail("n1")
			r.after(time.Second)
			r.Recover("n1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWatched(t)
			r.Machine("n1", provider.Stopped)
			require.Equal(t, failedOver, r.after(15*time.Second))
			r.Settle("history")
			require.ElementsMatch(t, []string{"Fence n1 NodeNotReady", "Failover n1 NodeNotReady"}, r.History(t))
			r.Machine("n1", provider.Running)
			meanwhile(r)
			assert.Empty(t, r.after(5*time.Second))
			assert.Equal(t, "waiting: the node stays out of service until its kubelet renews its Lease", r.Step("release", "n1").Reason)

			r.renew("n1")
			assert.Equal(t, []string{"release Node n1"}, r.after(0))
			assert.Empty(t, outOfService(r.Harness))
			assert.Empty(t, r.Node("n1").Annotations)
		})
	}
}

func TestNothingMovesEarly(t *testing.T) {
	stop := func(r watched) { r.Machine("n1", provider.Stopped) }
	for name, begin := range map[string]func(watched){
		"for a pulled cable or a frozen kubelet": func(watched) {},
		"while the machine is still stopping":    func(r watched) { r.Machine("n1", provider.Changing) },
		"when the provider does not answer":      func(r watched) { stop(r); r.Cloud.Fail(http.StatusServiceUnavailable) },
		"with the setting off":                   func(r watched) { stop(r); r.Settings.SuspectAfter = 0 },
		"with automatic fencing off":             func(r watched) { stop(r); r.Settings.AutoFence = false },
		"in a planned outage":                    func(r watched) { stop(r); r.PlanOutage("n1", time.Hour) },
		"in a freeze of everything":              func(r watched) { stop(r); r.Put(build.Freeze(v1alpha1.FreezeSpec{Scope: v1alpha1.FreezeAll})) },
		"by the static provider": func(r watched) {
			r.Settings.ProviderName = "static"
			r.Put(build.Inventory("n2", "n3"))
		},
		"for a duplicate providerID": func(r watched) {
			r.Put(build.Node("twin", build.With(func(n *corev1.Node) { n.Spec.ProviderID = cloud.EC2ProviderID("n1") })))
			r.Settle("record")
			stop(r)
		},
		"for a machine that was reported gone while its kubelet went on": func(r watched) {
			r.Machine("n1", provider.Gone)
			r.after(5 * time.Second)
			r.renew("n1")
		},
		"on a notice that is older than the last renewal": func(r watched) {
			notice := build.StateChange(cloud.InstanceID("n1"), "stopped", r.Now())
			r.Advance(5 * time.Second)
			r.renew("n1")
			r.Notify(notice)
			stop(r)
			require.Empty(t, r.after(time.Second))
			r.Machine("n1", provider.Running)
		},
		"on one wrong answer": func(r watched) {
			r.Advance(15 * time.Second)
			stop(r)
			r.Step("remedy", "n1")
			r.Step("fence", "n1")
			r.Machine("n1", provider.Running)
		},
		"when a slow API server stores a renewal after both answers": func(r watched) {
			r.Advance(15 * time.Second)
			stop(r)
			r.Settle("remedy")
			r.renew("n1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWatched(t)
			begin(r)
			for range 4 {
				require.Empty(t, r.after(10*time.Second))
			}
			assert.Empty(t, outOfService(r.Harness))
		})
	}
}

func TestARenewalDuringTheStepStopsTheEarlyFence(t *testing.T) {
	r := newWatched(t)
	r.Machine("n1", provider.Stopped)
	r.Advance(15 * time.Second)
	r.Settle("remedy")
	r.Intercept = func(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if strings.HasPrefix(req.URL.Path, "/machines/") {
			r.renew("n1")
		}
		return send()
	}
	r.Step("fence", "n1")
	assert.Empty(t, outOfService(r.Harness))
}

func TestANodesOwnClockDoesNotMakeItsLeaseLateOrKeepItFresh(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		t.Run(fmt.Sprint(skew), func(t *testing.T) {
			r := newWatched(t)
			r.Skew["n1"] = skew
			r.renew("n1")
			r.Machine("n1", provider.Stopped)
			assert.Empty(t, r.after(14*time.Second-nodes.ProofTakes))
			assert.Equal(t, failedOver, r.after(time.Second))
		})
	}
}
