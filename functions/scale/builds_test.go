package scale_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func (s fixture) reportVersion(node, version string) {
	s.Report(node, func(n *corev1.NodeStatus) { n.NodeInfo.KubeletVersion = version })
}

func atFirstBuild(t *testing.T, target string) fixture {
	s := newFixture(t, spec{KubeletVersion: target}, "w1")
	s.reportVersion("w1", "v1.31.3+k3s1")
	s.Put(build.PodTemplate("nodekeeper-update"))
	return s
}

func TestAnUpdateToAnotherBuildEndsWhenTheKubeletReportsThatBuild(t *testing.T) {
	s := atFirstBuild(t, "v1.31.3+k3s2")
	for _, version := range []string{"v1.31.3+k3s1", "v1.31.3+k3s21", "v1.31.3"} {
		s.reportVersion("w1", version)
		s.run()
		require.Equal(t, []string{"Update w1"}, s.out(), version)
	}
	s.reportVersion("w1", "v1.31.3+k3s2")
	s.run()
	assert.Empty(t, s.out())
}

func TestATargetWithNoSuffixMatchesAnyBuild(t *testing.T) {
	s := atFirstBuild(t, "v1.31.3")
	s.run()
	assert.Empty(t, s.out())
	assert.Empty(t, s.status().Waiting)
}

func TestAGroupThatTheLastReleaseStoredOnlyReportsAnotherBuildUntilItIsEdited(t *testing.T) {
	s, group := atFirstBuild(t, "v1.31.3+k3s2"), build.Group("g", spec{})
	s.EditStatus(t, group, func() {
		group.Status = v1alpha1.NodeGroupStatus{ObservedGeneration: 1, State: v1alpha1.GroupRunning, Nodes: 1, Ready: 1}
	})
	for range 2 {
		s.run()
		assert.Empty(t, s.out())
		assert.Equal(t, []string{"the kubelet on w1 is another build than v1.31.3+k3s2: make any change to the group's spec to have it updated"}, s.status().Waiting)
	}

	s.edit(func(g *spec) { g.MaxUnavailable = atOnce(2) })
	s.run()
	s.run()
	assert.Equal(t, []string{"Update w1"}, s.out())
}
