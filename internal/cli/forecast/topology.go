package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
)

func affinity(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		return a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func antiAffinity(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// covers reports whether a term of a pod in the namespace own is about pods in another, or the same, namespace.
func (c *cluster) covers(term corev1.PodAffinityTerm, own, namespace string) bool {
	if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
		return namespace == own
	}
	selector, err := metav1.LabelSelectorAsSelector(term.NamespaceSelector)
	named := labels.Merge(c.namespaces[namespace], labels.Set{corev1.LabelMetadataName: namespace})
	return slices.Contains(term.Namespaces, namespace) || (err == nil && selector.Matches(named))
}

func (c *cluster) matches(term corev1.PodAffinityTerm, of, other *corev1.Pod) bool {
	return c.covers(term, of.Namespace, other.Namespace) && pods.Selects(term.LabelSelector, other)
}

// selectedBy returns the running pods that a term of the pod's is about.
func (s *simulation) selectedBy(term corev1.PodAffinityTerm, pod *corev1.Pod) []*corev1.Pod {
	return s.find(pod.Namespace+" "+term.String(), func() (among []*corev1.Pod) {
		for namespace, running := range s.running {
			if s.covers(term, pod.Namespace, namespace) {
				among = append(among, running...)
			}
		}
		return among
	}, func(other *corev1.Pod) bool { return s.matches(term, pod, other) })
}

// domains has nodes' labels, as "key=value".
type domains sets.Set[string]

func (d domains) add(node *corev1.Node, key string) {
	if value, ok := node.Labels[key]; ok {
		d[key+"="+value] = sets.Empty{}
	}
}

func (d domains) has(node *corev1.Node, key string) bool {
	value, ok := node.Labels[key]
	return ok && sets.Set[string](d).Has(key+"="+value)
}

func (s *simulation) affinityFilters(pod *corev1.Pod) []filter {
	wanted, avoided, keys := domains{}, domains{}, sets.New[string]()
	avoid := func(other *corev1.Pod, term corev1.PodAffinityTerm) {
		avoided.add(s.byName[other.Spec.NodeName], term.TopologyKey)
		keys.Insert(term.TopologyKey)
	}
	for _, term := range antiAffinity(pod) {
		for _, other := range s.selectedBy(term, pod) {
			avoid(other, term)
		}
	}
	// Anti-affinity works both ways: a running pod keeps this one away too.
	repels := func(other *corev1.Pod) []corev1.PodAffinityTerm {
		return slices.DeleteFunc(slices.Clone(antiAffinity(other)), func(t corev1.PodAffinityTerm) bool { return !s.matches(t, other, pod) })
	}
	for _, other := range s.find("repels "+pod.Namespace+" "+labels.FormatLabels(pod.Labels),
		func() []*corev1.Pod { return s.repelling }, func(other *corev1.Pod) bool { return len(repels(other)) > 0 }) {
		for _, term := range repels(other) {
			avoid(other, term)
		}
	}

	// Only a pod that matches every term counts. If there is none, the first of a group that wants to be together may go anywhere.
	terms := affinity(pod)
	matchesAll := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return !s.matches(t, pod, other) })
	}
	for _, term := range terms {
		for _, other := range pods.Filter(s.selectedBy(term, pod), matchesAll) {
			wanted.add(s.byName[other.Spec.NodeName], term.TopologyKey)
		}
	}
	isFirst := len(wanted) == 0 && matchesAll(pod)
	return []filter{
		{"not meeting its pod affinity", func(n *corev1.Node) bool {
			return !slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool {
				return !wanted.has(n, t.TopologyKey) && (!isFirst || !metav1.HasLabel(n.ObjectMeta, t.TopologyKey))
			})
		}},
		{"ruled out by anti-affinity", func(n *corev1.Node) bool {
			return !slices.ContainsFunc(keys.UnsortedList(), func(key string) bool { return avoided.has(n, key) })
		}},
	}
}

func (s *simulation) spreadFilters(pod *corev1.Pod) (filters []filter) {
	required := slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable != corev1.DoNotSchedule
	})
	for _, c := range required {
		selector := c.LabelSelector.DeepCopy()
		for _, key := range c.MatchLabelKeys {
			if value, ok := pod.Labels[key]; ok && selector != nil {
				metav1.AddLabelToSelector(selector, key, value)
			}
		}
		counts, least, self := s.spreadCounts(pod, c, selector, required), 0, 0
		if len(counts) > 0 && (c.MinDomains == nil || len(counts) >= int(*c.MinDomains)) {
			least = slices.Min(slices.Collect(maps.Values(counts)))
		}
		if pods.Selects(selector, pod) {
			self = 1
		}
		filters = append(filters, filter{"ruled out by topology spread", func(n *corev1.Node) bool {
			domain, ok := n.Labels[c.TopologyKey]
			return ok && counts[domain]+self-least <= int(c.MaxSkew)
		}})
	}
	return filters
}

// spreadCounts counts the selected pods in each domain. By default a cordoned node's domain still counts, and stays
// the emptiest, which is how a drain leaves pods Pending.
func (s *simulation) spreadCounts(pod *corev1.Pod, c corev1.TopologySpreadConstraint, selector *metav1.LabelSelector, all []corev1.TopologySpreadConstraint) map[string]int {
	selects, counts := nodeaffinity.GetRequiredNodeAffinity(pod), map[string]int{}
	eligible := func(n *corev1.Node) bool {
		if c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor && (!tolerates(pod, n) || (s.out.Has(n.Name) && !pods.ToleratesCordon(pod))) {
			return false
		}
		if matches, _ := selects.Match(n); !matches && (c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor) {
			return false
		}
		return !slices.ContainsFunc(all, func(c corev1.TopologySpreadConstraint) bool { return !metav1.HasLabel(n.ObjectMeta, c.TopologyKey) })
	}
	for _, n := range s.nodes {
		if _, known := counts[n.Labels[c.TopologyKey]]; !known && eligible(n) {
			counts[n.Labels[c.TopologyKey]] = 0
		}
	}
	// The scheduler counts no pod for an empty selector.
	for _, other := range s.selectedBy(corev1.PodAffinityTerm{LabelSelector: selector}, pod) {
		if n := s.byName[other.Spec.NodeName]; selector.Size() > 0 && other.DeletionTimestamp == nil && eligible(n) {
			counts[n.Labels[c.TopologyKey]]++
		}
	}
	return counts
}
