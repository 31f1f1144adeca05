// Package random_test runs the functions in a cluster that keeps changing, while a checker that shares no
// code with them holds each irreversible step to the promises in docs/safety.md.
//
// TEST_SEEDS=FIRST-LAST chooses the runs, and TEST_SEEDS=N replays one.
package random_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/build"
	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// Nine in ten of a run's requests are reads of what has not changed.
func sharedCluster(t *testing.T) *cluster.Cluster {
	return cluster.Shared(t, cluster.Options{Uncached: true, CacheReads: true})
}

func TestRandomRuns(t *testing.T) {
	sharedCluster(t) // without the programs, this skips the whole test
	from, to, isRange := strings.Cut(cmp.Or(os.Getenv("TEST_SEEDS"), "1-10"), "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.ParseUint(from, 10, 32)
	last, errLast := strconv.ParseUint(to, 10, 32)
	require.NoError(t, errors.Join(errFirst, errLast), "TEST_SEEDS must be a number, or a range such as 1-2000")

	checked := map[string]int{}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed, checked)
			defer func() {
				if t.Failed() {
					t.Logf("replay with TEST_SEEDS=%d; the run ended:\n%s", seed, strings.Join(w.trace[max(0, len(w.trace)-40):], "\n"))
				}
			}()
			for range 14 {
				w.change()
				w.deliver(1 + w.rand.IntN(5))
				w.pass(pick(w, time.Second, 5*time.Second, 20*time.Second, 70*time.Second, 6*time.Minute, 31*time.Minute))
			}
			w.converge()
		})
	}
	fmt.Printf("%d runs; irreversible steps checked: %v\n", last-first+1, checked)
	assert.NotEmpty(t, checked)
}

// deliver takes some rounds of the steps that are due, in any order. While there are faults, it loses some events.
func (w *world) deliver(rounds int) (moved bool) {
	for range rounds {
		due := w.Due()
		w.rand.Shuffle(len(due), reflect.Swapper(due))
		acted := false
		for _, e := range due {
			if w.faulty && w.oneIn(8) {
				acted = true
				continue
			}
			acted = w.step(e) || acted
		}
		if !acted {
			break
		}
		moved = true
	}
	return moved
}

func (w *world) step(e functiontest.Event) bool {
	w.event, w.writesLeft = e, math.MaxInt
	if w.faulty && w.oneIn(12) {
		w.writesLeft = 1 + w.rand.IntN(3)
	}
	out := w.Try(e.Function, e.Subject)
	if did := out.Did(); len(did) > 0 || out.Err != nil {
		w.note("  %s %s: %.160s", e.Function, e.Subject, strings.TrimSuffix(fmt.Sprint(did, " ", out.Err), " <nil>"))
	}
	if (e.Function == "scale" || e.Function == "health") && len(out.Taken) > 0 {
		w.redateDrains()
	}
	if !w.faulty {
		require.NoError(w.t, out.Err)
	}
	if w.t.Failed() {
		w.t.FailNow()
	}
	// The renewal of a proof goes on for as long as its machine is off, and that of a query's answer for ever.
	return len(out.Did()) > 0 || (len(out.Taken) > 0 && e.Function != "remedy" && e.Function != "query")
}

var errKilled = errors.New("the process was killed")

// intercept comes between the functions and both the API server and the cloud.
func (w *world) intercept(req *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Kubernetes Events are only for people, and not storing them saves a third of the time.
	if w.writesLeft == 0 || strings.HasSuffix(req.URL.Path, "/events") {
		return nil, errKilled
	}
	if req.Method != http.MethodGet {
		w.check(req)
	}
	if !strings.HasPrefix(req.URL.Path, "/api") {
		send = w.throughCloud(req, send)
	}
	resp, err := send()
	if req.Method != http.MethodGet {
		w.writesLeft--
	}
	if w.writesLeft == 0 && err == nil {
		return nil, errors.Join(errKilled, resp.Body.Close())
	}
	return resp, err
}

// throughCloud makes the provider fail, err or be so slow that the cluster changes before its answer arrives.
func (w *world) throughCloud(req *http.Request, send func() (*http.Response, error)) func() (*http.Response, error) {
	return func() (*http.Response, error) {
		m := w.machines[strings.TrimPrefix(req.URL.Query().Get("providerID"), "sim://")]
		switch isPool := req.Method == http.MethodGet && strings.HasPrefix(req.URL.Path, "/pools/"); {
		case w.providerDown, w.poolsDown && isPool:
			return nil, errors.New("the cloud is down")
		case req.Method == http.MethodGet && m != nil && m.wrongOnce:
			m.wrongOnce = false
			w.note("the provider wrongly says that %s is Stopped", m.name)
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"state": "Stopped"}`))}, nil
		}
		resp, err := send()
		w.applyOperations()
		if w.faulty && w.oneIn(25) {
			w.note("while the provider answers:")
			w.change()
		}
		return resp, err
	}
}

// converge ends the faults, and plays a person who deals with whatever waits for one. All else must finish by itself.
func (w *world) converge() {
	w.note("the faults stop")
	w.faulty, w.providerDown, w.poolsDown = false, false, false
	w.Remove(w.t, build.Node(staleNode))
	w.endFaults()
	for _, m := range w.sortedMachines() {
		m.wrongOnce, m.diesOnReboot = false, false
	}
	for round, idle := 0, 0; idle < w.quietRounds(); round++ {
		require.Less(w.t, round, 100, "promise 9: it does not converge")
		for _, m := range w.sortedMachines() {
			w.heal(m)
		}
		w.deleteTheLastNodes()
		if idle++; w.deliver(20) || w.actAsPerson() {
			idle = 0
		}
		w.pass(6 * time.Minute)
	}
	w.checkConverged()
}

// deleteTheLastNodes plays the person who must step in once every machine has gone, since that looks like the wrong account.
func (w *world) deleteTheLastNodes() {
	if left := w.nodes(); len(left) > 1 && !slices.ContainsFunc(left, func(n corev1.Node) bool { return !w.machines[n.Name].gone }) {
		w.note("a person deletes the last Nodes")
		for _, node := range left {
			w.Remove(w.t, &node)
		}
	}
}

// quietRounds is how many rounds of six minutes must pass with no step. An action in flight, or a surge with
// no node for its replacement, may end only at its deadline.
func (w *world) quietRounds() int {
	if len(w.Pods(w.t, client.HasLabels{v1alpha1.LabelSurged})) > 0 {
		return 2 + int(time.Hour/(6*time.Minute))
	}
	if slices.ContainsFunc(w.drains(), func(d v1alpha1.NodeDrain) bool { return d.Status.Phase == "Finishing" }) {
		return 2 + int(w.Settings.FinishTimeout/(6*time.Minute))
	}
	return 2
}

// actAsPerson deletes the drains that have finished or wait for a person, and reports whether there were any.
func (w *world) actAsPerson() (acted bool) {
	for _, d := range w.drains() {
		reason := ""
		if len(d.Status.Blockers) > 0 {
			reason = d.Status.Blockers[0].Reason
		}
		finished := slices.Contains([]v1alpha1.Phase{"Completed", "Failed", "TimedOut"}, d.Status.Phase) ||
			(d.Status.Phase == "Drained" && (d.Spec.Then == "Hold" || w.node(d.Spec.NodeName) == nil))
		orphaned := reason == "Withdrawn" && d.Labels[v1alpha1.LabelHealthPolicy] != ""
		if finished || orphaned || slices.Contains([]string{"SkippedPods", "ControlPlaneMajority", "StatefulPods"}, reason) {
			if acted = true; d.Labels[v1alpha1.LabelGroup] != "" && !finished {
				w.Remove(w.t, &w.pods(d.Spec.NodeName)[0])
				continue
			}
			w.deleteDrain(&d)
			// A surge off the last node in service times out as often as it is tried, until its pod is given up.
			if pods := w.pods(d.Spec.NodeName); d.Status.Phase == "TimedOut" && len(w.schedulable()) == 0 && len(pods) > 0 {
				w.Remove(w.t, &pods[0])
			}
		}
	}
	return acted
}
