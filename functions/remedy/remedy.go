// Package remedy asks the provider about a node's machine, records what has changed, and repairs it.
package remedy

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/ledger"
	"github.com/nodekeeper/nodekeeper/internal/model/machines"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/providers/static"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

// New returns the function.
func New(env function.Env) function.Function {
	m := repairer{
		Env: env, inventory: &static.Inventory{Namespace: env.Namespace},
		failedNodes: machines.NewLimiter(env, machines.FailedNodes), routine: machines.NewLimiter(env, machines.Routine),
	}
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
			kube.Allow("list", "persistentvolumes"),
			kube.Allow("get list", "leases"),
			kube.Allow("get list patch", "nodemachines"),
			kube.Allow("update patch", "nodemachines/status"),
			kube.Allow("list", "freezes"),
			kube.Allow("create", "nodedisruptions"),
			kube.Allow("create", "events"),
		},
		NamespaceRules: []rbacv1.PolicyRule{
			kube.Allow("get", "configmaps", static.ConfigMap, controlplane.Ledger),
			ledger.Rule(repairLedger),
			nodes.InterruptionRule(),
		},
		Plan: m.plan,
	}
}

type repairer struct {
	function.Env
	inventory *static.Inventory
	// A failed node has a limiter of its own, so that routine look-ups cannot delay its proof of power-off.
	failedNodes, routine *machines.Limiter
}

type state struct {
	node   *corev1.Node
	record *v1alpha1.NodeMachine
	// deleted says that the Node no longer exists, and that node is what the NodeMachine remembers of it.
	deleted bool
	// listed is what the static inventory says. It is in the cluster, so an edit need not wait for the timer.
	listed provider.State
	// inherited says that a dry run stored the last answer, and that this is no dry run.
	inherited bool
	suspicion suspicion
}

// observation is what the provider answered, and what a repair would have to respect.
type observation struct {
	state
	machine    provider.Machine
	operations []string
	unclaimed  bool
	err        error
	// took is how long after the step's start the answer came.
	took time.Duration
	// lease is read if the look-up has failed, or the provider has already called the machine off.
	lease *nodes.Lease

	interruptions nodes.Interruptions

	repairs ledger.Ledger[repairEntry]
	// stillFailing lists the nodes in that ledger whose repair has not helped yet.
	stillFailing sets.Set[string]
	// objection is the safety check's objection to the operation that is due.
	objection *safety.Objection
}

func (rp repairer) read(ctx context.Context, r client.Reader, about event.Data) (s state, err error) {
	if !rp.HasProvider() {
		return s, nil
	}
	s.node, err = nodes.Find(ctx, r, about)
	if s.node != nil {
		s.record, err = nodes.Record(ctx, r, s.node)
	} else if err == nil {
		s, err = rp.readDeleted(ctx, r, about)
	}
	s.inherited = s.record != nil && s.record.Status.DryRun && !rp.DryRun
	if s.node != nil && rp.ProviderName == static.Name {
		// The look-up itself will fail on an inventory that cannot be read.
		listed, _ := rp.inventory.Lookup(ctx, r, s.node.Name)
		s.listed = listed.State
	}
	return s, err
}

// readDeleted finds a deleted Node whose pods or volumes wait for proof that its machine is off.
func (rp repairer) readDeleted(ctx context.Context, r client.Reader, about event.Data) (state, error) {
	record, err := kube.Find[v1alpha1.NodeMachine](ctx, r, "", about.Node)
	if record == nil || (about.NodeUID != "" && about.NodeUID != record.Spec.NodeUID) {
		return state{}, err
	}
	deleted, err := nodes.ReadDeleted(ctx, r, rp.Env, record)
	if deleted == nil {
		return state{}, err
	}
	return state{node: deleted.Node, record: record, deleted: true}, nil
}

// plan is a look-up, followed by the operation that is due if the provider gives the answer that it gave last time.
// The step then asks the provider, and takes the same decision on the new answer.
func (rp repairer) plan(ctx context.Context, r client.Reader, req function.Request, now time.Time) (function.Plan, error) {
	began := time.Now()
	s, err := rp.read(ctx, r, req.Data)
	switch {
	case err != nil:
		return function.Plan{}, err
	case !rp.HasProvider():
		return function.Idle("there is no provider"), nil
	case s.node == nil:
		return function.Idle("there is no such Node"), nil
	case s.record == nil:
		return function.Wait(time.Time{}, "the Node has no NodeMachine yet"), nil
	case kube.JustRestored(s.record) && !rp.DryRun:
		return function.Plan{About: nodes.About(s.node), Actions: writes.Restore(s.record.DeepCopy(), nodes.Lasting(s.record.Status))}, nil
	}
	s.suspicion, err = rp.readSuspicion(ctx, r, s, now)
	if err != nil {
		return function.Plan{}, err
	}
	plan, why := schedule(s, now)
	// The Lease's timer, which follows, is no look-up.
	if plan.Optional {
		plan.Idle = "the provider is next asked at " + text.Time(plan.Again)
	}
	if now.Before(s.suspicion.lateAt) {
		plan.LookAgain(s.suspicion.lateAt)
	}
	lookUp := function.NewAction("look up the machine of", s.node, why, nil)
	lookUp.Basis += fmt.Sprint(nodes.OutageID(s.node), s.node.Spec.ProviderID, nodes.HasTaint(s.node, nodes.TaintShutdown), s.lookUpRequest())
	plan.About, plan.Actions = nodes.About(s.node), []function.Action{lookUp}
	if s.record.Status.State != "" && findFailure(&s.record.Status, lookup) == nil {
		expected, err := rp.readAndDecide(ctx, r, s.lastAnswer(), now)
		if err != nil {
			return function.Plan{}, err
		}
		plan.Waiting = expected.plan().Waiting
		if expected.objection != nil {
			plan.LookAgain(expected.objection.Again)
		}
		if len(expected.afterWrite) > 0 {
			plan.Actions, plan.Optional, plan.Waiting = append(plan.Actions, expected.afterWrite...), false, nil
		}
	}
	canWait := plan.Optional || (nodes.Ready(s.node) && !plan.Tick.IsZero())
	plan.Confirm = func(ctx context.Context, r client.Reader) (function.Plan, error) {
		answer := rp.ask(ctx, r, s, canWait)
		if errors.Is(answer.err, machines.ErrRateLimited) {
			return function.Wait(time.Time{}, "%v", answer.err), nil
		}
		answer.took = time.Since(began)
		// Only a step reads the Lease, because the source may not be watching those.
		if (answer.err != nil || isOff(s.record.Status.State) && !s.record.Status.Disputed) && !s.deleted {
			lease, err := nodes.ReadLease(ctx, r, s.node)
			if err != nil {
				return function.Plan{}, err
			}
			answer.lease = &lease
		}
		d, err := rp.readAndDecide(ctx, r, answer, now)
		if err != nil {
			return function.Plan{}, err
		}
		return d.plan(), nil
	}
	return plan, nil
}

func (s state) lookUpRequest() string {
	return text.Cut(s.record.Annotations[v1alpha1.AnnotationLookUp], 64)
}

// lastAnswer returns the provider's answer as the NodeMachine has recorded it.
func (s state) lastAnswer() observation {
	last := s.record.Status
	return observation{
		state: s, operations: last.Operations, unclaimed: last.State == v1alpha1.MachineUnclaimed,
		machine: provider.Machine{State: provider.State(last.State), ID: last.MachineID, Detail: last.ProviderState, Warning: last.Warning},
	}
}

func (rp repairer) ask(ctx context.Context, r client.Reader, s state, canWait bool) observation {
	limiter := rp.routine
	if (!nodes.Ready(s.node) || s.suspicion.grounds != "") && findFailure(&s.record.Status, lookup) == nil {
		limiter = rp.failedNodes
	}
	if canWait && !limiter.HasSpare() {
		return observation{err: machines.ErrRateLimited}
	}
	machine, err := limiter.Lookup(ctx, r, rp.Provider, s.node)
	if errors.Is(err, provider.ErrNotMine) {
		return observation{state: s, unclaimed: true}
	}
	return observation{state: s, machine: machine, operations: machines.Operations(rp.Provider, machine), err: err}
}

// readAndDecide reads the caps on repairs only if one could be due, and runs the safety check, which may
// list all Nodes, only if one is.
func (rp repairer) readAndDecide(ctx context.Context, r client.Reader, f observation, now time.Time) (d *decision, err error) {
	if f.err == nil && !f.unclaimed && !f.deleted && (f.machine.State == provider.Failed || (rp.Repair && !nodes.Ready(f.node))) {
		if err := f.readLimits(ctx, r, rp.Namespace); err != nil {
			return nil, err
		}
		// If this cannot be read the storm brake is on, and the answer must still be stored.
		f.interruptions, _ = nodes.RecentInterruptions(ctx, r, rp.Settings)
	}
	d = rp.decide(f, now)
	if d.check != nil {
		f.objection, err = d.check.Recheck(ctx, r)
		if f.objection != nil {
			d = rp.decide(f, now)
		}
	}
	return d, err
}

// readLimits reads what the caps on repairs are counted from.
func (f *observation) readLimits(ctx context.Context, r client.Reader, namespace string) (err error) {
	f.repairs, err = ledger.Read[repairEntry](ctx, r, namespace, repairLedger)
	if err != nil {
		return err
	}
	if f.repairs.Damage != "" {
		f.repairs.Entries, err = recordedRepairs(ctx, r)
		if err != nil {
			return err
		}
	}
	f.stillFailing = sets.New[string]()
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
			f.stillFailing.Insert(e.Node)
		}
	}
	return nil
}
