// Package random_test runs the functions in a cluster that keeps changing, while a checker that shares no
// code with them holds each irreversible step to the promises in docs/safety.md. A second checker looks for
// harm, and goes only by what really happens to the machines and their pods.
//
// TEST_SEEDS=FIRST-LAST chooses the runs, and TEST_SEEDS=N plays one again. TEST_TRACE=true prints all that happens.
package random_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestRandomRuns(t *testing.T) {
	functiontest.New(t) // without the programs, this skips the whole test
	from, to, isRange := strings.Cut(cmp.Or(os.Getenv("TEST_SEEDS"), "1-12"), "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.ParseUint(from, 10, 32)
	last, errLast := strconv.ParseUint(to, 10, 32)
	require.NoError(t, errors.Join(errFirst, errLast), "TEST_SEEDS must be a number, or a range such as 1-2000")

	checked, seeds := map[string]int{}, map[string][]uint64{}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed, checked)
			defer func() {
				for _, kind := range w.failures {
					seeds[kind] = append(seeds[kind], seed)
				}
				if t.Failed() {
					t.Logf("replay with TEST_SEEDS=%d; the run ended:\n%s", seed, w.lastLines(30))
				}
				if os.Getenv("TEST_TRACE") != "" {
					fmt.Println(w.lastLines(len(w.trace)))
				}
			}()
			w.run()
			w.converge()
		})
	}
	fmt.Printf("%d runs; irreversible steps checked: %v\n", last-first+1, checked)
	for _, kind := range slices.Sorted(maps.Keys(seeds)) {
		fmt.Printf("%s: seeds %v\n", kind, seeds[kind])
	}
	assert.NotEmpty(t, checked)
}

// run begins with an incident, while the cluster is still well. Single changes follow, with another incident among them.
func (w *world) run() {
	const changes = 10
	w.play(w.opening)
	w.slowProvider = true
	second := w.rand.IntN(changes)
	for i := range changes {
		if i == second {
			w.play(pick(w, incidents...))
		}
		w.change()
		w.deliver(1 + w.rand.IntN(5))
		// A proof of power-off takes two answers, some seconds apart.
		if w.oneIn(2) && slices.ContainsFunc(w.inCluster(), func(m *machine) bool { return m.off }) {
			w.pass(3 * time.Second)
			w.deliver(3)
		}
		w.pass(pick(w, time.Second, 5*time.Second, 20*time.Second, 70*time.Second, 6*time.Minute, 31*time.Minute))
	}
}

// fail reports the first failure of each kind. The run goes on, so that one kind does not hide another.
func (w *world) fail(kind, message string) {
	w.note("FAILED: %s: %s", kind, message)
	if !slices.Contains(w.failures, kind) {
		w.failures = append(w.failures, kind)
		w.t.Errorf("%s: %s, after:\n%s", kind, message, w.lastLines(30))
	}
}

func (w *world) lastLines(n int) string { return strings.Join(w.trace[max(0, len(w.trace)-n):], "\n") }

// deliver takes some rounds of the steps that are due, in any order. While there are faults, it loses some events.
func (w *world) deliver(rounds int) (moved bool) {
	for range rounds {
		due := w.due()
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

// due returns the events that are due, in an order that follows from the seed.
func (w *world) due() []functiontest.Event {
	due, uids := w.process.Due(), map[string]types.UID{}
	for _, d := range w.drains() {
		uids[d.Name] = d.UID
	}
	slices.SortStableFunc(due, func(a, b functiontest.Event) int { return cmp.Compare(uids[a.Subject], uids[b.Subject]) })
	return due
}

func (w *world) step(e functiontest.Event) bool {
	w.event, w.writesLeft, w.dying = e, math.MaxInt, false
	w.doomed = w.faulty && w.oneIn(12)
	if w.doomed {
		w.writesLeft = 1 + w.rand.IntN(3)
	}
	out := w.process.Step(e)
	if w.writesLeft == 0 || w.dying {
		w.process.Restart()
	}
	did := out.Did()
	if len(did) > 0 || out.Err != nil {
		w.note("  %s %s: %.160s", e.Function, e.Subject, strings.TrimSuffix(fmt.Sprint(did, " ", out.Err), " <nil>"))
	}
	if slices.Contains(did, "set Drained on NodeDrain "+e.Subject) && e.Function == "drain" {
		w.checkDrained()
	}
	if e.Function == "scale" || e.Function == "health" {
		w.redateDrains()
	}
	if !w.faulty {
		require.NoError(w.t, out.Err)
	}
	if len(out.Taken) > 0 && (e.Function == "drain" || e.Function == "finish") {
		w.readDrain(e.Subject)
	}
	// The renewal of a proof goes on for as long as its machine is off, and that of a query's answer for ever.
	return len(out.Did()) > 0 || (len(out.Taken) > 0 && e.Function != "remedy" && e.Function != "query")
}
