// Package install_test checks the manifests under deploy and knative, and the ways to run that they set up.
package install_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const (
	standalone = "deploy/standalone"
	// customised is a user's overlay as the manual shows it, with their own image, the intake Trigger and the NetworkPolicies.
	customised = "test/install/testdata/customised"
)

var (
	knativeOverlays = []string{"knative/default", "knative/in-process", "knative/stock-sources", customised}
	overlays        = append([]string{standalone}, knativeOverlays...)
	rendered        = map[string]manifest{}
)

type manifest []*unstructured.Unstructured

func render(t *testing.T, overlay string) manifest {
	t.Helper()
	if rendered[overlay] == nil {
		kustomize := exec.CommandContext(t.Context(), cluster.Program(t, "kubectl"), "kustomize", cluster.Path(overlay))
		kustomize.Stderr = os.Stderr
		out, err := kustomize.Output()
		require.NoError(t, err, overlay)
		rendered[overlay] = decode(t, out)
	}
	return rendered[overlay]
}

func decode(t *testing.T, documents []byte) (m manifest) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(documents))); ; {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(obj)
		if errors.Is(err, io.EOF) {
			return m
		}
		require.NoError(t, err)
		m = append(m, obj)
	}
}

func (m manifest) where(wanted func(*unstructured.Unstructured) bool) manifest {
	return slices.DeleteFunc(slices.Clone(m), func(obj *unstructured.Unstructured) bool { return !wanted(obj) })
}

// of selects by a kind and its group, such as "Deployment.apps".
func (m manifest) of(kinds ...string) manifest {
	return m.where(func(obj *unstructured.Unstructured) bool {
		return slices.Contains(kinds, obj.GroupVersionKind().GroupKind().String())
	})
}

func (m manifest) named(name string) manifest {
	return m.where(func(obj *unstructured.Unstructured) bool { return obj.GetName() == name })
}

func (m manifest) workloads() manifest { return m.of("Deployment.apps", knativeService) }

func isKnative(obj *unstructured.Unstructured) bool {
	return strings.HasSuffix(obj.GroupVersionKind().Group, ".knative.dev")
}

// at returns the part of an object at a path, as a T.
func at[T any](t *testing.T, obj *unstructured.Unstructured, path ...string) (part T) {
	t.Helper()
	fields, _, err := unstructured.NestedMap(obj.Object, path...)
	require.NoError(t, err)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &part))
	return part
}

func podOf(t *testing.T, workload *unstructured.Unstructured) corev1.PodSpec {
	t.Helper()
	return at[corev1.PodSpec](t, workload, "spec", "template", "spec")
}

// apply fails on any field that the API server does not know.
func apply(t *testing.T, c *cluster.Cluster, m manifest, options ...client.ApplyOption) {
	t.Helper()
	strict := client.WithFieldValidation(c, metav1.FieldValidationStrict)
	for _, obj := range m {
		err := strict.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(obj.DeepCopy()), append(options, client.FieldOwner("kubectl"))...)
		require.NoError(t, err, "%s %s", obj.GetKind(), obj.GetName())
	}
}

func TestEveryOverlayAppliesAndItsPodsAreRestricted(t *testing.T) {
	s := simulation.Bare(t)
	profile := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "restricted-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}
	s.Add(t, profile)
	apply(t, s.Cluster, render(t, standalone).of("PriorityClass.scheduling.k8s.io"))
	for _, overlay := range overlays {
		m := render(t, overlay)
		apply(t, s.Cluster, m.where(func(obj *unstructured.Unstructured) bool { return !isKnative(obj) }), client.DryRunAll)
		for _, workload := range m.workloads() {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: profile.Name, Name: workload.GetName()}, Spec: podOf(t, workload)}
			assert.Len(t, m.of("ServiceAccount").named(pod.Spec.ServiceAccountName), 1, pod.Name)
			assert.Equal(t, new(false), pod.Spec.EnableServiceLinks, pod.Name)
			assert.Equal(t, settings.ConfigMap, pod.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name, pod.Name)
			assert.NotEmpty(t, pod.Spec.Containers[0].Resources.Requests, pod.Name)
			var err error
			cluster.Eventually(t, "admission to know the PriorityClass", func() bool {
				err = s.Create(t.Context(), pod, client.DryRunAll)
				return err == nil || !strings.Contains(err.Error(), "no PriorityClass")
			})
			require.NoError(t, err, overlay)
		}
		assert.Len(t, m.of("ConfigMap").named(settings.ConfigMap), 1, overlay)
	}
}

func TestRunAndTheGuardOutliveANode(t *testing.T) {
	m := render(t, standalone)
	require.Len(t, m.workloads(), 2)
	for _, workload := range m.workloads() {
		spec, own := at[appsv1.DeploymentSpec](t, workload, "spec"), m.named(workload.GetName())
		pod, labels := spec.Template.Spec, spec.Template.Labels
		assert.Equal(t, new(int32(2)), spec.Replicas)
		assert.Equal(t, labels, pod.TopologySpreadConstraints[0].LabelSelector.MatchLabels)
		assert.Equal(t, labels, at[policyv1.PodDisruptionBudgetSpec](t, own.of("PodDisruptionBudget.policy")[0], "spec").Selector.MatchLabels)
		assert.Len(t, m.of("PriorityClass.scheduling.k8s.io").named(pod.PriorityClassName), 1)

		service, container := at[corev1.ServiceSpec](t, own.of("Service")[0], "spec"), pod.Containers[0]
		assert.Equal(t, labels, service.Selector)
		env := map[string]string{"NODEKEEPER_NAMESPACE": cluster.Namespace}
		for _, v := range container.Env {
			env[v.Name] = v.Value
		}
		if workload.GetName() == "nodekeeper" {
			assert.Equal(t, simulation.GOGC, "GOGC="+env["GOGC"], "the benchmarks measure what ships")
		}
		loaded, err := settings.Load(env)
		require.NoError(t, err)
		port := container.Ports[0]
		assert.EqualValues(t, loaded.Port, port.ContainerPort)
		assert.Equal(t, []string{port.Name, port.Name, port.Name},
			[]string{service.Ports[0].TargetPort.StrVal, container.ReadinessProbe.HTTPGet.Port.StrVal, container.LivenessProbe.HTTPGet.Port.StrVal})
	}
}

func TestNoAccountReadsSecretsAcrossTheCluster(t *testing.T) {
	s := simulation.Bare(t)
	require.True(t, s.Allows(t, "nodekeeper", cluster.Access{Verb: "list", Resource: "nodes"}))
	for _, account := range render(t, standalone).of("ServiceAccount") {
		for _, verb := range []string{"get", "list", "watch"} {
			assert.False(t, s.Allows(t, account.GetName(), cluster.Access{Verb: verb, Resource: "secrets"}), "%s may %s them", account.GetName(), verb)
		}
	}
}

func TestTheNetworkPoliciesLeaveTheGuardsPortOpen(t *testing.T) {
	m := render(t, customised).named("nodekeeper-guard")
	policy := at[networkingv1.NetworkPolicySpec](t, m.of("NetworkPolicy.networking.k8s.io")[0], "spec")
	pod := at[corev1.PodTemplateSpec](t, m.workloads()[0], "spec", "template")
	assert.Subset(t, pod.Labels, policy.PodSelector.MatchLabels)
	assert.Equal(t, pod.Spec.Containers[0].Ports[0].ContainerPort, policy.Ingress[0].Ports[0].Port.IntVal)
}

func TestTheNetworkPoliciesCoverNodekeepersPodsAndNoOthers(t *testing.T) {
	m := render(t, customised)
	policy := at[networkingv1.NetworkPolicySpec](t, m.of("NetworkPolicy.networking.k8s.io").named("nodekeeper")[0], "spec")
	selector, err := metav1.LabelSelectorAsSelector(&policy.PodSelector)
	require.NoError(t, err)
	for _, workload := range m.workloads() {
		assert.True(t, selector.Matches(labels.Set(at[corev1.PodTemplateSpec](t, workload, "spec", "template").Labels)), workload.GetName())
	}
	assert.False(t, selector.Matches(labels.Set{"k8s-app": "kube-dns"}))
}

func TestAnOverlayCanNameItsOwnImage(t *testing.T) {
	for _, workload := range render(t, customised).workloads() {
		assert.Equal(t, "registry.example.com/nodekeeper:v1", podOf(t, workload).Containers[0].Image, workload.GetName())
	}
}

func files(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}
