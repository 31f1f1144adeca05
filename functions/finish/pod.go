package finish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/groups"
	"github.com/nodekeeper/nodekeeper/internal/nodes"
	"github.com/nodekeeper/nodekeeper/internal/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// oneShotName follows from the drain's UID, so that a second attempt finds the first one's pod.
func oneShotName(d *v1alpha1.NodeDrain) string {
	return fmt.Sprintf("nodekeeper-%s-%s", strings.ToLower(string(d.Spec.Then)), d.UID)
}

// byPod runs the template's pod on the node, once.
func (p *decision) byPod() function.Plan {
	pod, then := p.oneShot, p.drain.Spec.Then
	logs := "see `kubectl logs -n " + p.Namespace + " " + oneShotName(p.drain) + "`"
	accept := p.accept("its pod exists")

	switch {
	case pod == nil && p.status.Finish.Accepted:
		return p.wait("PodGone", "the one-shot pod is gone, and the "+string(then)+" has not shown yet", p.abandonAdvice())
	case pod == nil && p.prerequisites.Template == nil:
		return p.fail("CannotBeDone", "the PodTemplate has been deleted")
	case pod == nil:
		outage, err := p.announceOutage()
		if err != nil {
			return p.wait("MarksDamaged", text.Cause(err), "")
		}
		create := function.Create(p.newOneShot(), "NodeDrain "+p.drain.Name+" has emptied the node")
		return function.Plan{Actions: slices.Concat(outage, p.writer.Set(p.status, "it is no longer held"), []function.Action{p.check.Guard(andThen(p.failIfForbidden(create), accept), nil)})}
	case !p.status.Finish.Accepted:
		return function.Plan{Actions: []function.Action{accept}}
	case pod.Status.Phase == corev1.PodFailed && then == v1alpha1.ThenUpdate:
		return p.fail("PodFailed", describe(pod)+": "+logs)
	case pod.Status.Phase == corev1.PodFailed:
		return p.rebootPodFailed(logs)
	}
	return p.wait("PodRunning", fmt.Sprintf("%s, and the %s has not shown yet", describe(pod), then), logs+", or "+p.abandonAdvice())
}

// andThen makes one action of two, so that the second is skipped if the first is declined.
func andThen(first, second function.Action) function.Action {
	do := first.Do
	first.Do = func(ctx context.Context, c client.Client) error {
		if err := do(ctx, c); err != nil {
			return err
		}
		return second.Do(ctx, c)
	}
	return first
}

// rebootShowsWithin is how long Kubernetes takes to mark a node that has gone down: 50 s, and one pass of its controller.
const rebootShowsWithin = time.Minute

// rebootPodFailed fails the drain only once the node has plainly stayed up, because a reboot kills the pod that asked for it.
func (p *decision) rebootPodFailed(logs string) function.Plan {
	finish := p.status.Finish
	finish.PodFailedAt = cmp.Or(finish.PodFailedAt, new(metav1.NewTime(p.now).Rfc3339Copy()))
	due := finish.PodFailedAt.Add(rebootShowsWithin)
	if !p.now.Before(due) && nodes.Ready(p.node) {
		return p.fail("PodFailed", describe(p.oneShot)+", and a minute later the node is still Ready on its old boot")
	}
	plan := p.wait("PodFailed", describe(p.oneShot)+", and the Reboot has not shown yet", logs+", or "+p.abandonAdvice())
	if p.now.Before(due) {
		plan.Again = due
	}
	return plan
}

func (p *decision) abandonAdvice() string {
	return "give up with `nodekeeper release " + p.node.Name + " --abandon`"
}

// describe says how a one-shot pod is doing, with the kubelet's reason or the script's last output.
func describe(pod *corev1.Pod) string {
	state := "pod " + pods.Name(pod) + " is " + string(pod.Status.Phase)
	if pod.Status.Phase == corev1.PodFailed {
		state = "pod " + pods.Name(pod) + " has failed"
	}
	reason, message := pod.Status.Reason, pod.Status.Message
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch ended, waiting := c.State.Terminated, c.State.Waiting; {
		case reason != "":
		case ended != nil && ended.ExitCode != 0:
			reason, message = fmt.Sprint("exit code ", ended.ExitCode), ended.Message
		case waiting != nil && waiting.Message != "":
			reason, message = waiting.Reason, waiting.Message
		}
	}
	if reason == "" {
		return state
	}
	// The end of a log is what says why it ended.
	message = strings.ToValidUTF8(message[max(0, len(message)-300):], "")
	return state + " (" + strings.TrimSuffix(text.Cut(reason+": "+message, 400), ":") + ")"
}

// newOneShot takes all that runs from the template. The request supplies only values, as environment variables.
func (p *decision) newOneShot() *corev1.Pod {
	template := p.prerequisites.Template.Template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.Namespace, Name: oneShotName(p.drain), Labels: template.Labels, Annotations: template.Annotations,
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodeDrain", Name: p.drain.Name, UID: p.drain.UID,
			}},
		},
		Spec: template.Spec,
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.LabelOneShot, string(p.drain.UID))
	pod.Spec.NodeName, pod.Spec.RestartPolicy = p.node.Name, corev1.RestartPolicyNever
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}

	values := []corev1.EnvVar{
		{Name: "NODE_NAME", Value: p.node.Name},
		{Name: "NODE_TIER", Value: groups.Tier(p.node)},
		// The kubelet expands $(NAME) in a value, and a node chooses its own boot ID.
		{Name: "EXPECTED_BOOT_ID", Value: strings.ReplaceAll(p.status.Finish.BootID, "$", "$$")},
		{Name: "KUBELET_VERSION", Value: p.status.KubeletVersion},
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Env = slices.Concat(containers[i].Env, values)
		}
	}
	return pod
}
