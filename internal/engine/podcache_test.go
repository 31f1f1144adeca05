package engine

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/features"
	featurestesting "k8s.io/client-go/features/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

func strip(obj client.Object) { obj.SetAnnotations(nil) }

func TestThePodCacheAnswersAsTheAPIServerDoes(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	c.Add(t, build.Pod("db-1", "a", build.Stateful, build.Claim("data"), build.Label("empty", ""), build.Finalizer("example.com/keep")),
		build.Pod("kube-system/db-1", "a", build.Unready, build.Tolerant), build.Pod("unbound-1", "", build.With(func(p *corev1.Pod) { p.Labels = nil })))
	var pages []client.Object
	for i := range 1100 {
		pages = append(pages, build.Pod(fmt.Sprint("web-", i), "b", build.With(func(p *corev1.Pod) { p.UID = uuid.NewUUID() })))
	}
	c.Store(t, pages...)

	for _, streams := range []bool{true, false} {
		t.Run(fmt.Sprint("streamed ", streams), func(t *testing.T) {
			featurestesting.SetFeatureDuringTest(t, features.WatchListClient, streams)
			cached, err := newPodCache(c.As(t, "nodekeeper-source"), strip)
			require.NoError(t, err)
			go cached.RunWithContext(t.Context())
			cluster.Eventually(t, "the cache to fill", cached.HasSynced)
			for _, opts := range [][]client.ListOption{
				nil, {cluster.On("a")}, {cluster.On("a"), client.InNamespace("kube-system")}, {client.InNamespace("default"), client.MatchingLabels{"app": "db"}},
				{client.HasLabels{"empty"}}, {client.MatchingLabels{"app": "d"}},
			} {
				want, err := pods.List(t.Context(), c, opts...)
				require.NoError(t, err)
				got, err := pods.List(t.Context(), cached, opts...)
				require.NoError(t, err)
				require.Len(t, got, len(want), opts)
				for i := range want {
					strip(want[i])
					want[i].TypeMeta = metav1.TypeMeta{}
					require.True(t, equality.Semantic.DeepEqual(want[i], got[i]), "want %v, got %v", want[i], got[i])
				}
			}
			require.ErrorContains(t, cached.List(t.Context(), &corev1.PodList{}, client.MatchingFields{"status.phase": "Running"}), "no field but spec.nodeName")

			late := build.Pod("late-1", "c")
			find := func() error { return cached.Get(t.Context(), client.ObjectKeyFromObject(late), &corev1.Pod{}) }
			c.Add(t, late)
			cluster.Eventually(t, "the new pod", func() bool { return find() == nil })
			c.Remove(t, late)
			cluster.Eventually(t, "it to go", func() bool { return apierrors.IsNotFound(find()) })
		})
	}
}
