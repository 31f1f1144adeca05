// Package forecast says whether a drain would finish, without changing anything. It plays the
// drain's own decision forward, and stands in only for Kubernetes: pods leave, and replacements start where they fit.
package forecast

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Request is the drain to forecast.
type Request struct {
	// Nodes are drained together: none takes another's pods. With none, each node of the cluster is tried alone.
	Nodes []string
	Spec  v1alpha1.NodeDrainSpec
	// OwnNamespace is nodekeeper's, whose pods go last.
	OwnNamespace string
}

// Report is a forecast.
type Report struct {
	Nodes []Node `json:"nodes"`
	// Unchecked lists what could still make the real drain go otherwise.
	Unchecked []string `json:"unchecked"`
}

// Node is the forecast for one node.
type Node struct {
	Name     string             `json:"name"`
	Finishes bool               `json:"finishes"`
	Blockers []v1alpha1.Blocker `json:"blockers,omitempty"`
	// Risks do not hold the drain, but someone would notice them.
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
	// Deleted is by onTimeout: Force.
	Deleted Outcome = "deleted"
	Leaving Outcome = "leaving"
	Stays   Outcome = "stays"
	Blocked Outcome = "blocked"
	// Waits is behind a pod of an earlier wave that is blocked.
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
func (r Report) Blocked() int {
	return len(slices.DeleteFunc(slices.Clone(r.Nodes), func(n Node) bool { return n.Finishes }))
}

// Make forecasts a drain, from one list each of Nodes, pods, PDBs and, if it may read them, volumes.
func Make(ctx context.Context, r client.Reader, req Request, now time.Time) (Report, error) {
	c, err := readCluster(ctx, r)
	if err != nil {
		return Report{}, err
	}
	report := Report{Nodes: []Node{}, Unchecked: []string{
		"pod affinity and anti-affinity", "topology spread", "host ports", "attach limits", "preemption", "autoscalers", "admission webhooks",
		"whether replacements become Ready",
	}}
	if c.volumesUnread {
		report.Unchecked = append(report.Unchecked, "where volumes can be attached (you may not list them)")
	}
	together := c.simulate(req, req.Nodes)
	for _, node := range c.nodes {
		switch {
		case len(req.Nodes) == 0:
			report.Nodes = append(report.Nodes, c.simulate(req, []string{node.Name}).drain(node, now))
		case slices.Contains(req.Nodes, node.Name):
			report.Nodes = append(report.Nodes, together.drain(node, now))
		}
	}
	return report, nil
}

func isReady(pod *corev1.Pod) bool { return pods.Has(pod, corev1.PodReady) }
