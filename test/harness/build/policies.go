package build

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Freeze returns the Freeze "stop", whose reason is "incident 4711".
func Freeze(spec v1alpha1.FreezeSpec) *v1alpha1.Freeze {
	spec.Reason = "incident 4711"
	return &v1alpha1.Freeze{ObjectMeta: metav1.ObjectMeta{Name: "stop"}, Spec: spec}
}

// Fault is the Node condition that HealthPolicy looks for.
const Fault corev1.NodeConditionType = "DiskBroken"

// HealthPolicy returns the NodeHealthPolicy "disks", for every node. Its one rule, "disk", acts when Fault has been True for that long.
func HealthPolicy(lasting time.Duration, steps ...v1alpha1.Then) *v1alpha1.NodeHealthPolicy {
	return &v1alpha1.NodeHealthPolicy{ObjectMeta: metav1.ObjectMeta{Name: "disks"}, Spec: v1alpha1.NodeHealthPolicySpec{Rules: []v1alpha1.HealthRule{{
		Name: "disk", Condition: v1alpha1.ConditionMatch{Type: Fault, Status: corev1.ConditionTrue}, For: &metav1.Duration{Duration: lasting}, Steps: steps,
	}}}}
}

// Hook returns a DrainHook for every drain, whose pod is the PodTemplate of the same name.
func Hook(name string, at v1alpha1.HookPoint, options ...Option) *v1alpha1.DrainHook {
	return apply(&v1alpha1.DrainHook{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.DrainHookSpec{At: at, PodTemplate: name}}, options)
}

// ByApproval makes a hook wait for a person.
var ByApproval = With(func(h *v1alpha1.DrainHook) { h.Spec.PodTemplate = "" })
