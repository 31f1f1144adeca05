package long

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestAHeavyTenantCostsOnlyItself(t *testing.T) {
	s := simulation.Bare(t)
	fat := build.Annotation("example.com/fat", strings.Repeat("x", 250_000))
	require.NoError(t, client.IgnoreAlreadyExists(s.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "heavy"}})))
	largest := metav1.LabelSelector{MatchExpressions: slices.Repeat([]metav1.LabelSelectorRequirement{
		{Key: "a", Operator: metav1.LabelSelectorOpIn, Values: slices.Repeat([]string{"abc"}, 64)},
	}, 16)}
	keeper := s.RunWithoutRace()
	s.Add(t, build.Policy("web", 0, ""), build.Node("busy"))
	for i := range 300 {
		policy := build.Policy(fmt.Sprint("heavy/policy-", i), 0, "")
		fat(policy)
		policy.Spec.Selector = largest
		s.Add(t, policy, build.Pod(fmt.Sprint("heavy/pod-", i), "busy", fat))
	}
	s.Add(t, build.Pod("heavy/neighbour", "shared"))
	s.FailOver("shared")
	assert.Less(t, keeper.PeakMB(), 130.0, "the tenant's objects take 150 MB")

	// On a busy machine, and more so under the race detector, the namespace can use up its time before its bytes.
	cluster.Eventually(t, "why to name the limit", func() bool {
		why, err := s.Command(t, keeper.Process.Path, "why", "shared").CombinedOutput()
		require.NoError(t, err, string(why))
		return strings.Contains(string(why), "the FailoverPolicies of namespace heavy take more than 1 MiB")
	})
}
