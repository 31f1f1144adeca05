{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.hooks.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-hook-pods
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-hook-pods
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-hook-pods
subjects:
- kind: ServiceAccount
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
