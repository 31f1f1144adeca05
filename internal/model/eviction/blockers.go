package eviction

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/model/surge"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// The reasons of blockers.
const (
	ReasonOverlap     = "OverlappingBudgets"
	ReasonNeverAllows = "BudgetNeverAllows"
	ReasonBare        = "BarePod"
	ReasonOptOut      = "OptOut"
	ReasonReturning   = "PodComesBack"
	ReasonRefused     = "EvictionRefused"
	ReasonStuck       = "PodStuck"
	ReasonBudget      = "DisruptionBudget"
	ReasonStale       = "BudgetStale"
	ReasonTerminating = "PodTerminating"
	ReasonDelay       = "Delay"

	ReasonReplacementNotReady = "ReplacementNotReady"
	ReasonReplacementReady    = "ReplacementReady"
	ReasonRollout             = "RolloutInProgress"
	ReasonCannotSurge         = "CannotSurge"
)

// order puts what lasts long before what passes soon.
var order = []string{
	ReasonOverlap, ReasonNeverAllows, ReasonBare, ReasonOptOut, ReasonReturning, ReasonRefused, ReasonCannotSurge, ReasonStuck,
	ReasonDelay, ReasonRollout, ReasonReplacementNotReady, ReasonBudget, ReasonStale, ReasonReplacementReady, ReasonTerminating,
}

// needPerson lists the reasons that waiting never removes.
var needPerson = []string{ReasonOverlap, ReasonNeverAllows, ReasonBare, ReasonReturning, ReasonStuck, ReasonCannotSurge}

// MaxListed caps the lists in a NodeDrain's status.
const MaxListed = 20

// Other tools' opt-outs.
const (
	DoNotDisrupt = "karpenter.sh/do-not-disrupt"
	doNotEvict   = "karpenter.sh/do-not-evict"
	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// PodAnnotations lists every annotation of a pod that a decision reads. The source's cache keeps no others.
var PodAnnotations = []string{
	corev1.MirrorPodAnnotationKey, v1alpha1.AnnotationDoNotDisrupt, DoNotDisrupt, doNotEvict, safeToEvict, pods.AnnotationDaemonSetPod,
	surge.AnnotationOptOut, v1alpha1.AnnotationSurgedFrom, v1alpha1.AnnotationSurgedBy, v1alpha1.AnnotationSurgedAt, v1alpha1.AnnotationEvictionRequest,
}

// Sort puts the blockers that need a person first, lists each object once for each reason, and caps them.
func Sort(blockers []v1alpha1.Blocker) []v1alpha1.Blocker {
	slices.SortStableFunc(blockers, func(a, b v1alpha1.Blocker) int {
		return cmp.Or(fact.FalseFirst(b.NeedsPerson, a.NeedsPerson), slices.Index(order, a.Reason)-slices.Index(order, b.Reason), cmp.Compare(a.Object, b.Object))
	})
	blockers = slices.CompactFunc(blockers, func(a, b v1alpha1.Blocker) bool { return a.Reason == b.Reason && a.Object == b.Object })
	if extra := len(blockers) - MaxListed + 1; extra > 1 {
		return append(blockers[:MaxListed-1], v1alpha1.Blocker{Reason: "More", Message: fmt.Sprintf("and %d more", extra)})
	}
	return blockers
}

func blocker(reason string, pod *corev1.Pod, what, fix string) *v1alpha1.Blocker {
	return &v1alpha1.Blocker{
		Reason: reason, Object: text.Object(pod), Owner: pods.Owner(pod),
		Message: "pod " + pods.Name(pod) + " " + what, Fix: fix, NeedsPerson: slices.Contains(needPerson, reason),
	}
}

// blockerInPod returns what in the pod itself blocks its eviction, and when that expires.
func (in Input) blockerInPod(pod *corev1.Pod, now time.Time) (*v1alpha1.Blocker, time.Time) {
	if why := in.WhyBare(pod); why != "" && !in.Spec.AllowBarePods && !fact.Requests(pod.Annotations, safeToEvict) {
		return blocker(ReasonBare, pod, why+", so nothing would re-create it", "delete it, or annotate it "+safeToEvict+"=true"), time.Time{}
	}
	return in.optOutOf(pod, now)
}

// WhyBare says why nothing would re-create the pod, or is "" if something would.
func (in Input) WhyBare(pod *corev1.Pod) string {
	switch {
	case pods.Bare(pod):
		return "has no controller"
	case in.Orphans.Has(pods.Name(pod)):
		return "belongs to a DaemonSet that no longer exists"
	}
	return ""
}

// returning is the blocker of a pod whose owner puts it back on the cordoned node.
func returning(pod *corev1.Pod) *v1alpha1.Blocker {
	owner := cmp.Or(pods.Owner(pod), "whatever creates it")
	if pods.ToleratesCordon(pod) {
		return blocker(ReasonReturning, pod, "came back, because "+owner+" tolerates the cordon",
			"narrow its tolerations so that they leave out "+corev1.TaintNodeUnschedulable)
	}
	return blocker(ReasonReturning, pod, "came back, because "+owner+" puts it on this node by name", "remove nodeName from its pod template")
}

func terminating(pod *corev1.Pod, stuck bool) *v1alpha1.Blocker {
	switch {
	case !stuck:
		return blocker(ReasonTerminating, pod, "is shutting down", "it has until "+text.Time(pod.DeletionTimestamp.Time))
	case len(pod.Finalizers) > 0:
		return blocker(ReasonStuck, pod, "is past its grace period, with the finalizer "+text.List(pod.Finalizers), "check the controller behind that finalizer")
	}
	return blocker(ReasonStuck, pod, "is past its grace period", "see the kubelet's log")
}

// Refused is the blocker of a pod whose eviction or surge the API server did not accept.
func Refused(pod *corev1.Pod, refusal v1alpha1.RefusedEviction) v1alpha1.Blocker {
	if refusal.SurgeDenied {
		return *cannotSurge(pod, refusal.Cause)
	}
	return *blocker(ReasonRefused, pod, "was not evicted: "+refusal.Cause, "fix what refuses it; it is tried again at least once a minute")
}

// AboutPods reports whether the blocker is about a pod or a workload.
func AboutPods(b v1alpha1.Blocker) bool { return b.Owner != "" || strings.HasPrefix(b.Object, "Pod ") }

// Concerns reports whether the blocker is about the pod, itself or by way of its workload.
func Concerns(b v1alpha1.Blocker, pod *corev1.Pod) bool {
	if strings.HasPrefix(b.Object, "Pod ") {
		return b.Object == text.Object(pod)
	}
	return b.Owner != "" && b.Owner == pods.Owner(pod)
}
