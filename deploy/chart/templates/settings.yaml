apiVersion: v1
kind: ConfigMap
metadata:
  name: nodekeeper-settings
  namespace: {{ .Release.Namespace | quote }}
data:
  NODEKEEPER_INSTALLED_BY: helm
  {{- range $name, $value := omit (.Values.settings | default dict) "NODEKEEPER_INSTALLED_BY" }}
  {{- /* Helm reads a number as a float, and would print a large one with an exponent. */}}
  {{ $name }}: {{ ternary (int64 $value) $value (kindIs "float64" $value) | toString | replace "<nil>" "" | quote }}
  {{- end }}
{{- with .Values.credentials }}
---
apiVersion: v1
kind: Secret
metadata:
  name: nodekeeper-provider
  namespace: {{ $.Release.Namespace | quote }}
data:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- with .Values.notifyURL }}
---
apiVersion: v1
kind: Secret
metadata:
  name: nodekeeper-notify
  namespace: {{ $.Release.Namespace | quote }}
data:
  NODEKEEPER_NOTIFY_URL: {{ b64enc . | quote }}
{{- end }}
{{- with .Values.prometheusToken }}
---
apiVersion: v1
kind: Secret
metadata:
  name: nodekeeper-prometheus
  namespace: {{ $.Release.Namespace | quote }}
data:
  NODEKEEPER_PROMETHEUS_TOKEN: {{ b64enc . | quote }}
{{- end }}
