package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/assists"
	"github.com/nodekeeper/nodekeeper/internal/model/budget"
	"github.com/nodekeeper/nodekeeper/internal/model/coverage"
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
	// Warnings has what the objects' own status says of them, such as that one selects nothing.
	Warnings []objectWarning `json:"warnings,omitempty"`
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
	// LastSeen is set if the machine is Unknown, and says when it was last known to be in some state.
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
	Note     string       `json:"note,omitempty"`
}

type objectWarning struct {
	Object  string `json:"object"`
	Message string `json:"message"`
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
		Short:             "Show failed nodes, drains, groups and freezes; or one group",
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

	} else if err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Whether nodekeeper is running is not known: " + text.Cause(err))
	}
	v.Delivery, err = engine.DeliveryProblem(ctx, o.client, settings.Settings, v.now)
	if err != nil {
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
	v.Hooks, err = unpassedRuns(ctx, snapshot)
	if err != nil {
		v.Caveat = strings.TrimSpace(v.Caveat + " Hooks may be missing: " + text.Cause(err))
	}
	v.Invalid = invalid.List(ctx, snapshot)
	// As there, a kind that the user may not read is left out.
	audited, _ := coverage.Objects(ctx, o.client)
	for _, found := range audited {
		for _, message := range found.Stored {
			v.Warnings = append(v.Warnings, objectWarning{text.Object(found.Object), message})
		}
	}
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

func (v *overview) add(node *corev1.Node, planned bool, machine v1alpha1.NodeMachineStatus) {
	switch {
	case nodes.IsVirtual(node):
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
	view := viewMachine(node, machine)
	if nodes.Ready(node) && nodes.EarlyFence(node) != "" {
		v.Failed = append(v.Failed, failedNode{node.Name, cmp.Or(machine.Since, &node.CreationTimestamp).Time, view.State, view.lastSeen, "fenced early: the Node still reads Ready"})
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
	v.Failed = append(v.Failed, failedNode{node.Name, nodes.NotReadySince(node), view.State, view.lastSeen, join("; ", view.seen(v.now), cmp.Or(strings.Join(notes, "; "), machine.Message))})
}
