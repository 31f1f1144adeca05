{{- if .Values.monitoring.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodekeeper-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {grafana_dashboard: "1"}
data:
  nodekeeper.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
