package nodes

import (
	"cmp"
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const (
	// maxLease bounds how long a Lease counts, since the kubelet chooses its duration. The default is 40 s.
	maxLease = time.Minute
	// renewalSlack allows for a kubelet's jitter, and for the API server's times, which are in whole seconds.
	renewalSlack = 2 * time.Second
)

// Lease is a kubelet's last heartbeat. The zero Lease means that it has none.
type Lease struct {
	// Renewal tells one renewal from the next. It is by the node's own clock, so it is only ever compared for equality.
	Renewal string
	// renewedAt is the time that the API server gave to the last write, if it keeps that.
	renewedAt time.Time
	duration  time.Duration
}

// ReadLease returns the Lease of the node's kubelet.
func ReadLease(ctx context.Context, r client.Reader, node *corev1.Node) (Lease, error) {
	lease, err := kube.Find[coordinationv1.Lease](ctx, r, corev1.NamespaceNodeLease, node.Name)
	return leaseOf(lease), err
}

// recentLeases returns every kubelet's Lease, by node. Steps share the answer for a second.
func recentLeases(ctx context.Context, r client.Reader) (map[string]Lease, error) {
	return kube.Recent(ctx, r, "leases", kube.MaxAge, func(ctx context.Context, r client.Reader) (map[string]Lease, error) {
		var list coordinationv1.LeaseList
		err := kube.List(ctx, r, &list, client.InNamespace(corev1.NamespaceNodeLease))
		leases := make(map[string]Lease, len(list.Items))
		for i := range list.Items {
			leases[list.Items[i].Name] = leaseOf(&list.Items[i])
		}
		return leases, err
	})
}

func leaseOf(lease *coordinationv1.Lease) Lease {
	if lease == nil || lease.Spec.RenewTime == nil || lease.Spec.LeaseDurationSeconds == nil {
		return Lease{}
	}
	return Lease{
		Renewal:   lease.Spec.RenewTime.UTC().Format(metav1.RFC3339Micro),
		renewedAt: cmp.Or(LastWrite(lease), lease.Spec.RenewTime.Time),
		duration:  min(time.Duration(*lease.Spec.LeaseDurationSeconds)*time.Second, maxLease),
	}
}

// LastWrite returns the latest time in a Lease's managedFields, or zero.
func LastWrite(lease *coordinationv1.Lease) (written time.Time) {
	for _, entry := range lease.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) {
			written = entry.Time.Time
		}
	}
	return written
}

// LateAt returns when the Lease will have gone unrenewed for that long. A kubelet renews four times in
// each duration, and its Lease is never late before the next renewal is overdue.
func (l Lease) LateAt(after time.Duration) time.Time {
	return l.renewedAt.Add(max(after, l.duration/4+renewalSlack))
}

// JustStopped reports whether the kubelet has missed a renewal so lately that Kubernetes may have yet to mark its node.
func (l Lease) JustStopped(now time.Time) bool {
	return now.After(l.LateAt(l.duration/2)) && now.Before(l.renewedAt.Add(2*maxLease))
}

// RenewedAt returns when the kubelet was last heard from, or zero.
func (l Lease) RenewedAt() time.Time { return l.renewedAt }

// RenewedAfter reports whether the kubelet was plainly alive after that time.
func (l Lease) RenewedAfter(t time.Time) bool { return l.renewedAt.After(t.Add(renewalSlack)) }

// AliveUntil returns when the kubelet's Lease runs out, or zero if it has none.
func AliveUntil(ctx context.Context, r client.Reader, node *corev1.Node) (time.Time, error) {
	lease, err := ReadLease(ctx, r, node)
	return lease.renewedAt.Add(lease.duration), err
}

// EarlyFence returns the renewal after which nodekeeper fenced a node that read Ready, or "" if it has no such taint.
func EarlyFence(node *corev1.Node) (renewal string) {
	if HasTaint(node, v1alpha1.TaintOutOfService) {
		marks, _ := MarksOf(node)
		for _, owner := range marks[OutOfService] {
			renewal = cmp.Or(owner.Renewal, renewal)
		}
	}
	return renewal
}
