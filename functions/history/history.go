// Package history keeps the NodeDisruptions up to date, and few. The functions that disrupt a node write them first.
package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// Past maxEntries or maxPerNode, the oldest go. The second keeps one flapping node from pushing all others out.
	maxEntries, maxPerNode = 2000, 50
	maxAge                 = 90 * 24 * time.Hour
	// stuckAfter is how long a drain may go with no pod leaving before it counts as stuck.
	stuckAfter = 10 * time.Minute
	// maxWrites keeps a step short. The next does the rest.
	maxWrites = 200
)

// New returns the function.
func New(function.Env) function.Function {
	return function.Function{
		Name:    "history",
		Summary: "Notes in the history how each disruption stands or has ended, and removes the oldest entries.",
		Takes:   []event.Type{event.HistoryDue},
		About:   function.Cluster,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("list create patch delete", "nodedisruptions"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("list", "nodehealthpolicies"),
			kube.Allow("get list", "nodes"),
		},
		Plan: function.Steps(read, decide),
	}
}

type state struct {
	entries []v1alpha1.NodeDisruption
	drains  v1alpha1.NodeDrainList
	// needPerson has, by the name of its hold, the message of each node that a health policy has given up on.
	needPerson map[string]string
	// nodes is read only if an entry waits for its node to be Ready.
	nodes nodes.States
	// fencedEarly has those that are down, although they read Ready.
	fencedEarly sets.Set[string]
}

// read takes the entries first. A drain that one names is then missing only if it was deleted.
func read(ctx context.Context, r client.Reader, _ event.Data) (s state, err error) {
	s.entries, err = history.List(ctx, r)
	if err != nil {
		return s, err
	}
	err = kube.List(ctx, r, &s.drains)
	if err != nil {
		return s, err
	}
	policies, err := health.List(ctx, r)
	s.needPerson = map[string]string{}
	for _, p := range policies {
		for _, n := range p.Status.Nodes {
			if n.Hold != nil && health.NeedsPerson(n) {
				s.needPerson[n.Hold.Name] = n.Message
			}
		}
	}
	if err == nil && slices.ContainsFunc(s.entries, awaitsNode) {
		err = s.readNodes(ctx, r)
	}
	return s, err
}

func awaitsNode(e v1alpha1.NodeDisruption) bool {
	return e.Spec.Outcome == v1alpha1.OutcomeNodeNotReady
}

func (s *state) readNodes(ctx context.Context, r client.Reader) (err error) {
	s.fencedEarly = sets.New[string]()
	s.nodes, err = nodes.ReadStates(ctx, r, labels.Everything(), kube.Live)
	if err != nil {
		return err
	}
	for _, e := range s.entries {
		if !awaitsNode(e) || !s.nodes[e.Spec.NodeName].Ready {
			continue
		}
		node, err := kube.Find[corev1.Node](ctx, r, "", e.Spec.NodeName)
		if err != nil {
			return err
		}
		if node != nil && nodes.EarlyFence(node) != "" {
			s.fencedEarly.Insert(node.Name)
		}
	}
	return nil
}

func decide(s state, now time.Time) function.Plan {
	plan, stored := function.Idle("the history is up to date"), map[string]*v1alpha1.NodeDisruption{}
	for i := range s.entries {
		stored[s.entries[i].Name] = &s.entries[i]
	}
	current := sets.New[string]()
	for i := range s.drains.Items {
		d := &s.drains.Items[i]
		current.Insert(drains.EntryName(d))
		if entry := s.entryOf(d, &plan, now); entry != nil {
			plan.Actions = append(plan.Actions, update(stored[entry.Name], entry)...)
		}
	}
	perNode, kept := map[string]int{}, current.Len()
	for _, e := range slices.Backward(s.entries) {
		// The entry of a drain that still exists, or of a node that is still down, would only be made again.
		if current.Has(e.Name) || (e.Spec.Outage != nil && e.Spec.Outage.NodeBackAt == nil && now.Before(e.Spec.StartedAt.Add(maxAge))) {
			continue
		}
		expires := e.Spec.ChangedAt.Add(maxAge)
		perNode[e.Spec.NodeName]++
		if perNode[e.Spec.NodeName] > maxPerNode || kept >= maxEntries || !now.Before(expires) {
			plan.Actions = append(plan.Actions, function.Delete("remove", &e, "it is one of the oldest"))
			continue
		}
		kept++
		plan.LookAgain(expires)
		plan.Actions = append(plan.Actions, update(&e, s.ended(e, now))...)
	}
	plan.Actions, plan.Urgency = plan.Actions[:min(len(plan.Actions), maxWrites)], function.Soon
	for i := range plan.Actions {
		plan.Actions[i].Independent, plan.Actions[i].Quiet, plan.Actions[i].InDryRun = true, true, true
	}
	return plan
}

// entryOf adds what the drain's phase does not say: that it is stuck, or that its node needs a person.
func (s state) entryOf(d *v1alpha1.NodeDrain, plan *function.Plan, now time.Time) *v1alpha1.NodeDisruption {
	entry, status := drains.Entry(d, now), d.Status
	if entry == nil {
		return nil
	}
	since := status.HeldSince
	if status.Progress != nil {
		since = cmp.Or(since, &status.Progress.ChangedAt)
	}
	if len(drains.NeedPerson(status.Blockers)) > 0 {
		since = cmp.Or(since, &entry.Spec.StartedAt)
	}
	switch message, needsPerson := s.needPerson[d.Name]; {
	case needsPerson:
		entry.Spec.Outcome, entry.Spec.Message, entry.Spec.Ended = v1alpha1.OutcomeNeedsPerson, text.Cut(message, 600), true
		entry.Spec.ChangedAt = metav1.NewTime(now)
	case entry.Spec.Ended, since == nil, len(status.Blockers) == 0:
	case status.Blockers[0].Reason == safety.ReasonFrozen, status.Blockers[0].Reason == eviction.ReasonDelay:
	// The function hook has called a person already.
	case status.Blockers[0].Reason == hooks.ReasonApproval:
	case now.Before(since.Add(patience(status.Blockers[0]))):
		plan.LookAgain(since.Add(patience(status.Blockers[0])))
	default:
		entry.Spec.Outcome, entry.Spec.Message = v1alpha1.OutcomeStuck, text.Cut(drains.Explain(status.Blockers[0]), 600)
	}
	return entry
}

// patience is short for a blocker that only a person can remove.
func patience(b v1alpha1.Blocker) time.Duration {
	if b.NeedsPerson {
		return time.Minute
	}
	return stuckAfter
}

// ended returns an entry that has no NodeDrain, as it stands now.
func (s state) ended(e v1alpha1.NodeDisruption, now time.Time) *v1alpha1.NodeDisruption {
	switch node, exists := s.nodes[e.Spec.NodeName]; {
	case e.Spec.Ended, e.Spec.Outage != nil:
		return &e
	case e.Spec.Outcome != v1alpha1.OutcomeNodeNotReady:
		e.Spec.Outcome, e.Spec.Message = v1alpha1.OutcomeCancelled, "its NodeDrain was deleted while it was "+string(e.Spec.Outcome)
	case !exists:
		e.Spec.Outcome = v1alpha1.OutcomeNodeDeleted
	case node.Ready && !s.fencedEarly.Has(e.Spec.NodeName):
		e.Spec.Outcome = v1alpha1.OutcomeNodeReady
	default:
		return &e
	}
	e.Spec.Ended, e.Spec.ChangedAt = true, metav1.NewTime(now)
	return &e
}

// update returns the action that stores after, if its outcome or its reason is new. Before is nil if there is no entry yet.
func update(before, after *v1alpha1.NodeDisruption) []function.Action {
	evidence := "the " + after.Spec.What + " of " + after.Spec.NodeName + " is " + string(after.Spec.Outcome)
	switch {
	case before == nil:
		return []function.Action{function.NewAction("report on", after, evidence, func(ctx context.Context, c client.Client) error { return history.Write(ctx, c, after) })}
	case before.Spec.Outcome == after.Spec.Outcome && before.Spec.Reason == after.Spec.Reason:
		return nil
	}
	// The resourceVersion keeps this from undoing what the drain's own step has written since.
	patched := before.DeepCopy()
	patched.Spec.Reason = after.Spec.Reason
	if before.Spec.Outcome != after.Spec.Outcome {
		patched.Spec = after.Spec
	}
	return function.Patch("report on", before, patched, evidence)
}
