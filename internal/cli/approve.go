package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// hookRun is a hook's check of a node that has not passed.
type hookRun struct {
	Hook    string             `json:"hook"`
	At      v1alpha1.HookPoint `json:"at"`
	Node    string             `json:"node"`
	State   v1alpha1.HookState `json:"state"`
	Message string             `json:"message"`

	hook     *v1alpha1.DrainHook
	occasion string
}

func unpassedRuns(ctx context.Context, r client.Reader) (runs []hookRun, err error) {
	all, err := hooks.List(ctx, r)
	for _, h := range all {
		for _, run := range h.Status.Runs {
			if run.State != v1alpha1.HookPassed {
				runs = append(runs, hookRun{h.Name, h.Spec.At, run.Node, run.State, drains.Explain(hooks.Describe(h, run)), h, run.Occasion})
			}
		}
	}
	return runs, err
}

type approved struct {
	Node  string   `json:"node"`
	By    string   `json:"by"`
	Hooks []string `json:"hooks"`
}

func (o *operator) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "approve NODE [HOOK]",
		Short: "Approve a drain that waits for that, or overrule a hook",
		Long: `Approve each hook that is waiting for approval of the node. The approval is for
that one drain, and goes into the history under your name.

Name a hook to approve only that one, or to overrule one whose pod has not passed.`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := o.client.CheckInstalled(ctx, "DrainHook"); err != nil {
				return err
			}
			result := approved{Node: nodeName(args[0]), By: o.self(ctx).Username}
			hook := strings.ToLower(strings.TrimSpace(strings.Join(args[1:], "")))
			runs, err := o.runsToApprove(ctx, result.Node, hook)
			if err != nil {
				return err
			}
			for _, run := range runs {
				if err := o.approve(ctx, run, result.By); err != nil {
					return fmt.Errorf("approving hook %s: %w", run.Hook, err)
				}
				result.Hooks = append(result.Hooks, run.Hook)
			}
			return show(o, result, func(s *screen.Screen, a approved) {
				s.Line(0, screen.Bold.Of("%s:", a.Node), screen.Good.Of("%s has approved %s", a.By, text.List(a.Hooks)))
			})
		},
	}
}

// runsToApprove takes a hook that has a pod only by name, so that nobody overrules a failing check by accident.
func (o *operator) runsToApprove(ctx context.Context, node, hook string) (chosen []hookRun, err error) {
	runs, err := unpassedRuns(ctx, o.client)
	var waiting []string
	for _, run := range runs {
		waiting = append(waiting, run.Node+" "+run.Hook)
		if run.Node == node && (run.Hook == hook || (hook == "" && run.hook.Spec.PodTemplate == "")) {
			chosen = append(chosen, run)
		}
	}
	switch {
	case err != nil || len(chosen) > 0:
		return chosen, err
	case len(waiting) == 0:
		return nil, fmt.Errorf("nothing was approved, because no hook is waiting for %q or any other node; a drain asks once it has its slot", node)
	}
	return nil, fmt.Errorf("nothing was approved, because nothing waits for approval of %q; these nodes and hooks could be named: %s",
		strings.TrimSpace(node+" "+hook), text.List(waiting))
}

// approve keeps the occasion that was read, so that it cannot approve a later drain.
func (o *operator) approve(ctx context.Context, run hookRun, by string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		all, err := hooks.List(ctx, o.client)
		i := slices.IndexFunc(all, func(h *v1alpha1.DrainHook) bool { return h.UID == run.hook.UID })
		if i < 0 {
			return err
		}
		after := all[i].DeepCopy()
		after.Status.Approvals = append(after.Status.Approvals, v1alpha1.HookApproval{Node: run.Node, Occasion: run.occasion, By: by})
		return o.client.Status().Patch(ctx, after, client.MergeFromWithOptions(all[i], client.MergeFromWithOptimisticLock{}))
	})
}
