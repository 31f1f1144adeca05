// Package remedy asks the provider about a node's machine, records what has changed, and repairs it.
package remedy

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/kube"
	"github.com/nodekeeper/nodekeeper/internal/ledger"
	"github.com/nodekeeper/nodekeeper/internal/machines"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/step"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the function.
func New(env function.Env) function.Function {
	m := medic{Env: env, inventory: &static.Inventory{Namespace: env.Namespace}}
	return function.Function{
		Name:         "remedy",
		Summary:      "Asks the provider about a machine, records what has changed, and repairs it.",
		Takes:        []event.Type{event.MachineDue},
		About:        function.Node,
		UsesProvider: true,
		ClusterRules: []rbacv1.PolicyRule{
			kube.Allow("get list", "nodes"),
			kube.Allow("list", "nodedrains"),
			kube.Allow("list", "pods"),
			kube.Allow("list", "volumeattachments"),
			kube.Allow("get", "nodemachines"),
			kube.Allow("update patch", "nodemachines/status"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{
			kube.Allow("get", "configmaps", static.ConfigMap, repairLedger, controlplane.Ledger),
			kube.Allow("update", "configmaps", repairLedger),
			kube.Allow("create", "configmaps"),
		},
		Plan: function.Steps(m.read, m.decide),
	}
}

type medic struct {
	function.Env
	inventory *static.Inventory
}

type state struct {
	node   *corev1.Node
	record *v1alpha1.NodeMachine
	// deleted says that the Node no longer exists, and that node holds what the NodeMachine remembers of it.
	deleted bool
	// listed is what the static inventory says. It is in the cluster, so an edit need not wait for the timer.
	listed provider.State
}

// findings is what the provider answered, and what a repair would have to respect.
type findings struct {
	state
	machine    provider.Machine
	operations []string
	unclaimed  bool
	err        error

	repairs ledger.Ledger[repairEntry]
	// unwell holds the nodes in that ledger whose repair has not helped yet.
	unwell sets.Set[string]
	// hold is the safety check's objection to the operation that is due.
	hold *safety.Hold
}

func (m medic) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	if !m.HasProvider() {
		return s, nil
	}
	if s.node, err = nodes.Find(ctx, r, about); s.node != nil {
		s.record, err = nodes.Record(ctx, r, s.node)
	} else if err == nil {
		s, err = m.readDeleted(ctx, r, about)
	}
	if s.node != nil && m.ProviderName == static.Name {
		// The look-up itself will report an inventory that cannot be read.
		listed, _ := m.inventory.Lookup(ctx, r, s.node.Name)
		s.listed = listed.State
	}
	return s, err
}

// readDeleted finds a deleted Node whose pods or volumes wait for proof that its machine is off.
func (m medic) readDeleted(ctx context.Context, r client.Reader, about event.Data) (state, error) {
	record, err := kube.Find[v1alpha1.NodeMachine](ctx, r, "", about.Node)
	if record == nil || (about.NodeUID != "" && about.NodeUID != record.Spec.NodeUID) {
		return state{}, err
	}
	deleted, err := nodes.ReadDeleted(ctx, r, m.Env, record)
	if deleted == nil {
		return state{}, err
	}
	return state{node: deleted.Node, record: record, deleted: true}, nil
}

// decide only says when to ask. What to do is decided from the answer, by treat.
func (m medic) decide(s state, now time.Time) function.Plan {
	switch {
	case !m.HasProvider():
		return function.Idle("there is no provider")
	case s.node == nil:
		return function.Idle("there is no such Node")
	case s.record == nil:
		return function.Wait(time.Time{}, "the Node has no record yet")
	}
	plan, why := schedule(s, now)
	ask := step.New("look up the machine of", s.node, why, nil)
	ask.Basis += nodes.Silence(s.node) + s.node.Spec.ProviderID
	plan.About, plan.Actions = nodes.About(s.node), []function.Action{ask}
	if message := s.record.Status.Message; message != "" {
		plan.Waiting = []string{message}
	}
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		f, err := m.examine(ctx, r, s)
		if err != nil {
			return function.Plan{}, err
		}
		// The check can take a list of all Nodes, so it is made only once an operation is due.
		plan, check := m.treat(f, now)
		if check != nil {
			if f.hold, err = check.Recheck(ctx, r); f.hold != nil {
				plan, _ = m.treat(f, now)
			}
		}
		return plan, err
	}
	return plan
}

func (m medic) examine(ctx context.Context, r client.Reader, s state) (f findings, err error) {
	f.state = s
	f.machine, f.err = machines.Lookup(ctx, r, m.Provider, s.node)
	if f.unclaimed = errors.Is(f.err, provider.ErrNotMine); f.unclaimed {
		f.err = nil
		return f, nil
	}
	f.operations = machines.Operations(m.Provider, f.machine)
	if f.err == nil && !s.deleted && (f.machine.State == provider.Failed || (m.Repair && !nodes.Ready(s.node))) {
		err = f.readLimits(ctx, r, m.Namespace)
	}
	return f, err
}

// readLimits reads what the caps on repairs are counted from.
func (f *findings) readLimits(ctx context.Context, r client.Reader, namespace string) (err error) {
	if f.repairs, err = ledger.Read[repairEntry](ctx, r, namespace, repairLedger); err != nil {
		return err
	}
	f.unwell = sets.New[string]()
	for _, e := range f.repairs.Entries {
		record, err := kube.Find[v1alpha1.NodeMachine](ctx, r, "", e.Node)
		if err != nil {
			return err
		}
		node, err := nodes.Find(ctx, r, event.Data{Node: e.Node, NodeUID: e.UID})
		if err != nil {
			return err
		}
		if node != nil && (!nodes.Ready(node) || (e.Reapply && record != nil && findFailure(&record.Status, reapply) != nil)) {
			f.unwell.Insert(e.Node)
		}
	}
	return nil
}
