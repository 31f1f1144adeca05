package finish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/model/oneshot"
	"github.com/nodekeeper/nodekeeper/internal/model/writes"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// oneShotName follows from the drain's first UID, so that a second attempt finds the first one's pod, even after a restore.
func oneShotName(d *v1alpha1.NodeDrain) string {
	return fmt.Sprintf("nodekeeper-%s-%s", strings.ToLower(string(d.Spec.Then)), kube.FirstUID(d))
}

// byPod runs the template's pod on the node, once.
func (d *decision) byPod() function.Plan {
	pod, then := d.oneShot, d.drain.Spec.Then
	logs := "see `kubectl logs -n " + d.Namespace + " " + oneShotName(d.drain) + "`"
	accept := d.accept("its pod exists")

	switch {
	case pod == nil && d.status.Finish.Accepted:
		return d.wait("PodGone", "the one-shot pod is gone, and the "+string(then)+" has not happened yet", d.abandonAdvice())
	case pod == nil && d.prerequisites.Template == nil:
		return d.fail("CannotBeDone", "the PodTemplate has been deleted")
	case pod == nil && d.objection != nil:
		return d.blocked()
	case pod == nil:
		outage, err := d.announceOutage()
		if err != nil {
			return d.waitForMarks(err)
		}
		create := d.failIfForbidden(function.Create(d.newOneShot(), "NodeDrain "+d.drain.Name+" has emptied the node"))
		create.Do = writes.After([]function.Action{create}, accept).Do
		return function.Plan{Actions: slices.Concat(outage, d.writer.Set(d.status, "it is no longer blocked"), []function.Action{d.check.Guard(create, nil)})}
	case !d.status.Finish.Accepted:
		return function.Plan{Actions: []function.Action{accept}}
	case pod.Status.Phase == corev1.PodFailed && !d.action().Reboots:
		return d.fail("PodFailed", oneshot.Describe(pod)+": "+logs)
	case pod.Status.Phase == corev1.PodFailed:
		return d.rebootPodFailed(logs)
	}
	return d.wait("PodRunning", fmt.Sprintf("%s, and the %s has not happened yet", oneshot.Describe(pod), then), logs+", or "+d.abandonAdvice())
}

// rebootShowsWithin is how long Kubernetes takes to mark a node that has gone down: 50 s, and one pass of its controller.
const rebootShowsWithin = time.Minute

// rebootPodFailed fails the drain only once the node has plainly stayed up, because a reboot kills the pod that asked for it.
func (d *decision) rebootPodFailed(logs string) function.Plan {
	finish := d.status.Finish
	finish.PodFailedAt = cmp.Or(finish.PodFailedAt, new(metav1.NewTime(d.now).Rfc3339Copy()))
	due := finish.PodFailedAt.Add(rebootShowsWithin)
	if !d.now.Before(due) && nodes.Ready(d.node) {
		return d.fail("PodFailed", oneshot.Describe(d.oneShot)+", and a minute later the node is still Ready on its old boot")
	}
	plan := d.wait("PodFailed", oneshot.Describe(d.oneShot)+", and the Reboot has not happened yet", logs+", or "+d.abandonAdvice())
	if d.now.Before(due) {
		plan.Again = due
	}
	return plan
}

func (d *decision) abandonAdvice() string {
	return "give up with `nodekeeper release " + d.node.Name + " --abandon`"
}

func (d *decision) newOneShot() *corev1.Pod {
	request := oneshot.Request{Name: oneShotName(d.drain), Owner: d.drain, Node: d.node, OnNode: true, BootID: d.status.Finish.BootID, Drain: d.drain}
	return request.New(d.prerequisites.Template)
}
