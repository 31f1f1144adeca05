package install_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/pkg/event"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

const knativeService = "Service.serving.knative.dev"

// tighten makes a schema refuse unknown fields wherever it lists the known ones, so that a typing mistake shows.
func tighten(schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			tighten(item)
		}
	case map[string]any:
		if schema["properties"] != nil {
			delete(schema, "x-kubernetes-preserve-unknown-fields")
		}
		tighten(slices.Collect(maps.Values(schema)))
	}
}

func TestKnativesSchemasAcceptEveryOverlay(t *testing.T) {
	dir := os.Getenv("KNATIVE_CRDS")
	if dir == "" {
		t.Skip("skipped, because KNATIVE_CRDS does not name a folder with Knative's CRDs")
	}
	s := simulation.Bare(t)
	for _, path := range files(t, filepath.Join(dir, "*.yaml")) {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		crds := decode(t, content)
		for _, crd := range crds {
			unstructured.RemoveNestedField(crd.Object, "spec", "conversion") // Knative's webhook is not running
			tighten(crd.Object)
		}
		apply(t, s.Cluster, crds)
	}
	for _, overlay := range knativeOverlays {
		objects := render(t, overlay).where(isKnative)
		for _, obj := range objects {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(obj.GroupVersionKind())
			cluster.Eventually(t, obj.GetKind()+" to be served", func() bool { return s.List(t.Context(), list) == nil })
		}
		apply(t, s.Cluster, objects, client.DryRunAll)
	}

	mistyped := render(t, "knative/default").of("Trigger.eventing.knative.dev")[0].DeepCopy()
	require.NoError(t, unstructured.SetNestedField(mistyped.Object, "nodekeeper", "spec", "borker"))
	assert.ErrorContains(t, s.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(mistyped), client.FieldOwner("test"), client.DryRunAll), "borker")
}

func TestServicesAreClusterLocalAndNeedNoFeatureFlag(t *testing.T) {
	for _, overlay := range knativeOverlays {
		for _, service := range render(t, overlay).of(knativeService) {
			assert.Equal(t, "cluster-local", service.GetLabels()["networking.knative.dev/visibility"], service.GetName())
			spec, _, _ := unstructured.NestedMap(service.Object, "spec", "template", "spec")
			assert.Subset(t, []string{"containers", "enableServiceLinks", "serviceAccountName", "timeoutSeconds"}, slices.Collect(maps.Keys(spec)))
			container := spec["containers"].([]any)[0].(map[string]any)
			assert.Subset(t, []string{"args", "env", "envFrom", "image", "name", "resources", "securityContext"}, slices.Collect(maps.Keys(container)))
		}
	}
}

// resolve returns the object that the reference at a path names.
func (m manifest) resolve(t *testing.T, obj *unstructured.Unstructured, path ...string) *unstructured.Unstructured {
	t.Helper()
	ref := at[corev1.ObjectReference](t, obj, path...)
	found := m.of(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String()).named(ref.Name)
	require.Len(t, found, 1, "%s %s: %v", obj.GetKind(), obj.GetName(), path)
	return found[0]
}

// routes follows events from what the SinkBinding binds, and returns where each function's arrive, as "NAME takes TYPE".
func routes(t *testing.T, m manifest) (routes []string) {
	bindings := m.of("SinkBinding.sources.knative.dev")
	require.Len(t, bindings, 1)
	sender, broker := m.resolve(t, bindings[0], "spec", "subject"), m.resolve(t, bindings[0], "spec", "sink", "ref")
	assert.Equal(t, []string{"deadletter"}, podOf(t, m.resolve(t, broker, "spec", "delivery", "deadLetterSink", "ref")).Containers[0].Args)
	for _, source := range m.of("ApiServerSource.sources.knative.dev", "PingSource.sources.knative.dev") {
		assert.Same(t, sender, m.resolve(t, source, "spec", "sink", "ref"))
	}

	args := podOf(t, sender).Containers[0].Args
	assert.Contains(t, []string{"source", "classify"}, args[0])
	for _, f := range functions.All(function.Env{}) {
		if names, ok := strings.CutPrefix(args[len(args)-1], "--in-process="); ok && slices.Contains(strings.Split(names, ","), f.Name) {
			routes = append(routes, f.Name+" takes "+string(f.Takes[0]))
		}
	}
	for _, trigger := range m.of("Trigger.eventing.knative.dev") {
		from, _, _ := unstructured.NestedString(trigger.Object, "spec", "broker")
		filter, _, _ := unstructured.NestedStringMap(trigger.Object, "spec", "filter", "attributes")
		pod := podOf(t, m.resolve(t, trigger, "spec", "subscriber", "ref"))
		name := strings.TrimPrefix(pod.ServiceAccountName, "nodekeeper-")
		assert.Equal(t, broker.GetName(), from)
		assert.Len(t, filter, 1)
		assert.Equal(t, []string{"serve", name}, pod.Containers[0].Args)
		routes = append(routes, name+" takes "+filter["type"])
	}
	return routes
}

func TestEveryEventReachesEachFunctionThatTakesIt(t *testing.T) {
	for _, overlay := range knativeOverlays {
		var want []string
		for _, f := range functions.All(function.Env{}) {
			for _, taken := range f.Takes {
				if f.About != function.Outside || overlay == customised {
					want = append(want, f.Name+" takes "+string(taken))
				}
			}
		}
		assert.ElementsMatch(t, want, routes(t, render(t, overlay)), overlay)
	}
}

func TestOnlyWhatCallsTheProviderHasItsCredentials(t *testing.T) {
	holders := func(overlay, secret string) (names []string) {
		for _, workload := range render(t, overlay).workloads() {
			if slices.ContainsFunc(podOf(t, workload).Containers[0].EnvFrom, func(from corev1.EnvFromSource) bool { return from.SecretRef != nil && from.SecretRef.Name == secret }) {
				names = append(names, workload.GetName())
			}
		}
		return names
	}
	want := []string{"nodekeeper-guard", "nodekeeper"}
	for _, f := range functions.All(function.Env{}) {
		if f.UsesProvider {
			want = append(want, "nodekeeper-"+f.Name)
		}
	}
	assert.ElementsMatch(t, want, holders("knative/default", "nodekeeper-provider"))
	want = slices.DeleteFunc(want, func(name string) bool { return name == "nodekeeper-fence" })
	assert.ElementsMatch(t, want, holders("knative/in-process", "nodekeeper-provider"))
	assert.ElementsMatch(t, []string{"nodekeeper", "nodekeeper-query"}, holders("knative/default", "nodekeeper-prometheus"))
	// Whatever sends events must know that there is a receiver.
	assert.ElementsMatch(t, []string{"nodekeeper", "nodekeeper-notify"}, holders("knative/default", "nodekeeper-notify"))
	assert.ElementsMatch(t, []string{"nodekeeper-classify", "nodekeeper-notify"}, holders("knative/stock-sources", "nodekeeper-notify"))
}

func TestIntakeTrustsThePlatformOnlyBehindItsTrigger(t *testing.T) {
	env := func(overlay string) []corev1.EnvVar {
		return podOf(t, render(t, overlay).of(knativeService).named("nodekeeper-intake")[0]).Containers[0].Env[1:]
	}
	assert.Empty(t, env("knative/default"))
	assert.Equal(t, []corev1.EnvVar{{Name: "NODEKEEPER_INTAKE_AUTH", Value: "platform"}}, env(customised))
}

func TestADeadLetterIsLoggedWithWhyItDied(t *testing.T) {
	s := simulation.Bare(t)
	pod := podOf(t, render(t, "knative/default").of(knativeService).named("nodekeeper-deadletter")[0])
	log := s.Start(pod.ServiceAccountName, nil, pod.Containers[0].Args...)
	answer, err := simulation.Post(log.URL, event.NodeNotReady, `{"node": "NOT A NAME"}`, "Ce-Knativeerrorcode", "400")
	require.NoError(t, err)
	assert.Equal(t, http.StatusNoContent, answer.Status)
	assert.Contains(t, log.Log(), `"type":"io.nodekeeper.node-not-ready","subject":"","extensions":{"knativeerrorcode":"400"},"data":"{\"node\": \"NOT A NAME\"}"`)
}
