package install_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/internal/engine/kube"
	"github.com/nodekeeper/nodekeeper/pkg/apis/v1alpha1"
	"github.com/nodekeeper/nodekeeper/test/harness/build"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
	"github.com/nodekeeper/nodekeeper/test/harness/simulation"
)

// samples has a valid object of each kind, with every optional struct and list present, so that any field can be set in it.
var samples = map[string]string{
	"FailoverPolicy":        `{metadata: {namespace: default}, spec: {selector: {matchExpressions: [{key: a, operator: In, values: [b]}]}}}`,
	"ClusterFailoverPolicy": `{spec: {selector: {}, namespaceSelector: {}}}`,
	"Freeze":                `{spec: {reason: a}, status: {query: Active}}`,
	"NodeDisruption": `{spec: {nodeName: n1, what: Drain, outcome: Drained, startedAt: NOW, changedAt: NOW,
	  outage: {pods: [{namespace: a, name: a, uid: a, owner: a}], waits: [{for: a, since: NOW}]}}}`,
	"DrainHook": `{spec: {at: AfterDrain, nodeSelector: {}}, status: {approvals: [{node: a, occasion: a, by: admin}],
	  runs: [{node: a, occasion: a, generation: 1, state: Passed, since: NOW, changedAt: NOW}]}}`,
	"NodeHealthPolicy": `{spec: {selector: {}, rules: [{name: a, condition: {type: a, status: "True"}}], drain: {}}, status: {takenOut: [NOW],
  nodes: [{name: a, uid: a, state: Healing, faults: [{rule: a}], hold: {name: a, rule: a, then: Hold}, step: {name: a, rule: a, then: Hold}}]}}`,
	"NodeDrain": `{spec: {nodeName: n1}, status: {
	  blockers: [{reason: a, message: b}], refusedEvictions: [{pod: a, cause: b}], roll: {round: 1}, finish: {deadline: NOW},
	  progress: {changedAt: NOW, replacements: [{pod: a, readyAt: NOW}]},
	  conditions: [{type: Drained, status: "True", reason: Empty, message: a, lastTransitionTime: NOW}]}}`,
	"NodeGroup": `{spec: {selector: {}, taints: [{key: a, effect: NoSchedule}], window: {start: "01:00", end: "02:00"}, drain: {}},
	  status: {joining: [{providerID: a, since: NOW}], returning: [{name: a}], passedOver: [{name: a, since: NOW}], expired: [{name: a, since: NOW}]}}`,
	"NodeMachine": `{spec: {nodeUID: a, notReady: {since: NOW, transition: a}}, status: {
	  failedOperations: [{type: Lookup, attempts: 1, lastAttemptTime: NOW}], repair: {operation: Restart, attempts: 1, attemptedAt: NOW}, early: {renewal: a}}}`,
}

// leaves yields the path and the schema of each field that has a single value. A list is entered at its first item.
func leaves(path string, schema apiextensionsv1.JSONSchemaProps, yield func(string, apiextensionsv1.JSONSchemaProps)) {
	switch {
	case schema.Items != nil:
		leaves(path+"/0", *schema.Items.Schema, yield)
	case schema.Type == "object":
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			leaves(path+"/"+name, schema.Properties[name], yield)
		}
	default:
		yield(path, schema)
	}
}

// awkwardValues returns JSON values at the edges of what a field's type allows, and seeded changes to a valid one.
func awkwardValues(schema apiextensionsv1.JSONSchemaProps, random *rand.Rand) []string {
	numbers := []string{"1", "0", "-1", "2147483647", "2147483648", "-2147483649", "9999999999", "9223372036854775808", "1e3", "1e30", "1.0", "1.5"}
	valid, values := `"1h30m"`, []string{`"9999999999h"`, `"1d"`, `""`}
	switch {
	case schema.Type == "integer":
		return numbers
	case schema.XIntOrString:
		return append(numbers, `"10%"`, `"10"`)
	case schema.Type == "boolean", len(schema.Enum) > 0:
		return nil
	case schema.Format == "date-time":
		valid, values = `"2030-01-02T03:04:05.6+07:00"`, []string{
			`"2030-01-02t03:04:05z"`, `"2030-01-02T03:04:05"`, `"2030-01-02T03:04:05x6Z"`, `"2030-01-02T03:04:05+99:99"`, `"2030-02-30T03:04:05Z"`,
			`"2030-01-02T23:59:60Z"`, `"2030-01-02T24:00:00Z"`, `"2030-01-02T03:04:05ZT"`, `"2030-01-02T03:04:05.600000Z"`,
		}
	}
	for range 3 {
		changed := []byte(valid)
		changed[1+random.IntN(len(changed)-2)] = "0123456789tTzZ:.,+- "[random.IntN(20)]
		values = append(values, string(changed))
	}
	return append(values, valid)
}

func TestAllThatACRDAdmitsCanBeDecoded(t *testing.T) {
	s, random := simulation.Bare(t), rand.New(rand.NewPCG(1, 2))
	for _, crd := range render(t, standalone).of("CustomResourceDefinition.apiextensions.k8s.io") {
		spec := at[apiextensionsv1.CustomResourceDefinitionSpec](t, crd, "spec")
		sample := &unstructured.Unstructured{}
		require.NoError(t, sigsyaml.Unmarshal([]byte(strings.ReplaceAll(samples[spec.Names.Kind], "NOW", `"2030-01-01T00:00:00Z"`)), &sample.Object))
		sample.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(spec.Names.Kind))
		sample.SetName("sample")
		stored := sample.DeepCopy()
		s.Add(t, stored)
		stored.Object["status"] = sample.Object["status"]
		if sample.Object["status"] != nil {
			require.NoError(t, s.Status().Update(t.Context(), stored))
		}
		leaves("", *spec.Versions[0].Schema.OpenAPIV3Schema, func(path string, schema apiextensionsv1.JSONSchemaProps) {
			admitted := 0
			for _, value := range awkwardValues(schema, random) {
				if obj := admit(t, s.Cluster, stored, path, value); obj != nil {
					admitted++
					raw, _ := obj.MarshalJSON()
					assert.NoError(t, json.Unmarshal(raw, kube.Kinds[slices.IndexFunc(kube.Kinds, func(k kube.Kind) bool { return k.Kind == spec.Names.Kind })].New()),
						"%s %s = %s", spec.Names.Kind, path, value)
				}
			}
			assert.False(t, admitted == 0 && (schema.Type == "integer" || schema.Format == "date-time"), "%s %s was not tried: extend its sample", spec.Names.Kind, path)
		})
	}
}

// admit returns the object with one field set, as the API server would store it, or nil if that is refused.
func admit(t *testing.T, c *cluster.Cluster, stored *unstructured.Unstructured, path, value string) *unstructured.Unstructured {
	obj, patch := stored.DeepCopy(), `[{"op": "add", "path": "`+path+`", "value": `+value+`}]`
	if strings.HasPrefix(path, "/status/") {
		if c.Status().Patch(t.Context(), obj, client.RawPatch(types.JSONPatchType, []byte(patch)), client.DryRunAll) != nil {
			return nil
		}
		return obj
	}
	if strings.Contains(path, "/0") && c.Patch(t.Context(), obj, client.RawPatch(types.JSONPatchType, []byte(patch)), client.DryRunAll) == nil {
		return obj
	}
	// Much of a spec cannot be changed, so it is tried in a new object.
	var field any
	require.NoError(t, json.Unmarshal([]byte(value), &field))
	obj.SetName("another")
	obj.SetResourceVersion("")
	if !strings.HasPrefix(path, "/spec/") || strings.Contains(path, "/0") ||
		unstructured.SetNestedField(obj.Object, field, strings.Split(path[1:], "/")...) != nil || c.Create(t.Context(), obj, client.DryRunAll) != nil {
		return nil
	}
	return obj
}

func TestAPolicyThatIsInvalidOrHugeIsRefusedOnEntry(t *testing.T) {
	s := simulation.Bare(t)
	in := func(key string, values ...string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: values}
	}
	try := func(matchLabels map[string]string, requirements ...metav1.LabelSelectorRequirement) error {
		policy := build.Policy("web", 0, "")
		policy.Spec.Selector = metav1.LabelSelector{MatchLabels: matchLabels, MatchExpressions: requirements}
		return s.Create(t.Context(), policy, client.DryRunAll)
	}
	require.NoError(t, try(map[string]string{"app.kubernetes.io/name": "Web_1", "empty": ""}, in("tier", simulation.Names("v", 64)...),
		metav1.LabelSelectorRequirement{Key: "example.com/a", Operator: metav1.LabelSelectorOpDoesNotExist}))
	many := map[string]string{}
	for _, key := range simulation.Names("key", 33) {
		many[key] = "a"
	}
	long := simulation.Names(strings.Repeat("v", 60), 40)
	for want, err := range map[string]error{
		`operator: Unsupported value: "in"`: try(nil, metav1.LabelSelectorRequirement{Key: "a", Operator: "in", Values: []string{"b"}}),
		"In and NotIn need values":          try(nil, in("a")),
		"must be a label key":               try(nil, in("not a key", "b")),
		"each key must be a label key":      try(map[string]string{strings.Repeat("k", 64): "b"}),
		"matchLabels.app: Invalid value":    try(map[string]string{"app": "web, api"}),
		"values[0]: Too long":               try(nil, in("a", strings.Repeat("v", 64))),
		"must have at most 64 items":        try(nil, in("a", simulation.Names("v", 65)...)),
		"must have at most 16 items":        try(nil, slices.Repeat([]metav1.LabelSelectorRequirement{in("a", "b")}, 17)...),
		"must have at most 32 items":        try(many),
		"at most 4096 characters":           try(nil, in("a", long...), in("b", long...)),
	} {
		assert.ErrorContains(t, err, want)
	}
}
