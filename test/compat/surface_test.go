package compat_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/cli"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/pkg/function"
	"github.com/nodekeeper/nodekeeper/test/harness/cluster"
)

var record = flag.String("record", "", "write today's surface to this file, when making a release")

// surface lists, one to a line, what programs outside Go can rely on. programs.sh checks the Go names.
func surface(t *testing.T) []string {
	lines := slices.Concat(commands(t), crdFields(t))
	for _, v := range settings.Variables() {
		lines = append(lines, fmt.Sprintf("setting %s defaults to %q", v.Name, v.Default()))
		lines = append(lines, acceptedValues(v.Name)...)
	}
	for _, f := range functions.All(function.Env{}) {
		for _, eventType := range f.Takes {
			lines = append(lines, fmt.Sprintf("function %s takes %s", f.Name, eventType))
		}
	}
	for _, m := range metrics.Definitions {
		lines = append(lines, fmt.Sprintf("metric %s %s %v", m.Name, m.Type, m.Labels))
	}
	slices.Sort(lines)
	return lines
}

func TestNothingReleasedIsLostOrChangesItsType(t *testing.T) {
	today := surface(t)
	if *record != "" {
		require.NoError(t, os.WriteFile(*record, []byte(strings.Join(today, "\n")+"\n"), 0o644))
	}
	for _, path := range files(t, "testdata/*/surface.txt") {
		released := strings.Split(strings.TrimSpace(read(t, path)), "\n")
		lost := slices.DeleteFunc(released, func(line string) bool {
			return slices.Contains(today, line) || slices.ContainsFunc(today, func(now string) bool { return requiresLess(now, line) })
		})
		assert.Empty(t, lost, "%s promises these", path)
	}
}

// requiresLess reports whether both lines are for one object, which now requires only fields that it did before.
func requiresLess(now, before string) bool {
	object, fields, _ := strings.Cut(strings.TrimSuffix(now, "]"), " requires [")
	was, found := strings.CutPrefix(strings.TrimSuffix(before, "]"), object+" requires [")
	return found && sets.New(strings.Fields(was)...).HasAll(strings.Fields(fields)...)
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)(?: ([a-zA-Z0-9]+))?\S* {2,}`)
)

// commands reads the help, as a user would.
func commands(t *testing.T) (lines []string) {
	help := func(args ...string) string {
		var out strings.Builder
		require.Zero(t, cli.Main(t.Context(), append([]string{"nodekeeper", "help"}, args...), nil, &out, &out))
		return out.String()
	}
	for _, command := range commandLine.FindAllStringSubmatch(help(), -1) {
		lines = append(lines, "command "+command[1])
		for _, f := range flagLine.FindAllStringSubmatch(help(command[1]), -1) {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("flag %s %s %s", command[1], f[2], f[3])))
			if f[1] != "" {
				lines = append(lines, fmt.Sprintf("flag %s %s is %s", command[1], f[1], f[2]))
			}
		}
	}
	return lines
}

// acceptedValues describes a setting's type by the values that it takes.
func acceptedValues(name string) (lines []string) {
	samples := []string{
		"true", "false", "off", "7", "10%", "90s", "a,b", "https://example.invalid",
		"none", "static", "http", "aws", "azure", "platform", "orphans", "debug", "Reboot,Destroy",
	}
	if name == "K_CE_OVERRIDES" {
		samples = append(samples, `{"extensions":{"a":"b"}}`)
	}
	for _, value := range samples {
		values := map[string]string{
			"NODEKEEPER_PROVIDER": "static", "NODEKEEPER_HTTP_URL": "https://example.invalid",
			"NODEKEEPER_CLUSTER": "edge", "NODEKEEPER_CLUSTER_KUBECONFIG": "edge.kubeconfig",
		}
		values[name] = value
		if _, err := settings.Load(values); err == nil {
			lines = append(lines, fmt.Sprintf("setting %s accepts %s", name, value))
		}
	}
	return lines
}

func crdFields(t *testing.T) (lines []string) {
	for _, path := range files(t, cluster.Path("deploy/crds/nodekeeper.io_*.yaml")) {
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal([]byte(read(t, path)), &crd))
		for _, version := range crd.Spec.Versions {
			lines = append(lines, fmt.Sprintf("kind %s %s %s %s served=%t", crd.Spec.Names.Kind, crd.Name, version.Name, crd.Spec.Scope, version.Served))
			lines = append(lines, schemaFields(crd.Spec.Names.Kind, *version.Schema.OpenAPIV3Schema)...)
		}
	}
	return lines
}

func schemaFields(path string, schema apiextensionsv1.JSONSchemaProps) []string {
	// A field that becomes required changes its parent's line.
	line := fmt.Sprintf("field %s %s %s", path, schema.Type, schema.Format)
	if len(schema.Required) > 0 {
		line += fmt.Sprint(" requires ", schema.Required)
	}
	if schema.Default != nil {
		line += " defaults to " + string(schema.Default.Raw)
	}
	lines := []string{strings.Join(strings.Fields(line), " ")}
	for _, value := range schema.Enum {
		lines = append(lines, fmt.Sprintf("field %s accepts %s", path, value.Raw))
	}
	for name, property := range schema.Properties {
		lines = append(lines, schemaFields(path+"."+name, property)...)
	}
	if schema.Items != nil {
		lines = append(lines, schemaFields(path+"[]", *schema.Items.Schema)...)
	}
	if values := schema.AdditionalProperties; values != nil {
		lines = append(lines, schemaFields(path+".*", *values.Schema)...)
	}
	return lines
}
