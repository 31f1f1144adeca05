package nodes

import (
	"cmp"
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/kube"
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
	if lease == nil || lease.Spec.RenewTime == nil || lease.Spec.LeaseDurationSeconds == nil {
		return Lease{}, err
	}
	return Lease{
		Renewal:   lease.Spec.RenewTime.UTC().Format(metav1.RFC3339Micro),
		renewedAt: cmp.Or(LastWrite(lease), lease.Spec.RenewTime.Time),
		duration:  min(time.Duration(*lease.Spec.LeaseDurationSeconds)*time.Second, maxLease),
	}, nil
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
		for _, holder := range marks[OutOfService] {
			renewal = cmp.Or(holder.Renewal, renewal)
		}
	}
	return renewal
}
