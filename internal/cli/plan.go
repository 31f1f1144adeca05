package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/cli/forecast"
	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// wouldBlock is the exit code of a forecast in which a drain does not finish.
const wouldBlock = exitCode(2)

func (o *operator) planCommand() *cobra.Command {
	var flags requestFlags
	var group string
	cmd := &cobra.Command{
		Use:   "plan [NODE... | -l SELECTOR | --group NAME]",
		Short: "Forecast a drain or a rollout, or audit every node",
		Long: `Forecast a drain: what would happen to each pod, what would block it, and what would be lost.
It changes nothing, and needs only read access: nodekeeper need not be installed.

Nodes that are named are taken to be drained together, or in turn with --then Reboot
or Update. With none, each node of the cluster is tried alone.

With --group, it shows the batches of that NodeGroup's rollout, what would block each, and
when it should end. A paused group is shown as if it went on now.

Exits 0 if the drain should finish, 2 if it would block, and 1 on an error.`,
		Example: "  nodekeeper plan worker-1\n  nodekeeper plan -l pool=old --force\n  nodekeeper plan --group workers\n  nodekeeper plan -o json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("group") && (len(args) > 0 || flags.any()) {
				return errors.New("--group takes its nodes and their drains from the NodeGroup, so give no node, and no flag that describes a drain")
			}
			if cmd.Flags().Changed("group") {
				return o.planGroup(cmd.Context(), group)
			}
			spec, targets, err := o.request(cmd.Context(), &flags, args)
			if err != nil {
				return err
			}
			return o.plan(cmd.Context(), spec, targets)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&group, "group", "", "forecast the rollout of this NodeGroup")
	_ = cmd.RegisterFlagCompletionFunc("group", o.completeGroups)
	return cmd
}

// request returns the drain that the command line describes, and its nodes.
func (o *operator) request(ctx context.Context, flags *requestFlags, args []string) (v1alpha1.NodeDrainSpec, []*corev1.Node, error) {
	spec, err := flags.spec()
	if err != nil {
		return spec, nil, err
	}
	targets, err := o.nodes(ctx, args, flags.selector)
	if err != nil {
		return spec, nil, err
	}
	o.warnOfIdleSelector(ctx, spec.WaitForPods, targets)
	return spec, targets, flags.refuse(ctx, o.client, spec, targets)
}

// warnOfIdleSelector catches a typing mistake in the one selector whose job is to protect pods.
func (o *operator) warnOfIdleSelector(ctx context.Context, waitFor *metav1.LabelSelector, targets []*corev1.Node) {
	if waitFor == nil || len(targets) == 0 {
		return
	}
	for _, node := range targets {
		onNode, err := pods.OnNode(ctx, o.client, node.Name)
		if err != nil || slices.ContainsFunc(onNode, func(pod *corev1.Pod) bool { return pods.Selects(waitFor, pod) }) {
			return
		}
	}
	o.warn("--wait-for-pods selects no pod there, so none is waited for")
}

func (o *operator) plan(ctx context.Context, spec v1alpha1.NodeDrainSpec, targets []*corev1.Node) error {
	settings, _ := o.settings(ctx)
	settings.Namespace = o.namespace
	// The forecast is of the drain as it would end, and one with a deadline ends as an urgent one.
	spec.Urgent, spec.Deadline = spec.Urgent || spec.Deadline != nil, nil
	req, describe := forecast.Request{Spec: spec, Settings: settings.Settings}, describeAudit
	req.CannotSurge = o.lacksSurge(ctx)
	queue := o.readQueue(ctx, req.Settings, spec, targets)
	req.AtOnce, req.Returning = queue.atOnce, queue.returning
	for _, node := range targets {
		req.Nodes = append(req.Nodes, node.Name)
	}
	if len(targets) > 0 {
		describe = func(s *screen.Screen, result forecast.Result) { describeForecast(s, result, spec.Then) }
	}
	result, err := forecast.Make(ctx, o.client, req, time.Now())
	if err != nil {
		return err
	}
	o.forecastStart(ctx, queue, result.Nodes)
	if err := show(o, result, describe); err != nil || result.Blocked() == 0 {
		return err
	}
	return wouldBlock
}

var outcomeStyles = map[forecast.Outcome]screen.Style{
	forecast.Evicted: screen.Good, forecast.Surged: screen.Good, forecast.Blocked: screen.Bad, forecast.Stays: screen.Faint,
	forecast.Waits: screen.Warn, forecast.Deleted: screen.Warn, forecast.LeftBehind: screen.Warn,
}

func describeForecast(s *screen.Screen, result forecast.Result, then v1alpha1.Then) {
	for _, node := range result.Nodes {
		verdict := screen.Good.Of("the drain should finish")
		if !node.Finishes {
			verdict = screen.Bad.Of("the drain would block")
		}
		if node.Way != "" {
			verdict.Text += fmt.Sprintf(", and the %s is done %s", then, node.Way)
		}
		s.Line(0, screen.Bold.Of("%s:", node.Name), verdict)
		s.Gap()
		rows := [][]screen.Cell{screen.Header("POD", "WAVE", "OUTCOME", "")}
		for _, pod := range node.Pods {
			wave := "-"
			if pod.Wave > 0 {
				wave = strconv.Itoa(pod.Wave)
			}
			rows = append(rows, []screen.Cell{screen.Text(pod.Name), screen.Text(wave), outcomeStyles[pod.Outcome].Of("%s", pod.Outcome), screen.Faint.Of("%s", pod.Note)})
		}
		if len(node.Pods) == 0 {
			rows = [][]screen.Cell{{screen.Faint.Of("It has no pods.")}}
		}
		s.Table(2, rows)
		if len(node.Hooks)+len(node.Blockers)+len(node.Risks) > 0 {
			s.Gap()
		}
		for _, hook := range node.Hooks {
			s.Line(2, screen.Faint.Of("hook:"), screen.Text(hook))
		}
		describeBlockers(s, screen.Bad.Of("✗"), node.Blockers)
		describeBlockers(s, screen.Warn.Of("!"), node.Risks)
		s.Gap()
	}
	if len(result.Nodes) > 1 {
		s.Line(0, screen.Bold.Of("%d of %s would block.", result.Blocked(), text.Count(len(result.Nodes), "drain")))
	}
	describeLimits(s, result)
}

func describeAudit(s *screen.Screen, result forecast.Result) {
	for _, node := range result.Nodes {
		verdict := screen.Bad.Of("could not be drained")
		if node.Finishes {
			verdict = screen.Warn.Of("could be drained, at a cost")
		}
		if len(node.Blockers)+len(node.Risks) > 0 {
			s.Line(0, screen.Bold.Of("%s:", node.Name), verdict)
			describeBlockers(s, screen.Bad.Of("✗"), node.Blockers)
			describeBlockers(s, screen.Warn.Of("!"), node.Risks)
			s.Gap()
		}
	}
	total := len(result.Nodes)
	s.Line(0, screen.Bold.Of("%d of %s could be drained today, each on its own.", total-result.Blocked(), text.Count(total, "node")))
	s.Line(0, screen.Text("`nodekeeper plan NODE` shows what would happen to each of a node's pods."))
	describeLimits(s, result)
}

func describeLimits(s *screen.Screen, result forecast.Result) {
	s.Line(0, screen.Faint.Of("Room for replacements is judged by requests, node selectors, taints, volumes, host ports, affinity and topology spread. Not checked: %s.",
		strings.Join(result.Unchecked, ", ")))
}

func describeBlockers(s *screen.Screen, mark screen.Cell, blockers []v1alpha1.Blocker) {
	for _, b := range blockers {
		s.Line(2, mark, screen.Text(b.Message))
		if b.Owner != "" && !strings.Contains(b.Message, b.Owner) {
			s.Line(4, screen.Faint.Of("owner:"), screen.Text(b.Owner))
		}
		if b.Fix != "" {
			s.Line(4, screen.Faint.Of("fix:"), screen.Text(b.Fix))
		}
	}
}
