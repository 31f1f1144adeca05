{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.networkPolicies.enabled }}
---
# Events come only from nodekeeper's namespace, from Knative, and from the namespaces that you label.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [nodekeeper, nodekeeper-guard, nodekeeper-function]}]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [knative-serving, knative-eventing]}]
        - namespaceSelector:
            matchLabels: {nodekeeper.io/events: allowed}
    - from:
        - namespaceSelector:
            matchLabels: {nodekeeper.io/metrics: allowed}
      ports: [{port: 9090}]
---
# The API server's address differs from cluster to cluster. Patch it in as an ipBlock under `from`, to keep everyone else out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodekeeper-guard
  namespace: {{ .Release.Namespace | quote }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nodekeeper-guard}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8443}]
{{- end }}
