// Package failover force-deletes, from a failed node, the pods whose owners have consented to that.
package failover

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/failovers"
	"github.com/nodekeeper/nodekeeper/internal/model/freezes"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const name = "failover"

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    name,
		Summary: "Force-deletes the pods on a failed node that a FailoverPolicy or a ClusterFailoverPolicy selects.",
		Takes:   []event.Type{event.NodeNotReady},
		About:   function.Node,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list patch", "nodes"),
			kube.Allow("list delete", "pods"),
			kube.Allow("list", "failoverpolicies"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("get", "nodemachines"),
			kube.Allow("get list", "leases"),
			kube.Allow("list", "clusterfailoverpolicies"),
			kube.Allow("get", "namespaces"),
			kube.Allow("list", "freezes"),
			kube.Allow("list create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{nodes.InterruptionRule()},
		Plan:           safety.UnlessFrozen(safety.ForceDelete, name, mover{env}.plan),
	}
}

type mover struct{ function.Env }

type state struct {
	env        function.Env
	node       *corev1.Node
	pods       []*corev1.Pod
	candidates []failovers.Candidate
	// unselected has the stateful pods that no policy selects. Only a fence frees those.
	unselected []*corev1.Pod
	// frozen is a freeze's objection to that fence.
	frozen *safety.Objection
	// unread says which namespaces have policies that were not read.
	unread   []string
	evidence nodes.Evidence
	brake    nodes.Brake
	// plannedUntil is the deadline of a planned outage.
	plannedUntil time.Time
}

func (f mover) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	s, err := f.read(ctx, r, req.Data, now)
	if err != nil {
		return function.Plan{}, err
	}
	plan := decide(s, now)
	if len(s.candidates)+len(s.unselected) == 0 || s.evidence.Proof(now) != "" {
		return plan, nil
	}
	// Only a step reads all the Leases, because the source may not be watching them.
	unchecked := plan
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		if s.brake.Reason != "" {
			return unchecked, nil
		}
		gathering, err := nodes.InGatheringStorm(ctx, r, s.node, now)
		if gathering {
			return function.Wait(time.Time{}, "%s", nodes.Gathering), nil
		}
		return unchecked, err
	}
	return plan, nil
}

func (f mover) read(ctx context.Context, r client.Reader, about event.Data, now time.Time) (s state, err error) {
	s.env = f.Env
	s.node, err = nodes.Find(ctx, r, about)
	if s.node == nil || (nodes.Ready(s.node) && nodes.EarlyFence(s.node) == "") {
		return s, err
	}
	s.evidence.Node = s.node
	s.plannedUntil, err = drains.PlannedOutage(ctx, r, s.node)
	if err != nil {
		return s, err
	}
	onNode, err := pods.OnNode(ctx, r, s.node.Name)
	s.pods = pods.Filter(onNode, canFailOver)
	if len(s.pods) == 0 {
		return s, err
	}
	s.candidates, s.unread, err = failovers.Read(ctx, r, s.pods)
	s.unselected = pods.Filter(pods.AtRisk(s.pods), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(s.candidates, func(c failovers.Candidate) bool { return c.Pod == pod })
	})
	if err != nil || len(s.candidates)+len(s.unselected) == 0 {
		return s, err
	}
	s.brake = nodes.ReadBrake(ctx, r, f.Settings)
	s.evidence, err = nodes.ReadEvidence(ctx, r, f.Env, s.node)
	if err != nil || len(s.unselected) == 0 || s.evidence.Proof(now) == "" {
		return s, err
	}
	all, err := freezes.Read(ctx, r)
	s.frozen = safety.Request{Operation: safety.Fence, Node: s.node, Now: now}.Frozen(all)
	return s, err
}

// canFailOver leaves out pods that would not start elsewhere, and those that only a finalizer still keeps.
func canFailOver(pod *corev1.Pod) bool {
	return pods.Movable(pod) && !pods.Bare(pod) && !pods.ForceDeleted(pod)
}

// storedSnapshot is the content of the failover-roll annotation.
type storedSnapshot struct {
	v1alpha1.Roll `json:",inline"`
	// Outage is when the node stopped being Ready. A snapshot from an earlier outage is ignored.
	Outage string `json:"outage"`
}

func snapshotOf(node *corev1.Node) *v1alpha1.Roll {
	var stored storedSnapshot
	if json.Unmarshal([]byte(node.Annotations[v1alpha1.AnnotationFailoverRoll]), &stored) != nil || stored.Outage != outage(node) {
		return nil
	}
	return &stored.Roll
}

func outage(node *corev1.Node) string { return text.Time(nodes.NotReadySince(node)) }
