package drain_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodekeeper/nodekeeper/internal/engine/workers"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// justBefore runs change once, as the first request that matches is about to be sent.
func (w world) justBefore(match func(*http.Request) bool, change func()) {
	once := sync.OnceFunc(change)
	w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
		if match(req) {
			once()
		}
		return send()
	}
}

func (w world) evictions() (n int) {
	for _, write := range w.Writes() {
		if strings.HasSuffix(write, "/eviction") {
			n++
		}
	}
	return n
}

func TestAPodInTwoBudgetsNamesBothAndTheOthersGo(t *testing.T) {
	w := newWorld(t, pod("web-1"), pod("api-1"))
	w.Put(build.PDB("one", "web", build.Counted(3, 2, 3)), build.PDB("two", "web", build.Counted(3, 2, 3)))
	w.drain(spec{Urgent: true})
	assert.Equal(t, []string{"api-1"}, w.ShutDown())
	w.settle()
	assert.Equal(t, []string{
		"OverlappingBudgets: pod default/web-1 is in more than one PDB (one, two), so Kubernetes will not evict it",
	}, w.blockers("d"))
}

func TestAPodRecreatedElsewhereBeforeItsEvictionIsUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		call  string
		after time.Duration
	}{"evicted": {"/web-0/eviction", 0}, "forced": {"/pods/web-0", 2 * time.Hour}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pod("web-0", build.Stateful))
			w.start()
			w.edit("d", func(s *spec) { s.OnTimeout = v1alpha1.OnTimeoutForce })
			w.Advance(c.after)
			w.justBefore(path(c.call), func() {
				w.Remove(t, pod("web-0"))
				w.Put(build.Pod("web-0", "n2", build.Stateful))
			})
			assert.Empty(t, w.Step("drain", "d").Did())
			assert.Empty(t, w.blockers("d"))
			assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle())
			assert.Equal(t, []string{"web-0"}, w.Running())
		})
	}
}

func TestAPodThatKeepsComingBackIsEvictedTwiceAndItsOwnerNamed(t *testing.T) {
	w := newWorld(t, pod("web-0", build.Tolerant))
	w.drain(spec{})
	for i := 1; len(w.ShutDown()) > 0 && i < 10; i++ {
		w.Put(pod(fmt.Sprint("web-", i), build.Tolerant))
		w.settle()
	}
	assert.Equal(t, 2, w.evictions())
	assert.Equal(t, []string{"PodComesBack: pod default/web-2 came back, because ReplicaSet default/web tolerates the cordon"}, w.blockers("d"))
}

func TestAForcedDrainThatLeavesItsLastPodBehindStillWaitsForItsHook(t *testing.T) {
	w := newWorld(t, pod("web-0", build.Tolerant))
	w.Put(build.Hook("check", v1alpha1.AfterDrain, build.ByApproval))
	w.drain(spec{OnTimeout: v1alpha1.OnTimeoutForce})
	for i := 1; len(w.ShutDown()) > 0 && i < 10; i++ {
		w.Put(pod(fmt.Sprint("web-", i), build.Tolerant))
		w.settle()
	}
	w.after(time.Hour)
	assert.Equal(t, []string{"HookPending: hook check has yet to run"}, w.blockers("d"))
}

func TestASucceededPodsOptOutHoldsNothing(t *testing.T) {
	w := newWorld(t, pod("job-1", build.Succeeded, build.Annotation("karpenter.sh/do-not-disrupt", "true")))
	w.drain(spec{})
	assert.Equal(t, v1alpha1.PhaseDrained, w.phase("d"))
}

func TestADeadNodeIsDrainedWithoutAForceDelete(t *testing.T) {
	w := newWorld(t, pod("db-0", build.Stateful, build.Claim("data"), grace(0)), pod("kube-system/dns-1"))
	w.attach("data")
	w.Fail("n1")
	w.drain(spec{})
	assert.Equal(t, "True PodsLeftBehind: no pod is left that can be moved; still on the node: default/db-0, kube-system/dns-1", w.condition())
	assert.Equal(t, []string{"default/db-0", "kube-system/dns-1"}, w.status("d").LeftBehind)
	assert.Equal(t, map[string]int64{"db-0": 1, "dns-1": 30}, w.gracePeriods())
}

func TestADeletedDrainEvictsNoMoreAndNeverReadsAsDrained(t *testing.T) {
	w, d := newWorld(t, pod("web-1"), pod("kube-system/dns-1")), build.Drain("d", "n1", spec{})
	build.Finalizer("example.invalid/gitops")(d)
	w.Put(d)
	w.settle()

	w.delete("d")
	w.ShutDown()
	assert.Empty(t, w.Step("drain", "d").Taken)
	assert.Equal(t, []string{"release Node n1"}, w.settle())
	assert.Equal(t, []string{"dns-1"}, w.Running())

	w.Remove(t, pod("kube-system/dns-1"))
	w.Step("drain", "d")
	assert.Equal(t, "False Draining: pods are being evicted", w.condition())
}

func TestADrainDeletedInTheMiddleOfAStepStopsEvicting(t *testing.T) {
	const atOnce = workers.AtOnce
	w := newWorld(t)
	for i := range atOnce + 16 {
		w.Put(pod(fmt.Sprint("web-", i)))
	}
	w.start()
	var arrived atomic.Int32
	deleted := make(chan struct{})
	w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
		if path("/eviction")(req) {
			if int(arrived.Add(1)) == atOnce {
				w.delete("d")
				// An API server so slow that the step looks at its NodeDrain again.
				time.AfterFunc(150*time.Millisecond, func() { close(deleted) })
			}
			select {
			case <-deleted:
			case <-req.Context().Done():
			}
		}
		return send()
	}
	w.Step("drain", "d")
	assert.Equal(t, atOnce, w.evictions(), "only those in flight")
}

func TestAnEventAfterTheNodeHasGoneGets204AndWritesNothing(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.start()
	w.Remove(t, w.Node("n1"))
	w.Nodes("n1")
	assert.Equal(t, []string{"set Drained on NodeDrain d"}, w.settle(), "the Node that took the name is another")
	assert.Equal(t, "True NodeGone: the Node has been deleted", w.condition())

	server := httptest.NewServer(w.Handler("drain"))
	defer server.Close()
	w.Writes()
	answer, err := simulation.Post(server.URL, event.DrainRequested, `{"drain":"d","node":"n1"}`)
	require.NoError(t, err)
	assert.Equal(t, http.StatusNoContent, answer.Status)
	assert.Empty(t, w.Writes())
}

func TestAStaleBudgetIsAskedOnceAndNotSleptOn(t *testing.T) {
	w, budget := newWorld(t, pod("web-1")), build.PDB("web", "web", build.Counted(3, 2, 3))
	w.Put(budget)
	w.start()
	w.justBefore(path("/eviction"), func() {
		w.Edit(t, budget, func() { budget.Spec.MaxUnavailable = new(intstr.FromInt32(2)) })
	})
	w.settle()
	assert.Equal(t, 1, w.evictions(), "client-go would sleep and send it again")
	assert.Equal(t, []string{"BudgetStale: PDB default/web has a status that is out of date"}, w.blockers("d"))
}

func TestADrainThatLosesARaceForAPDBNamesThePDB(t *testing.T) {
	w, budget := newWorld(t, pod("web-1")), build.PDB("web", "web", build.Counted(3, 2, 3))
	w.Put(budget)
	w.start()
	w.justBefore(path("/eviction"), func() {
		budget.Status.DisruptionsAllowed = 0
		assert.NoError(t, w.Status().Update(t.Context(), budget))
	})
	w.Step("drain", "d")
	assert.Equal(t, 1, w.evictions())
	assert.Equal(t, []string{"DisruptionBudget: PDB default/web allows no more evictions now: it needs 2 of 3 pods Ready"}, w.blockers("d"))
}

func TestWhateverAnswersAnEvictionTheOtherPodsGo(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		body, want string
	}{
		"a denial":         {403, denial, "the policy says no"},
		"a webhook's 404":  {404, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":404,"message":"no such tenant"}`, "no such tenant"},
		"a webhook's 409":  {409, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":409,"message":"busy\nnow"}`, "busy now"},
		"a proxy's answer": {502, "bad gateway", "an error on the server"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pod("api-1"), pod("web-1"))
			w.answer(path("/api-1/eviction"), c.status, c.body)
			w.drain(spec{})
			assert.Equal(t, []string{"api-1"}, w.Running())
			assert.Contains(t, w.blockers("d")[0], "EvictionRefused: pod default/api-1 was not evicted: "+c.want)

			w.Writes()
			w.Step("drain", "d")
			assert.Equal(t, []string{"POST /api/v1/namespaces/default/pods/api-1/eviction"}, w.Writes(), "a write would make the next event due")

			w.Intercept = nil
			assert.Equal(t, []string{"evict Pod default/api-1"}, w.settle())
		})
	}
}

func TestARefusedPodDoesNotKeepItsBudgetFromTheOthers(t *testing.T) {
	w := newWorld(t, pod("web-1"), pod("web-2"))
	w.Put(build.PDB("web", "web", build.Counted(3, 2, 3)))
	w.answer(path("/web-1/eviction"), http.StatusForbidden, denial)
	w.drain(spec{})
	assert.Equal(t, []string{"web-1"}, w.Running())
}

func TestARefusedCordonIsExplained(t *testing.T) {
	w := newWorld(t, pod("web-1"))
	w.answer(path("/nodes/n1"), http.StatusForbidden, denial)
	w.Put(build.Drain("d", "n1", spec{}))
	require.Error(t, w.Try("drain", "d").Err)
	assert.Equal(t, []string{"WriteRefused: cannot cordon Node n1: the policy says no"}, w.blockers("d"))

	w.Intercept = nil
	assert.Equal(t, []string{"cordon Node n1", "set Draining on NodeDrain d", "evict Pod default/web-1"}, w.settle())
}

func TestARemoteClusterThatCannotBeReadIsExplainedOnce(t *testing.T) {
	for _, failing := range []string{"/nodes/n1", "/pods", "/poddisruptionbudgets"} {
		w, port := newWorld(t, pod("web-1")), 40000
		w.Settings.Cluster = "edge"
		w.Put(build.Drain("d", "n1", spec{Cluster: "edge"}))
		w.Step("drain", "d")
		w.Intercept = func(req *http.Request, send sender) (*http.Response, error) {
			port++
			if strings.HasSuffix(req.URL.Path, failing) {
				return nil, &net.OpError{Op: "read", Net: "tcp", Source: &net.TCPAddr{Port: port}, Err: syscall.EHOSTUNREACH}
			}
			return send()
		}
		w.Step("drain", "d")
		assert.Equal(t, []string{"ClusterUnreachable: cluster edge cannot be read: no route to host"}, w.blockers("d"), failing)
		assert.Empty(t, w.Step("drain", "d").Taken, failing)
	}
}

func TestAPodStuckOnAFinalizerIsNamed(t *testing.T) {
	w := newWorld(t, pod("web-1", build.Finalizer("example.invalid/backup")))
	w.drain(spec{})
	w.Advance(2 * time.Minute)
	w.settle()
	assert.Equal(t, []string{"PodStuck: pod default/web-1 is past its grace period, with the finalizer example.invalid/backup"}, w.blockers("d"))
}

func TestAPersonsMarksOutlastTheDrain(t *testing.T) {
	for name, end := range map[string]func(world){
		"release":  func(w world) { w.delete("d") },
		"time-out": func(w world) { w.Advance(2 * time.Hour) },
		"failure": func(w world) {
			d := build.Drain("d", "", spec{})
			w.EditStatus(w.t, d, func() { d.Status.Phase = v1alpha1.PhaseFailed })
			w.settle()
			w.delete("d")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pod("debug", build.Bare))
			w.EditNode("n1", build.Cordoned)
			w.drain(spec{OnTimeout: v1alpha1.OnTimeoutRelease})
			end(w)
			assert.Contains(t, w.settle(), "release Node n1")
			assert.True(t, w.Node("n1").Spec.Unschedulable)
			assert.NotContains(t, w.Node("n1").Labels, corev1.LabelNodeExcludeBalancers)
		})
	}
}
