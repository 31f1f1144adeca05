package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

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

func exitCodeOf(findings []finding) exitCode {
	has := func(v verdict) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict == v })
	}
	switch {
	case has(failed):
		return 2
	case has(unknown):
		return 1
	}
	return 0
}

func (o *operator) checkCommand() *cobra.Command {
	var patience time.Duration
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check that nodekeeper is installed and working, and say how to fix what is not",
		Long: `Check that nodekeeper is installed and working, and say how to fix what is not. It changes nothing.

It exits with 0 if no check failed, 2 if one did, and 1 if one could not be made.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, deadline := cmd.Context(), time.Now().Add(patience)
			findings := o.check(ctx)
			for ; exitCodeOf(findings) != 0 && time.Now().Before(deadline); findings = o.check(ctx) {
				select {
				case <-ctx.Done():
					return interrupted
				case <-time.After(2 * time.Second):
				}
			}
			if err := show(o, findings, describeFindings); err != nil || exitCodeOf(findings) == 0 {
				return err
			}
			return exitCodeOf(findings)
		},
	}
	cmd.Flags().DurationVar(&patience, "wait", 0, "try again for up to this long until no check fails, as after an install")
	return cmd
}

// check makes every check, whatever the earlier ones found.
func (o *operator) check(ctx context.Context) (findings []finding) {
	i := o.readInstallation(ctx)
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
	return findings
}

func describeFindings(s *screen.Screen, findings []finding) {
	marks := map[verdict]screen.Cell{passed: screen.Good.Of("✓"), warning: screen.Warn.Of("!"), failed: screen.Bad.Of("✗"), unknown: screen.Warn.Of("?")}
	var rows [][]screen.Cell
	for _, f := range findings {
		rows = append(rows, []screen.Cell{marks[f.Verdict], screen.Bold.Of("%s", f.Check), screen.Text(f.Message)})
		if f.Fix != "" {
			rows = append(rows, []screen.Cell{{}, {}, screen.Faint.Of("fix: %s", f.Fix)})
		}
	}
	s.Table(0, rows)
}
