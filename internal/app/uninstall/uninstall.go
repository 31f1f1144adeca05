// Package uninstall has nodekeeper release every node before Helm removes it.
package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/internal/model/hooks"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

const (
	freezeName = "uninstalling"
	// Once ownerRole has gone, nothing can cordon a node, so Kubernetes deletes the Freeze with it.
	ownerRole = "nodekeeper-drain"
	// removalTime is how long the Freeze outlasts the wait, in case the removal does not follow.
	removalTime = 10 * time.Minute
)

// Rules returns the access that ReleaseAll needs.
func Rules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		kube.Allow("get", "clusterroles", ownerRole), kube.Allow("create delete", "freezes"),
		kube.Allow("list patch delete", "nodedrains"), kube.Allow("list", "nodes"), kube.Allow("list", "pods"), hooks.Rule(),
	}
}

// ReleaseAll ends every NodeDrain, and waits until nodekeeper has taken its marks off every node. A Freeze keeps groups
// and health policies from starting more, so that they need not be edited. It is lifted if the wait fails.
func ReleaseAll(ctx context.Context, c client.Client, patience time.Duration) error {
	freeze, err := freezeAll(ctx, c, patience+removalTime)
	if err != nil {
		return fmt.Errorf("freezing: %w", err)
	}
	var held sets.Set[string]
	err = endDrains(ctx, c)
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, time.Second, patience, true, func(context.Context) (done bool, err error) {
			held, err = heldNodes(ctx, c)
			return len(held) == 0, err
		})
	}
	if wait.Interrupted(err) {
		err = fmt.Errorf("nodekeeper stays installed, because it has not released %s: ask `nodekeeper why NODE`", text.List(sets.List(held)))
	}
	if err != nil {
		return errors.Join(err, c.Delete(context.WithoutCancel(ctx), freeze))
	}
	return nil
}

// endDrains ends none if it can tell that some node would not be released in time, since nodekeeper then stays.
func endDrains(ctx context.Context, c client.Client) error {
	var all corev1.NodeList
	var requests v1alpha1.NodeDrainList
	if err := errors.Join(kube.List(ctx, c, &all), kube.List(ctx, c, &requests)); err != nil {
		return err
	}
	var obstacles []string
	for _, node := range all.Items {
		if marks, _ := nodes.MarksOf(&node); len(marks[nodes.OutOfService]) > 0 {
			obstacles = append(obstacles, node.Name+" is fenced until its kubelet is back or the Node is deleted")
		}
		unpassed, err := hooks.Unpassed(ctx, c, &node, time.Now())
		if err != nil {
			return err
		}
		if len(unpassed) > 0 {
			obstacles = append(obstacles, node.Name+" must pass "+unpassed[0].Object+", so release it first")
		}
	}
	// A completed drain holds no node, and is a group's only memory that it has served a request to reboot.
	open := slices.DeleteFunc(requests.Items, func(d v1alpha1.NodeDrain) bool { return drains.Reached(&d) == drains.Completed })
	for _, d := range open {
		if d.Spec.Cluster != "" {
			obstacles = append(obstacles, "NodeDrain "+d.Name+" is of another cluster, so release its node first")
		} else if drains.StateOf(&d) == drains.Finishing {
			obstacles = append(obstacles, fmt.Sprintf("the %s of %s is in flight", d.Spec.Then, d.Spec.NodeName))
		}
	}
	if len(obstacles) > 0 {
		return fmt.Errorf("nodekeeper stays installed, and no node was released: %s", text.List(obstacles))
	}
	for _, d := range open {
		if err := end(ctx, c, &d); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// end keeps a drain that has gone wrong, and only lets go of its node. Deleting it is how a person restarts its rollout.
func end(ctx context.Context, c client.Client, d *v1alpha1.NodeDrain) error {
	if !drains.WentWrong(d) {
		return c.Delete(ctx, d, client.Preconditions{UID: &d.UID})
	}
	after := d.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.AnnotationReleased, text.Time(drains.StartedAt(d)))
	return c.Patch(ctx, after, client.MergeFrom(d))
}

func freezeAll(ctx context.Context, c client.Client, lasts time.Duration) (*v1alpha1.Freeze, error) {
	freeze := &v1alpha1.Freeze{
		ObjectMeta: metav1.ObjectMeta{Name: freezeName},
		Spec:       v1alpha1.FreezeSpec{Reason: "nodekeeper is being uninstalled", Scope: v1alpha1.FreezeAll, Until: new(metav1.NewTime(time.Now().Add(lasts)))},
	}
	owner, err := kube.Find[rbacv1.ClusterRole](ctx, c, "", ownerRole)
	err = errors.Join(err, client.IgnoreNotFound(c.Delete(ctx, freeze)))
	if err != nil {
		return nil, err
	}
	if owner != nil {
		freeze.OwnerReferences = []metav1.OwnerReference{{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: owner.Name, UID: owner.UID}}
	}
	return freeze, c.Create(ctx, freeze)
}

// heldNodes also counts a node with a surged pod, or with a drain that has a finalizer, because only nodekeeper can end those.
func heldNodes(ctx context.Context, r client.Reader) (sets.Set[string], error) {
	var all corev1.NodeList
	var surged corev1.PodList
	var requests v1alpha1.NodeDrainList
	err := errors.Join(kube.List(ctx, r, &requests), kube.List(ctx, r, &surged, client.HasLabels{v1alpha1.LabelSurged}), kube.List(ctx, r, &all))
	held := sets.New[string]()
	for _, node := range all.Items {
		if metav1.HasAnnotation(node.ObjectMeta, v1alpha1.AnnotationMarks) || slices.ContainsFunc(node.Status.Conditions, nodes.IsOwn) {
			held.Insert(node.Name)
		}
	}
	for _, pod := range surged.Items {
		held.Insert(pod.Spec.NodeName)
	}
	for _, d := range requests.Items {
		if len(d.Finalizers) > 0 {
			held.Insert(d.Spec.NodeName)
		}
	}
	return held, err
}
