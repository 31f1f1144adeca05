package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/invalid"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

func describeNotRunning(s *screen.Screen, notRunning bool) {
	if notRunning {
		s.Line(0, screen.Bad.Of("nodekeeper is not running, so nothing below is being acted on."), screen.Text("`nodekeeper check` says more."))
		s.Gap()
	}
}

func describeOverview(s *screen.Screen, v overview) {
	describeNotRunning(s, v.NotRunning)
	head := [][]screen.Cell{
		{screen.Bold.Of("Nodes"), screen.Plain.Of("%d of %d Ready", v.readyMachines, v.Nodes-v.Virtual)},
		{screen.Bold.Of("Storm brake"), screen.Good.Of("off")},
	}
	if v.Virtual > 0 {
		head[0][1].Text += ", not counting " + text.Count(v.Virtual, "virtual node")
	}
	if v.Brake != "" {
		head[1][1] = screen.Bad.Of("%s", v.Brake)
	}
	if v.DryRun {
		head = slices.Insert(head, 0, []screen.Cell{screen.Bold.Of("Dry run"), screen.Warn.Of("on: nodekeeper only logs what it would do")})
	}
	for _, f := range v.Freezes {
		head = append(head, []screen.Cell{screen.Bold.Of("Frozen"), screen.Warn.Of("%s", f.Message)})
	}
	for i, l := range v.Budget {
		out, title := l.Out(), map[int]string{0: "Node budget"}[i]
		if line := fmt.Sprintf("%s has %d out, of %d allowed", l.Name, len(out), l.Max); len(out) > 0 {
			head = append(head, []screen.Cell{screen.Bold.Of("%s", title), screen.Text(line + ": " + text.List(out))})
		} else if i == 0 {
			head = append(head, []screen.Cell{screen.Bold.Of("%s", title), screen.Text(line)})
		}
	}
	if v.Delivery != "" {
		head = append(head, []screen.Cell{screen.Bold.Of("Delivery"), screen.Bad.Of("failing: %s", v.Delivery)})
	}
	if len(v.ReadyOrphans) > 0 {
		head = append(head, []screen.Cell{screen.Bold.Of("Orphans"), screen.Warn.Of("Ready, but with no machine: %s", text.List(v.ReadyOrphans))})
	}
	for _, cause := range slices.Sorted(maps.Keys(v.Unanswered))[:min(2, len(v.Unanswered))] {
		head = append(head, []screen.Cell{screen.Bold.Of("Provider"), screen.Bad.Of("%s: %s", text.List(v.Unanswered[cause]), cause)})
	}
	if more := len(v.Unanswered) - 2; more > 0 {
		head = append(head, []screen.Cell{screen.Text(""), screen.Faint.Of("and %s: -o yaml lists them", text.Count(more, "more error"))})
	}
	if len(v.Unclaimed) > 0 {
		head = append(head, []screen.Cell{screen.Bold.Of("Unclaimed"), screen.Warn.Of("the provider does not manage %s", text.List(v.Unclaimed))})
	}
	s.Table(0, head)

	section(s, screen.Header("FAILED NODE", "FOR", "MACHINE", ""), v.Failed, func(n failedNode) []screen.Cell {
		return []screen.Cell{screen.Bad.Of("%s", n.Name), screen.Text(age(n.Since, v.now)), screen.Text(cmp.Or(string(n.Machine), "-")), screen.Text(n.Note)}
	})
	section(s, screen.Header("UNHEALTHY NODE", "POLICY", "STATE", ""), v.Unhealthy, func(n unhealthy) []screen.Cell {
		return []screen.Cell{screen.Warn.Of("%s", cmp.Or(n.Node, "-")), screen.Text(n.Policy), screen.Text(cmp.Or(string(n.State), "-")), screen.Text(n.Message)}
	})
	section(s, screen.Header("HOOK FOR", "AT", ""), v.Hooks, func(run hookRun) []screen.Cell {
		return []screen.Cell{screen.Text(run.Node), screen.Text(string(run.At)), screen.Text(run.Message)}
	})
	section(s, screen.Header("ASSISTED POD", "NODE", "FOR", "EVICTOR"), v.Assisted, func(p assistedPod) []screen.Cell {
		return []screen.Cell{screen.Text(p.Pod), screen.Text(p.Node), screen.Text(age(p.Since, v.now)), screen.Text(p.Evictor)}
	})
	section(s, screen.Header("DRAIN OF", "THEN", "PHASE", "LEFT", ""), v.Drains, func(d drainSummary) []screen.Cell {
		left := "-"
		if d.PodsLeft != nil {
			left = fmt.Sprint(*d.PodsLeft)
		}
		return []screen.Cell{screen.Text(d.Node), screen.Text(string(d.Then)), phaseStyles[d.Phase].Of("%s", d.Phase), screen.Text(left), screen.Text(d.Blocker)}
	})
	section(s, screen.Header("GROUP", "STATE", "READY", "OUTDATED", ""), v.Groups, func(g groupSummary) []screen.Cell {
		return []screen.Cell{
			screen.Text(g.Name), groupStyles[g.State].Of("%s", cmp.Or(g.State, "-")), screen.Plain.Of("%d/%d", g.Ready, g.Nodes),
			screen.Plain.Of("%d", g.Outdated), screen.Text(strings.Join(g.Waiting[:min(1, len(g.Waiting))], "")),
		}
	})
	section(s, screen.Header("INVALID OBJECT", ""), v.Invalid, func(obj invalid.Object) []screen.Cell {
		return []screen.Cell{screen.Bad.Of("%s %s", obj.Kind, obj.Name), screen.Text(obj.Cause)}
	})
	section(s, screen.Header("WARNING ON", ""), v.Warnings, func(w objectWarning) []screen.Cell {
		return []screen.Cell{screen.Warn.Of("%s", w.Object), screen.Text(w.Message)}
	})
	describeCaveat(s, v.Caveat)
}

func age(t, now time.Time) string { return duration.ShortHumanDuration(max(now.Sub(t), 0)) }

func describeCaveat(s *screen.Screen, caveat string) {
	if caveat != "" {
		s.Gap()
		s.Line(0, screen.Faint.Of("%s", caveat))
	}
}

func section[T any](s *screen.Screen, header []screen.Cell, items []T, row func(T) []screen.Cell) {
	if len(items) == 0 {
		return
	}
	rows := [][]screen.Cell{header}
	for _, item := range items[:min(len(items), rowsPerSection)] {
		rows = append(rows, row(item))
	}
	if more := len(items) - rowsPerSection; more > 0 {
		rows = append(rows, []screen.Cell{screen.Faint.Of("and %d more: -o yaml lists them", more)})
	}
	s.Gap()
	s.Table(0, rows)
}
