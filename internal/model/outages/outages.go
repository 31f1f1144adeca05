// Package outages opens the history's entry for a failed node's pods. The function outage follows it from there.
package outages

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// What is the kind of such an entry.
const What = "Outage"

// FollowedFor is how long a pod is waited for. One that is still not Ready then has another fault.
const FollowedFor = 7 * 24 * time.Hour

// maxPods keeps an entry small.
const maxPods = 50

// Rules returns the access that it takes to open an entry.
func Rules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{kube.Allow("list create", "nodedisruptions"), kube.Allow("get", "leases")}
}

// Down reports whether the node's pods are taken to be down.
func Down(node *corev1.Node) bool { return !nodes.Ready(node) || nodes.EarlyFence(node) != "" }

// OfNode returns the node's outages, oldest first.
func OfNode(ctx context.Context, r client.Reader, node string) ([]v1alpha1.NodeDisruption, error) {
	all, err := history.List(ctx, r, client.MatchingFields{kube.NodeNameField: node})
	return slices.DeleteFunc(all, func(e v1alpha1.NodeDisruption) bool { return e.Spec.Outage == nil }), err
}

// IsOpen reports whether one of the entries is for the node's present failure.
func IsOpen(entries []v1alpha1.NodeDisruption, node *corev1.Node) bool {
	return slices.ContainsFunc(entries, func(e v1alpha1.NodeDisruption) bool {
		return e.Spec.NodeUID == node.UID && e.Spec.Outage.NodeBackAt == nil
	})
}

// Open returns the action that enters the outage of those pods unless it has been entered, or none if no workload is down.
func Open(node *corev1.Node, onNode []*corev1.Pod, now time.Time) []function.Action {
	served := pods.Filter(onNode, func(p *corev1.Pod) bool {
		return pods.Movable(p) && !pods.Bare(p) && !pods.ForceDeleted(p) && !pods.OwnedBy(p, "Job") && !pods.Surged(p)
	})
	if len(served) == 0 || (!nodes.Ready(node) && now.Sub(nodes.NotReadySince(node)) > FollowedFor) {
		return nil
	}
	action := function.NewAction("report on", node, "its pods are down", func(ctx context.Context, c client.Client) error {
		entries, err := OfNode(ctx, c, node.Name)
		if err != nil || IsOpen(entries, node) {
			return cmp.Or(err, error(function.DeclinedError("")))
		}
		lease, err := nodes.ReadLease(ctx, c, node)
		if err != nil {
			return err
		}
		err = c.Create(ctx, newEntry(node, lease, served, now))
		if apierrors.IsAlreadyExists(err) {
			return function.DeclinedError("")
		}
		return err
	})
	action.Quiet, action.Independent = true, true
	return []function.Action{action}
}

// markedWithin is longer than Kubernetes takes to mark a silent node. An older Lease is not how this kubelet sends its heartbeats.
const markedWithin = 10 * time.Minute

func newEntry(node *corev1.Node, lease nodes.Lease, served []*corev1.Pod, now time.Time) *v1alpha1.NodeDisruption {
	noticed, notice := nodes.Evidence{Node: node}.DownSince(now), "Kubernetes to mark the node"
	if nodes.Ready(node) {
		notice = "the machine to be found off"
	}
	began, reason, outage := noticed, "its kubelet said that it was not Ready", &v1alpha1.Outage{Waits: []v1alpha1.OutageWait{}}
	if nodes.Unreachable(node) || nodes.Ready(node) {
		reason = "its kubelet fell silent"
		if silent := lease.RenewedAt(); silent.Before(noticed) && noticed.Sub(silent) < markedWithin {
			began = silent
			outage.Waits = []v1alpha1.OutageWait{{For: notice, Since: metav1.NewTime(silent)}}
		}
	}
	// The function outage says what this wait is for.
	outage.Waits = append(outage.Waits, v1alpha1.OutageWait{Since: metav1.NewTime(noticed)})

	served = append(pods.Filter(served, pods.Stateful), pods.Filter(served, func(p *corev1.Pod) bool { return !pods.Stateful(p) })...)
	for _, p := range served[:min(len(served), maxPods)] {
		outage.Pods = append(outage.Pods, v1alpha1.DownPod{
			Namespace: p.Namespace, Name: p.Name, UID: p.UID, Owner: text.Cut(pods.Owner(p), 400), Stateful: pods.Stateful(p), TemplateHash: pods.TemplateHash(p),
		})
	}
	outage.MorePods = int32(len(served) - len(outage.Pods))

	entry := history.Entry(node, What, cmp.Or(nodes.EarlyFence(node), nodes.FailureID(node)), began)
	entry.Name = strings.Replace(entry.Name, "wait", "outage", 1)
	entry.Spec.Reason, entry.Spec.Outcome, entry.Spec.Ended, entry.Spec.Outage = reason, v1alpha1.OutcomeDown, false, outage
	return entry
}

// Describe says how long a pod was down, and where it went.
func Describe(e v1alpha1.NodeDisruptionSpec, p v1alpha1.DownPod) string {
	switch {
	case p.ServingAt != nil && p.Replacement == "":
		return "down for " + Span(e.StartedAt.Time, p.ServingAt.Time) + "; came back with its node"
	case p.ServingAt != nil:
		return "down for " + Span(e.StartedAt.Time, p.ServingAt.Time) + "; moved to " + p.Node
	case p.Node != "":
		return "moved to " + p.Node + ", and not Ready"
	case p.Replacement != "":
		return "replaced, and not scheduled"
	case p.GoneAt != nil:
		return "deleted, and not replaced"
	}
	return "still on " + e.NodeName
}

// Span gives the time between two moments, in whole seconds.
func Span(from, to time.Time) string { return text.Duration(max(to.Sub(from), 0).Round(time.Second)) }
