// Package record keeps one NodeMachine for each Node, and the list of the control plane's members.
package record

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// New returns the function.
func New(env function.Env) function.Function {
	return function.Function{
		Name:    "record",
		Summary: "Keeps the spec of each Node's NodeMachine up to date, and remembers the members of the control plane.",
		Takes:   []event.Type{event.NodeChanged},
		About:   function.Node,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get", "nodes"),
			kube.Allow("get create patch", "nodemachines"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{ledger.Rule(controlplane.Ledger)},
		Plan:           function.Steps(recorder{env}.read, decide),
	}
}

type recorder struct{ function.Env }

type state struct {
	node    *corev1.Node
	record  *v1alpha1.NodeMachine
	members controlplane.Members
	// deleted names the members that have no Node. It is read only for a member that is new.
	deleted []string
}

// read takes the members before the Node, so that one which has just been removed is not remembered again.
func (f recorder) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	s.members, err = controlplane.Read(ctx, r, f.Namespace)
	if err != nil {
		return s, err
	}
	s.node, err = nodes.Find(ctx, r, about)
	if s.node == nil {
		return s, err
	}
	if controlplane.Has(s.node) && !s.members.Knows(s.node.Name) {
		for _, member := range s.members.Entries {
			if node, err := kube.Find[corev1.Node](ctx, r, "", member.Node); err != nil {
				return s, err
			} else if node == nil {
				s.deleted = append(s.deleted, member.Node)
			}
		}
	}
	s.record, err = kube.Find[v1alpha1.NodeMachine](ctx, r, "", about.Node)
	return s, err
}

// spec copies from the Node, and keeps what was noted when its failure was first seen.
func (s state) spec(now time.Time) v1alpha1.NodeMachineSpec {
	spec, was := v1alpha1.NodeMachineSpec{
		NodeUID:               s.node.UID,
		Hostname:              cmp.Or(s.node.Labels[corev1.LabelHostname], s.node.Name),
		ProviderID:            s.node.Spec.ProviderID,
		NotReadyOrUnreachable: nodes.Failing(s.node),
	}, cmp.Or(s.record, &v1alpha1.NodeMachine{}).Spec
	if nodes.Ready(s.node) {
		return spec
	}
	transition := text.Time(nodes.NotReadySince(s.node))
	spec.NotReady = was.NotReady
	if was.NotReady == nil || was.NotReady.Transition != transition {
		spec.NotReady = &v1alpha1.NotReady{Since: metav1.NewTime(now).Rfc3339Copy(), Transition: transition}
	}
	if nodes.HasTaint(s.node, nodes.TaintShutdown) {
		spec.ShutdownOutage = cmp.Or(was.ShutdownOutage, nodes.OutageID(s.node))
	}
	return spec
}

func decide(s state, now time.Time) function.Plan {
	if s.node == nil {
		return function.Idle("there is no such Node")
	}
	spec := s.spec(now)
	plan := function.Plan{Object: s.node, About: nodes.About(s.node), Idle: "the NodeMachine is up to date"}
	switch {
	case s.record == nil:
		record := &v1alpha1.NodeMachine{ObjectMeta: metav1.ObjectMeta{Name: s.node.Name}, Spec: spec}
		plan.Actions = []function.Action{function.Create(record, "the Node has no NodeMachine")}
	case s.record.Spec.NodeUID != s.node.UID:
		plan.Waiting = []string{"cleanup has yet to remove the NodeMachine of an earlier Node of this name"}
	case !equality.Semantic.DeepEqual(s.record.Spec, spec):
		after := s.record.DeepCopy()
		after.Spec = spec
		plan.Actions = function.Patch("update", s.record, after, "the Node has changed")
		// Kubernetes already leaves an Event when a node's readiness changes.
		plan.Actions[0].Quiet = true
	}
	if len(plan.Actions)+len(plan.Waiting) == 0 && !kube.JustRestored(s.record) && kube.DecodeError(s.record) == nil {
		plan.Actions = writes.Checkpoint(s.record.DeepCopy(), nodes.Lasting(s.record.Status))
	}
	for i := range plan.Actions {
		plan.Actions[i].InDryRun = true
	}
	plan.Actions = append(plan.Actions, s.members.Remember(s.node, s.deleted)...)
	return plan
}
