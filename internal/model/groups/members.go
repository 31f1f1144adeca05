package groups

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Members returns the group's nodes by name, and by group those that it selects but an older group has.
func Members(ctx context.Context, r client.Reader, all []*v1alpha1.NodeGroup, g *v1alpha1.NodeGroup) (members []*corev1.Node, lost map[string][]string, err error) {
	selector, valid := Selector(g)
	if !valid {
		return nil, nil, nil
	}
	var list corev1.NodeList
	if err := kube.List(ctx, r, &list, client.MatchingLabelsSelector{Selector: narrowing(selector)}); err != nil {
		return nil, nil, err
	}
	lost = map[string][]string{}
	for i := range list.Items {
		node := &list.Items[i]
		if owner := Owner(all, node); owner == g {
			members = append(members, node)
		} else if owner != nil && Selects(g, node) {
			lost[owner.Name] = append(lost[owner.Name], node.Name)
		}
	}
	slices.SortFunc(members, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return members, lost, nil
}

// narrowing keeps the requirements that the API server can be left to apply. It sees the labels
// that groups have given too, so one that excludes a label would hide members.
func narrowing(selector labels.Selector) labels.Selector {
	all, _ := selector.Requirements()
	return labels.NewSelector().Add(slices.DeleteFunc(slices.Clone(all), func(r labels.Requirement) bool {
		return r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist
	})...)
}

// Flagged reports whether the node's machine is to be replaced: someone has asked for that, or the group has picked it for its age.
func Flagged(g *v1alpha1.NodeGroup, node *corev1.Node) bool {
	return fact.Requests(node.Annotations, v1alpha1.AnnotationReplace) || PickedForAge(g, node)
}

// PickedForAge reports whether the status lists the node as expired. That no longer counts if maxAge has been raised since.
func PickedForAge(g *v1alpha1.NodeGroup, node *corev1.Node) bool {
	return slices.ContainsFunc(g.Status.Expired, func(n v1alpha1.NodeSince) bool { return n.Name == node.Name && TooOld(g, node, n.Since.Time) })
}

// TooOld reports whether the node is past the group's maxAge at that time.
func TooOld(g *v1alpha1.NodeGroup, node *corev1.Node, at time.Time) bool {
	return g.Spec.MaxAge != nil && !at.Before(node.CreationTimestamp.Add(g.Spec.MaxAge.Duration))
}

// UnclearRequests describes the node's annotations that seem to ask for something, but not in the documented form.
func UnclearRequests(node *corev1.Node) (unclear []string) {
	if fact.Of(node.Annotations, v1alpha1.AnnotationReplace) == fact.Unknown {
		unclear = append(unclear, fact.Quote(node.Annotations, v1alpha1.AnnotationReplace))
	}
	// A value with a digit may be the ID of an earlier boot, and so a request that has been served.
	request := fact.Word(node.Annotations[v1alpha1.AnnotationReboot])
	mayBeID := request == fact.Word(node.Status.NodeInfo.BootID) || (request != "1" && strings.ContainsAny(request, "0123456789"))
	if request != "" && !mayBeID && fact.Of(node.Annotations, v1alpha1.AnnotationReboot) != fact.No {
		unclear = append(unclear, fmt.Sprintf("%s=%.40q, which is not its boot ID", v1alpha1.AnnotationReboot, request))
	}
	return unclear
}

// NeedsUpdate reports whether the node's kubelet is at another version than its group's.
func NeedsUpdate(g *v1alpha1.NodeGroup, node *corev1.Node) bool {
	return AtOtherVersion(g, node) && (MatchesBuild(g) || !nodes.SameVersion(node.Status.NodeInfo.KubeletVersion, g.Spec.KubeletVersion))
}

// AtOtherVersion is NeedsUpdate, whether or not the group rolls out builds.
func AtOtherVersion(g *v1alpha1.NodeGroup, node *corev1.Node) bool {
	current := node.Status.NodeInfo.KubeletVersion
	return g.Spec.KubeletVersion != "" && current != "" && !nodes.AtVersion(current, g.Spec.KubeletVersion)
}

// MatchesBuild reports whether the group rolls out a change of build alone. One that an earlier release stored does
// so once it is edited, because an upgrade of nodekeeper must start no drain.
func MatchesBuild(g *v1alpha1.NodeGroup) bool {
	return g.Status.MatchesBuild || g.Status.ObservedGeneration != g.Generation
}

// RebootRequest identifies the request to reboot the node that stands now, or is "".
func RebootRequest(g *v1alpha1.NodeGroup, node *corev1.Node) string {
	if id := strings.TrimSpace(node.Annotations[v1alpha1.AnnotationReboot]); id != "" && strings.EqualFold(id, node.Status.NodeInfo.BootID) {
		return id
	}
	if request := ConditionRequest(g, node); !hasRebootedFor(node, request) {
		return request
	}
	return ""
}

// rebootedFor is the content of the annotation of that name. It is on the Node, because anyone may delete a completed NodeDrain.
type rebootedFor struct {
	Request string `json:"request"`
	// BootID is the boot that was to end.
	BootID string `json:"bootID"`
}

func rebootedForOf(node *corev1.Node) (stored rebootedFor) {
	_ = json.Unmarshal([]byte(node.Annotations[v1alpha1.AnnotationRebootedFor]), &stored) // A damaged one names no request.
	return stored
}

func hasRebootedFor(node *corev1.Node, request string) bool {
	stored := rebootedForOf(node)
	return stored.Request == request && stored.BootID != node.Status.NodeInfo.BootID
}

// NoteReboot records on a node that is about to reboot which request of its group's condition that serves, if any.
func NoteReboot(g *v1alpha1.NodeGroup, node *corev1.Node) {
	if request := ConditionRequest(g, node); request != "" && !hasRebootedFor(node, request) {
		nodes.Annotate(node, v1alpha1.AnnotationRebootedFor, rebootedFor{request, node.Status.NodeInfo.BootID})
	}
}

// ConditionRequest is the request that the group's rebootWhen condition makes, or "". It is known
// by when the condition became True, because that may well stay so for a while after the reboot.
func ConditionRequest(g *v1alpha1.NodeGroup, node *corev1.Node) string {
	if c := nodes.Condition(node, g.Spec.RebootWhen); c.Status == corev1.ConditionTrue {
		return string(c.Type) + " since " + text.Time(c.LastTransitionTime.Time)
	}
	return ""
}
