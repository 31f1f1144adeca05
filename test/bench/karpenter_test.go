package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// drainWithKarpenter deletes a Node that has Karpenter's label and finalizer, and times it until its last pod has gone. The Node has
// no NodeClaim, which spares Karpenter some writes and its own wait of at least five seconds. It is made again afterwards.
func drainWithKarpenter(b *testing.B, s *simulation.Simulation, name string) float64 {
	node := build.Node(name)
	s.Edit(b, node, func() {
		build.Label("karpenter.kwok.sh/kwoknodeclass", "default")(node)
		build.Finalizer("karpenter.sh/termination")(node)
	})
	process := s.Karpenter()
	defer process.Kill()
	awaitSteady(b, "Karpenter", func() int { return len(process.Log()) })

	gone := watchPodsLeave(s, name)
	took := timed(func() {
		require.NoError(b, s.Delete(b.Context(), node))
		gone()
	})
	s.AwaitGone(node)
	s.Nodes([]string{name})
	return took
}
