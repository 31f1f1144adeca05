// Package cli defines nodekeeper's commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodekeeper/nodekeeper/internal/app"
	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/internal/version"
)

// exitCode is an outcome that the command has already explained.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs the command line, and returns its exit code. A program's own extensions may follow.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, optional ...app.Extensions) int {
	var extensions app.Extensions
	if len(optional) > 0 {
		extensions = optional[0]
	}
	if err := extensions.Validate(); err != nil {
		fmt.Fprintln(stderr, "error:", err)
		return 1
	}
	root, rest := newRoot(extensions), args[1:]
	// kubectl runs `kubectl-nodekeeper` as a plugin, and `kubectl_complete-nodekeeper` to complete it.
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl_complete-nodekeeper":
		rest = append([]string{cobra.ShellCompRequestCmd}, rest...)
	case "kubectl-nodekeeper":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl nodekeeper"}
	}
	root.SetArgs(rest)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if code, explained := errors.AsType[exitCode](err); explained || err == nil {
		return int(code)
	}
	var rows [][]screen.Cell
	label := "error:"
	for line := range strings.Lines(text.Redact(err.Error())) {
		if text.Line(line) != "" {
			rows, label = append(rows, []screen.Cell{screen.Text(label), screen.Text(line)}), ""
		}
	}
	newScreen(stderr).Lines(rows)
	return 1
}

func newRoot(extensions app.Extensions) *cobra.Command {
	root := &cobra.Command{
		Use:           "nodekeeper",
		Short:         "nodekeeper looks after Kubernetes nodes that fail, need maintenance or go away",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	wrapHelp(root)
	flags := newClusterFlags(root.PersistentFlags())

	addGroup(root, "operate", "For the operator:", operatorCommands(flags, extensions)...)
	addGroup(root, "serve", "Ways to run (settings come from NODEKEEPER_* variables):", serverCommands(flags, extensions)...)
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "nodekeeper %s (%s %s/%s)\n", version.Get(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	})
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		root.AddCommand(cmd)
	}
}
