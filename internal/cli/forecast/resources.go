package forecast

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// amounts has resources in thousandths.
type amounts map[corev1.ResourceName]int64

func (a amounts) add(more amounts, times int64) amounts {
	if a == nil {
		a = amounts{}
	}
	for name, amount := range more {
		a[name] += times * amount
	}
	return a
}

func requests(pod *corev1.Pod) amounts {
	needs := amounts{corev1.ResourcePods: 1000}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if !quantity.IsZero() {
			needs[name] = quantity.MilliValue()
		}
	}
	return needs
}

// overQuota says which ResourceQuota would be exceeded with that many more pods like this one, or is "".
func overQuota(pod *corev1.Pod, quotas []corev1.ResourceQuota, more int64) string {
	needs := amounts{"count/pods": 1000}
	for name, amount := range requests(pod) {
		needs[name], needs["requests."+name] = amount, amount
	}
	for name, quantity := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		needs["limits."+name] = quantity.MilliValue()
	}
	for _, quota := range quotas {
		for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
			hard, used := quota.Status.Hard[name], quota.Status.Used[name]
			if quota.Namespace == pod.Namespace && inScope(quota, pod) && needs[name] > 0 && used.MilliValue()+more*needs[name] > hard.MilliValue() {
				return "ResourceQuota " + quota.Name + " is short of " + string(name)
			}
		}
	}
	return ""
}

// inScope reports whether the pod matches all of the quota's scopes.
func inScope(quota corev1.ResourceQuota, pod *corev1.Pod) bool {
	scopes := slices.Clone(cmp.Or(quota.Spec.ScopeSelector, &corev1.ScopeSelector{}).MatchExpressions)
	for _, name := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !matchesScope(scope, pod) })
}

// matchesScope follows the API server, which reads the operator only for a priority class.
func matchesScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	class := pod.Spec.PriorityClassName
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return pod.Status.QOSClass == corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return pod.Status.QOSClass != corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(allAffinityTerms(pod), func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil })
	case corev1.ResourceQuotaScopePriorityClass:
		named := class != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, class))
		return named == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	}
	return false
}

// allAffinityTerms returns the terms of the pod's affinity and anti-affinity, whether required or preferred.
func allAffinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	terms, a := slices.Concat(affinity(pod), antiAffinity(pod)), cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	for _, preferred := range slices.Concat(
		cmp.Or(a.PodAffinity, &corev1.PodAffinity{}).PreferredDuringSchedulingIgnoredDuringExecution,
		cmp.Or(a.PodAntiAffinity, &corev1.PodAntiAffinity{}).PreferredDuringSchedulingIgnoredDuringExecution,
	) {
		terms = append(terms, preferred.PodAffinityTerm)
	}
	return terms
}

func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	for _, c := range slices.Concat(sidecars, pod.Spec.Containers) {
		ports = append(ports, slices.DeleteFunc(slices.Clone(c.Ports), func(p corev1.ContainerPort) bool { return p.HostPort == 0 })...)
	}
	return ports
}

func portsClash(a, b corev1.ContainerPort) bool {
	everyAddress := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everyAddress(a.HostIP) || everyAddress(b.HostIP))
}
