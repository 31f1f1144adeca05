package forecast

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/eviction"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

func (r *run) risk(reason string, pod *corev1.Pod, message, fix string) {
	if !slices.ContainsFunc(r.forecast.Risks, func(b v1alpha1.Blocker) bool { return b.Message == message }) {
		r.forecast.Risks = append(r.forecast.Risks, v1alpha1.Blocker{Reason: reason, Object: text.Object(pod), Owner: pods.Owner(pod), Message: message, Fix: fix})
	}
}

// noteLosses notes what the eviction of a pod costs, wherever its replacement goes.
func (r *run) noteLosses(v eviction.Verdict) {
	pod, owner := v.Pod, pods.Owner(v.Pod)
	if scratch := EmptyDirs(pod); len(scratch) > 0 {
		r.risk("EmptyDirLost", pod, fmt.Sprintf("%s loses what is in its emptyDir %s", cmp.Or(owner, "pod "+pods.Name(pod)), text.List(scratch)), "copy out what matters")
	}
	switch here := r.replicasHere(pod); {
	case r.in.WhyBare(pod) != "", r.whyJobFails(pod) != "", !pods.Serving(pod):
	case pods.OwnedBy(pod, "Job"):
		r.risk("JobInterrupted", pod, owner+" is interrupted, and its pod starts again", "wait for it to finish")
	case r.in.Surge != function.SurgeOff && surge.Key(pod) != "" && !r.in.Forced && v.NotSurged == "":
	case r.replicas[owner] == 1 && pods.Stateful(pod):
		r.risk("Downtime", pod, owner+" has one replica, so it is down until the new pod is Ready", r.adviseOnDowntime(v, pods.AdviceForStateful))
	case r.replicas[owner] == 1:
		r.risk("Downtime", pod, owner+" has one replica, so it is down until the new pod is Ready", r.adviseOnDowntime(v, "scale it to 2 first"))
	case r.replicas[owner] == here && v.PDB == nil:
		r.risk("Downtime", pod, fmt.Sprintf("%s has all its %d replicas here and no PDB, so they go down together", owner, here), r.adviseOnDowntime(v, "give it a PDB"))
	}
}

func (r *run) replicasHere(pod *corev1.Pod) int {
	return len(pods.Filter(r.initial, func(p *corev1.Pod) bool {
		return pods.Owner(p) == pods.Owner(pod) && !pods.Finished(p) && p.DeletionTimestamp == nil
	}))
}

func (r *run) adviseOnDowntime(v eviction.Verdict, fix string) string {
	// Nobody expects the default to surge a pod that is not a Deployment's.
	if r.in.Surge == function.SurgeOn || (r.in.Surge == function.SurgeAuto && surge.Key(v.Pod) != "") {
		r.notSurged[pods.Name(v.Pod)] = cmp.Or(v.NotSurged, eviction.RulesOutSurge(v.Pod, v.PDB))
	}
	if pods.Operator(v.Pod) != "" {
		fix += ", through its operator"
	}
	if r.in.Surge == function.SurgeOff && eviction.RulesOutSurge(v.Pod, v.PDB) == "" {
		fix = "see whether --surge can move it, or " + fix
	}
	return fix
}

// whyNotRecreated says why an evicted pod gets no replacement at all, and notes that risk. It is "" if the pod gets one.
func (r *run) whyNotRecreated(pod *corev1.Pod) string {
	switch bare, job, quota := r.in.WhyBare(pod), r.whyJobFails(pod), overQuota(pod, r.quotas, 0); {
	case bare != "":
		r.risk("NotRecreated", pod, "pod "+pods.Name(pod)+" "+bare+", so it would be gone for good", "keep its manifest, to create it again")
		return bare
	case job != "":
		r.risk("JobFails", pod, pods.Owner(pod)+" would fail for good, because "+job,
			"wait for it to finish; a podFailurePolicy that ignores DisruptionTarget lets a Job outlive drains")
		return "fails its Job"
	case nodes.Unreachable(r.in.Node) && pods.OwnedBy(pod, "StatefulSet"):
		r.risk("NotRecreated", pod, "pod "+pods.Name(pod)+" cannot start elsewhere while the old one is Terminating", nodes.FenceAdvice(r.in.Node))
		return "stays Terminating"
	case quota != "" && !pods.Surged(pod):
		r.risk("NotRecreated", pod, pods.Owner(pod)+" could not create another pod, because "+quota, "raise the quota")
		return "cannot be created again: " + quota
	}
	return ""
}

// whyJobFails says why losing the pod would fail its Job, or is "". A forced deletion sets no DisruptionTarget condition.
func (r *run) whyJobFails(pod *corev1.Pod) string {
	job := r.jobs[pod.Namespace+"/"+pods.ControllerName(pod, "batch/v1", "Job")]
	if job == nil {
		return ""
	}
	for _, rule := range cmp.Or(job.Spec.PodFailurePolicy, &batchv1.PodFailurePolicy{}).Rules {
		switch {
		case r.in.Forced || !slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
		}):
		case rule.Action == batchv1.PodFailurePolicyActionIgnore:
			return ""
		case rule.Action != batchv1.PodFailurePolicyActionCount:
			return "its podFailurePolicy says so of an eviction"
		}
	}
	switch limit, perIndex := job.Spec.BackoffLimit, job.Spec.BackoffLimitPerIndex; {
	case perIndex != nil && *perIndex == 0:
		return "its backoffLimitPerIndex is 0"
	case limit != nil && int(job.Status.Failed)+r.replicasHere(pod) > int(*limit):
		return fmt.Sprintf("an eviction counts as a failure, and its backoffLimit is %d", *limit)
	}
	return ""
}

// notePending notes the risk of a replacement that fits nowhere, and returns the cause in short.
func (r *run) notePending(waiting *replacement) string {
	pod := waiting.pod
	if volume := r.pinningVolume(pod); volume != nil {
		r.risk("LocalVolume", pod, fmt.Sprintf("pod %s is pinned to the node by volume %s, so it stays Pending until the node is released", pods.Name(pod), volume.Name),
			"move its data first, or accept the downtime")
		return "is pinned by a local volume"
	}
	until := ""
	if r.comesBack() {
		until = " until the node is back"
	}
	r.risk("NoRoom", pod, fmt.Sprintf("%s has pods that fit nowhere else (%s), so they stay Pending%s", pods.Owner(pod), waiting.whyNot, until), "add a node that suits them")
	return "fits nowhere else"
}

// EmptyDirs names the volumes whose data goes with the pod.
func EmptyDirs(pod *corev1.Pod) []string {
	var names []string
	for _, v := range pod.Spec.Volumes {
		if v.EmptyDir != nil {
			names = append(names, v.Name)
		}
	}
	return names
}
