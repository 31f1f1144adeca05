package nodes

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodekeeper/nodekeeper/internal/text"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
)

// Mark is something that nodekeeper puts on a Node for a while. Its name is stored in the marks annotation.
type Mark string

// The marks.
const (
	Cordon                   Mark = "cordon"
	ExcludeFromLoadBalancers Mark = "exclude-from-load-balancers"
	OutOfService             Mark = "out-of-service"
	NoScaleDown              Mark = "scale-down-disabled"
	NoRemediation            Mark = "exclude-from-remediation"
	Outage                   Mark = "planned-outage"
	AllowDelete              Mark = "allow-delete"
)

const labelNoRemediation = "remediation.medik8s.io/exclude-from-remediation"

var (
	markLabels = map[Mark]string{
		ExcludeFromLoadBalancers: corev1.LabelNodeExcludeBalancers,
		NoRemediation:            labelNoRemediation,
	}
	markAnnotations = map[Mark]string{
		NoScaleDown: "cluster-autoscaler.kubernetes.io/scale-down-disabled",
		Outage:      v1alpha1.AnnotationOutageUntil,
		AllowDelete: v1alpha1.AnnotationAllowDelete,
	}
)

// MarkOwner is who needs a mark: a NodeDrain, the fence, or the hooks that must pass after one of those.
type MarkOwner struct {
	Drain string    `json:"drain,omitempty"`
	UID   types.UID `json:"uid,omitempty"`
	// Cluster is the drain's spec.cluster. An instance judges only the owners that it can see.
	Cluster string `json:"cluster,omitempty"`
	Fence   bool   `json:"fence,omitempty"`
	// Renewal is set on an early fence, which lasts until the kubelet's Lease has another.
	Renewal string `json:"renewal,omitempty"`
	// Then is the drain's post-drain action, if it has one. It says which hooks cover the node once the drain has gone.
	Then  v1alpha1.Then `json:"then,omitempty"`
	Hooks bool          `json:"hooks,omitempty"`
}

// IsDrain reports whether the owner is the same drain as the other. A restore from a backup changes a drain's UID, so that does not count.
func (h MarkOwner) IsDrain(other MarkOwner) bool {
	return h.Drain != "" && h.Drain == other.Drain && h.Cluster == other.Cluster
}

// Marks is the content of the marks annotation.
type Marks map[Mark][]MarkOwner

// Owners returns the owners of all the marks.
func (m Marks) Owners() []MarkOwner { return slices.Concat(slices.Collect(maps.Values(m))...) }

// MarksOf returns the node's marks. If they cannot be read, nobody knows whose a cordon is, so it stays.
func MarksOf(node *corev1.Node) (Marks, error) {
	var marks Marks
	if raw, ok := node.Annotations[v1alpha1.AnnotationMarks]; ok {
		if err := json.Unmarshal([]byte(raw), &marks); err != nil {
			return Marks{}, fmt.Errorf("the annotation %s of Node %s is damaged (%w): remove it, and undo by hand the marks that it lists",
				v1alpha1.AnnotationMarks, node.Name, err)
		}
	}
	if marks == nil {
		marks = Marks{}
	}
	return marks, nil
}

// AddMarks returns a copy of the node with the marks on, in owner's name. A mark that someone else has set is left as theirs,
// and a value that turns it off, such as "false", is overridden until the release. The time is an Outage's deadline, or when OutOfService is added.
func AddMarks(node *corev1.Node, owner MarkOwner, at time.Time, wanted ...Mark) (*corev1.Node, error) {
	marks, err := MarksOf(node)
	if err != nil {
		return nil, err
	}
	node = node.DeepCopy()
	overridden := Overridden(node)
	for _, m := range wanted {
		if m.isOn(node) && len(marks[m]) == 0 {
			continue
		}
		if value, set := m.value(node); set && len(marks[m]) == 0 {
			overridden[m.key()] = value
		}
		if !m.isOn(node) || m == Outage {
			m.put(node, at)
		}
		if !slices.Contains(marks[m], owner) {
			marks[m] = append(slices.DeleteFunc(marks[m], owner.IsDrain), owner)
		}
	}
	store(node, v1alpha1.AnnotationMarks, marks)
	store(node, v1alpha1.AnnotationOverridden, overridden)
	return node, nil
}

// Release returns a copy of the node without the owners that are done, and the marks that it took off with them.
func Release(node *corev1.Node, done func(MarkOwner) bool) (*corev1.Node, []Mark, error) {
	marks, err := MarksOf(node)
	if err != nil {
		return nil, nil, err
	}
	node = node.DeepCopy()
	var removed []Mark
	overridden := Overridden(node)
	for _, m := range slices.Sorted(maps.Keys(marks)) {
		marks[m] = slices.DeleteFunc(marks[m], done)
		if len(marks[m]) == 0 {
			m.remove(node)
			if value, ok := overridden[m.key()]; ok {
				m.set(node, value)
			}
			delete(overridden, m.key())
			delete(marks, m)
			removed = append(removed, m)
		}
	}
	store(node, v1alpha1.AnnotationMarks, marks)
	store(node, v1alpha1.AnnotationOverridden, overridden)
	return node, removed, nil
}

// Overridden returns, by key, the values that marks have replaced. A damaged record is read as empty, so that it cannot hold a node.
func Overridden(node *corev1.Node) map[string]string {
	values := map[string]string{}
	if json.Unmarshal([]byte(node.Annotations[v1alpha1.AnnotationOverridden]), &values) != nil || values == nil {
		return map[string]string{}
	}
	maps.DeleteFunc(values, func(_, value string) bool { return len(validation.IsValidLabelValue(value)) > 0 })
	return values
}

func store[K comparable, V any](node *corev1.Node, key string, content map[K]V) {
	delete(node.Annotations, key)
	if len(content) > 0 {
		Annotate(node, key, content)
	}
}

// Annotate stores a value of plain fields in an annotation, as JSON.
func Annotate[T any](node *corev1.Node, key string, value T) {
	raw, _ := json.Marshal(value)
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, string(raw))
}

func (m Mark) isOn(node *corev1.Node) bool {
	switch m {
	case Cordon:
		return node.Spec.Unschedulable
	case OutOfService:
		return HasTaint(node, v1alpha1.TaintOutOfService)
	case NoScaleDown, AllowDelete:
		return node.Annotations[m.key()] == "true"
	}
	// Kubernetes reads any value of the load balancer label as true, unless it parses as false.
	value, set := m.value(node)
	on, err := strconv.ParseBool(value)
	return set && (on || err != nil)
}

// key is the mark's label or annotation, if it is either.
func (m Mark) key() string { return markLabels[m] + markAnnotations[m] }

func (m Mark) value(node *corev1.Node) (value string, set bool) {
	if markLabels[m] != "" {
		value, set = node.Labels[m.key()]
	} else {
		value, set = node.Annotations[m.key()]
	}
	return value, set
}

func (m Mark) set(node *corev1.Node, value string) {
	if markLabels[m] != "" {
		metav1.SetMetaDataLabel(&node.ObjectMeta, m.key(), value)
	} else if m.key() != "" {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, m.key(), value)
	}
}

func (m Mark) put(node *corev1.Node, at time.Time) {
	switch m {
	case Cordon:
		node.Spec.Unschedulable = true
	case OutOfService:
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
			Key: v1alpha1.TaintOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute, TimeAdded: &metav1.Time{Time: at},
		})
	case Outage:
		m.set(node, text.Time(at))
	default:
		m.set(node, "true")
	}
}

func (m Mark) remove(node *corev1.Node) {
	switch m {
	case Cordon:
		node.Spec.Unschedulable = false
	case OutOfService:
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == v1alpha1.TaintOutOfService && t.Effect == corev1.TaintEffectNoExecute
		})
	default:
		delete(node.Labels, markLabels[m])
		delete(node.Annotations, markAnnotations[m])
	}
}

// CordonedByHand reports whether the node has a cordon that is not known to be nodekeeper's.
func CordonedByHand(node *corev1.Node) bool {
	marks, _ := MarksOf(node)
	return node.Spec.Unschedulable && len(marks[Cordon]) == 0
}

// HeldByDrain reports whether a NodeDrain has a mark on the node.
func HeldByDrain(node *corev1.Node) bool {
	marks, _ := MarksOf(node)
	return slices.ContainsFunc(marks.Owners(), func(h MarkOwner) bool { return h.Drain != "" })
}

// FencedAt returns when nodekeeper tainted the node out-of-service, or zero if it has no such taint.
func FencedAt(node *corev1.Node) time.Time {
	marks, _ := MarksOf(node)
	for _, t := range node.Spec.Taints {
		if t.Key == v1alpha1.TaintOutOfService && t.TimeAdded != nil && len(marks[OutOfService]) > 0 {
			return t.TimeAdded.Time
		}
	}
	return time.Time{}
}
