package eviction

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Input is the state of one node.
type Input struct {
	// Name and Spec are the NodeDrain's.
	Name string
	Spec v1alpha1.NodeDrainSpec
	Node *corev1.Node
	Pods []*corev1.Pod
	PDBs []policyv1.PodDisruptionBudget
	// Orphans names the pods whose DaemonSets no longer exist.
	Orphans sets.Set[string]
	// Surge is how the drain surges, and Replicas what it then needs to know.
	Surge    function.SurgeMode
	Replicas map[string]surge.Replicas
	// OwnNamespace is nodekeeper's. It is empty on a remote cluster.
	OwnNamespace string

	StartedAt, Deadline time.Time
	// CalmSince is the end of the last storm or downtime, after which a wait for a replacement starts again.
	CalmSince time.Time
	// Forced is set once onTimeout: Force applies.
	Forced bool
	// Snapshot, Progress and Left are the last decision's. The first two are nil before the first.
	Snapshot *v1alpha1.Roll
	Progress *v1alpha1.Progress
	Left     int32
	// Refused lists the pods whose last eviction was refused.
	Refused []v1alpha1.RefusedEviction
}

// Read returns the state of a drain's node, without its PDBs, orphans and replicas.
func Read(ctx context.Context, r client.Reader, settings function.Settings, d *v1alpha1.NodeDrain, node *corev1.Node) (in Input, err error) {
	in = Input{
		Name: d.Name, Spec: d.Spec, Node: node, Surge: surge.ModeOf(d.Spec, settings), CalmSince: cmp.Or(d.Status.InterruptedUntil, &metav1.Time{}).Time,
		StartedAt: drains.StartedAt(d), Deadline: drains.Deadline(d), Forced: d.Status.ForcedAt != nil,
		Snapshot: d.Status.Roll, Progress: d.Status.Progress, Left: *cmp.Or(d.Status.PodsLeft, new(int32)), Refused: d.Status.RefusedEvictions,
	}
	in.Spec.Urgent = drains.Urgent(d)
	if settings.Cluster == "" {
		in.OwnNamespace = settings.Namespace
	}
	in.Pods, err = pods.OnNode(ctx, r, node.Name)
	return in, err
}

// ReadOrphans finds the pods whose apps/v1 DaemonSet is gone. Where DaemonSets may not be read, their pods stay.
func (in *Input) ReadOrphans(ctx context.Context, r client.Reader) error {
	daemonSetOf := func(p *corev1.Pod) string { return pods.ControllerName(p, "apps/v1", "DaemonSet") }
	daemons := pods.Filter(in.Pods, func(p *corev1.Pod) bool { return daemonSetOf(p) != "" && !pods.Finished(p) })
	in.Orphans = sets.New[string]()
	for _, namespace := range pods.Namespaces(daemons) {
		var list appsv1.DaemonSetList
		if err := kube.List(ctx, r, &list, client.InNamespace(namespace)); apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return err
		}
		for _, pod := range daemons {
			if pod.Namespace == namespace && !slices.ContainsFunc(list.Items, func(ds appsv1.DaemonSet) bool { return ds.Name == daemonSetOf(pod) }) {
				in.Orphans.Insert(pods.Name(pod))
			}
		}
	}
	return nil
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

// Stays says why the drain leaves the pod where it is, or is "" if it has to move it.
func (in Input) Stays(pod *corev1.Pod) string {
	switch {
	case !pods.Movable(pod) && !in.Orphans.Has(pods.Name(pod)):
		return pods.WhyStays(pod)
	case pod.Namespace == in.OwnNamespace && metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelOneShot):
		return "it is a one-shot pod of nodekeeper's"
	}
	return in.skips(pod)
}

func (in Input) skips(pod *corev1.Pod) string {
	switch {
	case in.Spec.ForTaints != nil && !pods.EvictedBy(pod, *in.Spec.ForTaints):
		return "it tolerates the taints that the drain is for"
	case pods.AsksToBeSkipped(pod):
		return "it is labelled " + pods.LabelClusterAPI + "=skip"
	case pods.Selects(in.Spec.SkipPods, pod), in.Spec.OnlyPods != nil && !pods.Selects(in.Spec.OnlyPods, pod):
		return "the request skips it"
	}
	return ""
}

// Moving returns the pods that the drain has to move.
func (in Input) Moving() []*corev1.Pod {
	return pods.Filter(in.Pods, func(p *corev1.Pod) bool { return in.Stays(p) == "" })
}

// Refusal returns the refusal of the pod's last eviction, or nil.
func (in Input) Refusal(pod *corev1.Pod) *v1alpha1.RefusedEviction {
	for _, r := range in.Refused {
		if r.Pod == pods.Name(pod) {
			return &r
		}
	}
	return nil
}

// snapshot takes a new snapshot if a pod that arrived after the last one gets another round of evictions.
func (in Input) snapshot() *v1alpha1.Roll {
	moving := in.Moving()
	getsAnotherRound := func(p *corev1.Pod) bool {
		rounds := int32(maxRounds)
		if pods.ToleratesCordon(p) {
			rounds = tolerantRounds
		}
		return p.DeletionTimestamp == nil && !pods.InSnapshot(in.Snapshot, p) && in.Snapshot.Round < rounds
	}
	if in.Snapshot == nil || slices.ContainsFunc(moving, getsAnotherRound) {
		return pods.TakeSnapshot(in.Snapshot, moving)
	}
	return in.Snapshot
}
