package drain

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/budget"
	"github.com/nodekeeper/nodekeeper/internal/drains"
	"github.com/nodekeeper/nodekeeper/internal/eviction"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

type state struct {
	drain *v1alpha1.NodeDrain
	node  *corev1.Node
	// unreachable is why a remote cluster could not be read. It never means that the node is gone.
	unreachable error

	// While queued.
	prerequisites drains.Prerequisites
	// budget is also read later, for a drain that may have lost its slot. rechecked is then its answer.
	budget    budget.State
	rechecked budget.Rechecked

	// While draining.
	check safety.Request
	hold  *safety.Hold
	pods  eviction.Input
	// peers is read before the first eviction only.
	peers []*v1alpha1.NodeDrain
	// attached names the volumes that the pods which left still have on the node.
	attached []string
}

func (f drainer) read(ctx context.Context, r client.Reader, about event.Data, now time.Time) (s state, err error) {
	if s.drain, err = drains.Find(ctx, r, about.Drain, f.Cluster); s.drain == nil || s.drain.DeletionTimestamp != nil {
		return s, err
	}
	phase := drains.Phase(s.drain)
	provisional := false
	if phase == v1alpha1.PhaseDraining || phase == v1alpha1.PhaseDrained {
		if provisional, err = budget.Provisional(ctx, r, f.Settings, s.drain); err != nil {
			return s, err
		}
	}
	if phase != v1alpha1.PhaseQueued && phase != v1alpha1.PhaseDraining && drains.StateOf(s.drain) != drains.ActionDue && !provisional {
		return s, nil
	}
	s.node, err = nodes.Find(ctx, r, drains.About(s.drain))
	switch {
	case s.node == nil:
	case phase == v1alpha1.PhaseQueued:
		if s.prerequisites, err = drains.ReadPrerequisites(ctx, r, f.Env, s.drain, s.node); err == nil {
			s.budget, err = budget.Read(ctx, r, f.Settings)
		}
	default:
		s.check = safety.Request{Env: f.Env, Step: safety.Evict, Node: s.node, Drain: s.drain, Now: now}
		err = f.readStarted(ctx, r, &s, provisional)
	}
	if err != nil && f.Cluster != "" {
		s.unreachable, err = err, nil
	}
	return s, err
}

// readStarted counts the node budget again only for a drain that could lose its slot: one that is held, or started without a free slot.
func (f drainer) readStarted(ctx context.Context, r client.Reader, s *state, provisional bool) (err error) {
	if s.pods, err = eviction.Read(ctx, r, f.Settings, s.drain, s.node); err != nil {
		return err
	}
	if s.drain.Status.Phase == v1alpha1.PhaseDraining {
		if err = f.readEvictions(ctx, r, s); err != nil {
			return err
		}
	}
	if nodes.Ready(s.node) && (provisional || s.drain.Status.HeldSince != nil) {
		s.budget, err = budget.Read(ctx, r, f.Settings)
		s.rechecked = s.budget.Recheck(s.drain)
	}
	return err
}

func (f drainer) readEvictions(ctx context.Context, r client.Reader, s *state) (err error) {
	moving := s.pods.Moving()
	if len(moving) == 0 {
		s.attached, err = readAttached(ctx, r, s.node, s.pods.Pods)
		return err
	}
	if s.pods.Snapshot == nil {
		if s.peers, err = drains.List(ctx, r, f.Cluster); err != nil {
			return err
		}
	}
	if s.pods.PDBs, err = eviction.ReadPDBs(ctx, r, moving); err != nil {
		return err
	}
	if slices.ContainsFunc(moving, func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil }) {
		s.hold, err = s.check.Check(ctx, r)
	}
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
