package drain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/budget"
	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

type state struct {
	drain *v1alpha1.NodeDrain
	node  *corev1.Node
	// unreachable is why a remote cluster could not be read. It never means that the node is gone.
	unreachable error

	// While queued.
	means  drains.Means
	budget budget.State

	// While draining.
	pods eviction.Input
	// peers is read before the first eviction only.
	peers []*v1alpha1.NodeDrain
	// attached names the volumes that the pods which left still have on the node.
	attached []string
}

func (f drainer) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	if s.drain, err = drains.Find(ctx, r, about.Drain, f.Cluster); s.drain == nil || s.drain.DeletionTimestamp != nil {
		return s, err
	}
	phase := drains.Phase(s.drain)
	if phase != v1alpha1.PhaseQueued && phase != v1alpha1.PhaseDraining {
		return s, nil
	}
	s.node, err = nodes.Find(ctx, r, drains.About(s.drain))
	switch {
	case s.node == nil:
	case phase == v1alpha1.PhaseDraining:
		err = f.readPods(ctx, r, &s)
	default:
		if s.means, err = drains.ReadMeans(ctx, r, f.Env, s.drain, s.node); err == nil {
			s.budget, err = budget.Read(ctx, r, f.Settings)
		}
	}
	if err != nil && f.Cluster != "" {
		s.unreachable, err = err, nil
	}
	return s, err
}

func (f drainer) readPods(ctx context.Context, r client.Reader, s *state) (err error) {
	s.pods = eviction.Input{Spec: s.drain.Spec, Node: s.node, Roll: s.drain.Status.Roll, Blockers: s.drain.Status.Blockers}
	if f.Cluster == "" {
		s.pods.OwnNamespace = f.Namespace
	}
	if s.pods.Pods, err = pods.OnNode(ctx, r, s.node.Name); err != nil {
		return err
	}
	moving := s.pods.Moving()
	if len(moving) == 0 {
		s.attached, err = readAttached(ctx, r, s.node, s.pods.Pods)
		return err
	}
	if s.pods.Roll == nil {
		if s.peers, err = drains.List(ctx, r, f.Cluster); err != nil {
			return err
		}
	}
	s.pods.Budgets, err = eviction.ReadBudgets(ctx, r, moving)
	return err
}

// readAttached leaves out the volumes of pods that stay. A node that is not Ready cannot unmount, so it has none to wait for.
func readAttached(ctx context.Context, r client.Reader, node *corev1.Node, staying []*corev1.Pod) ([]string, error) {
	if !nodes.Ready(node) {
		return nil, nil
	}
	attachments, err := nodes.Attachments(ctx, r, node.Name)
	if err != nil {
		return nil, err
	}
	var volumes []string
	for _, a := range attachments {
		if a.Spec.Source.PersistentVolumeName != nil {
			volumes = append(volumes, *a.Spec.Source.PersistentVolumeName)
		}
	}
	for _, pod := range staying {
		if len(volumes) == 0 || pods.Finished(pod) {
			continue
		}
		for _, name := range pods.Claims(pod) {
			claim, err := kube.Find[corev1.PersistentVolumeClaim](ctx, r, pod.Namespace, name)
			if err != nil {
				return nil, err
			}
			volumes = slices.DeleteFunc(volumes, func(v string) bool { return claim != nil && v == claim.Spec.VolumeName })
		}
	}
	slices.Sort(volumes)
	return volumes, nil
}
