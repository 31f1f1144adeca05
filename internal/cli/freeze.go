package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// causeCommand is the cause label of the freezes that the command has made.
const causeCommand = "command"

type freezeSummary struct {
	Name string `json:"name"`
	v1alpha1.FreezeSpec
	Message string `json:"message"`
}

func summarise(f *v1alpha1.Freeze, now time.Time) freezeSummary {
	message, _ := freezes.Describe(f, now)
	work := "planned work"
	if f.Spec.Scope == v1alpha1.FreezeAll {
		work = "everything, failover too,"
	} else if !freezes.Blocks(f, freezes.Planned, now) {
		work = "new drains"
	}
	message += ". It blocks " + work + " on every node"
	if selector := metav1.FormatLabelSelector(f.Spec.NodeSelector); selector != "<none>" {
		message += " with " + selector
	}
	if f.Spec.Until != nil {
		message += " until " + text.Time(f.Spec.Until.Time)
	}
	if who := f.Annotations[history.AnnotationClaimedBy]; who != "" {
		message += ", for " + text.Cut(who, 256) + " (claimed)"
	}
	return freezeSummary{f.Name, f.Spec, message}
}

// active returns the freezes that block something now.
func active(all freezes.Freezes, now time.Time) []freezeSummary {
	summaries := []freezeSummary{}
	for i := range all {
		if freezes.Blocks(&all[i], freezes.Start, now) {
			summaries = append(summaries, summarise(&all[i], now))
		}
	}
	return summaries
}

func (o *operator) freezeCommand() *cobra.Command {
	var reason, selector string
	var lasts time.Duration
	var all bool
	cmd := &cobra.Command{
		Use:   "freeze --reason TEXT [--for 2h] [-l SELECTOR] [--all]",
		Short: "Stop drains, reboots and repairs at once, until unfreeze",
		Long: `Stop drains that are not urgent, reboots that have not been sent, repairs and scaling in.
With --all, also stop urgent drains, failover, fencing and reaping.

Nodes that are cordoned stay so. ` + "`nodekeeper release`" + ` and the guard still work.`,
		Example:           `  nodekeeper freeze --reason "incident 4711" --for 2h`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			f := &v1alpha1.Freeze{
				ObjectMeta: metav1.ObjectMeta{GenerateName: "freeze-", Labels: map[string]string{v1alpha1.LabelCause: causeCommand}},
				Spec:       v1alpha1.FreezeSpec{Reason: text.Cut(reason, 256)},
			}
			if all {
				f.Spec.Scope = v1alpha1.FreezeAll
			}
			switch {
			case len(args) > 0:
				return fmt.Errorf("nothing was frozen, because of the argument %q: put the reason in quotes, and pick nodes with --selector", args[0])
			case cmd.Flags().Changed("selector") && strings.TrimSpace(selector) == "":
				return errors.New("--selector is empty: leave it out to freeze every node")
			case f.Spec.Reason == "":
				return errors.New("give --reason, which everything that waits on the freeze will show")
			case cmd.Flags().Changed("for") && lasts < time.Second:
				return errors.New("--for must be at least 1s; without it, the freeze lasts until `nodekeeper unfreeze`")
			case lasts > 0:
				f.Spec.Until = new(metav1.NewTime(clock().Add(lasts)))
			}
			f.Spec.NodeSelector, err = labelSelector("--selector", selector)
			if err != nil {
				return err
			}
			return o.freeze(cmd.Context(), f, selector)
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for whoever finds something waiting")
	cmd.Flags().DurationVar(&lasts, "for", 0, "end the freeze by itself after this long")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "freeze only the nodes with these labels")
	cmd.Flags().BoolVar(&all, "all", false, "also block urgent drains, failover, fencing and reaping")
	return cmd
}

func (o *operator) freeze(ctx context.Context, f *v1alpha1.Freeze, selector string) error {
	if err := o.client.CheckInstalled(ctx, "Freeze"); err != nil {
		return err
	}
	// With a typing mistake in the selector, someone would believe that all has stopped when nothing has.
	if f.Spec.NodeSelector != nil {
		if _, err := o.nodes(ctx, nil, selector); err != nil {
			return fmt.Errorf("nothing was frozen: %w", err)
		}
	}
	metav1.SetMetaDataAnnotation(&f.ObjectMeta, history.AnnotationClaimedBy, o.self(ctx).Username)
	if err := o.client.Create(ctx, f); err != nil {
		return fmt.Errorf("nothing was frozen: %w", err)
	}
	return show(o, summarise(f, clock()), func(s *screen.Screen, f freezeSummary) {
		s.Line(0, screen.Warn.Of("%s.", f.Message))
		s.Line(0, screen.Faint.Of("To end it:"), screen.Text("nodekeeper unfreeze "+f.Name))
	})
}

type unfrozen struct {
	Deleted []freezeSummary `json:"deleted"`
	// Active lists the freezes that still block something.
	Active []freezeSummary `json:"active"`
}

func (o *operator) unfreezeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unfreeze [NAME...]",
		Short: "End the named freezes, or all that the command freeze has made",
		ValidArgsFunction: func(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return o.complete(cmd, given, prefix, func(ctx context.Context) ([]string, error) {
				all, err := freezes.Read(ctx, o.client)
				return freezeNames(all), err
			})
		},
		RunE: func(cmd *cobra.Command, names []string) error { return o.unfreeze(cmd.Context(), names) },
	}
}

func freezeNames(all freezes.Freezes) (names []string) {
	for _, f := range all {
		names = append(names, f.Name)
	}
	return names
}

func (o *operator) unfreeze(ctx context.Context, names []string) error {
	if err := o.client.CheckInstalled(ctx, "Freeze"); err != nil {
		return err
	}
	all, err := freezes.Read(ctx, o.client)
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(freezeNames(all), names[i]) {
			return fmt.Errorf("there is no Freeze %q%s", name, text.Suggest(name, freezeNames(all)))
		}
	}
	result, kept := unfrozen{Deleted: []freezeSummary{}}, freezes.Freezes{}
	for _, f := range all {
		if !slices.Contains(names, f.Name) && (len(names) > 0 || f.Labels[v1alpha1.LabelCause] != causeCommand) {
			kept = append(kept, f)
			continue
		}
		if err := o.client.Delete(ctx, &f, client.Preconditions{UID: &f.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Freeze %s: %w", f.Name, err)
		}
		result.Deleted = append(result.Deleted, freezeSummary{f.Name, f.Spec, "Freeze " + f.Name + " is deleted: " + f.Spec.Reason})
	}
	result.Active = active(kept, clock())
	return show(o, result, func(s *screen.Screen, result unfrozen) {
		for _, f := range result.Deleted {
			s.Line(0, screen.Good.Of("%s", f.Message))
		}
		for _, f := range result.Active {
			s.Line(0, screen.Warn.Of("%s.", f.Message), screen.Text("`nodekeeper unfreeze "+f.Name+"` ends it."))
		}
		if len(result.Active) == 0 {
			s.Line(0, screen.Text("Nothing is frozen."))
		}
	})
}
