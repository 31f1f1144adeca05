package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const (
	refreshEvery = 200 * time.Millisecond
	// warnAfter is when the user is told that nothing has picked the request up. giveUpAfter also covers a cold start and a PingSource.
	warnAfter, giveUpAfter = 5 * time.Second, 30 * time.Second
	interrupted            = exitCode(130)
)

// progress is the drains that one command follows.
type progress struct {
	drains    []*v1alpha1.NodeDrain
	cancelled map[string]bool
	began     time.Time
	// refreshErr is why the last refresh failed. The drains go on regardless, so the command does too.
	refreshErr error
	printed    map[string]string
}

func (o *operator) follow(ctx context.Context, requested []*v1alpha1.NodeDrain, wait bool) error {
	p := &progress{drains: requested, cancelled: map[string]bool{}, printed: map[string]string{}, began: clock()}
	for p.draw(o.notes); wait && !p.over() && !p.ignoredFor(giveUpAfter) && !p.leftByDryRun(); p.draw(o.notes) {
		select {
		case <-ctx.Done():
			o.notes.Gap()
			o.notes.Line(0, screen.Warn.Of("Detached. The cluster goes on with the drain."))
			p.advise(o.notes)
			return interrupted
		case <-time.After(refreshEvery):
		}
		all, err := drains.List(ctx, o.client, "")
		p.refreshErr = err
		if err == nil {
			p.update(all)
		} else if ctx.Err() != nil {
			p.refreshErr = nil
		}
	}
	err := show(o, p.list(), func(s *screen.Screen, _ v1alpha1.NodeDrainList) { p.conclude(s) })
	switch {
	case err != nil || !wait:
		return err
	case !p.over():
		const askAgain = "to have it carried out, run `nodekeeper drain` again once NODEKEEPER_DRY_RUN is off"
		s, _ := o.settings(ctx)
		if s.DryRun {
			return errors.New("nodekeeper is in a dry run, so it has not acted on the request\n" + askAgain)
		}
		if p.leftByDryRun() {
			return errors.New("a dry run saw the request, so it waits\n" + askAgain)
		}
		return fmt.Errorf("nodekeeper is not running: nothing has picked the request up in %s\nit stays, and is acted on when nodekeeper starts", giveUpAfter)
	case slices.ContainsFunc(p.drains, func(d *v1alpha1.NodeDrain) bool { return !drains.Succeeded(d) }):
		return exitCode(1)
	}
	return nil
}

func (p *progress) update(all []*v1alpha1.NodeDrain) {
	for i, d := range p.drains {
		if j := slices.IndexFunc(all, func(fresh *v1alpha1.NodeDrain) bool { return fresh.UID == d.UID }); j >= 0 {
			p.drains[i] = all[j]
		} else if !drains.Finished(d) {
			p.cancelled[d.Name] = true
		}
	}
}

func (p *progress) ended(d *v1alpha1.NodeDrain) bool {
	return p.cancelled[d.Name] || (drains.Finished(d) && !drains.Extended(d, time.Now()))
}

func (p *progress) over() bool {
	return !slices.ContainsFunc(p.drains, func(d *v1alpha1.NodeDrain) bool { return !p.ended(d) })
}

// ignoredFor reports whether none of the requests that are still open has been looked at in that time.
func (p *progress) ignoredFor(limit time.Duration) bool {
	seen := func(d *v1alpha1.NodeDrain) bool { return drains.Seen(d) && !drains.Finished(d) && !p.ended(d) }
	return clock().Sub(p.began) > limit && p.refreshErr == nil && !p.over() && !slices.ContainsFunc(p.drains, seen)
}

// leftByDryRun reports whether every request that is still open waits to be asked for again.
func (p *progress) leftByDryRun() bool {
	return !slices.ContainsFunc(p.drains, func(d *v1alpha1.NodeDrain) bool { return !p.ended(d) && !seenByDryRun(d) })
}

func seenByDryRun(d *v1alpha1.NodeDrain) bool {
	return fact.Protects(d.Annotations, v1alpha1.AnnotationDryRun) && !drains.Finished(d)
}

var phaseStyles = map[v1alpha1.Phase]screen.Style{
	v1alpha1.PhaseQueued: screen.Faint, v1alpha1.PhaseDrained: screen.Good, v1alpha1.PhaseCompleted: screen.Good,
	v1alpha1.PhaseTimedOut: screen.Bad, v1alpha1.PhaseFailed: screen.Bad,
}

func phaseCell(d *v1alpha1.NodeDrain) screen.Cell {
	return phaseStyles[drains.Phase(d)].Of("%s", drains.Phase(d))
}

func podsLeft(d *v1alpha1.NodeDrain) string {
	if d.Status.PodsLeft == nil || *d.Status.PodsLeft == 0 {
		return ""
	}
	return text.Count(int(*d.Status.PodsLeft), "pod") + " left"
}

func firstBlocker(d *v1alpha1.NodeDrain) string {
	if seenByDryRun(d) {
		return "a dry run saw this request, so it waits until you run `nodekeeper drain` again"
	}
	if len(d.Status.Blockers) == 0 {
		return ""
	}
	return d.Status.Blockers[0].Message
}

// draw shows a bar for each node on a terminal, and elsewhere a line for each change.
func (p *progress) draw(s *screen.Screen) {
	var rows [][]screen.Cell
	for _, d := range p.drains {
		phase, note, bar := phaseCell(d), firstBlocker(d), screen.Bar(0, 1)
		if left := d.Status.PodsLeft; left != nil {
			bar = screen.Bar(int(d.Status.PodsTotal-*left), int(d.Status.PodsTotal))
		}
		switch {
		case p.cancelled[d.Name]:
			phase, note = screen.Bad.Of("Cancelled"), "someone deleted the NodeDrain"
		case drains.Extended(d, time.Now()):
			phase, note = screen.Faint.Of("%s", v1alpha1.PhaseQueued), ""
		case p.refreshErr != nil:
			note = text.Cause(p.refreshErr)
		case p.ignoredFor(warnAfter):
			note = "nothing has picked this up: is nodekeeper running?"
		}
		rows = append(rows, []screen.Cell{screen.Bold.Of("%s", d.Spec.NodeName), phase.Style.Of("%s", bar), phase, screen.Text(podsLeft(d)), screen.Warn.Of("%s", note)})

		line := strings.Join(slices.DeleteFunc([]string{phase.Text, podsLeft(d), note}, func(part string) bool { return part == "" }), ", ")
		if s.Width == 0 && p.printed[d.Name] != line {
			p.printed[d.Name] = line
			s.Line(0, screen.Text(d.Spec.NodeName+": "+line))
		}
	}
	if s.Width > 0 {
		s.Redraw(append(rows, p.hint()...))
	}
}

// hint is the row that says how to free the first drain that is blocked by more than a pod on its way.
func (p *progress) hint() [][]screen.Cell {
	passing := []string{eviction.ReasonTerminating, eviction.ReasonBudget, eviction.ReasonReplacementNotReady}
	for _, d := range p.drains {
		if drains.StateOf(d) == drains.Finishing || drains.Finished(d) || p.ended(d) || len(d.Status.Blockers) == 0 {
			continue
		}
		if b := d.Status.Blockers[0]; b.Fix != "" && !slices.Contains(passing, b.Reason) {
			return [][]screen.Cell{{screen.Faint.Of("fix: %s", b.Fix)}}
		}
	}
	return nil
}

func (p *progress) conclude(s *screen.Screen) {
	var held []*v1alpha1.NodeDrain
	var timedOut bool
	for _, d := range p.drains {
		if p.ended(d) && !drains.Succeeded(d) && !p.cancelled[d.Name] {
			s.Gap()
			s.Line(0, screen.Bold.Of("%s:", d.Spec.NodeName), screen.Bad.Of("NodeDrain %s is %s", d.Name, d.Status.Phase))
			describeBlockers(s, screen.Bad.Of("✗"), d.Status.Blockers)
			timedOut = timedOut || drains.Reached(d).In(drains.TimedOut, drains.Released)
		}
		if done := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionCompleted); done != nil && drains.Succeeded(d) {
			s.Line(0, screen.Bold.Of("%s:", d.Spec.NodeName), screen.Text(done.Message))
		}
		if len(d.Status.LeftBehind) > 0 {
			s.Line(0, screen.Bold.Of("%s:", d.Spec.NodeName), screen.Warn.Of("still on the node: %s", text.List(d.Status.LeftBehind)))
		}
		for _, declined := range d.Status.NotSurged {
			s.Line(0, screen.Bold.Of("%s:", d.Spec.NodeName), screen.Warn.Of("not surged: %s", declined))
		}
		if drains.HoldsNode(d, true) && !p.cancelled[d.Name] {
			held = append(held, d)
		}
	}
	if timedOut {
		s.Line(0, screen.Faint.Of("To retry:"), screen.Text("run `nodekeeper drain` again, with the same flags"))
	}
	switch {
	case !p.over():
		p.advise(s)
	case len(held) > 0:
		s.Line(0, screen.Faint.Of("To release:"), screen.Text("nodekeeper release "+strings.Join(nodesOf(held), " ")))
	}
}

func (p *progress) advise(s *screen.Screen) {
	names := strings.Join(nodesOf(p.drains), " ")
	s.Table(0, [][]screen.Cell{
		{screen.Faint.Of("To watch it:"), screen.Text("nodekeeper drain --attach " + names)},
		{screen.Faint.Of("To cancel it:"), screen.Text("nodekeeper release " + names)},
	})
}

func (p *progress) list() v1alpha1.NodeDrainList {
	list := v1alpha1.NodeDrainList{TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodeDrainList"}}
	for _, d := range p.drains {
		item := *d
		item.TypeMeta, item.ManagedFields = metav1.TypeMeta{APIVersion: list.APIVersion, Kind: "NodeDrain"}, nil
		list.Items = append(list.Items, item)
	}
	return list
}
