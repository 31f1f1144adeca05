package aws_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func TestANodeGroupSizesAnAutoScalingGroup(t *testing.T) {
	c, a := cluster.Start(t, cluster.Options{}), newAccount(t)
	p, asg := connect(t, a), a.newPool()
	live, err := kube.Connect(c.As(t, "nodekeeper"), nil, 10000)
	require.NoError(t, err)
	runner := function.Runner{Client: live, Log: slog.New(slog.DiscardHandler)}

	// settle takes every function's steps until none does anything, and returns the group's instances.
	settle := func() []string {
		cluster.Eventually(t, "the functions to settle", func() bool {
			subjects, err := engine.Subjects(t.Context(), live)
			require.NoError(t, err)
			taken := 0
			for _, f := range functions.All(function.Env{Settings: function.DefaultSettings(), Provider: p}) {
				for _, subject := range subjects[f.About] {
					out := runner.Step(t.Context(), f, f.RequestFor(subject))
					require.NoError(t, out.Err)
					taken += len(out.Taken)
				}
			}
			return taken == 0
		})
		pool, err := p.Pool(t.Context(), asg)
		require.NoError(t, err)
		assert.Len(t, pool.ProviderIDs, pool.Size)
		return pool.ProviderIDs
	}

	group := build.Group("g", v1alpha1.NodeGroupSpec{Pool: asg, Size: new(int32(2))})
	c.Add(t, group)
	ids := settle()
	require.Len(t, ids, 2)

	for i, name := range []string{"n1", "n2"} {
		c.Add(t, build.Node(name, build.Label("pool", "g"), build.With(func(n *corev1.Node) { n.Spec.ProviderID = ids[i] })))
	}
	c.Edit(t, group, func() { group.Spec.Size = new(int32(1)) })
	assert.Equal(t, ids[:1], settle(), "the newer goes, and nothing takes its place")
}
