package cli

import (
	"math"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

// timelineWidth leaves room for the nodes' names in 80 columns.
const timelineWidth = 20

// end says when the rollout should be over.
func (r *rollout) end() string {
	left := duration.HumanDuration(max(r.EndsAt.Sub(r.now), 0))
	switch {
	case r.Paused || r.Stopped != "":
		return "it would take about " + left + " from when it goes on"
	case r.OpenEnded:
		return "about " + left + " left, plus however long it waits"
	}
	return "about " + left + " left, so it should end at " + text.Time(r.EndsAt)
}

func describeRollout(s *screen.Screen, r *rollout) {
	turns := 0
	for _, b := range r.Batches {
		turns += len(b.Nodes)
	}
	switch {
	case turns > 0:
		s.Line(0, screen.Bold.Of("%s:", r.Group), screen.Plain.Of("%s in %s; %s", text.Count(turns, "drain"), text.Count(len(r.Batches), "batch"), r.end()))
	case len(r.Left) == 0:
		s.Line(0, screen.Bold.Of("%s:", r.Group), screen.Good.Of("no node needs a reboot, an update or replacing"))
	default:
		s.Line(0, screen.Bold.Of("%s:", r.Group), screen.Bad.Of("no node can take its turn"))
	}
	if r.Paused {
		s.Line(2, screen.Warn.Of("!"), screen.Text("the group is paused, and is shown as if spec.paused were set to false now"))
	}
	if r.Stopped != "" {
		s.Line(2, screen.Bad.Of("✗"), screen.Text(r.Stopped))
	}
	if turns > 0 {
		s.Gap()
		r.describeBatches(s)
	}
	if len(r.Left) > 0 {
		s.Gap()
		s.Line(0, screen.Bold.Of("No turn:"), screen.Text(text.List(r.Left)))
	}
	for _, reason := range text.Cap(r.Waiting, rowsPerSection) {
		s.Line(2, screen.Bad.Of("✗"), screen.Text(reason))
	}
	switch {
	case len(r.NoHistory) > 0:
		describeCaveat(s, "The history has no "+strings.Join(r.NoHistory, " or ")+" of these nodes, so each is taken to last "+text.Duration(assumedDrain)+".")
	case turns > 0:
		describeCaveat(s, "The times are from the history of these nodes.")
	}
}

func (r *rollout) describeBatches(s *screen.Screen) {
	const clockFormat = "Mon 02 Jan 15:04Z"
	windows, digits := r.Windows, len(strconv.Itoa(len(r.Batches)))
	for i, b := range r.Batches {
		for len(windows) > 0 && !windows[0].Opens.After(b.Start) {
			s.Line(0, screen.Faint.Of("window from %s to %s", windows[0].Opens.Format(clockFormat), windows[0].Closes.Format(clockFormat)))
			windows = windows[1:]
		}
		what := b.What + " " + strings.Join(b.Nodes, ", ")
		if b.Domain != "" {
			what += " (" + b.Domain + ")"
		}
		s.Line(0, screen.Bold.Of("%0*d", digits, i+1), screen.Text(b.Start.Format(clockFormat)), r.bar(b), screen.Text(what))
		describeBlockers(s, screen.Bad.Of("✗"), b.Blockers)
		describeBlockers(s, screen.Warn.Of("…"), b.Waits)
		describeBlockers(s, screen.Warn.Of("!"), b.Risks)
	}
}

// bar shows where the batch lies between the start of the first and the end of the last.
func (r *rollout) bar(b batch) screen.Cell {
	column := func(t time.Time) int {
		return int(math.Round(timelineWidth * t.Sub(r.Batches[0].Start).Seconds() / max(r.EndsAt.Sub(r.Batches[0].Start).Seconds(), 1)))
	}
	from := min(max(column(b.Start), 0), timelineWidth-1)
	to := min(max(column(b.End), from+1), timelineWidth)
	style := screen.Good
	if len(b.Blockers) > 0 {
		style = screen.Bad
	}
	return style.Of("%s", strings.Repeat("░", from)+strings.Repeat("█", to-from)+strings.Repeat("░", timelineWidth-to))
}
