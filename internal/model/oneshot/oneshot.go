// Package oneshot makes the pods that nodekeeper runs once, for a reboot, an update or a hook, and says how they are doing.
package oneshot

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/groups"
	"github.com/nodekeeper/nodekeeper/internal/model/pods"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Request is what a pod is made for. It supplies only values, as environment variables. All that runs comes from the template.
type Request struct {
	Name  string
	Owner client.Object
	Node  *corev1.Node
	// OnNode runs the pod on that node, whatever its taints.
	OnNode bool
	BootID string
	// Drain is empty if there is none.
	Drain *v1alpha1.NodeDrain
}

// New returns the pod, in the template's namespace.
func (req Request) New(from *corev1.PodTemplate) *corev1.Pod {
	template := from.Template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: from.Namespace, Name: req.Name, Labels: template.Labels, Annotations: template.Annotations,
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: kube.KindOf(req.Owner).Kind, Name: req.Owner.GetName(), UID: req.Owner.GetUID(),
			}},
		},
		Spec: template.Spec,
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.LabelOneShot, string(req.Owner.GetUID()))
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	if req.OnNode {
		pod.Spec.NodeName, pod.Spec.Tolerations = req.Node.Name, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	values := []corev1.EnvVar{
		literal("NODE_NAME", req.Node.Name),
		literal("NODE_TIER", groups.Tier(req.Node)),
		literal("EXPECTED_BOOT_ID", req.BootID),
		literal("KUBELET_VERSION", req.Drain.Status.KubeletVersion),
		literal("DRAIN_REASON", req.Drain.Spec.Reason),
	}
	for _, c := range Containers(pod) {
		c.Env, c.TerminationMessagePolicy = slices.Concat(c.Env, values), corev1.TerminationMessageFallbackToLogsOnError
	}
	return pod
}

// literal keeps the kubelet from expanding $(NAME) in a value that a node or a requester has chosen.
func literal(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")}
}

// Containers returns all of a pod's, to be changed in place.
func Containers(pod *corev1.Pod) (all []*corev1.Container) {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

// Describe says how a pod is doing, with the scheduler's or the kubelet's reason, or the script's last output.
func Describe(pod *corev1.Pod) string {
	state := "pod " + pods.Name(pod) + " is " + string(pod.Status.Phase)
	if pod.Status.Phase == corev1.PodFailed {
		state = "pod " + pods.Name(pod) + " has failed"
	}
	reason, message := pod.Status.Reason, pod.Status.Message
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			reason, message = c.Reason, text.Cut(c.Message, 300)
		}
	}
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
