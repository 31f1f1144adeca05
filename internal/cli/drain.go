package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

func (o *operator) drainCommand() *cobra.Command {
	var flags requestFlags
	var dryRun string
	var wait, attach bool
	cmd := &cobra.Command{
		Use:   "drain NODE... | -l SELECTOR",
		Short: "Drain nodes, and show the progress",
		Long: `Ask for nodes to be drained, and show the progress. The cluster does the work:
Ctrl-C only detaches, and running the command again attaches to the same drain.

A drained node stays cordoned until ` + "`nodekeeper release`" + `, unless --then says otherwise.`,
		Example: "  nodekeeper drain worker-1\n  nodekeeper drain -l pool=web --then Reboot\n  nodekeeper drain worker-1 --timeout 10m --on-timeout Release",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if !slices.Contains([]string{"none", "client", "server"}, dryRun) {
				return fmt.Errorf("--dry-run %q is none of none, client and server", dryRun)
			}
			if len(args) == 0 && flags.selector == "" {
				return errors.New("name the nodes to drain, or give --selector")
			}
			if attach {
				return o.attach(ctx, args, wait)
			}
			spec, targets, err := o.request(ctx, &flags, args)
			if err != nil {
				return err
			}
			if dryRun == "client" {
				return o.plan(ctx, spec, targets)
			}
			if flags.disableEviction {
				o.warn("--disable-eviction deletes pods at once, whatever their PodDisruptionBudgets and opt-outs say")
			}
			o.warnOfQueue(ctx, spec, targets)
			o.warnOfSurge(ctx, spec)
			if dryRun == "none" && !cmd.Flags().Changed("delete-emptydir-data") {
				err = o.confirmEmptyDirs(ctx, cmd.InOrStdin(), spec, targets)
			}
			if err != nil {
				return err
			}
			requested, err := o.submit(ctx, cmd.Flags(), spec, targets, dryRun == "server")
			switch {
			case err != nil:
				return err
			case dryRun == "server":
				return o.plan(ctx, spec, targets)
			}
			return o.follow(ctx, requested, wait)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&attach, "attach", false, "request nothing, and follow each node's latest NodeDrain")
	cmd.Flags().BoolVar(&wait, "wait", true, "if false, return as soon as the requests are made")
	cmd.Flags().StringVar(&dryRun, "dry-run", "none", "client prints the forecast instead; server also has the requests checked")
	cmd.Flags().Lookup("dry-run").NoOptDefVal = "client"
	offer(cmd, "dry-run", "none", "client", "server")
	return cmd
}

// confirmEmptyDirs names the pods that would lose data, and asks if a person is there to answer.
func (o *operator) confirmEmptyDirs(ctx context.Context, answers io.Reader, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) error {
	in, err := readPods(ctx, o.client, spec, targets)
	losing := slices.Sorted(slices.Values(pods.Names(losingEmptyDirs(in))))
	switch {
	case err != nil:
		// Asking for a drain does not take the right to list pods.
		o.warn("which pods lose their emptyDir data is not known: " + text.Cause(err))
	case len(losing) > 0:
		o.warn("these pods lose their emptyDir data: " + strings.Join(losing, ", "))
	default:
		return nil
	}
	if o.out.Width == 0 || o.notes.Width == 0 {
		return nil
	}
	return o.confirm(ctx, answers, "Drain all the same?", "--delete-emptydir-data")
}
