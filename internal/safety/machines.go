package safety

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/controlplane"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/volumes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/provider"
)

func (c *check) allNodes(ctx context.Context) ([]corev1.Node, error) {
	if c.all == nil {
		var list corev1.NodeList
		if err := kube.List(ctx, c.reader, &list); err != nil {
			return nil, err
		}
		c.all = list.Items
	}
	return c.all, nil
}

// machineIsNotShared keeps promise 3. A machine that has joined again under another name leaves a stale Node behind.

func (c *check) machineIsNotShared(ctx context.Context) (*Objection, error) {
	id := c.Node.Spec.ProviderID
	if id == "" || (c.Drain != nil && !drains.ActionOf(c.Drain.Spec.Then).OnMachine) {
		return nil, nil
	}
	all, err := c.allNodes(ctx)
	var duplicates []string
	for i := range all {
		other := &all[i]
		// Azure's IDs come in any case.
		if other.Name == c.Node.Name || !strings.EqualFold(other.Spec.ProviderID, id) {
			continue
		}
		if !outlived(c.Node, other) {
			duplicates = append(duplicates, other.Name)
		}
	}
	if len(duplicates) == 0 {
		return nil, err
	}
	return c.objection(3, ReasonDuplicate, "the node "+text.List(duplicates)+" has the same providerID, and may be running on the same machine",
		"if this Node is a stale duplicate, run `kubectl delete node "+c.Node.Name+"`"), nil
}

// outlived reports whether a node was plainly heard from later than the other. Only the control plane's clock dates a silence.
func outlived(node, other *corev1.Node) bool {
	switch {
	case nodes.Ready(other):
		return false
	case nodes.Ready(node):
		return true
	case !nodes.Unreachable(other):
		return false
	}
	return !nodes.Unreachable(node) || nodes.NotReadySince(node).After(nodes.NotReadySince(other))
}

// scratchDisks lists the providerID schemes of the clouds that wipe a machine's local disks when it is powered off.
var scratchDisks = []string{"aws", "azure", "gce"}

// noLocalVolumeIsLost keeps promise 4 for data: a node with no pods may still have the only copy of some.
func (c *check) noLocalVolumeIsLost(ctx context.Context) (*Objection, error) {
	what, fix := "", "move the data and delete the claims, or set spec.allowLocalVolumeLoss"
	switch scheme, _, _ := strings.Cut(c.Node.Spec.ProviderID, "://"); {
	case c.Operation == PowerOff && slices.Contains(scratchDisks, scheme):
		what, fix = "a power-off", "repair the machine by hand"
	case c.removes() && !c.Drain.Spec.AllowLocalVolumeLoss:
		what = string(c.Drain.Spec.Then)
	default:
		return nil, nil
	}
	claims, err := volumes.LocalClaims(ctx, c.reader, c.Node)
	if len(claims) == 0 {
		return nil, err
	}
	return c.objection(4, ReasonLocalVolumes, what+" would lose the local volumes of the claims "+text.List(claims[c.Node.Name]), fix), nil
}

// majoritySurvives keeps promise 2. A member whose kubelet is silent may well be voting, but nobody can count on that.
func (c *check) majoritySurvives(ctx context.Context) (*Objection, error) {
	self, isMember := controlplane.MemberOf(c.Node)
	if !isMember {
		return nil, nil
	}
	_, running, err := c.readRunning(ctx)
	if running == fact.No || err != nil {
		return nil, err
	}
	remembered, err := controlplane.Read(ctx, c.reader, c.Env.Namespace)
	if remembered.Damage != "" || err != nil {
		return c.objection(2, ReasonMajority, "the size of the control plane is not known, because "+remembered.Damage, c.recount()), err
	}
	for _, role := range []role{
		{"etcd member", func(m controlplane.Member) bool { return m.Etcd }},
		{"control-plane node", func(m controlplane.Member) bool { return m.APIServer }},
	} {
		if !role.has(self) {
			continue
		}
		if objection, err := c.majorityOf(ctx, role, remembered.Entries); objection != nil || err != nil {
			return objection, err
		}
	}
	return nil, nil
}

// memberRecheck is how soon an operation that waits for a member looks again. The source may not be watching its Lease.
const memberRecheck = 10 * time.Second

// role is one of the two parts of the control plane that need a majority.
type role struct {
	noun string
	has  func(controlplane.Member) bool
}

func (c *check) recount() string {
	return "count afresh with `kubectl -n " + c.Env.Namespace + " delete configmap " + controlplane.Ledger + "`"
}

func (c *check) majorityOf(ctx context.Context, role role, remembered []controlplane.Member) (*Objection, error) {
	all, err := c.allNodes(ctx)
	if err != nil {
		return nil, err
	}
	deleted := sets.New[string]()
	for _, m := range remembered {
		if role.has(m) {
			deleted.Insert(m.Node)
		}
	}
	var down []string
	var conflicts []*v1alpha1.NodeDrain
	up := 0
	for i := range all {
		deleted.Delete(all[i].Name)
		if m, _ := controlplane.MemberOf(&all[i]); !role.has(m) || m.Node == c.Node.Name {
			continue
		}
		switch why, conflict, err := c.whyDown(ctx, &all[i]); {
		case err != nil:
			return nil, err
		case why == "":
			up++
		default:
			down = append(down, all[i].Name+" ("+why+")")
			if conflict != nil {
				conflicts = append(conflicts, conflict)
			}
		}
	}
	size := 1 + up + len(down) + deleted.Len()
	// One or two members have no majority to spare, so they could otherwise never be rebooted.
	if 2*up > size || (size <= 2 && up == size-1 && c.Drain != nil && !c.removes()) {
		return nil, nil
	}
	objection := c.objection(2, ReasonMajority, fmt.Sprintf("taking %s down would leave %d of %s", c.Node.Name, up, text.Count(size, role.noun)),
		"add a member first; or, once the node has left the control plane, remove its role label")
	switch {
	case !nodes.Ready(c.Node):
		objection.Fix = "it may still be voting, so look at the machine by hand; " + nodes.FenceAdvice(c.Node)
	case len(down) > 0:
		objection.Fix = "wait for " + text.List(down)
		objection.NeedsPerson = false
	case deleted.Len() > 0:
		objection.Fix = "replace " + text.List(sets.List(deleted)) + "; or, if the control plane really is smaller now, " + c.recount()
	}
	if len(down) > 0 {
		objection.Again = c.Now.Add(memberRecheck)
	}
	if len(conflicts) > 0 {
		objection.Conflict = slices.MinFunc(conflicts, drains.ByAge)
	}
	return objection, nil
}

// whyDown says why a member cannot be counted on, or is "". A Node still reads Ready for a while after its machine has gone down.
func (c *check) whyDown(ctx context.Context, node *corev1.Node) (why string, conflict *v1alpha1.NodeDrain, err error) {
	if !nodes.Ready(node) {
		return "not Ready", nil, nil
	}
	conflict, err = c.inFlightOn(ctx, node)
	if conflict != nil || err != nil {
		return "being rebooted, updated or removed", conflict, err
	}
	lease, err := nodes.ReadLease(ctx, c.reader, node)
	if lease.JustStopped(c.Now) || err != nil {
		return "its kubelet has stopped renewing its Lease", nil, err
	}
	record, err := nodes.Record(ctx, c.reader, node)
	if record == nil {
		return "", nil, err
	}
	reapplying := slices.ContainsFunc(record.Status.FailedOperations, func(f v1alpha1.FailedOperation) bool {
		return f.Type == string(provider.Reapply) && c.Now.Before(f.LastAttemptTime.Add(c.Env.RepairAfter))
	})
	if state := record.Status.State; reapplying || state == v1alpha1.MachineStopped || state == v1alpha1.MachineGone || state == v1alpha1.MachineChanging {
		return "its machine is " + string(state), nil, nil
	}
	return "", nil, nil
}

// mayBeRepaired keeps promise 6 for what is done to a machine that nobody has drained.
func (c *check) mayBeRepaired(ctx context.Context) (*Objection, error) {
	plannedUntil, err := drains.PlannedOutage(ctx, c.reader, c.Node)
	node, disruptive, why, fix := c.Node, c.Operation != Reapply, "", ""
	fenced := nodes.HasTaint(node, v1alpha1.TaintOutOfService) || nodes.HasFenceConfirmation(node) || (nodes.HasTaint(node, nodes.TaintShutdown) && nodes.Unreachable(node))
	switch {
	case node.DeletionTimestamp != nil:
		why, fix = "the Node is being deleted", "check the machine by hand"

	case disruptive && nodes.Ready(node):
		why, fix = "it has only just recovered", "it follows only if the node fails again"
	case nodes.Joining(node):
		why, fix = "the node is still joining", "wait for the cloud controller to initialise it"
	case c.Now.Before(plannedUntil), disruptive && nodes.HeldByDrain(node):
		why, fix = "the node is in planned maintenance", "wait for its NodeDrain, or run `nodekeeper release "+node.Name+"`"
	case nodes.OtherTool(node) != "":
		why, fix = "another tool is working on the node ("+nodes.OtherTool(node)+")", "wait for that tool, or remove its mark"
	case disruptive && node.Spec.Unschedulable:
		why, fix = "the node is cordoned, so someone may be working on it", "if nobody is, run `kubectl uncordon "+node.Name+"`"
	case fenced && c.Operation != PowerOff:
		why, fix = "the node is being fenced, and this could power it on", "once its pods have moved, repair the machine by hand"
	default:
		return nil, err
	}
	return c.objection(6, ReasonWithdrawn, why, fix), err
}
