package eviction

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Read returns the state of a drain's node, without the PodDisruptionBudgets.
func Read(ctx context.Context, r client.Reader, settings function.Settings, d *v1alpha1.NodeDrain, node *corev1.Node) (in Input, err error) {
	in = Input{Spec: d.Spec, Node: node, Snapshot: d.Status.Roll, Refused: d.Status.RefusedEvictions, Forced: d.Status.ForcedAt != nil}
	if settings.Cluster == "" {
		in.OwnNamespace = settings.Namespace
	}
	in.Pods, err = pods.OnNode(ctx, r, node.Name)
	return in, err
}

// Late returns the pods that a drain which has finished would now have to wait for. None can leave an unreachable node.
func (in Input) Late(now time.Time) (late []*corev1.Pod) {
	for _, v := range Decide(in, now).Verdicts {
		if v.Remains() && !nodes.Unreachable(in.Node) {
			late = append(late, v.Pod)
		}
	}
	return late
}

// Skipped returns the pods that stay only because they, or the request, ask for that.
func (in Input) Skipped() []*corev1.Pod {
	return pods.Filter(in.Pods, func(p *corev1.Pod) bool { return in.skips(p) != "" && in.Stays(p) == in.skips(p) })
}
