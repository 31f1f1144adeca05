package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
)

// helpWidth is that of every terminal. Help is wrapped in a pipe too, since it is mostly read through a pager.
const helpWidth = 80

// wrapHelp makes the help of every command fit that width.
func wrapHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.NewReplacer(".FlagUsages", fmt.Sprint(".FlagUsagesWrapped ", helpWidth)).Replace(root.UsageTemplate()))
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		var long strings.Builder
		s := screen.Screen{Out: &long, Width: helpWidth}
		for paragraph := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short), "\n\n") {
			s.Line(0, screen.Text(strings.Join(strings.Fields(paragraph), " ")))
			s.Gap()
		}
		cmd.Long = long.String()
		help(cmd, args)
	})
}
