package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/functions/scale"
	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// assumedDrain is how long a drain is taken to last when the history has none like it.
const assumedDrain = 10 * time.Minute

// rollout is the forecast for a NodeGroup.
type rollout struct {
	Group  string `json:"group"`
	Paused bool   `json:"paused,omitempty"`
	// Stopped says why nothing goes on until a person has acted.
	Stopped string  `json:"stopped,omitempty"`
	Batches []batch `json:"batches"`
	// Windows lists those in which batches start.
	Windows []opening `json:"windows,omitempty"`
	EndsAt  time.Time `json:"endsAt,omitzero"`
	// OpenEnded says that EndsAt is only the earliest, because something may block a batch for any time.
	OpenEnded bool `json:"openEnded,omitempty"`
	// NoHistory names the actions whose times are assumed.
	NoHistory []string `json:"noHistory,omitempty"`
	// Left names the nodes that get no turn as things stand, and Waiting says why.
	Left    []string `json:"left,omitempty"`
	Waiting []string `json:"waiting,omitempty"`

	now time.Time
}

type opening struct {
	Opens  time.Time `json:"opens"`
	Closes time.Time `json:"closes"`
}

// batch is the nodes that are out together.
type batch struct {
	Nodes []string `json:"nodes"`
	// What is the disruption, as the history calls it.
	What   string    `json:"what"`
	Domain string    `json:"domain,omitempty"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	// Blockers need a person. Waits end by themselves, and Risks block nothing.
	Blockers []v1alpha1.Blocker `json:"blockers,omitempty"`
	Waits    []v1alpha1.Blocker `json:"waits,omitempty"`
	Risks    []v1alpha1.Blocker `json:"risks,omitempty"`

	drains   []*v1alpha1.NodeDrain
	firstEnd time.Time
}

func (o *operator) planGroup(ctx context.Context, name string) error {
	if err := o.client.CheckInstalled(ctx, "NodeGroup"); err != nil {
		return err
	}
	g, groupNodes, err := o.group(ctx, name)
	if err != nil {
		return err
	}
	if err := groups.Validate(g); err != nil {
		return fmt.Errorf("NodeGroup %s is not valid, so it does nothing: %w", g.Name, err)
	}
	settings, _ := o.settings(ctx)
	r, err := o.forecastRollout(ctx, settings.Settings, g, groupNodes)
	if err == nil && len(r.Batches) > 0 {
		err = o.forecastBatches(ctx, settings.Settings, r, groupNodes)
	}
	if err == nil {
		err = show(o, r, describeRollout)
	}
	if err == nil && (len(r.Left) > 0 || r.Stopped != "" || slices.ContainsFunc(r.Batches, func(b batch) bool { return len(b.Blockers) > 0 })) {
		return wouldBlock
	}
	return err
}

// forecastRollout returns the order and the times.
func (o *operator) forecastRollout(ctx context.Context, settings function.Settings, g *v1alpha1.NodeGroup, groupNodes []*corev1.Node) (*rollout, error) {
	r := &rollout{Group: g.Name, Paused: g.Spec.Paused, Batches: []batch{}, now: clock()}
	entries, err := history.List(ctx, o.client)
	if err != nil {
		return nil, err
	}
	past := pastDrains(entries, g, groupNodes)
	takes := func(d *v1alpha1.NodeDrain) time.Duration {
		what := drains.ActionOf(d.Spec.Then).Disruption
		took := cmp.Or(median(past[what+" "+d.Spec.NodeName]), median(past[what]))
		if took == 0 && drains.GroupOf(d) == g.Name && !slices.Contains(r.NoHistory, what) {
			r.NoHistory = append(r.NoHistory, what)
		}
		return cmp.Or(took, assumedDrain)
	}
	played, err := scale.Forecast(ctx, o.client, function.Env{Settings: settings, ServerVersion: o.client.ServerVersion}, g.Name, r.now, takes)
	for _, turn := range played.Turns {
		r.add(g, turn, groups.MaxUnavailable(g, len(groupNodes)))
	}
	r.Stopped, r.Left = played.Stopped, played.Left
	if len(r.Left) > 0 {
		r.Waiting = played.Waiting
	}
	return r, err
}

// pastDrains returns how long the group's drains have taken, by what they were, and by that and their node.
func pastDrains(entries []v1alpha1.NodeDisruption, g *v1alpha1.NodeGroup, groupNodes []*corev1.Node) map[string][]time.Duration {
	past, names := map[string][]time.Duration{}, sets.New[string]()
	for _, node := range groupNodes {
		names.Insert(node.Name)
	}
	for _, entry := range entries {
		e := entry.Spec
		finished := e.Ended && (e.Outcome == v1alpha1.Outcome(v1alpha1.PhaseCompleted) || e.Outcome == v1alpha1.Outcome(v1alpha1.PhaseDrained))
		if finished && e.Cluster == "" && (names.Has(e.NodeName) || e.RequestedBy == text.Object(g)) {
			took := max(e.ChangedAt.Sub(e.StartedAt.Time), time.Second)
			past[e.What], past[e.What+" "+e.NodeName] = append(past[e.What], took), append(past[e.What+" "+e.NodeName], took)
		}
	}
	return past
}

func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[(len(times)-1)/2]
}

// add puts a turn in the last batch if it overlaps with each of that batch's own, and otherwise starts another.
func (r *rollout) add(g *v1alpha1.NodeGroup, turn *scale.Turn, atOnce int) {
	what, n := drains.ActionOf(turn.Drain.Spec.Then).Disruption, len(r.Batches)
	if n == 0 || !r.Batches[n-1].takes(turn, what, atOnce) {
		r.Batches = append(r.Batches, batch{What: what, Domain: turn.Domain, Start: turn.Start.UTC().Truncate(time.Second)})
	}
	b := &r.Batches[len(r.Batches)-1]
	b.Nodes, b.drains = append(b.Nodes, turn.Drain.Spec.NodeName), append(b.drains, turn.Drain)
	b.End = slices.MaxFunc([]time.Time{b.End, turn.End.UTC().Truncate(time.Second)}, time.Time.Compare)
	if b.firstEnd.IsZero() || turn.End.Before(b.firstEnd) {
		b.firstEnd = turn.End
	}
	if turn.Busy != nil && turn.Busy.NeedsPerson {
		b.Blockers = appendNew(b.Blockers, *turn.Busy)
		r.OpenEnded = true
	} else if turn.Busy != nil {
		b.Waits = append(b.Waits, v1alpha1.Blocker{
			Reason: turn.Busy.Reason, Object: turn.Busy.Object, Owner: turn.Busy.Owner, Message: turn.Drain.Spec.NodeName + " is busy, because " + turn.Busy.Message,
			Fix: "wait for it to finish, and the node goes then; or change spec.rollout.patience",
		})
	}
	// The forecast cannot tell when something that already blocks a drain will end.
	for _, blocker := range turn.Drain.Status.Blockers {
		if blocker.NeedsPerson {
			b.Blockers, r.OpenEnded = appendNew(b.Blockers, blocker), true
		} else if blocker.Reason == eviction.ReasonOptOut {
			b.Waits, r.OpenEnded = appendNew(b.Waits, blocker), true
		}
	}
	if turn.NoSlot != nil {
		b.Blockers = append(b.Blockers, *turn.NoSlot)
	}
	r.EndsAt, r.OpenEnded = slices.MaxFunc([]time.Time{r.EndsAt, b.End}, time.Time.Compare), r.OpenEnded || turn.Open || turn.NoSlot != nil
	opens, closes := groups.Opening(g, turn.Start)
	if window := (opening{opens.UTC(), closes.UTC()}); !opens.IsZero() && !slices.Contains(r.Windows, window) {
		r.Windows = append(r.Windows, window)
	}
}

func (b batch) takes(turn *scale.Turn, what string, atOnce int) bool {
	return len(b.Nodes) < atOnce && turn.Start.Before(b.firstEnd) && turn.Domain == b.Domain && what == b.What
}

// forecastBatches adds what would happen to the pods, and what else each drain must pass.
func (o *operator) forecastBatches(ctx context.Context, settings function.Settings, r *rollout, groupNodes []*corev1.Node) error {
	q := queue{settings: settings, targets: map[string]*corev1.Node{}, requests: map[string]*v1alpha1.NodeDrain{}}
	for _, node := range groupNodes {
		q.targets[node.Name] = node
	}
	req := forecast.Request{Settings: settings, CannotSurge: o.lacksSurge(ctx)}
	var owners []*batch
	for i := range r.Batches {
		// Under a short maxAge, a machine that has yet to be ordered can have a turn.
		existing := slices.DeleteFunc(slices.Clone(r.Batches[i].drains), func(d *v1alpha1.NodeDrain) bool { return q.targets[d.Spec.NodeName] == nil })
		for _, d := range existing {
			req.Spec, req.Nodes, owners = d.Spec, append(req.Nodes, d.Spec.NodeName), append(owners, &r.Batches[i])
			q.requests[d.Spec.NodeName] = cmp.Or(q.requests[d.Spec.NodeName], d)
		}
		if len(existing) > 0 {
			req.Batches = append(req.Batches, existing)
		}
	}
	result, err := forecast.Make(ctx, o.client, req, r.now)
	if err != nil || len(result.Nodes) != len(owners) {
		return err
	}
	o.forecastStart(ctx, q, result.Nodes)
	for i, node := range result.Nodes {
		b := owners[i]
		b.Blockers, b.Risks = appendNew(b.Blockers, node.Blockers...), appendNew(b.Risks, node.Risks...)
		for _, hook := range node.Hooks {
			b.Waits = appendNew(b.Waits, v1alpha1.Blocker{Reason: hooks.ReasonPending, Message: "hook: " + hook})
		}
		r.OpenEnded = r.OpenEnded || len(b.Blockers) > 0
	}
	return nil
}

func appendNew(list []v1alpha1.Blocker, more ...v1alpha1.Blocker) []v1alpha1.Blocker {
	for _, b := range more {
		if !slices.ContainsFunc(list, func(known v1alpha1.Blocker) bool { return known.Message == b.Message }) {
			list = append(list, b)
		}
	}
	return list
}
