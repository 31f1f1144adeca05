package assist

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/assists"
	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/history"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// decision gathers the plan for one node.
type decision struct {
	function.Env
	node *corev1.Node
	now  time.Time
	plan function.Plan
}

// add makes each action independent, so that one pod's failure delays no other.
func (d *decision) add(actions ...function.Action) {
	for _, a := range actions {
		a.Independent, a.Entered = true, true
		d.plan.Actions = append(d.plan.Actions, a)
	}
}

// withdraw takes the request off the pod. The function release then ends its surge.
func (d *decision) withdraw(pod *corev1.Pod, why string) {
	after := assists.Noted(pod, nil)
	if request := assists.RequestOf(pod); request != nil && pod.Annotations[eviction.DoNotDisrupt] == d.protection(pod, request) {
		delete(after.Annotations, eviction.DoNotDisrupt)
	}
	d.add(function.Patch("stop assisting", pod, after, why)...)
}

// follow acts on the verdicts for one Deployment's pods. It never causes an outage: that is left to the evictor.
func (d *decision) follow(decided eviction.Decision, workload surge.Workload) {
	d.plan.LookAgain(decided.Again)
	d.plan.LookAgain(d.now.Add(surge.Recheck))
	for _, v := range decided.Verdicts {
		request := assists.RequestOf(v.Pod)
		switch {
		case v.NotSurged != "":
			d.plan.Waiting = append(d.plan.Waiting, "pod "+pods.Name(v.Pod)+" is left to "+request.By+", because "+v.NotSurged)
		case v.Outcome == eviction.Surge:
			d.surge(v.Pod, request, workload)
		case v.Outcome == eviction.Evict:
			d.evict(v, request)
		default:
			if v.Blocker != nil {
				d.plan.Waiting = append(d.plan.Waiting, v.Blocker.Message+"; "+request.By+" has asked to evict it")
			}
			d.noteReadiness(v.Pod, *request, decided.Progress.Replacements)
		}
	}
}

// noteReadiness keeps on the pod since when its replacement has been Ready, as a NodeDrain does in its status.
func (d *decision) noteReadiness(pod *corev1.Pod, request assists.Request, ready []v1alpha1.Replacement) {
	request.ReadyAt = nil
	if i := slices.IndexFunc(ready, func(r v1alpha1.Replacement) bool { return r.Pod == pods.Name(pod) }); i >= 0 {
		request.ReadyAt = &ready[i].ReadyAt
	}
	for _, note := range function.Patch("report on", pod, assists.Noted(pod, &request), "its replacement has changed") {
		note.Basis, note.Quiet = note.Basis+pod.ResourceVersion, true
		d.add(note)
	}
}

func (d *decision) surge(pod *corev1.Pod, request *assists.Request, workload surge.Workload) {
	after := surge.Start(pod, workload, nil, d.now)
	// Otherwise Karpenter would look for room for the old pod as well as for the new, and keep launching nodes.
	if slices.Contains(d.node.Finalizers, nodes.KarpenterFinalizer) && !eviction.OptsOut(pod, d.now) {
		after.Annotations[eviction.DoNotDisrupt] = d.protection(pod, request)
	}
	action := function.Patch("surge", pod, after, request.By+" has asked to evict it, and its replacement must be Ready first")[0]
	action.Basis, action.Disruption = action.Basis+pod.ResourceVersion, "Surge"
	d.plan.Actions = append(d.plan.Actions, d.enter(request))
	d.add(metrics.Count(metrics.Surges, action))
}

// protection returns the value of Karpenter's annotation that runs out with the request's time-out. It counts from the pod's start.
func (d *decision) protection(pod *corev1.Pod, request *assists.Request) string {
	started := cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp)
	return max(request.At.Add(d.AssistTimeout).Sub(started.Time), time.Second).String()
}

func (d *decision) evict(v eviction.Verdict, request *assists.Request) {
	pod := v.Pod
	grace := cmp.Or(request.GracePeriodSeconds, eviction.GracePeriod(v1alpha1.NodeDrainSpec{}, d.node, pod))
	// Zero would be a force delete, which nodekeeper does only on proof that the machine is off.
	if grace != nil {
		grace = new(max(*grace, 1))
	}
	action := function.NewAction("evict", pod, request.By+" has asked for it, and another replica is Ready", func(ctx context.Context, c client.Client) error {
		err := eviction.Send(ctx, c, pod, grace)
		if apierrors.IsTooManyRequests(err) {
			return function.DeclinedError("pod " + pods.Name(pod) + " was not evicted: " + text.Cause(err))
		}
		return err
	})
	action.Disruption = "Eviction"
	if v.PDB != nil {
		action.Basis += v.PDB.ResourceVersion
	}
	d.add(metrics.Count(metrics.Evictions, action))
}

// enter returns the action that puts the other tool's drain in the history. All its pods within an hour share one entry.
func (d *decision) enter(request *assists.Request) function.Action {
	entry := history.Entry(d.node, "Drain", request.By+text.Time(request.At.Truncate(time.Hour)), d.now)
	entry.Spec.RequestedBy, entry.Spec.StartedAt, entry.Spec.Outcome = request.By, request.At, v1alpha1.OutcomeAssisted
	entry.Spec.Message = "another tool is emptying the node, and replacements are started first"
	return history.Enter(entry, request.By+" is emptying the node")
}
