package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/internal/webhooks/guard"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

const stepsShown = 8

type explanation struct {
	Node      string                `json:"node"`
	Ready     bool                  `json:"ready"`
	Cordoned  bool                  `json:"cordoned"`
	Machine   v1alpha1.MachineState `json:"machine,omitempty"`
	Summary   summary               `json:"summary"`
	Functions []functionPlan        `json:"functions"`
	Guard     guardVerdict          `json:"guard"`
	LastSteps []pastStep            `json:"lastSteps"`
	Caveat    string                `json:"caveat,omitempty"`

	now time.Time
}

// functionPlan is one function's plan for the node, or for one of its drains, or for its group.
type functionPlan struct {
	Function string         `json:"function"`
	Subject  string         `json:"subject"`
	Actions  []event.Action `json:"actions,omitempty"`
	Waiting  []string       `json:"waiting,omitempty"`
	Idle     string         `json:"idle,omitempty"`
	Error    string         `json:"error,omitempty"`
}

type guardVerdict struct {
	Allowed bool   `json:"allowed"`
	Message string `json:"message,omitempty"`
}

type pastStep struct {
	Time    time.Time `json:"time"`
	Warning bool      `json:"warning,omitempty"`
	Message string    `json:"message"`

	version string
}

func (o *operator) whyCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "why NODE | pod/NAMESPACE/NAME",
		Short: "Say what is going on with a node or a pod, and what would help",
		Long: `Say what is going on with a node, what nodekeeper waits for, and what would help. It runs nodekeeper's own decisions, and changes nothing.

For a pod that is down, it says why. For one that is serving, it says what would happen if its node died, or were drained.`,
		Example: "  nodekeeper why worker-1\n  nodekeeper why pod/shop/db-0",
		Args:    oneNode,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.client.CheckInstalled(cmd.Context(), "NodeDrain"); err != nil {
				return err
			}
			kind, pod, _ := strings.Cut(strings.ToLower(strings.TrimSpace(args[0])), "/")
			if pod != "" && slices.Contains([]string{"pod", "pods", "po"}, kind) {
				return o.whyPod(cmd.Context(), pod)
			}
			e, err := o.explain(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return show(o, e, func(s *screen.Screen, e explanation) {
				describeSummary(s, e.Summary)
				if verbose {
					describeFunctions(s, e)
				}
				describeCaveat(s, e.Caveat)
			})
		},
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also show each function's plan, the guard's verdict and the last steps")
	return cmd
}

func (o *operator) explain(ctx context.Context, name string) (e explanation, err error) {
	node, err := o.node(ctx, name)
	if err != nil {
		return e, err
	}
	record, recordErr := nodes.Record(ctx, o.client, node)
	requests, drainsErr := drains.OfNode(ctx, o.client, "", node.Name)
	if err := errors.Join(recordErr, drainsErr); err != nil {
		return e, err
	}
	s, caveat := o.settings(ctx)
	e = explanation{Node: node.Name, Ready: nodes.Ready(node), Cordoned: node.Spec.Unschedulable, Caveat: caveat, now: clock()}

	if record != nil && (record.Status.State != "" || lookupError(record.Status) != "") {
		e.Machine, s.ProviderName = viewMachine(node, record.Status).State, cmp.Or(s.ProviderName, "as recorded")
	}

	subjects := map[function.Subject][]string{function.Node: {node.Name}}
	for _, d := range requests {
		subjects[function.Drain] = append(subjects[function.Drain], d.Name)
	}
	if group := node.Labels[v1alpha1.LabelGroup]; group != "" {
		subjects[function.Group] = []string{group}
	}
	for _, f := range o.extensions.AllFunctions(function.Env{Settings: s.Settings, ServerVersion: o.client.ServerVersion}) {
		for _, subject := range subjects[f.About] {
			e.Functions = append(e.Functions, o.functionPlan(ctx, f, subject, e.now))
		}
		if f.About == function.Cluster {
			e.Functions = append(e.Functions, o.functionPlan(ctx, f, node.Name, e.now).onlyAbout(node.Name)...)
		}
	}
	e.Summary, e.Guard = o.summarize(ctx, e, node, record, requests), o.askGuard(ctx, s, node, record)
	e.LastSteps, err = o.lastSteps(ctx, slices.Concat(subjects[function.Node], subjects[function.Drain]))
	if err != nil {
		e.Caveat = strings.TrimSpace(e.Caveat + " The last steps are missing: " + text.Cause(err))
	}
	return e, nil
}

func (o *operator) functionPlan(ctx context.Context, f function.Function, subject string, now time.Time) functionPlan {
	plan, err := f.Decide(ctx, o.client, f.RequestFor(subject), now)
	i := functionPlan{Function: f.Name, Subject: subject, Waiting: plan.Waiting}
	if plan.Due() {
		for _, a := range plan.Actions {
			if !a.Quiet {
				i.Actions = append(i.Actions, a.Action)
			}
		}
	}
	switch {
	case err != nil:
		i.Error = text.Cause(err)
	case len(i.Actions)+len(i.Waiting) > 0:

	default:
		i.Idle = cmp.Or(plan.Idle, "nothing to do")
	}
	return i
}

// onlyAbout keeps the lines of a plan for the whole cluster that name the node, if it has any.
func (i functionPlan) onlyAbout(node string) []functionPlan {
	names := regexp.MustCompile(`(^| )` + regexp.QuoteMeta(node) + `($|[ :,;]|-[a-z]+-[0-9a-f]{8}\b)`).MatchString
	i.Actions, i.Waiting = slices.Clone(i.Actions), slices.Clone(i.Waiting)
	i.Actions = slices.DeleteFunc(i.Actions, func(a event.Action) bool { return !names(a.String()) })
	i.Waiting = slices.DeleteFunc(i.Waiting, func(line string) bool { return !names(line) })
	if len(i.Actions)+len(i.Waiting) == 0 {
		return nil
	}
	return []functionPlan{i}
}

// recorded is a provider that repeats what a NodeMachine says.
type recorded struct{ *v1alpha1.NodeMachine }

func (r recorded) Lookup(_ context.Context, node provider.Node) (provider.Machine, error) {
	if r.NodeMachine == nil || r.Name != node.Name {
		return provider.Machine{}, provider.ErrNotMine
	}
	if cause := lookupError(r.Status); cause != "" {
		return provider.Machine{}, errors.New(cause)
	}
	return provider.Machine{State: provider.State(r.Status.State)}, nil
}

func (o *operator) askGuard(ctx context.Context, s settings.Settings, node *corev1.Node, record *v1alpha1.NodeMachine) guardVerdict {
	var req admission.Request
	req.Operation, req.Kind.Kind, req.UserInfo, req.DryRun = admissionv1.Delete, "Node", o.self(ctx), new(true)
	req.OldObject.Raw, _ = json.Marshal(node)
	g := guard.Guard{Reader: o.client, Provider: recorded{record}, Allow: s.GuardAllow, OrphansOnly: s.OrphansOnly, DryRun: s.DryRun}
	if s.ProviderName == static.Name {
		g.Provider = static.New(o.client, s.Namespace)
	}
	answer := g.Handle(ctx, req)
	if answer.Allowed {
		return guardVerdict{Allowed: true, Message: strings.Join(answer.Warnings, " ")}
	}
	return guardVerdict{Message: answer.Result.Message}
}

func (o *operator) lastSteps(ctx context.Context, names []string) ([]pastStep, error) {
	steps := []pastStep{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		var list corev1.EventList
		if err := kube.List(ctx, o.client, &list, client.InNamespace("default"), client.MatchingFields{"source": "nodekeeper", "involvedObject.name": name}); err != nil {
			return steps, err
		}
		for _, e := range list.Items {
			steps = append(steps, pastStep{e.LastTimestamp.Time, e.Type == corev1.EventTypeWarning, e.Message, e.ResourceVersion})
		}
	}
	// Times are whole seconds, and many steps fit in one.
	slices.SortFunc(steps, func(a, b pastStep) int {
		return cmp.Or(a.Time.Compare(b.Time), len(a.version)-len(b.version), cmp.Compare(a.version, b.version))
	})
	return steps[max(0, len(steps)-stepsShown):], nil
}

func describeFunctions(s *screen.Screen, e explanation) {
	s.Gap()

	var rows [][]screen.Cell
	for _, i := range e.Functions {
		rows = append(rows, i.rows(e.Node)...)
	}
	verdict := []screen.Cell{screen.Bold.Of("guard"), screen.Warn.Of("denies"), screen.Text(e.Guard.Message)}
	if e.Guard.Allowed && e.Guard.Message != "" {
		verdict[1] = screen.Warn.Of("warns")
	} else if e.Guard.Allowed {
		verdict[1], verdict[2] = screen.Good.Of("allows"), screen.Text("the Node's deletion")
	}
	s.Table(2, append(rows, verdict))

	if len(e.LastSteps) > 0 {
		rows = nil
		for _, step := range e.LastSteps {
			style := screen.Plain
			if step.Warning {
				style = screen.Warn
			}
			rows = append(rows, []screen.Cell{screen.Faint.Of("%s ago", age(step.Time, e.now)), style.Of("%s", step.Message)})
		}
		s.Gap()
		s.Line(0, screen.Bold.Of("Last steps"))
		s.Table(2, rows)
	}
}

func (i functionPlan) rows(node string) (rows [][]screen.Cell) {
	name, prefix := screen.Bold.Of("%s", i.Function), ""
	if i.Subject != node {
		prefix = i.Subject + ": "
	}
	add := func(label screen.Cell, style screen.Style, lines ...string) {
		for _, line := range text.Cap(lines, 5) {
			rows, name = append(rows, []screen.Cell{name, label, style.Of("%s", prefix+line)}), screen.Text("")
		}
	}
	var actions []string
	for _, a := range i.Actions {
		actions = append(actions, a.String())
	}
	add(screen.Good.Of("would"), screen.Plain, actions...)
	add(screen.Warn.Of("waits"), screen.Plain, i.Waiting...)
	if i.Idle != "" {
		add(screen.Faint.Of("idle"), screen.Faint, i.Idle)
	}
	if i.Error != "" {
		add(screen.Bad.Of("error"), screen.Plain, i.Error)
	}
	return rows
}
