{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.surge.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-surge-reader
rules:
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-surge-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-surge-reader
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper-release
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-surge
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-surge
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-surge
subjects:
- kind: ServiceAccount
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper-release
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-surge-release
rules:
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-surge-release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-surge-release
subjects:
- kind: ServiceAccount
  name: nodekeeper-release
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
