package random_test

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// addTimes gives some requests a time to start, a deadline, or pods to wait for.
func (w *world) addTimes(spec *v1alpha1.NodeDrainSpec) {
	if w.oneIn(6) {
		spec.NotBefore = new(metav1.NewTime(w.Now().Add(pick(w, 10*time.Second, 5*time.Minute))))
	}
	if w.oneIn(6) {
		spec.Deadline = new(metav1.NewTime(w.Now().Add(pick(w, 6*time.Minute, 65*time.Minute))))
	}
	if w.oneIn(4) {
		spec.WaitForPods = build.App("report")
	}
}

// urgent says whether the machine is about to go, by the request and the clock alone.
func (w *world) urgent(d *v1alpha1.NodeDrain) bool {
	timeout := cmp.Or(d.Spec.Timeout, &metav1.Duration{Duration: time.Hour}).Duration
	return d.Spec.Urgent || (d.Spec.Deadline != nil && !w.Now().Add(timeout).Before(d.Spec.Deadline.Time))
}

func (w *world) changeRollout(present []*machine) {
	m, group := present[0], w.group()
	what := pick(w, "a Job starts", "a Job starts", "the Jobs finish", "a person sets the order", "a person sets maxAge", "a person pauses the group, or lets it go on")
	w.note("%s (%s)", what, m.name)
	switch what {
	case "a Job starts":
		if !w.Node(m.name).Spec.Unschedulable {
			w.addPod(m.name, "job", build.Annotation("nodekeeper.io/do-not-disrupt", "true"))
			w.addPod(m.name, "report")
		}
	case "the Jobs finish":
		w.finishJobs()
	case "a person sets the order":
		patience := &metav1.Duration{Duration: pick(w, 0, 5*time.Minute)}
		w.Edit(w.t, group, func() { group.Spec.Rollout = v1alpha1.Rollout{TopologyKey: corev1.LabelHostname, Patience: patience} })
	case "a person sets maxAge":
		w.Edit(w.t, group, func() { group.Spec.MaxAge = &metav1.Duration{Duration: 2 * time.Hour} })
	default:
		w.Edit(w.t, group, func() { group.Spec.Paused = !group.Spec.Paused })
	}
}

func (w *world) finishJobs() {
	for _, pod := range w.Pods(w.t) {
		if app := pod.Labels["app"]; app == "job" || app == "report" {
			w.Remove(w.t, &pod)
		}
	}
}

// endRollouts takes maxAge off, since a group that has it never settles.
func (w *world) endRollouts() {
	w.finishJobs()
	group := w.group()
	w.Edit(w.t, group, func() { group.Spec.MaxAge = nil })
}

// toBeReplaced reports whether a person has flagged the node, or the group has picked it and it is in fact too old.
func (w *world) toBeReplaced(node corev1.Node) bool {
	group := w.group()
	picked := slices.ContainsFunc(group.Status.Expired, func(n v1alpha1.NodeSince) bool { return n.Name == node.Name })
	tooOld := group.Spec.MaxAge != nil && w.Now().Sub(node.CreationTimestamp.Time) >= group.Spec.MaxAge.Duration
	return node.Annotations["nodekeeper.io/replace"] == "true" || (picked && tooOld)
}

// checkLeftToFinish judges the eviction or deletion of a pod. Only an urgent drain, or a person's that forces, may end one that has opted out.
func (w *world) checkLeftToFinish(d *v1alpha1.NodeDrain, pod string) {
	w.promise(6, d.Spec.NotBefore == nil || !w.Now().Before(d.Spec.NotBefore.Time), "%s evicts before its notBefore", d.Name)
	optsOut := strings.HasPrefix(pod, "job-") || (strings.HasPrefix(pod, "report-") && d.Spec.WaitForPods != nil)
	if optsOut {
		w.checked["eviction of a pod that has opted out"]++
	}
	forced := d.Spec.OnTimeout == "Force" && d.Labels["nodekeeper.io/group"] == ""
	w.promise(6, !optsOut || w.urgent(d) || forced, "%s ends %s, which has opted out", d.Name, pod)
}
