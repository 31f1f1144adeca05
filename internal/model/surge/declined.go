package surge

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
)

// NotADeployment is why a pod with no [Key] is never surged.
const NotADeployment = "it does not belong to a Deployment"

// DeclinedByPod says what in the pod itself, or in the selector of its PDB, rules a surge out. The selector may be nil.
func DeclinedByPod(pod *corev1.Pod, pdb *metav1.LabelSelector) string {
	withoutHash := &corev1.Pod{ObjectMeta: *pod.ObjectMeta.DeepCopy()}
	delete(withoutHash.Labels, hashLabel)
	switch {
	case Key(pod) == "":
		return NotADeployment
	case fact.Withholds(pod.Annotations, AnnotationOptOut):
		return "it is annotated " + fact.Quote(pod.Annotations, AnnotationOptOut)
	case slices.ContainsFunc(pod.Spec.Volumes, pods.Persistent):
		return "it has a persistent volume"
	case pods.ToleratesCordon(pod):
		return "it tolerates the cordon, so its replacement could land on this node"
	case pdb != nil && !pods.Selects(pdb, withoutHash):
		return "its PDB selects " + hashLabel
	}
	return ""
}

// declined says what in a Deployment rules a surge out for good.
func declined(d *appsv1.Deployment) string {
	spec := d.Spec.Template.Spec
	switch {
	case d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		return "its Deployment has the strategy Recreate"
	case d.Spec.Strategy.RollingUpdate != nil && isZero(d.Spec.Strategy.RollingUpdate.MaxSurge):
		return "its Deployment has maxSurge: 0"
	case spec.NodeName != "", spec.NodeSelector[corev1.LabelHostname] != "", requiresOneNode(spec.Affinity):
		return "its Deployment names this node"
	case followsItself(d.Spec.Template):
		return "its pod affinity would keep its replacement on this node"
	case slices.ContainsFunc(spec.ResourceClaims, func(c corev1.PodResourceClaim) bool { return c.ResourceClaimName != nil }):
		return "its replacement would need the same ResourceClaim"
	}
	return ""
}

func isZero(value *intstr.IntOrString) bool {
	n, err := intstr.GetScaledValueFromIntOrPercent(value, 100, true)
	return err == nil && n == 0
}

func requiresOneNode(affinity *corev1.Affinity) bool {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	var named []string
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		requirements := slices.Concat(term.MatchExpressions, term.MatchFields)
		i := slices.IndexFunc(requirements, func(r corev1.NodeSelectorRequirement) bool {
			return (r.Key == corev1.LabelHostname || r.Key == metav1.ObjectNameField) && r.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			return false
		}
		named = append(named, requirements[i].Values...)
	}
	return len(slices.Compact(named)) == 1
}

// followsItself reports whether a new pod must share a node with the one that is there.
func followsItself(template corev1.PodTemplateSpec) bool {
	affinity := template.Spec.Affinity
	if affinity == nil || affinity.PodAffinity == nil {
		return false
	}
	return slices.ContainsFunc(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		return term.TopologyKey == corev1.LabelHostname && pods.Selects(term.LabelSelector, &corev1.Pod{ObjectMeta: template.ObjectMeta})
	})
}

func declinedByService(ctx context.Context, r client.Reader, pod *corev1.Pod) (string, error) {
	var services corev1.ServiceList
	err := kube.List(ctx, r, &services, client.InNamespace(pod.Namespace))
	for _, s := range services.Items {
		if s.Spec.Selector[hashLabel] == pods.TemplateHash(pod) && pods.Selects(&metav1.LabelSelector{MatchLabels: s.Spec.Selector}, pod) {
			return "Service " + s.Name + " selects " + hashLabel, nil
		}
	}
	return "", err
}
