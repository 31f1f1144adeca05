package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/assists"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/invalid"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// rowsPerSection keeps the status to one screen. The data formats have every row.
const rowsPerSection = 8

type overview struct {
	// NotRunning is set if it is known that nothing leads.
	NotRunning bool `json:"notRunning,omitempty"`
	DryRun     bool `json:"dryRun,omitempty"`
	Nodes      int  `json:"nodes"`
	// Virtual counts those of the Nodes that are not machines.
	Virtual      int               `json:"virtualNodes,omitempty"`
	Brake        nodes.BrakeReason `json:"brake,omitempty"`
	Budget       []budget.Usage    `json:"budget"`
	Failed       []failedNode      `json:"failedNodes"`
	ReadyOrphans []string          `json:"readyOrphans"`
	// Unanswered lists, by cause, the nodes whose machines the provider could not be asked about.
	Unanswered map[string][]string `json:"providerErrors,omitempty"`
	Unclaimed  []string            `json:"unclaimed,omitempty"`
	Drains     []drainSummary      `json:"drains"`
	Groups     []groupSummary      `json:"groups"`
	Hooks      []hookRun           `json:"hooks,omitempty"`
	Assisted   []assistedPod       `json:"assisted,omitempty"`
	Freezes    []freezeSummary     `json:"freezes,omitempty"`
	Unhealthy  []unhealthy         `json:"unhealthy,omitempty"`
	Invalid    []invalid.Object    `json:"invalidObjects,omitempty"`
	// Delivery says why the source's events do not get through.
	Delivery string `json:"deliveryError,omitempty"`
	Caveat   string `json:"caveat,omitempty"`

	now           time.Time
	readyMachines int
}

type failedNode struct {
	Name    string                `json:"name"`
	Since   time.Time             `json:"since"`
	Machine v1alpha1.MachineState `json:"machine,omitempty"`
	Note    string                `json:"note,omitempty"`
}

type drainSummary struct {
	Name     string         `json:"name"`
	Node     string         `json:"node"`
	Then     v1alpha1.Then  `json:"then"`
	Phase    v1alpha1.Phase `json:"phase"`
	PodsLeft *int32         `json:"podsLeft,omitempty"`
	Blocker  string         `json:"blocker,omitempty"`
}

// unhealthy is a node that a NodeHealthPolicy waits on. Without a node, it is the policy that waits.
type unhealthy struct {
	Policy  string               `json:"policy"`
	Node    string               `json:"node,omitempty"`
	State   v1alpha1.HealthState `json:"state,omitempty"`
	Message string               `json:"message"`
}

// assistedPod is one that another tool has asked to evict, and that waits for its replacement.
type assistedPod struct {
	Pod     string    `json:"pod"`
	Node    string    `json:"node"`
	Evictor string    `json:"evictor"`
	Since   time.Time `json:"since"`
}

type groupSummary struct {
	Name string `json:"name"`
	v1alpha1.NodeGroupStatus
}

func (o *operator) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "status [GROUP]",
		Short:             "Show the node budget, freezes, failed and unhealthy nodes, drains and groups; or one group's machines",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: o.completeGroups,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.client.CheckInstalled(cmd.Context(), "NodeDrain"); err != nil {
				return err
			}
			if len(args) == 1 {
				return o.groupStatus(cmd.Context(), args[0])
			}
			v, err := o.overview(cmd.Context())
			if err != nil {
				return err
			}
			return show(o, v, describeOverview)
		},
	}
}

func (o *operator) overview(ctx context.Context) (overview, error) {
	settings, caveat := o.settings(ctx)
	state, err := budget.Read(ctx, o.client, settings.Settings)
	if err != nil {
		return overview{}, err
	}
	v := overview{
		DryRun: settings.DryRun, Nodes: len(state.Nodes), Budget: state.Limits(), Caveat: caveat, now: clock(),
		Failed: []failedNode{}, ReadyOrphans: []string{}, Unanswered: map[string][]string{}, Drains: []drainSummary{}, Groups: []groupSummary{},
	}
	v.Brake = nodes.ReadBrake(ctx, o.client, settings.Settings).Reason
	leader, err := engine.FindLeader(ctx, o.client, settings.Settings, v.now)
	v.NotRunning = leader == nil && err == nil
	if leader != nil {
		v.DryRun = leader.DryRun
		if caveat == "" && !leader.RunsWith(settings.Settings) {
			v.Caveat = staleSettings + ", which this shows: restart it."
		}
	} else if err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Whether nodekeeper is running is not known: " + text.Cause(err))
	}
	if v.Delivery, err = engine.DeliveryProblem(ctx, o.client, settings.Settings, v.now); err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Whether events get through is not known: " + text.Cause(err))
	}
	for _, d := range state.Drains {
		if drains.Reached(d) != drains.Completed {
			v.Drains = append(v.Drains, drainSummary{d.Name, d.Spec.NodeName, d.Spec.Then, drains.Phase(d), d.Status.PodsLeft, firstBlocker(d)})
		}
	}
	urgency := []v1alpha1.Phase{v1alpha1.PhaseFailed, v1alpha1.PhaseTimedOut, v1alpha1.PhaseDraining, v1alpha1.PhaseFinishing, v1alpha1.PhaseDrained, v1alpha1.PhaseQueued}
	slices.SortStableFunc(v.Drains, func(a, b drainSummary) int { return slices.Index(urgency, a.Phase) - slices.Index(urgency, b.Phase) })
	for _, g := range state.Groups {
		v.Groups = append(v.Groups, groupSummary{g.Name, g.Status})
	}

	noted, err := assists.List(ctx, o.client)
	if err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Pods in other tools' drains may be missing: " + text.Cause(err))
	}
	for _, pod := range noted {
		if request := assists.RequestOf(pod); request != nil {
			v.Assisted = append(v.Assisted, assistedPod{pods.Name(pod), pod.Spec.NodeName, request.By, request.At.Time})
		}
	}
	snapshot := kube.NewSnapshot(o.client)
	if v.Hooks, err = unpassedRuns(ctx, snapshot); err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Hooks may be missing: " + text.Cause(err))
	}
	v.Invalid = invalid.List(ctx, snapshot)
	if err := v.addFreezesAndHealth(ctx, snapshot); err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Freezes or unhealthy nodes may be missing: " + text.Cause(err))
	}
	var list corev1.NodeList
	if err := kube.List(ctx, snapshot, &list); err != nil {
		return v, err
	}
	for i := range list.Items {
		record, err := nodes.Record(ctx, snapshot, &list.Items[i])
		if err != nil {
			return v, err
		}
		plannedUntil, err := drains.PlannedOutage(ctx, snapshot, &list.Items[i])
		if err != nil {
			return v, err
		}
		v.add(&list.Items[i], v.now.Before(plannedUntil), cmp.Or(record, &v1alpha1.NodeMachine{}).Status)
	}
	return v, nil
}

func (v *overview) addFreezesAndHealth(ctx context.Context, r client.Reader) error {
	all, freezesErr := freezes.Read(ctx, r)
	v.Freezes = active(all, v.now)
	policies, err := health.List(ctx, r)
	for _, p := range policies {
		for _, why := range p.Status.Suspected {
			v.Unhealthy = append(v.Unhealthy, unhealthy{Policy: p.Name, Message: why})
		}
		for _, n := range p.Status.Nodes {
			if n.Hold != nil || n.Message != "" {
				v.Unhealthy = append(v.Unhealthy, unhealthy{p.Name, n.Name, n.State, n.Message})
			}
		}
	}
	urgency := []v1alpha1.HealthState{"", v1alpha1.HealthNeedsPerson, v1alpha1.HealthHeld, v1alpha1.HealthHealing, v1alpha1.HealthInService}
	slices.SortStableFunc(v.Unhealthy, func(a, b unhealthy) int { return slices.Index(urgency, a.State) - slices.Index(urgency, b.State) })
	return cmp.Or(freezesErr, err)
}

// lookupError returns why the last look-up of a machine failed, or "".
func lookupError(machine v1alpha1.NodeMachineStatus) string {
	for _, failure := range machine.FailedOperations {
		if failure.Type == nodes.LookupFailure {
			return failure.LastError
		}
	}
	return ""
}

func (v *overview) add(node *corev1.Node, planned bool, machine v1alpha1.NodeMachineStatus) {
	switch {
	case kube.IsVirtual(node):
		// No provider is expected to know it.
		machine = v1alpha1.NodeMachineStatus{}
		v.Virtual++
	case nodes.Ready(node) && nodes.EarlyFence(node) == "":
		v.readyMachines++
	}
	if cause := lookupError(machine); cause != "" {
		v.Unanswered[cause] = append(v.Unanswered[cause], node.Name)
	}
	if machine.State == v1alpha1.MachineUnclaimed {
		v.Unclaimed = append(v.Unclaimed, node.Name)
	}
	if nodes.Ready(node) && nodes.EarlyFence(node) != "" {
		v.Failed = append(v.Failed, failedNode{node.Name, cmp.Or(machine.Since, &node.CreationTimestamp).Time, machine.State, "fenced early: the Node still reads Ready"})
		return
	}
	if nodes.Ready(node) {
		if machine.State == v1alpha1.MachineGone {
			v.ReadyOrphans = append(v.ReadyOrphans, node.Name)
		}
		return
	}
	var notes []string
	if planned {
		notes = append(notes, "planned outage")
	}
	if nodes.HasTaint(node, v1alpha1.TaintOutOfService) {
		notes = append(notes, "fenced")
	}
	for _, key := range slices.Sorted(maps.Keys(node.Annotations)) {
		if strings.HasPrefix(key, v1alpha1.AnnotationPrefixWaiting) {
			notes = append(notes, node.Annotations[key])
		}
	}
	v.Failed = append(v.Failed, failedNode{node.Name, nodes.NotReadySince(node), machine.State, cmp.Or(strings.Join(notes, "; "), machine.Message)})
}

func describeNotRunning(s *screen.Screen, notRunning bool) {
	if notRunning {
		s.Line(0, screen.Bad.Of("nodekeeper is not running, so nothing below is being acted on."), screen.Text("`nodekeeper check` says more."))
		s.Gap()
	}
}

func describeOverview(s *screen.Screen, v overview) {
	describeNotRunning(s, v.NotRunning)
	head := [][]screen.Cell{
		{screen.Bold.Of("Nodes"), screen.Plain.Of("%d of %d Ready", v.readyMachines, v.Nodes-v.Virtual)},
		{screen.Bold.Of("Storm brake"), screen.Good.Of("off")},
	}
	if v.Virtual > 0 {
		head[0][1].Text += ", not counting " + text.Count(v.Virtual, "virtual node")
	}
	if v.Brake != "" {
		head[1][1] = screen.Bad.Of("%s", v.Brake)
	}
	if v.DryRun {
		head = slices.Insert(head, 0, []screen.Cell{screen.Bold.Of("Dry run"), screen.Warn.Of("on: nodekeeper only logs what it would do")})
	}
	for _, f := range v.Freezes {
		head = append(head, []screen.Cell{screen.Bold.Of("Frozen"), screen.Warn.Of("%s", f.Message)})
	}
	for i, l := range v.Budget {
		out, title := l.Out(), map[int]string{0: "Node budget"}[i]
		if line := fmt.Sprintf("%s has %d out, of %d allowed", l.Name, len(out), l.Max); len(out) > 0 {
			head = append(head, []screen.Cell{screen.Bold.Of("%s", title), screen.Text(line + ": " + text.List(out))})
		} else if i == 0 {
			head = append(head, []screen.Cell{screen.Bold.Of("%s", title), screen.Text(line)})
		}
	}
	if v.Delivery != "" {
		head = append(head, []screen.Cell{screen.Bold.Of("Delivery"), screen.Bad.Of("failing: %s", v.Delivery)})
	}
	if len(v.ReadyOrphans) > 0 {
		head = append(head, []screen.Cell{screen.Bold.Of("Orphans"), screen.Warn.Of("Ready, but with no machine: %s", text.List(v.ReadyOrphans))})
	}
	for _, cause := range slices.Sorted(maps.Keys(v.Unanswered))[:min(2, len(v.Unanswered))] {
		head = append(head, []screen.Cell{screen.Bold.Of("Provider"), screen.Bad.Of("%s: %s", text.List(v.Unanswered[cause]), cause)})
	}
	if more := len(v.Unanswered) - 2; more > 0 {
		head = append(head, []screen.Cell{screen.Text(""), screen.Faint.Of("and %s: -o yaml lists them", text.Count(more, "more error"))})
	}
	if len(v.Unclaimed) > 0 {
		head = append(head, []screen.Cell{screen.Bold.Of("Unclaimed"), screen.Warn.Of("the provider does not manage %s", text.List(v.Unclaimed))})
	}
	s.Table(0, head)

	section(s, screen.Header("FAILED NODE", "FOR", "MACHINE", ""), v.Failed, func(n failedNode) []screen.Cell {
		return []screen.Cell{screen.Bad.Of("%s", n.Name), screen.Text(age(n.Since, v.now)), screen.Text(cmp.Or(string(n.Machine), "-")), screen.Text(n.Note)}
	})
	section(s, screen.Header("UNHEALTHY NODE", "POLICY", "STATE", ""), v.Unhealthy, func(n unhealthy) []screen.Cell {
		return []screen.Cell{screen.Warn.Of("%s", cmp.Or(n.Node, "-")), screen.Text(n.Policy), screen.Text(cmp.Or(string(n.State), "-")), screen.Text(n.Message)}
	})
	section(s, screen.Header("HOOK FOR", "AT", ""), v.Hooks, func(run hookRun) []screen.Cell {
		return []screen.Cell{screen.Text(run.Node), screen.Text(string(run.At)), screen.Text(run.Message)}
	})
	section(s, screen.Header("ASSISTED POD", "NODE", "FOR", "EVICTOR"), v.Assisted, func(p assistedPod) []screen.Cell {
		return []screen.Cell{screen.Text(p.Pod), screen.Text(p.Node), screen.Text(age(p.Since, v.now)), screen.Text(p.Evictor)}
	})
	section(s, screen.Header("DRAIN OF", "THEN", "PHASE", "LEFT", ""), v.Drains, func(d drainSummary) []screen.Cell {
		left := "-"
		if d.PodsLeft != nil {
			left = fmt.Sprint(*d.PodsLeft)
		}
		return []screen.Cell{screen.Text(d.Node), screen.Text(string(d.Then)), phaseStyles[d.Phase].Of("%s", d.Phase), screen.Text(left), screen.Text(d.Blocker)}
	})
	section(s, screen.Header("GROUP", "STATE", "READY", "OUTDATED", ""), v.Groups, func(g groupSummary) []screen.Cell {
		return []screen.Cell{
			screen.Text(g.Name), groupStyles[g.State].Of("%s", cmp.Or(g.State, "-")), screen.Plain.Of("%d/%d", g.Ready, g.Nodes),
			screen.Plain.Of("%d", g.Outdated), screen.Text(strings.Join(g.Waiting[:min(1, len(g.Waiting))], "")),
		}
	})
	section(s, screen.Header("INVALID OBJECT", ""), v.Invalid, func(obj invalid.Object) []screen.Cell {
		return []screen.Cell{screen.Bad.Of("%s %s", obj.Kind, obj.Name), screen.Text(obj.Cause)}
	})
	describeCaveat(s, v.Caveat)
}

func age(t, now time.Time) string { return duration.ShortHumanDuration(max(now.Sub(t), 0)) }

func describeCaveat(s *screen.Screen, caveat string) {
	if caveat != "" {
		s.Gap()
		s.Line(0, screen.Faint.Of("%s", caveat))
	}
}

func section[T any](s *screen.Screen, header []screen.Cell, items []T, row func(T) []screen.Cell) {
	if len(items) == 0 {
		return
	}
	rows := [][]screen.Cell{header}
	for _, item := range items[:min(len(items), rowsPerSection)] {
		rows = append(rows, row(item))
	}
	if more := len(items) - rowsPerSection; more > 0 {
		rows = append(rows, []screen.Cell{screen.Faint.Of("and %d more: -o yaml lists them", more)})
	}
	s.Gap()
	s.Table(0, rows)
}
