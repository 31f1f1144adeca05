package functiontest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
)

// RunningHooks returns the hooks' pods that have yet to end.
func (h *Harness) RunningHooks() []corev1.Pod {
	h.t.Helper()
	return slices.DeleteFunc(h.Pods(h.t, client.HasLabels{v1alpha1.LabelHook}), func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
}

// Exit ends a one-shot pod, as its kubelet would.
func (h *Harness) Exit(pod *corev1.Pod, code int32, output string) {
	h.t.Helper()
	h.EditStatus(h.t, pod, func() {
		pod.Status.Phase = corev1.PodFailed
		if code == 0 {
			pod.Status.Phase = corev1.PodSucceeded
		}
		ended := &corev1.ContainerStateTerminated{ExitCode: code, Message: output}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Terminated: ended}}}
	})
}

// Approve approves each run of a hook that has not passed, and returns their nodes.
func (h *Harness) Approve(name string) (approved []string) {
	h.t.Helper()
	hook := build.Hook(name, "")
	h.EditStatus(h.t, hook, func() {
		approved = nil
		for _, run := range hook.Status.Runs {
			approval := v1alpha1.HookApproval{Node: run.Node, Occasion: run.Occasion, By: "admin"}
			if run.State != v1alpha1.HookPassed && !slices.Contains(hook.Status.Approvals, approval) {
				hook.Status.Approvals, approved = append(hook.Status.Approvals, approval), append(approved, run.Node)
			}
		}
	})
	return approved
}
