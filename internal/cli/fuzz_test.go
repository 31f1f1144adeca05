package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func FuzzPodSelector(f *testing.F) {
	for _, raw := range []string{"app=web", "app!=web,tier in (a, b)", "!app", "app", "replica>1", "app=", " "} {
		f.Add(raw, "web")
	}
	f.Fuzz(func(t *testing.T, raw, app string) {
		selector, err := labelSelector("--pod-selector", raw)
		if err != nil || selector == nil {
			return
		}
		kubectls, err := labels.Parse(raw)
		require.NoError(t, err)
		pod := build.Pod("a", "n1", build.Label("app", app))
		require.Equal(t, kubectls.Matches(labels.Set(pod.Labels)), pods.Selects(selector, pod))
	})
}
