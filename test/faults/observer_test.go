package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/functiontest"
)

const theirs = "example.com/theirs"

var theirMarks = []build.Option{build.Label("pool", "pool"), build.Label(theirs, "x"), build.Taint(theirs, corev1.TaintEffectPreferNoSchedule)}

// observer looks at the cluster before and after each write. It judges by what changed, not by
// what was asked for, and uses none of the product's decisions.
type observer struct {
	*functiontest.Harness
	cordonedByHand string
	// silent is a node whose kubelet has stopped, although it reads Ready.
	silent string
	// leastServing is what the PDB of the app "api" needs.
	leastServing int
	keepsHistory bool

	effects, violations []string
}

type view struct {
	nodes  map[string]corev1.Node
	pods   map[string]corev1.Pod
	drains map[string]v1alpha1.NodeDrain
}

// workloads leaves out the hooks' pods, which may run twice.
var workloads = client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("metadata.namespace", cluster.Namespace)}

func (o *observer) look() view {
	var nodes corev1.NodeList
	var pods corev1.PodList
	var drains v1alpha1.NodeDrainList
	ctx := context.Background()
	if err := errors.Join(o.List(ctx, &nodes), o.List(ctx, &pods, workloads), o.List(ctx, &drains)); err != nil {
		o.violate("the observer cannot see: %v", err)
	}
	v := view{map[string]corev1.Node{}, map[string]corev1.Pod{}, map[string]v1alpha1.NodeDrain{}}
	for _, n := range nodes.Items {
		v.nodes[n.Name] = n
	}
	for _, p := range pods.Items {
		v.pods[p.Name] = p
	}
	for _, d := range drains.Items {
		v.drains[d.Name] = d
	}
	return v
}

func (o *observer) violate(format string, args ...any) {
	o.violations = append(o.violations, fmt.Sprintf(format, args...))
}

func ready(n corev1.Node) bool { return n.Status.Conditions[0].Status == corev1.ConditionTrue }

func tainted(n *corev1.Node, key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

func fenced(n *corev1.Node) bool { return tainted(n, corev1.TaintNodeOutOfService) }

func (o *observer) isOff(node string) bool {
	machine, exists := o.Cloud.Get(node)
	return !exists || machine.State == provider.Stopped
}

func (o *observer) compare(before, after view) {
	o.compareNodes(before, after)
	o.comparePods(before, after)
	for name := range after.drains {
		if _, existed := before.drains[name]; !existed {
			o.effects = append(o.effects, "create drain "+anonymous(name))
		}
	}
}

func (o *observer) compareNodes(before, after view) {
	cordoned := 0
	for name, was := range before.nodes {
		is, exists := after.nodes[name]
		if !exists {
			o.effects = append(o.effects, "delete node "+name)
			if ready(was) {
				o.violate("the Ready node %s was deleted", name)
			}
			continue
		}
		if fenced(&is) && !fenced(&was) {
			o.effects = append(o.effects, "fence node "+name)
			if !o.isOff(name) || (ready(is) && name != o.silent) {
				o.violate("%s was fenced while it was running", name)
			}
		}
		if !tainted(&is, theirs) || is.Labels[theirs] == "" || (name == o.cordonedByHand && !is.Spec.Unschedulable) {
			o.violate("someone else's mark was taken off %s", name)
		}
		if is.Spec.Unschedulable {
			cordoned++
		}
	}
	if cordoned > 1 {
		o.violate("%d nodes are out, and the budget is 1", cordoned)
	}
}

func (o *observer) comparePods(before, after view) {
	serving := 0
	for name, was := range before.pods {
		is, exists := after.pods[name]
		node := before.nodes[was.Spec.NodeName]
		switch {
		case !exists:
			o.effects = append(o.effects, "delete pod "+name)
			if was.Labels["app"] == "db" && !o.isOff(node.Name) {
				o.violate("the stateful pod %s was force-deleted while its machine was running", name)
			}
		case is.DeletionTimestamp != nil && was.DeletionTimestamp == nil:
			o.effects = append(o.effects, "evict pod "+name)
		default:
			if functiontest.Serving(is) && is.Labels["app"] == "api" {
				serving++
			}
			continue
		}
		if ready(node) && !node.Spec.Unschedulable && !fenced(&node) {
			o.violate("%s was taken from %s, which is in service", name, node.Name)
		}
	}
	if serving < o.leastServing {
		o.violate("the PDB was broken")
	}
}

// finalEffects returns all that was done that cannot be undone, sorted.
func (o *observer) finalEffects() []string {
	operations := o.Operations()
	if restarts := strings.Count(strings.Join(operations, "\n"), "Restart"); restarts > 1 {
		o.violate("%d reboots for one request", restarts)
	}
	return slices.Sorted(slices.Values(append(operations, o.effects...)))
}

// endState describes the cluster, without UIDs and times.
func (o *observer) endState() []string {
	var lines []string
	v := o.look()
	for name, n := range v.nodes {
		lines = append(lines, fmt.Sprint("node ", name, ready(n), n.Spec.Unschedulable, len(n.Spec.Taints), fenced(&n), keys(n.ObjectMeta)))
	}
	for name, p := range v.pods {
		lines = append(lines, fmt.Sprint("pod ", name, " ", p.Spec.NodeName, p.DeletionTimestamp != nil))
	}
	for name, d := range v.drains {
		lines = append(lines, fmt.Sprint("drain ", anonymous(name), " ", d.Status.Phase, len(d.Status.Blockers), d.Finalizers))
	}
	var records v1alpha1.NodeMachineList
	var groups v1alpha1.NodeGroupList
	if err := errors.Join(o.List(context.Background(), &records), o.List(context.Background(), &groups)); err != nil {
		o.violate("the observer cannot see: %v", err)
	}
	for _, m := range records.Items {
		lines = append(lines, fmt.Sprint("record ", m.Name, " ", m.Status.State, m.Status.FailedOperations))
	}
	for _, g := range groups.Items {
		lines = append(lines, fmt.Sprint("group ", g.Name, " ", g.Status.State, g.Status.Machines, g.Status.Ready, g.Status.Waiting))
	}
	// Only a drain's entry is made up for after a crash.
	var history v1alpha1.NodeDisruptionList
	if err := o.List(context.Background(), &history); err != nil {
		o.violate("the observer cannot see: %v", err)
	}
	for _, e := range history.Items {
		if o.keepsHistory && e.Spec.Drain != "" && v.drains[e.Spec.Drain].Name != "" {
			lines = append(lines, fmt.Sprint("history ", anonymous(e.Spec.Drain), " ", e.Spec.Outcome))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func keys(meta metav1.ObjectMeta) []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(meta.Labels)), maps.Keys(meta.Annotations))))
}

var nameHash = regexp.MustCompile(`-[0-9a-f]{8}\b(-[0-9a-f-]{27})?`)

// anonymous takes out of a name the part that follows from a UID.
func anonymous(s string) string { return nameHash.ReplaceAllString(s, "") }
