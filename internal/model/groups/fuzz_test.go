package groups_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// A kubelet can write each of these on its own Node.
func FuzzNodeAnnotations(f *testing.F) {
	f.Add(`{"cordon":[{"drain":"d","uid":"u"}]}`, `{"labels":{"a":"b"},"taints":[{"key":"a","effect":"NoSchedule"}]}`, `{"nodeUID":"u","bootID":"b","silence":"s"}`, "v1.34.3-eks-1")
	f.Add(`{"":[],"later":null}`, "null", "{", "1")
	f.Fuzz(func(t *testing.T, marks, conformed, poweredOff, version string) {
		node := build.Node("n1", build.Annotation(v1alpha1.AnnotationMarks, marks), build.Annotation(v1alpha1.AnnotationConformed, conformed),
			build.Annotation(v1alpha1.AnnotationPoweredOff, poweredOff))
		require.Empty(t, nodes.Evidence{Node: node}.Proof(time.Now()), "a Ready node")
		require.Error(t, nodes.CheckUpdate(version, "v1.35.0", "v1.34.3"))

		if held, err := nodes.AddMarks(node, nodes.MarkOwner{Drain: "mine"}, time.Now(), nodes.Cordon); err == nil {
			require.True(t, held.Spec.Unschedulable)
			released, _, err := nodes.Release(held, func(nodes.MarkOwner) bool { return true })
			require.NoError(t, err)
			require.False(t, released.Spec.Unschedulable)
		}

		group := build.Group("g", v1alpha1.NodeGroupSpec{Labels: map[string]string{"a": "b"}, Taints: []v1alpha1.Taint{{Key: "a", Effect: corev1.TaintEffectNoSchedule}}})
		once, _ := groups.Conform(group, node, nil)
		twice, _ := groups.Conform(group, once, nil)
		require.Equal(t, "b", once.Labels["a"])
		require.Equal(t, once, twice)
	})
}

func FuzzWindow(f *testing.F) {
	f.Add("22:00", "4:00", "Europe/Zurich", uint8(0b110000), uint32(1_900_000_000))
	f.Add("02:30", "02:30", "Australia/Lord_Howe", uint8(1), uint32(2_200_000_000))
	f.Add("24:00", "", "../zone", uint8(0), uint32(0))
	f.Fuzz(func(t *testing.T, start, end, zone string, days uint8, seconds uint32) {
		window := &v1alpha1.Window{Start: start, End: end, TimeZone: zone}
		for i, day := range []v1alpha1.Day{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"} {
			if days&(1<<i) != 0 {
				window.Days = append(window.Days, day)
			}
		}
		group, now := build.Group("g", v1alpha1.NodeGroupSpec{Window: window}), time.Unix(int64(seconds), 0)
		closed, until := groups.Closed(group, now)
		if groups.Validate(group) != nil {
			require.NotEmpty(t, closed, "a window that is not valid is never open")
			return
		}
		require.WithinRange(t, until, now.Add(time.Second), now.AddDate(0, 0, 15))
		if closed != "" {
			closed, _ = groups.Closed(group, until)
			require.Empty(t, closed, "it opens when it said")
		}
	})
}
