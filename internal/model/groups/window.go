package groups

import (
	"errors"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Closed says why the group may start nothing now, or is "" if it may. The time is when that changes by itself.
func Closed(g *v1alpha1.NodeGroup, now time.Time) (reason string, until time.Time) {
	w, err := parseWindow(g.Spec.Window)
	switch {
	case g.Spec.Paused:
		return "the group is paused: set spec.paused to false", time.Time{}
	case err != nil:
		return err.Error(), time.Time{}
	case w == nil:
		return "", time.Time{}
	}
	opens, closes := w.next(now)
	if now.Before(opens) {
		return "the maintenance window is closed until " + text.Time(opens), opens
	}
	return "", closes
}

// Opening returns the group's first window that has not closed at that time. Both times are zero if it has no valid window.
func Opening(g *v1alpha1.NodeGroup, at time.Time) (opens, closes time.Time) {
	if w, _ := parseWindow(g.Spec.Window); w != nil {
		return w.next(at)
	}
	return opens, closes
}

type window struct {
	days       []v1alpha1.Day
	start, end time.Time
	zone       *time.Location
}

func parseWindow(spec *v1alpha1.Window) (w *window, err error) {
	if spec == nil {
		return nil, nil
	}
	// The schema refuses this now, but one may have been stored.
	if spec.Days != nil && len(spec.Days) == 0 {
		return nil, errors.New("spec.window.days is empty: leave it out for every day, or set spec.paused")
	}
	w = &window{days: spec.Days}
	w.zone, err = time.LoadLocation(spec.TimeZone)
	if err != nil || spec.TimeZone == "Local" {
		return nil, fmt.Errorf("spec.window.timeZone %q is not an IANA name such as Europe/Zurich", spec.TimeZone)
	}
	w.start, err = time.Parse("15:04", spec.Start)
	if err == nil {
		w.end, err = time.Parse("15:04", spec.End)
	}
	if err != nil {
		return nil, fmt.Errorf("spec.window: %w", err)
	}
	return w, nil
}

// next returns the first opening that has not closed yet. It starts from yesterday's, which may run
// past midnight, and looks two weeks ahead, because daylight saving may skip one opening whole.
func (w *window) next(now time.Time) (opens, closes time.Time) {
	year, month, today := now.In(w.zone).Date()
	wall := func(day int, clock time.Time) time.Time {
		return time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, time.UTC)
	}
	for day := today - 1; day <= today+14; day++ {
		start, end := wall(day, w.start), wall(day, w.end)
		if !end.After(start) {
			end = end.AddDate(0, 0, 1)
		}
		opens, closes = w.reaches(start), w.reaches(end)
		if closes.After(now) && closes.After(opens) && (len(w.days) == 0 || slices.Contains(w.days, v1alpha1.Day(start.Format("Mon")))) {
			break
		}
	}
	return opens, closes
}

// reaches returns when the zone's clocks first reach a reading, which is given as if in UTC.
// time.Date will not do: for a reading that is skipped or repeated, it may pick either side.
func (w *window) reaches(reading time.Time) time.Time {
	for from := reading.Add(-24 * time.Hour).In(w.zone); ; {
		_, offset := from.Zone()
		_, change := from.ZoneBounds()
		switch t := reading.Add(-time.Duration(offset) * time.Second); {
		case t.Before(from):
			return from
		case !change.After(from) || t.Before(change):
			return t
		}
		from = change
	}
}
