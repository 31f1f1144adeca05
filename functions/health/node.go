package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/health"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// forgetAfter is how long a node must be healthy for its remediation steps to start from the first again.
	forgetAfter = 24 * time.Hour
	// maxSettle bounds the wait after a step. A condition outlives a reboot until its detector has started again.
	maxSettle = 5 * time.Minute
	// A fault's time runs on through a spell of up to briefly in which it is not known. A longer spell does not count.
	briefly = time.Minute
	// silentFor is how long a node can be out with no word from its detector before a person is told.
	silentFor = 10 * time.Minute
)

// nodeDecision brings one node's entry up to date.
type nodeDecision struct {
	*decision
	node *corev1.Node
	*v1alpha1.NodeHealth
	storedMessage string
}

func (n nodeDecision) time() *metav1.Time { return &metav1.Time{Time: n.now} }

// observe times the faults by nodekeeper's own clock, because a condition's times are by the node's.
func (n nodeDecision) observe() {
	var faults []v1alpha1.Fault
	for _, rule := range n.Rules {
		if fault := n.observeRule(rule); fault.Since != nil || fault.Steps > 0 || fault.UnknownSince != nil {
			faults = append(faults, fault)
		}
	}
	n.Faults, n.HealthySince = faults, cmp.Or(n.HealthySince, n.time())
	if n.hasFault() || n.unknownFault() != nil || !nodes.Ready(n.node) {
		n.HealthySince = nil
	}
}

func (n nodeDecision) observeRule(rule health.Rule) v1alpha1.Fault {
	fault := *cmp.Or(n.fault(rule.Name), &v1alpha1.Fault{Rule: rule.Name})
	answer := rule.Fault(n.node)
	if !n.Selects(n.node) || (n.Hold == nil && n.suspect[rule.Name] != "") {
		answer = fact.No
	}
	switch answer {
	case fact.Yes:
		if fault.Since != nil && fault.UnknownSince != nil && n.now.Sub(fault.UnknownSince.Time) > briefly {
			fault.Since = &metav1.Time{Time: fault.Since.Add(n.now.Sub(fault.UnknownSince.Time))}
		}
		fault.Since, fault.UnknownSince = cmp.Or(fault.Since, n.time()), nil
	case fact.No:
		fault.Since, fault.UnknownSince = nil, nil
	case fact.Unknown:
		// Only a node that has had this fault needs to hear that it is well.
		if fault.Since != nil || (n.Hold != nil && (n.Hold.Rule == rule.Name || fault.Steps > 0)) {
			fault.UnknownSince = cmp.Or(fault.UnknownSince, n.time())
		}
		if n.Hold == nil && (fault.Since == nil || !n.before(fault.UnknownSince.Add(forgetAfter))) {
			fault.Since, fault.UnknownSince = nil, nil
		}
	}
	return fault
}

// unknownFault returns a fault of which it is not known whether the node still has it, or nil.
func (n nodeDecision) unknownFault() *v1alpha1.Fault {
	if i := slices.IndexFunc(n.Faults, func(f v1alpha1.Fault) bool { return f.UnknownSince != nil }); i >= 0 {
		return &n.Faults[i]
	}
	return nil
}

// awaitDetector keeps the node out. No step is taken for a fault that is not known, and no node is released.
func (n nodeDecision) awaitDetector(fault *v1alpha1.Fault) {
	n.Message = "it is not known whether rule " + fault.Rule + " still matches, so it stays out until its detector reports"
	if !n.before(n.brake.Restarted(fault.UnknownSince.Time).Add(silentFor)) && n.brake.Reason == "" {
		n.State = v1alpha1.HealthHeld
		n.Message += ": check the node and the detector, or run `nodekeeper release " + n.node.Name + "`"
	}
}

func (n nodeDecision) fault(rule string) *v1alpha1.Fault {
	if i := slices.IndexFunc(n.Faults, func(f v1alpha1.Fault) bool { return f.Rule == rule }); i >= 0 {
		return &n.Faults[i]
	}
	return nil
}

func (n nodeDecision) hasFault() bool {
	return slices.ContainsFunc(n.Faults, func(f v1alpha1.Fault) bool { return f.Since != nil })
}

func (n nodeDecision) hasKnownFault() bool {
	return slices.ContainsFunc(n.Faults, func(f v1alpha1.Fault) bool { return f.Since != nil && f.UnknownSince == nil })
}

func (n nodeDecision) forgotten() bool {
	return n.Hold == nil && (len(n.Faults) == 0 || (n.HealthySince != nil && !n.before(n.HealthySince.Add(forgetAfter))))
}

func (n nodeDecision) decide() {
	was := *n.NodeHealth
	if n.State != v1alpha1.HealthNeedsPerson {
		n.Message = ""
	}
	if n.Hold == nil {
		n.takeOut()
	} else {
		n.whileOut()
	}
	if health.NeedsPerson(*n.NodeHealth) && !health.NeedsPerson(was) {
		n.news, n.warning = append(n.news, n.node.Name+" needs a person: "+n.Message), "NeedsPerson"
	}
}

// dueFault returns the first fault that has lasted long enough, if nothing blocks its step.
func (n nodeDecision) dueFault(notBefore time.Time) *v1alpha1.Fault {
	for i, fault := range n.Faults {
		if fault.Since == nil || fault.UnknownSince != nil {
			continue
		}
		rule := n.Rule(fault.Rule)
		due := slices.MaxFunc([]time.Time{n.brake.Restarted(fault.Since.Time).Add(rule.For.Duration), notBefore}, time.Time.Compare)
		if deadline := rule.Deadline(n.node); deadline != nil && due.Before(deadline.Add(-n.drainAhead)) {
			due = deadline.Add(-n.drainAhead)
		}
		switch why := n.suspect[fault.Rule]; {
		case why != "":
			n.Message = cmp.Or(n.Message, why)
		case n.before(due):
			n.Message = cmp.Or(n.Message, fmt.Sprintf("rule %s matches, and is acted on at %s if it still does", fault.Rule, text.Time(due)))
		case !nodes.Ready(n.node):
			n.Message = cmp.Or(n.Message, "rule "+fault.Rule+" matches, and is acted on when the node is Ready")
		default:
			return &n.Faults[i]
		}
	}
	return nil
}

func (n nodeDecision) takeOut() {
	fault := n.dueFault(time.Time{})
	if fault == nil {
		return
	}
	obstacle := n.obstacle(n.isUrgent() || n.isNearDeadline(fault.Rule))
	if obstacle == "" && len(n.status.TakenOut) >= int(*n.Spec.MaxPerHour) {
		obstacle = "the policy's maxPerHour is reached"
	}
	if obstacle != "" {
		n.Message = "rule " + fault.Rule + " matches, but " + obstacle
		return
	}
	n.status.TakenOut = append(n.status.TakenOut, *n.time())
	key := fmt.Sprint(n.NodeHealthPolicy.UID, n.ResourceVersion)
	n.State, n.Hold = v1alpha1.HealthHealing, &v1alpha1.HealthDrain{Name: drains.Name(n.node, cause, key), Rule: fault.Rule, Then: v1alpha1.ThenHold, DryRun: n.dryRun}
	n.news = append(n.news, "rule "+fault.Rule+" matches "+n.node.Name)
	n.chooseStep(fault)
}

// chooseStep stores the rule's next step, or gives up if it has none left.
func (n nodeDecision) chooseStep(fault *v1alpha1.Fault) {
	steps := n.Rule(fault.Rule).Steps
	// A notice is no fault, so it needs nobody however long it lasts, or however often it comes.
	if n.Rule(fault.Rule).Announces() && slices.Equal(steps, []v1alpha1.Then{v1alpha1.ThenHold}) {
		n.Message = "it stays out for as long as rule " + fault.Rule + " matches"
		return
	}
	if int(fault.Steps) < len(steps) {
		n.Step = &v1alpha1.HealthDrain{Name: n.Hold.Name, Rule: fault.Rule, Then: steps[fault.Steps]}
		n.Message = "the next step is " + string(n.Step.Then)
		if drains.ActionOf(n.Step.Then).Acts() {
			n.Step.Name = drains.Name(n.node, cause, fmt.Sprint(n.NodeHealthPolicy.UID, n.ResourceVersion, n.Step.Then))
		}
		return
	}
	last := steps[len(steps)-1]
	// Waiting is all that Hold does, so a fault that has yet to clear has not come back.
	if !drains.ActionOf(last).Acts() && n.StepEndedAt != nil && !fault.Since.After(n.StepEndedAt.Time) {
		n.State, n.Message = v1alpha1.HealthHeld, "rule "+fault.Rule+" still matches, and has no step left: fix the node, and it is released once it is healthy"
		return
	}
	n.giveUp(fmt.Sprintf("rule %s matches after its last step, %s", fault.Rule, last))
}

func (n nodeDecision) giveUp(why string) {
	n.State, n.Step = v1alpha1.HealthNeedsPerson, nil
	n.Message = why + ": fix the node, and run `nodekeeper release " + n.node.Name + "`"
}

func (n nodeDecision) whileOut() {
	hold := n.drains[n.Hold.Name]
	n.Hold.Created = n.Hold.Created || hold != nil
	if n.State == v1alpha1.HealthHeld {
		n.State = v1alpha1.HealthHealing
	}
	if hold != nil {
		n.hurry(hold)
	}
	// A fault that clears before anything has been done to the node costs it nothing.
	passed := n.State == v1alpha1.HealthHealing && !n.hasFault() && n.unknownFault() == nil && (hold == nil || hold.Status.StartedAt == nil)
	switch {
	case hold == nil && (n.Hold.Created || passed || n.Hold.DryRun != n.dryRun):
		n.backInService()
	case hold == nil:
		n.create(n.Hold)
	case passed:
		n.release(hold, "the fault has gone before the drain started")
	case n.hasFault() && drains.StateOf(hold) == drains.Rejected:
		n.giveUp(fmt.Sprintf("its drain could not start (see NodeDrain %s)", hold.Name))
	case !drains.HoldsNode(hold, n.node.Spec.Unschedulable):
		n.release(hold, "it no longer holds its node")
	case n.State == v1alpha1.HealthNeedsPerson:
	case n.hasFault() && drains.WentWrong(hold):
		n.giveUp(fmt.Sprintf("its drain is %s (see NodeDrain %s)", hold.Status.Phase, hold.Name))
	case n.Step != nil:
		n.takeStep(hold)
	case n.unknownFault() != nil && !n.hasKnownFault():
		n.awaitDetector(n.unknownFault())
	case n.hasFault():
		settled := cmp.Or(n.StepEndedAt, &metav1.Time{}).Time
		if !settled.IsZero() {
			settled = n.brake.Restarted(settled).Add(min(n.Spec.HealthyFor.Duration, maxSettle))
		}
		if fault := n.dueFault(settled); fault != nil {
			n.chooseStep(fault)
		}
	case n.HealthySince == nil:
		n.Message = "it stays out until it is Ready and healthy"
	case n.before(n.releaseAt()):
		n.Message = "it is released at " + text.Time(n.releaseAt()) + " if it stays healthy"
	default:
		n.release(hold, "its node has been healthy for "+text.Duration(n.Spec.HealthyFor.Duration))
	}
}

// releaseAt counts from the end of the last step at the earliest, since a reboot can be too quick for the node to be marked not Ready.
func (n nodeDecision) releaseAt() time.Time {
	since := []time.Time{n.HealthySince.Time, cmp.Or(n.StepEndedAt, n.HealthySince).Time}
	return n.brake.Restarted(slices.MaxFunc(since, time.Time.Compare)).Add(n.Spec.HealthyFor.Duration)
}

func (n nodeDecision) release(hold *v1alpha1.NodeDrain, why string) {
	n.Message = "it is being released"
	if hold.DeletionTimestamp == nil {
		n.actions = append(n.actions, function.Delete("remove", hold, why))
	}
}

// backInService keeps the count of steps. A fault that is still there must last as long again before it is acted on.
func (n nodeDecision) backInService() {
	n.State, n.Message, n.Hold, n.Step, n.StepEndedAt = v1alpha1.HealthInService, "", nil, nil, nil
	for i := range n.Faults {
		n.Faults[i].Since, n.Faults[i].UnknownSince = nil, nil
	}
}

func (n nodeDecision) takeStep(hold *v1alpha1.NodeDrain) {
	drain := n.drains[n.Step.Name]
	n.Step.Created = n.Step.Created || drain != nil
	var reached drains.State
	if drain != nil {
		reached = drains.Reached(drain)
	}
	n.Message = fmt.Sprintf("the step %s waits for NodeDrain %s", n.Step.Then, cmp.Or(drain, hold).Name)
	switch {
	case reached == drains.Completed, drain == hold && hold.Status.StartedAt != nil:
		n.countStep()
		n.Step, n.StepEndedAt, n.Message = nil, n.time(), ""
	case drain != nil && drains.WentWrong(drain):
		// The next step is usually harsher, and a step that was not taken is no reason for that.
		n.giveUp(fmt.Sprintf("the step %s is %s (see NodeDrain %s)", n.Step.Then, drain.Status.Phase, drain.Name))
	case reached == drains.Finishing:
	case drain == nil && n.Step.Created:
		n.Step, n.StepEndedAt, n.Message = nil, n.time(), ""
	case n.Withdrawn(*n.NodeHealth, n.node) != "":
		n.Step, n.Message = nil, ""
	case n.HealthySince != nil && !n.before(n.releaseAt()):
		// A fault that clears whenever its node is drained is never removed, and must still come to need a person.
		if drains.ActionOf(n.Step.Then).Removes() && hold.Status.StartedAt != nil {
			n.countStep()
		}
		n.Step, n.Message = nil, ""
	case drain == nil && drains.StateOf(hold) == drains.Drained:
		n.create(n.Step)
	}
}

func (n nodeDecision) countStep() {
	if n.fault(n.Step.Rule) == nil {
		n.Faults = append(n.Faults, v1alpha1.Fault{Rule: n.Step.Rule})
	}
	n.fault(n.Step.Rule).Steps++
}
