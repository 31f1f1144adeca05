package eviction

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// optOutOf returns the blocker of a pod that is left to finish, and when that expires.
func (in Input) optOutOf(pod *corev1.Pod, now time.Time) (*v1alpha1.Blocker, time.Time) {
	switch mark, until := optOut(pod, now); {
	case in.Spec.Urgent:
	case pods.Selects(in.Spec.WaitForPods, pod):
		return leftToFinish(pod, "is left to finish, as waitForPods says", "delete it", time.Time{}), time.Time{}
	case mark != "":
		return leftToFinish(pod, "opts out with "+mark, "remove that mark", until), until
	}
	return nil, time.Time{}
}

// leftToFinish needs a person if the opt-out never expires, and the pod is restarted whenever it exits.
func leftToFinish(pod *corev1.Pod, what, fix string, until time.Time) *v1alpha1.Blocker {
	if !until.IsZero() || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		return blocker(ReasonOptOut, pod, what, "wait for it to finish, "+fix+", or set spec.urgent")
	}
	b := blocker(ReasonOptOut, pod, what, "it never finishes by itself, so "+fix+", or set the NodeDrain's spec.urgent")
	b.NeedsPerson = true
	return b
}

// Busy returns the blocker of the pod that the drain would wait for longest because it has opted out, or nil. The time is when
// that opt-out expires, if it does. Nothing finishes on a node that is not Ready, so such a node is never busy.
func (in Input) Busy(now time.Time) (longest *v1alpha1.Blocker, until time.Time) {
	for _, pod := range in.Moving() {
		b, expires := in.optOutOf(pod, now)
		switch {
		case b == nil, pod.DeletionTimestamp != nil, !nodes.Ready(in.Node):
		case expires.IsZero():
			return b, expires
		case expires.After(until):
			longest, until = b, expires
		}
	}
	return longest, until
}

// OptsOut reports whether the pod asks Karpenter not to disrupt it.
func OptsOut(pod *corev1.Pod, now time.Time) bool {
	mark, _ := doNotDisrupt(pod, DoNotDisrupt, now)
	return mark != ""
}

// optOut returns the mark by which a pod asks not to be evicted, and when that expires. A value that cannot be read opts out too.
func optOut(pod *corev1.Pod, now time.Time) (mark string, until time.Time) {
	switch clusterAPI := fact.Word(pod.Labels[pods.LabelClusterAPI]); {
	case fact.Protects(pod.Annotations, doNotEvict):
		return fact.Quote(pod.Annotations, doNotEvict), time.Time{}
	case fact.Word(pod.Annotations[safeToEvict]) == "on-completion":
		return safeToEvict + "=on-completion", time.Time{}
	case fact.Withholds(pod.Annotations, safeToEvict):
		return fact.Quote(pod.Annotations, safeToEvict), time.Time{}
	case clusterAPI == "wait-completed":
		return pods.LabelClusterAPI + "=wait-completed", time.Time{}
	case clusterAPI != "" && clusterAPI != "drain":
		return pods.LabelClusterAPI + "=" + clusterAPI + ", which is neither skip nor wait-completed", time.Time{}
	}
	mark, until = doNotDisrupt(pod, v1alpha1.AnnotationDoNotDisrupt, now)
	if mark == "" {
		return doNotDisrupt(pod, DoNotDisrupt, now)
	}
	return mark, until
}

// doNotDisrupt is optOut for an annotation whose value is true, or a duration from the pod's start.
func doNotDisrupt(pod *corev1.Pod, key string, now time.Time) (mark string, until time.Time) {
	span, err := time.ParseDuration(fact.Word(pod.Annotations[key]))
	if err != nil && fact.Protects(pod.Annotations, key) {
		return fact.Quote(pod.Annotations, key), time.Time{}
	}
	// The start time is by the node's clock, which must not cut the span short.
	started := cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp)
	if started.Before(&pod.CreationTimestamp) {
		started = &pod.CreationTimestamp
	}
	until = started.Add(span)
	if span <= 0 || !now.Before(until) {
		return "", time.Time{}
	}
	return key + " until " + text.Time(until), until
}
