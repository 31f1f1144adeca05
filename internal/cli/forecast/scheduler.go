package forecast

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// plenty is how many suitable nodes end the search for one. With as many, the scheduler's choice hardly matters.
const plenty = 20

// filter is one of the scheduler's reasons to keep a pod off a node.
type filter struct {
	obstacle string
	passes   func(*corev1.Node) bool
}

func (s *simulation) filters(pod *corev1.Pod) []filter {
	selects, needs, ports := nodeaffinity.GetRequiredNodeAffinity(pod), requests(pod), hostPorts(pod)
	filters := []filter{
		{"cordoned or not Ready", func(n *corev1.Node) bool { return nodes.Ready(n) && !n.Spec.Unschedulable }},
		{"not matching its node selector", func(n *corev1.Node) bool { matches, _ := selects.Match(n); return matches }},
		{"of Fargate", func(n *corev1.Node) bool { return !onFargate(n) }},
		{"with another operating system", func(n *corev1.Node) bool { return sameOS(s.byName[pod.Spec.NodeName], n) }},
		{"with a taint that it does not tolerate", func(n *corev1.Node) bool { return tolerates(pod, n) }},
		{"out of reach of its volume", func(n *corev1.Node) bool { return s.unreachableVolume(pod, n) == nil }},
		{"with its host port in use", func(n *corev1.Node) bool { return len(ports) == 0 || s.portsAreFree(ports, n) }},
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		filters = append(filters, filter{"short of " + string(name), func(n *corev1.Node) bool { return s.free(n, name) >= needs[name] }})
	}
	return slices.Concat(filters, s.spreadFilters(pod), s.affinityFilters(pod))
}

// onFargate reports whether the Node was made for one pod, and so takes no other.
func onFargate(node *corev1.Node) bool {
	return node.Labels["eks.amazonaws.com/compute-type"] == "fargate"
}

// successorOf names the Node that Fargate would make for the replacement of a node's pod. No real Node can have that name.
func successorOf(node string) string { return "successor of " + node }

// sameOS is no rule of the scheduler's, but a Linux pod that it puts on Windows never starts. A pending pod has no node to go by.
func sameOS(from, to *corev1.Node) bool {
	return from == nil || (from.Labels[corev1.LabelOSStable] == "windows") == (to.Labels[corev1.LabelOSStable] == "windows")
}

func tolerates(pod *corev1.Pod, node *corev1.Node) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !pods.Tolerates(pod, t)
	})
}

func (s *simulation) free(node *corev1.Node, name corev1.ResourceName) int64 {
	allocatable := node.Status.Allocatable[name]
	return allocatable.MilliValue() - s.used[node.Name][name] - s.usedSince[node.Name][name]
}

func (s *simulation) portsAreFree(ports []corev1.ContainerPort, node *corev1.Node) bool {
	for _, other := range pods.Filter(s.podsOn(node.Name), func(p *corev1.Pod) bool { return !pods.Finished(p) }) {
		for _, taken := range hostPorts(other) {
			if slices.ContainsFunc(ports, func(p corev1.ContainerPort) bool { return portsClash(p, taken) }) {
				return false
			}
		}
	}
	return true
}

// schedule picks a node for the pod, or says what is wrong with each. The first trial picks the emptiest, as the scheduler tends to.
func (s *simulation) schedule(pod *corev1.Pod) (node *corev1.Node, whyNot string) {
	successor := s.byName[successorOf(pod.Spec.NodeName)]
	if successor != nil {
		return successor, ""
	}
	var suitable []*corev1.Node
	filters, obstacles := s.filters(pod), map[string]int{}
	for range s.nodes {
		s.nextNode = (s.nextNode + 1) % len(s.nodes)
		node := s.nodes[s.nextNode]
		if s.out.Has(node.Name) {
			continue
		}
		if i := slices.IndexFunc(filters, func(f filter) bool { return !f.passes(node) }); i >= 0 {
			obstacles[filters[i].obstacle]++
			continue
		}
		suitable = append(suitable, node)
		if len(suitable) == plenty {
			break
		}
	}
	s.tight = s.tight || len(suitable) < plenty
	switch {
	case len(suitable) == 0:
		var counts []string
		for _, obstacle := range slices.Sorted(maps.Keys(obstacles)) {
			counts = append(counts, text.Count(obstacles[obstacle], "node")+" "+obstacle)
		}
		return nil, cmp.Or(strings.Join(counts, ", "), "no other node is left")
	case s.random != nil:
		return suitable[s.random.IntN(len(suitable))], ""
	}
	return slices.MaxFunc(suitable, func(a, b *corev1.Node) int { return cmp.Compare(s.emptiness(a), s.emptiness(b)) }), ""
}

func (s *simulation) emptiness(node *corev1.Node) (sum float64) {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		allocatable := node.Status.Allocatable[name]
		sum += float64(s.free(node, name)) / float64(max(allocatable.MilliValue(), 1))
	}
	return sum
}
