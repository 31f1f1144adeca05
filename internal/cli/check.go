package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/text"
)

type verdict string

const (
	passed  verdict = "passed"
	warning verdict = "warning"
	failed  verdict = "failed"
	// unknown means that the check could not be made, which is no pass.
	unknown verdict = "unknown"
)

// finding is the result of one check.
type finding struct {
	Check   string  `json:"check"`
	Verdict verdict `json:"verdict"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitempty"`
}

func pass(message string) finding { return finding{Verdict: passed, Message: message} }

func fail(message, fix string) finding { return finding{Verdict: failed, Message: message, Fix: fix} }

func warn(message, fix string) finding { return finding{Verdict: warning, Message: message, Fix: fix} }

func cannotTell(err error) finding {
	return finding{Verdict: unknown, Message: text.Cause(err), Fix: "check the connection, or run this as an administrator of the cluster"}
}

func exitCodeOf(findings []finding, strict bool) exitCode {
	has := func(v verdict) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict == v })
	}
	switch {
	case has(failed), strict && has(warning):
		return 2
	case has(unknown):
		return 1
	}
	return 0
}

func (o *operator) checkCommand() *cobra.Command {
	var patience time.Duration
	var strict bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check that nodekeeper works, and say what it does not cover",
		Long: `Check that nodekeeper is installed and working, and say how to fix what is not. It has nodekeeper ask again about each listed machine, and each whose look-up has failed. It changes nothing else.

It warns of a policy, group or hook that selects nothing, of a condition that no node has, and of each stateful workload that would stay down after a power cut.

It exits with 0 if no check failed, 2 if one did, and 1 if one could not be made. Warnings count only with --strict.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, deadline := cmd.Context(), time.Now().Add(patience)
			asked := sets.New[string]()
			findings := o.check(ctx, asked)
			for ; exitCodeOf(findings, strict) != 0 && time.Now().Before(deadline); findings = o.check(ctx, asked) {
				select {
				case <-ctx.Done():
					return interrupted
				case <-time.After(2 * time.Second):
				}
			}
			if err := show(o, findings, describeFindings); err != nil || exitCodeOf(findings, strict) == 0 {
				return err
			}
			return exitCodeOf(findings, strict)
		},
	}
	cmd.Flags().DurationVar(&patience, "wait", 0, "try again for up to this long until no check fails, as after an install")
	cmd.Flags().BoolVar(&strict, "strict", false, "take a warning for a failure")
	return cmd
}

// check makes every check, whatever the earlier ones found. Asked has the machines that an earlier round has had looked up.
func (o *operator) check(ctx context.Context, asked sets.Set[string]) (findings []finding) {
	i := o.readInstallation(ctx)
	i.askAgain(ctx, asked)
	for _, c := range []struct {
		name string
		run  func(context.Context) finding
	}{
		{"CRDs", i.checkCRDs}, {"settings", i.checkSettings}, {"leader", i.checkLeader}, {"versions", i.checkVersions},
		{"guard", i.checkGuard}, {"delivery", i.checkDelivery}, {"provider", i.checkProvider}, {"permissions", i.checkPermissions},
	} {
		f := c.run(ctx)
		f.Check = c.name
		findings = append(findings, f)
	}
	return slices.Concat(findings, named("objects", i.checkObjects(ctx)), named("failover", i.checkFailover(ctx)))
}

func named(check string, findings []finding) []finding {
	for i := range findings {
		findings[i].Check = check
	}
	return findings
}

// maxFindings is how many of one check's findings a screen shows.
const maxFindings = 20

func describeFindings(s *screen.Screen, findings []finding) {
	marks := map[verdict]screen.Cell{passed: screen.Good.Of("✓"), warning: screen.Warn.Of("!"), failed: screen.Bad.Of("✗"), unknown: screen.Warn.Of("?")}
	var rows [][]screen.Cell
	shown := map[string]int{}
	for i, f := range findings {
		shown[f.Check]++
		if shown[f.Check] == maxFindings+1 {
			rows = append(rows, []screen.Cell{{}, {}, screen.Faint.Of("and more: -o yaml lists them")})
		}
		if shown[f.Check] > maxFindings {
			continue
		}
		rows = append(rows, []screen.Cell{marks[f.Verdict], screen.Bold.Of("%s", f.Check), screen.Text(f.Message)})
		sameFixFollows := i+1 < len(findings) && findings[i+1].Check == f.Check && findings[i+1].Fix == f.Fix && shown[f.Check] < maxFindings
		if f.Fix != "" && !sameFixFollows {
			rows = append(rows, []screen.Cell{{}, {}, screen.Faint.Of("fix: %s", f.Fix)})
		}
	}
	s.Table(0, rows)
}
