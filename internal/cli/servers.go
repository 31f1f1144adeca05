package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodekeeper/nodekeeper/internal/app"
)

func serverCommands(flags *clusterFlags, extensions app.Extensions) []*cobra.Command {
	server := func(use, short string, run func(*app.App, context.Context, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, args []string) error {
			a, err := app.New(cmd.Context(), flags.config, extensions)
			if err != nil {
				return err
			}
			return run(a, cmd.Context(), args)
		}}
	}
	withoutArgs := func(run func(*app.App, context.Context) error) func(*app.App, context.Context, []string) error {
		return func(a *app.App, ctx context.Context, _ []string) error { return run(a, ctx) }
	}

	serve := server("serve NAME...", "Serve functions over HTTP, as a Knative Service or on Cloud Run", (*app.App).Serve)
	serve.Long = serve.Short + ".\n\nNAME is all, or any of: " + strings.Join(extensions.Names(), ", ") + "."
	serve.ValidArgs = append(extensions.Names(), "all")
	serve.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the functions to serve: all, or any of " + strings.Join(extensions.Names(), ", "))
		}
		return nil
	}

	var inProcess, fallback []string
	source := server("source", "Watch the cluster and send events to K_SINK", func(a *app.App, ctx context.Context, _ []string) error {
		return a.Source(ctx, inProcess, fallback)
	})
	source.Flags().StringSliceVar(&inProcess, "in-process", nil, "functions whose steps the source takes itself, such as failover,fence")
	source.Flags().StringSliceVar(&fallback, "fallback", nil, "functions whose steps the source takes itself when a send fails, or has no effect for 15s")

	var patience time.Duration
	preDelete := server("pre-delete", "Freeze and release every node, as the chart's uninstall does", func(a *app.App, ctx context.Context, _ []string) error {
		return a.PreDelete(ctx, patience)
	})
	preDelete.Flags().DurationVar(&patience, "timeout", 2*time.Minute, "how long to wait for the nodes")

	return []*cobra.Command{
		server("run", "Run the source and every function in one process", withoutArgs((*app.App).Run)),
		serve,
		source,
		server("classify", "Turn Knative's stock events into nodekeeper's, for K_SINK", withoutArgs((*app.App).Classify)),
		server("webhook", "Serve the guard, which refuses to delete a live Node", withoutArgs((*app.App).Webhook)),
		preDelete,
		{
			Use: "sentinel NODE FILE", Short: "Keep a Node's condition RebootRequired True while a file exists", Args: cobra.ExactArgs(2),
			RunE: func(cmd *cobra.Command, args []string) error {
				return app.Sentinel(cmd.Context(), flags.config, args[0], args[1])
			},
		},
		{
			Use: "deadletter", Short: "Log the events that a Broker has given up on", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return app.DeadLetter(cmd.Context()) },
		},
	}
}
