package health

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// maxNodes keeps the status well under the size of an object. Further nodes wait for room in it.
const maxNodes = 500

// decision has one policy's state, and the status that will be written.
type decision struct {
	state
	policyState
	dryRun     bool
	drainAhead time.Duration
	now        time.Time
	status     *v1alpha1.NodeHealthPolicyStatus
	// suspect says, by rule, why its detector is not believed.
	suspect map[string]string

	actions []function.Action
	// calls tells a person of the waits that only they can end, and that the stored status does not tell of.
	calls   []function.Action
	waiting []string
	// timer gathers the times at which to decide again.
	timer function.Plan
	// news says what has changed for a node. If warning is set, the Kubernetes Event is a Warning.
	news    []string
	warning string
}

// before reports whether a time is still to come, and if so has the policy decided again then.
func (d *decision) before(t time.Time) bool {
	if d.now.Before(t) {
		d.timer.LookAgain(t)
	}
	return d.now.Before(t)
}

func (d *decision) decideNodes() {
	d.status.TakenOut = slices.DeleteFunc(d.status.TakenOut, func(t metav1.Time) bool { return !d.before(t.Add(time.Hour)) })
	d.suspect = map[string]string{}
	for _, rule := range d.Rules {
		if why := d.Suspect(rule); why != "" {
			d.distrust(rule, why)
		}
	}
	d.status.Suspected = slices.Clone(d.waiting)

	known := map[string]v1alpha1.NodeHealth{}
	for _, n := range d.status.Nodes {
		known[n.Name] = n
	}
	room := maxNodes - len(known)
	d.status.Nodes, d.status.Unhealthy = nil, 0
	var others []string
	for _, name := range slices.Sorted(maps.Keys(d.nodes)) {
		node := d.nodes[name]
		if node == nil {
			continue
		}
		entry, listed := known[name]
		if entry.UID != node.UID {
			entry = v1alpha1.NodeHealth{Name: name, UID: node.UID, State: v1alpha1.HealthInService}
		}
		n := nodeDecision{d, node, &entry, entry.Message}
		n.observe()
		if entry.Hold != nil || n.hasFault() {
			d.status.Unhealthy++
		}
		if n.forgotten() || (!listed && room <= 0) {
			continue
		}
		if !listed {
			room--
		}
		n.decide()
		d.status.Nodes = append(d.status.Nodes, entry)
		switch {
		case health.NeedsPerson(entry):
			d.waiting = append(d.waiting, name+" needs a person: "+entry.Message)
		case entry.Message != "":
			others = append(others, name+": "+entry.Message)
		}
	}
	d.waiting = append(d.waiting, others...)
	d.status.Waiting = text.Cap(d.waiting, 20)
	d.removeUnwanted()
}

// distrust stops acting on a rule that matches too many nodes.
func (d *decision) distrust(rule health.Rule, why string) {
	d.suspect[rule.Name] = why
	d.waiting = append(d.waiting, why)
	d.callAboutPolicy(why)
	if !slices.Contains(d.Status.Suspected, why) {
		d.news = append(d.news, why)
		d.warning = "DetectorSuspected"
	}
}

// refuse says that the policy is not valid.
func (d *decision) refuse() {
	why := "the policy is not valid, so it does nothing: " + text.Cause(d.invalid)
	d.status.Waiting = []string{why}
	d.callAboutPolicy(why)
}

func (d *decision) callAboutPolicy(why string) {
	call := history.Call{About: d.NodeHealthPolicy, What: "Upkeep", Occasion: history.Daily(why, d.now), Message: why}
	d.needPerson(call, slices.Contains(d.Status.Suspected, why))
}

// needPerson notes a wait in the status. Known says that the stored status has it already. A dry run calls
// nobody, so a wait that it noted is called when the dry run ends.
func (d *decision) needPerson(call history.Call, known bool) {
	if d.dryRun {
		return
	}
	d.status.NeedsPerson = true
	if !known || !d.Status.NeedsPerson {
		d.calls = append(d.calls, call.Action(d.now))
	}
}

// removeUnwanted deletes the drains that the stored status no longer names. A hold that has started stays for a person to
// delete, since a policy that was made again has forgotten why its node is out.
func (d *decision) removeUnwanted() {
	wanted := sets.New[string]()
	for _, n := range d.Status.Nodes {
		for _, named := range []*v1alpha1.HealthDrain{n.Hold, n.Step} {
			if named != nil {
				wanted.Insert(named.Name)
			}
		}
	}
	for _, name := range sets.List(sets.KeySet(d.drains).Difference(wanted)) {
		drain := d.drains[name]
		state, isStep := drains.StateOf(drain), drains.ActionOf(drain.Spec.Then).Acts()
		if state == drains.Queued || state == drains.Completed || (isStep && (state == drains.Draining || state == drains.ActionDue)) {
			d.actions = append(d.actions, writes.DeleteUnchanged("remove", drain, "the policy is done with it"))
		}
	}
}

// report returns the action that writes the status. A dry run writes it too, because the time for which a rule has matched is kept there.
func (d *decision) report() []function.Action {
	if equality.Semantic.DeepEqual(d.status, &d.Status) {
		if d.dryRun || d.invalid != nil {
			return nil
		}
		return writes.Checkpoint(d.DeepCopy(), lasting(d.Status))
	}
	after := d.DeepCopy()
	after.Status = *d.status
	write := function.NewAction("report on", after, text.Count(int(d.status.Unhealthy), "node")+" unhealthy", func(ctx context.Context, c client.Client) error {
		return c.Status().Update(ctx, after)
	})
	write.Basis, write.Quiet, write.InDryRun = write.Basis+after.ResourceVersion, true, true
	if len(d.news) > 0 {
		write.Verb, write.Evidence, write.Quiet, write.Warning = "update", text.List(d.news), false, d.warning
	}
	// Once the status tells of a wait, no later step would make its call.
	return []function.Action{writes.After(d.calls, write)}
}

// maxLasting keeps a checkpoint within the size of an object's annotations.
const maxLasting = 250

// lasting returns what could not be worked out again after a restore: which nodes are out, and which remediation steps have been taken.
func lasting(status v1alpha1.NodeHealthPolicyStatus) v1alpha1.NodeHealthPolicyStatus {
	var out, others []v1alpha1.NodeHealth
	for _, n := range status.DeepCopy().Nodes {
		n.HealthySince = nil
		n.Faults = slices.DeleteFunc(n.Faults, func(f v1alpha1.Fault) bool { return f.Steps == 0 && n.Hold == nil })
		if n.State != v1alpha1.HealthNeedsPerson {
			n.Message = ""
		}
		if n.Hold != nil {
			out = append(out, n)
		} else if len(n.Faults) > 0 {
			others = append(others, n)
		}
	}
	kept := slices.Concat(out, others)
	if len(kept)+len(status.TakenOut) == 0 {
		return v1alpha1.NodeHealthPolicyStatus{}
	}
	return v1alpha1.NodeHealthPolicyStatus{Nodes: kept[:min(len(kept), maxLasting)], TakenOut: status.TakenOut}
}
