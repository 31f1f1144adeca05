package random_test

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// hookNames has the one hook that a run may have at each point.
var hookNames = map[v1alpha1.HookPoint]string{v1alpha1.BeforeCordon: "before", v1alpha1.AfterDrain: "after", v1alpha1.BeforeRelease: "fit"}

// addHooks gives the run a hook at each point, for all of its time.
func (w *world) addHooks() {
	w.passed = map[string]bool{}
	for _, at := range []v1alpha1.HookPoint{v1alpha1.BeforeCordon, v1alpha1.AfterDrain, v1alpha1.BeforeRelease} {
		hook := build.Hook(hookNames[at], at)
		if w.oneIn(4) {
			build.ByApproval(hook)
		}
		w.store(hook, build.PodTemplate(hook.Name))
	}
}

// playHooks asks for reboots, and gives their hooks the time to be asked.
func (w *world) playHooks(present []*machine) {
	for _, m := range present[:min(2, len(present))] {
		w.ask(m.name, v1alpha1.NodeDrainSpec{Then: v1alpha1.ThenReboot})
	}
	w.work(8, 6*time.Second)
}

func variable(pod corev1.Pod, name string) string {
	env := pod.Spec.Containers[0].Env
	return env[slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name })].Value
}

// answerHooks ends the hooks' pods and plays the approvers. It reports whether any hook was waiting.
func (w *world) answerHooks(overrule bool) (answered bool) {
	if w.passed == nil {
		return false
	}
	for _, pod := range w.RunningHooks() {
		hook, node, code := pod.Labels[v1alpha1.LabelHook], variable(pod, "NODE_NAME"), int32(0)
		if w.faulty && w.oneIn(5) {
			code = 1
		}
		w.note("hook %s of %s exits with %d", hook, node, code)
		w.Exit(&pod, code, "")
		if code == 0 {
			w.passed[hook+node+variable(pod, "EXPECTED_BOOT_ID")] = true
		}
		answered = true
	}
	for _, name := range []string{"before", "after", "fit"} {
		hook := build.Hook(name, "")
		w.Load(w.t, hook)
		failed := slices.ContainsFunc(hook.Status.Runs, func(run v1alpha1.HookRun) bool { return run.State == v1alpha1.HookFailed })
		if hook.Spec.PodTemplate != "" && (!overrule || !failed) {
			continue
		}
		for _, approved := range w.Approve(name) {
			w.note("a person approves hook %s of %s", name, approved)
			answered = true
			if node := w.node(approved); node != nil {
				w.passed[name+node.Name+node.Status.NodeInfo.BootID] = true
			}
		}
	}
	return answered
}

// checkHook requires that the hook's pod has exited with 0, or a person has approved it, during the node's present boot.
func (w *world) checkHook(at v1alpha1.HookPoint, node *corev1.Node, what string) {
	if w.passed != nil {
		w.checked[string(at)+" hook"]++
		w.promise(12, w.passed[hookNames[at]+node.Name+node.Status.NodeInfo.BootID], "%s is %s, though its %s hook has not passed", node.Name, what, at)
	}
}

func (w *world) checkDrained() {
	d := w.drain()
	node := w.node(d.Spec.NodeName)
	if node != nil && !w.urgent(d) {
		w.checkHook(v1alpha1.AfterDrain, node, "Drained")
	}
}
