// Package faults compares each scenario's clean run with runs in which one thing goes wrong. Faults
// go into the HTTP transport and the event path; the product has no hooks for them.
//
// TEST_FAULTS=all tries every one. Otherwise a sample is tried, which TEST_SEED picks.
package faults

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const sampleSize = 3

func TestMain(m *testing.M) { cluster.Main(m) }

func TestFaults(t *testing.T) {
	functiontest.New(t) // without the programs, this skips the whole test
	tried, missed := map[string]int{}, 0
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			clean := play(t, s, fault{}, nil)
			require.Equal(t, s.effects, clean.observer.finalEffects())
			faults, endState := enumerate(clean), clean.observer.endState()
			clean.checkSettled()

			faults = sample(faults)
			fmt.Printf("%s: trying %d faults\n", s.name, len(faults))
			for _, f := range faults {
				t.Run(f.String(), func(t *testing.T) {
					r := play(t, s, f, nil)
					if effects := r.observer.finalEffects(); f.kind != meanwhile {
						assert.Equal(t, s.effects, effects)
						assert.Equal(t, endState, r.observer.endState())
					}
					r.checkSettled()
					// Routine look-ups fall at times that follow from a UID, so a few are not in every run.
					if r.fired {
						tried[f.kind]++
					} else {
						missed++
					}
				})
			}
		})
	}
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(tried)) {
		total += tried[kind]
		fmt.Printf("%5d  %s\n", tried[kind], kind)
	}
	fmt.Printf("%5d  faults in %d scenarios; %d more were at a point that their run did not reach\n", total, len(scenarios), missed)
	assert.GreaterOrEqual(t, total, 3*missed, "most faults must have happened")
}

// The harness compares the two plans whenever it is asked what is due, as it is in most tests of the functions too.
func TestEachFunctionPlansTheSameOnStrippedAndWholeObjects(t *testing.T) {
	functiontest.New(t)
	compared := sets.New[string]()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			play(t, s, fault{}, func(r *run) {
				for _, e := range r.Due() {
					compared.Insert(e.Function)
				}
			})
		})
	}
	for _, f := range functions.All(function.Env{}) {
		assert.True(t, compared.Has(f.Name) || f.About == function.Outside, "no scenario gives %s anything to do", f.Name)
	}
}

// checkSettled requires that no invariant was broken, and that any further event writes nothing.
func (r *run) checkSettled() {
	r.t.Helper()
	r.fault = fault{}
	r.Writes()
	for _, name := range r.scenario.functions {
		for _, subject := range []string{"n1", "n2", "d", "pool"} {
			r.Step(name, subject)
		}
	}
	assert.Empty(r.t, r.observer.violations)
	assert.Empty(r.t, r.Writes(), "writes after it had converged")
	if r.finally != nil {
		r.finally()
	}
}

func enumerate(clean *run) []fault {
	faults := []fault{{kind: stampede}}
	for seed := range uint64(3) {
		faults = append(faults, fault{kind: reorder, seed: seed})
	}
	for _, call := range clean.calls {
		faults = append(faults, fault{kind: failBefore, at: call})
		// A read that fails after it was served is no different from one that fails before.
		if !strings.HasPrefix(call, http.MethodGet) {
			faults = append(faults, fault{kind: failAfter, at: call}, fault{kind: crash, at: call})
		}
		for _, change := range slices.Sorted(maps.Keys(clean.scenario.meanwhile)) {
			faults = append(faults, fault{kind: meanwhile, at: call, change: change})
		}
	}
	for _, e := range clean.events {
		faults = append(faults, fault{kind: drop, at: e}, fault{kind: duplicate, at: e}, fault{kind: race, at: e})
	}
	return faults
}

func sample(faults []fault) []fault {
	if os.Getenv("TEST_FAULTS") == "all" {
		return faults
	}
	// By a hash, not a shuffle, so that a routine look-up in the clean run does not change the whole sample.
	rank := func(f fault) []byte {
		sum := sha256.Sum256(fmt.Append(nil, os.Getenv("TEST_SEED"), f, f.seed))
		return sum[:]
	}
	slices.SortFunc(faults[1:], func(a, b fault) int { return bytes.Compare(rank(a), rank(b)) })
	return faults[:1+sampleSize]
}
