package main

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

var validatedSelectors = map[string][]string{
	"FailoverPolicy": {"selector"}, "ClusterFailoverPolicy": {"selector", "namespaceSelector"},
	"NodeHealthPolicy": {"selector"}, "Freeze": {"nodeSelector"},
}

// tightenCRDs adds to controller-gen's CRDs the rules that markers cannot express, because they are for Kubernetes' own types.
func tightenCRDs() error {
	paths, err := filepath.Glob("deploy/crds/nodekeeper.io_*.yaml")
	for _, path := range paths {
		crd, err := readCRD(path)
		if err != nil {
			return err
		}
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		admitOnlyDecodable(root)
		for _, field := range validatedSelectors[crd.Spec.Names.Kind] {
			edit(root, "spec", func(spec *schema) { edit(spec, field, validateSelector) })
		}
		obj, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
		if err != nil {
			return err
		}
		delete(obj, "status")
		data, err := manifest(&unstructured.Unstructured{Object: obj})
		if err = errors.Join(err, os.WriteFile(path, data, 0o644)); err != nil {
			return err
		}
	}
	return err
}

func readCRD(path string) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	content, err := os.ReadFile(path)
	return crd, errors.Join(err, yaml.Unmarshal(content, crd))
}

func edit(parent *schema, name string, change func(*schema)) {
	field := parent.Properties[name]
	change(&field)
	parent.Properties[name] = field
}

// admitOnlyDecodable narrows the formats that the API server reads more loosely than Go does.
func admitOnlyDecodable(s *schema) {
	switch s.Format {
	case "date-time":
		s.Pattern = `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	case "int32":
		s.Minimum, s.Maximum = cmp.Or(s.Minimum, new(float64(math.MinInt32))), cmp.Or(s.Maximum, new(float64(math.MaxInt32)))
	}
	if s.Items != nil {
		admitOnlyDecodable(s.Items.Schema)
	}
	for name := range s.Properties {
		edit(s, name, admitOnlyDecodable)
	}
}

// labelKey is a pattern, so that the rule needs no CEL library of a later Kubernetes.
const labelKey = `^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`

// validateSelector refuses a label selector that is not valid, or is far larger than any in real use.
func validateSelector(s *schema) {
	labelValue := func(s *schema) {
		s.MaxLength, s.Pattern = new(int64(63)), `^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
	}
	rule := func(rule, message string) apiextensionsv1.ValidationRules {
		return apiextensionsv1.ValidationRules{{Rule: rule, Message: message}}
	}
	s.XValidations = rule("(has(self.matchLabels) ? self.matchLabels.map(key, key.size() + self.matchLabels[key].size()).sum() : 0) + "+
		"(has(self.matchExpressions) ? self.matchExpressions.map(e, e.key.size() + (has(e.values) ? e.values.map(v, v.size()).sum() : 0)).sum() : 0) <= 4096",
		"the keys and values may have at most 4096 characters in all")
	edit(s, "matchLabels", func(s *schema) {
		s.MaxProperties = new(int64(32))
		s.XValidations = rule("self.all(key, key.matches('"+labelKey+"'))", "each key must be a label key")
		labelValue(s.AdditionalProperties.Schema)
	})
	edit(s, "matchExpressions", func(s *schema) {
		s.MaxItems, s = new(int64(16)), s.Items.Schema
		s.XValidations = rule("(self.operator in ['In', 'NotIn']) == (has(self.values) && self.values.size() > 0)", "In and NotIn need values, and Exists and DoesNotExist take none")
		edit(s, "key", func(s *schema) {
			s.MaxLength, s.XValidations = new(int64(317)), rule("self.matches('"+labelKey+"')", "must be a label key")
		})
		edit(s, "operator", func(s *schema) {
			for _, operator := range []string{"In", "NotIn", "Exists", "DoesNotExist"} {
				s.Enum = append(s.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(operator))})
			}
		})
		edit(s, "values", func(s *schema) {
			s.MaxItems = new(int64(64))
			labelValue(s.Items.Schema)
		})
	})
}
