package install_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

func tryChart(t *testing.T, namespace, values string, args ...string) (string, error) {
	helm := exec.CommandContext(t.Context(), cluster.Program(t, "helm"), append([]string{
		"template", "any-name", cluster.Path("deploy/chart"), "--namespace", namespace, "--values", "-",
		"--set", "image.repository=registry.example.com/nodekeeper,image.tag=v1",
	}, args...)...)
	helm.Env, helm.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(values)
	out, err := helm.CombinedOutput()
	return string(out), err
}

func chart(t *testing.T, namespace, values string, args ...string) manifest {
	t.Helper()
	out, err := tryChart(t, namespace, values, args...)
	require.NoError(t, err, out)
	return decode(t, []byte(out)).where(func(obj *unstructured.Unstructured) bool { return obj.GetKind() != "" })
}

// inPlatform renders a user's overlays: one that changes the namespace, and one over it, for what has a namespace of its own.
func inPlatform(t *testing.T, base string, components, outer string) manifest {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "inner"), 0o700))
	for path, content := range map[string]string{
		"inner/kustomization.yaml": fmt.Sprintf("{namespace: platform, resources: [nodekeeper/%s], components: [%s]}", base, components),
		"kustomization.yaml": "{resources: [inner], components: [" + outer + `],
  images: [{name: "ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper", newName: registry.example.com/nodekeeper, newTag: v1}]}`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
		require.NoError(t, os.Symlink(cluster.Path("."), filepath.Join(dir, filepath.Dir(path), "nodekeeper")))
	}
	out, err := exec.CommandContext(t.Context(), cluster.Program(t, "kubectl"), "kustomize", dir).CombinedOutput()
	require.NoError(t, err, string(out))
	return decode(t, out)
}

// byName returns each object's YAML by its name, without the annotations that only Helm needs.
func (m manifest) byName(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, obj := range m {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "helm.sh/resource-policy")
		// kustomize does not know that these have no namespace. The API server drops it.
		if strings.HasPrefix(obj.GetKind(), "ValidatingAdmissionPolicy") {
			obj.SetNamespace("")
		}
		if data, _, _ := unstructured.NestedStringMap(obj.Object, "data"); maps.Equal(data, map[string]string{"NODEKEEPER_INSTALLED_BY": "helm"}) {
			unstructured.RemoveNestedField(obj.Object, "data")
		}
		pod := []string{"spec", "template", "metadata", "annotations"}
		unstructured.RemoveNestedField(obj.Object, append(pod, "nodekeeper.io/settings-checksum")...)
		if left, _, _ := unstructured.NestedMap(obj.Object, pod...); len(left) == 0 {
			unstructured.RemoveNestedField(obj.Object, pod...)
		}
		content, err := yaml.Marshal(obj)
		require.NoError(t, err)
		all[obj.GetAPIVersion()+" "+obj.GetKind()+" "+obj.GetName()] = string(content)
	}
	return all
}

func TestTheChartAndKustomizeInstallTheSameInAnyNamespace(t *testing.T) {
	const (
		components = "nodekeeper/deploy/assist, nodekeeper/deploy/hooks, nodekeeper/deploy/maintenance, nodekeeper/deploy/network-policies, nodekeeper/deploy/monitoring"
		switches   = "{knative: &on {enabled: true}, assist: *on, hooks: *on, maintenance: *on, networkPolicies: *on, monitoring: *on, sentinel: *on}"
	)
	for values, kustomized := range map[string]manifest{
		"{}":     inPlatform(t, standalone, "", ""),
		switches: inPlatform(t, "knative/default", components, "nodekeeper/deploy/sentinel"),
	} {
		want, got := kustomized.byName(t), chart(t, "platform", values, "--no-hooks").byName(t)
		delete(want, "v1 Namespace platform") // Helm makes that itself.
		assert.Len(t, got, len(want))
		for name, content := range want {
			assert.Equal(t, content, got[name], name)
			assert.NotContains(t, content, "namespace: nodekeeper\n", name)
		}
	}
}

func TestTheChartsValuesReachThePods(t *testing.T) {
	const values = `
settings: {NODEKEEPER_DRY_RUN: null, NODEKEEPER_PROVIDER: aws, NODEKEEPER_REPAIR: true, NODEKEEPER_API_RATE: 100000, NODEKEEPER_GUARD_ALLOW: "ada, o'brien"}
credentials: {AWS_SECRET_ACCESS_KEY: "a: \"b\"\n"}
prometheusToken: hunter2
image: {pullSecrets: [login]}
serviceAccount: {annotations: {role: r}}
podLabels: {identity: "true"}
tolerations: [{key: system, operator: Exists}]
guard: {resources: {limits: {memory: 1Gi}}}
knative: {enabled: true}`
	m := chart(t, "default", values)
	apply(t, simulation.Bare(t).Cluster, m.where(func(obj *unstructured.Unstructured) bool { return !isKnative(obj) }), client.DryRunAll, client.ForceOwnership)

	loaded, err := settings.Load(at[corev1.ConfigMap](t, m.named(settings.ConfigMap)[0]).Data)
	require.NoError(t, err)
	assert.True(t, loaded.Repair)
	assert.Equal(t, 100000, loaded.APIRate)
	assert.Equal(t, "a: \"b\"\n", string(at[corev1.Secret](t, m.named("nodekeeper-provider")[0]).Data["AWS_SECRET_ACCESS_KEY"]))
	assert.Equal(t, "hunter2", string(at[corev1.Secret](t, m.named("nodekeeper-prometheus")[0]).Data["NODEKEEPER_PROMETHEUS_TOKEN"]))
	assert.Contains(t, fmt.Sprint(m.of("ValidatingWebhookConfiguration.admissionregistration.k8s.io")[0].Object), `!["ada","o'brien"].exists`)

	changed := chart(t, "default", strings.Replace(values, "100000", "500", 1))
	for _, workload := range m.workloads() {
		pod := at[corev1.PodTemplateSpec](t, workload, "spec", "template")
		assert.Equal(t, "true", pod.Labels["identity"], workload.GetName())
		assert.Equal(t, "login", pod.Spec.ImagePullSecrets[0].Name)
		hasCredentials := strings.Contains(fmt.Sprint(workload.Object), "nodekeeper-provider")
		assert.Equal(t, hasCredentials, m.of("ServiceAccount").named(pod.Spec.ServiceAccountName)[0].GetAnnotations()["role"] == "r", workload.GetName())
		assert.NotEqual(t, pod.Annotations, at[corev1.PodTemplateSpec](t, changed.workloads().named(workload.GetName())[0], "spec", "template").Annotations, "a new setting makes new pods")
	}
	guard := podOf(t, m.workloads().named("nodekeeper-guard")[0])
	assert.Equal(t, "system", guard.Tolerations[2].Key)
	assert.Equal(t, "1Gi", guard.Containers[0].Resources.Limits.Memory().String())
}

func TestTheChartNamesAMistakeInItsValues(t *testing.T) {
	for values, cause := range map[string]string{
		"settings: {NODEKEEPER_DRYRUN: true}": "NODEKEEPER_DRYRUN",
		"settings: {NODEKEEPER_NAMESPACE: x}": "NODEKEEPER_NAMESPACE",
		"assist: null":                        "assist",
		"guard: {replicas: 0}":                "/guard/replicas",
		"sentinal: {enabled: true}":           "sentinal",
		`surge: {enabled: "false"}`:           "/surge/enabled",
	} {
		out, err := tryChart(t, "default", values)
		require.Error(t, err, values)
		assert.Contains(t, out, cause)
	}
	out, err := tryChart(t, "default", "{}", "--set", "image.repository=")
	require.Error(t, err)
	assert.Contains(t, out, "set image.repository")
}

// A GitOps tool renders the chart again and again, and applies the result over what the guard has written.
func TestApplyingTheChartAgainLeavesTheGuardsCertificate(t *testing.T) {
	s := simulation.Bare(t)
	secret := webhookParts(t, s)
	guard := s.Launch("nodekeeper-guard", nil, "webhook")
	served := awaitTrusted(t, s, guard, anyCertificate)
	s.Load(t, secret)
	before := maps.Clone(secret.Data)

	m := chart(t, cluster.Namespace, "{}")
	assert.Equal(t, m, chart(t, cluster.Namespace, "{}"))
	apply(t, s.Cluster, m.of("Secret", "ValidatingWebhookConfiguration.admissionregistration.k8s.io"))
	assert.Contains(t, s.Kubectl(t, "get", "validatingwebhookconfiguration", "nodekeeper-guard", "--output=yaml"), "caBundle: ")
	s.Load(t, secret)
	assert.Equal(t, before, secret.Data)
	assert.True(t, served.Equal(awaitTrusted(t, s, guard, anyCertificate)))
}

func TestEveryExampleApplies(t *testing.T) {
	manifests := slices.Concat(files(t, cluster.Path("examples/manifests/*")), files(t, cluster.Path("examples/hooks/*")), files(t, cluster.Path("examples/postgres/*")))
	applyExamples(t, manifests, files(t, cluster.Path("examples/install/*")))
}

func TestTheReleasesExamplesAndValuesStillApply(t *testing.T) {
	released := os.Getenv("TEST_RELEASED")
	if released == "" {
		cluster.Skip(t, "TEST_RELEASED does not name the last release's source")
	}
	applyExamples(t, files(t, released+"/examples/manifests/*"), append(files(t, released+"/examples/install/*.yaml"), released+"/deploy/chart/values.yaml"))
}

// applyExamples takes manifests, and installs: each a file of values for the chart, or an overlay.
func applyExamples(t *testing.T, manifests, installs []string) {
	s := simulation.New(t, cluster.Start(t, cluster.Options{}))
	for _, namespace := range []string{"platform", "node-upkeep", "nodekeeper-sentinel", "db", "rook-ceph"} {
		s.Kubectl(t, "create", "namespace", namespace)
	}
	for _, path := range manifests {
		s.Kubectl(t, "apply", "--server-side", "--dry-run=server", "--validate=strict", "--filename", path)
	}
	for _, path := range installs {
		var m manifest
		if filepath.Ext(path) == ".yaml" {
			m = chart(t, "platform", "{}", "--values", path)
		} else {
			m = render(t, "examples/install/"+filepath.Base(path))
		}
		apply(t, s.Cluster, m, client.DryRunAll, client.ForceOwnership)
		_, err := settings.Load(at[corev1.ConfigMap](t, m.named(settings.ConfigMap)[0]).Data)
		require.NoError(t, err, path)
	}
}
