//go:build karpenter

// Package karpenter_test runs the real Karpenter with and without nodekeeper. `make test-karpenter` runs it.
package karpenter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestMain(m *testing.M) {
	cluster.WaitLimit = 6 * time.Minute
	cluster.Main(m)
}

// settledAfter is longer than Karpenter takes to consolidate a node, and than nodekeeper's mark on a pod lasts.
const settledAfter = 2 * time.Minute

var apps = []string{"a", "b", "c"}

// result is what one disruption has cost.
type result struct{ withoutReadyPod, launched int }

func TestKarpenterLeavesNoSingleReplicaWithoutAReadyPod(t *testing.T) {
	for name, disruption := range map[string][]string{
		"deletion":      {"delete", "nodeclaims", "--all", "--wait=false"},
		"drift":         {"patch", "nodepool/default", "--type=merge", `--patch={"spec": {"template": {"metadata": {"labels": {"release": "next"}}}}}`},
		"consolidation": {"delete", "deployment/large"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var alone, assisted result
			t.Run("alone", func(t *testing.T) { alone = play(t, false, disruption) })
			t.Run("assisted", func(t *testing.T) { assisted = play(t, true, disruption) })
			fmt.Printf("%s: alone %+v, with nodekeeper %+v\n", name, alone, assisted)
			assert.Equal(t, len(apps), alone.withoutReadyPod)
			assert.Zero(t, assisted.withoutReadyPod)
			assert.LessOrEqual(t, assisted.launched, alone.launched)
		})
	}
}

func requests(cpu string) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	})
}

func play(t *testing.T, assisted bool, disruption []string) (r result) {
	s := simulation.New(t, cluster.Start(t, cluster.Options{Live: true, NodeGrace: 50 * time.Second}))
	if assisted {
		s.GuardAndAssist()
		s.Run()
	}
	karpenter := s.Karpenter()
	launched := func() int { return strings.Count(karpenter.Log(), "launched nodeclaim") }
	s.Add(t, build.Deployment("large", 1, requests("10")))
	for _, app := range apps {
		s.Add(t, build.Deployment(app, 1, requests("1"), build.StartsIn(40*time.Second)))
	}
	s.Kubectl(t, "apply", "--filename", "testdata/pool.yaml")
	var watchers []*simulation.Watcher
	var first string
	for _, app := range apps {
		first = s.AwaitServing(app, 1)[0].Spec.NodeName
		watchers = append(watchers, s.Watch(app))
	}

	before := launched()
	s.Kubectl(t, disruption...)
	s.AwaitGone(build.Node(first))
	count, since := launched(), time.Now()
	cluster.Eventually(t, "Karpenter to settle", func() bool {
		if launched() != count {
			count, since = launched(), time.Now()
		}
		return time.Since(since) > settledAfter
	})
	for i, app := range apps {
		s.AwaitServing(app, 1, first)
		if watchers[i].Stop().FewestServing == 0 {
			r.withoutReadyPod++
		}
	}
	assert.Empty(t, s.Pods(t, client.HasLabels{v1alpha1.LabelSurged}))
	r.launched = count - before
	assert.Positive(t, r.launched)
	return r
}
