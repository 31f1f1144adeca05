// Package drains has what the functions that share a NodeDrain must agree on.
package drains

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/internal/model/nodes"
	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

const (
	// ReasonNodeNotFound is on the condition Drained if there never was a Node to empty. No post-drain action follows.
	ReasonNodeNotFound = "NodeNotFound"
	// ReasonNodeGone is on the condition Drained if the Node was deleted while it was being emptied.
	ReasonNodeGone = "NodeGone"
)

// RequestResource exists only in RBAC rules. Whoever may create it may ask intake for a drain.
const RequestResource = "drainrequests"

// Find returns the named NodeDrain, or nil if it is gone or is another instance's.
func Find(ctx context.Context, r client.Reader, name, cluster string) (*v1alpha1.NodeDrain, error) {
	d, err := kube.Find[v1alpha1.NodeDrain](ctx, r, "", name)
	if d == nil || d.Spec.Cluster != cluster {
		return nil, err
	}
	return d, nil
}

// List returns the NodeDrains of one cluster.
func List(ctx context.Context, r client.Reader, cluster string, opts ...client.ListOption) ([]*v1alpha1.NodeDrain, error) {
	var list v1alpha1.NodeDrainList
	if err := kube.List(ctx, r, &list, opts...); err != nil {
		return nil, err
	}
	var drains []*v1alpha1.NodeDrain
	for i := range list.Items {
		if list.Items[i].Spec.Cluster == cluster {
			drains = append(drains, &list.Items[i])
		}
	}
	return drains, nil
}

// OfNode returns the NodeDrains that name a node.
func OfNode(ctx context.Context, r client.Reader, cluster, node string) ([]*v1alpha1.NodeDrain, error) {
	return List(ctx, r, cluster, client.MatchingFields{kube.NodeNameField: node})
}

// About returns the payload of an event about the drain.
func About(d *v1alpha1.NodeDrain) event.Data {
	return event.Data{Node: d.Spec.NodeName, NodeUID: cmp.Or(d.Status.NodeUID, d.Spec.NodeUID), Drain: d.Name}
}

// MarkOwner returns the drain as the owner of a mark.
func MarkOwner(d *v1alpha1.NodeDrain) nodes.MarkOwner {
	owner := nodes.MarkOwner{Drain: d.Name, UID: d.UID, Cluster: d.Spec.Cluster}
	if ActionOf(d.Spec.Then).Acts() {
		owner.Then = d.Spec.Then
	}
	return owner
}

// Sent reports whether the drain's post-drain action may have reached the machine.
func Sent(d *v1alpha1.NodeDrain) bool {
	if kube.DecodeError(d) != nil {
		return d.Status.Phase == v1alpha1.PhaseFinishing || d.Status.Phase == v1alpha1.PhaseFailed
	}
	return d.Status.Finish != nil && (d.Status.Finish.AttemptedAt != nil || d.Status.Finish.Accepted)
}

// ByAge orders drains oldest first, and then by name.
func ByAge(a, b *v1alpha1.NodeDrain) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// ByName orders drains by name.
func ByName(a, b *v1alpha1.NodeDrain) int { return cmp.Compare(a.Name, b.Name) }

// Own reports whether nodekeeper made the drain, and so may delete it.
func Own(d *v1alpha1.NodeDrain) bool { return d.Labels[v1alpha1.LabelCause] != "" }

// New returns a drain of nodekeeper's own. Its name follows from the node's UID, the cause and
// the key, so that asking twice makes one.
func New(node *corev1.Node, cause, key string, spec v1alpha1.NodeDrainSpec) *v1alpha1.NodeDrain {
	spec.NodeName, spec.NodeUID = node.Name, node.UID
	return &v1alpha1.NodeDrain{
		ObjectMeta: metav1.ObjectMeta{Name: Name(node, cause, key), Labels: map[string]string{v1alpha1.LabelCause: cause}},
		Spec:       spec,
	}
}

// Create returns the action that creates a drain for the NodeGroup or NodeHealthPolicy that asks for it.
func Create(d *v1alpha1.NodeDrain, requester client.Object, evidence string) function.Action {
	metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.AnnotationRequestedBy, text.Object(requester))
	action := function.Create(d, evidence)
	action.Disruption = ActionOf(d.Spec.Then).Disruption
	return action
}

// Name returns the name that New gives.
func Name(node *corev1.Node, cause, key string) string {
	sum := sha256.Sum256([]byte(string(node.UID) + "\n" + key))
	host, _, _ := strings.Cut(node.Name, ".")
	return fmt.Sprintf("%.63s-%s-%x", host, cause, sum[:4])
}

// SetCondition sets one of a drain's conditions. It carries no generation, because
// `kubectl wait` would then ignore it after a late edit of the timeout.
func SetCondition(status *v1alpha1.NodeDrainStatus, kind string, met bool, reason, message string, now time.Time) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(now)}
	if met {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, condition)
}

// Reasons returns blockers as sentences.
func Reasons(blockers []v1alpha1.Blocker) []string {
	var reasons []string
	for _, b := range blockers {
		reasons = append(reasons, Explain(b))
	}
	return reasons
}

// Explain gives a blocker's cause and its fix, in one line.
func Explain(b v1alpha1.Blocker) string { return strings.TrimSuffix(b.Message+": "+b.Fix, ": ") }

// NeedPerson returns the blockers that waiting will not remove.
func NeedPerson(blockers []v1alpha1.Blocker) []v1alpha1.Blocker {
	return slices.DeleteFunc(slices.Clone(blockers), func(b v1alpha1.Blocker) bool { return !b.NeedsPerson })
}
