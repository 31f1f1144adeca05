// Command generate writes the files that follow from the table of functions. Run it after controller-gen, from the module's root.
package main

import (
	"bytes"
	"log"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

const generatedHeader = "# Made by `make generate`. Do not edit.\n"

type (
	generator  func() ([]byte, error)
	generators map[string]generator
)

func main() {
	if err := tightenCRDs(); err != nil {
		log.Fatal(err)
	}
	write(generators{
		"deploy/monitoring/rules.yaml":         prometheusRule,
		"deploy/rbac/roles.yaml":               roles,
		"deploy/maintenance/roles.yaml":        maintenanceRoles,
		"deploy/surge/roles.yaml":              surgeRoles,
		"knative/functions/broker.yaml":        knativeBroker,
		"knative/functions/functions.yaml":     knativeFunctions,
		"knative/default/binding.yaml":         knativeSourceBinding,
		"knative/default/roles.yaml":           fallbackRoles,
		"knative/intake-trigger/triggers.yaml": knativeIntakeTriggers,
		"knative/stock-sources/classify.yaml":  knativeClassify,
		"docs/reference/functions.md":          functionsPage,
		"docs/reference/kinds.md":              kindsPage,
		"docs/reference/life-cycle.md":         lifeCyclePage,
		"docs/reference/metrics.md":            metricsPage,
		"docs/reference/settings.md":           settingsPage,
	})
	// The chart is made from those files.
	write(chartFiles())
}

func write(files generators) {
	for path, content := range files {
		data, err := content()
		if err == nil {
			err = os.WriteFile(path, data, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

// manifest returns objects as one YAML file.
func manifest(objects ...runtime.Object) ([]byte, error) {
	out := bytes.NewBufferString(generatedHeader)
	for _, obj := range objects {
		data, err := yaml.Marshal(obj)
		if err != nil {
			return nil, err
		}
		out.WriteString("---\n")
		out.Write(data)
	}
	return out.Bytes(), nil
}
