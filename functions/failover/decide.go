package failover

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/internal/safety"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func decide(s state, now time.Time) function.Plan {
	switch {
	case s.node == nil:
		return function.Idle("there is no such Node")
	case nodes.Ready(s.node) && (!s.evidence.FencedEarly() || s.evidence.Proof(now) == ""):
		return function.Idle("the node is Ready")
	}
	if until := s.plannedUntil; now.Before(until) && !nodes.HasFenceConfirmation(s.node) {
		return function.Wait(until, "the node is in a planned outage until %s", text.Time(until))
	}
	if len(s.candidates) > 0 && len(nodes.FailureTaints(s.node)) == 0 {
		return function.Wait(time.Time{}, "Kubernetes has not yet tainted the node NoSchedule, so a deleted pod could land on it again")
	}
	plan := s.decidePods(now)
	plan.Waiting = append(plan.Waiting, s.unread...)
	plan.Object, plan.About, plan.Idle = s.node, nodes.About(s.node), "no FailoverPolicy selects a pod on the node"
	return plan
}

func (s state) decidePods(now time.Time) (plan function.Plan) {
	proof, snapshot := s.evidence.Proof(now), snapshotOf(s.node)
	waiting := map[string][]*corev1.Pod{}
	var early []*corev1.Pod
	var earliest function.Plan
	needsSnapshot := false
	braked, lifts := s.brake.Blocks(s.evidence, now)
	for _, c := range s.candidates {
		policy, due := s.earliestPolicy(c, proof, now)
		switch {
		case snapshot != nil && s.mayReturn(c.pod) && !pods.InSnapshot(snapshot, c.pod):
			reason := "came back to the failed node: stop " + pods.Owner(c.pod) + " from tolerating its taints or naming it"
			waiting[reason] = append(waiting[reason], c.pod)
		case policy == nil:
			waiting[s.lacksProof()] = append(waiting[s.lacksProof()], c.pod)
		case now.Before(due):
			early = append(early, c.pod)
			earliest.LookAgain(due)
		case braked != "" && proof == "":
			reason := "blocked, because " + braked + ": " + nodes.FenceAdvice(s.node)
			waiting[reason] = append(waiting[reason], c.pod)
			plan.LookAgain(lifts)
		default:
			action := metrics.Failover(forceDelete(c.pod, policy, s.node, proof), now.Sub(s.evidence.DownSince(now)))
			if needsProof(policy, c.pod) {
				action = safety.Request{Env: s.env, Operation: safety.ForceDelete, Node: s.node, Now: now}.Guard(action, nil)
			}
			plan.Actions = append(plan.Actions, action)
			needsSnapshot = needsSnapshot || s.mayReturn(c.pod)
		}
	}
	if snapshot == nil && needsSnapshot {
		plan.Actions = append(s.storeSnapshot(), plan.Actions...)
	}
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		plan.Waiting = append(plan.Waiting, text.List(pods.Names(waiting[reason]))+" "+reason)
	}
	s.explain(&plan, waiting[s.lacksProof()], now)
	if len(early) > 0 {
		plan.Waiting = append(plan.Waiting, fmt.Sprintf("%s may go at %s, as the policy says", text.List(pods.Names(early)), text.Time(earliest.Again)))
		plan.LookAgain(earliest.Again)
	}
	if now.Before(s.evidence.AliveUntil) {
		plan.LookAgain(s.evidence.AliveUntil)
	}
	return plan
}

func (s state) lacksProof() string {
	return safety.Cite(5, "must not run twice, and there is no proof of power-off: "+nodes.FenceAdvice(s.node))
}

// explain keeps the reasons for waiting on the Node. If pods have long been waiting for a proof, it also tells a person.
// In a storm the nodes are probably running, and there is one alert for all of them.
func (s state) explain(plan *function.Plan, unproven []*corev1.Pod, now time.Time) {
	reasons := slices.Clone(plan.Waiting)
	due := s.brake.Restarted(s.evidence.DownSince(now)).Add(nodes.RideOut)
	var call []function.Action
	switch {
	case len(unproven) == 0 || s.brake.Reason != "":
	case now.Before(due):
		plan.LookAgain(due)
	default:
		message := text.List(pods.Names(unproven)) + " " + s.lacksProof()
		call = []function.Action{history.NeedsPerson(s.node, "Fence", outage(s.node), message, now)}
		reasons = slices.Insert(reasons, 0, "it needs a person")
	}
	if note := writes.Explain(s.node, name, reasons); len(note) > 0 {
		plan.Actions = slices.Concat(plan.Actions, call, note)
	}
}

// earliestPolicy returns the policy that lets the pod be deleted soonest, and when. It is nil if all need a proof that is missing.
func (s state) earliestPolicy(c candidate, proof nodes.Proof, now time.Time) (soonest *policy, due time.Time) {
	for _, p := range c.policies {
		if proof == "" && needsProof(p, c.pod) {
			continue
		}
		at := s.evidence.DownSince(now)
		if proof == "" {
			at = s.brake.Restarted(at)
		}
		// `after` gives a node the time to recover. One that is off and fenced is losing its pods anyway.
		if fenced := proof != "" && nodes.HasTaint(s.node, v1alpha1.TaintOutOfService); !fenced && p.After != nil {
			at = at.Add(p.After.Duration)
		}
		if soonest == nil || at.Before(due) {
			soonest, due = p, at
		}
	}
	return soonest, due
}

func needsProof(p *policy, pod *corev1.Pod) bool {
	rule := p.RequirePowerOff
	return rule == v1alpha1.PowerOffAlways || (rule != v1alpha1.PowerOffNever && pods.Stateful(pod))
}

// mayReturn reports whether the pod's replacement could land here too: it tolerates the taints, or no
// scheduler placed it. A live kubelet marks all its pods as scheduled, so under one any pod could.
func (s state) mayReturn(pod *corev1.Pod) bool {
	kubeletIsLive := nodes.Condition(s.node, corev1.NodeReady).Status == corev1.ConditionFalse
	return pods.Tolerates(pod, nodes.FailureTaints(s.node)...) || !pods.Has(pod, corev1.PodScheduled) || kubeletIsLive
}

// storeSnapshot records which pods are on the node now, to tell them from pods that come back. It includes those that no
// policy selects, since a policy may be written during the outage.
func (s state) storeSnapshot() []function.Action {
	after := s.node.DeepCopy()
	nodes.Annotate(after, v1alpha1.AnnotationFailoverRoll, storedSnapshot{Roll: *pods.TakeSnapshot(nil, s.pods), Outage: outage(s.node)})
	actions := function.Patch("note the pods of", s.node, after, "some may come back")
	actions[0].Quiet = true
	return actions
}

func forceDelete(pod *corev1.Pod, p *policy, node *corev1.Node, proof nodes.Proof) function.Action {
	evidence := fmt.Sprintf("%s selects it, and %s %s", p.name, node.Name, nodes.Down(node))
	if proof != "" {
		evidence += "; " + string(proof)
	}
	action := function.Delete("force-delete", pod, evidence, client.GracePeriodSeconds(0))
	action.Independent, action.Disruption = true, "Failover"
	return action
}
