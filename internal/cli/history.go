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
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func (o *operator) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "history [NODE]",
		Short: "Show each disruption: when, what, who asked, why, and how it ended",
		Long: `Show each drain, reboot, failover, fence, repair and reap, oldest first. An entry
outlives its NodeDrain and its Node.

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
		if len(args) == 0 || e.Spec.NodeName == nodeName(args[0]) {
			entries = append(entries, e.Spec)
		} else {
			others = append(others, e.Spec.NodeName)
		}
	}
	// The Node may be long gone, so a name that matches nothing is no error.
	if len(args) > 0 && len(entries) == 0 {
		none = "The history has nothing on " + nodeName(args[0]) + cmp.Or(text.Suggest(nodeName(args[0]), slices.Compact(others)), ".")
	}
	return show(o, entries, func(s *screen.Screen, entries []v1alpha1.NodeDisruptionSpec) {
		if len(entries) == 0 {
			s.Line(0, screen.Text(none))
		}
		for _, e := range entries {
			describeDisruption(s, e, clock())
		}
	})
}

var disruptionStyles = map[v1alpha1.Outcome]screen.Style{
	"Drained": screen.Good, "Completed": screen.Good, v1alpha1.OutcomeNodeReady: screen.Good, v1alpha1.OutcomeAssisted: screen.Good, v1alpha1.OutcomeApproved: screen.Good, v1alpha1.OutcomeDryRun: screen.Faint,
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
	if e.Outcome == v1alpha1.OutcomeDryRun {
		took = "so nothing was done"
	}
	s.Line(0, screen.Faint.Of("%s", text.Time(e.StartedAt.Time)), screen.Bold.Of("%s of %s:", e.What, node),
		cmp.Or(disruptionStyles[e.Outcome], screen.Warn).Of("%s", e.Outcome), screen.Text(took))
	for _, line := range [][2]string{{"who:", who}, {"why:", e.Reason}, {"outcome:", e.Message}} {
		if line[1] != "" {
			s.Line(2, screen.Faint.Of("%s", line[0]), screen.Text(line[1]))
		}
	}
}
