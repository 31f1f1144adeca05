package forecast

import (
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
			if quota.Namespace == pod.Namespace && mayCover(quota, pod) && needs[name] > 0 && used.MilliValue()+more*needs[name] > hard.MilliValue() {
				return "ResourceQuota " + quota.Name + " is short of " + string(name)
			}
		}
	}
	return ""
}

// mayCover is false only for the scopes that plainly leave out a Deployment's pod.
func mayCover(quota corev1.ResourceQuota, pod *corev1.Pod) bool {
	otherClass := func(r corev1.ScopedResourceSelectorRequirement) bool {
		return r.ScopeName == corev1.ResourceQuotaScopePriorityClass && r.Operator == corev1.ScopeSelectorOpIn && !slices.Contains(r.Values, pod.Spec.PriorityClassName)
	}
	return !slices.Contains(quota.Spec.Scopes, corev1.ResourceQuotaScopeTerminating) &&
		(quota.Spec.ScopeSelector == nil || !slices.ContainsFunc(quota.Spec.ScopeSelector.MatchExpressions, otherClass))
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
