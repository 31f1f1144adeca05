package bench

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// BenchmarkLeases measures what early failover costs while all is well.
func BenchmarkLeases(b *testing.B) {
	const span = time.Minute
	f := newLargeCluster(b, 5000)
	renewals := f.renewLeases()
	fmt.Printf("\n%d nodes, each of which renews its Lease every 10 s\n", len(f.names))
	for _, setting := range []string{"0s", "15s", "0s", "15s", "0s", "15s"} {
		instances := start(f.Simulation, run, "NODEKEEPER_SUSPECT_AFTER="+setting)
		const lookUps = `provider_calls_total\{.*\}`
		cpu, renewed, asked := instances[0].CPU(), renewals.Load(), sum(instances, lookUps)
		<-time.After(span)
		row("SUSPECT_AFTER="+setting, "%.1f%% of a core, %.0f MB at its peak, %d look-ups, for %.0f renewals a second",
			100*(instances[0].CPU()-cpu).Seconds()/span.Seconds(), instances[0].PeakMB(), sum(instances, lookUps)-asked, float64(renewals.Load()-renewed)/span.Seconds())
		stop(f.Simulation, instances)
	}
}

// renewLeases plays every kubelet's heartbeat until the benchmark ends, and returns their count.
func (f *largeCluster) renewLeases() *atomic.Int64 {
	const period = 10 * time.Second
	var renewals atomic.Int64
	var kubelets sync.WaitGroup
	f.b.Cleanup(kubelets.Wait)
	leases, pace := f.Clientset.CoordinationV1().Leases(corev1.NamespaceNodeLease), time.NewTicker(period/time.Duration(len(f.names)))
	defer pace.Stop()
	for _, name := range f.names {
		<-pace.C
		lease, err := leases.Create(f.b.Context(), &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(40))},
		}, metav1.CreateOptions{})
		require.NoError(f.b, err)
		renew := func(ctx context.Context) {
			lease.Spec.RenewTime = new(metav1.NowMicro())
			if renewed, err := leases.Update(ctx, lease, metav1.UpdateOptions{}); err == nil {
				lease = renewed
				renewals.Add(1)
			}
		}
		kubelets.Go(func() { wait.NonSlidingUntilWithContext(f.b.Context(), renew, period) })
	}
	return &renewals
}
