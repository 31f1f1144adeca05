// Package volumes finds the data that would be lost with a machine, and the volumes that it keeps from other nodes.
package volumes

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
)

// LocalClaims returns, by node, the claims whose volumes can be used only on that node.
func LocalClaims(ctx context.Context, r client.Reader, of ...*corev1.Node) (map[string][]string, error) {
	var volumes corev1.PersistentVolumeList
	if err := kube.List(ctx, r, &volumes); err != nil {
		return nil, err
	}
	var all corev1.NodeList
	claims := map[string][]string{}
	for i := range volumes.Items {
		pv := &volumes.Items[i]
		if !isBound(pv) || !mayBeLocal(pv) {
			continue
		}
		affinity := nodeaffinity.NewLazyErrorNodeSelector(pv.Spec.NodeAffinity.Required)
		for _, node := range of {
			if !matches(affinity, node) {
				continue
			}
			if all.Items == nil {
				if err := kube.List(ctx, r, &all); err != nil {
					return nil, err
				}
			}
			if !usableElsewhere(affinity, node, all.Items) {
				claims[node.Name] = append(claims[node.Name], pv.Spec.ClaimRef.Namespace+"/"+pv.Spec.ClaimRef.Name)
			}
		}
	}
	return claims, nil
}

func isBound(pv *corev1.PersistentVolume) bool {
	unbound := []corev1.PersistentVolumePhase{corev1.VolumeAvailable, corev1.VolumeReleased, corev1.VolumeFailed}
	return pv.Spec.ClaimRef != nil && !slices.Contains(unbound, pv.Status.Phase)
}

// placeKey matches the topology keys of disks that outlive a machine, even the only one in their zone.
var placeKey = regexp.MustCompile(`(?i)(zone|region|location)$|^disk-type\.gke\.io/`)

// mayBeLocal takes any other key to tie a volume to its machine, since each driver of local disks has its own.
func mayBeLocal(pv *corev1.PersistentVolume) bool {
	if pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return false
	}
	namesMachine := func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) > 0 || slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return !placeKey.MatchString(r.Key)
		})
	}
	return pv.Spec.Local != nil || pv.Spec.HostPath != nil || slices.ContainsFunc(pv.Spec.NodeAffinity.Required.NodeSelectorTerms, namesMachine)
}

// matches ignores a term that is not valid, as the scheduler does.
func matches(affinity *nodeaffinity.LazyErrorNodeSelector, node *corev1.Node) bool {
	matched, _ := affinity.Match(node)
	return matched
}

// usableElsewhere counts only Ready nodes, and not a second Node of the same host.
func usableElsewhere(affinity *nodeaffinity.LazyErrorNodeSelector, node *corev1.Node, all []corev1.Node) bool {
	host := func(n *corev1.Node) string { return cmp.Or(n.Labels[corev1.LabelHostname], n.Name) }
	for i := range all {
		if other := &all[i]; host(other) != host(node) && nodes.Ready(other) && matches(affinity, other) {
			return true
		}
	}
	return false
}
