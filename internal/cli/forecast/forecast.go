// Package forecast says whether a drain would finish, without changing anything. It plays the
// drain's own decision forward, and stands in only for Kubernetes: pods leave, and replacements start where they fit.
package forecast

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// Request is the drain to forecast.
type Request struct {
	// Nodes are drained together, unless they come back. With none, each node that is a machine is tried alone.
	Nodes []string
	Spec  v1alpha1.NodeDrainSpec
	// AtOnce is how many of the Nodes are out together, if they come back from a reboot or an update.
	AtOnce int
	// Batches, if set, is a group's rollout, and says how the Nodes are drained and in which order. Pods that have opted out are taken to finish.
	Batches [][]*v1alpha1.NodeDrain
	// Returning names the nodes that other drains are rebooting or updating, and that will be back by themselves.
	Returning []string
	Settings  function.Settings
	// CannotSurge is set if the installation lacks the rights for that.
	CannotSurge bool
}

// batches returns the drains of those nodes, in the order in which they go.
func (r Request) batches(names []string) [][]*v1alpha1.NodeDrain {
	if r.Batches != nil {
		return r.Batches
	}
	var all []*v1alpha1.NodeDrain
	for _, name := range names {
		d := &v1alpha1.NodeDrain{Spec: r.Spec}
		d.Spec.NodeName, all = name, append(all, d)
	}
	if !drains.ActionOf(r.Spec.Then).Restarts() {
		return [][]*v1alpha1.NodeDrain{all}
	}
	return slices.Collect(slices.Chunk(all, max(r.AtOnce, 1)))
}

// Result is a forecast.
type Result struct {
	Nodes []Node `json:"nodes"`
	// Unchecked lists what could still make the real drain go otherwise.
	Unchecked []string `json:"unchecked"`
}

// Node is the forecast for one node.
type Node struct {
	Name     string             `json:"name"`
	Finishes bool               `json:"finishes"`
	Blockers []v1alpha1.Blocker `json:"blockers,omitempty"`
	// Way is how a reboot or an update would be done, if that is known.
	Way drains.Way `json:"way,omitempty"`
	// Hooks says which hooks the drain would have to pass. Whether they would is not known.
	Hooks []string `json:"hooks,omitempty"`
	// Risks do not block the drain, but someone would notice them.
	Risks []v1alpha1.Blocker `json:"risks,omitempty"`
	Pods  []Pod              `json:"pods,omitempty"`
}

// Block adds something that would keep the drain from finishing.
func (n *Node) Block(b v1alpha1.Blocker) { n.Blockers, n.Finishes = append(n.Blockers, b), false }

// Outcome is how a pod would end up.
type Outcome string

// The outcomes.
const (
	Evicted Outcome = "evicted"
	// Surged is evicted once its replacement is Ready.
	Surged Outcome = "surged"
	// Deleted is by onTimeout: Force.
	Deleted Outcome = "deleted"
	Leaving Outcome = "leaving"
	Stays   Outcome = "stays"
	Blocked Outcome = "blocked"
	// Waits is behind a pod that is blocked: one of an earlier wave, or a surged replica.
	Waits      Outcome = "waits"
	LeftBehind Outcome = "left behind"
)

// Pod is the forecast for one pod.
type Pod struct {
	Name    string  `json:"name"`
	Owner   string  `json:"owner,omitempty"`
	Outcome Outcome `json:"fate"`
	// Wave is 0 for a pod that stays.
	Wave int    `json:"wave,omitempty"`
	Note string `json:"note,omitempty"`
}

// Blocked counts the nodes whose drain would not finish.
func (r Result) Blocked() int {
	return len(slices.DeleteFunc(slices.Clone(r.Nodes), func(n Node) bool { return n.Finishes }))
}

// trials is how often a drain is played when it matters where the scheduler puts replacements.
const trials = 40

// Make forecasts a drain. It must be able to list Nodes, pods and PDBs, and reads the rest if it may.
func Make(ctx context.Context, r client.Reader, req Request, now time.Time) (Result, error) {
	c, err := readCluster(ctx, r, req)
	if err != nil {
		return Result{}, err
	}
	result := Result{Nodes: []Node{}, Unchecked: append([]string{
		"attach limits", "dynamic resources", "preemption", "autoscalers", "admission webhooks", "whether replacements become Ready",
	}, c.unread...)}
	var together []string
	for _, node := range c.nodes {
		switch {
		case len(req.Nodes) == 0 && !nodes.IsVirtual(node):
			result.Nodes = append(result.Nodes, c.worstTrial(req, []string{node.Name}, now)...)
		case slices.Contains(req.Nodes, node.Name):
			together = append(together, node.Name)
		}
	}
	if len(together) > 0 {
		result.Nodes = c.worstTrial(req, together, now)
	}
	return result, nil
}

// worstTrial returns the likeliest course of the drains, unless they finish in that and block in another.
func (c *cluster) worstTrial(req Request, names []string, now time.Time) []Node {
	blocks := func(n Node) bool { return !n.Finishes }
	likeliest, choiceMatters := c.simulate(req, names, nil, now)
	if !choiceMatters || slices.ContainsFunc(likeliest, blocks) {
		return likeliest
	}
	for seed := range uint64(trials - 1) {
		other, _ := c.simulate(req, names, rand.New(rand.NewPCG(seed, 0)), now) //nolint:gosec // The same cluster must give the same forecast.
		if i := slices.IndexFunc(other, blocks); i >= 0 {
			other[i].Risks = append(other[i].Risks, v1alpha1.Blocker{
				Reason: "DependsOnScheduler", Message: "room is tight: the drain may finish, but blocks if the scheduler places some replacements badly", Fix: "add a node first",
			})
			return other
		}
	}
	return likeliest
}
