// Package announce tells other tools, and the owners of a node's pods, what nodekeeper is doing to the node.
package announce

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(function.Env) function.Function {
	return function.Function{
		Name:    "announce",
		Summary: "Keeps Kubernetes' lifecycle conditions on a Node in step with its drains, and tells its pods' owners of planned maintenance.",
		Takes:   []event.Type{event.NodeChanged},
		About:   function.Node,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get", "nodes"),
			kube.Allow("patch", "nodes/status"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("list", "pods"),
			kube.Allow("create", "events"),
		},
		Plan: function.Steps(read, decide),
	}
}

type state struct {
	node *corev1.Node
	// wanted has the message of each condition that should be True.
	wanted map[corev1.NodeConditionType]string
	// news has the Events for the pods' owners. They go out with a change to the condition MaintenancePlanned, and so only once.
	news []function.Action
}

func read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.node, err = nodes.Find(ctx, r, about)
	if s.node == nil {
		return s, err
	}
	all, err := drains.OfNode(ctx, r, "", about.Node)
	all = slices.DeleteFunc(all, func(d *v1alpha1.NodeDrain) bool { return len(conditionsOf(d, s.node)) == 0 })
	if len(all) == 0 {
		return s, err
	}
	s.wanted = map[corev1.NodeConditionType]string{}
	slices.SortFunc(all, drains.ByTurn)
	for _, d := range all {
		for _, t := range conditionsOf(d, s.node) {
			s.wanted[t] = cmp.Or(s.wanted[t], describe(d))
		}
	}
	planned := nodes.Condition(s.node, corev1.NodeMaintenancePlanned)
	if !nodes.IsOthers(planned) && planned.Message != describe(all[0]) {
		s.news, err = readNews(ctx, r, all[0])
	}
	return s, err
}

// readNews tells of a wait for a person, and of maintenance at a certain time. The pods of any other drain hear of it
// when they are evicted, a moment later.
func readNews(ctx context.Context, r client.Reader, d *v1alpha1.NodeDrain) (news []function.Action, _ error) {
	stuck := needPerson(d)
	if len(stuck) == 0 && d.Spec.NotBefore == nil && d.Spec.Deadline == nil {
		return nil, nil
	}
	onNode, err := pods.OnNode(ctx, r, d.Spec.NodeName)
	for _, pod := range pods.Filter(onNode, pods.Movable) {
		switch i := slices.IndexFunc(stuck, func(b v1alpha1.Blocker) bool { return eviction.Concerns(b, pod) }); {
		case len(stuck) == 0:
			news = append(news, writes.Tell(pod, string(corev1.NodeMaintenancePlanned), "plan to move", describe(d)))
		case i >= 0:
			news = append(news, writes.Tell(pod, string(v1alpha1.OutcomeNeedsPerson), "need a person for", drains.Explain(stuck[i])))
		case !slices.ContainsFunc(stuck, eviction.AboutPods):
			// The blocker's own words may name another tenant's pods.
			news = append(news, writes.Tell(pod, string(v1alpha1.OutcomeNeedsPerson), "need a person for",
				"it is to be moved by NodeDrain "+d.Name+", which waits: see `nodekeeper why "+d.Spec.NodeName+"`"))
		}
	}
	return news, err
}

// needPerson returns the blockers that waiting will not remove. Nothing goes on in a drain that has gone wrong.
func needPerson(d *v1alpha1.NodeDrain) []v1alpha1.Blocker {
	if drains.WentWrong(d) {
		return d.Status.Blockers
	}
	return drains.NeedPerson(d.Status.Blockers)
}

// conditionsOf returns the conditions that the drain makes True. A drain that is about to start has none yet, which saves a write.
func conditionsOf(d *v1alpha1.NodeDrain, node *corev1.Node) []corev1.NodeConditionType {
	switch state := drains.StateOf(d); {
	case d.Status.NodeUID != node.UID, state == drains.Queued && len(d.Status.Blockers) == 0 && d.Spec.NotBefore == nil:
		return nil
	case state == drains.Scheduled, state == drains.Queued:
		return []corev1.NodeConditionType{corev1.NodeMaintenancePlanned}
	case !drains.HoldsNode(d, node.Spec.Unschedulable):
		return nil
	case state == drains.Draining:
		return []corev1.NodeConditionType{corev1.NodeMaintenancePlanned, corev1.NodeDrainInProgress}
	case state == drains.Drained, state == drains.ActionDue:
		return []corev1.NodeConditionType{corev1.NodeMaintenancePlanned, corev1.NodeDrained}
	case state == drains.Finishing:
		return []corev1.NodeConditionType{corev1.NodeMaintenancePlanned, corev1.NodeDrained, corev1.NodeMaintenanceInProgress}
	}
	return []corev1.NodeConditionType{corev1.NodeMaintenancePlanned}
}

func describe(d *v1alpha1.NodeDrain) string {
	message := drains.ActionOf(d.Spec.Then).Disruption + " by NodeDrain " + d.Name
	if d.Spec.NotBefore != nil {
		message += ", not before " + text.Time(d.Spec.NotBefore.Time)
	}
	if d.Spec.Deadline != nil {
		message += ", with the deadline " + text.Time(d.Spec.Deadline.Time)
	}
	if stuck := needPerson(d); len(stuck) > 0 {
		message += ", which needs a person for " + text.Count(len(stuck), "blocker")
	}
	return strings.TrimSuffix(message+": "+text.Line(d.Spec.Reason), ": ")
}

func decide(s state, now time.Time) function.Plan {
	if s.node == nil {
		return function.Idle("there is no such Node")
	}
	plan := function.Plan{Object: s.node, About: nodes.About(s.node), Urgency: function.Soon, Idle: "the Node's lifecycle conditions are up to date"}
	conditions := s.conditions(now)
	if slices.Equal(conditions, s.node.Status.Conditions) {
		return plan
	}
	after := s.node.DeepCopy()
	after.Status.Conditions = conditions
	write := function.NewAction("report on", s.node, "its lifecycle conditions are out of date", func(ctx context.Context, c client.Client) error {
		return c.Status().Patch(ctx, after, client.StrategicMergeFrom(s.node, client.MergeFromWithOptimisticLock{}))
	})
	write.Quiet, write.Basis = true, write.Basis+fmt.Sprint(s.wanted)
	plan.Actions = append([]function.Action{write}, s.news...)
	return plan
}

// conditions returns the node's conditions as they should be. Another writer's stay as they are.
func (s state) conditions(now time.Time) []corev1.NodeCondition {
	conditions := slices.DeleteFunc(slices.Clone(s.node.Status.Conditions), func(c corev1.NodeCondition) bool {
		return nodes.IsOwn(c) && s.wanted[c.Type] == ""
	})
	for _, t := range nodes.LifecycleConditions {
		was := nodes.Condition(s.node, t)
		c := corev1.NodeCondition{
			Type: t, Status: corev1.ConditionTrue, Reason: nodes.OwnReason, Message: s.wanted[t],
			LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
		}
		if was.Status == c.Status {
			c.LastTransitionTime = was.LastTransitionTime
		}
		switch i := slices.Index(conditions, was); {
		case c.Message == "", nodes.IsOthers(was), was.Status == c.Status && was.Message == c.Message:
		case i < 0:
			conditions = append(conditions, c)
		default:
			conditions[i] = c
		}
	}
	return conditions
}
