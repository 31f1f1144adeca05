package failover

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/failovers"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/outages"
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
	// forPerson has those of the reasons that only a person can remove.
	var forPerson []string
	var early []*corev1.Pod
	var earliest function.Plan
	needsSnapshot := false
	braked, lifts := s.brake.Blocks(s.evidence, now)
	for _, c := range s.candidates {
		policy, due := s.earliestPolicy(c, proof, now)
		switch {
		case snapshot != nil && s.mayReturn(c.Pod) && !pods.InSnapshot(snapshot, c.Pod):
			reason := "came back to the failed node: stop " + pods.Owner(c.Pod) + " from tolerating its taints or naming it"
			forPerson = append(forPerson, reason)
			waiting[reason] = append(waiting[reason], c.Pod)
		case policy == nil:
			waiting[s.lacksProof()] = append(waiting[s.lacksProof()], c.Pod)
		case now.Before(due):
			early = append(early, c.Pod)
			earliest.LookAgain(due)
		case braked != "" && proof == "":
			reason := "blocked, because " + braked + ": " + nodes.FenceAdvice(s.node)
			waiting[reason] = append(waiting[reason], c.Pod)
			plan.LookAgain(lifts)
		default:
			action := metrics.Failover(forceDelete(c.Pod, policy, s.node, proof), now.Sub(s.evidence.DownSince(now)))
			if policy.NeedsProof(c.Pod) {
				action = safety.Request{Env: s.env, Operation: safety.ForceDelete, Node: s.node, Now: now}.Guard(action, nil)
			}
			plan.Actions = append(plan.Actions, action)
			needsSnapshot = needsSnapshot || s.mayReturn(c.Pod)
		}
	}
	// The function outage might come too late to see which pods were here.
	if len(plan.Actions) > 0 && !s.env.DryRun {
		plan.Actions = append(plan.Actions, outages.Open(s.node, s.pods, now)...)
	}
	if snapshot == nil && needsSnapshot {
		plan.Actions = append(s.storeSnapshot(), plan.Actions...)
	}
	for _, pod := range s.unselected {
		if reason := s.whyStays(pod, proof); reason != "" {
			waiting[reason], forPerson = append(waiting[reason], pod), append(forPerson, reason)
		}
	}
	if len(waiting[s.lacksProof()]) > 0 {
		forPerson = slices.Insert(forPerson, 0, s.lacksProof())
	}
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		plan.Waiting = append(plan.Waiting, text.List(pods.Names(waiting[reason]))+" "+reason)
	}
	why := cmp.Or(forPerson...)
	s.explain(&plan, waiting[why], why, now)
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

// whyStays says why only a person can free a stateful pod that no policy selects, or is "".
func (s state) whyStays(pod *corev1.Pod, proof nodes.Proof) string {
	fence := slices.IndexFunc(s.node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1alpha1.TaintOutOfService })
	switch {
	case fence >= 0 && pod.DeletionTimestamp == nil && pods.Tolerates(pod, s.node.Spec.Taints[fence]):
		return "tolerates the fence: add a FailoverPolicy that selects it"
	case fence >= 0, s.brake.Reason != "":
	case proof == "":
		return s.lacksProof()
	case s.frozen != nil:
		return "waits for a fence, but " + s.frozen.String()
	case !s.env.AutoFence && proof != nodes.ManuallyConfirmed:
		return "waits for a fence, and automatic fencing is off: " + nodes.FenceAdvice(s.node)
	}
	return ""
}

// callAfter gives a provider the time for its two answers, even if it must wait for a dead BMC first.
const callAfter = 12 * time.Second

// explain keeps the reasons for waiting on the Node, and calls a person for the pods that are stuck. In a storm the nodes
// are probably running, and there is one call for all of them.
func (s state) explain(plan *function.Plan, stuck []*corev1.Pod, why string, now time.Time) {
	due := s.brake.Restarted(s.evidence.DownSince(now)).Add(callAfter)
	// A node whose kubelet is alive cannot be fenced, and may well recover.
	if !nodes.Unreachable(s.node) && s.evidence.Proof(now) == "" {
		due = due.Add(nodes.RideOut - callAfter)
	}
	var call []function.Action
	switch {
	case len(stuck) == 0, s.brake.Reason != "", nodes.HasFenceConfirmation(s.node) && why == s.lacksProof():
	case now.Before(due):
		plan.LookAgain(due)
	default:
		call = history.Call{About: s.node, What: "Fence", Occasion: outage(s.node) + why, Pods: stuck, Message: why}.Actions(now)
	}
	plan.Actions = append(plan.Actions, writes.Explain(s.node, name, plan.Waiting, call...)...)
}

// earliestPolicy returns the policy that lets the pod be deleted soonest, and when. It is nil if all need a proof that is missing.
func (s state) earliestPolicy(c failovers.Candidate, proof nodes.Proof, now time.Time) (soonest *failovers.Policy, due time.Time) {
	for _, p := range c.Policies {
		if proof == "" && p.NeedsProof(c.Pod) {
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

func forceDelete(pod *corev1.Pod, p *failovers.Policy, node *corev1.Node, proof nodes.Proof) function.Action {
	evidence := fmt.Sprintf("%s selects it, and %s %s", p.Name, node.Name, nodes.Down(node))
	if proof != "" {
		evidence += "; " + string(proof)
	}
	action := function.Delete("force-delete", pod, evidence, client.GracePeriodSeconds(0))
	action.Independent, action.Disruption = true, "Failover"
	return action
}
