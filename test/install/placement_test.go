package install_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestPodsStayOffNodesThatCannotRunThem(t *testing.T) {
	linux := build.Label(corev1.LabelOSStable, "linux")
	fits := func(spec corev1.PodSpec, options ...build.Option) bool {
		matches, err := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}).Match(build.Node("n1", options...))
		require.NoError(t, err)
		return matches
	}
	sentinel := render(t, "deploy/sentinel").of("DaemonSet.apps")
	require.Len(t, sentinel, 1)
	for _, workload := range append(render(t, standalone).workloads(), sentinel...) {
		spec, name := podOf(t, workload), workload.GetName()
		assert.True(t, fits(spec, linux), name)
		assert.False(t, fits(spec, build.Label(corev1.LabelOSStable, "windows")), name)
		assert.False(t, fits(spec, linux, build.Label("type", "virtual-kubelet")), name)
	}
	assert.False(t, fits(podOf(t, sentinel[0]), linux, build.Label("eks.amazonaws.com/compute-type", "fargate")))
}
