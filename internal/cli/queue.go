package cli

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// queue is what the node budget would say to a command's requests.
type queue struct {
	settings function.Settings
	// targets and requests go by the node's name. They are empty if the budget cannot be read.
	targets  map[string]*corev1.Node
	requests map[string]*v1alpha1.NodeDrain
	// queued lists the requests that would find no slot, even when the command's own post-drain actions have ended.
	queued map[string]v1alpha1.Blocker
	// slotsComeFree is set if another drain has a post-drain action, and so frees its slot by itself.
	slotsComeFree bool
	// returning names the nodes that other drains are rebooting or updating.
	returning []string
	// atOnce is how many of the requests would start at once.
	atOnce int
}

func (o *operator) readQueue(ctx context.Context, settings function.Settings, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) queue {
	q := queue{settings: settings, targets: map[string]*corev1.Node{}, requests: map[string]*v1alpha1.NodeDrain{}, queued: map[string]v1alpha1.Blocker{}}
	if spec.Urgent {
		q.atOnce = len(targets)
	}
	state, err := budget.Read(ctx, o.client, settings)
	if err != nil {
		return q
	}
	q.slotsComeFree = slices.ContainsFunc(state.Drains, func(d *v1alpha1.NodeDrain) bool { return drains.ActionOf(d.Spec.Then).Acts() && !drains.Finished(d) })
	q.returning = returning(state.Drains)
	together, started, now := state, 0, time.Now()
	for _, node := range targets {
		d := newRequest(node, spec)
		d.UID, d.CreationTimestamp.Time, d.Spec.NotBefore = types.UID(d.Name), now, nil
		q.targets[node.Name], q.requests[node.Name] = node, d
		if blocker := state.Admit(d, now).Blocker; blocker != nil {
			q.queued[node.Name] = *blocker
		}
		if together.Admit(d, now).Blocker == nil {
			started++
		}
		together.Drains = append(slices.Clip(together.Drains), d)
		if !drains.ActionOf(spec.Then).Acts() {
			state.Drains = together.Drains
		}
	}
	q.atOnce = started
	return q
}

func returning(all []*v1alpha1.NodeDrain) (names []string) {
	for _, d := range all {
		if drains.ActionOf(d.Spec.Then).Restarts() && drains.Started(d) && !drains.Finished(d) {
			names = append(names, d.Spec.NodeName)
		}
	}
	return names
}

// forecastStart adds what would keep each drain from starting. Without an installation to read, there is nothing to add.
func (o *operator) forecastStart(ctx context.Context, q queue, forecasts []forecast.Node) {
	env, snapshot := function.Env{Settings: q.settings, ServerVersion: o.client.ServerVersion}, kube.NewSnapshot(o.client)
	for i := range forecasts {
		predicted := &forecasts[i]
		node, d := q.targets[predicted.Name], q.requests[predicted.Name]
		if d == nil {
			continue
		}
		var feasibility drains.Feasibility
		prerequisites, err := drains.ReadPrerequisites(ctx, o.client, env, d, node)
		if err == nil {
			feasibility = prerequisites.Feasibility(d, node)
		}
		predicted.Way = feasibility.Way
		if feasibility.Refused != "" {
			predicted.Block(v1alpha1.Blocker{Reason: "CannotBeDone", Message: feasibility.Refused})
		}
		check := safety.Request{Env: env, Operation: safety.Forecast, Node: node, Drain: d, Now: time.Now()}
		if !drains.ActionOf(d.Spec.Then).Acts() {
			check.Operation = safety.Start
		}
		if objection, err := check.Check(ctx, snapshot); objection != nil && err == nil {
			predicted.Block(objection.Blocker)
		}
		forecastHooks(ctx, snapshot, q.settings.Namespace, d, node, predicted)
		if blocker, queued := q.queued[node.Name]; queued {
			blocker.Message = "it would be queued: " + blocker.Message
			if q.slotsComeFree {
				predicted.Risks = append(predicted.Risks, blocker)
			} else {
				predicted.Block(blocker)
			}
		}
	}
}

// forecastHooks leaves out what the user may not read.
func forecastHooks(ctx context.Context, r client.Reader, namespace string, d *v1alpha1.NodeDrain, node *corev1.Node, predicted *forecast.Node) {
	all, _ := hooks.List(ctx, r)
	points := []v1alpha1.HookPoint{v1alpha1.BeforeCordon, v1alpha1.AfterDrain, v1alpha1.BeforeRelease}
	if d.Spec.Urgent {
		points = points[2:]
	}
	for _, at := range points {
		for _, h := range all {
			if !(hooks.Check{At: at, Node: node, Then: d.Spec.Then}).Covers(h) || (at == v1alpha1.BeforeRelease && drains.ActionOf(d.Spec.Then).Removes()) {
				continue
			}
			if h.Spec.PodTemplate == "" {
				predicted.Hooks = append(predicted.Hooks, string(at)+", "+h.Name+" waits for `nodekeeper approve "+node.Name+"`")
				continue
			}
			predicted.Hooks = append(predicted.Hooks, string(at)+", "+h.Name+" runs the pod "+h.Spec.PodTemplate)
			template, err := kube.Find[corev1.PodTemplate](ctx, r, namespace, h.Spec.PodTemplate)
			if template == nil && err == nil {
				predicted.Block(v1alpha1.Blocker{
					Reason: hooks.ReasonPending, Object: text.Object(h), Fix: "create it, or correct the hook",
					Message: "hook " + h.Name + " cannot pass, because there is no PodTemplate " + namespace + "/" + h.Spec.PodTemplate,
				})
			}
		}
	}
}

func (o *operator) warn(message string) {
	o.notes.Line(0, screen.Warn.Of("warning:"), screen.Text(message))
}

// warnOfQueue tells a script, before it waits for ever, that a drain with then: Hold keeps its slot.
func (o *operator) warnOfQueue(ctx context.Context, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) {
	if drains.ActionOf(spec.Then).Acts() || spec.Urgent || len(targets) < 2 {
		return
	}
	const why = " will stay queued until you run `nodekeeper release` on a drained node, which keeps its slot in the node budget until then. " +
		"Drain fewer at once, or give --then or --urgent"
	settings, _ := o.settings(ctx)
	switch q := o.readQueue(ctx, settings.Settings, spec, targets); {
	case len(q.requests) == 0:
		o.warn("any of the " + text.Count(len(targets), "node") + " that do not fit in the node budget" + why)
	case len(q.queued) > 0:
		o.warn(text.List(slices.Sorted(maps.Keys(q.queued))) + why)
	}
}

// warnOfSurge comes before any request, because a drain that does not insist on a surge goes on without one.
func (o *operator) warnOfSurge(ctx context.Context, spec v1alpha1.NodeDrainSpec) {
	if settings, _ := o.settings(ctx); surge.ModeOf(spec, settings.Settings) != function.SurgeOff && o.lacksSurge(ctx) {
		o.warn("no pod can be surged, because " + eviction.NoRights + ": `nodekeeper check` has the fix")
	}
}

// lacksSurge reports whether nodekeeper is known to be installed with a role that may not patch pods.
func (o *operator) lacksSurge(ctx context.Context) bool {
	role, _ := kube.Find[rbacv1.ClusterRole](ctx, o.client, "", "nodekeeper-drain")
	return role != nil && !slices.ContainsFunc(role.Rules, func(r rbacv1.PolicyRule) bool {
		return slices.Contains(r.Resources, "pods") && slices.Contains(r.Verbs, "patch")
	})
}
