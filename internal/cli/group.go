package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/cli/screen"
	"github.com/nodekeeper/nodekeeper/internal/engine"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/members"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

var groupStyles = map[v1alpha1.GroupState]screen.Style{
	v1alpha1.GroupRunning: screen.Good, v1alpha1.GroupMaintaining: screen.Warn, v1alpha1.GroupDegraded: screen.Bad,
}

type groupDetail struct {
	groupSummary
	Members []groupMachine `json:"members"`
	// Rollout is set while any node has yet to take its turn.
	Rollout *rollout `json:"rollout,omitempty"`
}

type groupMachine struct {
	// Name is the Node's, or the provider ID of a machine that has not joined.
	Name      string        `json:"name"`
	Tier      string        `json:"tier,omitempty"`
	Kubelet   string        `json:"kubeletVersion,omitempty"`
	Joined    bool          `json:"joined"`
	Ready     bool          `json:"ready"`
	Draining  bool          `json:"draining"`
	Updating  bool          `json:"updating"`
	Rebooting bool          `json:"rebooting"`
	State     members.State `json:"state"`
	Needs     members.Need  `json:"needs,omitempty"`
}

func (o *operator) groupNames(ctx context.Context) ([]string, error) {
	all, err := groups.List(ctx, o.client)
	var names []string
	for _, g := range all {
		names = append(names, g.Name)
	}
	return names, err
}

func (o *operator) completeGroups(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return o.complete(cmd, given, prefix, o.groupNames)
}

// group returns the named NodeGroup and its nodes, or an error that offers the nearest name.
func (o *operator) group(ctx context.Context, name string) (*v1alpha1.NodeGroup, []*corev1.Node, error) {
	all, err := groups.List(ctx, o.client)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(all, func(g *v1alpha1.NodeGroup) bool { return strings.EqualFold(g.Name, strings.TrimSpace(name)) })
	if i < 0 {
		names, _ := o.groupNames(ctx)
		return nil, nil, fmt.Errorf("there is no NodeGroup %q%s", name, cmp.Or(text.Suggest(name, names), "; for a node, run `nodekeeper why`"))
	}
	groupNodes, _, err := groups.Members(ctx, o.client, all, all[i])
	return all[i], groupNodes, err
}

func (o *operator) groupStatus(ctx context.Context, name string) error {
	g, groupNodes, err := o.group(ctx, name)
	if err != nil {
		return err
	}
	requests, err := drains.List(ctx, o.client, "")
	if err != nil {
		return err
	}
	detail := groupDetail{groupSummary: groupSummary{g.Name, g.Status}, Members: []groupMachine{}}
	settings, _ := o.settings(ctx)
	// Someone who may not read all that a forecast needs still gets the rest.
	if r, err := o.forecastRollout(ctx, settings.Settings, g, groupNodes); err == nil && len(r.Batches) > 0 {
		detail.Rollout = r
	}
	for _, m := range members.Of(g, groupNodes, requests) {
		detail.Members = append(detail.Members, machineOf(m, m.State(settings.JoinTimeout, clock())))
	}
	for _, joining := range g.Status.Joining {
		detail.Members = append(detail.Members, groupMachine{Name: joining.ProviderID, State: members.StateWithoutNode(joining, settings.JoinTimeout, clock())})
	}
	leader, err := engine.FindLeader(ctx, o.client, settings.Settings, clock())
	describeNotRunning(o.notes, leader == nil && err == nil)
	return show(o, detail, describeGroup)
}

func machineOf(m members.Member, state members.State) groupMachine {
	activity := m.Activity()
	return groupMachine{
		Name: m.Name, Tier: groups.Tier(m.Node), Kubelet: m.Status.NodeInfo.KubeletVersion, State: state, Needs: m.Needs(clock()), Joined: true, Ready: m.InService,
		Draining: activity == members.Draining, Updating: activity == members.Updating, Rebooting: activity == members.Rebooting,
	}
}

var machineStyles = map[members.State]screen.Style{
	members.Ready: screen.Good, members.NotReady: screen.Bad, members.Abandoned: screen.Bad, members.Unselected: screen.Bad,
}

func describeGroup(s *screen.Screen, g groupDetail) {
	s.Line(0, screen.Bold.Of("%s:", g.Name), groupStyles[g.State].Of("%s, with %d of %s Ready",
		cmp.Or(g.State, "not looked at yet"), g.Ready, text.Count(int(g.Nodes), "node")))
	if g.Rollout != nil {
		done := int(g.Nodes - g.Outdated)
		s.Line(2, screen.Text(screen.Bar(done, int(g.Nodes))), screen.Plain.Of("%d of %d up to date; %s", done, g.Nodes, g.Rollout.end()))
		for _, b := range g.Rollout.Batches[:min(1, len(g.Rollout.Batches))] {
			describeBlockers(s, screen.Warn.Of("…"), slices.Concat(b.Blockers, b.Waits))
		}
	}
	for _, reason := range slices.Concat(g.Waiting, g.Warnings, g.PoolWarnings) {
		s.Line(2, screen.Warn.Of("!"), screen.Text(reason))
	}
	rows := [][]screen.Cell{screen.Header("MACHINE", "TIER", "KUBELET", "STATE", "NEEDS")}
	for _, m := range g.Members {
		rows = append(rows, []screen.Cell{screen.Text(m.Name), screen.Text(cmp.Or(m.Tier, "-")), screen.Text(cmp.Or(m.Kubelet, "-")), cmp.Or(machineStyles[m.State], screen.Warn).Of("%s", m.State), screen.Text(string(m.Needs))})
	}
	s.Gap()
	s.Table(0, rows)
}
