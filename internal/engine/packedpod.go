package engine

import (
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// packedPod is a pod as the cache keeps it, in a quarter of the memory of a stripped corev1.Pod. What a list selects by
// is kept apart, and shared between pods. The rest is protobuf, and is decoded for each read. It is never changed.
type packedPod struct {
	name, resourceVersion string
	namespace, node       unique.Handle[string]
	labels                unique.Handle[packedLabels]
	rest                  string
}

// pack takes the pod apart.
func pack(pod *corev1.Pod) (*packedPod, error) {
	p := &packedPod{
		name: pod.Name, resourceVersion: pod.ResourceVersion,
		namespace: unique.Make(pod.Namespace), node: unique.Make(pod.Spec.NodeName), labels: unique.Make(packLabels(pod.Labels)),
	}
	pod.Name, pod.ResourceVersion, pod.Namespace, pod.Spec.NodeName, pod.Labels = "", "", "", "", nil
	rest, err := pod.Marshal()
	p.rest = string(rest)
	return p, err
}

func (p *packedPod) unpackInto(pod *corev1.Pod) error {
	*pod = corev1.Pod{}
	err := pod.Unmarshal([]byte(p.rest))
	pod.Name, pod.ResourceVersion, pod.Namespace, pod.Spec.NodeName = p.name, p.resourceVersion, p.namespace.Value(), p.node.Value()
	pod.Labels = maps.Collect(p.labels.Value().all)
	return err
}

// identity is enough of the pod to tell which plans have read it.
func (p *packedPod) identity() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace.Value(), Name: p.name, ResourceVersion: p.resourceVersion},
		Spec:       corev1.PodSpec{NodeName: p.node.Value()},
	}
}

// GetObjectMeta implements metav1.ObjectMetaAccessor, by which an informer finds the key.
func (p *packedPod) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: p.namespace.Value(), Name: p.name, ResourceVersion: p.resourceVersion}
}

// GetObjectKind implements runtime.Object.
func (p *packedPod) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object.
func (p *packedPod) DeepCopyObject() runtime.Object { return new(*p) }

// packedLabels is "key=value," for each label. The API server allows neither separator in a key or a value.
type packedLabels string

func packLabels(labels map[string]string) packedLabels {
	var packed strings.Builder
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		packed.WriteString(key + "=" + labels[key] + ",")
	}
	return packedLabels(packed.String())
}

func (l packedLabels) all(yield func(key, value string) bool) {
	for label := range strings.SplitSeq(string(l), ",") {
		if key, value, ok := strings.Cut(label, "="); ok && !yield(key, value) {
			return
		}
	}
}

// Lookup implements labels.Labels.
func (l packedLabels) Lookup(label string) (value string, exists bool) {
	for key, value := range l.all {
		if key == label {
			return value, true
		}
	}
	return "", false
}

// Has implements labels.Labels.
func (l packedLabels) Has(label string) bool {
	_, exists := l.Lookup(label)
	return exists
}

// Get implements labels.Labels.
func (l packedLabels) Get(label string) string {
	value, _ := l.Lookup(label)
	return value
}
