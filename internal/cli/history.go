package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func (o *operator) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "history [NODE | pod/NAMESPACE/NAME]",
		Short: "Show each disruption: when, what, who asked, why, and how it ended",
		Long: `Show each outage, drain, reboot, failover, fence, repair and reap, oldest first. An entry outlives its NodeDrain and its Node.

An outage runs from when the node fell silent until its workloads served again. It says where each pod went, and what the time was spent waiting for.

Who asked is marked (verified) if the API server authenticated that name, and (claimed) if not.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.history(cmd.Context(), args) },
	}
}

func (o *operator) history(ctx context.Context, args []string) error {
	if err := o.client.CheckInstalled(ctx, "NodeDisruption"); err != nil {
		return err
	}
	all, err := history.List(ctx, o.client)
	if err != nil {
		return err
	}
	entries, none := []v1alpha1.NodeDisruptionSpec{}, "The history is empty."
	var others []string
	for _, e := range all {
		if len(args) == 0 || e.Spec.NodeName == nodeName(args[0]) || hasPod(e.Spec, nodeName(args[0])) {
			entries = append(entries, e.Spec)
		} else {
			others = append(others, e.Spec.NodeName)
		}
	}
	// The Node may be long gone, so a name that matches nothing is no error.
	if len(args) > 0 && len(entries) == 0 {
		if _, err := o.node(ctx, args[0]); err == nil {
			others = nil
		}
		none = "The history has nothing on " + nodeName(args[0]) + cmp.Or(text.Suggest(nodeName(args[0]), slices.Compact(others)), ".")
	}
	return show(o, entries, func(s *screen.Screen, entries []v1alpha1.NodeDisruptionSpec) {
		if len(entries) == 0 {
			s.Line(0, screen.Text(none))
		}
		for _, e := range entries {
			if !slices.ContainsFunc(entries, func(outage v1alpha1.NodeDisruptionSpec) bool { return isStepOf(outage, e) }) {
				describeDisruption(s, e, clock())
				describeOutage(s, e, entries, clock())
			}
		}
	})
}

var disruptionStyles = map[v1alpha1.Outcome]screen.Style{
	"Drained": screen.Good, "Completed": screen.Good, v1alpha1.OutcomeNodeReady: screen.Good, v1alpha1.OutcomeAssisted: screen.Good, v1alpha1.OutcomeApproved: screen.Good, v1alpha1.OutcomeDryRun: screen.Faint,
	v1alpha1.OutcomeRecovered: screen.Good, v1alpha1.OutcomeDown: screen.Bad, v1alpha1.OutcomeNotRecovered: screen.Bad,
	"Failed": screen.Bad, "TimedOut": screen.Bad, v1alpha1.OutcomeStuck: screen.Bad, v1alpha1.OutcomeNeedsPerson: screen.Bad,
}

func describeDisruption(s *screen.Screen, e v1alpha1.NodeDisruptionSpec, now time.Time) {
	took := "for " + duration.HumanDuration(max(now.Sub(e.StartedAt.Time), 0)) + " so far"
	if e.Ended {
		took = "after " + duration.HumanDuration(max(e.ChangedAt.Sub(e.StartedAt.Time), 0))
	}
	node, who := e.NodeName, cmp.Or(e.RequestedBy, "unknown")+" (claimed)"
	if e.Verified {
		who = e.RequestedBy + " (verified)"
	}
	if e.Cluster != "" {
		node = e.Cluster + "/" + node
	}
	switch {
	case e.Outcome == v1alpha1.OutcomeDryRun:
		took = "so nothing was done"
	case e.Drain == "" && (e.Outcome == v1alpha1.OutcomeNeedsPerson || e.Outcome == v1alpha1.OutcomeApproved):
		took = "at that time"
	}
	s.Line(0, screen.Faint.Of("%s", text.Time(e.StartedAt.Time)), screen.Bold.Of("%s of %s:", e.What, node),
		cmp.Or(disruptionStyles[e.Outcome], screen.Warn).Of("%s", e.Outcome), screen.Text(took))
	if e.Outage != nil {
		who, e.Message = "", ""
	}
	for _, line := range [][2]string{{"who:", who}, {"why:", e.Reason}, {"outcome:", e.Message}} {
		if line[1] != "" {
			s.Line(2, screen.Faint.Of("%s", line[0]), screen.Text(line[1]))
		}
	}
}

// hasPod reports whether the entry is an outage of the pod, which is named like pod/shop/db-0.
func hasPod(e v1alpha1.NodeDisruptionSpec, name string) bool {
	return e.Outage != nil && slices.ContainsFunc(e.Outage.Pods, func(p v1alpha1.DownPod) bool {
		return name == "pod/"+p.Namespace+"/"+p.Name || name == "pod/"+p.Namespace+"/"+p.Replacement
	})
}

// isStepOf reports whether an entry is for something that was done about an outage, while its pods were down.
func isStepOf(outage, e v1alpha1.NodeDisruptionSpec) bool {
	during := !e.StartedAt.Before(&outage.StartedAt) && (!outage.Ended || !outage.ChangedAt.Before(&e.StartedAt))
	return outage.Outage != nil && e.Outage == nil && e.NodeUID == outage.NodeUID && e.Drain == "" && during
}

func describeOutage(s *screen.Screen, e v1alpha1.NodeDisruptionSpec, all []v1alpha1.NodeDisruptionSpec, now time.Time) {
	if e.Outage == nil {
		return
	}

	var moves, waits, steps []string
	for _, p := range e.Outage.Pods {
		moves = append(moves, p.Namespace+"/"+p.Name+": "+outages.Describe(e, p))
	}
	end := now
	if e.Ended {
		end = e.ChangedAt.Time
	}
	for _, wait := range slices.Backward(e.Outage.Waits) {
		if end.Sub(wait.Since.Time) >= time.Second {
			waits = slices.Insert(waits, 0, outages.Span(wait.Since.Time, end)+" for "+cmp.Or(wait.For, "nodekeeper"))
			end = wait.Since.Time
		}
	}
	for _, step := range slices.SortedStableFunc(slices.Values(all), byCause) {
		if isStepOf(e, step) {
			steps = append(steps, "after "+outages.Span(e.StartedAt.Time, step.StartedAt.Time)+", "+describeStep(step))
		}
	}
	if back := e.Outage.NodeBackAt; back != nil {
		steps = append(steps, "after "+outages.Span(e.StartedAt.Time, back.Time)+", the node was Ready again, or deleted")
	}
	s.Table(2, slices.Concat(
		screen.Labelled("pods:", screen.Plain, text.Cap(moves, rowsPerSection)...),
		screen.Labelled("waited:", screen.Plain, waits...),
		screen.Labelled("steps:", screen.Plain, steps...),
	))
}

// byCause orders the steps of one second: a call for a person, then a fence, and then a failover.
func byCause(a, b v1alpha1.NodeDisruptionSpec) int {
	rank := func(e v1alpha1.NodeDisruptionSpec) int {
		if e.Outcome == v1alpha1.OutcomeNeedsPerson {
			return -1
		}
		return slices.Index([]string{"Fence", "Failover"}, e.What)
	}
	return cmp.Or(a.StartedAt.Compare(b.StartedAt.Time), rank(a)-rank(b))
}

func describeStep(e v1alpha1.NodeDisruptionSpec) string {
	switch {
	case e.Outcome == v1alpha1.OutcomeNeedsPerson:
		return "a person was called: " + citation.ReplaceAllString(e.Message, "")
	case e.What == "Failover":
		return e.Message
	case !e.Verified:
		return e.What + " by " + e.RequestedBy + " (claimed): " + e.Reason
	}
	return e.What + ": " + e.Reason
}
