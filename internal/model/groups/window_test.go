package groups_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

func TestMaintenanceWindows(t *testing.T) {
	const zurich, newYork, open, closed = "Europe/Zurich", "America/New_York", true, false
	window := func(start, end, zone string, days ...v1alpha1.Day) v1alpha1.Window {
		return v1alpha1.Window{Start: start, End: end, TimeZone: zone, Days: days}
	}
	// Times are in UTC, in 2026. June 5 is a Friday. Clocks change on March 29 and October 25 in
	// Zurich, and on March 8 and November 1 in New York.
	for _, tc := range []struct {
		name   string
		window v1alpha1.Window
		now    string
		open   bool
		until  string
	}{
		{"before it opens", window("9:00", "17:00", "UTC"), "06-05 08:59", closed, "06-05 09:00"},
		{"as it opens", window("9:00", "17:00", "UTC"), "06-05 09:00", open, "06-05 17:00"},
		{"as it closes", window("9:00", "17:00", "UTC"), "06-05 17:00", closed, "06-06 09:00"},
		{"before midnight", window("22:00", "04:00", "UTC", "Fri"), "06-05 23:00", open, "06-06 04:00"},
		{"after midnight it is still Friday's", window("22:00", "04:00", "UTC", "Fri"), "06-06 03:59", open, "06-06 04:00"},
		{"Friday's small hours are Thursday's", window("22:00", "04:00", "UTC", "Fri"), "06-05 03:00", closed, "06-05 22:00"},
		{"a week to wait", window("22:00", "04:00", "UTC", "Fri"), "06-06 04:00", closed, "06-12 22:00"},
		{"across a month's end", window("22:00", "04:00", "UTC", "Sun"), "06-01 01:00", open, "06-01 04:00"},
		{"a whole day", window("00:00", "00:00", "UTC", "Sat"), "06-06 12:00", open, "06-07 00:00"},
		{"the day is the zone's", window("01:00", "03:00", "Asia/Tokyo", "Sat"), "06-05 16:30", open, "06-05 18:00"},
		{"winter time", window("22:00", "23:00", zurich), "03-28 12:00", closed, "03-28 21:00"},
		{"summer time", window("22:00", "23:00", zurich), "03-29 12:00", closed, "03-29 20:00"},
		{"a night that is an hour short", window("22:00", "04:00", zurich), "03-28 21:00", open, "03-29 02:00"},
		{"a night that is an hour long", window("22:00", "04:00", zurich), "10-24 20:00", open, "10-25 03:00"},
		{"a skipped start, in the west", window("02:30", "05:00", newYork), "03-08 06:45", closed, "03-08 07:00"},
		{"a skipped start, in the east", window("02:30", "05:00", zurich), "03-29 00:45", closed, "03-29 01:00"},
		{"a skipped end", window("01:00", "02:30", zurich), "03-29 00:30", open, "03-29 01:00"},
		{"skipped whole", window("02:00", "03:00", newYork, "Sun"), "03-01 08:00", closed, "03-15 06:00"},
		{"a repeated start, in the west", window("01:30", "03:00", newYork), "11-01 05:00", closed, "11-01 05:30"},
		{"a repeated start, in the east", window("02:30", "04:00", zurich), "10-25 00:00", closed, "10-25 00:30"},
		{"a repeated hour opens once", window("02:00", "02:30", zurich), "10-25 01:15", closed, "10-26 01:00"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			utc := func(s string) time.Time {
				parsed, err := time.Parse("2006-01-02 15:04", "2026-"+s)
				require.NoError(t, err)
				return parsed
			}
			reason, until := groups.Closed(build.Group("g", v1alpha1.NodeGroupSpec{Window: &tc.window}), utc(tc.now))
			assert.Equal(t, utc(tc.until), until.UTC())
			if tc.open {
				assert.Empty(t, reason)
			} else {
				assert.Equal(t, "the maintenance window is closed until "+utc(tc.until).Format(time.RFC3339), reason)
			}
		})
	}
}

func TestAGroupThatCouldDoHarmIsNotValid(t *testing.T) {
	for want, spec := range map[string]v1alpha1.NodeGroupSpec{
		`spec.window.timeZone "Zurich" is not an IANA name such as Europe/Zurich`: {Window: &v1alpha1.Window{TimeZone: "Zurich"}},
		`spec.window.timeZone "Local" is not an IANA name such as Europe/Zurich`:  {Window: &v1alpha1.Window{TimeZone: "Local"}},
		`spec.labels: "nodekeeper.io/tier" is nodekeeper's own key`:               {Labels: map[string]string{v1alpha1.LabelTier: "x"}},
		`spec.taints: "node.kubernetes.io/out-of-service" tells of a node's health, so a group cannot set it`: {
			Taints: []v1alpha1.Taint{{Key: v1alpha1.TaintOutOfService}},
		},
	} {
		assert.EqualError(t, groups.Validate(build.Group("g", spec)), want)
	}
}
