package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

var onlyOnOld = build.Spec(func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{corev1.LabelHostname: "old"} })

// Workloads of three pods each. The first five drain, and the rest block.
var workloadKinds = []func(name string) []client.Object{
	func(name string) []client.Object { return []client.Object{build.Deployment(name, 3)} },
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3), build.PDB(name, name)}
	},
	func(name string) []client.Object { return []client.Object{build.Deployment("kube-system/"+name, 3)} },
	func(name string) []client.Object { return []client.Object{build.Deployment(name, 3, onlyOnOld)} },
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3, needsCPUs("1")), build.PDB(name, name)}
	},

	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3, onlyOnOld), build.PDB(name, name)}
	},
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3, needsMemory), build.PDB(name, name)}
	},
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3), build.PDB(name, name), build.PDB(name+"-twin", name)}
	},
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3), build.PDB(name, name, build.NoneUnavailable)}
	},
	func(name string) []client.Object {
		d := build.Deployment(name, 3)
		d.Spec.Template.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
		return []client.Object{d}
	},
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3, build.Tolerant, onlyOnOld)}
	},
	func(name string) []client.Object {
		return []client.Object{build.Deployment(name, 3, build.Spec(func(s *corev1.PodSpec) { s.NodeName = "old" }))}
	},
	func(name string) (bare []client.Object) {
		for i := range 3 {
			bare = append(bare, build.Pod(fmt.Sprint(name, "-", i), "old", build.Bare, build.With(func(p *corev1.Pod) { p.Status = corev1.PodStatus{} })))
		}
		return bare
	},
}

func needsCPUs(n string) build.Option {
	return build.Spec(func(s *corev1.PodSpec) {
		s.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(n)}
	})
}

// needsMemory lets one pod of the three fit on the small node.
var needsMemory = build.Spec(func(s *corev1.PodSpec) {
	s.Containers[0].Resources.Requests = corev1.ResourceList{"memory": resource.MustParse("3Gi")}
})

// TestTheForecastIsWhatHappens deals the kinds of workload out to seeded clusters, so that each is met at least once.
func TestTheForecastIsWhatHappens(t *testing.T) {
	const harmless = 5
	random := rand.New(rand.NewPCG(1, 0))
	deck := random.Perm(len(workloadKinds) - harmless)
	for i, blocking := range append([][]int{nil}, slices.Collect(slices.Chunk(deck, 2))...) {
		kinds := random.Perm(harmless)[:map[bool]int{true: harmless, false: 2}[i == 0]]
		for _, k := range blocking {
			kinds = append(kinds, harmless+k)
		}
		t.Run(fmt.Sprint("kinds ", kinds), func(t *testing.T) { compareForecast(t, kinds) })
	}
}

func compareForecast(t *testing.T, kinds []int) {
	s := simulation.Live(t)
	s.Nodes([]string{"old"})
	for _, k := range kinds {
		s.Add(t, workloadKinds[k](fmt.Sprint("kind", k))...)
		s.AwaitServing(fmt.Sprint("kind", k), 3)
	}
	s.Nodes([]string{"small"}, build.With(func(n *corev1.Node) { n.Status.Allocatable["memory"] = resource.MustParse("4Gi") }))
	cluster.Eventually(t, "the budgets to be counted", func() bool {
		var list policyv1.PodDisruptionBudgetList
		require.NoError(t, s.List(t.Context(), &list))
		stale := slices.DeleteFunc(list.Items, func(b policyv1.PodDisruptionBudget) bool {
			return b.Status.CurrentHealthy == 3 && b.Status.ExpectedPods == 3
		})
		// When a pod changes, Kubernetes recounts only one of the budgets that select it.
		for i := range stale {
			s.Poke(&stale[i])
		}
		return len(stale) == 0
	})

	plan := s.Command(t, cluster.Binary(t), "plan", "old", "-o", "json")
	out, _ := plan.Output()
	var report forecast.Result
	require.NoError(t, json.Unmarshal(out, &report))
	foreseen := report.Nodes[0]
	stay := map[string]int{}
	for _, pod := range foreseen.Pods {
		if _, name, _ := strings.Cut(pod.Name, "/"); pod.Outcome != forecast.Evicted && pod.Outcome != forecast.Surged {
			stay[strings.Split(name, "-")[0]]++
		}
	}
	assert.Equal(t, map[bool]int{true: 0, false: 2}[foreseen.Finishes], plan.ProcessState.ExitCode())

	s.Run()
	drain := build.Drain("old", "old", v1alpha1.NodeDrainSpec{})
	s.Add(t, drain)
	asForeseen := func() bool {
		left := map[string]int{}
		for _, pod := range s.Pods(t, cluster.On("old")) {
			left[pod.Labels["app"]]++
		}
		s.Load(t, drain)
		return maps.Equal(stay, left) && slices.Equal(blockerReasons(foreseen.Blockers), blockerReasons(drain.Status.Blockers))
	}
	cluster.Eventually(t, fmt.Sprintf("%v to be left, because of %v", stay, foreseen.Blockers), asForeseen)
	if foreseen.Finishes {
		s.AwaitPhase(drain, v1alpha1.PhaseDrained)
		return
	}
	// It must stay so until its time runs out.
	s.Edit(t, drain, func() {
		drain.Spec.Timeout = &metav1.Duration{Duration: time.Since(drain.Status.StartedAt.Time).Truncate(time.Second) + 2*time.Second}
	})
	s.AwaitPhase(drain, v1alpha1.PhaseTimedOut)
	assert.True(t, asForeseen(), "it moved on to %v", drain.Status.Blockers)
}

func blockerReasons(blockers []v1alpha1.Blocker) []string {
	var reasons []string
	for _, b := range blockers {
		reasons = append(reasons, b.Reason)
	}
	return slices.Compact(reasons)
}
