package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// summaryLines bounds each part of a summary.
const summaryLines = 3

// summary is what a person needs first.
type summary struct {
	Headline string   `json:"headline"`
	Machine  string   `json:"machine,omitempty"`
	Pods     []string `json:"pods,omitempty"`
	Waiting  []string `json:"waiting,omitempty"`
	// Next is what nodekeeper is about to do by itself.
	Next []string `json:"next,omitempty"`
	// Advice is the one thing that would help.
	Advice string `json:"advice,omitempty"`

	style screen.Style
	// podsLeft says that some of the node's pods have yet to be deleted from it.
	podsLeft bool
}

var (
	citation = regexp.MustCompile(` \(safety promise \d+\)`)
	// advised splits a reason from the fix after it, if that has a command.
	advised = regexp.MustCompile("^(.*): ([^:]*`(?:nodekeeper|kubectl) .*)$")
)

func (o *operator) summarize(ctx context.Context, e explanation, node *corev1.Node, record *v1alpha1.NodeMachine, requests []*v1alpha1.NodeDrain) summary {
	s := summary{Headline: node.Name + " is Ready", style: screen.Good}
	if record != nil {
		s.Machine = viewMachine(node, record.Status).describe(e.now)
		if record.Status.Warning != "" && !outages.Down(node) {
			s.Machine += "; " + record.Status.Warning
		}
	}
	if group, _ := kube.Find[v1alpha1.NodeGroup](ctx, o.client, "", cmp.Or(node.Labels[v1alpha1.LabelGroup], "-")); group != nil && groups.RebootRequest(group, node) != "" {
		closed, _ := groups.Closed(group, e.now)
		if closed != "" {
			s.Waiting = append(s.Waiting, "it needs a reboot, but "+closed)
		}
	}
	if outages.Down(node) {
		s.addFailure(ctx, o.client, node, e.now)
	}
	requests = slices.DeleteFunc(slices.Clone(requests), func(d *v1alpha1.NodeDrain) bool {
		return drains.Finished(d) && !drains.HoldsNode(d, node.Spec.Unschedulable)
	})
	s.addDrain(node, requests)
	for _, plan := range e.Functions {
		// A group's plan is mostly about its other nodes.
		if plan.Subject == node.Labels[v1alpha1.LabelGroup] && plan.Subject != node.Name {
			plan = append(plan.onlyAbout(node.Name), functionPlan{})[0]
			plan.Waiting = slices.DeleteFunc(plan.Waiting, func(line string) bool { return strings.Contains(line, " is queued, because ") })
		}
		s.addPlan(plan)
	}
	if record != nil && record.Status.Disputed && lookupError(record.Status) != "" && nodes.HasTaint(node, v1alpha1.TaintOutOfService) {
		s.Advice = cmp.Or(record.Status.Message, s.Advice)
	}
	s.advise(node, e.Machine, requests)
	if e.Machine == v1alpha1.MachineRunning && s.Advice == nodes.FenceAdvice(node) {
		s.Advice = "the machine is running, and may only be cut off: bring it back, or power it off; " + s.Advice
	}
	if e.Machine == v1alpha1.MachineUnknown && s.Advice == "" && !outages.Down(node) {
		s.Advice = "run `nodekeeper check`, which has the provider asked again"
	}
	if leader, err := engine.FindLeader(ctx, o.client, function.Settings{Namespace: o.namespace}, e.now); leader == nil && err == nil {
		s.Waiting, s.Advice = slices.Insert(s.Waiting, 0, "nodekeeper is not running, so nothing is acted on"), "run `nodekeeper check`"
	}
	return s
}

func (s *summary) addFailure(ctx context.Context, r client.Reader, node *corev1.Node, now time.Time) {
	since, state := nodes.NotReadySince(node), "not been Ready"
	if nodes.Unreachable(node) || nodes.Ready(node) {
		state = "been silent"
	}
	// Without the history, the rest is still true.
	entries, _ := outages.OfNode(ctx, r, node.Name)
	if n := len(entries); outages.IsOpen(entries[max(n-1, 0):], node) {
		e := entries[n-1].Spec
		since = e.StartedAt.Time
		for _, p := range e.Outage.Pods {
			s.Pods = append(s.Pods, p.Namespace+"/"+p.Name+": "+outages.Describe(e, p))
			s.podsLeft = s.podsLeft || (p.GoneAt == nil && !e.Ended)
		}
	}
	s.Headline, s.style = node.Name+" has "+state+" for "+age(since, now), screen.Bad
	if nodes.Ready(node) && len(s.Pods) == 0 {
		s.Headline = node.Name + " is silent"
	}
	if nodes.Ready(node) {
		s.Headline += ", although it still reads Ready"
	}
	if nodes.HasTaint(node, v1alpha1.TaintOutOfService) {
		s.Headline += ", and is fenced"
	}
}

func (s *summary) addDrain(node *corev1.Node, requests []*v1alpha1.NodeDrain) {
	switch {
	case len(requests) > 0:
		d := slices.MinFunc(requests, drains.ByTurn)
		s.Headline += fmt.Sprintf("; its %s, NodeDrain %s, is %s", drains.ActionOf(d.Spec.Then).Disruption, d.Name, drains.Phase(d))
		if drains.WentWrong(d) {
			s.addPlan(functionPlan{Waiting: drains.Reasons(d.Status.Blockers)})
		}
	case nodes.CordonedByHand(node):
		s.Headline += ", and someone else has cordoned it"
	case node.Spec.Unschedulable:
		s.Headline += ", and cordoned"
	default:
		return
	}
	if s.style == screen.Good {
		s.style = screen.Warn
	}
}

// addPlan keeps the first fix that has a command, since the functions are in the order of their urgency.
func (s *summary) addPlan(plan functionPlan) {
	for _, a := range plan.Actions {
		if !strings.HasPrefix(a.Verb, "look up") {
			s.Next = append(s.Next, a.Verb+" "+a.Object)
		}
	}
	for _, line := range plan.Waiting {
		line = citation.ReplaceAllString(line, "")
		if parts := advised.FindStringSubmatch(line); parts != nil && (s.Advice == "" || s.Advice == parts[2]) {
			line, s.Advice = parts[1], parts[2]
		}
		if !slices.ContainsFunc(s.Waiting, func(known string) bool { return strings.Contains(known, line) }) {
			s.Waiting = append(s.Waiting, line)
		}
	}
	if plan.Error != "" {
		s.Waiting = append(s.Waiting, "what "+plan.Function+" would do is not known: "+plan.Error)
	}
}

// advise is for the states that block nothing, and so have no fix of their own.
func (s *summary) advise(node *corev1.Node, machine v1alpha1.MachineState, requests []*v1alpha1.NodeDrain) {
	// A health policy or a group releases its own drains.
	holds := slices.ContainsFunc(requests, func(d *v1alpha1.NodeDrain) bool { return drains.Finished(d) && !drains.Automatic(d) })
	// The headline has said that a drain holds the node.
	s.Waiting = slices.DeleteFunc(s.Waiting, func(line string) bool {
		return strings.HasSuffix(line, " holds the node: delete it to release the node")
	})
	switch {
	case s.Advice != "":
	case nodes.HasTaint(node, v1alpha1.TaintOutOfService) && machine == v1alpha1.MachineRunning && outages.Down(node):
		s.Advice = "the provider says that the machine is running: unless it has restarted since the fence, power it off, or its pods may run twice"
	case nodes.HasTaint(node, v1alpha1.TaintOutOfService) && s.podsLeft:
		s.Waiting = slices.Insert(s.Waiting, 0, "its pods are being deleted, which takes Kubernetes up to 30s; they then start elsewhere")
		s.Advice = "nothing yet: leave the machine off"
	case nodes.HasTaint(node, v1alpha1.TaintOutOfService):
		s.Advice = "fix the machine and power it on; the fence then comes off by itself"
	case holds:
		s.Advice = "when the node may take pods again, run `nodekeeper release " + node.Name + "`"
	case nodes.CordonedByHand(node) && len(requests) == 0:
		s.Advice = "when the node may take pods again, run `kubectl uncordon " + node.Name + "`"
	}
}

func describeSummary(s *screen.Screen, v summary) {
	var allIsWell [][]screen.Cell
	if v.style == screen.Good && len(v.Waiting)+len(v.Next) == 0 && v.Advice == "" {
		allIsWell = screen.Labelled("to do", screen.Plain, "nothing")
	}
	s.Line(0, v.style.Of("%s.", v.Headline))
	s.Table(2, slices.Concat(
		screen.Labelled("waiting", screen.Warn, text.Cap(v.Waiting, summaryLines)...),
		screen.Labelled("to do", screen.Bold, v.Advice),
		screen.Labelled("next", screen.Plain, text.Cap(v.Next, summaryLines)...),
		screen.Labelled("machine", screen.Plain, v.Machine),
		screen.Labelled("pods", screen.Plain, text.Cap(v.Pods, summaryLines)...),
		allIsWell,
	))
}
