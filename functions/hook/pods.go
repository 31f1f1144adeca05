package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/install"
	"github.com/nodekeeper/nodekeeper/internal/model/oneshot"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// podPrefix follows from the UID, because a hook that is made again counts its pods from one.
func (d *decision) podPrefix() string {
	return fmt.Sprintf("hook-%s-%.3x-", d.hook.Name, sha256.Sum256([]byte(d.hook.UID)))
}

func (d *decision) podName(number int64) string { return fmt.Sprint(d.podPrefix(), number) }

// pod returns the run's latest, or nil.
func (c *check) pod() *corev1.Pod {
	for _, pod := range c.pods {
		if pod.Name == c.run.Pod {
			return pod
		}
	}
	return nil
}

// create plans the run's pod, or says why there can be none.
func (c *check) create(ctx context.Context, r client.Reader) error {
	name := c.hook.Spec.PodTemplate
	template, err := kube.Find[corev1.PodTemplate](ctx, r, c.settings.Namespace, name)
	if template == nil {
		c.run.Message, c.run.LastFailure = "there is no PodTemplate "+c.settings.Namespace+"/"+name, ""
		return err
	}
	pod := c.newPod(template)
	action := function.NewAction("create", pod, "hook "+c.hook.Name+" is due for "+c.Node.Name, func(ctx context.Context, writer client.Client) error {
		err := writer.Create(ctx, pod)
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return c.reportRefusal(ctx, writer, err)
		}
		return err
	})
	action.Basis = template.ResourceVersion
	c.creates = append(c.creates, action)
	return nil
}

// reportRefusal leaves the pod due, so that it is tried again.
func (c *check) reportRefusal(ctx context.Context, writer client.Client, refusal error) error {
	message := "its pod was refused: " + text.Cause(refusal)
	if strings.Contains(message, `cannot create resource "pods"`) {
		message = "nodekeeper may not create its pod: " + install.Enable(c.settings, "hooks")
	}
	after := c.hook.DeepCopy()
	run := c.Run(after)
	if run.Message != message {
		run.Message, run.LastFailure = message, ""
		if err := writer.Status().Update(ctx, after); err != nil {
			return err
		}
	}
	return function.DeclinedError(message)
}

func (c *check) newPod(template *corev1.PodTemplate) *corev1.Pod {
	pod := oneshot.Request{
		Name: c.run.Pod, Owner: c.hook, Node: c.Node, OnNode: c.hook.Spec.OnNode,
		BootID: c.Node.Status.NodeInfo.BootID, Drain: cmp.Or(c.drain, &v1alpha1.NodeDrain{}),
	}.New(template)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.LabelHook, c.hook.Name)
	// The kubelet ends a pod that hangs, which keeps its log.
	pod.Spec.ActiveDeadlineSeconds = cmp.Or(pod.Spec.ActiveDeadlineSeconds, new(int64(c.timeout().Seconds())))
	if pod.Spec.ServiceAccountName == "" {
		pod.Spec.AutomountServiceAccountToken = cmp.Or(pod.Spec.AutomountServiceAccountToken, new(false))
	}
	restrict(pod)
	return pod
}

// restrict makes a pod whose template says nothing of security fit for the Pod Security level restricted.
func restrict(pod *corev1.Pod) {
	containers := oneshot.Containers(pod)
	saysNothing := pod.Spec.SecurityContext == nil || equality.Semantic.DeepEqual(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	if !saysNothing || slices.ContainsFunc(containers, func(c *corev1.Container) bool { return c.SecurityContext != nil }) {
		return
	}
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(65532)), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	for _, c := range containers {
		c.SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
	}
}

// removals deletes the pods that are no longer needed. One that the status has yet to count is another step's, and is newer than what was read.
func (d *decision) removals() (actions []function.Action) {
	for _, pod := range d.pods {
		suffix, isOwn := strings.CutPrefix(pod.Name, d.podPrefix())
		number, _ := strconv.ParseInt(suffix, 10, 64)
		needed := slices.ContainsFunc(d.status.Runs, func(run v1alpha1.HookRun) bool {
			hasLog := run.State == v1alpha1.HookFailed && pod.Status.Phase != corev1.PodPending
			return run.Pod == pod.Name && (run.State == v1alpha1.HookRunning || hasLog)
		})
		if isOwn && number <= d.status.Pods && !needed && pod.Name != d.status.LastFailedPod && pod.DeletionTimestamp == nil {
			action := function.Delete("remove", pod, "hook "+d.hook.Name+" has done with it")
			action.Quiet = true
			actions = append(actions, action)
		}
	}
	return actions
}
