// Package writes has the writes that only the built-in functions share. pkg/function has the common ones.
package writes

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// DeleteUnchanged deletes obj only if it is still just as it was read.
func DeleteUnchanged(verb string, obj client.Object, evidence string) function.Action {
	return function.NewAction(verb, obj, evidence, func(ctx context.Context, c client.Client) error {
		return c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())})
	})
}

// MergeStatus lays the fields that are set in status over obj's, whatever else has changed there.
// It records what a provider answered, which a lost compare-and-swap must not forget.
func MergeStatus[S any](ctx context.Context, c client.Client, obj client.Object, status S) error {
	patch, err := json.Marshal(struct {
		Metadata map[string]types.UID `json:"metadata"`
		Status   S                    `json:"status"`
	}{map[string]types.UID{"uid": obj.GetUID()}, status})
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch))
}

// After makes one action of several, so that they keep their order even among independent ones. One that fails or is declined skips the rest.
func After(first []function.Action, action function.Action) function.Action {
	all := append(slices.Clip(first), action)
	action.Do = func(ctx context.Context, c client.Client) error {
		for _, a := range all {
			if err := a.Do(ctx, c); err != nil {
				return err
			}
		}
		return nil
	}
	return action
}

// Explain keeps, on a failed node, the reasons for which a function waits there. A Node has no status of nodekeeper's, so they
// go in an annotation, and in a Warning each time that they change. If only a person can end the wait, call has the actions that tell them.
func Explain(node *corev1.Node, functionName string, reasons []string, call ...function.Action) []function.Action {
	key := v1alpha1.AnnotationPrefixWaiting + functionName
	note := strings.Join(text.Cap(reasons, 5), "; ")
	after := node.DeepCopy()
	delete(after.Annotations, key)
	if note != "" {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, key, note)
	}
	if len(call) > 0 {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationNeedsPerson, functionName)
	} else if after.Annotations[v1alpha1.AnnotationNeedsPerson] == functionName {
		delete(after.Annotations, v1alpha1.AnnotationNeedsPerson)
	}

	write := function.Patch("explain", node, after, note)
	if len(write) == 0 {
		return nil
	}
	write[0].Quiet = true
	if note != "" {
		write[0].Warning = "Waiting"
	}
	return slices.Concat(call, write)
}

// Tell returns an action that writes nothing, and gives the pod's owners a Kubernetes Event of type Warning.
func Tell(pod *corev1.Pod, reason, verb, message string) function.Action {
	tell := function.NewAction(verb, pod, message, func(context.Context, client.Client) error { return nil })
	tell.EventOn, tell.Warning, tell.Quiet = pod, reason, true
	return tell
}
