{{- define "nodekeeper.image" -}}
{{- $repository := required "set image.repository to where `make image` has pushed the image" .Values.image.repository -}}
{{- $tag := required "set image.tag to the VERSION that `make image` was given" (.Values.image.tag | default .Chart.AppVersion) -}}
{{- printf "%s:%s" $repository $tag | quote -}}
{{- end }}

{{- define "nodekeeper.pullSecrets" -}}
{{- with .Values.image.pullSecrets -}}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Processes read their settings only when they start, so a change must make new pods. */}}
{{- define "nodekeeper.podAnnotations" -}}
nodekeeper.io/settings-checksum: {{ pick .Values "settings" "credentials" "notifyURL" "prometheusToken" | toJson | sha256sum | quote }}
{{- with .Values.podAnnotations }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The API server lets these users delete Nodes even while the guard is down. */}}
{{- define "nodekeeper.guardAllow" -}}
{{- regexSplit `\s*,\s*` (.Values.settings.NODEKEEPER_GUARD_ALLOW | default "" | toString | trim) -1 | compact | toJson -}}
{{- end }}

{{- define "nodekeeper.preDelete" -}}
helm.sh/hook: pre-delete
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- define "nodekeeper.securityContext" -}}
runAsNonRoot: true
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}
