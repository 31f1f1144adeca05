// Package build makes a test's objects in one line.
package build

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/cloud"
)

// Option changes an object that is being built.
type Option func(client.Object)

// With makes an Option of any change to one kind of object.
func With[T client.Object](change func(T)) Option { return func(obj client.Object) { change(obj.(T)) } }

func apply[T client.Object](obj T, options []Option) T {
	for _, option := range options {
		option(obj)
	}
	return obj
}

// named takes "name", in the namespace default, or "namespace/name".
func named(name string) metav1.ObjectMeta {
	if namespace, name, qualified := strings.Cut(name, "/"); qualified {
		return metav1.ObjectMeta{Namespace: namespace, Name: name}
	}
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

// Label sets a label.
func Label(key, value string) Option {
	return func(obj client.Object) { obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{key: value})) }
}

// Annotation sets an annotation.
func Annotation(key, value string) Option {
	return func(obj client.Object) {
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: value}))
	}
}

// Finalizer adds a finalizer.
func Finalizer(name string) Option {
	return func(obj client.Object) { obj.SetFinalizers(append(obj.GetFinalizers(), name)) }
}

// App selects the pods of an app.
func App(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// KubeletVersion is the version that a Node starts with.
const KubeletVersion = "v1.31.5"

// Node returns a Node that is Ready, and whose machine would be in the simulated cloud.
func Node(name string, options ...Option) *corev1.Node {
	long := metav1.NewTime(time.Now().Add(-time.Hour))
	capacity := corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("250")}
	return apply(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Spec:       corev1.NodeSpec{ProviderID: cloud.ProviderID(name)},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity,
			NodeInfo:   corev1.NodeSystemInfo{BootID: "boot-0", KubeletVersion: KubeletVersion},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: long, LastTransitionTime: long}},
		},
	}, options)
}

// Options for a Node.
var (
	Cordoned     = With(func(n *corev1.Node) { n.Spec.Unschedulable = true })
	ControlPlane = Label("node-role.kubernetes.io/control-plane", "")
	// Unreachable makes a Node as Kubernetes leaves one whose kubelet has long been quiet.
	Unreachable = With(func(n *corev1.Node) {
		n.Status.Conditions[0].Status = corev1.ConditionUnknown
		Taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule)(n)
	})
)

// Taint adds a taint to a Node.
func Taint(key string, effect corev1.TaintEffect) Option {
	return With(func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: effect}) })
}

func podSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.invalid/app"}}}
}

// Pod returns a pod that is Ready on a node. The pod web-1 has the label app=web, and belongs to the ReplicaSet web.
func Pod(name, node string, options ...Option) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: podSpec(), Status: corev1.PodStatus{
		Phase: corev1.PodRunning,
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: corev1.ConditionTrue},
		},
	}}
	app, _, _ := strings.Cut(pod.Name, "-")
	pod.Labels, pod.Spec.NodeName = map[string]string{"app": app}, node
	return apply(pod, append([]Option{OwnedBy("ReplicaSet")}, options...))
}

// RunsOnce makes a pod end when its containers do, as a Job's does.
var RunsOnce = Spec(func(spec *corev1.PodSpec) { spec.RestartPolicy = corev1.RestartPolicyNever })

// OwnedBy gives a pod a controller of that kind, named for its app.
func OwnedBy(kind string) Option {
	return With(func(p *corev1.Pod) {
		app := p.Labels["app"]
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: app, UID: types.UID(app), Controller: new(true)}}
	})
}

// Spec changes the spec of a pod, or of a workload's pods.
func Spec(change func(*corev1.PodSpec)) Option {
	return func(obj client.Object) {
		switch obj := obj.(type) {
		case *appsv1.Deployment:
			change(&obj.Spec.Template.Spec)
		case *appsv1.StatefulSet:
			change(&obj.Spec.Template.Spec)
		default:
			change(&obj.(*corev1.Pod).Spec)
		}
	}
}

// Options for a pod. Tolerant is also for a workload.
var (
	Bare      = With(func(p *corev1.Pod) { p.OwnerReferences = nil })
	Stateful  = OwnedBy("StatefulSet")
	Daemon    = OwnedBy("DaemonSet")
	Mirror    = Annotation(corev1.MirrorPodAnnotationKey, "hash")
	Succeeded = With(func(p *corev1.Pod) { p.Status = corev1.PodStatus{Phase: corev1.PodSucceeded} })
	Unready   = With(func(p *corev1.Pod) { p.Status.Conditions[1].Status = corev1.ConditionFalse })
	Tolerant  = Spec(func(s *corev1.PodSpec) { s.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} })
)

// Claim mounts a PersistentVolumeClaim.
func Claim(name string) Option {
	return Spec(func(s *corev1.PodSpec) {
		s.Volumes = append(s.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
		}})
	})
}

// Attachment returns the VolumeAttachment of a PersistentVolume to a node.
func Attachment(volume, node string) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: volume + "-" + node}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: "disk.example.invalid", NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume},
	}}
}

// BoundClaim returns a PersistentVolumeClaim of 1 GiB that names its volume.
func BoundClaim(name, volume string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: volume, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
	}}
}

// Prefers makes the scheduler put a workload's pods on a node for as long as it can.
func Prefers(node string) Option {
	return Spec(func(s *corev1.PodSpec) {
		s.TopologySpreadConstraints = nil
		s.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: corev1.NodeSelectorTerm{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
			}}},
		}}
	})
}

func template(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}}, Spec: podSpec()}
}

// Deployment returns a Deployment whose pods have its name as their app.
func Deployment(name string, replicas int32, options ...Option) *appsv1.Deployment {
	meta := named(name)
	return apply(&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: App(meta.Name), Template: template(meta.Name),
	}}, options)
}

// StartsIn makes a Deployment's pods take that long to become Ready under kwok.
func StartsIn(d time.Duration) Option {
	return With(func(deployment *appsv1.Deployment) {
		metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, "starts-in", d.String())
	})
}

// ReplicaSet returns the ReplicaSet of a Deployment that has been created. Its pod-template-hash is "h".
func ReplicaSet(d *appsv1.Deployment) *appsv1.ReplicaSet {
	t := d.Spec.Template.DeepCopy()
	t.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "h"
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + "-h",
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, MinReadySeconds: d.Spec.MinReadySeconds, Selector: &metav1.LabelSelector{MatchLabels: t.Labels}, Template: *t},
	}
}

// StatefulSet returns a StatefulSet of one pod, which has its name as its app.
func StatefulSet(name string, options ...Option) *appsv1.StatefulSet {
	meta := named(name)
	return apply(&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: App(meta.Name), Template: template(meta.Name)}}, options)
}

// DaemonSet returns a DaemonSet whose pods have its name as their app.
func DaemonSet(name string) *appsv1.DaemonSet {
	meta := named(name)
	return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: App(meta.Name), Template: template(meta.Name)}}
}

// PodTemplate returns one of nodekeeper's PodTemplates, which the restricted profile admits.
func PodTemplate(name string) *corev1.PodTemplate {
	t := template(name)
	t.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	return &corev1.PodTemplate{ObjectMeta: named("nodekeeper/" + name), Template: t}
}

// PDB returns a PodDisruptionBudget of maxUnavailable 1 for an app.
func PDB(name, app string, options ...Option) *policyv1.PodDisruptionBudget {
	return apply(&policyv1.PodDisruptionBudget{ObjectMeta: named(name), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: App(app), MaxUnavailable: new(intstr.FromInt32(1)),
	}}, options)
}

// NoneUnavailable makes a PDB one that can never allow an eviction.
var NoneUnavailable = With(func(b *policyv1.PodDisruptionBudget) { b.Spec.MaxUnavailable = new(intstr.FromInt32(0)) })

// Counted gives a budget the status that the controller manager would.
func Counted(healthy, needed, expected int32) Option {
	return With(func(b *policyv1.PodDisruptionBudget) {
		b.Status = policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: max(b.Generation, 1), DisruptionsAllowed: max(0, healthy-needed),
			CurrentHealthy: healthy, DesiredHealthy: needed, ExpectedPods: expected,
		}
	})
}

// Policy returns a FailoverPolicy for the app of its name.
func Policy(name string, after time.Duration, rule v1alpha1.RequirePowerOff) *v1alpha1.FailoverPolicy {
	meta := named(name)
	return &v1alpha1.FailoverPolicy{ObjectMeta: meta, Spec: v1alpha1.FailoverPolicySpec{
		Selector: *App(meta.Name), After: &metav1.Duration{Duration: after}, RequirePowerOff: rule,
	}}
}

// Drain returns a NodeDrain. The spec's node name is filled in.
func Drain(name, node string, spec v1alpha1.NodeDrainSpec) *v1alpha1.NodeDrain {
	spec.NodeName = node
	return &v1alpha1.NodeDrain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
}

// Group returns a NodeGroup of the nodes labelled pool=NAME, unless the spec has another selector.
func Group(name string, spec v1alpha1.NodeGroupSpec) *v1alpha1.NodeGroup {
	if spec.Selector.Size() == 0 {
		spec.Selector.MatchLabels = map[string]string{"pool": name}
	}
	return &v1alpha1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
}

// Record returns an empty NodeMachine, to read one into.
func Record(name string) *v1alpha1.NodeMachine {
	return &v1alpha1.NodeMachine{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// ConfigMap returns a ConfigMap in nodekeeper's namespace.
func ConfigMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named("nodekeeper/" + name), Data: data}
}

// Inventory returns the static provider's list.
func Inventory(nodes ...string) *corev1.ConfigMap {
	return ConfigMap("nodekeeper-inventory", map[string]string{"machines": strings.Join(nodes, "\n")})
}
