package cluster

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
)

// withKubelet selects the Nodes whose kubelet is alive.
const withKubelet = "kubelet=kwok"

// startKubelets has kwok report on nodes and pods, but not renew the Leases. In kwok 0.8, a node that falls silent
// during a renewal can go on being renewed or, if it comes back soon, stop the renewals of every other node.
func (c *Cluster) startKubelets(t T, lease time.Duration) {
	kwok := Program(t, "kwok")
	Run(t, c.Dir, []string{"KWOK_WORKDIR=" + c.Dir}, kwok, "--kubeconfig", c.Kubeconfig, "--cidr", "10.244.0.0/14",
		"--config", kwok+"-stages.yaml", "--config", Path("test/harness/cluster/kubelet.yaml"),
		"--manage-nodes-with-label-selector", withKubelet, "--node-lease-duration-seconds", "0")

	// A shared cluster outlasts the context of the test that started it.
	ctx, cancel := context.WithCancel(context.Background())
	var heartbeats sync.WaitGroup
	heartbeats.Go(func() {
		wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) { c.renewLeases(ctx, lease) }, lease/4)
	})
	t.Cleanup(func() {
		cancel()
		heartbeats.Wait()
	})
}

// renewLeases is one heartbeat of each kubelet. As for a real one, a heartbeat that fails is followed by another.
func (c *Cluster) renewLeases(ctx context.Context, duration time.Duration) {
	nodes, err := c.Clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: withKubelet})
	if err != nil {
		return
	}
	var renewals sync.WaitGroup
	now := metav1.NowMicro()
	for _, node := range nodes.Items {
		lease := coordinationapply.Lease(node.Name, corev1.NamespaceNodeLease).
			WithOwnerReferences(metaapply.OwnerReference().WithAPIVersion("v1").WithKind("Node").WithName(node.Name).WithUID(node.UID)).
			WithSpec(coordinationapply.LeaseSpec().WithHolderIdentity(node.Name).WithLeaseDurationSeconds(int32(duration.Seconds())).WithRenewTime(now))
		renewals.Go(func() {
			_, _ = c.Clientset.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet", Force: true})
		})
	}
	renewals.Wait()
}
