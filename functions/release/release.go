// Package release takes nodekeeper's marks off a Node when nothing needs them any more.
package release

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	r := releaser{env}
	return function.Function{
		Name:    "release",
		Summary: "Takes off the cordon, taint or label that nodekeeper set, once nothing needs it, and ends the surges of a drain that has stopped.",
		Takes:   []event.Type{event.NodeReleased},
		About:   function.Node,
		Remote:  true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get patch", "nodes"),
			kube.Allow("list", "nodedrains"),
			hooks.Rule(),
			kube.Allow("list patch delete", "pods"),
			kube.Allow("create", "pods/eviction"),
			kube.Allow("get", "replicasets"),
			kube.Allow("get", "deployments"),
			kube.Allow("get", "leases"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		Plan: r.plan,
	}
}

type releaser struct{ function.Env }

type state struct {
	node   *corev1.Node
	drains []*v1alpha1.NodeDrain
	// surges is the plan for the pods that are surged, if there are any.
	surges *function.Plan
	// stillSilent says that the Node's status may be from before the fence, and that its Lease has not been renewed since.
	stillSilent bool
	// backUnready says that the kubelet has come back since the fence, and reports that its node is not Ready.
	backUnready bool
}

const noMarks = "the node has no mark of nodekeeper's"

// leaseRecheck is for a source that watches no Leases, as after early failover has been turned off.
const leaseRecheck = 5 * time.Second

// read takes the Node and its pods first. A drain that they name is then missing only if it was deleted.
func (f releaser) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.node, err = nodes.Find(ctx, r, about)
	if s.node == nil {
		return s, err
	}
	surged, err := f.readSurged(ctx, r, about.Node)
	if err != nil || (len(surged) == 0 && !metav1.HasAnnotation(s.node.ObjectMeta, v1alpha1.AnnotationMarks)) {
		return s, err
	}
	if f.Cluster == "" {
		err = s.readKubelet(ctx, r)
	}
	if err != nil {
		return s, err
	}
	s.drains, err = drains.OfNode(ctx, r, f.Cluster, about.Node)
	if err != nil || len(surged) == 0 {
		return s, err
	}
	plan, err := f.endSurges(ctx, r, s, surged)
	s.surges = &plan
	return s, err
}

// readKubelet asks the Lease whether a fenced node's kubelet is back, if the Ready condition cannot tell. A node that is
// not Ready may need the release to become so, because the taint keeps away a network plugin that does not tolerate it.
func (s *state) readKubelet(ctx context.Context, r client.Reader) error {
	early, fencedAt := nodes.EarlyFence(s.node), nodes.FencedAt(s.node)
	unready := !nodes.Ready(s.node) && !nodes.Unreachable(s.node) && !fencedAt.IsZero()
	if !unready && (early == "" || !nodes.Ready(s.node)) {
		return nil
	}
	lease, err := nodes.ReadLease(ctx, r, s.node)
	s.stillSilent = lease.Renewal == early || lease.Renewal == "" || (unready && !lease.RenewedAfter(fencedAt))
	s.backUnready = unready && !s.stillSilent
	return err
}

func (f releaser) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	s, err := f.read(ctx, r, req.Data)
	if err != nil {
		return function.Plan{}, err
	}
	plan, err := f.releaseMarks(ctx, r, s, now)
	if s.surges != nil {
		plan.Object, plan.About = s.node, nodes.About(s.node)
		plan.Actions, plan.Waiting = append(s.surges.Actions, plan.Actions...), append(plan.Waiting, s.surges.Waiting...)
		plan.LookAgain(now.Add(surge.Recheck))
	}
	return plan, err
}

func (f releaser) releaseMarks(ctx context.Context, r client.Reader, s state, now time.Time) (function.Plan, error) {
	if s.node == nil {
		return function.Idle("there is no such Node"), nil
	}
	// Most nodes end here, and copying and comparing a Node is slow.
	if !hasOwnAnnotation(s.node) {
		return function.Idle(noMarks), nil
	}
	var holding []string
	after, removed, err := nodes.Release(s.node, func(h nodes.MarkOwner) bool {
		reason := f.stillOwns(s, h)
		if reason != "" {
			holding = append(holding, reason)
		}
		return reason == ""
	})
	if err != nil {
		return f.awaitRepairedMarks(s.node, err, now), nil
	}
	var unpassed []v1alpha1.Blocker
	if f.Cluster == "" {
		after, unpassed, err = hooks.KeepOut(ctx, r, s.node, after, now)
	}
	if err != nil {
		return function.Plan{}, err
	}
	if f.Cluster == "" && nodes.Ready(s.node) && !s.stillSilent {
		maps.DeleteFunc(after.Annotations, func(key, _ string) bool { return isOutageAnnotation(key) })
	}
	var names []string
	for _, m := range removed {
		names = append(names, string(m))
	}
	evidence := "nothing needs " + cmp.Or(text.List(names), "some of its annotations") + " any more"
	if len(unpassed) > 0 {
		evidence, holding = "it stays cordoned until its hooks have passed", append(holding, drains.Reasons(unpassed)...)
	}
	plan := function.Plan{
		Object: s.node, About: nodes.About(s.node), Idle: noMarks,
		Actions: function.Patch("release", s.node, after, evidence),
		Waiting: slices.Compact(slices.Sorted(slices.Values(holding))),
	}
	if s.stillSilent {
		plan.Again = now.Add(leaseRecheck)
	}
	return plan, nil
}

// stillOwns says why a holder still needs its marks, or is "" if it does not.
func (f releaser) stillOwns(s state, h nodes.MarkOwner) string {
	// If someone has uncordoned a drained node, its marks are removed at once. Otherwise their next cordon would be taken for nodekeeper's.
	keepsNode := func(d *v1alpha1.NodeDrain) bool {
		return h.IsDrain(drains.MarkOwner(d)) && drains.HoldsNode(d, s.node.Spec.Unschedulable)
	}
	switch {
	case h.Cluster != f.Cluster:
		return "another instance of nodekeeper holds the node"
	case h.Fence && s.stillSilent:
		return "the node stays out of service until its kubelet renews its Lease"
	case h.Fence && !nodes.Ready(s.node) && !s.backUnready:
		return "the node stays out of service until its kubelet is back"
	case slices.ContainsFunc(s.drains, keepsNode):
		return "NodeDrain " + h.Drain + " holds the node: delete it to release the node"
	}
	return ""
}

// awaitRepairedMarks calls a person, since nothing else knows what the damaged annotation listed.
func (f releaser) awaitRepairedMarks(node *corev1.Node, damage error, now time.Time) function.Plan {
	plan := function.Plan{Object: node, About: nodes.About(node), Waiting: []string{damage.Error()}}
	if note := writes.Explain(node, "release", plan.Waiting); len(note) > 0 && f.Cluster == "" {
		call := history.Call{About: node, What: "Release", Occasion: history.Daily("marks", now), Message: damage.Error()}
		plan.Actions = append([]function.Action{call.Action(now)}, note...)
	}
	return plan
}

func hasOwnAnnotation(node *corev1.Node) bool {
	for key := range node.Annotations {
		if key == v1alpha1.AnnotationMarks || isOutageAnnotation(key) {
			return true
		}
	}
	return false
}

func isOutageAnnotation(annotation string) bool {
	return annotation == v1alpha1.AnnotationPoweredOff || annotation == v1alpha1.AnnotationFailoverRoll ||
		annotation == v1alpha1.AnnotationNeedsPerson || strings.HasPrefix(annotation, v1alpha1.AnnotationPrefixWaiting)
}
