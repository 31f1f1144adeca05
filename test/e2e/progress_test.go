package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestRunReportsProgressFromItsCacheButListsThePodsBeforeItSaysDrained(t *testing.T) {
	t.Parallel()
	s, d := simulation.New(t, cluster.Start(t, cluster.Options{Audit: true})), plainDrainOf("n1")
	var left []*corev1.Pod
	for _, name := range simulation.Names("web", 4) {
		left = append(left, build.Pod(name, "n1"))
		s.Add(t, left[len(left)-1])
	}
	s.Add(t, build.Node("n1"), d)
	nodekeeper := s.Run()
	awaitReport := func() {
		cluster.Eventually(t, "the drain to report on its pods", func() bool { return s.Has(t, d) && len(d.Status.Blockers) == len(left) })
	}
	lists := func() (n int) {
		for _, call := range s.Calls(t) {
			if call.Verb == "list" && call.ObjectRef.Resource == "pods" {
				n++
			}
		}
		return n
	}
	awaitReport()

	before := lists()
	for range 3 {
		s.Remove(t, left[0])
		left = left[1:]
		awaitReport()
		assert.EqualValues(t, len(left), *d.Status.PodsLeft)
	}
	// A report does read live if the cache is behind, as it can be on a busy machine.
	assert.Less(t, lists()-before, 3)

	before = lists()
	s.Remove(t, left[0])
	s.AwaitPhase(d, v1alpha1.PhaseDrained)
	nodekeeper.Stop(t)
	assert.Greater(t, lists(), before)
}
