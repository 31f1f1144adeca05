// Package bench measures nodekeeper beside the usual way of doing each job, on one control plane in
// one run. `make bench` and `make bench-scale` run it. It prints ratios, and asserts no speed.
package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/nodekeeper/nodekeeper/test/cluster"
	"github.com/nodekeeper/nodekeeper/test/simulation"
)

func TestMain(m *testing.M) {
	cluster.WaitLimit = 10 * time.Minute
	cluster.Main(m)
}

// The ways to do a job.
const (
	run     = "run"
	split   = "source + serve"
	kubectl = "kubectl"
)

// start starts nodekeeper in that way, and waits until it leads. The first instance has the source.
func start(s *simulation.Simulation, way string, settings ...string) (instances []*simulation.Instance) {
	switch way {
	case kubectl:
		return nil
	case run:
		instances = append(instances, s.Run(settings...))
	case split:
		source, serve := s.Split(settings...)
		instances = append(instances, source, serve)
	}
	cluster.Eventually(s.T, "the source to lead", func() bool { return sum(instances[:1], `leader`) == 1 })
	awaitQuiet(s, instances)
	return instances
}

func stop(s *simulation.Simulation, instances []*simulation.Instance) {
	for _, i := range instances {
		require.Zero(s.T, i.Stop(s.T))
	}
}

// awaitQuiet waits until no step has done anything for longer than a report is ever put off.
func awaitQuiet(s *simulation.Simulation, instances []*simulation.Instance) {
	last, since := -1, time.Now()
	cluster.Eventually(s.T, "nodekeeper to settle", func() bool {
		if taken := sum(instances, `steps_total\{.*"taken"\}`); taken != last {
			last, since = taken, time.Now()
		}
		return time.Since(since) > 1500*time.Millisecond
	})
}

// sum adds up the series that match.
func sum(instances []*simulation.Instance, series string) (total int) {
	pattern := regexp.MustCompile(`(?m)^nodekeeper_` + series + ` (\d+)$`)
	for _, i := range instances {
		for _, match := range pattern.FindAllStringSubmatch(i.Metrics(), -1) {
			n, _ := strconv.Atoi(match[1])
			total += n
		}
	}
	return total
}

type samples []float64

func (s samples) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)-1)+0.5)]
}

func (s samples) median() float64 { return s.quantile(0.5) }

func (s samples) String() string {
	return fmt.Sprintf("%7.3f s (%.3f to %.3f, n=%d)", s.median(), slices.Min(s), slices.Max(s), len(s))
}

func timed(job func()) float64 {
	began := time.Now()
	job()
	return time.Since(began).Seconds()
}

// each does n things, width at a time.
func each(b *testing.B, n, width int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(width)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	require.NoError(b, group.Wait())
}

func row(name, format string, args ...any) {
	fmt.Printf("  %-28s %s\n", name, fmt.Sprintf(format, args...))
}
