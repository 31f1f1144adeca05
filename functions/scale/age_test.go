package scale_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

func TestOldMachinesAreReplacedAFewAtATime(t *testing.T) {
	s := newFixture(t, spec{Size: size(4), MaxAge: span(2 * time.Hour), MaxUnavailable: atOnce(2)}, "w1 w2 w3 w4")
	s.Put(build.Pod("job-1", "w1", protected))
	s.run()
	assert.Empty(t, s.Operations())

	s.Advance(121 * time.Minute)
	s.run()
	assert.Equal(t, []string{"Create g-new-1", "Create g-new-2"}, s.Operations())
	assert.Equal(t, int32(4), s.status().Outdated)
	assert.Empty(t, s.out(), "none goes before its replacement is in service")

	s.join("g-new-1 g-new-2")
	s.scale()
	assert.ElementsMatch(t, []string{"Destroy w2", "Destroy w3"}, s.out())

	s.edit(func(g *spec) { g.MaxAge = span(100 * time.Hour) })
	s.scale()
	assert.Empty(t, s.status().Expired)
	for _, d := range s.drains() {
		assert.Equal(t, "surplus", d.Labels[v1alpha1.LabelCause], "a longer maxAge withdraws the replacements")
	}
}

func TestNoReplacementIsOrderedForAnOldMachineThatCannotGo(t *testing.T) {
	for name, hold := range map[string]func(fixture){
		"a cordon":       func(s fixture) { s.EditNode("w1", build.Cordoned) },
		"a local volume": func(s fixture) { s.Put(build.Volume("disk", corev1.LabelHostname, "w1")) },
		"a pause":        func(s fixture) { s.edit(func(g *spec) { g.Paused = true }) },
		"a freeze":       func(s fixture) { s.Put(build.Freeze(v1alpha1.FreezeSpec{})) },
		"a failure":      func(s fixture) { s.Fail("w1") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, spec{Size: size(1), MaxAge: span(2 * time.Hour)}, "w1")
			hold(s)
			s.Advance(3 * time.Hour)
			s.scale()
			assert.Empty(t, s.Operations())
			assert.NotEmpty(t, s.status().Waiting)
		})
	}
}

func TestMaxAgeNeedsASize(t *testing.T) {
	h := functiontest.New(t)
	assert.ErrorContains(t, h.Create(t.Context(), build.Group("g", spec{MaxAge: span(2 * time.Hour)})), "maxAge needs size")
}
