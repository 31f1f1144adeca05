package main

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/internal/metrics"
	"github.com/nodekeeper/nodekeeper/internal/model/drains"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// page is a page of the reference.
type page struct{ bytes.Buffer }

func newPage(title, intro string) *page {
	p := &page{}
	fmt.Fprintf(p, "<!-- Made by `make generate`. Do not edit. -->\n# %s\n\n%s\n", title, intro)
	return p
}

func (p *page) table(columns ...string) {
	p.WriteString("\n")
	p.row(columns...)
	p.row(slices.Repeat([]string{"---"}, len(columns))...)
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(p, "| %s ", strings.NewReplacer("\n", " ", "|", `\|`).Replace(cell))
	}
	p.WriteString("|\n")
}

func code[S ~string](items ...S) string {
	var quoted []string
	for _, item := range items {
		if item != "" {
			quoted = append(quoted, "`"+string(item)+"`")
		}
	}
	return strings.Join(quoted, ", ")
}

// quoted finds 'code' in a description, since a struct tag cannot contain a backquote.
var quoted = regexp.MustCompile(`(^| )'([^']+)'`)

func settingsPage() ([]byte, error) {
	p := newPage("Settings", "Settings are environment variables. In a cluster, every part takes them from the ConfigMap `"+settings.ConfigMap+"`,\n"+
		"when it starts. A bad value, or a name that is nearly a setting's, stops start-up with the cause and the fix.\n"+
		"An empty value means the default, so an empty `NODEKEEPER_DRY_RUN` is no dry run.\n"+
		"The cluster comes from `--kubeconfig`, `KUBECONFIG`, `~/.kube/config` or the pod's ServiceAccount.")
	p.table("Variable", "Default", "Meaning")
	for _, v := range settings.Variables() {
		p.row(code(v.Name), code(v.Default()), quoted.ReplaceAllString(v.Help, "$1`$2`"))
	}
	return p.Bytes(), nil
}

func metricsPage() ([]byte, error) {
	p := newPage("Metrics", "Each process serves `/metrics` on `NODEKEEPER_METRICS_PORT`. The gauges are read from the source's cache at each\n"+
		"scrape, so no series outlives its node; `classify` has no cache, and so has none.\n"+
		"[Monitoring](../monitoring.md) has alerts and a dashboard.")
	p.table("Metric", "Type", "Labels", "Meaning")
	for _, d := range slices.SortedFunc(slices.Values(metrics.Definitions), func(a, b metrics.Definition) int { return strings.Compare(a.Type+a.Name, b.Type+b.Name) }) {
		p.row(code(d.Name), d.Type, code(d.Labels...), d.Help)
	}
	return p.Bytes(), nil
}

func functionsPage() ([]byte, error) {
	p := newPage("Functions", "Each has a ServiceAccount and a role named `nodekeeper-NAME`, in [deploy/rbac](../../deploy/rbac/roles.yaml).")
	p.table("Function", "Takes", "Its one step", "Calls the provider", "Runs for a remote cluster")
	for _, f := range functions.All(function.Env{}) {
		p.row(code(f.Name), code(f.Takes...), f.Summary, yesOrNo(f.UsesProvider), yesOrNo(f.Remote))
	}
	return p.Bytes(), nil
}

func yesOrNo(is bool) string {
	if is {
		return "yes"
	}
	return "no"
}

func lifeCyclePage() ([]byte, error) {
	p := newPage("The life cycle of a NodeDrain", "`kubectl get nodedrains` shows each drain's phase. This table says what follows from it.\n\n"+
		"A drain is *finished* when nodekeeper does nothing more unless you edit it. While it *holds its node*, it keeps\n"+
		"the cordon and the slot of the [node budget](../drains.md#the-node-budget) that it has been given. A queued drain may have neither yet.")
	p.table("State", "Meaning", "Finished", "Holds its node")
	for _, row := range drains.LifeCycle {
		p.row(string(row.State), row.Meaning, yesOrNo(row.Finished), string(row.HoldsNode))
	}
	return p.Bytes(), nil
}

func kindsPage() ([]byte, error) {
	p := newPage("Kinds", "All are in `nodekeeper.io/v1alpha1`. `kubectl explain` shows the same text, and `kubectl get nodekeeper -A` lists them all.")
	paths, err := filepath.Glob(crdFiles)
	for _, path := range paths {
		crd, err := readCRD(path)
		if err != nil {
			return nil, err
		}
		schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		fmt.Fprintf(p, "\n## %s\n\n%s Scope: %s.\n", crd.Spec.Names.Kind, schema.Description, strings.ToLower(string(crd.Spec.Scope)))
		p.table("Field", "Default", "Meaning")
		p.fields("spec", schema.Properties["spec"])
		p.fields("status", schema.Properties["status"])
	}
	return p.Bytes(), err
}

// fields lists a schema's fields, but not the insides of Kubernetes' own types.
func (p *page) fields(path string, schema apiextensionsv1.JSONSchemaProps) {
	if schema.Items != nil {
		path, schema = path+"[]", *schema.Items.Schema
	}
	if _, selector := schema.Properties["matchLabels"]; selector || strings.HasSuffix(path, "conditions[]") {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		field, initial := schema.Properties[name], ""
		if field.Default != nil {
			initial = code(strings.Trim(string(field.Default.Raw), `"`))
		} else if slices.Contains(schema.Required, name) && strings.HasPrefix(path, "spec") {
			initial = "required"
		}
		p.row(code(path+"."+name), initial, field.Description)
		p.fields(path+"."+name, field)
	}
}
