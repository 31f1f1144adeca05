package bench

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

const (
	fullNodes, fullPods = 5000, 150000
	// Replicas share their labels, which saves the cache memory, so there are few of each app.
	replicas, namespaces = 5, 100
	changesPerSecond     = 200
)

//go:embed testdata/pod.yaml
var usualPod []byte

// BenchmarkFullSize measures at the largest size that Kubernetes supports.
func BenchmarkFullSize(b *testing.B) {
	f := withoutPods(b, fullNodes)
	podAt := f.fill()
	size, err := json.Marshal(podAt(0))
	require.NoError(b, err)
	fmt.Printf("\n%d nodes, and %d pods of %.1f kB as JSON\n", fullNodes, fullPods, float64(len(size))/1000)

	f.Add(b, &v1alpha1.ClusterFailoverPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "all"},
		Spec:       v1alpha1.ClusterFailoverPolicySpec{FailoverPolicySpec: v1alpha1.FailoverPolicySpec{After: &metav1.Duration{}}},
	})
	for _, streams := range []bool{false, true} {
		began := time.Now()
		instances := start(f.Simulation, run, fmt.Sprint("KUBE_FEATURE_WatchListClient=", streams))
		row(fmt.Sprint("start, streamed: ", streams), "%.0f s; %.0f MB resident at its peak", (time.Since(began) - settle).Seconds(), instances[0].PeakMB())
		if streams {
			f.failOverBesideChanges(podAt)
			row("through all of the above", "%.0f MB resident at its peak", instances[0].PeakMB())
		}
		stop(f.Simulation, instances)
	}
}

// fill stores the pods, and returns what makes the one of each number again.
func (f *largeCluster) fill() (podAt func(i int) *corev1.Pod) {
	template := &corev1.Pod{}
	require.NoError(f.b, yaml.UnmarshalStrict(usualPod, template))
	template = f.asStored(template)
	podAt = func(i int) *corev1.Pod {
		app := fmt.Sprint("app-", i/replicas)
		p := copyOf(template, fmt.Sprintf("%s-5d8f7c9b6d-%05d", app, i%replicas), f.names[i%fullNodes])
		p.Namespace, p.Labels = fmt.Sprint("team-", i/replicas%namespaces), labels.Merge(p.Labels, labels.Set{"app.kubernetes.io/name": app})
		p.UID = template.UID[:30] + types.UID(fmt.Sprintf("%06d", i))
		return p
	}
	for i := range namespaces {
		f.Add(f.b, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i)}})
	}
	for first := 0; first < fullPods; first += 1000 {
		var batch []client.Object
		for i := range 1000 {
			batch = append(batch, podAt(first+i))
		}
		f.Store(f.b, batch...)
		// The API server's watch of etcd would break if it fell far behind.
		cluster.Eventually(f.b, "the API server to catch up", func() bool { return f.List(f.b.Context(), &corev1.PodList{}, cluster.On("none")) == nil })
	}
	return podAt
}

// failOverBesideChanges times the failover of one node's 30 pods, in turn alone and while other pods change.
func (f *largeCluster) failOverBesideChanges(podAt func(int) *corev1.Pod) {
	failOver := func() float64 {
		node := f.take(1)[0]
		gone := watchPodsLeave(f.Simulation, node)
		awaitNoWrites(f.Simulation)
		f.fail(node)
		return timed(gone)
	}
	var quiet, changing samples
	changed, seconds := 0, 0.0
	for range 2*turns - 1 {
		quiet = append(quiet, failOver())
		ctx, cancel := context.WithCancel(f.b.Context())
		var kubelets sync.WaitGroup
		kubelets.Go(func() {
			seconds += timed(func() {
				wait.NonSlidingUntilWithContext(ctx, func(context.Context) { changed = f.changePods(podAt, changed) }, time.Second/20)
			})
		})
		changing = append(changing, failOver())
		cancel()
		kubelets.Wait()
	}
	row("a failover", "%v", quiet)
	row("while pods change", "%v  %.2fx, at %.0f changes a second", changing, changing.median()/quiet.median(), float64(changed)/seconds)
}

// changePods makes a twentieth of a second's pods not Ready, on nodes that do not fail, and returns how many have been so far.
func (f *largeCluster) changePods(podAt func(int) *corev1.Pod, changed int) int {
	const spared = 100
	var batch []client.Object
	for i := changed; len(batch) < changesPerSecond/20; i++ {
		p := podAt(i/(fullNodes-spared)*fullNodes + spared + i%(fullNodes-spared))
		p.Status.Conditions = slices.Clone(p.Status.Conditions)
		build.Unready(p)
		batch = append(batch, p)
	}
	f.Store(f.b, batch...)
	return changed + len(batch)
}
