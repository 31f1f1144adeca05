package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/nodekeeper/nodekeeper/functions"
	"github.com/nodekeeper/nodekeeper/internal/app/access"
	"github.com/nodekeeper/nodekeeper/internal/app/settings"
	"github.com/nodekeeper/nodekeeper/pkg/function"
)

// rewrite turns a line of a kustomize file into a template's.
type rewrite struct{ pattern, with string }

var (
	everywhere = []rewrite{
		{`\{\{`, `{{"{{"}}`},
		{`(?m)namespace: nodekeeper$`, `namespace: {{ .Release.Namespace | quote }}`},
		{`image: ko://\S+`, `image: {{ include "nodekeeper.image" . }}`},
		{`(?m)^      serviceAccountName: .*$`, "$0\n" + `      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}`},
	}
	keep           = rewrite{`(?m)^  annotations:$`, "$0\n    helm.sh/resource-policy: keep"}
	hook           = rewrite{`(?m)^metadata:$`, "$0\n  annotations:\n" + `    {{- include "nodekeeper.preDelete" . | nindent 4 }}`}
	allowList      = rewrite{`!\[\]`, `!{{ include "nodekeeper.guardAllow" . }}`}
	podAnnotations = rewrite{`(?m)^ +autoscaling.knative.dev/min-scale: .*$`, "$0\n" + `        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}`}
	podLabels      = rewrite{`labels:\n +app.kubernetes.io/name: (\S+)`, `labels: {{ merge (dict "app.kubernetes.io/name" "$1") .Values.podLabels | toJson }}`}
	runbook        = rewrite{`runbook_url: \S+#(\S+)`, `runbook_url: {{ printf "%s#$1" .Values.monitoring.runbookURL | quote }}`}
	monitorLabels  = rewrite{`(?m)^metadata:$`, "$0\n" + `  {{- with .Values.monitoring.labels }}` + "\n  labels: {{ toJson . }}\n" + `  {{- end }}`}
)

// identities gives the accounts that call the provider the annotations of a cloud's workload identity.
func identities() rewrite {
	names := []string{access.Run}
	for _, account := range access.Accounts(functions.All(function.Env{})) {
		if account.UsesProvider {
			names = append(names, account.Name)
		}
	}
	return rewrite{`kind: ServiceAccount\nmetadata:\n  name: (` + strings.Join(names, "|") + `)\n`,
		"$0" + `  {{- with .Values.serviceAccount.annotations }}` + "\n  annotations: {{ toJson . }}\n" + `  {{- end }}` + "\n"}
}

// evictionWebhook adds the entry of the component deploy/assist to the guard's configuration, if that is enabled.
func evictionWebhook() rewrite {
	patch, _ := os.ReadFile("deploy/assist/webhook.yaml")
	_, entry, _ := strings.Cut(string(patch), "\nwebhooks:\n")
	entry = strings.ReplaceAll(entry, "namespace: nodekeeper\n", "namespace: {{ .Release.Namespace | quote }}\n")
	return rewrite{`(?m)^webhooks:\n`, "$0{{- if .Values.assist.enabled }}\n" + strings.ReplaceAll(entry, "$", "$$") + "{{- end }}\n"}
}

func chartFiles() generators {
	crds, _ := filepath.Glob(crdFiles)
	const dir = "deploy/chart/templates/generated/"
	return generators{
		dir + "crds.yaml":             template("", files(crds...), keep),
		dir + "rbac.yaml":             template("", files("deploy/rbac/approver.yaml", "deploy/rbac/nodes.yaml", "deploy/rbac/pods.yaml", "deploy/rbac/requester.yaml", "deploy/rbac/roles.yaml", "deploy/base/priority.yaml"), identities()),
		dir + "webhook.yaml":          template("", files("deploy/webhook/secret.yaml", "deploy/webhook/configuration.yaml"), allowList, evictionWebhook()),
		dir + "pre-delete.yaml":       template("", preDeleteRoles, hook),
		dir + "assist.yaml":           template("assist", files("deploy/assist/roles.yaml")),
		dir + "hooks.yaml":            template("hooks", files("deploy/hooks/roles.yaml")),
		dir + "maintenance.yaml":      template("maintenance", files("deploy/maintenance/reboot.yaml", "deploy/maintenance/update.yaml", "deploy/maintenance/roles.yaml")),
		dir + "sentinel.yaml":         template("sentinel", files("deploy/sentinel/access.yaml", "deploy/sentinel/daemonset.yaml")),
		dir + "network-policies.yaml": template("networkPolicies", files("deploy/network-policies/policies.yaml")),
		dir + "monitoring.yaml":       template("monitoring", files("deploy/monitoring/podmonitor.yaml", "deploy/monitoring/rules.yaml"), runbook, monitorLabels),
		dir + "knative.yaml": template("knative",
			files("knative/functions/broker.yaml", "knative/functions/functions.yaml", "knative/default/binding.yaml", "knative/default/roles.yaml"), podAnnotations, podLabels),
		"deploy/chart/dashboard.json":     func() ([]byte, error) { return os.ReadFile("deploy/monitoring/dashboard.json") },
		"deploy/chart/values.schema.json": valuesSchema,
	}
}

func files(paths ...string) generator {
	return func() (all []byte, err error) {
		for _, path := range paths {
			content, readErr := os.ReadFile(path)
			all, err = slices.Concat(all, []byte("---\n"), bytes.TrimPrefix(content, []byte(generatedHeader+"---\n"))), errors.Join(err, readErr)
		}
		return all, err
	}
}

// template returns manifests as a template of the chart. If a value is named, they are installed only if that is enabled.
func template(value string, manifests generator, rewrites ...rewrite) generator {
	return func() ([]byte, error) {
		content, err := manifests()
		content = bytes.TrimPrefix(content, []byte(generatedHeader))
		for _, r := range slices.Concat(everywhere, rewrites) {
			content = regexp.MustCompile(r.pattern).ReplaceAll(content, []byte(r.with))
		}
		if value != "" {
			content = fmt.Appendf(nil, "{{- if .Values.%s.enabled }}\n%s{{- end }}\n", value, content)
		}
		return append([]byte("{{/* Made by `make generate`. Do not edit. */}}\n"), content...), err
	}
}

// valuesSchema adds the settings to the rest of the schema. Those that differ from process to process are not the chart's to set.
func valuesSchema() ([]byte, error) {
	var root fields
	content, err := os.ReadFile("hack/generate/values.schema.yaml")
	err = errors.Join(err, yaml.Unmarshal(content, &root))
	if err != nil {
		return nil, err
	}
	properties := fields{}
	for _, v := range settings.Variables() {
		if strings.HasPrefix(v.Name, "NODEKEEPER_") && !slices.Contains([]string{"NODEKEEPER_NAMESPACE", "NODEKEEPER_NAMESPACE_FILE", "NODEKEEPER_METRICS_PORT"}, v.Name) {
			properties[v.Name] = fields{"description": v.Help, "default": v.Default(), "type": []string{"string", "integer", "boolean", "null"}}
		}
	}
	root["properties"].(fields)["settings"].(fields)["properties"] = properties
	content, err = json.MarshalIndent(root, "", "  ")
	return append(content, '\n'), err
}

// prometheusRule wraps the alerts for the Prometheus Operator.
func prometheusRule() ([]byte, error) {
	var rules fields
	content, err := os.ReadFile("deploy/monitoring/alerts.yaml")
	err = errors.Join(err, yaml.Unmarshal(content, &rules))
	if err != nil {
		return nil, err
	}
	return manifest(ref{"monitoring.coreos.com/v1", "PrometheusRule", "nodekeeper"}.object(rules))
}
