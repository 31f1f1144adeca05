// Package nodes reads the health of Nodes, and keeps nodekeeper's marks on them.
package nodes

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/fact"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
)

// Find returns the Node that an event is about, or nil if it is gone or another has its name.
func Find(ctx context.Context, r client.Reader, about event.Data) (*corev1.Node, error) {
	node, err := kube.Find[corev1.Node](ctx, r, "", about.Node)
	if node == nil || (about.NodeUID != "" && about.NodeUID != node.UID) {
		return nil, err
	}
	return node, nil
}

// Record returns the node's NodeMachine, or nil if it has none yet or that of an earlier Node is still there.
func Record(ctx context.Context, r client.Reader, node *corev1.Node) (*v1alpha1.NodeMachine, error) {
	record, err := kube.Find[v1alpha1.NodeMachine](ctx, r, "", node.Name)
	if record == nil || record.Spec.NodeUID != node.UID {
		return nil, err
	}
	return record, nil
}

// Lasting returns the part of a NodeMachine's status that a look-up after a restore could not find out again.
// Most machines have none, and so need no checkpoint.
func Lasting(status v1alpha1.NodeMachineStatus) v1alpha1.NodeMachineStatus {
	lasting := v1alpha1.NodeMachineStatus{Repair: status.Repair}
	for _, failed := range status.FailedOperations {
		if failed.Type != LookupFailure {
			lasting.FailedOperations = append(lasting.FailedOperations, failed)
		}
	}
	if status.Disputed || status.State == v1alpha1.MachineGone {
		lasting.State, lasting.Since, lasting.MachineID = status.State, status.Since, status.MachineID
		lasting.Disputed, lasting.DryRun = status.Disputed, status.DryRun
	}
	return lasting
}

// About returns the payload of an event about the node.
func About(node *corev1.Node) event.Data { return event.Data{Node: node.Name, NodeUID: node.UID} }

// Condition returns the node's condition of that type, which is empty if it has none.
func Condition(node *corev1.Node, t corev1.NodeConditionType) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == t {
			return c
		}
	}
	return corev1.NodeCondition{}
}

// Ready reports whether the node has Ready=True. Only early failover fails it over or fences it while it does.
func Ready(node *corev1.Node) bool {
	return Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue
}

// Unreachable reports whether the kubelet has stopped reporting, as opposed to reporting that it is not Ready.
func Unreachable(node *corev1.Node) bool {
	return !Ready(node) && Condition(node, corev1.NodeReady).Status != corev1.ConditionFalse
}

// Failing is the meaning of node-not-ready: not Ready, or tainted unreachable.
func Failing(node *corev1.Node) bool {
	return !Ready(node) || HasTaint(node, corev1.TaintNodeUnreachable)
}

// NotReadySince returns when a node that is not Ready says that it became so. Timers use [Evidence.DownSince].
func NotReadySince(node *corev1.Node) time.Time {
	if since := Condition(node, corev1.NodeReady).LastTransitionTime; !since.IsZero() {
		return since.Time
	}
	return node.CreationTimestamp.Time
}

// FailureID tells one time that a node is not Ready from the next. It is "" while the node is Ready.
func FailureID(node *corev1.Node) string {
	if Ready(node) {
		return ""
	}
	return text.Time(NotReadySince(node))
}

// Down says, of a node that is being fenced or failed over, how it is known to have failed.
func Down(node *corev1.Node) string {
	if Ready(node) {
		return "still reads Ready, but has stopped renewing its Lease"
	}
	return "has not been Ready since " + text.Time(NotReadySince(node))
}

// HasTaint reports whether the node has a taint with that key.
func HasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// FailureTaints returns the taints that keep pods off a failed node: Kubernetes' NoSchedule ones or, until it has noticed, the fence.
func FailureTaints(node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		if Ready(node) {
			return t.Key != v1alpha1.TaintOutOfService
		}
		return t.Effect != corev1.TaintEffectNoSchedule || (t.Key != corev1.TaintNodeUnreachable && t.Key != corev1.TaintNodeNotReady)
	})
}

// Joining reports whether the cloud controller has yet to initialise the node.
func Joining(node *corev1.Node) bool {
	return HasTaint(node, "node.cloudprovider.kubernetes.io/uninitialized")
}

var otherToolsTaints = []string{
	"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "medik8s.io/drain",
	"remediator.kubernetes.azure.com/unschedulable", "remediator.aks.microsoft.com/unschedulable",
}

func isOtherToolsTaint(t corev1.Taint) bool {
	return slices.Contains(otherToolsTaints, t.Key) || strings.HasPrefix(t.Key, "aws-node-termination-handler/")
}

// BeingEmptied reports whether the node is cordoned, or has the taint that another tool sets before it evicts.
func BeingEmptied(node *corev1.Node) bool {
	return node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, isOtherToolsTaint)
}

// OtherTool returns the mark by which another tool has claimed the node, or "".
func OtherTool(node *corev1.Node) string {
	if i := slices.IndexFunc(node.Spec.Taints, isOtherToolsTaint); i >= 0 {
		return node.Spec.Taints[i].Key
	}
	if i := slices.IndexFunc(node.Status.Conditions, IsOthers); i >= 0 {
		return "the condition " + string(node.Status.Conditions[i].Type)
	}
	for _, key := range []string{"weave.works/kured-reboot-in-progress", "karpenter.sh/do-not-repair"} {
		if fact.Protects(node.Annotations, key) {
			return key
		}
	}
	if marks, _ := MarksOf(node); fact.Protects(node.Labels, labelNoRemediation) && len(marks[NoRemediation]) == 0 {
		return labelNoRemediation
	}
	return ""
}

// OS returns the node's operating system.
func OS(node *corev1.Node) string {
	return cmp.Or(node.Labels[corev1.LabelOSStable], string(corev1.Linux))
}

// KarpenterFinalizer is on the Nodes that Karpenter manages. There, deleting a Node is what starts its drain.
const KarpenterFinalizer = "karpenter.sh/termination"
